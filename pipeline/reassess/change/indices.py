"""Reliable change indices (RCIs).

Each takes first and last scores of shape (pairs,) and returns an index of that shape, which is
positive for a rise in the score. docs/methods-change.md gives the formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from reassess.arrays import Floats, Ints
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
    """The RCI of Jacobson and Truax (1991): change over the standard error of a difference."""
    return np.asarray((p.last - p.first) / (np.sqrt(2) * p.sem))


def gulliksen_lord_novick(p: Pairs) -> Floats:
    """The Gulliksen–Lord–Novick RCI, which allows for regression to the mean.

    It is the last score less the estimated true first score, over the standard error of prediction.
    """
    return np.asarray((p.last - p.true_deviation - p.first.mean()) / p.se_prediction)


def edwards_nunnally(p: Pairs) -> Floats:
    """The Edwards–Nunnally RCI (Speer, 1992).

    It is the last score less the estimated true first score, over the SEM.
    """
    return np.asarray((p.last - p.true_deviation - p.first.mean()) / p.sem)


def hsu_linn_lord(p: Pairs) -> Floats:
    """The Hsu–Linn–Lord RCI: Gulliksen–Lord–Novick's, after removing the group's mean change."""
    return np.asarray((p.last - p.true_deviation - p.last.mean()) / p.se_prediction)


def hageman_arrindell(p: Pairs) -> Floats:
    """The RCI of Hageman and Arrindell (1999).

    Each change is shrunk towards the mean change by the reliability of the difference scores.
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


def flagged_by_chance(looks: int) -> float:
    """The chance that an unchanged person is called changed at least once in `looks` reassessments.

    Every reassessment is compared with the same first score, so all share its error. Given that
    error they are independent, and Gauss–Hermite quadrature averages over it.
    """
    error, weight = np.polynomial.hermite_e.hermegauss(80)
    limit = Z95 * np.sqrt(2)
    inside = special.ndtr(error + limit) - special.ndtr(error - limit)
    return float(1 - weight @ inside**looks / weight.sum())
