"""Steps in scoring: days on which everybody's scores jump, as they do after retraining."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import Floats, Mask, Recursion
from reassess.cohort import Cohort, Scores
from reassess_schema.model_file import ScoringStep
from reassess_schema.study.scale import Scale


@dataclass(frozen=True)
class Steps:
    """One scale's steps, and the one way to take them off."""

    each: tuple[ScoringStep, ...] = ()
    limits: tuple[float, float] = (-np.inf, np.inf)
    """The scale's range."""

    @classmethod
    def of(cls, scale: Scale, each: Iterable[ScoringStep]) -> "Steps":
        return cls(tuple(each), (scale.min, scale.max))

    def __bool__(self) -> bool:
        return bool(self.each)

    def restated(self, cohort: Cohort, scores: Scores) -> Scores:
        """The scores on one standard. It starts from those recorded, so nothing comes off twice."""
        scores = scores.as_recorded()
        if not self:
            return scores
        value = scores.value - sum(_added(step, cohort, scores) for step in self.each)
        return replace(scores, value=np.clip(value, *self.limits), recorded=scores.value)


def restated(cohort: Cohort, steps: Mapping[str, Steps]) -> Cohort:
    """The cohort with these scales' scores on one standard."""
    changed = {name: s.restated(cohort, cohort.scores[name]) for name, s in steps.items()}
    return replace(cohort, scores=cohort.scores | changed)


def in_office(cohort: Cohort, scores: Scores, office: str | None) -> Mask:
    """The assessments made in this office, or all of them."""
    if office is None:
        return np.ones(len(scores), dtype=bool)
    there = np.array([*(name == office for name in cohort.placements.offices), False])
    return np.asarray(there[cohort.office_on(scores.episode, scores.day)])


def _added(step: ScoringStep, cohort: Cohort, scores: Scores) -> Floats:
    since = 1.0 * (cohort.start[scores.episode] + scores.day >= step.day)
    # Answers that are carried over from an older form are still scored the old way.
    since = Recursion.along(scores.episode)(
        lambda before, new: step.carried * before + (1 - step.carried) * new, since, since
    )
    share = since if step.earlier_is_standard else since - 1
    return np.asarray(step.size * share * in_office(cohort, scores, step.office))
