"""Answers in rows or in words, turned into columns of numbers as a run will turn them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import Ints, row_groups
from reassess.ingest.drafting import words
from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.ids import distinct_ids, row_ids
from reassess.ingest.sources.column import TEXT

_MOST_WORDS = 7


@dataclass(frozen=True)
class Long:
    """The columns of a table with a row for each answer."""

    item: Field
    answer: Field
    form_id: Field | None = None
    joined_on: str | None = None
    """The assessments' header for the form's id, if they are another file."""

    def columns(self, like: Field, form: Ints, wanted: Ints) -> list[Field]:
        """A column for each item. `form` numbers the answers' forms, and `wanted` the rows'."""
        items, answer = self.item.categories, self.answer.column
        values = pd.concat([answer.values, pd.Series([""], dtype=TEXT)], ignore_index=True)
        grid = np.full((len(items.categories) + 1, wanted.max() + 2), len(answer.values))
        grid[items.codes, form] = answer.codes
        return [
            Field(like.sheet, replace(answer, name=name, codes=own[wanted], values=values), True)
            for name, own in zip(items.categories, grid, strict=False)
        ]

    def joined_to(self, forms: Field) -> list[Field]:
        assert self.form_id, "answers in another file have a form id"
        wanted, ids = pd.factorize(row_ids(forms))
        return self.columns(forms, pd.Index(ids).get_indexer(row_ids(self.form_id)), wanted)


def find_long(fields: Sequence[Field], form: Ints) -> Long | None:
    """An item tells apart the rows of a form, and an answer follows from neither of the two."""
    forms, rows = len(np.unique(form)), len(form)
    if rows < 2.5 * forms:
        return None
    private = f"{words.RATER}|{words.NAME}|{words.PERSON_ID}"
    options = [f for f in fields if not f.dates and not f.says(private) and f.distinct <= rows / 5]
    within = {f: row_groups(form, f.column.codes).max() + 1 for f in options}
    items = [f for f in options if within[f] > 0.95 * rows and f.distinct < 8 * rows / forms]
    if not items:
        return None
    item = min(items, key=lambda f: (f.numbers is not None, f.column.values.str.len().mean()))
    answers = [
        f
        for f in options
        if within[f] > 1.2 * forms
        and row_groups(item.column.codes, f.column.codes).max() + 1 > 1.5 * item.distinct
    ]
    answers.sort(key=lambda f: (f.filled.mean() < 0.5, f.numbers is None, f.distinct))
    return Long(item, answers[0]) if answers else None


def find_joined(fields: list[Field], forms: list[Field]) -> Long | None:
    """Whether the first file holds the answers to the second, which has a dated row for a form."""
    rows = len(forms[0].filled)
    if len(fields[0].filled) < 2 * rows or not any(f.dates for f in forms):
        return None
    pairs = [
        (len(distinct_ids(own) & distinct_ids(key)) / own.distinct, own, key)
        for key in forms
        if key.distinct > 0.95 * rows and not key.dates
        for own in fields
        if 0.3 * rows < own.distinct < 2 * rows and not own.dates
    ]
    if not pairs or (best := max(pairs, key=lambda pair: pair[0]))[0] < 0.8:
        return None
    _, own, key = best
    # A person's rows are spread over months, and a form's are not.
    days = [pd.Series(f.days).groupby(own.column.codes).std().median() for f in fields if f.dates]
    if any(spread > 7 for spread in days):
        return None
    long = find_long([f for f in fields if f is not own], own.column.codes)
    return long and replace(long, form_id=own, joined_on=key.name)


def with_scores(fields: list[Field]) -> list[Field]:
    """The columns, with those that are numbered answers, or items in words, read as numbers."""
    read = {f: replace(f, worded={}) for f in fields if f.numbers is None and f.kinds}
    worded = [f for f, own in read.items() if own.numbers is None and len(f.kinds) <= _MOST_WORDS]
    uses = Counter(word for f in worded for word in _answers(f))
    groups: dict[str, list[Field]] = {}
    for column in filter(_answers, worded):
        groups.setdefault(max(_answers(column), key=lambda w: (uses[w], w)), []).append(column)
    totals = [f for f in fields if f.numbers is not None and f.distinct > 3]
    for group in (group for group in groups.values() if len(group) > 2):
        said = sorted({word for f in group for word in _answers(f)})
        scores = _from_total(group, said, totals) or words.ranks(said)
        read |= {f: replace(f, worded=scores) for f in group}
    return [read[f] if f in read and read[f].numbers is not None else f for f in fields]


def _answers(column: Field) -> list[str]:
    return [word for word in column.kinds if not words.says(word, words.NOT_APPLICABLE)]


def _from_total(items: list[Field], said: list[str], totals: list[Field]) -> dict[str, float]:
    """Each word's score, if some column is the sum of those scores on nine rows in ten."""
    written = np.array([f.written for f in items])
    counts = np.column_stack([(written == word).sum(axis=0) for word in said])
    for total in totals:
        rows = np.isfinite(total.scores) & counts.any(axis=1)
        if rows.sum() > 5 * len(said):
            scores = np.linalg.lstsq(counts[rows], total.scores[rows])[0].round().astype(int)
            if (counts[rows] @ scores == total.scores[rows]).mean() > 0.9:
                return dict(zip(said, scores.tolist(), strict=True))
    return {}
