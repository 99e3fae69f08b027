"""The limits that follow from how often a scale is scored."""

import pandas as pd

from reassess.arrays import run_starts
from reassess.cohort import Cohort
from reassess.person_time.gaps import usual_gap

HALF_YEAR, OVERDUE_DAYS = 180, 365
_FREQUENT = 135
"""A scale with a usual gap under this many days is scored more often than half-yearly."""


def frequent_gap(cohort: Cohort, scale: str) -> int | None:
    """The usual gap of a scale that is scored more often than about half-yearly, else None."""
    gap = usual_gap(cohort, scale)
    return gap if gap and gap < _FREQUENT else None


def overdue_days(cohort: Cohort, scale: str) -> int:
    """The study's limit; or else twice the usual gap of a frequent scale; or else a year.

    It never follows the gaps upwards, or an agency that fell behind would raise its own limit.
    """
    own = cohort.study.scales[scale]
    if stated := own.overdue_days or own.expires_days or cohort.study.analysis.overdue_days:
        return stated
    gap = frequent_gap(cohort, scale)
    return 2 * gap if gap else OVERDUE_DAYS


def rhythm_table(cohort: Cohort, scale: str) -> pd.DataFrame:
    episode = cohort.scores[scale].episode
    line = {
        "usual_gap_days": usual_gap(cohort, scale),
        "overdue_days": overdue_days(cohort, scale),
        "people": cohort.count_people(episode[~run_starts(episode)]),
    }
    return pd.DataFrame([line])
