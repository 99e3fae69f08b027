"""Conclusions about whether change goes with reoffending."""

from collections.abc import Iterator

from reassess.engine.evidence import SIGNIFICANCE, Evidence, link, tested_ratio
from reassess_schema.outputs.change.categories import ChangeCategory
from reassess_schema.outputs.change.effects import Effect
from reassess_schema.outputs.change.questions import Carrier, ChangeMatters, ChangeQuestion
from reassess_schema.outputs.conclusions import Conclusion, Link, Question, Rate

ONE_SIDED = 2 * SIGNIFICANCE
"""The bar for the two-sided p of a test that only confirms a direction already result."""

_CARRIERS = {
    (True, True): Carrier.BOTH,
    (True, False): Carrier.IMPROVEMENT,
    (False, True): Carrier.DETERIORATION,
    (False, False): Carrier.NEITHER_ALONE,
}


def change_matters(evidence: Evidence) -> Iterator[Conclusion]:
    """Change matters only if it adds to the mean of a person's scores, at a lag and after intake.

    Two scores measure even an unchanging person better than one. So change that adds only to the
    first score shows that reassessing helps, and does not show that anyone changed.
    """
    given_first = evidence.row("change_effects", term=Effect.GIVEN_FIRST)
    if not given_first:
        return
    if given_first.hr is None:
        yield Conclusion(
            ChangeQuestion.CHANGE_MATTERS, ChangeMatters.CANNOT_TELL, given_first.cause
        )
        return
    matters, decisive, bar = _verdict(evidence)
    yield _on_effect(evidence, ChangeQuestion.CHANGE_MATTERS, matters, decisive, bar)
    for question, term in (
        (ChangeQuestion.DIRECTION_ADDS, Effect.GIVEN_MEAN),
        (ChangeQuestion.REASSESSING_HELPS, Effect.GIVEN_FIRST),
    ):
        yield _on_effect(evidence, question, _link(evidence, term), term, SIGNIFICANCE)
    if matters is ChangeMatters.YES:
        carrier = _carrier(evidence)
        yield Conclusion(ChangeQuestion.CHANGE_CARRIED_BY, carrier, threshold=ONE_SIDED)
        yield from _rates_after_change(evidence, carrier)


def _verdict(evidence: Evidence) -> tuple[ChangeMatters, Effect, float]:
    """The answer, with the term that decides it and that term's bar."""
    lagged = _link(evidence, Effect.SHIFT_LAGGED)
    if lagged is Link.YES:
        term = Effect.SHIFT_AFTER_INTAKE_LAGGED
        after_intake = _link(evidence, term, ONE_SIDED)
        answer = ChangeMatters.YES if after_intake is Link.YES else _not_found(after_intake)
        return answer, term, ONE_SIDED
    as_dated = _link(evidence, Effect.GIVEN_MEAN)
    if as_dated is not Link.YES:
        return _not_found(as_dated), Effect.GIVEN_MEAN, SIGNIFICANCE
    if lagged is Link.CANNOT_TELL:
        return ChangeMatters.CANNOT_TELL, Effect.SHIFT_LAGGED, SIGNIFICANCE
    after_intake = _link(evidence, Effect.SHIFT_AFTER_INTAKE, ONE_SIDED)
    if after_intake is not Link.YES:
        return _not_found(after_intake), Effect.SHIFT_AFTER_INTAKE, ONE_SIDED
    return ChangeMatters.JUST_BEFORE_EVENT, Effect.SHIFT_LAGGED, SIGNIFICANCE


def _not_found(result: Link) -> ChangeMatters:
    return ChangeMatters.CANNOT_TELL if result is Link.CANNOT_TELL else ChangeMatters.NO_CLEAR_SIGN


def _link(evidence: Evidence, term: Effect, bar: float = SIGNIFICANCE) -> Link:
    return link(evidence.row("change_effects", term=term), evidence.definition, bar)


def _on_effect(
    evidence: Evidence, question: Question, answer: str, term: Effect, bar: float
) -> Conclusion:
    effect = evidence.row("change_effects", term=term)
    lag = effect.extra_lag_days or None
    return Conclusion(
        question, answer, effect.cause, subject=term, at=lag, **tested_ratio(effect, bar)
    )


def _carrier(evidence: Evidence) -> Carrier:
    better = _link(evidence, Effect.SHIFT_BETTER_LAGGED, ONE_SIDED)
    worse = _link(evidence, Effect.SHIFT_WORSE_LAGGED, ONE_SIDED)
    if better is worse is Link.CANNOT_TELL:
        return Carrier.CANNOT_TELL
    return _CARRIERS[better is Link.YES, worse is Link.YES]


def _rates_after_change(evidence: Evidence, carrier: Carrier) -> Iterator[Conclusion]:
    """The rate after reliable change, supposing that unchanged people have the cohort's rate.

    Under proportional hazards, the share who stay offence-free is raised to the hazard ratio.
    There is no rate for a direction that was not result to matter.
    """
    sizes = evidence.row("analysed")
    if not sizes.base_rate:
        return
    for category, term, only_the_other in (
        (ChangeCategory.IMPROVED, Effect.IMPROVED_LAGGED, Carrier.DETERIORATION),
        (ChangeCategory.DETERIORATED, Effect.DETERIORATED_LAGGED, Carrier.IMPROVEMENT),
    ):
        effect = evidence.row("change_effects", term=term)
        if not effect.has("p", "hr"):
            yield Conclusion(
                ChangeQuestion.RATE_AFTER_CHANGE, Rate.CANNOT_TELL, effect.cause, subject=category
            )
        elif effect.p >= SIGNIFICANCE or carrier is only_the_other:
            yield Conclusion(
                ChangeQuestion.RATE_AFTER_CHANGE, Rate.NO_CLEAR_DIFFERENCE, subject=category
            )
        else:
            yield Conclusion(
                ChangeQuestion.RATE_AFTER_CHANGE,
                Rate.HIGHER if effect.hr > 1 else Rate.LOWER,
                subject=category,
                at=sizes.base_days,
                statistic="rate",
                value=1 - (1 - sizes.base_rate) ** effect.hr,
                p=effect.p,
                threshold=SIGNIFICANCE,
            )
