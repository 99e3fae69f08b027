"""Array types, and operations on rows that are sorted by person."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

NEVER = 2**29
"""A day later than any real one. Sums of two still fit in 32 bits."""
YEAR = 365.25
CHUNK = 1 << 16
"""Rows at a time: few enough to stay in cache, and to keep memory flat."""
_FEW_TERMS, _MANY_ROWS = 12, 4_096
_THIN = 16
"""With fewer rows than this in a wave, a NumPy call costs more than a plain loop over them."""


def chunks(size: int, each: int = CHUNK) -> Iterator[slice]:
    """At least one, so that what is made from no rows still has its type and shape."""
    return (slice(at, at + each) for at in range(0, max(size, 1), each))


def run_starts(keys: Ints) -> Mask:
    """True on the first row of each run of equal keys."""
    starts = np.ones(len(keys), dtype=bool)
    starts[1:] = keys[1:] != keys[:-1]
    return starts


def run_ends(keys: Ints) -> Mask:
    """True on the last row of each run of equal keys."""
    return np.roll(run_starts(keys), -1)


def run_heads(keys: Ints) -> Ints:
    """For each row, the index of the first row of its run."""
    heads = np.flatnonzero(run_starts(keys))
    return np.repeat(heads, np.diff(heads, append=len(keys)))


def run_positions(keys: Ints) -> Ints:
    """For each row, the number of rows before it in its run."""
    return np.arange(len(keys)) - run_heads(keys)


def expand(counts: Ints) -> tuple[Ints, Ints]:
    """Repeats each position `counts` times, and numbers the copies.

    Counts [2, 0, 1] give the positions [0, 0, 2] and the copy numbers [0, 1, 0].
    """
    copy = np.repeat((counts - np.cumsum(counts)).astype(np.int32), counts)
    copy += np.arange(len(copy), dtype=np.int32)
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts), copy


def matches(keys: Ints, sorted_keys: Ints) -> tuple[Ints, Ints]:
    """Every pair of positions at which the two hold the same non-negative key."""
    size = max(keys.max(initial=0), sorted_keys.max(initial=0)) + 1
    counts = np.bincount(sorted_keys, minlength=size)
    left, copy = expand(counts[keys])
    return left, (np.cumsum(counts) - counts)[keys[left]] + copy


def search_unsorted(edges: Floats, values: Floats) -> Ints:
    """`np.searchsorted`, which is slow for values in no order. A grid gives most their place."""
    cells, padded = 4 * len(edges), np.append(edges, np.inf)
    scale = cells / max(edges[-1] - edges[0], 1e-9)

    def cell(x: Floats) -> Ints:
        return np.asarray(np.clip((x - edges[0]) * scale, 0, cells), dtype=np.intp)

    counts, places = np.bincount(cell(edges), minlength=cells + 1), np.empty(len(values), np.int32)
    before = np.cumsum(counts) - counts
    for rows in chunks(len(values)):
        block = values[rows]
        place = before.take(cell(block))
        for _ in range(2):
            place += padded.take(place) < block
        crowded = np.flatnonzero(padded.take(place) < block)
        place[crowded] = np.searchsorted(edges, block[crowded])
        places[rows] = place
    return places


def day_key(owner: Ints, day: Ints) -> Ints:
    """One number that sorts by owner and then by day."""
    return (owner.astype(np.int64) << 32) + day


def row_groups(*columns: Ints) -> Ints:
    """Numbers the rows from 0, in order of first appearance, so that equal rows share a number."""
    table = pd.DataFrame(dict(enumerate(columns)))
    return np.asarray(table.groupby(list(table), sort=False).ngroup())


def earliest(owner: Ints, day: Ints, size: int) -> Ints:
    """Each owner's first day, or NEVER for one with no rows. Shape (size,)."""
    first = np.full(size, NEVER, dtype=np.int32)
    np.minimum.at(first, owner, day.astype(np.int32))
    return first


def sum_by(owner: Ints, values: NDArray[Any], size: int = 0) -> Floats:
    """The sum of `values` for each owner, numbered from 0, in at least `size` entries."""
    return np.bincount(owner, values, minlength=size).astype(float, copy=False)


def add_by(totals: Floats, owner: Ints, values: Floats) -> None:
    """Adds to each owner's total. It is for a chunk of rows, whose owners lie close together."""
    low = owner.min()
    sums = sum_by(owner - low, values)
    totals[low : low + len(sums)] += sums


def weighted_products(x: Floats, weight: Floats) -> Floats:
    """The weighted sum of each pair of terms' products. `x` has the shape (terms, rows)."""
    if len(x) > _FEW_TERMS or len(weight) < _MANY_ROWS:
        return np.asarray((x * weight) @ x.T)
    # BLAS is slow to multiply matrices this long and thin.
    products = np.empty((len(x), len(x)))
    for i, term in enumerate(x):
        products[i, i:] = products[i:, i] = x[i:] @ (term * weight)
    return products


def is_binary(values: Floats) -> bool:
    """Whether there are at most two different values."""
    return bool(((values == values.min()) | (values == values.max())).all())


def mostly_whole(scores: Floats) -> bool:
    """Whether the scale counts in whole numbers, allowing for a few averaged or prorated scores."""
    return bool((scores % 1 == 0).mean() > 0.8)


def waves(keys: Ints) -> list[Ints]:
    """The rows that are first in their run, those that are second, and so on.

    Longer runs come first in every wave, so each wave lines up with the start of the one
    before.
    """
    heads = np.flatnonzero(run_starts(keys))
    lengths = np.diff(heads, append=len(keys))
    heads = heads[np.argsort(-lengths, kind="stable")]
    left = len(heads) - np.cumsum(np.bincount(lengths))[:-1]
    return [heads[:size] + wave for wave, size in enumerate(left)]


@dataclass(frozen=True)
class Recursion:
    """Carries a value along each run of equal keys, such as a person's assessments.

    It loops over waves while they are thick, and then through the few long runs that are left.
    """

    later_waves: list[Ints]
    tails: list[slice]

    @classmethod
    def along(cls, keys: Ints) -> "Recursion":
        last = run_ends(keys)
        heads, ends = np.flatnonzero(run_starts(keys)), np.flatnonzero(last)
        later, rows = list[Ints](), heads
        while len(rows := rows[~last[rows]] + 1) >= _THIN:
            later.append(rows)
        starts = heads + 1 + len(later)
        long = starts <= ends
        return cls(later, [*map(slice, starts[long].tolist(), (ends[long] + 1).tolist())])

    def __call__(
        self, step: Callable[..., Any], first: NDArray[Any], *inputs: NDArray[Any]
    ) -> Floats:
        """`first` on a run's first row, then `step(the value before, *this row's inputs)`.

        `step` is given arrays or single numbers, and must treat them alike.
        """
        values = first.astype(float)
        for rows in self.later_waves:
            values[rows] = step(values.take(rows - 1), *(each.take(rows) for each in inputs))
        for tail in self.tails:
            value = float(values[tail.start - 1])
            given = zip(*(each[tail].tolist() for each in inputs), strict=True)
            values[tail] = [value := step(value, *row) for row in given]
        return values
