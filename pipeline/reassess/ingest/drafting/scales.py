"""The scales that a file of assessments holds."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reassess.arrays import Floats
from reassess.ingest.drafting import words
from reassess.ingest.drafting.answers import with_scores
from reassess.ingest.drafting.fields import Field, missing_codes
from reassess.ingest.drafting.sums import Sum, find_sums, spread
from reassess.ingest.drafting.survey import Found
from reassess_schema.study.presets import PRESETS

_LEAST_ITEMS = 5
_WIDEST_ITEM = 6


@dataclass(eq=False)
class Guess:
    found: Found
    column: Field | None
    values: Floats
    """Its totals, as they are written."""
    instrument: str | None = None
    items: list[Field] = field(default_factory=list)
    subtracted: list[Field] = field(default_factory=list)
    reversed: list[Field] = field(default_factory=list)
    subtotals: list[Field] = field(default_factory=list)
    once_each: bool = False
    """Nearly everyone has just one score."""

    @property
    def own_label(self) -> str:
        """What its instrument or its header calls it, less words such as "total"."""
        stems = {item.name.rstrip("0123456789") for item in self.items}
        header = self.column.name if self.column else stems.pop() if len(stems) == 1 else ""
        said = words.plain(self.instrument or header)
        return re.sub(rf"{words.TOTAL}|\b(items?|q)\b", "", said).strip()

    @property
    def label(self) -> str:
        return self.own_label or words.plain(self.found.name)

    @property
    def seen(self) -> tuple[float, float]:
        """Its range, less a stray such as 250 for 25, which a run must then report."""
        low, high = np.nanquantile(self.real, [0.005, 0.995])
        near = self.real[np.abs(self.real - (low + high) / 2) <= 1.5 * max(high - low, 1)]
        return float(np.floor(near.min())), float(np.ceil(near.max()))

    @property
    def real(self) -> Floats:
        """Its totals, less the codes for no score."""
        return self.values[~np.isin(self.values, missing_codes(self.values))]

    @cached_property
    def preset(self) -> str | None:
        return next((name for name in PRESETS if self._is(name)), None)

    def _is(self, name: str) -> bool:
        """Whether the name agrees with the preset's, and so does the item count or the range."""
        preset, label = PRESETS[name], _letters(re.sub(words.TOTAL, "", self.label))
        in_full = label == _letters(name)
        if not in_full and label != re.sub(r"\d.*", "", _letters(name)):
            return False
        if self.items:
            if self.column and (self.reversed or len(self.subtracted) != preset.subtracted_items):
                return False
            values = np.concatenate([item.scores for item in self.items])
            return len(self.items) == preset.items and _within(values, preset.item_range)
        if not preset.total or not _within(self.real, preset.total):
            return False
        # "Stable" is also a part of DRAOR, which reaches less than half as high.
        nearby = [self.found.name, *(column.name for column in self.found.fields)]
        high = float(np.nanquantile(self.real, 0.99)) > preset.total[1] / 2
        return in_full or (high and not words.any_says(nearby, "draor"))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _within(values: Floats, ends: tuple[float, float] | None) -> bool:
    """Whether all but a few slips are inside the range."""
    outside = ((values < ends[0]) | (values > ends[1])).sum() if ends else 0
    return bool(outside <= 0.01 * np.isfinite(values).sum())


def _measures(fields: list[Field]) -> list[Field]:
    """The columns of numbers that are not ids, counters or the like."""
    named = f"{words.NOT_A_SCORE}|{words.RATER}|{words.INSTRUMENT}"
    return [
        f
        for f in fields
        if f.numbers is not None
        and (f.long or f.says(words.TOTAL) or not f.says(named) or _like_an_item(f))
        and not _is_counter(f, f.numbers[np.isfinite(f.numbers)])
    ]


def _like_an_item(column: Field) -> bool:
    return spread(column) <= _WIDEST_ITEM and len(np.unique(column.scores)) <= 2 * _WIDEST_ITEM


