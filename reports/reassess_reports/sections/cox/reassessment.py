"""How often to reassess: what longer intervals would save and lose."""

from dataclasses import replace

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Blocks, Finding, Note, Text, across
from reassess_reports.view import Row, View
from reassess_schema.outputs.cox.questions import CoxQuestion, Loss
from reassess_schema.outputs.reasons import Topic

_WOULD: dict[str, str] = {
    Loss.CLEARLY: "would do clearly worse",
    Loss.LITTLE: "would do almost as well",
    Loss.GAINS: "would do no worse",
    Loss.UNCLEAR: "might do worse",
}


def how_often(whole: View) -> Blocks:
    """The answer is in people. The accuracy lost, for each outcome, stands behind it."""
    views = [
        view
        for view in whole.by_scale()
        if not view.retired and (view.rows("reassessment_levels") or _ranking(view))
    ]
    if not views:
        return
    left = [row for view in views for row in view.rows("reassessment_levels")]
    yield Finding(
        _in_people(left[0]) if left else _ranking(views[0]),
        "An assessment also serves case planning, which no figure here measures.",
    )
    for view in views:
        gap = view.row("rhythm").usual_gap_days
        usual = f"{view.name} is usually reassessed every {wording.number(gap, 0)} days."
        said = wording.only_if(left or view is not views[0], _ranking(view))
        if said := wording.joined(wording.only_if(gap, usual), said):
            yield Text(said)
    for basis in dict.fromkeys(row["basis"] for row in left):
        yield across(
            f"By {basis} level, for a caseload of today's size: assessments saved a year / people "
            "left at another level on an average day, whether by real change or by rater noise.",
            [row for row in left if row["basis"] == basis],
            ("Scale, reassessed", lambda r: f"{r['scale']}, {_every(r)}"),
            lambda r: r["level"] or "All",
            lambda r: f"{wording.count(r, 'saved')} / {wording.count(r, 'elsewhere')}",
        )
    yield from map(Note, whole.notes(Topic.REASSESSMENT))


def _every(row: Row) -> str:
    return f"every {row['interval_days']} days" if row["interval_days"] else "never again"


def _in_people(row: Row) -> str:
    if not row.has("saved", "elsewhere", "caseload"):
        return "Too few people to show what a longer interval would do."
    return (
        f"Reassessing “{row.scale}” {_every(row)} would save about {row.saved:,} assessments a "
        f"year, and leave about {row.elsewhere:,} of {row.caseload:,} people at another "
        f"{row.basis} level on an average day"
        + wording.only_if(row.too_low, f", {row.too_low} of them at too low a one")
        + "."
    )


def _ranking(view: View) -> str:
    def say(outcome: View) -> str:
        own = replace(view, outcome=outcome.outcome)
        if not (longer := conclusion(own, CoxQuestion.LONGER_INTERVAL_LOSES)):
            return ""
        if not longer.at and longer.answer in (Loss.LITTLE, Loss.GAINS):
            return f"Reassessing {view.name} added little to ranking, which is no reason to stop"
        if not (longer.at and longer.answer in _WOULD):
            return f"These data do not show what a longer interval on {view.name} would lose"
        every = f"{view.name} every {wording.number(longer.at, 0)} days"
        return f"For ranking by risk, reassessing {every} {_WOULD[longer.answer]}"

    return wording.by_outcome(view, say)
