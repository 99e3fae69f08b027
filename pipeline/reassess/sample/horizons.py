"""Reoffending within 1, 2, 3 and 5 years, and how well each scale's first score ranks it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from reassess.arrays import Ints, run_starts, sum_by
from reassess.cohort import Cohort
from reassess.engine.job import Job, JobResult
from reassess.models.model_frame import ModelSpec
from reassess.models.terms import Histories
from reassess.person_time.landmarks import LEAST_FOLLOWED, Landmarker, Landmarks, observe
from reassess.person_time.time_at_risk import CENSORED, EVENT, until_first_event
from reassess.sample.people import reoffenders
from reassess.stats import accuracy, kaplan_meier
from reassess.stats.errors import MIN_EVENTS
from reassess.stats.inference import Interval
from reassess.stats.ipcw import censoring_survival

HORIZONS = (365, 730, 1095, 1825)


def follow_to_horizons(job: Job) -> JobResult:
    cohort, outcome = job.cohort, job.outcome
    histories, reoffended = Histories(cohort), reoffenders(cohort, outcome)
    known = sum_by(cohort.person, cohort.outcome_unknown) == 0
    recorded, aucs, unscored = Histories(job.well_recorded().cohort), [], []
    for scale in cohort.study.scales:
        marks = _on_first_score(recorded, scale, outcome)
        aucs += [{"scale": scale} | line for line in _aucs(recorded.cohort, scale, marks)]
        marks = _on_first_score(histories, scale, outcome)
        left_out = np.setdiff1d(np.flatnonzero(known), marks.person)
        people, events = len(left_out), reoffended[left_out].sum()
        unscored.append((scale, people, events, people - events))
    return job.result(
        {
            "cumulative_reoffending": pd.DataFrame(_cumulative(recorded, outcome)),
            "first_score_auc": pd.DataFrame(aucs),
            "unscored": pd.DataFrame(unscored, columns=["scale", "people", "events", "non_events"]),
        }
    )


def _cumulative(histories: Histories, outcome: str) -> Iterator[dict[str, float]]:
    """Each person once, from their first day at liberty. It waits for no assessment."""
    cohort = histories.cohort
    time = until_first_event(cohort, outcome, histories.entry([]))
    first = run_starts(cohort.person[time.rows.episode])
    episode = time.rows.episode[first]
    days, status = time.exit[episode] - time.rows.start[first], time.status[episode]
    pooled = np.zeros_like(days)
    followed = censoring_survival(days, status == CENSORED, pooled, pooled, max(HORIZONS))[0, 0]
    for horizon in HORIZONS:
        if followed[horizon] >= LEAST_FOLLOWED and (days >= horizon).any():
            yield _incidence(days, status, horizon)


def _incidence(days: Ints, status: Ints, horizon: int) -> dict[str, float]:
    leaving, events, endings = (
        np.bincount(np.minimum(days[who], horizon + 1), minlength=horizon + 2)
        for who in (slice(None), status == EVENT, status != CENSORED)
    )
    counts = events[:-1], endings[:-1], kaplan_meier.at_risk(leaving)[:-1]
    share = kaplan_meier.cumulative_incidence(*counts)[-1]
    estimate = Interval(share)
    if 0 < share < 1:
        se = np.sqrt(kaplan_meier.incidence_variance(*counts)) / (share * (1 - share))
        estimate = Interval.normal(special.logit(share), se).through(special.expit)
    lost = ((status == CENSORED) & (days < horizon)).sum()
    return {
        "horizon_days": horizon,
        "people": len(days),
        "events": counts[0].sum(),
        "non_events": len(days) - counts[0].sum() - lost,
        "at_risk": counts[2][-1],
        **estimate.named("reoffended"),
    }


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
