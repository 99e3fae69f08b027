"""Change in the hazard over the calendar, so that a stated risk is today's and not the past's."""

from dataclasses import dataclass

import numpy as np

from reassess.arrays import YEAR, Floats, Ints, sum_by
from reassess.stats.glm import POISSON, GlmFit, fit_glm

_SLOPE_SD = 0.05
"""A prior for the yearly change in the log hazard that all the years share."""
_YEAR_SD = 0.07
"""And for each year's own change beside that, such as a step or a dip."""
_MOST_YEARS = 15
_CLEAR = 4.0
"""A Bayes factor."""
_CELL_DAYS = 60
_TIME_PRECISION = 0.5**-2


@dataclass(frozen=True)
class Trend:
    """The log hazard in each earlier year, against that on the last day of the records."""

    log_ratio: tuple[float, ...] = (0.0,)
    """On that day, a year before it, and so on. It is straight between these, and flat after."""
    variance: float = 0.0
    """What not knowing it exactly adds to the variance of today's log hazard."""

    def __bool__(self) -> bool:
        return len(self.log_ratio) > 1

    def ratio(self, age: Floats | Ints) -> Floats | float:
        """On the days that lie this long before the last."""
        if not self:
            return 1.0
        return np.exp(np.interp(age / YEAR, range(len(self.log_ratio)), self.log_ratio))


def fit_trend(events: Floats, expected: Floats, age: Floats, day: Ints) -> Trend:
    """From what a model with no trend leaves unexplained. It is flat unless the sign is clear.

    Each row is a stretch of follow-up that overlaps no other. It begins on `day` of its episode,
    and its middle lies `age` days before the last day. Long episodes reach only into late years, so
    the model's terms of time have taken up some of any trend, and are fitted again beside it.
    """
    if not events.any():
        return Trend()
    key = (age // _CELL_DAYS).astype(int) * (day.max() // _CELL_DAYS + 1) + day // _CELL_DAYS
    cell = np.unique(key, return_inverse=True)[1]
    years, time = (sum_by(cell, v / YEAR) / np.bincount(cell) for v in (age, day))
    seen, due = sum_by(cell, events), sum_by(cell, expected)
    steps = int(np.clip(np.ceil(years.max()), 1, _MOST_YEARS))
    ramps = np.clip(years - np.arange(steps)[:, None], 0, 1)
    x = np.vstack([np.ones(len(due)), np.log1p(time), np.log1p(time) ** 2, ramps])
    prior = np.linalg.inv(_SLOPE_SD**2 + _YEAR_SD**2 * np.eye(steps))
    penalty = np.pad(prior, (3, 0))
    penalty[[1, 2], [1, 2]] = _TIME_PRECISION
    flat, moving = (fit_glm(POISSON, x[:k], seen, due, penalty[:k, :k]) for k in (3, len(x)))
    if _evidence(moving) + np.linalg.slogdet(prior)[1] / 2 - _evidence(flat) < np.log(_CLEAR):
        return Trend()
    mean_past = ramps @ due / due.sum()
    variance = mean_past @ np.linalg.inv(moving.information)[3:, 3:] @ mean_past
    return Trend((0.0, *np.cumsum(moving.coef[3:]).tolist()), float(variance))


def _evidence(fit: GlmFit) -> float:
    """Laplace's approximation to the log marginal likelihood, without the prior's constant."""
    return float(fit.loglik - np.linalg.slogdet(fit.information)[1] / 2)
