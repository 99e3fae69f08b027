"""How many reoffend within fixed horizons."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Floats, Ints, Mask, run_starts
from reassess.cohort import Cohort
from reassess.engine.job import Job, JobResult
from reassess.models.prognosis import prognosis
from reassess.models.terms import Histories
from reassess.person_time.landmarks import LEAST_FOLLOWED, longest_horizon
from reassess.person_time.steps import Days
from reassess.person_time.time_at_risk import CENSORED, EVENT, outside, until_first_event
from reassess.stats.inference import Interval
from reassess.stats.ipcw import censoring_strata, censoring_survival
from reassess.stats.kaplan_meier import aalen_johansen

HORIZONS = (365, 730, 1095, 1825)
_FIRST_DAYS = 90
"""The longest wait for first scores."""


@dataclass(frozen=True)
class TimeToEvent:
    """Each person once, from their first day at liberty, assessed or not. Shapes are (people,)."""

    days: Ints
    status: Ints
    entry: Ints
    """The day after which they are seen. It is 0 unless the records of them begin later."""
    discharged: Mask
    """Censored before the records end. Their end goes by the calendar, and not by anyone's risk."""
    risk: Floats
    """An index from what was known on the day `scored`, by which most first scores are in."""
    scored: int

    @classmethod
    def of(cls, cohort: Cohort, outcome: str) -> "TimeToEvent":
        histories = Histories(cohort)
        time = until_first_event(cohort, outcome, histories.entry([]))
        first = run_starts(cohort.person[time.rows.episode])
        seen = Days(time.rows.episode[first], time.rows.start[first])
        free = outside(cohort.custody, np.zeros_like(time.exit), np.full_like(time.exit, NEVER))
        origin = free.start[np.searchsorted(free.episode, seen.episode)]
        leave, status = time.after(seen)
        discharged = status == CENSORED
        if cohort.last_day is not None:
            discharged &= cohort.start[seen.episode] + leave < cohort.last_day
        waits = np.concatenate([histories.entry([scale]) for scale in cohort.study.scales])
        scored = int(np.quantile([0, *waits[waits <= _FIRST_DAYS]], 0.9))
        after = np.maximum(leave - origin - scored, 0)
        event = (status == EVENT) & (after > 0)
        risk = prognosis(histories, Days(seen.episode, origin + scored), after, event)
        return cls(leave - origin, status, seen.day - origin, discharged, risk, scored)

    def strata(self, horizon: int) -> Ints:
        """Bands of risk, within which discharge before the horizon no longer depends on it."""
        rows = self._scored_in_sight
        lost, risk = (self.discharged & (self.days < horizon))[rows], self.risk[rows]
        found = censoring_strata(np.minimum(self.days[rows], horizon), lost, risk[None])
        edges = sorted(risk[found == each].min() for each in np.unique(found))[1:]
        return np.searchsorted(edges, self.risk, "right")

    @property
    def _scored_in_sight(self) -> Mask:
        return np.asarray((self.entry == 0) & (self.days > self.scored))

    def followed(self, horizon: int) -> Floats:
        """The share who could be followed to each day, of everyone or of a stratum if that is less.

        It counts those who were seen from the first.
        """
        days, censored = self.days, self.status == CENSORED
        parts = (self.entry == 0, 0 * days), (self._scored_in_sight, self.strata(horizon))
        shares = [censoring_survival(days[r], censored[r], s[r], horizon) for r, s in parts]
        return np.asarray(np.vstack(shares).min(axis=0))

    def reaches(self, horizon: int) -> bool:
        anyone = (self.days[self.entry == 0] >= horizon).any()
        return bool(anyone and self.followed(horizon)[horizon] >= LEAST_FOLLOWED)

    def incidence(self, horizon: int) -> dict[str, float]:
        """The share who reoffended, with a 95% interval on the logit scale.

        It is the mean of the strata's Aalen–Johansen estimates, weighted by their sizes. Anyone who
        left before the scores were in is shared among the strata, since having no score by then is
        no sign of risk.
        """
        stratum, seen = self.strata(horizon), self.entry < horizon
        sizes = np.bincount(stratum[self._scored_in_sight]) if stratum.any() else np.ones(1)
        rows = self.days, self.status == EVENT, self.status != CENSORED
        own, shares = stratum == np.arange(len(sizes))[:, None], sizes[:, None] / sizes.sum()
        strata = np.where(self.days > self.scored, own, shares)
        rate, variance = aalen_johansen(*rows, horizon, strata, sizes, self.entry)
        events = (seen & (self.status == EVENT) & (self.days <= horizon)).sum()
        lost = ((self.status == CENSORED) & (self.days < horizon)).sum()
        return {
            "horizon_days": horizon,
            "people": seen.sum(),
            "events": events,
            "non_events": seen.sum() - events - lost,
            "at_risk": (seen & (self.days >= horizon)).sum(),
            **Interval.of_share(rate, np.sqrt(variance)).named("reoffended"),
        }


def follow_to_horizons(job: Job) -> JobResult:
    follow_up = TimeToEvent.of(job.well_recorded().cohort, job.outcome)
    if follow_up.entry.all():
        return job.result()
    base = longest_horizon(follow_up.followed(job.cohort.study.analysis.horizon_days))
    horizons = sorted({base, *filter(follow_up.reaches, HORIZONS)} - {0})
    rows = [follow_up.incidence(days) | {"base": days == base} for days in horizons]
    return job.result({"cumulative_reoffending": pd.DataFrame(rows)})
