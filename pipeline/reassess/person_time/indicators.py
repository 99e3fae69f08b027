"""Terms that are 0 or 1: being in a spell, having been in one, and having had an event."""

import numpy as np

from reassess.arrays import NEVER, Ints, Mask
from reassess.person_time.steps import Breaks, StepFunction
from reassess.spells import Spells


def in_spells(spells: Spells, during: float, after: float | Mask) -> StepFunction:
    """0 until the first spell starts. Then `during` if start < day ≤ end, and otherwise `after`."""
    day = np.column_stack([spells.start, spells.end]).ravel()
    # A spell that ends on the day it starts has no day during it, and an open one none after.
    real = np.column_stack([spells.start < spells.end, spells.end < NEVER]).ravel()
    values = np.column_stack(np.broadcast_arrays(during, after, spells.start)[:2]).ravel()[real]
    return StepFunction(
        np.append(values, [0.0]), Breaks(np.repeat(spells.episode, 2)[real], day[real])
    )


def since(day: Ints) -> StepFunction:
    """1 from the day after each episode's own day, which may be NEVER."""
    episode = np.flatnonzero(day < NEVER)
    return StepFunction(np.append(np.ones(len(episode)), 0.0), Breaks(episode, day[episode]))
