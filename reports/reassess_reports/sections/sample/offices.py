"""How offices differ."""

from collections.abc import Sequence

from reassess_reports import wording
from reassess_reports.document import (
    Blocks,
    Bullets,
    Figure,
    Finding,
    Note,
    Table,
    Text,
    fold,
    table,
)
from reassess_reports.render.charts import estimates
from reassess_reports.view import Row, View
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.sample.offices import WAIT_DAYS, OfficeMeasure
from reassess_schema.outputs.sample.standing import Standing

_TITLES = {
    OfficeMeasure.FIRST_SCORE: "First “{}” score",
    OfficeMeasure.CHANGE: "Change in “{}”, first score to last",
    OfficeMeasure.WAIT: f"Days to the first “{{}}” assessment, counted up to {WAIT_DAYS}",
    OfficeMeasure.OVERDUE: "Overdue on “{}”, in 100 of the current caseload",
    OfficeMeasure.REOFFENDING: "Reoffending (“{}”), as a ratio",
}
_SUBJECTS = {
    OfficeMeasure.FIRST_SCORE: "first “{}” scores",
    OfficeMeasure.CHANGE: "change in “{}”",
    OfficeMeasure.WAIT: "the wait for a first “{}” assessment",
    OfficeMeasure.OVERDUE: "the share overdue on “{}”",
    OfficeMeasure.REOFFENDING: "reoffending (“{}”)",
}
_APART = (Standing.HIGHER, Standing.LOWER)
_MOST_DRAWN = 30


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
    if apart:
        yield Bullets([_finding(shared, row) for row in apart[:_MOST_DRAWN]])
        yield _figure([row for row in rows if _topic(row) == _topic(apart[0])])
    yield from map(Note, shared.notes(Topic.OFFICES))
    yield fold(
        "Every office, on every measure",
        Text(
            "Each office is set beside the agency's average, which includes it. Caseload means "
            "static scores, age and the study's covariates; offices may differ in other ways too. "
            "A difference in reoffending must also hold given the first dynamic scores. "
            "Shrunken figures draw each office "
            "towards the average, small ones most. An episode belongs to the office at its start; "
            "only the overdue count against their latest."
        ),
        *(
            _table([row for row in rows if _topic(row) == topic])
            for topic in dict.fromkeys(map(_topic, rows))
        ),
    )


def _topic(row: Row) -> tuple[OfficeMeasure, str]:
    return row["measure"], row["scale"] or row["outcome"]


def _worded(phrases: dict[OfficeMeasure, str], row: Row) -> str:
    measure, name = _topic(row)
    return phrases[measure].format(name)


def _answer(rows: Sequence[Row], apart: Sequence[Row]) -> str:
    judged = {row["measure"] for row in rows if row["standing"] == Standing.NO_CLEAR_DIFFERENCE}
    if apart:
        subjects = wording.listed(dict.fromkeys(_worded(_SUBJECTS, row) for row in apart))
        standings = {row["standing"] for row in rows if row["measure"] == OfficeMeasure.REOFFENDING}
        alike = standings == {Standing.NO_CLEAR_DIFFERENCE}
        but = wording.only_if(alike, ", but not clearly in reoffending")
        return f"Offices differ in {subjects}{but}."
    if not judged:
        return "Offices are too small to tell."
    if all(row["standing"] == Standing.NO_CLEAR_DIFFERENCE for row in rows):
        return "The offices shown do not clearly differ on any measure."
    return "Offices do not clearly differ where they could be judged. Some could not be."


def _finding(shared: View, row: Row) -> str:
    higher, name = row["standing"] == Standing.HIGHER, row["office"]
    unit = {
        OfficeMeasure.WAIT: "days",
        OfficeMeasure.OVERDUE: "in 100",
        OfficeMeasure.REOFFENDING: "times the average",
    }.get(row["measure"], "points")
    said = (
        f"{name} is {'above' if higher else 'below'} the agency's average in "
        f"{_worded(_SUBJECTS, row)}: {_estimate(row, 'shrunken')} {unit}."
    )
    if row.has("given_scores"):
        said += f" Given first dynamic scores too, it is {_estimate(row, 'given_scores')}."
    movers = shared.row("office_harshness", scale=row["scale"], office=name)
    if row["measure"] == OfficeMeasure.FIRST_SCORE and movers.has("harshness"):
        said += (
            " For people scored both there and elsewhere, the difference was "
            f"{wording.interval(movers, 'harshness')} points."
        )
    return said


def _times(row: Row) -> int:
    return 100 if row["measure"] == OfficeMeasure.OVERDUE else 1


def _estimate(row: Row, key: str) -> str:
    digits = 1 if row["measure"] in (OfficeMeasure.OVERDUE, OfficeMeasure.WAIT) else 2
    if key == "shrunken":
        return wording.interval(row, key, digits, _times(row))
    return wording.number(row[key] and row[key] * _times(row), digits)


def _figure(rows: Sequence[Row]) -> Figure | None:
    drawn = [(row, ends) for row in rows if (ends := row.with_bounds("shrunken", _times(row)))]
    if not 0 < len(drawn) <= _MOST_DRAWN:
        return None
    title = _worded(_TITLES, rows[0])
    return Figure(
        estimates.intervals(
            [row["office"] for row, _ in drawn],
            [ends for _, ends in drawn],
            "Against the agency's average",
            around=int(rows[0]["measure"] == OfficeMeasure.REOFFENDING),
            clear=[row["standing"] in _APART for row, _ in drawn],
        ),
        f"{title}: adjusted for caseload and shrunken, with 95% intervals. A filled dot is "
        "clear, allowing for the number of comparisons.",
        "; ".join(f"{row['office']}: {_estimate(row, 'shrunken')}" for row, _ in drawn),
    )


def _table(rows: Sequence[Row]) -> Table | None:
    is_share = rows[0]["measure"] in (OfficeMeasure.OVERDUE, OfficeMeasure.REOFFENDING)
    given = {"Given first scores too": lambda r: _estimate(r, "given_scores")}
    return table(
        f"{_worded(_TITLES, rows[0])}.",
        rows,
        {
            "Office": lambda r: r["office"],
            "People": lambda r: wording.count(r, "people"),
            "In 100" if is_share else "Mean": lambda r: (
                wording.per_100(r["share"]) if is_share else wording.number(r["mean"], 1)
            ),
            "Against the average": lambda r: _estimate(r, "adjusted"),
            "Shrunken (95% interval)": lambda r: _estimate(r, "shrunken"),
            **(given if rows[0]["measure"] == OfficeMeasure.REOFFENDING else {}),
            "Judgement": lambda r: r["standing"] or wording.NONE,
        },
    )
