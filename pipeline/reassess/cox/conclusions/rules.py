"""Conclusions from the comparison of rules, and from the checks on the advised one."""

import math
from collections.abc import Iterator

from reassess.cox.rules.ranking import POSITIVE, STRENGTHS
from reassess.engine.evidence import (
    SIGNIFICANCE,
    Evidence,
    link,
    rate_direction,
    sign,
    tested_ratio,
)
from reassess.engine.rows import Row
from reassess_schema.outputs.conclusions import Conclusion, Link, Sign
from reassess_schema.outputs.cox.questions import CoxQuestion, Prediction, Strength
from reassess_schema.rules import RULES


def compare_rules(evidence: Evidence) -> Iterator[Conclusion]:
    if not (verdict := evidence.row("verdicts")):
        return
    if verdict.verdict == Strength.NOT_ESTIMABLE:
        yield Conclusion(CoxQuestion.STRENGTH_OF_WINNER, Strength.NOT_ESTIMABLE, verdict.cause)
        return
    compared = verdict.verdict != Strength.ONLY_ONE_RULE
    yield Conclusion(
        CoxQuestion.STRENGTH_OF_WINNER,
        verdict.verdict,
        rule=verdict.best,
        statistic="margin",
        value=verdict.margin if compared else None,
        threshold=STRENGTHS.get(verdict.verdict, POSITIVE),
    )
    if advice := evidence.row("advice"):
        yield from _prediction(evidence, advice.rule)


def _prediction(evidence: Evidence, advised: str) -> Iterator[Conclusion]:
    """Judged on the advised rule alone: the clearest of many would be clear too often by luck."""
    model = evidence.row("models", rule=advised)
    if not model or model.p is None:
        return
    direction = link(model, evidence.definition)
    if direction is Link.YES:
        answer = Prediction.YES
    elif direction is Link.WRONG_WAY:
        answer = Prediction.WRONG_WAY
    elif _second_term_predicts(evidence, advised):
        answer = Prediction.SECOND_TERM_ONLY
    else:
        answer = Prediction.NO_CLEAR_SIGN
    yield Conclusion(CoxQuestion.SCALE_PREDICTS, answer, rule=advised, **tested_ratio(model))
    yield _rate_per_step(evidence, model)


def _second_term_predicts(evidence: Evidence, rule: str) -> bool:
    name = RULES[rule].second_term
    return bool(name) and sign(evidence.row("coefficients", rule=rule, term=name)) is Sign.YES


def _rate_per_step(evidence: Evidence, model: Row) -> Conclusion:
    """The hazard ratio for 1, 10, 100... points: the most that fit in a tenth of the scale."""
    tenth = (evidence.definition.max - evidence.definition.min) / 10
    points = 10 ** max(math.floor(math.log10(tenth)), 0)
    return Conclusion(
        CoxQuestion.RATE_PER_STEP,
        rate_direction(model),
        rule=model.rule,
        at=points,
        statistic="hr",
        value=model.hr**points,
        p=model.p,
        threshold=SIGNIFICANCE,
    )


def hazard_ratio_changes(evidence: Evidence) -> Iterator[Conclusion]:
    """The test of proportional hazards, whose first row is for the advised score."""
    if not (test := evidence.row("proportional")):
        return
    yield Conclusion(
        CoxQuestion.HAZARD_RATIO_CHANGES,
        sign(test),
        rule=test.rule,
        statistic="chisq",
        value=test.chisq,
        p=test.p,
        threshold=SIGNIFICANCE,
    )
