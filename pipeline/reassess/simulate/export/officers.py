"""Who supervises, and so assesses, each person on each day."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from reassess.arrays import YEAR, Ints, day_key, expand, run_heads
from reassess.simulate.export.lives import OFFICES, Lives
from reassess.simulate.output import officer_names

PER_OFFICE = 8
NAMES = officer_names(PER_OFFICE * len(OFFICES))


@dataclass(frozen=True, repr=False)
class Officers:
    """A row for each handover, and for each person's day 0, sorted by person and day."""

    who: Ints
    day: Ints
    officer: Ints

    def on(self, who: Ints, day: Ints) -> Ints:
        latest = np.searchsorted(day_key(self.who, self.day), day_key(who, day), side="right") - 1
        return self.officer[latest]


def draw_officers(lives: Lives, rng: Generator) -> Officers:
    who, number = expand(1 + rng.poisson(lives.world.officer_change_rate * lives.extract / YEAR))
    day = np.where(number == 0, 0, rng.integers(1, lives.extract[who] + 1))
    _, kept = np.unique(day_key(who, day), return_index=True)
    who, day = who[kept], day[kept]
    # Moving on by 1 to 7 desks of 8 never hands a person back to the same officer.
    moves = rng.integers(1, PER_OFFICE, len(who)).cumsum()
    first = rng.integers(PER_OFFICE, size=len(lives.ids))[who]
    desk = (first + moves - moves[run_heads(who)]) % PER_OFFICE
    return Officers(who, day, lives.office[who] * PER_OFFICE + desk)


def colleague(officer: Ints) -> Ints:
    """Another officer of the same office."""
    return officer - officer % PER_OFFICE + (officer + 1) % PER_OFFICE
