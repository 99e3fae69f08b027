"""Conclusions from the combined models."""

from collections.abc import Iterator

from reassess.engine.evidence import (
    SIGNIFICANCE,
    Evidence,
    estimate,
    rate_direction,
    sign,
    tested_ratio,
)
from reassess.engine.rows import Row
from reassess_schema.outputs.conclusions import Conclusion, Sign
from reassess_schema.outputs.cox.combined import DEFAULT_MODEL
from reassess_schema.outputs.cox.questions import Addition, CoxQuestion
from reassess_schema.study.scale import Scale
from reassess_schema.study.sources import PeriodKind
from reassess_schema.study.terms import After

SMALL_GAIN = 0.02
"""A gain in C below this reorders fewer than 2 pairs of people in 100."""


def scale_adds(evidence: Evidence) -> Iterator[Conclusion]:
    """By the likelihood-ratio test of the scale's step in the default model."""
    for step in evidence.rows("model_steps", model=DEFAULT_MODEL, of_scale=evidence.scale)[:1]:
        yield Conclusion(
            CoxQuestion.SCALE_ADDS,
            _addition(step, evidence.definition),
            step.cause,
            p=step.lr_p,
            threshold=SIGNIFICANCE,
            **estimate(step, "gain"),
        )


def _addition(step: Row, scale: Scale) -> Addition:
    if step.hr is None or step.lr_p is None:
        return Addition.CANNOT_TELL
    if step.lr_p >= SIGNIFICANCE:
        return Addition.NO_CLEAR_SIGN
    # A rule's second term can pass the test alone, and the score's direction is then unknown.
    directed = step.lr_df == 1 or not step.hr_low <= 1 <= step.hr_high
    if directed and (step.hr > 1) != scale.higher_is_riskier:
        return Addition.WRONG_WAY
    return Addition.A_LITTLE if step.gain < SMALL_GAIN else Addition.YES


def risk_curves(evidence: Evidence) -> Iterator[Conclusion]:
    for test in evidence.rows("linearity"):
        if test.p is None:
            yield Conclusion(CoxQuestion.RISK_CURVES, Sign.CANNOT_TELL, test.cause)
        else:
            yield Conclusion(CoxQuestion.RISK_CURVES, sign(test), p=test.p, threshold=SIGNIFICANCE)


def rates_with_periods(evidence: Evidence) -> Iterator[Conclusion]:
    """A programme is judged by who started it, and any other period by the whole default model.

    A programme's own `during` and `after` terms sort people by who stayed, so they judge nothing.
    """
    for starters in evidence.rows("programme_reoffending"):
        yield _rate(starters, str(After(starters.period)))
    periods = evidence.study.data.periods
    for step in evidence.rows("model_steps", model=DEFAULT_MODEL):
        if step.of_period and periods[step.of_period].kind is not PeriodKind.PROGRAMME:
            yield _rate(evidence.row("model_terms", model=DEFAULT_MODEL, term=step.term), step.term)


def _rate(effect: Row, term: str) -> Conclusion:
    figures = tested_ratio(effect) if effect.has("p") else {}
    return Conclusion(CoxQuestion.RATE_WITH_PERIOD, rate_direction(effect), subject=term, **figures)
