"""How often a scale is scored, and the limits that follow from that."""

import numpy as np

from reassess.arrays import run_ends, run_positions
from reassess.cohort import Cohort

ACUTE_DAYS = 45
HALF_YEAR, OVERDUE_DAYS = 180, 365
_FREQUENT = 135
"""A scale with a usual gap under this many days is scored more often than half-yearly."""
_FEWEST_GAPS = 20
_MOST_GAPS_EACH = 12
"""A few people who are scored daily must not set the rhythm for everybody else."""


def usual_gap(cohort: Cohort, scale: str) -> int | None:
    """The median days between a person's assessments, or None unless reassessment is routine.

    It is not routine if more waits outlasted that median and never ended than ever did end. A few
    corrections made days after intake then set no rhythm for everybody else.
    """
    scores = cohort.scores[scale]
    position = run_positions(scores.episode)[1:]
    gaps = np.diff(scores.day)[(position > 0) & (position <= _MOST_GAPS_EACH)]
    if len(gaps) < _FEWEST_GAPS:
        return None
    median, last = round(float(np.median(gaps))), run_ends(scores.episode)
    until = cohort.length if cohort.supervised_days is None else cohort.supervised_days
    waits = np.minimum(until, cohort.length)[scores.episode[last]] - scores.day[last]
    return median if len(gaps) >= (waits > median).sum() else None


def is_acute(cohort: Cohort, scale: str) -> bool:
    """Whether it is scored about monthly or more often, or expires within about three months."""
    expires = cohort.study.scales[scale].expires_days or np.inf
    return expires <= 2 * ACUTE_DAYS or (usual_gap(cohort, scale) or np.inf) <= ACUTE_DAYS


def frequent_gap(cohort: Cohort, scale: str) -> int | None:
    """The usual gap of a scale that is scored more often than about half-yearly, else None."""
    gap = usual_gap(cohort, scale)
    return gap if gap and gap < _FREQUENT else None


def overdue_days(cohort: Cohort, scale: str) -> int:
    """The study's limit; or else twice the usual gap of a frequent scale; or else a year.

    It never follows the gaps upwards, or an agency that fell behind would raise its own limit.
    """
    limits = cohort.study.scales[scale]
    if stated := limits.overdue_days or limits.expires_days or cohort.study.analysis.overdue_days:
        return stated
    gap = frequent_gap(cohort, scale)
    return 2 * gap if gap else OVERDUE_DAYS
