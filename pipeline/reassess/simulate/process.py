"""The truth behind every synthetic agency: people's scores, and how raters see them."""

import numpy as np
from numpy.random import Generator

from reassess.arrays import NEVER, YEAR, Floats, Ints
from reassess.simulate.world import ScoreProcess

STEP = 30
"""True scores hold still for this many days."""
TOP, MEAN_STATIC = 26, 2


def true_scores(
    world: ScoreProcess, years: float, people: int, rng: Generator, *, skewed: bool = True
) -> Floats:
    """Everyone's true score in each period of STEP days, shape (steps, people)."""
    steps = int(years * YEAR) // STEP + 1
    path = rng.standard_normal((steps, people), dtype=np.float32)
    path *= world.drift * np.sqrt(STEP / YEAR)
    path += world.trend * STEP / YEAR
    # Real totals are skewed: most are low, and a few are very high.
    start = (rng.gamma(8, size=people) - 8) / np.sqrt(8) if skewed else rng.normal(size=people)
    path[0] = world.mean + world.sd * start
    if not world.reversion:
        return np.cumsum(path, axis=0, out=path)
    pull = -np.expm1(-world.reversion * STEP / YEAR)
    for step in range(1, steps):
        mean = world.mean + world.trend * (step - 1) * STEP / YEAR
        path[step] += path[step - 1] - pull * (path[step - 1] - mean)
    return path


def static_scores(above_mean: Floats, rng: Generator) -> Ints:
    """From -3 to 12, and higher for those whose first true score is above the mean."""
    static = MEAN_STATIC + 0.2 * above_mean + rng.normal(0, 2.1, len(above_mean))
    return static.clip(-3, 12).round().astype(int)


def observed(world: ScoreProcess, true: Floats, rng: Generator) -> Floats:
    """The whole totals, from 0 to TOP, that raters give for these true scores."""
    # Rounding adds a twelfth to the variance, and is part of the error.
    noise = np.sqrt(max(world.sem**2 - 1 / 12, 0))
    return np.clip(true + rng.normal(0, noise, len(true)), 0, TOP).round() + 0.0


def first_day(rate: float, people: int, rng: Generator) -> Ints:
    """When something with this yearly rate first happens."""
    if not rate:
        return np.full(people, NEVER)
    return np.minimum(np.ceil(rng.exponential(YEAR / rate, people)), NEVER).astype(int)


def items(who: Ints, totals: Floats, people: int, rng: Generator) -> Ints:
    """Thirteen items of 0–2 that add up to each total. People keep their own weak spots."""
    leaning = np.repeat(rng.normal(size=(people, TOP // 2)), 2, axis=1)[who]
    rank = (leaning + rng.normal(size=leaning.shape)).argsort(axis=1).argsort(axis=1)
    points = rank < totals[:, None]
    return np.asarray(points.reshape(len(who), -1, 2).sum(axis=2))
