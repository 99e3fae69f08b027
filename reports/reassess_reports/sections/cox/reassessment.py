"""How often to reassess: what longer intervals would save and lose."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Blocks, Finding, Note, fold, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.cox.questions import CoxQuestion, Loss
from reassess_schema.outputs.reasons import Topic

_WOULD: dict[str, str] = {
    Loss.CLEARLY: "would do clearly worse",
    Loss.LITTLE: "would do almost as well here",
    Loss.GAINS: "would do no worse here",
    Loss.UNCLEAR: "might do worse",
}


def how_often(view: View) -> Blocks:
    """One scale's answer, in people. The accuracy lost, for each outcome, stands behind it."""
    outcomes = [replace(view, outcome=outcome) for outcome in view.study.modelled]
    rhythm, left = view.row("rhythm"), view.rows("reassessment_levels")
    losses = [row for row in view.rows("reassessment_intervals") if row["share_saved"]]
    if view.retired or not (left or (outcomes and (losses or rhythm.has("usual_gap_days")))):
        return
    said = [
        *(_in_people(left[0]) if left else ()),
        _ranking(outcomes[0]) if outcomes else "",
        wording.only_if(
            rhythm.has("usual_gap_days"),
            f"People are usually reassessed every {wording.count(rhythm, 'usual_gap_days')} days.",
        ),
        wording.only_if(
            rhythm.has("overdue_days"),
            f"An assessment is overdue after {wording.count(rhythm, 'overdue_days')} days.",
        ),
        "An assessment also serves case planning, which no figure here measures.",
    ]
    headline, *detail = filter(None, said)
    yield Finding(headline, wording.joined(*detail))
    if left:
        yield table(
            "For a caseload of today's size: assessments saved a year / people left at another "
            "level on an average day.",
            view.rows("reassessment_levels", interval_days=left[0]["interval_days"]),
            {
                f"Left at {left[0]['basis']} level": _level,
                **{_every(row): partial(_cell, view, row["interval_days"]) for row in left},
            },
        )
    yield from map(Note, view.notes(Topic.REASSESSMENT))
    yield fold(
        "What would ranking lose?",
        table(
            "Using the advised score and any covariates, with the same assessments left out. "
            "Losses have paired 95% intervals.",
            losses,
            {
                "Outcome": lambda r: r["outcome"],
                "Reassessed": _every,
                "Pairs ranked rightly, in 100": lambda r: wording.per_100(r["concordance"], 1),
                "Pairs lost, in 100": lambda r: wording.interval(r, "loss", 1, times=100),
            },
        ),
    )


def _every(row: Row) -> str:
    return f"every {row['interval_days']} days" if row["interval_days"] else "never again"


def _level(row: Row) -> str:
    local = row["level"] and row["basis"] == "local"
    return wording.local_level(row["level"]) if local else row["level"] or "All"


def _cell(view: View, days: object, level: Row) -> str:
    row = view.row("reassessment_levels", interval_days=days or None, level=level.level)
    return f"{wording.count(row, 'saved')} / {wording.count(row, 'elsewhere')}"


def _in_people(row: Row) -> Iterator[str]:
    if row.has("saved", "elsewhere", "caseload"):
        yield (
            f"Reassessing {_every(row)} would save about {row.saved:,} assessments a year, and "
            f"leave about {row.elsewhere:,} of {row.caseload:,} people at another {row.basis} "
            "level on an average day."
        )
        yield "That includes people whom a second scoring on the same day would also have moved."
        yield wording.only_if(row.too_low, f"About {row.too_low} would be at too low a level.")


def _ranking(view: View) -> str:
    longer = conclusion(view, CoxQuestion.LONGER_INTERVAL_LOSES)
    if longer and not longer.at and longer.answer in (Loss.LITTLE, Loss.GAINS):
        return "Reassessing added little to how people were ranked, which is no reason to stop."
    if not (longer and longer.answer in _WOULD and longer.at):
        return "These data do not show what a longer interval would lose in ranking people."
    return (
        f"For ranking by risk alone, reassessing every {wording.number(longer.at, 0)} days "
        f"{_WOULD[longer.answer]}."
    )
