"""Landmarks: days on which a forecast is made from what is known then (van Houwelingen 2007)."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from reassess.arrays import Floats, Ints, Mask, expand, run_starts
from reassess.cohort import Cohort
from reassess.person_time.readings import Readings
from reassess.person_time.steps import Days
from reassess.person_time.time_at_risk import CENSORED, EVENT, TimeAtRisk
from reassess.stats.ipcw import Observed, censoring_strata, censoring_survival

LEAST_FOLLOWED = 0.1
"""A horizon is used only if this share of every stratum could be followed to it. That caps weights
at 10."""
_WELL_FOLLOWED = 0.25
"""The share of every stratum that is asked for where the horizon can be chosen."""
_MONTH = 30
_FIFTHS, _FEWEST_IN_FIFTHS = (0.2, 0.4, 0.6, 0.8), 250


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
    predictors: Floats
    """What foretells an event, such as a score or a risk, with the shape (predictors, rows). The
    censoring weights allow for follow-up that depends on these."""

    def __len__(self) -> int:
        return len(self.episode)

    @cached_property
    def days(self) -> Days:
        return Days(self.episode, self.day)

    def where(self, keep: Mask) -> "Landmarks":
        if keep.all():
            return self
        rows = np.arange(len(self))[keep]  # once, since each use of a mask searches it again
        return Landmarks(*(getattr(self, column.name).take(rows, -1) for column in fields(self)))

    def stratified(self, *predictors: Floats) -> "Landmarks":
        return replace(self, predictors=np.array(predictors))


@dataclass(frozen=True)
class Landmarker:
    """Places landmarks in the time at risk of one scale and outcome."""

    cohort: Cohort
    scale: str
    readings: Readings
    time: TimeAtRisk

    def on(self, days: Days, number: Ints | None = None) -> Landmarks:
        episode, assessment = days.episode, self.readings.latest(days)
        leave, status = self.time.after(days)
        return Landmarks(
            episode=episode,
            person=self.cohort.person[episode],
            number=np.zeros_like(episode) if number is None else number,
            day=days.day,
            assessment=assessment,
            time=leave - days.day,
            status=status.astype(np.int8),
            predictors=self.cohort.scores[self.scale].value[None, assessment],
        )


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


def observe(marks: Landmarks, horizon: int, *, shorten: bool = False) -> Observed:
    """What happened within the horizon after each landmark, with IPC weights.

    The weight is 1 / G(min(time, horizon)−) where the outcome is known, and 0 where it is not, with
    a G for each landmark and stratum. A landmark at which some stratum could not be followed is not
    used. With `shorten` it gets a shorter horizon, which will do for ranking but not for a rate.
    """
    weight, within = np.zeros(len(marks)), np.zeros(len(marks), dtype=np.int32)
    for number in np.unique(marks.number):
        own = marks.where(rows := marks.number == number)
        censored, stratum = own.status == CENSORED, _weighting_strata(own, horizon)
        followed, days = censoring_survival(own.time, censored, stratum, horizon), horizon
        if followed[:, horizon].min() < LEAST_FOLLOWED:
            days = longest_horizon(followed.min(axis=0))
            if not shorten or days < _MONTH:
                continue
        chance, known = (
            followed[stratum, np.minimum(own.time, days)],
            ~censored | (own.time >= days),
        )
        weight[rows], within[rows] = np.divide(1, chance, np.zeros(len(own)), where=known), days
    usable = within > 0
    event = usable & (marks.status == EVENT) & (marks.time <= within)
    return Observed(event, weight, usable, marks.person)


def strata_of(marks: Landmarks, horizon: int) -> Ints:
    """Within each, no predictor foretells being lost before the horizon."""
    lost = (marks.status == CENSORED) & (marks.time < horizon)
    return censoring_strata(np.minimum(marks.time, horizon), lost, marks.predictors)


def _weighting_strata(marks: Landmarks, horizon: int) -> Ints:
    """Where no cut is clear, fifths of the first predictor take up what dependence there may be."""
    stratum, values = strata_of(marks, horizon), marks.predictors[0]
    if stratum.any() or len(marks) < _FEWEST_IN_FIFTHS:
        return stratum
    return np.asarray(np.searchsorted(np.quantile(values, _FIFTHS), values))


def reachable_horizon(entry: Landmarks, wanted: int) -> int:
    """The wanted horizon, or the longest to which every stratum was well followed from entry."""
    entry = entry.where(entry.number == 0)
    censored, stratum = entry.status == CENSORED, strata_of(entry, wanted)
    return longest_horizon(censoring_survival(entry.time, censored, stratum, wanted).min(axis=0))


def longest_horizon(followed: Floats) -> int:
    """From the share followed to each day from 0 to the wanted one. In 30 days, where it can be."""
    longest = int((followed >= _WELL_FOLLOWED).sum()) - 1
    whole = longest == len(followed) - 1 or longest < _MONTH
    return longest if whole else longest // _MONTH * _MONTH
