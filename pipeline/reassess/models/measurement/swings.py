"""The error of an acute scale, whose true score swings around a person's usual level."""

import numpy as np

from reassess.arrays import Floats, sum_by
from reassess.cohort import Scores
from reassess.models.measurement.variogram import FormPairs
from reassess.stats.inference import Z95, Interval

_FASTEST = 1.0
"""The rate, over a typical gap, at which a swing may fade. A faster one is as good as noise."""


def sem_between_swings(scores: Scores) -> Interval | None:
    """The SEM as the nugget of a variogram: what two forms would differ by with no time between.

    Half the squared difference of forms t days apart is in proportion to 1 − w exp(−rt), where w
    is the swings' share of a person's variance. The drift model has no lasting level for a swing
    to return to, and takes much of it for noise. Returns None unless swings are clear and the
    estimate is precise.
    """
    pairs = FormPairs.of(scores, np.ones(len(scores), dtype=bool))
    distance = (scores.value[pairs.later] - scores.value[pairs.earlier]) ** 2 / 2
    if not (pairs.enough(distance) and (next_form := pairs.lag == 1).any()):
        return None
    time = pairs.days / np.median(pairs.days[next_form])

    def shape(at: Floats) -> tuple[Floats, Floats]:
        left = np.exp(-at[1] * time)
        size = 1 - at[0] * left
        return size, np.array([-left, at[0] * time * left]) / size

    fitted, covariance = pairs.fit(distance, shape, [0.3, 0.4], [(0, 0.99), (0.01, _FASTEST)])
    if not fitted[0] > 2.5 * np.sqrt(covariance[0, 0]):
        return None
    size, slope = (each[..., next_form] for each in shape(fitted))
    seen = distance[next_form]
    noise = (1 - fitted[0]) * seen.sum() / size.sum()
    # The variance of log(noise), from the shape and from the mean distance that scales it.
    gradient = np.array([-1 / (1 - fitted[0]), 0]) - slope @ size / size.sum()
    influence = sum_by(pairs.episode[next_form], seen / seen.sum() - size / size.sum())
    margin = Z95 * np.sqrt(gradient @ covariance @ gradient + influence @ influence)
    if not np.exp(-margin) > 0.6:
        return None
    return Interval(noise, noise * np.exp(-margin), noise * np.exp(margin)).through(np.sqrt)
