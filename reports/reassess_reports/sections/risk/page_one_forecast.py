"""What should we expect of the caseload?"""

from reassess_reports import wording
from reassess_reports.conclusions import answer_to
from reassess_reports.document import Answer, Figure
from reassess_reports.render.charts import estimates
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Calibration, YesNo
from reassess_schema.outputs.risk.questions import RiskQuestion

FEWEST = 20
"""A level with fewer people has no rate in a sentence or a chart."""
_MISSED: dict[str, str] = {
    Calibration.TOO_HIGH: "Tried on earlier years, it ran too high more than once.",
    Calibration.TOO_LOW: "Tried on earlier years, it ran too low more than once.",
    Calibration.OFF: "Tried on earlier years, it missed its range more than once.",
}


def what_to_expect(view: View) -> Answer:
    made = view.row("forecast")
    if not made.has("caseload", "expected"):
        return Answer(
            "The number expected to reoffend is too small to show.", figure=_by_level(view)
        )
    expected = "Fewer than 1" if made["expected"] < 0.5 else f"About {made['expected']:,.0f}"
    return Answer(
        f"{expected} of {wording.only_if(not view.exact, 'some ')}{made['caseload']:,.0f} people "
        f"{'is' if made['expected'] < 1.5 else 'are'} expected to reoffend within "
        f"{wording.span(made['horizon_days'])}.",
        f"That is among assessed people supervised in the community on "
        f"{wording.day(made['made_on'])}, with no reoffence on record since that supervision "
        "began. It does not say who.",
        wording.joined(_likely(made), _track_record(view)),
        _by_level(view),
    )


def _likely(made: Row) -> str:
    if not made.has("high"):
        return ""
    start = f"is {made['low']:,.0f} to" if made.has("low") else "runs up to"
    return f"The likely range {start} {made['high']:,.0f}."


def _track_record(view: View) -> str:
    whole, tests = view.of_outcome, len(view.rows("back_tests"))
    if missed := _MISSED.get(answer_to(whole, RiskQuestion.FORECAST_CALIBRATION)):
        return missed
    tried = f"Tried on {'one earlier year' if tests == 1 else f'{tests} earlier years'}, it"
    match answer_to(whole, RiskQuestion.BACK_TEST_MISSED):
        case YesNo.NO:
            return f"{tried} was in range{wording.only_if(tests > 1, ' each time')}."
        case YesNo.YES:
            once = "once" if view.exact else "at least once"
            return f"{tried} missed its range {once}, as it can by chance."
    if view.exact:
        return "The records are too few to try it on earlier years."
    # To say nothing would pass over a miss.
    return "Whether it held on earlier years is in the staff report only."


def levels_with_a_rate(view: View) -> list[Row]:
    rows = view.rows("risk_levels")
    return [row for row in rows if row.with_bounds("observed") and (row["people"] or 0) >= FEWEST]


def _by_level(view: View) -> Figure | None:
    rows = view.rows("risk_levels")
    if sum(bool(row["caseload"]) for row in rows) < 2:
        return None
    rates = {row["level"]: f" ({_short(row['observed'])})" for row in levels_with_a_rate(view)}
    names = [wording.local_level(row["level"]) for row in rows]
    texts = [wording.count(row, "caseload") + rates.get(row["level"], "") for row in rows]
    axis = "People at each local level today (and how many at that level reoffended in the past)"
    return Figure(
        estimates.bars(names, [row["caseload"] or 0 for row in rows], texts, axis),
        "",
        f"{axis}: " + ", ".join(map(": ".join, zip(names, texts, strict=True))),
    )


def _short(rate: float) -> str:
    return f"{'<1' if rate < 0.005 else wording.per_100(rate)} in 100"
