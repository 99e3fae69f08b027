"""The Kalman filter for a true score that drifts in continuous time, seen through rater noise.

    score           = mean + trend * t + offset(t) + Normal(0, noise)
    offset(t + gap) = offset(t) * exp(-reversion * gap) + Normal(0, added variance)

The offset is an Ornstein–Uhlenbeck process (Uhlenbeck and Ornstein, 1930). With no reversion it
is a random walk, and the added variance is drift * gap. Time is in years.

`Gains` filters histories of any length, in the order of their rows. A fit repeats the filter many
times over short histories, so it has a quicker form, on rows gathered once into waves.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pandas as pd

from reassess.arrays import YEAR, Floats, Ints, Mask, Recursion, run_heads, run_starts, waves


class ScoreSeries(Protocol):
    """Assessments sorted by episode and then by day. Every array has shape (assessments,)."""

    @property
    def episode(self) -> Ints: ...

    @property
    def day(self) -> Ints: ...

    @property
    def value(self) -> Floats: ...

    @property
    def count(self) -> Ints | Floats:
        """How many scorings the value is worth: 2 for the average of two on one day."""


@dataclass(frozen=True)
class Observations:
    """A `ScoreSeries` of adjusted values, each of which may be worth only part of a scoring."""

    episode: Ints
    day: Ints
    value: Floats
    count: Ints | Floats

    @classmethod
    def of(cls, scores: ScoreSeries, keep: Mask | slice = slice(None)) -> "Observations":
        return cls(scores.episode[keep], scores.day[keep], scores.value[keep], scores.count[keep])


@dataclass(frozen=True)
class Drift:
    """The parameters of the state-space model."""

    mean: float
    """Mean of true scores at the first assessment."""
    trend: float
    """Mean change a year."""
    between: float
    """Variance of true scores at the first assessment."""
    drift: float
    """Variance added to a true score in a year, before reversion takes any back."""
    noise: float
    """Variance of one scoring around the true score: the SEM squared."""
    reversion: float = 0.0
    """The yearly rate at which true scores close their distance from the mean."""

    def transition(self, gap: Floats) -> tuple[Floats, Floats]:
        """The Ornstein–Uhlenbeck transition over each gap in years.

        Returns the share of the offset that remains and the variance that is added, each shaped
        like `gap`.
        """
        if not self.reversion:
            return np.ones(len(gap)), self.drift * gap
        lost = -np.expm1(-self.reversion * gap)
        return 1 - lost, self.drift / (2 * self.reversion) * lost * (2 - lost)


@dataclass(frozen=True)
class Wave:
    """The k-th assessment of every episode that has one. Arrays have shape (those episodes,)."""

    rows: Ints
    value: Floats
    years: Floats
    """Years since the episode's first assessment."""
    noise_share: Floats
    """The share of one scoring's noise variance: a half for the average of two scorings."""
    which_gap: Ints
    gaps: Floats
    """The different gaps, which `which_gap` numbers. They are few, and exp is slow."""

    @property
    def gap(self) -> Floats:
        """Years since the episode's previous assessment, or 0 at its first."""
        return self.gaps[self.which_gap]

    def of(self, episodes: slice) -> "Wave":
        own = {name: values[episodes] for name, values in vars(self).items()}
        return replace(Wave(**own), gaps=self.gaps)


def in_waves(scores: ScoreSeries) -> list[Wave]:
    """The assessments grouped into waves: all first ones, then all second ones, and so on.

    Episodes keep one order, longest first, so each wave lines up with the start of the one before.
    """
    panel: list[Wave] = []
    for rows in waves(scores.episode):
        years = (scores.day[rows] - scores.day[rows - len(panel)]) / YEAR
        which, gaps = pd.factorize(years - panel[-1].years[: len(rows)] if panel else years)
        panel.append(Wave(rows, scores.value[rows], years, 1 / scores.count[rows], which, gaps))
    return panel


def kalman_filter(
    panel: list[Wave], model: Drift, series: Iterable[Floats] | None = None
) -> Iterator[tuple[Floats, Floats]]:
    """The Kalman (1960) filter, one wave at a time.

    Yields the innovation (the score less its prediction) and its variance, each of shape
    (episodes in the wave,). `series` are filtered in place of the scores less their mean, and have
    the shape (series, episodes in the wave). Filtering regressors alongside the scores gives
    generalised least squares.
    """
    if series is None:
        series = (wave.value - model.mean - model.trend * wave.years for wave in panel)
    offset: Floats = np.zeros(len(panel[0].rows) if panel else 0)
    state_variance = offset + model.between
    for wave, values in zip(panel, series, strict=True):
        decay, added = (each.take(wave.which_gap) for each in model.transition(wave.gaps))
        offset = offset[..., : len(decay)] * decay
        state_variance = state_variance[: len(decay)] * decay**2 + added
        innovation, variance = values - offset, state_variance + model.noise * wave.noise_share
        gain = state_variance / variance
        offset, state_variance = offset + gain * innovation, state_variance * (1 - gain)
        yield innovation, variance


@dataclass(frozen=True)
class Gains:
    """The half of the filter that depends on the dates alone, with an entry for each assessment."""

    recursion: Recursion
    years: Floats
    decay: Floats
    """0 at an episode's first assessment."""
    gain: Floats
    variance: Floats

    @classmethod
    def of(cls, scores: ScoreSeries, model: Drift) -> "Gains":
        later, recursion = ~run_starts(scores.episode), Recursion.along(scores.episode)
        years = (scores.day - scores.day[run_heads(scores.episode)]) / YEAR
        decay, added = model.transition(np.diff(years, prepend=0) * later)
        noise = model.noise / scores.count
        state_variance = recursion(
            lambda before, seen_with, kept, new: (
                before * seen_with / (before + seen_with) * kept + new
            ),
            np.full(len(years), model.between),
            np.roll(noise, 1),
            decay**2,
            added,
        )
        variance = state_variance + noise
        return cls(recursion, years, decay * later, state_variance / variance, variance)

    def offsets(self, values: Floats) -> Floats:
        """The filter's estimates from values that have a mean of zero."""
        taken, kept = self.gain * values, self.decay * (1 - self.gain)
        return self.recursion(lambda before, share, new: before * share + new, taken, kept, taken)

    def innovations(self, values: Floats) -> Floats:
        """Each of those values, less its prediction from the ones before."""
        return values - self.decay * np.roll(self.offsets(values), 1)


def filtered(scores: ScoreSeries, model: Drift) -> Floats:
    """The Kalman filter's estimate of the true score at each assessment, shape (assessments,).

    Each estimate uses that assessment and the earlier ones of its episode, never a later one.
    """
    gains = Gains.of(scores, model)
    expected = model.mean + model.trend * gains.years
    return expected + gains.offsets(scores.value - expected)
