"""The official level at which each person stands."""

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints
from reassess.cohort import Cohort
from reassess.person_time.steps import Breaks, Days
from reassess_schema.study.sources import LEVELS


def official_ranks(cohort: Cohort, days: Days) -> tuple[Ints, Ints, Ints]:
    """At the end of each day: the calculated level, the level in force, and the day it was set.

    A calculated level stands until a final one. Ranks count from 1, and 0 is no level.
    """
    rank, day = np.zeros((2, len(LEVELS), len(days.day)), dtype=np.int32)
    for at, name in enumerate(LEVELS):
        if (scores := cohort.scores.get(name)) is not None:
            last = days.position(Breaks(scores.episode, scores.day))
            rank[at], day[at] = (np.pad(own, (0, 1))[last] for own in (scores.value, scores.day))
    (calculated, final), (calculated_on, final_on) = rank, day
    is_final = (final > 0) & ((calculated == 0) | (final_on >= calculated_on))
    return (
        calculated,
        np.where(is_final, final, calculated),
        np.where(is_final, final_on, calculated_on),
    )


def latest_official_levels(cohort: Cohort, episode: Ints) -> pd.DataFrame:
    """The columns `OFFICIAL` for these episodes."""
    if not (official := cohort.study.official):
        return pd.DataFrame(index=range(len(episode)))
    calculated, level, day = official_ranks(cohort, Days(episode, np.full_like(episode, NEVER)))
    date = pd.Series(cohort.calendar(episode, day))
    names = np.array([None, *official.levels], dtype=object)
    return pd.DataFrame({
        "official_level": names[level],
        "official_level_date": date.convert_dtypes().where(level > 0),
        "overridden_from": names[np.where(calculated == level, 0, calculated)],
    })  # fmt: skip
