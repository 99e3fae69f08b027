"""How likely each person's change is to be real, given what true change is like in the cohort.

"Real" means that the true score moved by more than one SEM. The prior for true change is a mixture
of normal curves, fitted to the cohort's moves, so it can hold a still majority and a few who leap.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reassess.arrays import Floats, chunks
from reassess.change.moves import Moves
from reassess.stats.inference import Z95, Interval
from reassess.stats.mixture import fit_weights, profile_limit

# A row for each fixed component: its share of the cohort's mean move, a further mean and an SD in
# SEMs over a typical time, whether it shrinks further where error is small, as change in a count of
# items does near an end of the scale, and the imaginary people that it starts with.
_FOLLOWS, _MEAN, _SD, _CRAMPED, _PSEUDO = np.array([
    (0, 0, 0.1, 0, 3.0), (0, 0, 0.5, 0, 0.5), (0, 0, 1, 0, 0.4), (0, 0, 2, 0, 0.8),
    (0, 0, 5, 0, 0.4), (1, 0, 0.5, 0, 0.4), (1, 0, 1, 0, 0.3), (1, 0, 2, 0, 0.2),
    (0, 0, 1, 1, 0.1), (1, 0, 0.7, 1, 0.1), (1, 0, 1.1, 1, 0.2), (1, 0, 2, 1, 0.1),
    (0, 2, 0.7, 0, 0.1), (0, -2, 0.7, 0, 0.1), (0, 3.5, 1.2, 0, 0.1), (0, -3.5, 1.2, 0, 0.1),
]).T  # fmt: skip
_LEAPS = 0.002 * (_SD.max() == _SD)
"""However large and still the cohort, this share of people may have changed greatly."""
_SMALL = 100
"""The size of cohort at which its own normal curve has half displaced the default prior."""
_MOVES_AT_ONCE = 2_048
"""Each has a cell for every component, in a dozen arrays, which should stay in cache."""
_MOST_MOVES = 5_000
"""The interval for the number who changed is found from an evenly spaced sample of this many."""


@dataclass(frozen=True)
class Prior:
    """The distribution of true change in a cohort."""

    real_points: float
    typical_time: float
    mean_move: float
    """Over the typical time."""
    sd: float
    """Of the last component, a single normal curve that fits the cohort. It is in SEMs."""
    weights: Floats

    @classmethod
    def of(cls, moves: Moves, sem: Interval) -> "Prior":
        """Fitted to one move for each reassessed episode. With none it is the default."""
        size = len(moves.size)
        time = float(moves.time.mean()) if size else 1.0
        mean = float(moves.size.sum() / (size + _PSEUDO.sum()))
        sd, sure = _true_spread(moves, mean, moves.time / time, sem)
        prior, trust = cls(sem.value, time, mean, sd, _PSEUDO), size / (size + _SMALL)
        # Errors are never quite normal. Unless moves clearly vary more than error does, their
        # tails must not be read as real change, so the single curve then takes most of the weight.
        normal = trust * (5 + trust * size * (1 - sure)) + 1e-3
        pseudo_counts = np.append(_PSEUDO * (1 - trust) + _LEAPS * size, normal)
        return replace(prior, weights=fit_weights(prior.likelihood(moves), pseudo_counts))

    def _components(self, moves: Moves) -> tuple[Floats, Floats]:
        """The mean and variance of true change, each of shape (moves, components)."""
        time, unit = moves.time[:, None] / self.typical_time, moves.unit[:, None]
        room = np.where(np.append(_CRAMPED, 0), unit / self.real_points, 1)
        mean = np.append(_FOLLOWS, 1) * self.mean_move * time * room**2
        mean += np.append(_MEAN, 0) * unit * np.sqrt(time)
        return mean, (np.append(_SD, self.sd) * unit * room) ** 2 * time

    def likelihood(self, moves: Moves) -> Floats:
        """Of each move under each component, relative to the likeliest."""
        parts = (moves.at(rows) for rows in chunks(len(moves.size), _MOVES_AT_ONCE))
        return np.concatenate([_likelihood(part, *self._components(part)) for part in parts])

    def before(self, moves: Moves) -> Floats:
        """The chances of a real fall and a real rise before the scores are seen: (2, moves)."""
        return _in_chunks(lambda part: self._beyond(*self._components(part)) @ self.weights, moves)

    def after(self, moves: Moves) -> Floats:
        """The same chances, given the scores."""
        return _in_chunks(self._after, moves)

    def _after(self, moves: Moves) -> Floats:
        mean, variance = self._components(moves)
        kept = variance / (variance + moves.variance[:, None])
        real = self._beyond(
            mean + kept * (moves.size[:, None] - mean), kept * moves.variance[:, None]
        )
        belongs = _likelihood(moves, mean, variance) * self.weights
        return np.asarray((real * belongs).sum(axis=2) / belongs.sum(axis=1))

    def shares(self, moves: Moves) -> Floats:
        """The shares of real falls and of real rises under each component: (2, components)."""
        return np.asarray(self._beyond(*self._components(moves)).mean(axis=1))

    def _beyond(self, mean: Floats, variance: Floats) -> Floats:
        z = (np.array([-mean, mean]) - self.real_points) / np.sqrt(variance)
        return np.asarray(special.ndtr(z))


def _likelihood(moves: Moves, mean: Floats, variance: Floats) -> Floats:
    variance = variance + moves.variance[:, None]
    log = -((moves.size[:, None] - mean) ** 2 / variance + np.log(variance)) / 2
    return np.asarray(np.exp(log - log.max(axis=1, keepdims=True)))


def _in_chunks(chances: Callable[[Moves], Floats], moves: Moves) -> Floats:
    parts = chunks(len(moves.size), _MOVES_AT_ONCE)
    return np.concatenate([chances(moves.at(rows)) for rows in parts], axis=1)


def _true_spread(moves: Moves, mean: float, time: Floats, sem: Interval) -> tuple[float, float]:
    """The SD of true change in SEMs, by moments, and how sure it is (0 to 1) that there is any."""
    if len(time) < 2:
        return _SD.min(), 0.0
    excess = (moves.size - mean * time) ** 2 / moves.variance - 1
    se = np.hypot(max(excess.std(), 1) / np.sqrt(len(excess)), 2 * _log_se(sem))
    sure = float(special.ndtr(2 * (excess.mean() / se - 2)))
    variance = sure * excess.mean() / np.mean(moves.unit**2 * time / moves.variance)
    return float(np.sqrt(max(variance, _SD.min() ** 2))), sure


def _log_se(sem: Interval) -> float:
    """A study's own SEM has no interval, and is taken as known."""
    return float(np.nan_to_num(sem.log_se))


