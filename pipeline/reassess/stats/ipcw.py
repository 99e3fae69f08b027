"""Inverse probability of censoring weights (IPCW; Gerds and Schumacher 2006).

Someone whose follow-up ended before the horizon has an unknown outcome. Those whose outcome is
known stand in for them, each weighted by one over their chance of having been followed so long.
"""

import math
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from reassess.arrays import Floats, Ints, Mask, run_starts
from reassess.stats import kaplan_meier


@dataclass(frozen=True)
class Observed:
    """Outcomes within a horizon, with their IPC weights. Each array has the shape (rows,)."""

    event: Mask
    weight: Floats
    """0 where follow-up ended too soon to tell."""
    usable: Mask
    """False throughout a landmark at which too few could be followed."""
    person: Ints
    """In order, so that one person's rows are together."""

    @property
    def rate(self) -> float:
        return float(self.weight @ self.event / self.weight.sum())

    def where(self, keep: Mask) -> "Observed":
        rows = np.arange(len(self.event))[keep]
        return Observed(*(getattr(self, column.name).take(rows) for column in fields(self)))

    def counts(self) -> dict[str, int]:
        """How many different people there are: in all, with an event, and known to have none."""
        return dict(zip(("people", "events", "non_events"), self._sizes, strict=True))

    @cached_property
    def _sizes(self) -> list[int]:
        groups = (self.usable, self.event, ~self.event & (self.weight > 0))
        return [int(run_starts(self.person[group]).sum()) for group in groups]


def ipc_weights(
    time: Ints, censored: Mask, landmark: Ints, stratum: Ints, horizon: int, least: float
) -> tuple[Floats, Mask]:
    """Each row's weight, and whether a share `least` of its landmark was followed to the horizon.

    The weight is 1 / G(min(time, horizon)−) where the outcome is known, and 0 where it is not. G is
    `censoring_survival`, so censoring must say nothing about risk within a landmark and stratum.
    Someone followed to the horizon's last day is known to have had no event within it. All arrays
    have the shape (rows,).
    """
    pooled = censoring_survival(time, censored, landmark, np.zeros_like(stratum), horizon)
    followed = censoring_survival(time, censored, landmark, stratum, horizon)
    # Where some stratum could not be followed, the landmark's strata share one set of weights.
    short = (followed[:, :, horizon] < least).any(axis=1)
    followed[short] = pooled[short]
    usable = (pooled[:, 0, horizon] >= least)[landmark]
    known = usable & (~censored | (time >= horizon))
    chance = followed[landmark, stratum, np.minimum(time, horizon)]
    return np.divide(1, chance, out=np.zeros(len(time)), where=known), usable


def censoring_survival(
    time: Ints, censored: Mask, landmark: Ints, stratum: Ints, horizon: int
) -> Floats:
    """The reverse Kaplan–Meier estimate: the chance of no censoring before each day.

    G(t−) = Π (1 − cᵤ / (nᵤ − dᵤ)) over the days u < t, where c of the n who are present are
    censored and d have an event of any kind (Schemper and Smith 1996). The arrays have the shape
    (rows,), with landmarks and strata numbered from 0, and the result (landmarks, strata, horizon +
    1).
    """
    shape = (int(landmark.max(initial=0)) + 1, int(stratum.max(initial=0)) + 1, horizon + 1)
    cell = np.ravel_multi_index((landmark, stratum, np.minimum(time, horizon)), shape)
    leaving, lost = (
        np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
        for cells in (cell, cell[censored])
    )
    present = kaplan_meier.at_risk(leaving)
    # On one day, events come before censoring.
    followed = kaplan_meier.survival_before(lost, present - (leaving - lost))
    # Where the last person's time ends in an event, that one event would stand for all the lost.
    return np.where((present == 0) & (followed < 1), 0, followed)
