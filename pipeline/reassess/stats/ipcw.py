"""Inverse probability of censoring weights (IPCW; Gerds and Schumacher 2006).

Someone whose follow-up ended before the horizon has an unknown outcome. Those whose outcome is
known stand in for them, each weighted by one over their chance of having been followed so long.
"""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from reassess.arrays import Floats, Ints, Mask, run_starts
from reassess.stats import kaplan_meier

_CLEAR_CUT = 3
"""The log-rank z at which to cut. The best of all cuts reaches it by chance about 1 time in 20."""
_LEAST_SHARE, _LEAST_ROWS = 0.1, 20
"""The size of a stratum. A smaller set of people is stood in for by those nearest in risk."""
_MOST_SEARCHED = 20_000
"""Rows. Dependence that this many do not show is too slight to matter."""


@dataclass(frozen=True)
class Observed:
    """Outcomes within a horizon, with their IPC weights. Each array has the shape (rows,)."""

    event: Mask
    weight: Floats
    """0 where follow-up ended too soon to tell."""
    usable: Mask
    """False throughout a landmark at which some stratum could not be followed."""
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


def censoring_strata(time: Ints, lost: Mask, predictors: Floats) -> Ints:
    """Numbers the rows' strata from 0, so that within each no predictor foretells being `lost`.

    It is a survival tree for the censoring (LeBlanc and Crowley 1992). The rows are cut in two
    where the log-rank statistic is largest, and so is each part, for as long as that is clear.
    `predictors` has the shape (predictors, rows), and the others (rows,).
    """
    stratum, parts = np.zeros(len(time), dtype=np.int8), [np.arange(len(time))]
    while parts and lost.any():
        rows = parts.pop()
        some = rows[:: len(rows) // _MOST_SEARCHED + 1]
        least = max(round(_LEAST_SHARE * len(time) * len(some) / len(rows)), _LEAST_ROWS)
        if len(some) < 2 * least:
            continue
        residual = lost[some] - kaplan_meier.cumulative_hazard(time[some], lost[some])
        z, cut, which = max(
            (*_best_cut(values[some], residual, least), i) for i, values in enumerate(predictors)
        )
        if z > _CLEAR_CUT:
            above = predictors[which, rows] > cut
            stratum[rows[above]] = stratum.max() + 1
            parts += [rows[~above], rows[above]]
    return stratum


def _best_cut(values: Floats, residual: Floats, least: int) -> tuple[float, float]:
    """The largest standardised sum of the residuals up to a value, and that value."""
    size, order = len(values), np.argsort(values)
    below = np.flatnonzero(np.diff(values[order]) > 1e-10) + 1
    below = below[(least <= below) & (below <= size - least)]
    if not len(below) or not residual.any():
        return 0, 0
    variance = below * (1 - below / size) * np.mean(residual**2)
    z = np.abs(np.cumsum(residual[order])[below - 1]) / np.sqrt(variance)
    return z.max(), values[order[below[z.argmax()] - 1]]


def censoring_survival(time: Ints, censored: Mask, stratum: Ints, horizon: int) -> Floats:
    """The reverse Kaplan–Meier estimate: the chance of no censoring before each day.

    G(t−) = Π (1 − cᵤ / (nᵤ − dᵤ)) over the days u < t, where c of the n who are present are
    censored and d have an event of any kind (Schemper and Smith 1996). The arrays have the shape
    (rows,), with strata numbered from 0, and the result (strata, horizon + 1).
    """
    shape = (int(stratum.max(initial=0)) + 1, horizon + 1)
    cell = np.ravel_multi_index((stratum, np.minimum(time, horizon)), shape)
    leaving, lost = (
        np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        for cells in (cell, cell[censored])
    )
    present = kaplan_meier.at_risk(leaving)
    # On one day, events come before censoring.
    followed = kaplan_meier.survival_before(lost, present - (leaving - lost))
    # Where the last person's time ends in an event, that one event would stand for all the lost.
    return np.where((present == 0) & (followed < 1), 0, followed)
