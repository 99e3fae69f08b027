"""Conclusions about each outcome's risk model and its forecasts."""

from collections.abc import Iterator
from typing import Any

from reassess.engine.evidence import SIGNIFICANCE, Evidence, estimate
from reassess.engine.rows import Row
from reassess_schema.outputs.conclusions import Calibration, Conclusion, Sign, YesNo
from reassess_schema.outputs.reasons import Cause, Topic
from reassess_schema.outputs.risk.model import FULL_MODEL
from reassess_schema.outputs.risk.questions import (
    LARGE_GAP,
    Discrimination,
    RiskQuestion,
    Spread,
)

CHANCE = 0.5
AUC_GRADES = {
    Discrimination.WELL: 0.71,
    Discrimination.MODERATELY_WELL: 0.64,
    Discrimination.WEAKLY: 0.56,
    Discrimination.SLIGHTLY: CHANCE,
}
"""The least AUC for each grade. The first three match Cohen's d of 0.8, 0.5 and 0.2."""
WIDEST_GRADED = 0.14
"""An interval any wider reaches more than a whole grade to each side."""
_CLEAR_MISSES = 2
"""One of three 90% intervals misses by chance a quarter of the time."""


def risk_ranks(evidence: Evidence) -> Iterator[Conclusion]:
    if auc := evidence.row("risk_accuracy", model=FULL_MODEL, metric="auc"):
        grade = grade_auc(auc.value, auc.low, auc.high)
        yield Conclusion(
            RiskQuestion.RISK_RANKS, grade, **_metric(auc, AUC_GRADES.get(grade, CHANCE))
        )
    elif failures := [note for note in evidence.rows("notes", topic=Topic.RISK) if note.cause]:
        yield Conclusion(RiskQuestion.RISK_RANKS, Discrimination.CANNOT_TELL, failures[-1].cause)


def grade_auc(auc: float | None, low: float | None, high: float | None) -> Discrimination:
    """A grade is given only where the interval is narrow, or lies within that grade."""
    if auc is None:
        return Discrimination.CANNOT_TELL
    if low is not None and high is not None and low > CHANCE:
        sure = high - low <= WIDEST_GRADED or _band(low) is _band(high)
        return _band(auc) if sure else Discrimination.BETTER_THAN_CHANCE
    if high is None or high >= AUC_GRADES[Discrimination.WELL]:
        return Discrimination.TOO_IMPRECISE
    return Discrimination.NO_BETTER_THAN_CHANCE


def _band(auc: float) -> Discrimination:
    """Rounded as reports print it, so that "71 in 100" is always in the same band."""
    return next(grade for grade, least in AUC_GRADES.items() if round(auc, 2) >= least)


def by_interval(low: float | None, high: float | None) -> Calibration:
    """From the 95% interval of a ratio that should be 1, such as expected ÷ observed."""
    if low is None or high is None:
        return Calibration.CANNOT_TELL
    if low <= 1 <= high:
        return Calibration.NOT_CLEARLY_OFF
    return Calibration.TOO_HIGH if low > 1 else Calibration.TOO_LOW


def spread_of(low: float | None, high: float | None) -> Spread:
    """From the 95% interval of a calibration slope."""
    return {
        Calibration.TOO_LOW: Spread.TOO_WIDE,
        Calibration.TOO_HIGH: Spread.TOO_NARROW,
        Calibration.NOT_CLEARLY_OFF: Spread.NOT_CLEARLY_OFF,
        Calibration.CANNOT_TELL: Spread.CANNOT_TELL,
    }[by_interval(low, high)]


def risk_calibration(evidence: Evidence) -> Iterator[Conclusion]:
    if ratio := evidence.row("risk_accuracy", model=FULL_MODEL, metric="eo"):
        answer = by_interval(ratio.low, ratio.high)
        yield Conclusion(RiskQuestion.RISK_CALIBRATION, answer, **_metric(ratio, 1))
    if slope := evidence.row("risk_accuracy", model=FULL_MODEL, metric="slope"):
        spread = spread_of(slope.low, slope.high)
        # Risks that lie close together differ mostly by fold, which drags the slope below 0.
        if evidence.row("risk_summary").ranks_people is False:
            spread = Spread.CANNOT_TELL
        yield Conclusion(RiskQuestion.RISK_SPREAD, spread, **_metric(slope, 1))