def _is_counter(column: Field, values: Floats) -> bool:
    whole = bool((values == values.round()).all())
    distinct = len(np.unique(values))
    unique = whole and len(values) >= 30 and distinct > 0.9 * len(values)
    an_id = column.says(r"\b(id|key|ref|seq)$") and (distinct > 7 or distinct == len(values))
    return unique or an_id or bool(np.median(values) >= 20_000)


def guess_scales(found: Found, fields: list[Field]) -> list[Guess]:
    fields = with_scores([f for f in fields if f.filled.any() and not f.says(words.FORM_STATUS)])
    columns = _measures(fields)
    sums = find_sums(columns)
    whole = [s for s in sums if not any({*s.parts} < {*other.parts} for other in sums)]
    guesses = [_from_sum(found, total, sums, columns) for total in whole]
    summed = {column for total in sums for column in (total.total, *total.parts)}
    free = [column for column in columns if column not in summed]
    batteries = _batteries(found, free)
    free = [column for column in free if not any(column in own for own in batteries)]
    totals = [column for column in free if column.says(words.SCORE)]
    if sum(map(_like_an_item, totals)) >= _LEAST_ITEMS:
        totals = [column for column in totals if not _like_an_item(column)]
    if not guesses and not totals and not batteries:
        totals = free if len(free) == 1 else [c for c in free if not _like_an_item(c)]
        totals = totals or _in_words(fields)
    # A level is a scale only where there is no other.
    scores = [c for c in totals if c.says(words.TOTAL) or not c.says(words.LEVEL)]
    totals = scores if scores or guesses or batteries else totals
    guesses += [Guess(found, c, c.numbers) for c in totals if c.numbers is not None]
    return guesses or [
        Guess(found, None, np.nansum([item.scores for item in own], axis=0), items=own)
        for own in batteries
    ]


def _batteries(found: Found, columns: list[Field]) -> list[list[Field]]:
    """Sets of items with no total: numbered alike, or else all of the answers in rows or words."""
    stubs = [{f.name for f in own} for own in found.waves.values()]
    numbered = [[f for f in columns if f.name in own] for own in stubs]
    answers = [f for f in columns if (f.long or f.worded is not None) and not f.says(words.LEVEL)]
    answers = [f for f in answers if not f.says(r"\btotal")]
    return [own for own in numbered if len(own) >= _LEAST_ITEMS] or [answers] * (len(answers) > 2)


def _in_words(fields: list[Field]) -> list[Field]:
    """The first column of scores such as LOW, MOD and HIGH."""
    ranked = (replace(f, worded=words.ranks(f.kinds)) for f in fields)
    return [f for f in ranked if f.worded and (len(f.kinds) > 2 or f.says(words.SCORE))][:1]


def _from_sum(found: Found, total: Sum, sums: list[Sum], columns: list[Field]) -> Guess:
    values = total.total.scores if total.total.numbers is None else total.total.numbers
    guess = Guess(found, total.total, values)
    guess.subtotals = [s.total for s in sums if {*s.parts} < {*total.parts}]
    if not all(map(_like_an_item, total.parts)):
        guess.subtotals += total.parts
        return guess
    # An item that nobody has scored on yet cannot be found, and would be missed from later sums.
    if any(np.nanmax(np.abs(column.scores)) == 0 for column in columns):
        return guess
    if total.constant == 0:
        guess.items, guess.subtracted = total.parts, total.negative
    elif total.constant == len(total.negative) * sum(item_range(total.parts)):
        guess.items, guess.reversed = total.parts, total.negative
    return guess


def item_range(items: list[Field]) -> tuple[float, float]:
    """The lowest and highest scores, less any so rare and so far out that they are slips."""
    values = np.concatenate([item.scores for item in items])
    low, high = np.nanquantile(values, [0.002, 0.998], method="nearest")
    near = values[(values >= low - 1) & (values <= high + 1)]
    return float(near.min()), float(near.max())
