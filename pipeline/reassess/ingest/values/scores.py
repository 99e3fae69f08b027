"""Scores that are written as numbers, as numbered answers, or in words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reassess.arrays import Floats
from reassess.ingest.sources.column import Column, flags, without_decimals, without_wording
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.numbers import Numbers, read_numbers
from reassess_schema.study.settings import label_key

_DOES_NOT_APPLY = r"(?i)(not applicable|does not apply|n[/.]?a)\b.*"


def read_scores(
    sheet: Sheet,
    column: Column,
    possible: tuple[float, float] | None,
    words: Mapping[str, float],
    not_applicable: Sequence[str | float] = (),
) -> Numbers:
    """`words` gives the score of each answer that it lists. What does not apply is blank."""
    column, worded = _worded(column, words)
    text = column.values.where(column.blank(sheet.source.missing), without_wording(column.values))
    skipped = column.among(not_applicable) | replace(column, values=text).among(not_applicable)
    skipped |= flags(text.str.fullmatch(_DOES_NOT_APPLY))
    listed = ~np.isnan(worded)
    numbers = read_numbers(sheet, replace(column, values=text.mask(skipped | listed, "")), possible)
    listed = listed[column.codes]
    return Numbers(np.where(listed, worded[column.codes], numbers.value), numbers.blank & ~listed)


def read_words(sheet: Sheet, column: Column, words: Mapping[str, float]) -> Numbers:
    """Nothing but these words is readable. A level called 2 need not be the second."""
    column, worded = _worded(column, words)
    blank = column.blank(sheet.source.missing) & np.isnan(worded)
    return Numbers(worded[column.codes], blank[column.codes])


def _worded(column: Column, words: Mapping[str, float]) -> tuple[Column, Floats]:
    """Each distinct value's score, or NaN. Where value labels are the words, they replace codes."""
    if not (scores := {label_key(word): score for word, score in words.items()}):
        return column, np.full(len(column.values), np.nan)
    if scores.keys() & {*map(label_key, column.labels.values())}:
        column = replace(column, values=column.shown, labels={})
    keys = map(label_key, without_decimals(column.values))
    return column, np.array([scores.get(key, np.nan) for key in keys], dtype=float)
