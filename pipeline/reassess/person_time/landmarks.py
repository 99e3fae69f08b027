"""Landmarks: days on which a forecast is made from what is known then (van Houwelingen 2007)."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from reassess.arrays import Floats, Ints, Mask, expand, run_starts
from reassess.cohort import Cohort
from reassess.person_time.readings import Readings
from reassess.person_time.steps import Days
from reassess.person_time.time_at_risk import CENSORED, EVENT, TimeAtRisk
from reassess.stats.ipcw import Observed, censoring_survival, ipc_weights

LEAST_FOLLOWED = 0.1
"""A landmark is used only if this share could be followed to the horizon. It caps weights at 10."""
_FOLLOWED_FROM_ENTRY = 0.25
_FIFTHS = (0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True)
class Landmarks:
    """A row for each person at each landmark at which they were at risk in the community."""

    episode: Ints
    person: Ints
    number: Ints
    """0 for the day that the person became at risk, then 1, 2, ... for the regular ones."""
    day: Ints
    assessment: Ints
    """The position of the latest assessment among the scale's scores."""
    time: Ints
    """Days from the landmark to the end of follow-up. Later custody does not stop this clock."""
    status: Ints
    stratum: Ints
    """Each stratum has its own censoring weights. They start as fifths of the latest score, since
    agencies often discharge low scorers early."""

    def __len__(self) -> int:
        return len(self.episode)

    @cached_property
    def days(self) -> Days:
        return Days(self.episode, self.day)

    def where(self, keep: Mask) -> "Landmarks":
        rows = np.arange(len(self))[keep]  # once, since each use of a mask searches it again
        return Landmarks(*(getattr(self, column.name).take(rows) for column in fields(self)))

    def stratified(self, stratum: Ints) -> "Landmarks":
        return replace(self, stratum=stratum)


@dataclass(frozen=True)
class Landmarker:
    """Places landmarks in the time at risk of one scale and outcome."""

    cohort: Cohort
    scale: str
    readings: Readings
    time: TimeAtRisk

    def on(self, days: Days, number: Ints | None = None) -> Landmarks:
        episode, assessment = days.episode, self.readings.latest(days)
        scores = self.cohort.scores[self.scale].value[assessment]
        fifths = np.quantile(scores, _FIFTHS) if len(scores) else scores
        leave, status = self.time.after(days)
        return Landmarks(
            episode=episode,
            person=self.cohort.person[episode],
            number=np.zeros_like(episode) if number is None else number,
            day=days.day,
            assessment=assessment,
            time=leave - days.day,
            status=status.astype(np.int8),
            stratum=np.searchsorted(fifths, scores).astype(np.int8),
        )

    def on_entry(self) -> Landmarks:
        """Each person once: on becoming at risk, in the first episode in which that was seen."""
        rows = self.time.rows.where(self.time.seen_from_entry(self.time.rows.episode))
        first = run_starts(self.cohort.person[rows.episode])
        return self.on(Days(rows.episode[first], rows.start[first]))


def regular_days(time: TimeAtRisk, every: int) -> tuple[Days, Ints]:
    """The day of entry, and each multiple of `every` that begins a day at risk; and their
    numbers."""
    rows = time.rows
    entry = run_starts(rows.episode) & time.seen_from_entry(rows.episode)
    first = np.where(entry, rows.start // every, -(-rows.start // every))
    row, step = expand((rows.stop - 1) // every - first + 1)
    number, is_entry = first[row] + step, entry[row] & (step == 0)
    day = np.where(is_entry, rows.start[row], number * every)
    number[is_entry] = 0
    return Days(rows.episode[row], day), number


def observe(marks: Landmarks, horizon: int) -> Observed:
    """What happened within the horizon after each landmark, with IPC weights."""
    censored = marks.status == CENSORED
    weight, usable = ipc_weights(
        marks.time, censored, marks.number, marks.stratum, horizon, LEAST_FOLLOWED
    )
    event = usable & (marks.status == EVENT) & (marks.time <= horizon)
    return Observed(event, weight, usable, marks.person)


def reachable_horizon(entry: Landmarks, wanted: int) -> int:
    """The wanted horizon, or the longest that follow-up supports, in 30 days where it can be."""
    at_entry = entry.number == 0
    return longest_horizon(share_followed(entry.time[at_entry], entry.status[at_entry], wanted))


def share_followed(time: Ints, status: Ints, horizon: int) -> Floats:
    """The share who could be followed to each day from 0 to `horizon`."""
    pooled = np.zeros_like(time)
    return np.asarray(censoring_survival(time, status == CENSORED, pooled, pooled, horizon)[0, 0])


def longest_horizon(followed: Floats) -> int:
    """`reachable_horizon`, from the share followed to each day from 0 to the wanted one."""
    longest = int((followed >= _FOLLOWED_FROM_ENTRY).sum()) - 1
    return longest if longest == len(followed) - 1 or longest < 30 else longest // 30 * 30
