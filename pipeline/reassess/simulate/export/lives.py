"""Everything about people that their offending does not alter. Days count from a first order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from reassess.arrays import NEVER, YEAR, Floats, Ints, Mask
from reassess.simulate import process
from reassess.simulate.export.world import ExportWorld
from reassess.simulate.output import EXTRACT_DATE, after, person_ids

GROUPS = ("Group A", "Group B", "Group C")
OFFICES = ("Harbour", "Hillside", "Lakeside", "Midtown")
MEAN_AGE, MEAN_ACUTE, ACUTE_TOP = 38, 5, 21
_ACUTE_MEMORY = 0.6
"""The correlation of one month's acute swing with the next's."""


@dataclass(frozen=True, repr=False)
class Lives:
    """Arrays have shape (people,), but `stable` and `acute` are (periods of 30 days, people)."""

    world: ExportWorld
    ids: np.ndarray
    extract: Ints
    """The extract date, as each person's own day."""
    birth: Ints
    death: Ints
    woman: Mask
    group: Ints
    office: Ints
    first_order_end: Ints
    programme_start: Ints
    """NEVER for those who take no part."""
    static: Ints
    stable: Floats
    acute: Floats

    @property
    def last_day(self) -> Ints:
        """The last day on which anything can be recorded about each person."""
        return np.minimum(self.extract, self.death)

    @cached_property
    def start(self) -> np.ndarray:
        """The date of each person's day 0."""
        return after(np.asarray(EXTRACT_DATE), -self.extract).astype("datetime64[ns]")

    def dates(self, who: Ints, day: Ints) -> np.ndarray:
        return after(self.start[who], day)


def draw_lives(people: int, world: ExportWorld, rng: Generator) -> Lives:
    ids = person_ids(people)
    stable = process.true_scores(world, world.record_years + world.future_years, people, rng)
    above_mean = stable[0] - world.mean
    order_end = order_lengths(world, people, rng)
    offered = rng.random(people) < expit(
        logit(world.programme_share) + world.programme_selection * above_mean
    )
    place = rng.integers(30, 548, people)
    programme_start = np.where(offered & (place < order_end), place, NEVER)
    if world.programme_change:
        days_in = np.arange(len(stable))[:, None] * process.STEP - programme_start
        stable += world.programme_change * np.clip(days_in / world.programme_days, 0, 1)
    static = process.static_scores(above_mean, rng)
    return Lives(
        world=world,
        ids=ids,
        extract=rng.integers(1, max(int(world.record_years * YEAR), 2), people),
        birth=-((18 + rng.gamma(3, (MEAN_AGE - 18) / 3, people).clip(max=70)) * YEAR).astype(int),
        death=process.first_day(world.death_rate, people, rng),
        woman=rng.random(people) < world.women_share,
        group=rng.choice(len(GROUPS), people, p=[0.6, 0.28, 0.12]),
        office=rng.choice(len(OFFICES), people, p=[0.2, 0.25, 0.2, 0.35]),
        first_order_end=order_end,
        programme_start=programme_start,
        static=static,
        stable=stable,
        acute=_acute_scores(world, stable, rng),
    )


def order_lengths(world: ExportWorld, orders: int, rng: Generator) -> Ints:
    return np.ceil(rng.gamma(5, world.order_years * YEAR / 5, orders)).astype(int)


def _acute_scores(world: ExportWorld, stable: Floats, rng: Generator) -> Floats:
    """A usual level, which partly follows the stable score, and swings that fade within months."""
    path = rng.standard_normal(stable.shape, dtype=np.float32)
    for step in range(1, len(path)):
        path[step] = _ACUTE_MEMORY * path[step - 1] + (1 - _ACUTE_MEMORY**2) ** 0.5 * path[step]
    path *= world.acute_swing
    path += 0.25 * (stable - world.mean)
    path += rng.normal(MEAN_ACUTE, 1.2, path.shape[1])
    return path.clip(0, ACUTE_TOP, out=path)
