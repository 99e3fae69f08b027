"""Conclusions about each outcome's risk model, and about the forecasts made from it."""

from collections.abc import Iterator
from typing import Any

from reassess.cox.conclusions.combined import SMALL_GAIN
from reassess.engine.evidence import SIGNIFICANCE, Evidence, Line, estimate
from reassess.risk.conclusions.calibration import by_interval
from reassess.risk.conclusions.discrimination import AUC_GRADES, CHANCE, grade_auc
from reassess_schema.outputs.conclusions import Calibration, Conclusion, Sign, YesNo
from reassess_schema.outputs.cox.questions import Addition
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.model import FULL_MODEL
from reassess_schema.outputs.risk.questions import Discrimination, RiskQuestion, Spread

_CLEAR_MISSES = 2
"""One of three 90% intervals misses by chance a quarter of the time."""


def risk_ranks(evidence: Evidence) -> Iterator[Conclusion]:
    if auc := evidence.row("risk_accuracy", model=FULL_MODEL, metric="auc"):
        grade = grade_auc(auc)
        yield Conclusion(
            RiskQuestion.RISK_RANKS, grade, **_metric(auc, AUC_GRADES.get(grade, CHANCE))
        )
    elif failures := [note for note in evidence.rows("notes", topic=Topic.RISK) if note.cause]:
        yield Conclusion(RiskQuestion.RISK_RANKS, Discrimination.CANNOT_TELL, failures[-1].cause)


def risk_adds(evidence: Evidence) -> Iterator[Conclusion]:
    """Whether all the inputs rank people better than the covariates, or one scale, do alone."""
    for gain in evidence.rows("risk_accuracy", metric="auc_gain"):
        yield Conclusion(
            RiskQuestion.RISK_ADDS, _addition(gain), subject=gain.model, **_metric(gain, 0)
        )


def _addition(gain: Line) -> Addition:
    if None in (gain.value, gain.low, gain.high):
        return Addition.CANNOT_TELL
    if gain.low > 0:
        return Addition.A_LITTLE if gain.value < SMALL_GAIN else Addition.YES
    return Addition.WRONG_WAY if gain.high < 0 else Addition.NO_CLEAR_SIGN


def risk_calibration(evidence: Evidence) -> Iterator[Conclusion]:
    if ratio := evidence.row("risk_accuracy", model=FULL_MODEL, metric="eo"):
        answer = by_interval(ratio.low, ratio.high)
        yield Conclusion(RiskQuestion.RISK_CALIBRATION, answer, **_metric(ratio, 1))
    if slope := evidence.row("risk_accuracy", model=FULL_MODEL, metric="slope"):
        spread = {
            Calibration.TOO_LOW: Spread.TOO_WIDE,
            Calibration.TOO_HIGH: Spread.TOO_NARROW,
            Calibration.NOT_CLEARLY_OFF: Spread.NOT_CLEARLY_OFF,
            Calibration.CANNOT_TELL: Spread.CANNOT_TELL,
        }[by_interval(slope.low, slope.high)]
        yield Conclusion(RiskQuestion.RISK_SPREAD, spread, **_metric(slope, 1))


def risk_group_calibration(evidence: Evidence) -> Iterator[Conclusion]:
    """By `eo_p`, which is already corrected for the number of groups in the column."""
    for line in evidence.rows("risk_groups"):
        question = RiskQuestion.RISK_GROUP_CALIBRATION
        names = {"subject": line.column, "group": line.group}
        if line.eo is None or line.eo_p is None:
            yield Conclusion(question, Calibration.CANNOT_TELL, line.cause, **names)
            continue
        way = Calibration.TOO_HIGH if line.eo > 1 else Calibration.TOO_LOW
        answer = way if line.eo_p < SIGNIFICANCE else Calibration.NOT_CLEARLY_OFF
        yield Conclusion(
            question, answer, p=line.eo_p, threshold=SIGNIFICANCE, **names, **estimate(line, "eo")
        )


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


def _side(miss: Line) -> Calibration:
    if None in (miss.expected, miss.observed) or miss.expected == miss.observed:
        return Calibration.OFF
    return Calibration.TOO_HIGH if miss.expected > miss.observed else Calibration.TOO_LOW


def _metric(line: Line, threshold: float) -> dict[str, Any]:
    figures = {"value": line.value, "low": line.low, "high": line.high}
    return {"statistic": line.metric, "threshold": threshold} | figures
