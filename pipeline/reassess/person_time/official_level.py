"""The official level at which each person stands, for their page and their caseload's row."""

import numpy as np
import pandas as pd

from reassess.arrays import Ints, run_ends
from reassess.cohort import Cohort
from reassess_schema.study.sources import LEVELS


def latest_official_levels(cohort: Cohort, episode: Ints) -> pd.DataFrame:
    """The columns `OFFICIAL` for these episodes. A calculated level stands until a final one."""
    if not (official := cohort.study.official):
        return pd.DataFrame(index=range(len(episode)))
    # A row for the calculated level, and one for the final. Rank 0 is no level.
    rank, day = np.zeros((2, len(LEVELS), len(cohort)), dtype=int)
    for at, name in enumerate(LEVELS):
        if (scores := cohort.scores.get(name)) is not None:
            last = scores.where(run_ends(scores.episode))
            rank[at, last.episode], day[at, last.episode] = last.value, last.day
    (calculated, final), (calculated_on, final_on) = rank[:, episode], day[:, episode]
    is_final = (final > 0) & ((calculated == 0) | (final_on >= calculated_on))
    level = np.where(is_final, final, calculated)
    date = pd.Series(cohort.calendar(episode, np.where(is_final, final_on, calculated_on)))
    names = np.array([None, *official.levels], dtype=object)
    return pd.DataFrame({
        "official_level": names[level],
        "official_level_date": date.convert_dtypes().where(level > 0),
        "overridden_from": names[np.where(calculated == level, 0, calculated)],
    })  # fmt: skip
