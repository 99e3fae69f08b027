"""Time at risk as a counting process: (start, stop] rows, in days since each episode's start.

This is the form of Andersen and Gill (1982). It can hold any number of events for an episode, and
can be merged with any number of histories, as R's `tmerge` does.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from reassess.arrays import Ints, Mask, chunks
from reassess.person_time.steps import Breaks


@dataclass(frozen=True)
class CountingProcess:
    """Rows in order of episode and time. Each array has the shape (rows,)."""

    episode: Ints
    start: Ints
    stop: Ints
    event: Mask
    """Whether an event happened on the row's last day."""
    positions: Mapping[Breaks, Ints] = field(default_factory=dict)
    """For each history that has been merged, the break that is in force throughout each row."""

    def __len__(self) -> int:
        return len(self.episode)

    def position(self, breaks: Breaks) -> Ints:
        return self.positions[breaks]

    def where(self, keep: Mask) -> "CountingProcess":
        return self if keep.all() else self._take(np.flatnonzero(keep))

    def at_risk_on(self, days: Ints, among: Mask) -> bool:
        """Whether any of these rows is at risk on any of these days."""
        days = np.unique(days)
        for rows in chunks(len(self)) if len(days) else ():
            start, stop = self.start[rows][among[rows]], self.stop[rows][among[rows]]
            if (np.searchsorted(days, start, "right") < np.searchsorted(days, stop, "right")).any():
                return True
        return False

    def merge(self, histories: Iterable[Breaks]) -> "CountingProcess":
        """The same time and events, cut so that no history changes within a row."""
        rows = self
        for breaks in histories:
            rows = rows if breaks in rows.positions else rows._cut(breaks)
        return rows

    def _cut(self, breaks: Breaks) -> "CountingProcess":
        first, last = (breaks.search(self.episode, day) for day in (self.start, self.stop - 1))
        at_start = breaks.within_episode(first, self.episode)
        if (first == last).all():
            return replace(self, positions={**self.positions, breaks: at_start})
        pieces = (last - first + 1).astype(np.intp)
        tails = np.cumsum(pieces) - 1
        heads = tails - pieces + 1
        position = np.repeat((first - heads).astype(np.int32), pieces)
        position += np.arange(len(position), dtype=np.int32)
        start = breaks.day[position].astype(self.start.dtype, copy=False)
        stop, event = np.roll(start, -1), np.zeros(len(start), dtype=bool)
        start[heads], position[heads] = self.start, at_start
        stop[tails], event[tails] = self.stop, self.event
        positions = {earlier: np.repeat(at, pieces) for earlier, at in self.positions.items()}
        episode = np.repeat(self.episode, pieces)
        return CountingProcess(episode, start, stop, event, {**positions, breaks: position})

    def _take(self, rows: Ints) -> "CountingProcess":
        positions = {breaks: position[rows] for breaks, position in self.positions.items()}
        return CountingProcess(
            self.episode[rows], self.start[rows], self.stop[rows], self.event[rows], positions
        )
