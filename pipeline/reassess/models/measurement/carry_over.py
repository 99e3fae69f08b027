"""Items left as they were on the last form, which make repeated totals look too steady."""

from dataclasses import dataclass

import numpy as np

from reassess.arrays import Floats, run_starts
from reassess.cohort import Scores
from reassess.models.measurement.variogram import FormPairs
from reassess.stats.state_space import Observations

_LEAST_SHARE = 0.1
"""Less carry-over than this hardly moves the SEM, and true change in items can pass for it."""
_PRECISE = 0.1
"""With a larger standard error than this, the items cannot rule carry-over out."""


@dataclass(frozen=True)
class CarryOver:
    share: float
    """The chance that an item is left as it was, without being scored afresh."""
    se: float

    @property
    def clear(self) -> bool:
        return self.share >= _LEAST_SHARE and self.share > 2.5 * self.se

    @property
    def judged(self) -> bool:
        return self.clear or self.se < _PRECISE


def find_carry_over(scores: Scores) -> CarryOver | None:
    """Estimates carry-over from how a person's pattern of items departs from their earlier forms.

    With a share c carried over, forms k apart and t days apart differ in proportion to
    (1 − cᵏ)(1 + bt): carry-over wears off with each form, and true change grows with time. Returns
    None with under three items, or with too few people who have three forms.
    """
    if scores.items.shape[1] < 3:
        return None
    pairs = FormPairs.of(scores, np.isfinite(scores.items).sum(axis=1) >= 3)
    moves = np.nan_to_num(scores.items[pairs.later]) - np.nan_to_num(scores.items[pairs.earlier])
    # The variance among the items' moves, so that a move in the total alone adds nothing.
    distance = moves.var(axis=1, dtype=float)
    if not pairs.enough(distance):
        return None
    lag, time = pairs.lag, pairs.days / np.median(pairs.days)

    def shape(at: Floats) -> tuple[Floats, Floats]:
        before = (at[0] ** np.arange(lag.max()))[lag - 1]
        fresh, grown = 1 - at[0] * before, 1 + at[1] * time
        return fresh * grown, np.array([-lag * before / fresh, time / grown])

    fitted, covariance = pairs.fit(distance, shape, [0.3, 0.05], [(0, 0.9), (0, 10)])
    return CarryOver(float(fitted[0]), float(np.sqrt(covariance[0, 0])))


def without_carry_over(scores: Scores, share: float) -> Observations:
    """What each form's freshly scored items say of the total.

    A total is `share` of the one before plus the rest of a new scoring, so that scoring can be
    solved for. Its errors are then independent from form to form, and (1 + share) / (1 − share)
    times as variable as those of a whole fresh form.
    """
    first = run_starts(scores.episode)
    fresh = (scores.value - share * np.roll(scores.value, 1)) / (1 - share)
    worth = np.where(first, 1, (1 - share) / (1 + share))
    value = np.where(first, scores.value, fresh)
    return Observations(scores.episode, scores.day, value, scores.count * worth)
