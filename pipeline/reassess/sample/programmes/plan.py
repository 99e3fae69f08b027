"""When each person began a programme, how long it is meant to last, and who left early."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Floats, Ints, Mask, earliest, run_starts
from reassess.cohort import Cohort
from reassess.spells import Spells
from reassess_schema.study.sources import PeriodKind

LEAST_PEOPLE = 20
BAND_DAYS = 91
"""People are compared within bands of this many days since the episode's start."""
LONGEST_DAYS = 365
"""A longer programme is judged once this much of it has passed."""
_NEARLY = 0.9
"""A spell that lasts this share of the planned length is whole."""


@dataclass(frozen=True)
class Plan:
    """Arrays have the shape (episodes,), and are about each episode's first spell."""

    began: Ints
    """NEVER for those who took no part."""
    days: int
    left_early: Mask

    @property
    def judged_days(self) -> int:
        return min(self.days, LONGEST_DAYS)

    def elapsed(self, episode: Ints, day: Ints | Floats) -> Floats:
        """The share of the programme that each would have had by that day, had they stayed."""
        return np.asarray(np.clip((1.0 * day - self.began[episode]) / self.judged_days, 0, 1))


def plans(cohort: Cohort) -> dict[str, Plan]:
    periods = cohort.study.data.periods
    names = [name for name in periods if periods[name].kind is PeriodKind.PROGRAMME]
    return {name: _plan(cohort.periods[name], len(cohort)) for name in names}


def _plan(spells: Spells, episodes: int) -> Plan:
    """The records hold no planned end, so it is the median length of the whole spells."""
    began, left_early = earliest(spells.episode, spells.start, episodes), np.zeros(episodes, bool)
    ended = run_starts(spells.episode) & (spells.end < NEVER)
    if not ended.any():
        return Plan(began, LONGEST_DAYS, left_early)
    lengths = pd.Series((spells.end - spells.start)[ended])
    early = _short(lengths)
    if spells.exit is not None:
        by_exit = lengths.groupby(spells.exit.codes[ended])
        usual, share = by_exit.transform("median"), by_exit.transform("size") / len(lengths)
        longest = usual[share >= min(0.1, share.max())].max()
        # Exits that all take as long, such as passing and failing, do not say who left early.
        if (by_kind := usual < _NEARLY * longest).any():
            early = by_kind
    left_early[spells.episode[ended]] = early
    return Plan(began, max(int(lengths[~early].median()), 1), left_early)


def _short(lengths: pd.Series) -> pd.Series:
    """Whole spells are taken to vary as far below their median as they do above it."""
    long = lengths[lengths >= lengths.quantile(0.75) / 2]
    middle = long.median()
    return lengths < np.clip(2 * middle - long.quantile(0.95), middle / 2, _NEARLY * middle)
