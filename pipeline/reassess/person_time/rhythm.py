"""The limits that follow from how often a scale is scored."""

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

    It never follows the gaps upwards, or an agency that fell behind would raise its limits limit.
    """
    limits = cohort.study.scales[scale]
    if stated := limits.overdue_days or limits.expires_days or cohort.study.analysis.overdue_days:
        return stated
    gap = frequent_gap(cohort, scale)
    return 2 * gap if gap else OVERDUE_DAYS
