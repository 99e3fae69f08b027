"""Harrell's C (Harrell et al. 1982) for counting-process rows, as R's `concordance` gives it."""

import numpy as np

from reassess.arrays import Floats, Ints, Mask, add_by, chunks, run_ends, search_unsorted, sum_by
from reassess.stats.accuracy import Metric
from reassess.stats.risk_sets import RiskSets

_TIE = 1e-10
"""Log risks this close are tied. Rounding error must not decide who ranks higher."""
_WORTH_JOINING = 0.6
"""Rows are copied into stretches only if that leaves under this share of them."""
_BLOCK = 160
"""Ranks at a time. The work for a block grows with the square of this."""


def concordance_with_influence(risk: RiskSets, log_risk: Floats, cluster: Ints) -> Metric:
    """The chance that whoever has an event is ranked above another person at risk that day.

    C = (concordant pairs + tied risks / 2) / pairs. A pair is an event and a row of its stratum
    that is at risk that day with no event. No pair is weighted, so C depends on the pattern of
    censoring. It is NaN if there are no pairs.

    `log_risk` and `cluster` have the shape (rows,). Each cluster's influence (the infinitesimal
    jackknife) gives the standard error, and subtracting the results of two models on the same rows
    gives the paired difference.
    """
    rank, at, times = _ranks(log_risk, log_risk[risk.dead]), risk.dead_at, len(risk.day)
    del log_risk
    first, after, dead = risk.first, risk.after, risk.dead
    ends = _stretch_ends(risk, rank, cluster)
    if ends.mean() < _WORTH_JOINING:
        tails, heads = np.flatnonzero(ends), np.roll(ends, 1)
        first, after, rank, cluster = first[heads], after[tails], rank[tails], cluster[tails]
        dead = np.searchsorted(tails, dead)
    events_below, rows_below, present = _count_pairs(first, after, rank, dead, times)
    deaths, clusters = np.bincount(at, minlength=times), int(cluster.max()) + 1
    earlier = np.append(0.0, np.cumsum(deaths))
    # Events on one day are not compared. Each met all of them, itself too, from both sides.
    agreeing = sum_by(cluster[dead], rows_below - deaths[at], clusters)
    pairs = sum_by(cluster[dead], present[at] - 2 * deaths[at], clusters)
    for rows in chunks(len(rank)):
        met = earlier.take(after[rows]) - earlier.take(first[rows])
        add_by(pairs, cluster[rows], met)
        add_by(agreeing, cluster[rows], met - events_below[rows])
    if not pairs.any():
        return Metric(np.nan, pairs)
    value = agreeing.sum() / pairs.sum()
    return Metric(float(value), (agreeing - value * pairs) / (pairs.sum() / 2))


def _stretch_ends(risk: RiskSets, rank: Ints, cluster: Ints) -> Mask:
    """The last of each run of rows that can count as one, as the rank does not move."""
    ends = run_ends(rank) | run_ends(cluster)
    ends[:-1] |= risk.first[1:] != risk.after[:-1]
    ends[risk.dead] = True
    return ends


def _present(first: Ints, after: Ints, times: int) -> Ints:
    """How many of these rows are at risk at each event time."""
    return np.cumsum(
        np.bincount(first, minlength=times + 1) - np.bincount(after, minlength=times + 1)
    )


def _ranks(values: Floats, of_events: Floats) -> Ints:
    """Twice the number of distinct event risks below each value, and one more if it ties one."""
    ordered = np.sort(of_events)
    apart = np.flatnonzero(np.diff(ordered) > 2 * _TIE)
    lows, highs = ordered[np.append(0, apart + 1)] - _TIE, ordered[np.append(apart, -1)] + _TIE
    return search_unsorted(np.column_stack([lows, highs]).ravel(), values)


def _count_pairs(
    firsts: Ints, afters: Ints, rank: Ints, dead: Ints, times: int
) -> tuple[Floats, Floats, Ints]:
    """Counts the pairs of a row and an event that happens while that row is at risk.

    `dead` lists the rows that end in an event. The result is, for each row, the events below it,
    for each event, the rows below it, and for each time, the rows at risk. Ranks are taken in
    blocks: running totals cover the lower blocks, and a small table of cumulative counts covers
    the pairs within one.
    """
    blocks = int(rank.max()) // _BLOCK + 1
    block = (rank // _BLOCK).astype(np.min_scalar_type(blocks))
    # Single precision holds counts and halves exactly, up to 2**23.
    events_below = np.empty(len(rank), np.float32 if len(dead) < 2**23 else float)
    rows_below = np.empty(len(dead))
    earlier, present = np.zeros((2, times + 1), dtype=np.int64)
    grouped = zip(_by_block(block, blocks), _by_block(block[dead], blocks), strict=True)
    for number, (rows, events) in enumerate(grouped):
        first, after, when = firsts.take(rows), afters.take(rows), afters[dead[events]] - 1
        deaths = np.bincount(when + 1, minlength=times + 1)
        # A time's place is the number of this block's event times that are before it.
        place = np.cumsum(deaths > 0)
        width = int(place[-1]) + 1
        line = (rank.take(rows) - number * _BLOCK) * width
        enters, leaves = line + place.take(first), line + place.take(after)
        event_cell, cells = (
            (rank[dead[events]] - number * _BLOCK) * width + place[when],
            _BLOCK * width,
        )
        table = _below(np.bincount(event_cell + 1, minlength=cells))
        within = table.take(leaves) - table.take(enters)
        events_below[rows] = within + (earlier.take(after) - earlier.take(first))
        moves = np.bincount(enters, minlength=cells) - np.bincount(leaves, minlength=cells)
        rows_below[events] = present[when] + _below(moves)[event_cell]
        earlier += np.cumsum(deaths)
        present += _present(first, after, times)
    return events_below, rows_below, present


def _by_block(block: Ints, blocks: int) -> list[Ints]:
    order = np.argsort(block, kind="stable")
    return np.split(order, np.searchsorted(block[order], np.arange(1, blocks, dtype=block.dtype)))


def _below(counts: Ints) -> Floats:
    """For each rank and place: the count up to that place at lower ranks, and half at its own."""
    so_far = counts.reshape(_BLOCK, -1).cumsum(axis=1)
    return np.asarray(so_far.cumsum(axis=0) - so_far / 2).ravel()
