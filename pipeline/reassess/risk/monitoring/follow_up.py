"""The follow-up that a saved model was not fitted to, and the events that it expects there.

Expected events are the hazard summed over the days followed, so part of a horizon counts and no
event counts twice. Each day is weighted by the chance that its event is on record yet. A study
whose `follow_up` is `supervision` keeps that, since its records may hold no later event.
"""

from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import NEVER, Floats, Ints, Mask, expand
from reassess.cohort import Cohort
from reassess.models.recording_delay import estimate_delay
from reassess.person_time.landmarks import Landmarks
from reassess.person_time.steps import Days
from reassess.person_time.time_at_risk import EVENT
from reassess.risk.model.risk_model import RiskModel, cause_specific, with_time
from reassess.risk.model.sample import RiskSample, landmarks, not_at_large
from reassess_schema.model_file import DelaySource, OutcomeModel, RecordingDelay


@dataclass(frozen=True)
class Tally:
    """Events and their expectations at each landmark. Each array has the shape (landmarks,)."""

    events: Floats
    expected: Floats
    """Those that should be on record."""
    eventually: Floats
    """With those that are yet to be entered."""
    followed: Ints
    """Days."""

    def __sub__(self, earlier: "Tally") -> "Tally":
        return Tally(**{name: own - getattr(earlier, name) for name, own in vars(self).items()})

    def among(self, rows: Mask) -> "Tally":
        return Tally(**{name: own * rows for name, own in vars(self).items()})


@dataclass(frozen=True)
class FollowUp:
    """Each episode is scored on its first new day, and again after each whole horizon.

    The stretches do not overlap, so an event counts once. The last may be part of a horizon.
    """

    model: OutcomeModel
    after: int | None
    """The last day that the model saw, or None if it saw none of these people."""
    sample: RiskSample
    marks: Landmarks
    x: Floats
    """The model's columns. Shape (terms, landmarks)."""
    held: Floats
    """The hazard ratio by which a wider outcome holds down the risk at each landmark, or 1."""

    @classmethod
    def of(cls, cohort: Cohort, outcome: str, stated: RiskModel, after: int | None) -> "FollowUp":
        model = stated.stored
        delay = _delay(cohort, outcome, model.delay if after is not None else RecordingDelay())
        sample = RiskSample.of(cohort, outcome, model.scales, delay)
        marks = _new_landmarks(sample, model.horizon_days, after)
        inputs = stated.inputs(sample.histories, marks.days)
        x = with_time(inputs, sample.free(marks), model.last_landmark)
        return cls(model, after, sample, marks, x, _held(stated, sample, marks))

    @property
    def calendar(self) -> Ints:
        """Each landmark's day in the calendar."""
        return self.sample.cohort.start[self.marks.episode] + self.marks.day

    @property
    def span(self) -> tuple[int, int]:
        """The days of the calendar between which it all lies. Neither is one person's own date."""
        first = int(self.calendar.min()) // 30 * 30
        last = -(-int((self.calendar + self.marks.time).max()) // 30) * 30
        return max(first, self.after or first), min(last, self.sample.cohort.last_day or last)

    def tally(self, until: int = NEVER) -> Tally:
        """Up to a day of the calendar."""
        model, marks = self.model, self.marks
        days = np.clip(until - self.calendar, 0, np.minimum(marks.time, model.horizon_days))
        cut, ratio = replace(marks, time=days), np.exp(model.coef @ self.x) * self.held
        ratio *= cause_specific(model, self.x, 0, model.horizon_days)
        expected, eventually = (
            ratio * sample.exposure(cut, 0, model.horizon_days, model.time_shape)
            for sample in (self.sample, replace(self.sample, delay=RecordingDelay()))
        )
        return Tally(
            1.0 * ((marks.status == EVENT) & (marks.time == days)), expected, eventually, days
        )

    def risk(self, other: RiskModel | None = None) -> Floats:
        """At each landmark, from this model or from a recalibration of it."""
        held = _held(other, self.sample, self.marks) if other else self.held
        free, horizon = self.sample.free(self.marks), self.model.horizon_days
        return (other or RiskModel(self.model)).first_event(self.x, free, horizon, held)


def _held(model: RiskModel, sample: RiskSample, marks: Landmarks) -> Floats:
    """Where a wider outcome has no risk to give, this one is judged as it was fitted."""
    return np.asarray(np.exp(np.nan_to_num(model.predict(sample.histories, marks.days).held)))


def _delay(cohort: Cohort, outcome: str, at_the_fit: RecordingDelay) -> RecordingDelay:
    """A sag in the new events can be drift, so a delay that was known at the fit comes first."""
    found, guessed = estimate_delay(cohort, outcome), (DelaySource.NONE, DelaySource.SAG)
    known = at_the_fit.source in (DelaySource.SAG, DelaySource.RECORDED)
    return at_the_fit if known and found.source in guessed else found


def _new_landmarks(sample: RiskSample, horizon: int, after: int | None) -> Landmarks:
    cohort, time = sample.cohort, sample.time
    own = np.flatnonzero(time.analysed)
    seen = cohort.first_day(cohort.study.outcomes[sample.outcome]) - 1
    new = seen if after is None else max(seen, after)
    first = np.maximum(time.entry[own], new - cohort.start[own])
    row, step = expand(np.maximum(-((first - time.exit[own]) // horizon), 0))
    episode, day = own[row], first[row] + step * horizon
    # Those carried over and those who came later are followed for different times, so they are
    # numbered apart and get censoring weights of their own.
    number = 2 * step + (first > time.entry[own])[row]
    marks = not_at_large(cohort, landmarks(cohort, time, Days(episode, day), number))
    return marks.where(
        (marks.time > 0) & (cohort.custody.began(marks.episode, marks.day + 1) == NEVER)
    )
