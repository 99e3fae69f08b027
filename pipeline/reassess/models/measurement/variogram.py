"""How the distance between two of a person's forms grows with the forms and days between them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from reassess.arrays import Floats, Ints, Mask, run_heads, run_positions, run_starts, sum_by
from reassess.cohort import Scores
from reassess.models.measurement.drift_model import MIN_PEOPLE
from reassess.models.measurement.sampling import uniform_draws

_LAGS = 6
"""Each form is compared with this many before it."""
_FORMS = 12
"""The number of each episode's forms that are used."""
_MOST_EPISODES = 20_000
"""A larger cohort is sampled: the shape is by then known far better than it is needed."""

Shape = Callable[[Floats], tuple[Floats, Floats]]
"""From parameters to each pair's relative distance, and its log's gradient: (parameters, pairs)."""


@dataclass(frozen=True)
class FormPairs:
    """Pairs of forms from one episode, each scored once. Arrays have shape (pairs,)."""

    episode: Ints
    later: Ints
    """The later form's row."""
    lag: Ints
    """The number of forms from the earlier to the later."""
    days: Ints

    @classmethod
    def of(cls, scores: Scores, usable: Mask) -> "FormPairs":
        position = run_positions(scores.episode)
        usable = usable & (scores.count == 1) & (np.bincount(scores.episode)[scores.episode] >= 3)
        if (episodes := run_starts(scores.episode[usable]).sum()) > _MOST_EPISODES:
            draw = uniform_draws(scores, seed=0)[run_heads(scores.episode)]
            usable &= draw < _MOST_EPISODES / episodes
        rows = np.flatnonzero(usable & (position < _FORMS))
        later, lag = np.tile(rows, _LAGS), np.repeat(np.arange(1, _LAGS + 1), len(rows))
        paired = (position[later] >= lag) & usable[np.maximum(later - lag, 0)]
        later, lag = later[paired], lag[paired]
        return cls(scores.episode[later], later, lag, scores.day[later] - scores.day[later - lag])

    @property
    def earlier(self) -> Ints:
        return self.later - self.lag

    def enough(self, distance: Floats) -> bool:
        return bool(np.count_nonzero(sum_by(self.episode, distance)) >= MIN_PEOPLE)

    def fit(
        self, distance: Floats, shape: Shape, start: list[float], bounds: list[tuple[float, float]]
    ) -> tuple[Floats, Floats]:
        """The shape's parameters and their covariance.

        The fit is by Poisson quasi-likelihood within episodes, so it does not matter that some
        people vary more than others. The covariance is a sandwich, clustered by episode.
        """
        episode, total = self.episode, sum_by(self.episode, distance)

        def fitted(at: Floats) -> tuple[Floats, Floats]:
            """Each pair's expected share of its episode's distances, and its log's gradient."""
            size, slope = shape(at)
            share = size / sum_by(episode, size)[episode]
            return share, slope - np.array([sum_by(episode, share * s)[episode] for s in slope])

        def deviance(at: Floats) -> tuple[float, Floats]:
            share, slope = fitted(at)
            return -distance @ np.log(share) / total.sum(), -slope @ distance / total.sum()

        options = {"ftol": 1e-13, "gtol": 1e-8}
        optimum = scipy.optimize.minimize(
            deviance, start, jac=True, bounds=bounds, options=options
        ).x
        share, slope = fitted(optimum)
        information = (slope * share * total[episode]) @ slope.T
        by_episode = np.array([sum_by(episode, s * distance) for s in slope])
        influence = np.linalg.pinv(information) @ by_episode
        return optimum, influence @ influence.T