def risk_group_calibration(evidence: Evidence) -> Iterator[Conclusion]:
    """A group that reoffends less than others with the same stated risk has risks too high."""
    for line in evidence.rows("risk_groups"):
        question = RiskQuestion.RISK_GROUP_CALIBRATION
        names = {"subject": line.column, "group": line.group}
        if line.p is None:
            yield Conclusion(question, Calibration.CANNOT_TELL, Cause.TOO_FEW_EVENTS, **names)
            continue
        figures = estimate(line, "rate_ratio") | names
        yield Conclusion(question, group_gap(line), p=line.p, threshold=SIGNIFICANCE, **figures)


def group_gap(line: Row) -> Calibration:
    """From a row with a `rate_ratio`, and a `p` that allows for the number of groups."""
    if line.p < SIGNIFICANCE:
        return Calibration.TOO_LOW if line.rate_ratio > 1 else Calibration.TOO_HIGH
    narrow = line.rate_ratio_low > 1 / LARGE_GAP and line.rate_ratio_high < LARGE_GAP
    return Calibration.NOT_CLEARLY_OFF if narrow else Calibration.CANNOT_TELL


def risk_group_ranks(evidence: Evidence) -> Iterator[Conclusion]:
    """Right totals can hide poor ranking, as where a scale is never scored for a group.

    A group's interval is held against everyone's, and not against their AUC alone. That is strict,
    which stands in for a correction for the number of groups.
    """
    if not (whole := evidence.row("risk_accuracy", model=FULL_MODEL, metric="auc")):
        return
    bar = whole.low
    for line in evidence.rows("risk_groups"):
        question = RiskQuestion.RISK_GROUP_RANKS_WORSE
        names = {"subject": line.column, "group": line.group}
        if bar is None or line.auc_high is None:
            yield Conclusion(question, Sign.CANNOT_TELL, line.cause, **names)
            continue
        answer = Sign.YES if line.auc_high < bar else Sign.NO_CLEAR_SIGN
        yield Conclusion(question, answer, threshold=bar, **names, **estimate(line, "auc"))


def back_tests(evidence: Evidence) -> Iterator[Conclusion]:
    if not (tests := evidence.rows("back_tests")):
        return
    known = [test for test in tests if test.covered is not None]
    missed = [test for test in known if not test.covered]
    blank = len(tests) - len(known)
    fact = YesNo.YES if missed else YesNo.CANNOT_TELL if blank else YesNo.NO
    yield Conclusion(RiskQuestion.BACK_TEST_MISSED, fact)
    sides = [_side(test) for test in missed]
    if len(sides) >= _CLEAR_MISSES:
        answer = sides[0] if len(set(sides)) == 1 else Calibration.OFF
    else:
        enough = not blank and len(known) >= _CLEAR_MISSES
        answer = Calibration.NOT_CLEARLY_OFF if enough else Calibration.CANNOT_TELL
    yield Conclusion(
        RiskQuestion.FORECAST_CALIBRATION,
        answer,
        statistic="back-tests missed",
        value=None if blank else len(missed),
        threshold=_CLEAR_MISSES,
    )


def _side(miss: Row) -> Calibration:
    if None in (miss.expected, miss.observed) or miss.expected == miss.observed:
        return Calibration.OFF
    return Calibration.TOO_HIGH if miss.expected > miss.observed else Calibration.TOO_LOW


def _metric(line: Row, threshold: float) -> dict[str, Any]:
    figures = {"value": line.value, "low": line.low, "high": line.high}
    return {"statistic": line.metric, "threshold": threshold} | figures
