"""Conclusions from the combined models."""

from collections.abc import Iterator

from reassess.engine.evidence import SIGNIFICANCE, Evidence, estimate, link, tested_ratio
from reassess_schema.outputs.conclusions import Conclusion, Link, Rate, Sign
from reassess_schema.outputs.cox.combined import DEFAULT_MODEL
from reassess_schema.outputs.cox.questions import Addition, CoxQuestion

SMALL_GAIN = 0.02
"""A gain in C below this reorders fewer than 2 pairs of people in 100."""


def scale_adds(evidence: Evidence) -> Iterator[Conclusion]:
    """By the score's own coefficient, so that a scale gets no credit for whom it is missing."""
    for step in evidence.rows("model_steps", model=DEFAULT_MODEL, of_scale=evidence.scale)[:1]:
        found = Link.CANNOT_TELL if step.hr is None else link(step, evidence.definition)
        answer = (
            Addition.A_LITTLE if found is Link.YES and step.gain < SMALL_GAIN else Addition(found)
        )
        yield Conclusion(
            CoxQuestion.SCALE_ADDS,
            answer,
            step.cause,
            p=step.p,
            threshold=SIGNIFICANCE,
            **estimate(step, "gain"),
        )


def risk_curves(evidence: Evidence) -> Iterator[Conclusion]:
    for test in evidence.rows("linearity"):
        if test.p is None:
            yield Conclusion(CoxQuestion.RISK_CURVES, Sign.CANNOT_TELL, test.cause)
        else:
            answer = Sign.YES if test.p < SIGNIFICANCE else Sign.NO_CLEAR_SIGN
            yield Conclusion(CoxQuestion.RISK_CURVES, answer, p=test.p, threshold=SIGNIFICANCE)


def rates_with_periods(evidence: Evidence) -> Iterator[Conclusion]:
    """From the whole default model, so that `during` and `after` are each against neither."""
    steps = evidence.rows("model_steps", model=DEFAULT_MODEL)
    for term in (step.term for step in steps if step.of_period):
        effect = evidence.row("model_terms", model=DEFAULT_MODEL, term=term)
        if effect is None or effect.p is None:
            yield Conclusion(CoxQuestion.RATE_WITH_PERIOD, Rate.CANNOT_TELL, subject=term)
            continue
        way = Rate.HIGHER if effect.hr > 1 else Rate.LOWER
        answer = way if effect.p < SIGNIFICANCE else Rate.NO_CLEAR_DIFFERENCE
        yield Conclusion(CoxQuestion.RATE_WITH_PERIOD, answer, subject=term, **tested_ratio(effect))
