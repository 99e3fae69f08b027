"""Recording delay: recent events that have not reached the records yet would pass for successes."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from reassess.arrays import NEVER, Floats, Ints
from reassess.cohort import Cohort
from reassess.ingest.values.dates import day_number
from reassess.person_time.time_at_risk import outside
from reassess.stats.reporting_delay import Sag, fit_sag, truncated_distribution
from reassess_schema.model_file import DelaySource, RecordingDelay

COMPLETE = 0.9
"""Observed rates use only days of whose events at least this share is on record."""
USABLE = 0.25
"""Risk models use days down to this share, and allow for the rest."""
_FEWEST_EVENTS = 30
_FEWEST_FOR_ONE_OUTCOME = 100
_CLEAR_SAG = 4.0
"""A Bayes factor."""
_AGES = np.array([*range(0, 210, 15), *range(210, 391, 30), 455, 545, 730, 1095, 1460, 2190, 3650])
_TIMES = np.array([0, 30, 60, 90, 135, 180, 270, 365, 545, 730, 1095, 1460, 2190, NEVER])
"""Narrow, so that a hazard that falls with time since the start is not taken for a sag."""
_GOLDEN = (5**0.5 - 1) / 2
_GRID = np.unique(np.append(np.arange(0, 60), np.geomspace(60, 3650, 120).round())).astype(int)


def recorded_share(delay: RecordingDelay, age: Floats | Ints) -> Floats:
    """Of events that are this many days old on the last day of the records."""
    return np.interp(age, delay.days, delay.share)


def days_to_reach(delay: RecordingDelay, share: float) -> int:
    return next(
        (d for d, s in zip(delay.days, delay.share, strict=True) if s >= share), delay.days[-1]
    )


def well_recorded(cohort: Cohort, delay: RecordingDelay, share: float = COMPLETE) -> Cohort:
    """The cohort, up to the last day of whose events this share is on record."""
    days = days_to_reach(delay, share)
    return cohort.until(cohort.last_day - days) if days and cohort.last_day is not None else cohort


def with_recorded_days(cohort: Cohort, delay: RecordingDelay) -> Cohort:
    """Gives each offence that has no recorded day a likely one.

    A model would otherwise learn from earlier offences as if they were known at once, which they
    are not for today's caseload. Multiples of the golden ratio spread the delays evenly by date.
    """
    if delay.source in (DelaySource.NONE, DelaySource.SETTING):
        return cohort
    events = cohort.events
    date = cohort.start[events.episode] + events.day
    age = (cohort.last_day or 0) - date
    quantile = date * _GOLDEN % 1 * recorded_share(delay, age)
    days = np.array(delay.days)[np.searchsorted(delay.share, quantile)]
    unknown = (events.recorded == NEVER) & events.of_types(cohort.study.outcome_types)
    recorded = np.where(unknown, events.day + np.minimum(days, age), events.recorded)
    return replace(cohort, events=replace(events, recorded=recorded))


def estimate_delay(cohort: Cohort, outcome: str) -> RecordingDelay:
    """From the study's setting; or else from recorded dates, and from any sag that they leave."""
    stated = cohort.study.data.complete_to
    if cohort.last_day is None:
        return RecordingDelay()
    if stated is not None:
        days = max(cohort.last_day - day_number(stated), 0)
        return RecordingDelay(source=DelaySource.SETTING, days=[days - 1, days], share=[0, 1])
    cohort, every_type = cohort.as_recorded(), cohort.study.outcome_types
    pooled = _from_dates(cohort, every_type, _FEWEST_EVENTS)
    specific = _from_dates(cohort, cohort.study.outcomes[outcome], _FEWEST_FOR_ONE_OUTCOME)
    delay = specific or pooled or RecordingDelay()
    # A recorded date can itself precede the entry, as the date of a charge does. That sag is in
    # events of every type, so it is measured against the dates of them all.
    if (sag := _sag(cohort, every_type, pooled or delay)) is None or sag.evidence < _CLEAR_SAG:
        return delay
    share = recorded_share(delay, _GRID) * sag.share(_GRID + 0.5)
    source = DelaySource.SAG if delay.source is DelaySource.NONE else delay.source
    return _on_grid(source, share, delay.variance + sag.variance)


def _on_grid(source: DelaySource, share: Floats, variance: float) -> RecordingDelay:
    size = int(np.searchsorted(share, 0.9995)) + 1
    days, shares = _GRID[:size].tolist(), share[:size].round(3).tolist()
    return RecordingDelay(source=source, days=days, share=shares, variance=variance)


def _from_dates(cohort: Cohort, types: Iterable[str], fewest: int) -> RecordingDelay | None:
    """Several charges for one day are one event, which is known from when the first is entered."""
    events = cohort.events.where(cohort.events.of_types(types))
    events = events.where(events.first_entered_of_each_day())
    dated = events.where(events.recorded < NEVER)
    if len(dated.day) < max(fewest, len(events.day) / 2):
        return None
    age = (cohort.last_day or 0) - cohort.start[dated.episode] - dated.day
    share, variance = truncated_distribution(dated.recorded - dated.day, age)
    on_grid = share[np.minimum(_GRID, len(share) - 1)]
    spread = float(np.mean(np.sqrt(variance[np.minimum(age, len(share) - 1)])) ** 2)
    return _on_grid(DelaySource.RECORDED, on_grid, spread)


def _days_before(ends: Ints) -> Ints:
    """For each of _TIMES, the days that lie before it in spans from day 0 to these ends."""
    counts = np.bincount(ends)
    return np.asarray(np.minimum(np.arange(len(counts)), _TIMES[:, None]) @ counts)


def _sag(cohort: Cohort, types: list[str], known: RecordingDelay) -> Sag | None:
    event = cohort.first_event(types)
    ended = np.minimum(event, cohort.first_event(cohort.study.analysis.competing))
    leave = np.where(cohort.outcome_unknown, 0, np.minimum(ended, cohort.length))
    last, counted = (cohort.last_day or 0) - cohort.start, (event == leave) & (leave > 0)
    unseen = cohort.unseen(types)
    counted &= unseen.began(np.arange(len(cohort)), leave) == NEVER
    seen = outside(unseen, np.zeros_like(leave), leave)
    if counted.sum() < _FEWEST_EVENTS:
        return None
    events = np.histogram2d(leave[counted] - 1, (last - leave)[counted], [_TIMES, _AGES])[0]
    exposure = np.zeros_like(events)
    for band, (newest, oldest) in enumerate(pairwise(_AGES)):
        low = np.maximum(last[seen.episode] - oldest, seen.start)
        high = np.minimum(last[seen.episode] - newest, seen.stop)
        before = _days_before(high[low < high]) - _days_before(low[low < high])
        exposure[:, band] = (
            np.diff(before) * recorded_share(known, np.arange(newest, oldest)).mean()
        )
    return fit_sag(events, exposure, _AGES * 1.0) if events.any() else None
