"""Spells of days, such as custody or a programme, as sorted arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, Mask, day_key, matches, run_ends, run_starts, sum_by


@dataclass(frozen=True)
class Spells:
    """In order, and none overlaps another. An open spell ends on NEVER."""

    episode: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    start: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    end: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    exit: pd.Categorical | None = None
    """How each one ended, if the records say. An open spell has no value."""

    @classmethod
    def merged(
        cls, episode: Ints, start: Ints, end: Ints, exit: pd.Categorical | None = None
    ) -> "Spells":
        """Spells that overlap or touch become one, with the exit of the last to end."""
        order = np.argsort(day_key(episode, start), kind="stable")
        episode, start, end = episode[order], start[order], end[order]
        covered = np.maximum.accumulate(day_key(episode, end))
        begins = run_starts(episode) | (day_key(episode, start) > np.roll(covered, 1))
        heads, number = np.flatnonzero(begins), np.cumsum(begins, dtype=np.int32)
        if exit is not None:
            last = np.lexsort((exit.codes[order], end, number))[run_ends(number)]
            exit = exit.take(np.where(end[last] < NEVER, order[last], -1), allow_fill=True)
        return cls(episode[heads], start[heads], np.maximum.reduceat(end, heads), exit)

    @classmethod
    def union(cls, parts: Iterable["Spells"]) -> "Spells":
        arrays = [(part.episode, part.start, part.end) for part in (cls(), *parts)]
        episode, start, end = map(np.concatenate, zip(*arrays, strict=True))
        return cls.merged(episode, start, end)

    def began(self, episode: Ints, day: Ints) -> Ints:
        """The start of the spell that each day is strictly inside, or NEVER."""
        start = self.next_start(episode, day)
        return np.where(start < day, start, NEVER)

    def holds(self, episode: Ints, day: Ints) -> Mask:
        """Whether each day closes with its person in a spell."""
        return np.asarray(self.next_start(episode, day) <= day)

    def next_start(self, episode: Ints, day: Ints) -> Ints:
        """The start of the episode's first spell that ends after each day, or NEVER."""
        at = np.searchsorted(day_key(self.episode, self.end), day_key(episode, day), "right")
        own = np.pad(self.episode, (0, 1), constant_values=-2)[at] == episode
        return np.where(own, np.pad(self.start, (0, 1))[at], NEVER)

    def days_by(self, episode: Ints, day: Ints, since: int = -NEVER) -> Ints:
        """The days that each episode has spent in spells, from `since` to each day."""
        row, spell = matches(episode, self.episode)
        days = np.minimum(self.end[spell], day[row]) - np.maximum(self.start[spell], since)
        return sum_by(row, np.maximum(days, 0), len(episode)).astype(np.int32)

    def until(self, day: Ints) -> "Spells":
        """As they stood on each episode's own day."""
        own = self.start <= day[self.episode]
        end = np.where(self.end > day[self.episode], NEVER, self.end)[own]
        exit = None if self.exit is None else self.exit[own]
        return replace(self, episode=self.episode[own], start=self.start[own], end=end, exit=exit)
