"""The column that says which tool, or which version of one, each row is."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.ingest.drafting import words
from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.scales import Guess, guess_scales
from reassess.ingest.drafting.survey import Found

_MOST_INSTRUMENTS = 12
_NAMED = rf"^({words.KNOWN_SCALE})\W*\w+$|{words.VERSION}"


def find_instrument(found: Found, date: Field) -> Field | None:
    options = [f for f in found.others if 0 < len(f.kinds) <= _MOST_INSTRUMENTS and not f.long]
    several = [f for f in options if len(f.kinds) > 1]
    texts = [f for f in several if f.numbers is None and not f.says(words.NAME)]
    # An "assessment type" is as often initial or review.
    headed = [f for f in options if f.says(words.INSTRUMENT)]
    headed = [f for f in headed if not all(words.says(k, words.OCCASION) for k in f.kinds)]
    evidence = (
        (f for f in texts if words.any_says(f.kinds, _NAMED)),
        (f for f in headed if f in several),
        (f for f in texts if _splits_days(found, date, f) or _splits_scores(found, f)),
        iter(headed),
    )
    return next((f for columns in evidence for f in columns), None)


def _splits_days(found: Found, date: Field, column: Field) -> bool:
    """Whether people mostly have several rows a day, which this column tells apart."""
    codes = [found.person.column.codes, date.column.codes, column.categories.codes]
    rows = pd.DataFrame(dict(enumerate(codes)))
    crowded, left = rows.duplicated([0, 1], keep=False).mean(), rows.duplicated().mean()
    # An officer sees few of the people, and their name must not become a scale's.
    reach = found.holders(column).median() / len(found.people)
    return bool(crowded > 0.5 and left < 0.05 and reach > 0.5)


def _splits_scores(found: Found, column: Field) -> bool:
    """Whether its values have items of their own, or totals that start alike and end far apart."""
    if column.says(words.LEVEL) or column.categories.value_counts().min() < 30:
        return False

    def grouped(values: object) -> pd.api.typing.SeriesGroupBy:
        return pd.Series(values).groupby(column.categories, observed=True)

    scored = [f for f in found.others if f.long or f.numbers is not None]
    shares = [grouped(f.filled).mean() for f in scored]
    if sum(own.min() < 0.02 and own.max() > 0.9 for own in shares) > 2:
        return True
    totals = [grouped(f.scores) for f in scored if f.says(words.TOTAL)]
    return any(
        own.quantile(0.98).max() > 1.6 * own.quantile(0.98).min() > 0
        and own.quantile(0.05).max() <= own.quantile(0.9).min()
        and own.std().max() > 1.5 * own.std().min()
        for own in totals
        if column.filled.mean() > 0.95 and not words.ranks(column.kinds)
    )


def scales_by_instrument(found: Found, instrument: Field | None) -> list[Guess]:
    """Each instrument's rows are looked at by themselves, since its items and range are its own."""
    if instrument is None:
        return guess_scales(found, found.others)
    guesses = []
    for code, name in enumerate(instrument.categories.categories):
        part = found.where(np.asarray(instrument.categories.codes == code))
        own = guess_scales(part, [f for f in part.others if f.name != instrument.name])
        if len(instrument.kinds) == 1 and all(guess.own_label for guess in own):
            return own
        if own:
            best = min(own, key=lambda guess: (not guess.items, bool(guess.own_label)))
            guesses.append(replace(best, instrument=name))
    return sorted(guesses, key=lambda guess: -len(guess.values))
