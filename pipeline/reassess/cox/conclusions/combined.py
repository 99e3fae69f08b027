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
    """From the whole default model, so that `during` and `after` are each against neither."""
    steps = evidence.rows("model_steps", model=DEFAULT_MODEL)
    for term in (step.term for step in steps if step.of_period):
        where = {"model": DEFAULT_MODEL, "term": term}
        for effect in evidence.rows("model_terms", **where) or [
            evidence.row("model_terms", **where)
        ]:
            figures = tested_ratio(effect) if effect.has("p") else {}
            yield Conclusion(
                CoxQuestion.RATE_WITH_PERIOD,
                rate_direction(effect),
                subject=term,
                group=effect["category"] or None,
                **figures,
            )
