"""What one column holds: dates, numbers or categories."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reassess.arrays import Floats, Mask
from reassess.ingest.drafting import words
from reassess.ingest.sources.column import Column
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import read_categories
from reassess.ingest.values.dates import Times, read_times
from reassess.ingest.values.numbers import read_numbers
from reassess.ingest.values.scores import read_scores
from reassess_schema.errors import InputError

_MOST_KINDS = 60
_CODES = [-1, -9, -99, -999, 9, 88, 98, 99, 888, 999, 9999]


@dataclass(frozen=True, eq=False)
class Field:
    sheet: Sheet
    column: Column
    long: bool = False
    """It is one item of a table with a row for each answer."""
    worded: dict[str, float] | None = None
    """The score of each word, if it is read as answers. Numbered answers need no entry."""

    @property
    def name(self) -> str:
        return self.column.name

    def says(self, pattern: str) -> bool:
        return words.says(self.name, pattern)

    @cached_property
    def filled(self) -> Mask:
        return np.asarray(~self.column.blank(None)[self.column.codes])

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.column.frequency()))

    @cached_property
    def numbers(self) -> Floats | None:
        """Each row's number or NaN, if nearly all its values are numbers."""
        try:
            if self.worded is None:
                read = read_numbers(self.sheet, self.column)
            else:
                read = read_scores(self.sheet, self.column, None, self.worded)
        except InputError:
            return None
        return read.value if np.isfinite(read.value).sum() > 9 * read.unreadable.sum() else None

    @cached_property
    def scores(self) -> Floats:
        """Its numbers, with NaN for what look like codes for no score."""
        values = np.full(len(self.filled), np.nan) if self.numbers is None else self.numbers
        return np.where(np.isin(values, missing_codes(values)), np.nan, values)

    @cached_property
    def dates(self) -> Times | None:
        """Its dates, if most values are dates. A plain number needs a header that says so."""
        if self.numbers is not None:
            middle = np.nanmedian(self.numbers)
            if middle < 19_000_000 and not (middle > 20_000 and self.says(words.DAY_NUMBER)):
                return None
        times = self._read(None) or self._read("dmy") or self._read("mdy")
        enough = times and (times.known | times.placeholder).sum() > 2 * times.unreadable.sum()
        return times if enough else None

    @property
    def reads_both_ways(self) -> bool:
        return self.dates is not None and self._read(None) is None

    def _read(self, order: str | None) -> Times | None:
        source = self.sheet.source.model_copy(update={"date_order": order})
        try:
            return read_times(replace(self.sheet, source=source), self.column, "dates")
        except InputError:
            return None

    @cached_property
    def days(self) -> Floats:
        """Each row's day, from a date or a day number. NaN where there is none."""
        if self.dates:
            return np.where(self.dates.known, self.dates.day, np.nan)
        return np.full(len(self.filled), np.nan) if self.numbers is None else self.numbers

    @property
    def share_dated(self) -> float:
        return float(np.isfinite(self.days).mean())

    @property
    def middle_day(self) -> float:
        return float(np.nanmedian(self.days)) if self.share_dated else np.nan

    @cached_property
    def categories(self) -> pd.Categorical:
        return read_categories(self.sheet, self.column)

    @cached_property
    def kinds(self) -> list[str]:
        """Its categories in lower case. Empty if they may be names or free text."""
        names = [name.lower() for name in self.categories.categories]
        rows = int(self.filled.sum())
        many = len(names) > min(_MOST_KINDS, max(rows / 2, 8))
        wordy = any(len(name.split()) > 6 for name in names)
        return [] if many or wordy or self.dates or self.says(words.RATER) else names

    @property
    def written(self) -> NDArray[np.str_]:
        """Each row's kind, or "" where it is blank."""
        return np.asarray(np.array([*self.kinds, ""])[self.categories.codes])


def missing_codes(values: Floats) -> list[float]:
    """Customary codes that lie well outside the other values."""
    values = values[np.isfinite(values)]
    coded = np.isin(values, _CODES)
    if coded.all():
        return []
    low, high = values[~coded].min(), values[~coded].max()
    above = 8 if high <= 4 and len(values) >= 30 else max(1.5 * high + 5, 9)
    return [
        float(code)
        for code in np.unique(values[coded])
        if code > above or (code < min(low, 0) and (low >= 0 or code < -1))
    ]


def in_order(first: Field, second: Field) -> bool:
    """Whether the second time is seldom before the first."""
    gap = second.days - first.days
    return bool((gap < 0).sum() <= 0.1 * np.isfinite(gap).sum())
