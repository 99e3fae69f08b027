"""The days on which a scale's imputed score is read, and on which it expires."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reassess.arrays import NEVER, Floats, Ints, Mask, chunks, expand, run_ends
from reassess.person_time.rules import Imputation
from reassess.person_time.steps import Breaks, Moments, StepFunction

READING_DAYS = 30
"""How often a line is read."""


@dataclass(frozen=True)
class Readings:
    """A break on each day that an assessment comes into use, and perhaps more between them."""

    assessments: Breaks
    life: Ints
    """For each assessment, the days for which it may be used. They may be none, or NEVER."""
    breaks: Breaks
    assessment: Ints
    """For each break, the position of the latest assessment."""
    expired: Mask
    """For each break, whether it is the one after which that assessment is too old to use."""

    @classmethod
    def of(
        cls, assessments: Breaks, life: Ints | int = NEVER, until: Ints | None = None
    ) -> "Readings":
        """`until` gives, for each assessment, the last day on which to read it again."""
        episode, day = assessments.episode, assessments.day
        life = np.broadcast_to(np.asarray(life, dtype=np.int32), day.shape)
        if until is None and (life == NEVER).all():
            each = np.arange(len(day), dtype=np.int32)
            return cls(assessments, life, assessments, each, np.zeros(len(day), dtype=bool))
        gap = np.where(run_ends(episode), NEVER, np.roll(day, -1) - day)
        span = np.minimum(
            0 if until is None else np.maximum(until - day, 0), np.minimum(gap, life) - 1
        )
        readings = span // READING_DAYS + 1
        counts = readings + (life < gap)
        assessment, days = expand(counts)
        expired = np.zeros(len(days), dtype=bool)
        expired[np.cumsum(counts)[life < gap] - 1] = True
        days *= READING_DAYS
        days[expired] = life[life < gap]
        days += day[assessment]
        return cls(assessments, life, Breaks(episode[assessment], days), assessment, expired)

    def latest(self, moments: Moments) -> Ints:
        """The position of the latest assessment, at moments that have one."""
        return self.assessment[moments.position(self.breaks)]

    def held(self, values: Floats) -> StepFunction:
        """A value for each assessment, carried forward until the next or until it expires."""
        return self._step(lambda breaks: values[self.assessment[breaks]])

    def imputed(
        self, rule: Imputation, last_day: Ints, limits: tuple[float, float]
    ) -> StepFunction:
        """A rule's value. One that moves between assessments is held within the limits.

        `last_day` has an entry for each episode.
        """
        if rule.slope is None:
            return self.held(rule.value)
        until = np.where(rule.slope == 0, self.assessments.day, last_day[self.assessments.episode])
        readings = Readings.of(self.assessments, self.life, until)

        def line(breaks: slice) -> Floats:
            at = readings.assessment[breaks].astype(np.intp)
            age = readings.breaks.day[breaks] - self.assessments.day[at]
            return np.asarray(np.clip(np.asarray(rule.slope)[at] * age + rule.value[at], *limits))

        return readings._step(line)

    def _step(self, value_at: Callable[[slice], Floats]) -> StepFunction:
        values = np.empty(len(self.breaks) + 1)
        for breaks in chunks(len(self.breaks)):
            values[:-1][breaks] = value_at(breaks)
        values[-1] = values[:-1][self.expired] = np.nan
        return StepFunction(values, self.breaks)
