"""What a cut-off would do."""

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, Note, fold, table
from reassess_reports.view import View
from reassess_schema.outputs.reasons import Topic


def cutoffs(view: View) -> Blocks:
    yield from map(Note, view.notes(Topic.NORMS))
    needed = ("share_above", "rate_above", "sensitivity", "base_rate")
    rows = [row for row in view.rows("cutoffs") if row.has(*needed)]
    if not (rows and (days := rows[0]["horizon_days"])):
        return
    own = (row for row in rows if row["cutoff"] == view.definition.cutoff)
    chosen = next(own, min(rows, key=lambda row: abs(row["share_above"] - 0.25)))
    side = "or more" if view.definition.higher_is_riskier else "or less"
    within, above = (
        wording.span(days),
        round(100 * chosen["rate_above"]),
    )
    yield Finding(
        f"Restricting everyone who scores {wording.score(chosen['cutoff'])} {side} would take in "
        f"{wording.in_100(chosen['share_above'])} people.",
        f"Of 100 of them, about {above} reoffended "
        f"within {within} and {100 - above} did not. Of 100 who reoffended, about "
        f"{wording.per_100(1 - chosen['sensitivity'])} would have been missed. Overall, "
        f"{wording.in_100(chosen['base_rate'])} reoffended. These figures describe a policy. They "
        "are not the scale's accuracy, and never a prediction about a person.",
    )
    yield fold(
        "Other cut-offs",
        table(
            f"All figures are in 100, for reoffending within {within} of becoming at risk.",
            rows,
            {
                "Cut-off": lambda r: f"{wording.score(r['cutoff'])} {side}",
                "Restricted": lambda r: wording.per_100(r["share_above"]),
                "Of those, reoffended": lambda r: wording.per_100(r["rate_above"]),
                "Of those, did not": lambda r: wording.per_100(1 - r["rate_above"]),
                "Of reoffenders, missed": lambda r: wording.per_100(1 - r["sensitivity"]),
            },
        ),
    )
