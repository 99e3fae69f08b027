"""Reoffending among all who started a programme, beside others who could have started it then.

Those who finish are those for whom things went well, so how and when a spell ended is never used.
Each band of time since the episode's start is a trial: those who began in it, against those who
had not yet begun. Both are followed from the band's end, so neither has immortal time, and are
adjusted for what was known then, so an effect that works through later scores still counts.
"""

from typing import Any

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Floats, Ints, Mask, matches, row_groups, run_starts, sum_by
from reassess.cohort import Cohort
from reassess.engine.job import Job, JobResult
from reassess.models.model_frame import ModelSpec
from reassess.models.terms import Histories
from reassess.person_time.counting_process import CountingProcess
from reassess.person_time.steps import Days
from reassess.sample.case_mix import case_mix, fixed_traits
from reassess.sample.programmes.plan import BAND_DAYS, LEAST_PEOPLE, Plan, plans
from reassess.spells import Spells
from reassess.stats import cox_estimate
from reassess.stats.design_matrix import DesignMatrix, Regressor
from reassess.stats.errors import NotEstimableError, result_or_error
from reassess.stats.newton import TermLabel, aliased
from reassess.stats.risk_sets import RiskSets
from reassess_schema.study.sources import PeriodKind
from reassess_schema.study.terms import Score

_LEAST_EVENTS = 5
"""On each side. With fewer, robust errors are far too small."""
_MOST_OTHERS = 50_000
"""In a larger cohort the others are an evenly spaced sample, as each is in many trials."""


def compare_starters(job: Job) -> JobResult:
    if not (programmes := plans(job.cohort)):
        return job.result()
    histories = Histories(job.well_recorded().cohort)
    rows = ModelSpec(job.outcome, (), scales=()).time_at_risk(histories).rows
    lines = [{"period": n} | _compared(histories, rows, plan) for n, plan in programmes.items()]
    return job.result({"programme_reoffending": pd.DataFrame(lines)})


def _compared(histories: Histories, time: CountingProcess, plan: Plan) -> dict[str, Any]:
    cohort, entries = histories.cohort, _entries(histories.cohort, time, plan.began)
    entry, rows, piece = _followed(entries, time, plan.judged_days)
    trial, started = entries.day[entry], (plan.began[entries.episode] < entries.day)[entry]
    people, others, events, others_events = (
        cohort.count_people(rows.episode[who])
        for who in (started, ~started, started & rows.event, ~started & rows.event)
    )
    line = {"people": people, "events": events, "non_events": people - events}
    line |= {"others": others, "others_events": others_events}
    if min(people, others) < LEAST_PEOPLE or min(events, others_events) < _LEAST_EVENTS:
        return line
    # Some of the others begin later. Each side is given its mean share of the programme, which
    # undoes that dilution without asking who they were.
    side, days = row_groups(trial, 2 * piece + started), rows.stop - rows.start
    elapsed = plan.elapsed(rows.episode, rows.start + days / 2)
    share = (sum_by(side, elapsed * days) / sum_by(side, days))[side]
    known = _known(histories, entries)
    # A term that does not vary among those who reoffended has no finite coefficient.
    known = known[~aliased(np.cov(known[:, entry[rows.event]]), np.ones(len(known), dtype=bool))]
    terms = [Regressor("started", TermLabel("starting"), share)]
    terms += [Regressor("", TermLabel("a covariate"), values, entry) for values in known]
    risk = RiskSets(rows.start, rows.stop, rows.event, trial)
    fit = result_or_error(
        lambda: cox_estimate.fit(DesignMatrix(risk, rows.episode, terms, cohort.person))[0]
    )
    return line | (
        fit.columns if isinstance(fit, NotEstimableError) else fit.hazard_ratio("started")
    )


def _entries(cohort: Cohort, time: CountingProcess, began: Ints) -> Days:
    """Who enters each trial: those supervised in the community on its day, with no reoffence."""
    own = np.where(began < NEVER, np.maximum(began, 0) // BAND_DAYS * BAND_DAYS + BAND_DAYS, NEVER)
    days = np.unique(own[own < cohort.length])
    last = np.minimum(own, cohort.first_reoffence() - 1)
    if cohort.supervised_days is not None:
        last = np.minimum(last, cohort.supervised_days)
    stop = np.minimum(time.stop - 1, last[time.episode])
    row, trial = np.nonzero((time.start[:, None] <= days) & (days <= stop[:, None]))
    episode, day = time.episode[row], days[trial]
    sampled = (day == own[episode]) | (episode % (len(cohort) // _MOST_OTHERS + 1) == 0)
    keep = sampled & ~cohort.spells_of(PeriodKind.ABSCONDED).holds(episode, day)
    return Days(episode[keep], day[keep])


def _followed(
    entries: Days, time: CountingProcess, days: int
) -> tuple[Ints, CountingProcess, Mask]:
    """Each entry's time at risk, cut at the planned end: the entry, the row, and if it is after."""
    entry, row = (np.repeat(at, 2) for at in matches(entries.episode, time.episode))
    after, opens = np.arange(len(row)) % 2 == 1, entries.day[entry]
    start = np.maximum(time.start[row], opens + days * after)
    stop = np.minimum(time.stop[row], np.where(after, NEVER, opens + days))
    event, keep = time.event[row] & (stop == time.stop[row]), start < stop
    rows = CountingProcess(time.episode[row], start, stop, event).where(keep)
    return entry[keep], rows, after[keep]


def _known(histories: Histories, entries: Days) -> Floats:
    """What was known of each entry on its day, with the shape (terms, entries)."""
    cohort, episode = histories.cohort, entries.episode
    away = Spells.union([cohort.custody, cohort.spells_of(PeriodKind.ABSCONDED)])
    known = [*case_mix(cohort, fixed_traits(cohort))[episode].T, cohort.start[episode]]
    known += [~run_starts(cohort.person)[episode], away.days_by(episode, entries.day, 0) > 0]
    for scale in cohort.study.dynamic_scales:
        for rule in ("cumulative", "latest"):
            values = histories[Score(rule, scale)].at(entries)
            known += [np.nan_to_num(values), np.isnan(values)]
    return np.array(known, dtype=float)
