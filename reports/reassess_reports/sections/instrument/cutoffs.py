"""What a cut-off would do."""

from collections.abc import Iterator

from reassess_reports import wording
from reassess_reports.document import Blocks, Note, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.reasons import Topic


def cutoffs(whole: View) -> Blocks:
    def cutoff(row: Row) -> str:
        side = "more" if whole.of(row).definition.higher_is_riskier else "less"
        return f"{wording.score(row['cutoff'])} or {side}"

    yield from map(Note, whole.notes(Topic.NORMS))
    yield table(
        "In 100, at the study's cut-off, or else at the one that takes in about a quarter. These "
        "figures describe a policy, and are never a prediction about a person.",
        [row for view in whole.by_every_pair() for row in _chosen(view)],
        {
            "Scale, outcome": lambda r: whole.of(r).title,
            "First score": cutoff,
            "Within": lambda r: wording.span(r["horizon_days"]),
            "Taken in": lambda r: wording.per_100(r["share_above"]),
            "Of those, reoffended": lambda r: wording.per_100(r["rate_above"]),
            "Of those, did not": lambda r: 100 - round(100 * r["rate_above"]),
            "Of reoffenders, missed": lambda r: wording.per_100(1 - r["sensitivity"]),
        },
    )


def _chosen(view: View) -> Iterator[Row]:
    needed = ("share_above", "rate_above", "sensitivity", "horizon_days")
    if rows := [row for row in view.rows("cutoffs") if row.has(*needed)]:
        own = (row for row in rows if row["cutoff"] == view.definition.cutoff)
        yield next(own, min(rows, key=lambda row: abs(row["share_above"] - 0.25)))
