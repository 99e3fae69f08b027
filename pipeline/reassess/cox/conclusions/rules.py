"""Conclusions from the comparison of rules, and from the checks on its winner."""

import math
from collections.abc import Iterator

from reassess.cox.rules.ranking import POSITIVE, STRENGTHS, STRONG
from reassess.engine.evidence import SIGNIFICANCE, Evidence, Line, known, link, tested_ratio
from reassess_schema.outputs.conclusions import Conclusion, Link, Rate, Sign, YesNo
from reassess_schema.outputs.cox.questions import Ageing, CoxQuestion, Prediction, Strength
from reassess_schema.rules import RULES

BEST_OF_MANY = 0.01
"""The p-value below which a scale predicts. It is strict because many rules were tried."""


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
    yield from _prediction(evidence, verdict.best)
    if compared:
        yield from _first_score_stale(evidence)
    if verdict.verdict in STRENGTHS:
        yield from _win_holds_at_lag(evidence, verdict.best)


def _prediction(evidence: Evidence, best: str) -> Iterator[Conclusion]:
    """Judged on the winner if its score is clear, and otherwise on the clearest rule."""
    fitted = {model.rule: model for model in evidence.rows("models") if known(model.p, model.hr)}
    if not (model := fitted.get(best)):
        return
    if model.p >= BEST_OF_MANY:
        model = min(fitted.values(), key=lambda other: other.p)
    found = link(model, evidence.definition, BEST_OF_MANY)
    if found is Link.CANNOT_TELL:
        return
    if found is Link.YES:
        answer = Prediction.YES
    elif found is Link.WRONG_WAY:
        answer = Prediction.WRONG_WAY
    elif _second_term_predicts(evidence, best):
        answer = Prediction.SECOND_TERM_ONLY
    else:
        answer = Prediction.NO_CLEAR_SIGN
    yield Conclusion(
        CoxQuestion.SCALE_PREDICTS, answer, rule=model.rule, **tested_ratio(model, BEST_OF_MANY)
    )
    advice = evidence.row("advice")
    advised = fitted.get(advice.rule) if advice else None
    yield _rate_per_step(evidence, advised if advised and advised.p < BEST_OF_MANY else model)


def _second_term_predicts(evidence: Evidence, rule: str) -> bool:
    name = RULES[rule].second_term
    term = evidence.row("coefficients", rule=rule, term=name) if name else None
    return term is not None and term.p is not None and term.p < BEST_OF_MANY


def _rate_per_step(evidence: Evidence, model: Line) -> Conclusion:
    """The hazard ratio for 1, 10, 100... points: the most that fit in a tenth of the scale."""
    tenth = (evidence.definition.max - evidence.definition.min) / 10
    points = 10 ** max(math.floor(math.log10(tenth)), 0)
    direction = Rate.HIGHER if model.hr > 1 else Rate.LOWER if model.hr < 1 else Rate.CANNOT_TELL
    return Conclusion(
        CoxQuestion.RATE_PER_STEP,
        direction if model.p < BEST_OF_MANY else Rate.NO_CLEAR_DIFFERENCE,
        rule=model.rule,
        at=points,
        statistic="hr",
        value=model.hr**points,
        p=model.p,
        threshold=BEST_OF_MANY,
    )


def _first_score_stale(evidence: Evidence) -> Iterator[Conclusion]:
    first = evidence.row("models", rule="first")
    if first and first.delta_bic is not None:
        yield Conclusion(
            CoxQuestion.FIRST_SCORE_STALE,
            Sign.YES if first.delta_bic >= STRONG else Sign.NO_CLEAR_SIGN,
            rule=first.rule,
            statistic="delta_bic",
            value=first.delta_bic,
            threshold=STRONG,
        )


def _win_holds_at_lag(evidence: Evidence, best: str) -> Iterator[Conclusion]:
    if not (lag := evidence.row("lag")):
        return
    if lag.verdict == Strength.NOT_ESTIMABLE:
        yield Conclusion(CoxQuestion.WIN_HOLDS_AT_LAG, YesNo.CANNOT_TELL, lag.cause)
        return
    holds = lag.best == best and lag.verdict != Strength.NO_CLEAR_WINNER
    yield Conclusion(
        CoxQuestion.WIN_HOLDS_AT_LAG,
        YesNo.YES if holds else YesNo.NO,
        rule=lag.best,
        at=lag.extra_lag_days,
        statistic="margin",
        value=None if lag.verdict == Strength.ONLY_ONE_RULE else lag.margin,
        threshold=POSITIVE,
    )


def hazard_ratio_changes(evidence: Evidence) -> Iterator[Conclusion]:
    """The test of proportional hazards, whose first row is for the best rule's score."""
    if not (test := evidence.row("proportional")):
        return
    if test.p is None:
        answer = Sign.CANNOT_TELL
    else:
        answer = Sign.YES if test.p < SIGNIFICANCE else Sign.NO_CLEAR_SIGN
    yield Conclusion(
        CoxQuestion.HAZARD_RATIO_CHANGES,
        answer,
        rule=test.rule,
        statistic="chisq",
        value=test.chisq,
        p=test.p,
        threshold=SIGNIFICANCE,
    )


def score_ageing(evidence: Evidence) -> Iterator[Conclusion]:
    """The latest score's hazard ratio in the oldest band of age, against the newest."""
    bands = [band for band in evidence.rows("fading") if band.hr is not None]
    if len(bands) < 2 or bands[0].p_oldest_against_newest is None:
        return
    newest, oldest, p = bands[0], bands[-1], bands[0].p_oldest_against_newest
    weaker = (oldest.hr < newest.hr) == (newest.hr > 1)
    direction = Ageing.FADES if weaker else Ageing.GROWS
    yield Conclusion(
        CoxQuestion.SCORE_AGEING,
        direction if p < SIGNIFICANCE else Ageing.NO_CLEAR_CHANGE,
        statistic="ratio_of_hr",
        value=oldest.hr / newest.hr,
        p=p,
        threshold=SIGNIFICANCE,
    )
