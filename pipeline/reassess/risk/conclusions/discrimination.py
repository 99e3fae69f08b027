"""Conclusions about how well risks rank people."""

from collections.abc import Iterator
from typing import Any

from reassess.engine.evidence import Evidence, Line
from reassess_schema.outputs.conclusions import Conclusion, Link, Sign, YesNo
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.questions import Discrimination, RiskQuestion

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
SAME_BRIER = 1e-10
"""Rules whose Brier scores are this close gave the same risks."""


def ranking(evidence: Evidence) -> Iterator[Conclusion]:
    summary = evidence.row("accuracy_summary")
    model = summary and evidence.row("accuracy", rule=summary.rule, metric="auc")
    if not model:
        if notes := evidence.rows("notes", topic=Topic.ACCURACY):
            yield Conclusion(RiskQuestion.RANKS_PEOPLE, Discrimination.CANNOT_TELL, notes[-1].cause)
        return
    alone = evidence.row("accuracy", metric="fixed_auc")
    first_score = _against_chance(alone) if alone else Link.CANNOT_TELL
    # A fitted model turns a backwards score round, so its own AUC would not show the fault.
    grade = Discrimination.WRONG_WAY if first_score is Link.WRONG_WAY else grade_auc(model)
    yield Conclusion(
        RiskQuestion.RANKS_PEOPLE, grade, **_metric(model, AUC_GRADES.get(grade, CHANCE))
    )
    yield Conclusion(
        RiskQuestion.FIRST_SCORE_RANKS, first_score, **(_metric(alone, CHANCE) if alone else {})
    )
    gain = evidence.row("accuracy_differences", rule=model.rule, against="first", metric="auc")
    if gain:
        better = gain.low is not None and gain.low > 0 and _against_chance(model) is Link.YES
        answer = Sign.YES if better else Sign.NO_CLEAR_SIGN
        yield Conclusion(RiskQuestion.REASSESSING_RANKS_BETTER, answer, **_metric(gain, 0))


def _against_chance(auc: Line) -> Link:
    if auc.low is None or auc.high is None:
        return Link.CANNOT_TELL
    if auc.low > CHANCE:
        return Link.YES
    return Link.WRONG_WAY if auc.high < CHANCE else Link.NO_CLEAR_SIGN


def grade_auc(auc: Line) -> Discrimination:
    """A grade is given only where the interval is narrow, or lies within that grade."""
    if auc.value is None:
        return Discrimination.CANNOT_TELL
    if _against_chance(auc) is Link.YES:
        sure = auc.high - auc.low <= WIDEST_GRADED or _band(auc.low) is _band(auc.high)
        return _band(auc.value) if sure else Discrimination.BETTER_THAN_CHANCE
    if auc.high is None or auc.high >= AUC_GRADES[Discrimination.WELL]:
        return Discrimination.TOO_IMPRECISE
    return Discrimination.NO_BETTER_THAN_CHANCE


def _band(auc: float) -> Discrimination:
    """Rounded as reports print it, so that "71 in 100" is always in the same band."""
    return next(grade for grade, least in AUC_GRADES.items() if round(auc, 2) >= least)


def _metric(line: Line, threshold: float) -> dict[str, Any]:
    figures = {"value": line.value, "low": line.low, "high": line.high}
    return {"rule": line.rule, "statistic": line.metric, "threshold": threshold} | figures


def rules_give_same_risks(evidence: Evidence) -> Iterator[Conclusion]:
    if gaps := evidence.rows("accuracy_differences", metric="brier"):
        widest = max(abs(gap.value) for gap in gaps)
        yield Conclusion(
            RiskQuestion.RULES_GIVE_SAME_RISKS,
            YesNo.YES if widest < SAME_BRIER else YesNo.NO,
            statistic="brier",
            value=widest,
            threshold=SAME_BRIER,
        )
