"""The landmarks that a risk model learns from or is judged on, and what happened after each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from reassess.arrays import NEVER, Floats, Ints, chunks, day_key
from reassess.cohort import Cohort
from reassess.models.recording_delay import (
    USABLE,
    days_to_reach,
    recorded_share,
    well_recorded,
    with_recorded_days,
)
from reassess.models.terms import Histories
from reassess.person_time.landmarks import Landmarks, regular_days
from reassess.person_time.steps import Breaks, Days
from reassess.person_time.time_at_risk import (
    CENSORED,
    EVENT,
    TimeAtRisk,
    through_every_event,
    until_first_event,
)
from reassess.risk.model.trend import Trend
from reassess.stats.state_space import Drift
from reassess.threads import by_block
from reassess_schema.model_file import DelaySource, RecordingDelay, TimeShape
from reassess_schema.study import Study
from reassess_schema.study.settings import label_key
from reassess_schema.study.sources import PeriodKind

PIECES = 6
"""A stretch of time is summed in this many pieces, within each of which rates hold still."""


def cumulative_shape(shape: TimeShape, day: Floats) -> Floats:
    """The time shape's hazard, summed from the start to each day."""
    years = int(day.max(initial=0)) // 365 + 1
    daily, before = _by_day(tuple(shape.days), tuple(shape.log_hazard), 365 * years)
    each, total = day.ravel(), np.empty(day.size)
    for rows in chunks(day.size):
        whole = each[rows].astype(np.intp)
        total[rows] = before.take(whole) + daily.take(whole) * (each[rows] - whole)
    return total.reshape(day.shape)


@lru_cache(64)
def _by_day(
    knots: tuple[float, ...], log_hazard: tuple[float, ...], days: int
) -> tuple[Floats, Floats]:
    """Each day's hazard and the sum before it. A run asks for the same ones thousands of times."""
    daily = np.exp(np.interp(np.arange(days) + 0.5, knots, log_hazard))
    return daily, np.cumsum(daily) - daily


def shape_within(shape: TimeShape, day: Ints, horizon: int) -> Floats:
    """The time shape's hazard, summed over the horizon after each day."""
    return cumulative_shape(shape, day + float(horizon)) - cumulative_shape(shape, day * 1.0)


def days_since_event(cohort: Cohort, types: Sequence[str], days: Days) -> Ints:
    """Days in sight since the episode's latest event of these types, or NEVER if it had none."""
    events = cohort.events.where(cohort.events.of_types(types))
    order = np.argsort(day_key(events.episode, events.day))
    dated = Breaks(events.episode[order], events.day[order])
    at = days.position(dated)
    then = np.append(cohort.days_in_sight(dated.episode, dated.day), [0])[at]
    return np.where(at < len(dated), cohort.days_in_sight(days.episode, days.day) - then, NEVER)


