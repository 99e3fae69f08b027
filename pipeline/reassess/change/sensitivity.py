"""The classical index under other choices: of index, of reliability and of reassessment."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask, mostly_whole, run_heads, run_starts
from reassess.change.indices import (
    CATEGORIES,
    METHODS,
    Pairs,
    flagged_by_chance,
)
from reassess.change.summary import FirstToLast
from reassess.cohort import Scores
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.change.categories import ChangeCategory

_RELIABILITIES = (0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
_MOST_LOOKS = 10


def by_method(change: FirstToLast) -> pd.DataFrame:
    """The number in each category under every reliable change index."""
    if not (pairs := change.judged):
        return pd.DataFrame()
    lines = [{"method": name} | line for name in METHODS for line in _counts(change, name, pairs)]
    return pd.DataFrame(lines)


def by_reliability(change: FirstToLast) -> pd.DataFrame:
    """The number in each category if the scale's reliability were each of several values."""
    sd, lines = change.measurement.sd, []
    for reliability in _RELIABILITIES if sd > 0 else ():
        sem = sd * np.sqrt(1 - reliability)
        pairs = replace(change.pairs(sem), reliability=reliability)
        lines += [
            {"reliability": reliability, "sem": sem} | line
            for line in _counts(change, change.scale.change_method, pairs)
        ]
    return pd.DataFrame(lines)


def _counts(change: FirstToLast, method: str, pairs: Pairs) -> Iterator[dict[str, int]]:
    """The counts by category under one index, or nothing where that index is undefined."""
    with suppress(NotEstimableError):
        if len(pairs.first):
            _, category = METHODS[method].classify(pairs, change.scale.direction)
            yield _tally_categories(change.person, category)


def by_look(scores: Scores, category: Ints, person: Ints) -> pd.DataFrame:
    """Categories at the first, second and later reassessments, beside the rate of false alarms."""
    heads = run_heads(scores.episode)
    look = np.arange(len(scores)) - heads
    flags = np.cumsum(category != CATEGORIES.index(ChangeCategory.UNCHANGED))
    ever, whose = flags > flags[heads], person[scores.episode]
    return pd.DataFrame(
        {"reassessment": n, "episodes": int((look == n).sum())}
        | _tally_categories(whose[look == n], category[look == n])
        | _tally(whose, {"ever_flagged": ever & (look == n)})
        | {"chance_ever_flagged": flagged_by_chance(n)}
        for n in range(1, min(look.max(initial=0), _MOST_LOOKS) + 1)
    )


def first_against_last(change: FirstToLast) -> pd.DataFrame:
    """First against last scores on a grid, coarser for fewer people."""
    pairs, scale = change.pairs(1.0), change.scale
    if not len(pairs.first):
        return pd.DataFrame()
    bins = int(np.clip(np.sqrt(len(pairs.first) / 15), 2, 14))
    low, high = scale.min, scale.max
    if mostly_whole(pairs.first):
        # Whole scores need bins of whole width, or some would hold more values than others.
        low, width = low - 0.5, np.ceil((high - low + 1) / bins)
    else:
        width = (high - low) / bins * (1 + 1e-12)
    corners = [low + (scores - low) // width * width for scores in (pairs.first, pairs.last)]
    cells = pd.Series(change.person).groupby(corners).agg(people="size", distinct_people="nunique")
    table = cells.rename_axis(["first_from", "last_from"]).reset_index()
    table.insert(2, "width", width)
    return table


def _tally(person: Ints, groups: Mapping[str, Mask]) -> dict[str, int]:
    """The number of episodes in each group, and of different people as `distinct_NAME`.

    `person` is sorted, and it and each mask have an entry for each episode.
    """
    counts = {name: int(group.sum()) for name, group in groups.items()}
    return counts | {f"distinct_{n}": int(run_starts(person[g]).sum()) for n, g in groups.items()}


def _tally_categories(person: Ints, category: Ints) -> dict[str, int]:
    return _tally(person, {name: category == i for i, name in enumerate(CATEGORIES)})
