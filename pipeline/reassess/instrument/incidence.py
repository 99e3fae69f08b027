"""The share of any set of people who reoffended within a horizon."""

from dataclasses import dataclass

import numpy as np

from reassess.arrays import Floats, Ints
from reassess.person_time.landmarks import LEAST_FOLLOWED, Landmarks, reachable_horizon, strata_of
from reassess.person_time.time_at_risk import CENSORED, EVENT
from reassess.stats.inference import Interval
from reassess.stats.ipcw import censoring_survival
from reassess.stats.kaplan_meier import aalen_johansen
from reassess_schema.study import Study


@dataclass(frozen=True)
class Incidence:
    people: int
    reoffended: int
    non_events: int
    """People known to have had no event: followed to the horizon, or to a competing event."""
    rate: float = np.nan
    variance: float = np.nan

    @property
    def fewest(self) -> int:
        return min(self.reoffended, self.non_events)

    @property
    def interval(self) -> Interval:
        """On the logit scale. At 0 or 1 it is Clopper and Pearson's, from the known outcomes."""
        if self.fewest or np.isnan(self.rate):
            return Interval.of_share(self.rate, np.sqrt(self.variance))
        bound = 0.025 ** (1 / (self.reoffended + self.non_events))
        return Interval(1, bound, 1) if self.reoffended else Interval(0, 0, 1 - bound)

    @property
    def columns(self) -> dict[str, float]:
        counts = {name: getattr(self, name) for name in ("people", "reoffended", "non_events")}
        return counts | self.interval.named("rate")

    def expected_over_observed(self, expected: float) -> Interval:
        """The E/O index, with the Poisson interval of Hanson (2017): E/O × exp(±1.96 / √O).

        O is rate² (1 − rate) / variance: the number of reoffenders if nobody is censored, and
        otherwise the number that would give the rate its precision. `expected` is taken as fixed.
        """
        if not (self.reoffended and self.rate > 0):
            return Interval(np.nan)
        events = self.rate**2 * (1 - self.rate) / self.variance if self.fewest else self.reoffended
        return Interval.normal(np.log(expected / self.rate), events**-0.5).through(np.exp)


def incidence(marks: Landmarks, horizon: int) -> Incidence:
    """The Aalen–Johansen estimate, in which a competing event is no reoffence.

    Where loss to follow-up clearly depends on `marks.predictors`, it is the mean over strata of
    those. There is no rate unless a tenth of each stratum could be followed to the horizon.
    """
    time, event, ended = marks.time, marks.status == EVENT, marks.status != CENSORED
    events, known = int((event & (time <= horizon)).sum()), int((ended | (time >= horizon)).sum())
    counts, stratum = (len(marks), events, known - events), strata_of(marks, horizon)
    if not known or censoring_survival(time, ~ended, stratum, horizon).min() < LEAST_FOLLOWED:
        return Incidence(*counts)
    sizes = np.bincount(stratum)
    strata = stratum == np.arange(len(sizes))[:, None]
    return Incidence(*counts, *aalen_johansen(time, event, ended, horizon, strata, sizes))


def lead_horizon(study: Study, scale: str, marks: Landmarks) -> int:
    """That of the scale's published norms, or else the study's, as far as follow-up allows."""
    alike = study.level_scales if scale in study.level_scales else [scale]
    published = (norms.horizon_days for norms in study.norms if norms.scale in alike)
    reached = (days for days in published if not np.isnan(incidence(marks, days).rate))
    return next(reached, 0) or reachable_horizon(marks, study.analysis.horizon_days)


def smaller_sum(counts: Ints | list[int]) -> Floats:
    """For each of the parts of a total, the sum of the smaller parts. NaN for the smallest.

    If a part is shared only when that sum is not small, the hidden parts never add up to a small
    count, which the total less the shared parts would give away.
    """
    order = np.argsort(counts, kind="stable")
    sums = np.full(len(order), np.nan)
    sums[order[1:]] = np.cumsum(np.asarray(counts)[order])[:-1]
    return sums
