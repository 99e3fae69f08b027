"""Who could be stepped down after a clean period, and how such people did in the past."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, day_key, expand, run_starts
from reassess.cohort import Cohort
from reassess.engine.evidence import Evidence, estimate
from reassess.engine.job import Job, JobResult
from reassess.instrument.incidence import incidence
from reassess.instrument.ladder import Ladder
from reassess.instrument.rates import compare
from reassess.models.recording_delay import with_recorded_days
from reassess.person_time.steps import Breaks, Days
from reassess.person_time.time_at_risk import until_first_event
from reassess.risk.model.sample import landmarks
from reassess.spells import Spells
from reassess.stats.inference import Interval
from reassess_schema.errors import InputError
from reassess_schema.outputs.conclusions import Conclusion, Rate
from reassess_schema.outputs.instrument.questions import InstrumentQuestion
from reassess_schema.study.sources import PeriodKind

_REVIEW_DAYS = 90


def step_down(job: Job) -> JobResult:
    """Every outcome is judged on one rule, which takes any local level from the first."""
    cohort, study = job.cohort, job.cohort.study
    if not (ladder := Ladder.official(job) or Ladder.local(job, study.modelled[0])):
        return job.result()
    highest, today = study.step_down.highest(ladder.names), list_candidates(job, study.modelled[0])
    table = pd.DataFrame(_in_the_past(job, ladder, highest))
    table = table.assign(basis=ladder.basis, level=ladder.names[highest], today=None, others=None)
    if today.restricted:
        met = len(today.restricted["step_down_list"])
        counts = [met, cohort.can_be_assessed().sum() - met]
        table = table.assign(today=counts, others=counts[::-1])
    return job.result(
        {"step_down": table}, today.restricted if job.outcome == study.modelled[0] else {}
    )


def list_candidates(job: Job, outcome: str) -> JobResult:
    """Those who meet the rule on the records' last day. Any local level is this outcome's."""
    cohort, rule = job.cohort, job.cohort.study.step_down
    ladder = Ladder.official(job) or Ladder.local(job, outcome)
    if not ladder or cohort.last_day is None or cohort.supervised_days is None:
        return job.result()
    episode = np.flatnonzero(cohort.can_be_assessed())
    days = Days(episode, cohort.length[episode])
    level, clean = ladder.on(cohort, days), _days_clean(cohort, days, cohort.events.day)
    try:
        highest = rule.highest(ladder.names)
    except ValueError as error:  # a saved model's levels may have other names than the study's
        raise InputError(f"{error}.") from None
    met = (level >= 0) & (level <= highest) & (clean >= rule.clean_days)
    own = {"level": np.array(ladder.names)[level[met]], "clean_days": clean[met]}
    listed = pd.DataFrame(own).assign(basis=ladder.basis)
    return job.result(restricted={"step_down_list": cohort.assigned(episode[met], listed)})


def _days_clean(cohort: Cohort, days: Days, known: Ints) -> Ints:
    """The days since the start, an event of any type, custody, absconding or time unobserved.

    It is negative during such a spell, after a reoffence, and for a faulty record. Each event
    counts only from the day on which it was `known`.
    """
    events = cohort.events
    at_large, unseen = cohort.spells_of(PeriodKind.ABSCONDED), cohort.unseen(events.names)
    away = Spells.union([cohort.custody, at_large, unseen])
    until = np.where(events.of_types(cohort.study.outcome_types), NEVER, events.day)
    pairs = (away.episode, events.episode), (away.start, known), (away.end, until)
    episode, first, last = map(np.concatenate, pairs)
    order = np.argsort(day_key(episode, first))
    latest = (
        np.maximum.accumulate(day_key(episode, last)[order]) - day_key(episode, 0 * last)[order]
    )
    since = np.pad(latest, (0, 1))[days.position(Breaks(episode[order], first[order]))]
    return np.where(cohort.outcome_unknown[days.episode], -1, days.day - np.maximum(since, 0))


def _in_the_past(job: Job, ladder: Ladder, highest: int) -> Iterator[dict[str, object]]:
    """Each person counts from the first review that they passed, and the first that they failed.

    A review sees only what was on record that day. Someone whose offence was still to be entered
    would have been stepped down, so they count as having qualified and reoffended.
    """
    study, recorded = job.cohort.study, job.well_recorded().cohort
    cohort, needed = (
        with_recorded_days(job.cohort.as_recorded(), job.delay),
        study.step_down.clean_days,
    )
    events, last = (
        cohort.events,
        np.minimum(recorded.length, cohort.first_event(study.analysis.competing)),
    )
    known = np.where(events.recorded < NEVER, np.maximum(events.recorded, events.day), events.day)
    if cohort.supervised_days is not None:
        last = np.minimum(last, cohort.supervised_days)
    first = np.maximum(cohort.first_day(events.names) - cohort.start, 0) + needed
    episode, number = expand(np.maximum(-((first - last) // _REVIEW_DAYS), 0))
    days = Days(episode, first[episode] + number * _REVIEW_DAYS)
    level = ladder.out_of_sample(replace(cohort, events=replace(events, day=known)), days)
    clean, horizon = _days_clean(cohort, days, known), study.analysis.horizon_days
    met = (level >= 0) & (level <= highest) & (clean >= needed)
    time = until_first_event(recorded, job.outcome, np.zeros_like(last))
    reviews = landmarks(cohort, time, days).stratified(level * 1.0)
    reviews = replace(reviews, time=np.maximum(reviews.time, 1))
    for qualified in (True, False):
        marks = reviews.where((met == qualified) & (clean >= 0))
        found = incidence(marks.where(run_starts(marks.person)), horizon)
        yield {"qualified": qualified, "horizon_days": horizon, **found.columns}


def qualifiers_reoffend(evidence: Evidence) -> Iterator[Conclusion]:
    """A person can be on both sides, which only makes the two rates seem more alike."""
    if not (rows := evidence.rows("step_down")):
        return
    met, answer = rows[0], Rate.CANNOT_TELL
    if all(row.has("rate_low") for row in rows):
        own, others = (Interval(row.rate, row.rate_low, row.rate_high) for row in rows)
        answer = compare(own, others)
    yield Conclusion(InstrumentQuestion.STEP_DOWN_RATE, answer, **estimate(met, "rate"))
