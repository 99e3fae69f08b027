"""The points that an office or a rater adds to a score, seen when a person passes between them."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import sparse

from reassess.arrays import Floats, Ints, Mask, run_starts, sum_by
from reassess.cohort import Cohort, Scores

MIN_HANDOVERS = 30
_MOST_SCORERS = 1_500
"""Harshness is estimated for this many of the busiest, as the work grows with its cube."""


@dataclass(frozen=True)
class ScorerEffects:
    """The harshness of each rater, or of each office. It is NaN where no handover shows it."""

    effect: Floats
    se: Floats
    sd: float = np.nan
    """The SD of true harshness."""

    def at(self, scorer: Ints) -> Floats:
        """The effect of each of these scorers, or 0 if unknown. A scorer of -1 is unknown."""
        return np.asarray(np.nan_to_num(np.append(self.effect, 0))[scorer])

    def difference_variance(self, one: Ints, other: Ints) -> Floats:
        """The variance of the difference in harshness that is left once `at` is taken off."""
        variance = np.append(self.se, np.nan) ** 2
        variance = np.nan_to_num(variance, nan=np.nan_to_num(self.sd) ** 2)
        return np.where((one == other) & (one >= 0), 0, variance[one] + variance[other])


@dataclass(frozen=True)
class Harshness:
    offices: ScorerEffects
    raters: ScorerEffects
    """Beyond that of the office in which they scored."""

    def added(self, cohort: Cohort, scores: Scores) -> Floats:
        """The points that harshness added to each score, shape (assessments,)."""
        office = cohort.office_on(scores.episode, scores.day)
        return self.offices.at(office) + self.raters.at(scores.rater)

    def difference_variance(self, cohort: Cohort, scores: Scores, since: Ints) -> Floats:
        """The variance that other raters add to each score's move since the row `since`."""
        office, rater = cohort.office_on(scores.episode, scores.day), scores.rater
        moved = np.where(
            office == office[since], 0, self.offices.difference_variance(office, office[since])
        )
        return moved + self.raters.difference_variance(rater, rater[since])

    @property
    def variance(self) -> float:
        """What harshness adds to the error variance of a rater picked at random in one office."""
        return float(np.nan_to_num(self.raters.sd) ** 2)


def find_harshness(cohort: Cohort, scores: Scores, value: Floats) -> Harshness:
    """Offices first, then raters from what is left. `value` stands for the scores' own values."""
    office = cohort.office_on(scores.episode, scores.day)
    offices = handover_effects(scores, value, office, len(cohort.placements.offices))
    within = value - offices.at(office)
    return Harshness(offices, handover_effects(scores, within, scores.rater, len(cohort.raters)))


def handovers(episode: Ints, scorer: Ints) -> Mask:
    """The assessments made by another scorer than the one before, where both are known."""
    before = np.roll(scorer, 1)
    return np.asarray(~run_starts(episode) & (scorer >= 0) & (before >= 0) & (scorer != before))


def handover_effects(scores: Scores, value: Floats, scorer: Ints, size: int) -> ScorerEffects:
    """Each scorer's harshness, as the best linear unbiased predictor (BLUP; Robinson, 1991).

    A scorer's mean score would mostly measure who is on their caseload, so only handovers are used:
    the move in a person's score, less the trend, is the new scorer's effect less the old one's,
    plus noise. The variance of the effects is fitted by maximum likelihood.

    `value` and `scorer` have shape (assessments,), and `size` is the number of scorers.
    """
    effect, se = np.full(size, np.nan), np.full(size, np.nan)
    handover, before = handovers(scores.episode, scorer), np.roll(scorer, 1)
    count = np.bincount(np.append(scorer[handover], before[handover]), minlength=size)
    busiest = np.argsort(-count, kind="stable")[: min(np.count_nonzero(count), _MOST_SCORERS)]
    rows = np.flatnonzero(handover & np.isin(scorer, busiest) & np.isin(before, busiest))
    move, gap = value[rows] - value[rows - 1], scores.day[rows] - scores.day[rows - 1]
    if len(rows) < MIN_HANDOVERS or not move.std() > 0:
        return ScorerEffects(effect, se)
    y = move - gap * move.sum() / gap.sum()
    cells = (np.tile(np.arange(len(rows)), 2), np.append(scorer[rows], before[rows]))
    z = sparse.csc_array((np.repeat([1.0, -1.0], len(rows)), cells), (len(rows), size))[:, busiest]
    eigenvalues, eigenvectors = np.linalg.eigh((z.T @ z).toarray())
    net = sum_by(scorer[rows], y, size) - sum_by(before[rows], y, size)
    projected = eigenvectors.T @ net[busiest]

    def residual_variance(ratio: float) -> float:
        return float((y @ y - projected**2 @ (ratio / (1 + ratio * eigenvalues))) / len(y))

    def deviance(root: float) -> float:
        return float(
            len(y) * np.log(residual_variance(root**2)) + np.log1p(root**2 * eigenvalues).sum()
        )

    ratio = scipy.optimize.minimize_scalar(deviance, bounds=(0, 10), method="bounded").x ** 2
    shrink = ratio / (1 + ratio * eigenvalues)
    effect[busiest] = eigenvectors @ (shrink * projected)
    # Effects are counted from their own mean, which handovers cannot show and nobody needs.
    centred = eigenvectors - eigenvectors.mean(axis=0)
    se[busiest] = np.sqrt(residual_variance(ratio) * (centred**2 @ shrink))
    return ScorerEffects(effect, se, float(np.sqrt(ratio * residual_variance(ratio))))
