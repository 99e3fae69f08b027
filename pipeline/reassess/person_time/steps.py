"""Values that change in steps over an episode, such as a score or being on a programme."""

from dataclasses import dataclass, field
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np

from reassess.arrays import Floats, Ints, Mask, chunks, day_key


@dataclass(frozen=True, eq=False)
class Breaks:
    """The days on which a value changes, in order of episode and day.

    A value that changes on day d holds from day d + 1, so nothing predicts its own day.
    """

    episode: Ints
    day: Ints

    def __len__(self) -> int:
        return len(self.episode)

    def latest(self, episode: Ints, day: Ints) -> Ints:
        """The position of the episode's last break on or before each day, else `len(self)`."""
        return self.within_episode(self.search(episode, day), episode)

    def search(self, episode: Ints, day: Ints) -> Ints:
        """The same, but running back into earlier episodes, and -1 before them all."""
        positions = np.empty(len(day), dtype=np.int32)
        for rows in chunks(len(day)) if len(day) else ():
            ends = np.array([episode[rows].min(), episode[rows].max() + 1], self.episode.dtype)
            near = slice(*np.searchsorted(self.episode, ends))
            keys = day_key(self.episode[near], self.day[near])
            wanted = day_key(episode[rows], day[rows])
            positions[rows] = np.searchsorted(keys, wanted, "right") + (near.start - 1)
        return positions

    def within_episode(self, position: Ints, episode: Ints) -> Ints:
        """The positions, with `len(self)` for those that belong to another episode."""
        owned = (position >= 0) & (self.episode[position] == episode if len(self) else False)
        return np.where(owned, position, len(self)).astype(np.int32, copy=False)


class Moments(Protocol):
    """Rows of a counting process, or single days: anything on which a value can be read."""

    @property
    def episode(self) -> Ints: ...
    def position(self, breaks: Breaks) -> Ints: ...


@dataclass(frozen=True)
class Days:
    """Days of episodes, at the end of which values are read."""

    episode: Ints
    day: Ints
    _positions: WeakKeyDictionary[Breaks, Ints] = field(
        default_factory=WeakKeyDictionary, init=False, repr=False, compare=False
    )
    """Most terms of a scale share their breaks, so one search serves them all."""

    def position(self, breaks: Breaks) -> Ints:
        if (position := self._positions.get(breaks)) is None:
            position = self._positions[breaks] = breaks.latest(self.episode, self.day)
        return position

    def where(self, keep: Mask | slice) -> "Days":
        return Days(self.episode[keep], self.day[keep])


@dataclass(frozen=True)
class StepFunction:
    values: Floats
    """One for each break, and last the value before an episode's first. NaN is no value."""
    breaks: Breaks | None = None
    """None for a value that is fixed. `values` then has one for each episode."""

    def index(self, moments: Moments) -> Ints:
        return moments.episode if self.breaks is None else moments.position(self.breaks)

    def at(self, moments: Moments) -> Floats:
        return self.values[self.index(moments)]
