"""How offices differ."""

from collections.abc import Sequence

from reassess_reports import wording
from reassess_reports.document import Blocks, Finding, Note, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.sample.offices import OfficeMeasure
from reassess_schema.outputs.sample.standing import Standing

_SUBJECTS = {
    OfficeMeasure.FIRST_SCORE: "first “{}” scores",
    OfficeMeasure.CHANGE: "change in “{}”",
    OfficeMeasure.WAIT: "the wait for a first “{}” assessment",
    OfficeMeasure.OVERDUE: "the share overdue on “{}”",
    OfficeMeasure.REOFFENDING: "reoffending (“{}”)",
}
_APART = (Standing.HIGHER, Standing.LOWER)
_UNITS = {
    OfficeMeasure.WAIT: "days",
    OfficeMeasure.OVERDUE: "in 100",
    OfficeMeasure.REOFFENDING: "times",
}


def offices(shared: View) -> Blocks:
    rows = [row for row in shared.rows("offices") if row.has("office")]
    if not rows:
        return
    apart = [row for row in rows if row["standing"] in _APART and row.has("shrunken")]
    unsettled = [r for r in rows if r["standing"] == Standing.CANNOT_TELL and r.has("given_scores")]
    yield Finding(
        _answer(rows, apart),
        wording.joined(
            "That allows for each office's caseload. A difference is a reason to look, not a "
            "verdict.",
            wording.only_if(
                unsettled,
                f"For {wording.listed(dict.fromkeys(r['office'] for r in unsettled))}, a "
                "difference in reoffending is no longer clear given people's first dynamic scores. "
                "Those may show another caseload or only other scoring, so it is left open.",
            ),
        ),
    )
    yield table(
        "The clear differences from the agency's average, shrunken, with 95% intervals. Caseload "
        "means static scores, age and the study's covariates. Offices may differ in other ways.",
        apart,
        {"Office": lambda r: r["office"], "In": _subject, "Against the average": _difference},
    )
    yield from map(Note, shared.notes(Topic.OFFICES))


def _subject(row: Row) -> str:
    return _SUBJECTS[row["measure"]].format(row["scale"] or row["outcome"])


def _answer(rows: Sequence[Row], apart: Sequence[Row]) -> str:
    judged = {row["measure"] for row in rows if row["standing"] == Standing.NO_CLEAR_DIFFERENCE}
    if apart:
        subjects = wording.listed(dict.fromkeys(map(_subject, apart)))
        standings = {row["standing"] for row in rows if row["measure"] == OfficeMeasure.REOFFENDING}
        alike = standings == {Standing.NO_CLEAR_DIFFERENCE}
        but = wording.only_if(alike, ", but not clearly in reoffending")
        return f"Offices differ in {subjects}{but}."
    if not judged:
        return "Offices are too small to tell."
    if all(row["standing"] == Standing.NO_CLEAR_DIFFERENCE for row in rows):
        return "The offices shown do not clearly differ on any measure."
    return "Offices do not clearly differ where they could be judged. Some could not be."


def _difference(row: Row) -> str:
    digits = 1 if row["measure"] in (OfficeMeasure.OVERDUE, OfficeMeasure.WAIT) else 2
    times = 100 if row["measure"] == OfficeMeasure.OVERDUE else 1
    size = wording.interval(row, "shrunken", digits, times)
    return f"{size} {_UNITS.get(row['measure'], 'points')}"