def really_changed(moves: Moves, chances: Floats, prior: Prior, sem: Interval) -> list[Interval]:
    """How many true scores really fell, really rose, and did either, with 95% intervals.

    Each estimate is the sum of people's `chances`. The limits are by profile likelihood over
    the prior's weights. The count depends strongly on the SEM, so the lower limit takes it to be
    one standard error larger, and the upper one smaller. Both allow too for the luck of which
    people changed, which would remain if the prior were known.
    """
    size = len(moves.size)
    sample = moves.at(np.lexsort((moves.time, moves.size))[:: size // (_MOST_MOVES + 1) + 1])
    larger, smaller = (
        prior.likelihood(replace(sample, variance=sample.variance * np.exp(step * _log_se(sem))))
        for step in (2, -2)
    )
    shares, counts = prior.shares(sample), []
    for ways in ([0], [1], [0, 1]):
        chance, share = chances[ways].sum(axis=0), shares[ways].sum(axis=0)
        count, luck = chance.sum(), Z95 * np.sqrt(max(chance @ (1 - chance), 0))
        below = np.hypot(max(count + size * profile_limit(larger, -share), 0), luck)
        above = np.hypot(max(size * profile_limit(smaller, share) - count, 0), luck)
        low, high = max(np.floor(count - below), 0), min(np.ceil(count + above), size)
        counts.append(Interval(count, low, high))
    return counts
