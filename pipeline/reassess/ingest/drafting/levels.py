"""The agency's own levels: the categories that follow the score, before and after overrides."""

import numpy as np
import pandas as pd

from reassess.ingest.drafting import words
from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.scales import Guess
from reassess.ingest.drafting.tables import Table

_MOST_LEVELS = 10


def add_levels(table: Table, scales: list[Guess]) -> list[str]:
    """Names the table's columns of levels, and returns the levels from lowest to highest."""
    found = table.found
    used = {f.name for s in scales for f in (s.column, *s.items, *s.subtotals) if f}
    score = _standard_score(table, scales)
    fit = {
        f: _explained(f, score)
        for f in found.others
        if 0 < len(f.kinds) <= _MOST_LEVELS and f.name not in used and not f.long
        if f.says(words.LEVEL) or ((f.numbers is None or f.worded) and not f.says(words.PRIVATE))
    }
    options = [f for f in fit if fit[f] > (0.15 if _like_levels(f) else 0.5)]
    if not options:
        return []
    best = max(options, key=lambda f: (f.filled.mean() > 0.5, not f.says(words.FINAL), fit[f]))
    alike = [f for f in fit if f is not best and {*f.kinds} & {*best.kinds}]
    finals = [f for f in alike if f.says(words.FINAL) or (f.written == best.written).mean() > 0.6]
    final = max(finals, key=lambda f: (f.says(words.FINAL), f.filled.sum()), default=None)
    table.offer("final_level" if not final and best.says(words.FINAL) else "calculated_level", best)
    if final:
        # An override's column is often blank wherever the calculated level stands.
        sparse = (best.filled & ~final.filled).mean() > 0.2
        table.roles["final_level"] = [final, best] if sparse else [final]
    return _in_order([best, *filter(None, [final])], score)


def _like_levels(column: Field) -> bool:
    ordered = words.ranks(column.kinds) or words.numerals(column.kinds)
    return column.says(words.LEVEL) or len(ordered) > 2


def _standard_score(table: Table, scales: list[Guess]) -> pd.Series:
    """Each row's score on its own scale, in SDs, with the riskier end high."""
    score = pd.Series(np.nan, table.found.sheet.rows)
    for scale in sorted(scales, key=lambda s: -np.nanstd(s.real)):
        own = pd.Series(scale.values, scale.found.sheet.rows)
        own = own[own.isin(scale.real)]
        sign = -1 if words.says(scale.label, words.PROTECTIVE) else 1
        score = score.fillna(sign * (own - own.mean()) / own.std())
    return score.reset_index(drop=True)


def _explained(column: Field, score: pd.Series) -> float:
    """The share of the score's variance that lies between the column's categories."""
    own = score[column.filled]
    means = own.groupby(column.categories.codes[column.filled]).transform("mean")
    return float(means.var() / own.var()) if own.var() > 0 else 0.0


def _in_order(columns: list[Field], score: pd.Series) -> list[str]:
    """By their numerals or words, or else by mean score. In some agencies level 1 is the top."""
    means: dict[str, float] = {}
    for column in columns:
        own = score.groupby(column.categories, observed=True).mean()
        means |= {k: v for k, v in own.items() if k.lower() not in map(str.lower, means)}
    rank = words.numerals(means) or words.ranks(means) or means
    levels = sorted(means, key=lambda level: (rank[level], means[level]))
    half = len(levels) // 2
    falling = sum(means[k] for k in levels[:half]) > sum(means[k] for k in levels[-half:])
    return levels[::-1] if falling and not words.ranks(means) else levels
