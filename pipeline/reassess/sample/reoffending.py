"""How many reoffend within fixed horizons, and how well each scale's first score ranks them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Floats, Ints, run_starts
from reassess.cohort import Cohort
from reassess.engine.job import Job, JobResult
from reassess.models.model_frame import ModelSpec
from reassess.models.terms import Histories
from reassess.person_time.landmarks import (
    LEAST_FOLLOWED,
    Landmarker,
    Landmarks,
    longest_horizon,
    observe,
    share_followed,
)
from reassess.person_time.steps import Days
from reassess.person_time.time_at_risk import CENSORED, EVENT, outside, until_first_event
from reassess.stats import accuracy, kaplan_meier
from reassess.stats.errors import MIN_EVENTS
from reassess.stats.inference import Interval

HORIZONS = (365, 730, 1095, 1825)


@dataclass(frozen=True)
class TimeToEvent:
    """Each person once, from their first day at liberty, assessed or not. Shapes are (people,)."""

    days: Ints
    status: Ints
    entry: Ints
    """The day after which they are seen. It is 0 unless the records of them begin later."""

    @classmethod
    def of(cls, cohort: Cohort, outcome: str) -> "TimeToEvent":
        time = until_first_event(cohort, outcome, Histories(cohort).entry([]))
        first = run_starts(cohort.person[time.rows.episode])
        seen = Days(time.rows.episode[first], time.rows.start[first])
        free = outside(cohort.custody, np.zeros_like(time.exit), np.full_like(time.exit, NEVER))
        origin = free.start[np.searchsorted(free.episode, seen.episode)]
        leave, status = time.after(seen)
        return cls(leave - origin, status, seen.day - origin)

    def followed(self, horizon: int) -> Floats:
        """The share who could be followed to each day, of those who were seen from the first."""
        whole = self.entry == 0
        return share_followed(self.days[whole], self.status[whole], horizon)

    def reaches(self, horizon: int) -> bool:
        enough = self.followed(horizon)[horizon] >= LEAST_FOLLOWED
        return bool((self.days[self.entry == 0] >= horizon).any() and enough)

    def incidence(self, horizon: int) -> dict[str, float]:
        """The Aalen–Johansen share who reoffended, with a 95% interval on the logit scale."""
        days, status, entry = (own[self.entry < horizon] for own in vars(self).values())
        # Once everyone has had an event or a competing one, the estimate is final.
        last = min(horizon, int(days.max()))
        leaving, events, endings = (
            np.bincount(np.minimum(days[who], horizon + 1), minlength=horizon + 2)
            for who in (slice(None), status == EVENT, status != CENSORED)
        )
        present = kaplan_meier.at_risk(leaving - np.bincount(entry, minlength=horizon + 2))
        counts = events[: last + 1], endings[: last + 1], present[: last + 1]
        share = kaplan_meier.cumulative_incidence(*counts)[-1]
        estimate = Interval.of_share(share, np.sqrt(kaplan_meier.incidence_variance(*counts)))
        lost = ((status == CENSORED) & (days < horizon)).sum()
        return {
            "horizon_days": horizon,
            "people": len(days),
            "events": counts[0].sum(),
            "non_events": len(days) - counts[0].sum() - lost,
            "at_risk": present[horizon],
            **estimate.named("reoffended"),
        }


def cumulative_reoffending(job: Job) -> tuple[int, dict[int, dict[str, float]]]:
    """The base rate's horizon, and the table's rows by horizon. With nobody to follow, 0, none."""
    follow_up = TimeToEvent.of(job.well_recorded().cohort, job.outcome)
    if follow_up.entry.all():
        return 0, {}
    wanted = job.cohort.study.analysis.horizon_days
    base = longest_horizon(follow_up.followed(wanted))
    horizons = sorted({base, *filter(follow_up.reaches, HORIZONS)} - {0})
    return base, {horizon: follow_up.incidence(horizon) for horizon in horizons}


def follow_to_horizons(job: Job) -> JobResult:
    _, rows = cumulative_reoffending(job)
    tables = {"cumulative_reoffending": pd.DataFrame(rows.values())}
    if job.cohort.study.analysis.details:
        histories = Histories(job.well_recorded().cohort)
        tables["first_score_auc"] = pd.DataFrame(
            {"scale": scale} | line
            for scale in job.cohort.study.scales
            for line in _aucs(
                histories.cohort, scale, _on_first_score(histories, scale, job.outcome)
            )
        )
    return job.result(tables)


def _on_first_score(histories: Histories, scale: str, outcome: str) -> Landmarks:
    """The clock starts at the score: days before it are ones that the person had to get through."""
    cohort = histories.cohort
    time = replace(ModelSpec.for_scale(cohort, scale, outcome), terms=()).time_at_risk(histories)
    return Landmarker(cohort, scale, histories.readings(scale), time).on_entry()


def _aucs(cohort: Cohort, scale: str, marks: Landmarks) -> Iterator[dict[str, float]]:
    definition = cohort.study.scales[scale]
    share = (cohort.scores[scale].value[marks.assessment] - definition.min) / (
        definition.max - definition.min
    )
    risk = np.clip(share if definition.higher_is_riskier else 1 - share, 0, 1)
    for horizon in HORIZONS if len(marks) else ():
        seen = observe(marks, horizon)
        if not seen.usable.any():
            return
        counts = seen.counts()
        enough = min(counts.values()) >= MIN_EVENTS
        auc = accuracy.auc(risk, seen).share_interval() if enough else accuracy.UNKNOWN
        yield {"horizon_days": horizon, **counts, **auc.named("auc")}
