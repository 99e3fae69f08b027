"""Reliable change indices (RCIs).

Each takes first scores x and last scores y, of shape (pairs,), and returns an index of that shape,
which is positive for a rise. M₁ and M₂ are their means, r is the reliability and SP is
SEM × √(1 + r). All assume that the two scores' errors are normal and independent.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from reassess.arrays import Floats, Ints, run_heads
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.error import ErrorModel
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Z95
from reassess_schema.outputs.change.categories import ChangeCategory
from reassess_schema.outputs.reasons import Cause

CATEGORIES = (
    ChangeCategory.IMPROVED.value,
    ChangeCategory.UNCHANGED.value,
    ChangeCategory.DETERIORATED.value,
)
"""The labels that an index can give. Arrays of categories hold positions in this tuple."""


@dataclass(frozen=True)
class Pairs:
    """The first and last scores of those who were reassessed."""

    first: Floats
    last: Floats
    sem: float | Floats
    """One for everyone, or one for each pair."""
    reliability: float

    @property
    def true_deviation(self) -> Floats:
        """Each true first score's estimated distance from the mean of first scores."""
        if len(self.first) < 2 or not 0 < self.reliability < 1:
            raise NotEstimableError(
                Cause.UNKNOWN_ERROR, "it needs a group of people and a reliability between 0 and 1"
            )
        return np.asarray(self.reliability * (self.first - self.first.mean()))

    @property
    def se_prediction(self) -> Floats:
        """The standard error of predicting a retest score from a first score."""
        return np.asarray(self.sem * np.sqrt(1 + self.reliability))


def jacobson_truax(p: Pairs) -> Floats:
    """The RCI of Jacobson and Truax (1991): (y − x) / (√2 × SEM)."""
    return np.asarray((p.last - p.first) / (np.sqrt(2) * p.sem))


def gulliksen_lord_novick(p: Pairs) -> Floats:
    """The Gulliksen–Lord–Novick RCI, for regression to the mean: (y − M₁ − r(x − M₁)) / SP."""
    return np.asarray((p.last - p.true_deviation - p.first.mean()) / p.se_prediction)


def edwards_nunnally(p: Pairs) -> Floats:
    """The Edwards–Nunnally RCI (Speer, 1992): (y − M₁ − r(x − M₁)) / SEM."""
    return np.asarray((p.last - p.true_deviation - p.first.mean()) / p.sem)


def hsu_linn_lord(p: Pairs) -> Floats:
    """The Hsu–Linn–Lord RCI, of change against the group's: (y − M₂ − r(x − M₁)) / SP."""
    return np.asarray((p.last - p.true_deviation - p.last.mean()) / p.se_prediction)


def hageman_arrindell(p: Pairs) -> Floats:
    """The RCI of Hageman and Arrindell (1999): (d(y − x) + (1 − d)(M₂ − M₁)) / (SEM × √(2d)).

    Each change is shrunk towards the mean change by the reliability of the difference scores,
    d = 1 − 2 SEM² / var(y − x). It is undefined unless d > 0.
    """
    change = p.last - p.first
    if len(change) < 2 or change.var(ddof=1) <= (noise := 2 * np.mean(np.square(p.sem))):
        raise NotEstimableError(
            Cause.NO_VARIATION, "changes vary no more than rater noise alone would make them"
        )
    change_reliability = 1 - noise / change.var(ddof=1)
    return np.asarray(
        (change * change_reliability + change.mean() * (1 - change_reliability))
        / (p.sem * np.sqrt(2 * change_reliability))
    )


@dataclass(frozen=True)
class ChangeIndex:
    """An index, and the absolute value beyond which it calls a change reliable."""

    index: Callable[[Pairs], Floats]
    cut: float = Z95

    def classify(self, pairs: Pairs, direction: int) -> tuple[Floats, Ints]:
        """The indices, and each one's position in CATEGORIES."""
        index = self.index(pairs)
        return index, 1 + np.sign(index * direction).astype(int) * (np.abs(index) > self.cut)


METHODS = {
    "jt": ChangeIndex(jacobson_truax),
    "gln": ChangeIndex(gulliksen_lord_novick),
    "en": ChangeIndex(edwards_nunnally),
    "hll": ChangeIndex(hsu_linn_lord),
    "ha": ChangeIndex(hageman_arrindell, float(special.ndtri(0.95))),
}


def against_first(cohort: Cohort, scores: Scores, error: ErrorModel, rows: Ints | slice) -> Pairs:
    """These assessments, each paired with its episode's first, as `error` judges them."""
    heads = run_heads(scores.episode)
    first, (move, sem) = scores.value[heads[rows]], error.moves(cohort, scores, heads)
    return Pairs(first, first + move[rows], sem[rows], np.nan)


def status_so_far(cohort: Cohort, name: str, error: ErrorModel) -> tuple[Floats, Ints]:
    """The reliable change index of each assessment against its episode's first, and its category.

    Both have shape (assessments,), and a category is a position in CATEGORIES. The index is always
    that of Jacobson and Truax (1991), because the others use the group's later scores.
    """
    pairs = against_first(cohort, cohort.scores[name], error, slice(None))
    return METHODS["jt"].classify(pairs, cohort.study.scales[name].direction)


def flagged_by_chance(looks: int) -> float:
    """The chance that an unchanged person is called changed at least once in `looks` reassessments.

    Every reassessment is compared with the same first score, so all share its error. Given that
    error they are independent, and Gauss–Hermite quadrature averages over it.
    """
    error, weight = np.polynomial.hermite_e.hermegauss(80)
    limit = Z95 * np.sqrt(2)
    inside = special.ndtr(error + limit) - special.ndtr(error - limit)
    return float(1 - weight @ inside**looks / weight.sum())