@dataclass(frozen=True)
class RiskSample:
    """One outcome's follow-up, cut where too few events have reached the records."""

    histories: Histories
    outcome: str
    scales: tuple[str, ...]
    delay: RecordingDelay
    last_day: int
    """Of the records themselves, from which the age of an event is counted."""
    time: TimeAtRisk
    marks: Landmarks
    """Those before an episode's first event."""
    trend: Trend = field(default_factory=Trend)

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        outcome: str,
        scales: Sequence[str],
        delay: RecordingDelay,
        drift: Mapping[str, Drift | None] | None = None,
    ) -> "RiskSample":
        known = with_recorded_days(cohort.as_recorded(), delay)
        histories = Histories(well_recorded(known, delay, USABLE), drift or {})
        time = until_first_event(
            _while_recorded(histories.cohort), outcome, histories.entry(scales)
        )
        marks = landmarks(cohort, time, *regular_days(time, cohort.study.analysis.landmark_days))
        return cls(histories, outcome, tuple(scales), delay, cohort.last_day or 0, time, marks)

    @property
    def cohort(self) -> Cohort:
        return self.histories.cohort

    @cached_property
    def wider(self) -> "RiskSample | None":
        """The same landmarks, followed to the widest outcome that includes this one.

        Those that come after such an event have no follow-up.
        """
        study = self.cohort.study
        if not (names := wider_outcomes(study, self.outcome, study.outcomes)):
            return None
        time = until_first_event(self.cohort, names[0], self.time.entry)
        marks = landmarks(self.cohort, time, self.marks.days, self.marks.number)
        return replace(self, outcome=names[0], time=time, marks=marks) if time.events else None

    def after_an_event(self) -> Landmarks:
        """Landmarks of people who have had an event, each followed to their next."""
        cohort, types = self.cohort, self.cohort.study.outcomes[self.outcome]
        entry = np.maximum(self.time.entry, cohort.first_event(types))
        time = through_every_event(cohort, self.outcome, entry)
        days, number = regular_days(time, cohort.study.analysis.landmark_days // 2)
        return to_next_event(cohort, time, days, number)

    def free(self, marks: Landmarks) -> Ints:
        """The days offence-free at each landmark before a first event."""
        return self.cohort.days_in_sight(marks.episode, marks.day)

    def weight(self, age: Floats | Ints) -> Floats:
        """The events on record from a day this long before the last, for each that today brings."""
        return recorded_share(self.delay, age) * self.trend.ratio(age)

    def age(self, marks: Landmarks) -> Ints:
        """The days from each landmark to the last day of the records."""
        return self.last_day - self.cohort.start[marks.episode] - marks.day

    def exposure(
        self, marks: Landmarks, low: int, high: int, shape: TimeShape, free: Ints | None = None
    ) -> Floats:
        """The time at risk from `low` to `high` days after each landmark.

        Each day counts by the time shape's hazard, and by its `weight`.
        `free` is the days offence-free at each landmark, if it follows an event.
        """
        begin = (self.free(marks) if free is None else free) + float(low)
        span = np.clip(marks.time, low, high) - low
        age = self.age(marks) - low
        pieces = 1 if self.delay.source in (DelaySource.NONE, DelaySource.SETTING) else PIECES

        def summed(rows: slice) -> Floats:
            edges = np.linspace(0, 1, pieces + 1)[:, None] * span[rows]
            share = self.weight(age[rows] - (edges[:-1] + edges[1:]) / 2)
            hazard = np.diff(cumulative_shape(shape, begin[rows] + edges), axis=0)
            return np.asarray((hazard * share).sum(axis=0))

        return by_block(summed, len(span))

    def complete(self, marks: Landmarks, share: float) -> Landmarks:
        """The landmarks, censored where less than this share of events is on record."""
        if not (days := days_to_reach(self.delay, share)):
            return marks
        left = self.age(marks) - days
        status = np.where(marks.time > left, CENSORED, marks.status)
        return replace(marks, time=np.clip(left, 0, marks.time), status=status)


def wider_outcomes(study: Study, outcome: str, among: Iterable[str]) -> list[str]:
    """Those that have all of its types of event and more, with the widest first."""
    types = {name: {*map(label_key, own)} for name, own in study.outcomes.items()}
    wider = (name for name in among if types[outcome] < types[name])
    return sorted(wider, key=lambda name: -len(types[name]))


def _while_recorded(cohort: Cohort) -> Cohort:
    """Where the records hold only each person's first offence, nothing is seen after it."""
    events, first = cohort.events, cohort.first_reoffence()
    further = events.of_types(cohort.study.outcome_types) & (events.day > first[events.episode])
    return cohort if further.any() else replace(cohort, length=np.minimum(cohort.length, first))


def to_next_event(
    cohort: Cohort, time: TimeAtRisk, days: Days, number: Ints | None = None
) -> Landmarks:
    """Follows each day to the next event in `time`, or else to the end of its follow-up."""
    episode, day = time.rows.episode[time.rows.event], time.rows.stop[time.rows.event]
    at = np.searchsorted(day_key(episode, day), day_key(days.episode, days.day), "right")
    marks, wait = landmarks(cohort, time, days, number), np.append(day, [0])[at] - days.day
    found = (np.append(episode, [-1])[at] == days.episode) & (wait <= marks.time)
    status = np.where(found, EVENT, marks.status * (marks.time > 0)).astype(np.int8)
    return replace(marks, time=np.where(found, wait, marks.time), status=status)


def landmarks(
    cohort: Cohort, time: TimeAtRisk, days: Days, number: Ints | None = None
) -> Landmarks:
    """For a model of all the scales, so no one assessment is the latest and there are no strata."""
    none, (leave, status) = np.zeros(len(days.day), dtype=np.int8), time.after(days)
    person, numbered = cohort.person[days.episode], none if number is None else number
    return Landmarks(
        days.episode,
        person,
        numbered,
        days.day,
        none,
        leave - days.day,
        status.astype(np.int8),
        np.zeros((1, len(none))),
    )


def not_at_large(cohort: Cohort, marks: Landmarks) -> Landmarks:
    """Few of an absconder's offences are recorded, so they say little about a model's accuracy."""
    gone = cohort.spells_of(PeriodKind.ABSCONDED).holds(marks.episode, marks.day)
    return marks.where(~gone) if gone.any() else marks
