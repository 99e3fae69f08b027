"""The lag at which a score can no longer reflect the offence that it seems to predict."""

import numpy as np

from reassess.arrays import NEVER
from reassess.engine.job import Job

SHORTEST, LONGEST = 120, 365
_COVERED = 0.9
_FEWEST_DATED = 20


def guard_lag(job: Job) -> int:
    """Days beyond the study's own lag: enough for nine in ten events to have reached the records.

    `recorded` can lengthen it but not shorten it. An event that is dated at the charge may be
    entered at once, while the offence, and the officer's knowledge of it, is months older.
    """
    events = job.cohort.events
    events = events.where(events.of_types(job.cohort.study.outcomes[job.outcome]))
    events = events.where(events.first_entered_of_each_day() & (events.recorded < NEVER))
    if len(events.day) < _FEWEST_DATED:
        return SHORTEST
    return int(np.clip(np.quantile(events.recorded - events.day, _COVERED), SHORTEST, LONGEST))
