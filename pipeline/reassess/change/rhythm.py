"""How often each scale is scored."""

import pandas as pd

from reassess.arrays import run_starts
from reassess.cohort import Cohort
from reassess.person_time.rhythm import overdue_days, usual_gap


def rhythm_table(cohort: Cohort, scale: str) -> pd.DataFrame:
    episode = cohort.scores[scale].episode
    line = {
        "usual_gap_days": usual_gap(cohort, scale),
        "overdue_days": None if scale in cohort.retired else overdue_days(cohort, scale),
        "people": cohort.count_people(episode[~run_starts(episode)]),
    }
    return pd.DataFrame([line])
