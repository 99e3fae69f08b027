"""The forecast for the current caseload, and how it did on earlier years."""

from collections.abc import Sequence

import numpy as np

from reassess_reports import wording
from reassess_reports.conclusions import answer_to
from reassess_reports.document import Answer, Blocks, Figure, Finding, Note, table
from reassess_reports.render.charts import estimates
from reassess_reports.sections import faults
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import YesNo
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.questions import RiskQuestion


def what_to_expect(view: View) -> Answer:
    view = view.of_outcome
    if not (made := view.row("forecast")).has("caseload", "expected"):
        return Answer("The number expected to reoffend is too small to show.")
    expected = "Fewer than 1" if made["expected"] < 0.5 else f"About {made['expected']:,.0f}"
    start = f"is {made['low']:,.0f} to" if made.has("low") else "runs up to"
    likely = f"The likely range {start} {wording.count(made, 'high')}."
    return Answer(
        f"{expected} of {wording.only_if(not view.exact, 'some ')}{made['caseload']:,.0f} people "
        f"{'is' if made['expected'] < 1.5 else 'are'} expected to reoffend within "
        f"{wording.span(made['horizon_days'])}.",
        f"That is among assessed people supervised in the community on "
        f"{wording.day(made['made_on'])}, with no reoffence on record since that supervision "
        "began. It does not say who.",
        wording.joined(wording.only_if(made.has("high"), likely), _track_record(view)),
        _by_level(view, made),
        "Plan for the top of the range, and clear overdue assessments.",
    )


def _track_record(view: View) -> str:
    missed = faults.adverse(view, [RiskQuestion.FORECAST_CALIBRATION])
    if any(row.outcome == view.outcome for rows in missed.values() for row in rows):
        return faults.in_brief(view, missed)
    tests = len(view.rows("back_tests"))
    tried = f"Tried on {'one earlier year' if tests == 1 else f'{tests} earlier years'}, it"
    match answer_to(view, RiskQuestion.BACK_TEST_MISSED):
        case YesNo.NO:
            return f"{tried} was in range{wording.only_if(tests > 1, ' each time')}."
        case YesNo.YES:
            once = "once" if view.exact else "at least once"
            return f"{tried} missed its range {once}, as it can by chance."
    if view.exact:
        return "The records are too few to try it on earlier years."
    # To say nothing would pass over a miss.
    return "Whether it held on earlier years is in the staff report only."


def _by_level(view: View, made: Row) -> Figure | None:
    """The bars add up to the headline. Levels whose counts are hidden make one bar of the rest."""
    rows = view.rows("forecast_levels")
    bars = {
        wording.local_level(row["level"]): np.array([row["expected"], row["caseload"]])
        for row in rows
        if row.has("expected", "caseload")
    }
    whole = np.array([made["expected"], made["caseload"]])
    if len(bars) < len(rows):
        bars = {"Other levels": whole - sum(bars.values())} | bars
    if len(bars) < 2 or any(min(counts) <= 0 for counts in bars.values()):
        return None
    expected, people = map(apportioned, whole, zip(*bars.values(), strict=True))
    texts = [
        f"{f'{some:,}' if some else 'under 1'} of {of:,}"
        for some, of in zip(expected, people, strict=True)
    ]
    return Figure(
        estimates.bars(list(bars), expected, texts, "Expected to reoffend, of those at each level"),
        "",
        ", ".join(map(": ".join, zip(bars, texts, strict=True))),
    )


def apportioned(total: float, parts: Sequence[float]) -> list[int]:
    """Whole numbers in proportion to `parts` that add up to the total, by largest remainders."""
    exact = np.array(parts) * round(total) / sum(parts)
    counts = np.floor(exact).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: round(total) - counts.sum()]] += 1
    return [*map(int, counts)]


def forecast(whole: View) -> Blocks:
    # Where there is no caseload at all, the first section has said why.
    notes = map(Note, [] if whole.notes(Topic.WORKLISTS) else whole.notes(Topic.FORECAST))
    if views := [view for view in whole.by_outcome() if view.row("forecast")]:
        yield Finding(
            what_to_expect(views[0]).headline,
            f"That is for “{views[0].outcome}”. It assumes that offending, policing, custody and "
            "recording go on as before, and that reoffences count even after supervision ends.",
        )
    yield from notes
    yield table(
        "Today's forecast, and the same one made from what the records held on earlier days, with "
        "90% prediction intervals. The number who then reoffended allows for follow-up that ended "
        "early and for late records.",
        [row for view in views for name in ("back_tests", "forecast") for row in view.rows(name)],
        {
            "Outcome": lambda r: r["outcome"],
            "Made on": lambda r: r["made_on"],
            "Caseload": lambda r: wording.count(r, "caseload"),
            "Expected": lambda r: wording.interval(r, "expected", 0),
            "Then reoffended": _what_came,
        },
    )


def _what_came(row: Row) -> str:
    if "observed" not in row.spec:
        return wording.NONE
    return wording.count(row, "observed") + wording.only_if(row.covered is False, ", out of range")
