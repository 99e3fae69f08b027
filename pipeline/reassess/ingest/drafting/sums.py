"""Tells totals from items, by finding the columns that are sums of others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reassess.arrays import Floats
from reassess.ingest.drafting.fields import Field

_MOST_ROWS = 3000


@dataclass(frozen=True)
class Sum:
    total: Field
    parts: list[Field]
    negative: list[Field]
    """The parts that lower the total."""
    constant: float
    """What the total has besides its parts. Reversed items give it one."""


def find_sums(columns: Sequence[Field]) -> list[Sum]:
    """Each column that is, on nine rows in ten, others added or taken away.

    Columns are tried from the least spread to the most, so items come before their totals.
    """
    items: list[Field] = []
    sums = []
    varied = [column for column in columns if np.nanstd(column.scores) > 0]
    for column in sorted(varied, key=lambda c: (spread(c), np.nanstd(c.scores))):
        if found := _as_sum(column, items):
            sums.append(found)
        else:
            items.append(column)
    order = {column: place for place, column in enumerate(columns)}
    for found in sums:
        found.parts.sort(key=order.__getitem__)
        found.negative.sort(key=order.__getitem__)
    return sums


def spread(column: Field) -> float:
    """Its range, less the few values at each end that may be slips."""
    low, high = np.nanquantile(column.scores, [0.002, 0.998], method="nearest")
    return float(high - low)


def _as_sum(total: Field, items: list[Field]) -> Sum | None:
    rows = np.flatnonzero(np.isfinite(total.scores))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    if len(items) < 2:
        return None
    x, y = np.column_stack([item.scores[rows] for item in items]), total.scores[rows]
    # A row that lacks a usual item may be prorated. An item that is often blank adds 0.
    scored = np.isfinite(x).any(axis=1)
    usual = np.isnan(x[scored]).sum(axis=0) < 0.1 * scored.sum()
    whole = scored & np.isfinite(x[:, usual]).all(axis=1)
    if whole.sum() < len(items) + 10:
        return None
    x, y = np.nan_to_num(x[whole]), y[whole]
    weights = _weights(x, y)
    rest = y - x @ weights
    constant = float(np.median(rest))
    # A rare item equals any sum of other rare ones on most rows, so the sum must also vary less.
    agrees = (rest == constant).mean() >= max(0.9, 0.5 + 0.5 * (y == np.median(y)).mean())
    if not agrees or np.abs(weights).max() > 1 or np.count_nonzero(weights) < 2:
        return None
    parts = [item for item, weight in zip(items, weights, strict=True) if weight]
    negative = [item for item, weight in zip(items, weights, strict=True) if weight < 0]
    return Sum(total, parts, negative, constant)


def _weights(x: Floats, y: Floats) -> Floats:
    """Least-squares weights to the nearest whole number, refitted without the worst rows."""
    design = np.column_stack([x, np.ones(len(y))])
    error = np.abs(y - design @ np.linalg.lstsq(design, y)[0])
    near = error <= max(np.quantile(error, 0.95), 0.5)
    return np.asarray(np.linalg.lstsq(design[near], y[near])[0][:-1].round())
