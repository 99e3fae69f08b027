"""Two extracts side by side, and the words for what differs between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, Mask
from reassess.cohort import Cohort
from reassess.ingest.extracts.snapshot import Snapshot, episode_keys

CHANCE = 4
"""Standard errors. A run makes dozens of comparisons, and a study hundreds of runs."""
FEWEST = 5
"""Fewer episodes than this may be corrections."""


@dataclass(frozen=True, repr=False)
class Pairing:
    cohort: Cohort
    earlier: Snapshot

    @cached_property
    def _row(self) -> Ints:
        return np.asarray(
            pd.Index(self.earlier.episodes["key"]).get_indexer(episode_keys(self.cohort))
        )

    @cached_property
    def kept(self) -> Mask:
        """The episodes that the earlier extract has too."""
        return np.asarray(self._row >= 0)

    @cached_property
    def then(self) -> pd.DataFrame:
        """The earlier rows of those episodes, in the same order."""
        return self.earlier.episodes.iloc[self._row[self.kept]].reset_index(drop=True)

    @cached_property
    def seen_until(self) -> Ints:
        """For each episode, the last day of it that the earlier extract covered."""
        until = np.full(len(self.cohort), -NEVER)
        until[self.kept] = self.then["length"]
        return until

    @property
    def limit(self) -> float:
        return self.cohort.study.schedule.max_row_loss

    @property
    def turnover(self) -> float:
        """The share of episodes that others have replaced, as in an export of the caseload."""
        before = len(self.earlier.episodes)
        return (min(before, len(self.cohort)) - len(self.then)) / before

    def by_chance(self, squares: float) -> float:
        """How far turnover could move a total, from the sum of each episode's count squared."""
        return float(CHANCE * np.sqrt(2 * self.turnover * squares))


def share(part: float, whole: float, among: float) -> str:
    """A share that gives no count away: in tenths, and only `among` 100 episodes or more."""
    if among < 100 or part < 0.05 * whole:
        return "many" if part >= 0.2 * whole else "some"
    return "all or nearly all" if part >= 0.95 * whole else f"{10 * round(10 * part / whole)}%"
