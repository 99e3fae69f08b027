"""What offices are compared on, for one scale: a value for each episode, or NaN."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reassess.arrays import Floats, earliest, run_ends, run_starts
from reassess.change.worklists import days_waiting
from reassess.cohort import Cohort
from reassess.person_time.rhythm import overdue_days
from reassess.sample.case_mix import first_scores, scores_from_entry
from reassess_schema.outputs.sample.offices import WAIT_DAYS, OfficeMeasure


@dataclass(frozen=True)
class Measured:
    measure: OfficeMeasure
    values: Floats
    office: pd.Series
    over_days: Floats | None = None
    """The time that each value took to arise, which is adjusted for."""


def measures(cohort: Cohort, scale: str) -> Iterator[Measured]:
    yield Measured(OfficeMeasure.FIRST_SCORE, first_scores(cohort, scale), cohort.first_office)
    yield _change(cohort, scale)
    if scale in cohort.retired:
        return
    yield Measured(OfficeMeasure.WAIT, _wait(cohort, scale), cohort.first_office)
    yield Measured(OfficeMeasure.OVERDUE, _overdue(cohort, scale), cohort.assignment["office"])


def _change(cohort: Cohort, scale: str) -> Measured:
    """Last less first. To adjust for the first would make a harsh office seem to help less."""
    scores = scores_from_entry(cohort, scale)
    scores = scores.where(~(run_starts(scores.episode) & run_ends(scores.episode)))
    first, last = run_starts(scores.episode), run_ends(scores.episode)
    change, days = np.full((2, len(cohort)), np.nan)
    change[scores.episode[first]] = scores.value[last] - scores.value[first]
    days[scores.episode[first]] = scores.day[last] - scores.day[first]
    return Measured(OfficeMeasure.CHANGE, change, cohort.first_office, days)


def _wait(cohort: Cohort, scale: str) -> Floats:
    """Among those supervised for the whole of `WAIT_DAYS`, whether or not they were assessed."""
    scores = cohort.scores[scale]
    first = earliest(scores.episode, scores.day, len(cohort))
    supervised = cohort.length if cohort.supervised_days is None else cohort.supervised_days
    whole = np.minimum(supervised, cohort.length) >= WAIT_DAYS
    return np.where(whole, np.clip(first, 0, WAIT_DAYS), np.nan)


def _overdue(cohort: Cohort, scale: str) -> Floats:
    """1 or 0 for those now supervised in the community."""
    late = days_waiting(cohort, scale) > overdue_days(cohort, scale)
    return np.where(cohort.can_be_assessed(), late, np.nan)
