"""Times that are not in days, such as months and years, which must never pass for days."""

import datetime as dt
import re

import numpy as np
import pandas as pd

from reassess.ingest.limits import FOLLOW_UP_DAYS
from reassess.ingest.sources.column import Column, flags, without_decimals
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.date_text import ROUNDING_ERROR
from reassess_schema.errors import InputError

_YEAR, _MONTH, _DAY = r"(19|20)\d\d", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_NAME = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PART = r"(m|q|w|wk|h)"
_BARE_YEAR = rf"{_YEAR}([.,]\d+)?"
_NO_DAY = "|".join(
    [
        rf"{_YEAR}{_MONTH}|{_MONTH}{_YEAR}",
        rf"{_YEAR}[-/ ]\d\d?|\d\d?[-/. ]{_YEAR}|{_YEAR}[-/]{_YEAR}|\d\d?/\d\d",
        rf"{_NAME}[-/., ']*(\d\d|{_YEAR})|(\d\d|{_YEAR})[-/. ]*{_NAME}",
        rf"{_YEAR}[-/ ]?{_PART}\d\d?|({_PART}\d\d?|\d\d? ?{_PART})[-/ ]*{_YEAR}",
    ]
)
_SHORT_MONTH = rf"(\d|1[0-2]){_YEAR}"
"""March 2020 as 32020, which is also a serial."""
_PACKED_DATE = (
    rf"\d\d{_MONTH}{_DAY}",
    rf"{_YEAR}[0-3]\d\d",
)
_UNIT_IN_HEADER = r"(?i)(?!.*(day|\d)).*(months|years|(\b|_)(month|year|yrs|mths)(\b|_))"


def check_has_days(sheet: Sheet, column: Column, time: str) -> None:
    """Refuses a column of weeks, months, quarters or years, or of dates packed into numbers."""
    values, rows = _written(sheet, column)
    if values.empty:
        return
    where = f"{sheet.label}, column {column.name!r}"
    if column.coarser_than_days or _are_months(values) or _are_years(values, rows, time):
        raise InputError(
            f"{where}: these dates have no day, only a week, month, quarter or year. The order "
            "of assessments and events cannot be told from them. Export full dates, like "
            "2020-03-31."
        )
    if time == "days" and _packed(values):
        raise InputError(
            f"{where}: these are dates packed into numbers, not day numbers. Export them like "
            '2020-03-31, and remove time = "days".'
        )
    if time == "days" and _counts_longer_units(column.name, values):
        raise InputError(
            f"{where}: by its header and its values, this column counts months or years. Export "
            "dates or counts of days. If it does count days, rename it."
        )


def could_count_days(sheet: Sheet, column: Column) -> bool:
    """Whether the column holds whole numbers that nothing shows to be other than day numbers."""
    values, _ = _written(sheet, column)
    numbers = _numbers(values)
    whole = numbers[np.abs(numbers - np.round(numbers)) < ROUNDING_ERROR]
    if len(whole) <= 0.9 * len(values) or _packed(values):
        return False
    low, high = np.quantile(whole, [0.1, 0.9])
    plausible = high - low < FOLLOW_UP_DAYS and high < 10**7
    return bool(plausible) and not _counts_longer_units(column.name, values)


def _written(sheet: Sheet, column: Column) -> tuple[pd.Series, int]:
    """The distinct values that rows hold, in lower case, and the number of those rows."""
    rows = column.frequency() * ~column.blank(sheet.source.missing)
    held = np.flatnonzero(rows)
    # Timestamps can be millions of distinct values, and an even spread of them tells as much.
    values = without_decimals(column.values.take(held[:: len(held) // 20_000 + 1]).str.lower())
    # Placeholders would hide what kind the other values are.
    return values[~flags(values.str.fullmatch(r"0+|9{4}.*"))].drop_duplicates(), int(rows.sum())


def _nearly_all(values: pd.Series, pattern: str) -> bool:
    return bool(flags(values.str.fullmatch(f"(?:{pattern})")).mean() >= 0.9)


def _are_months(values: pd.Series) -> bool:
    """Whether these are months, or else weeks or quarters."""
    # Serials and day numbers that lie close together share their first digit.
    short = _nearly_all(values, _SHORT_MONTH) and values.str[:-4].nunique() > 2
    return short or _nearly_all(values, _NO_DAY)


def _are_years(values: pd.Series, rows: int, time: str) -> bool:
    if not _nearly_all(values, _BARE_YEAR):
        return False
    # Day numbers could look like years by chance, if they are few or stray from recent years.
    low, high = np.nanquantile(_numbers(values), [0.1, 0.9])
    return time == "dates" or (rows >= 5 and 1950 <= low < high <= dt.date.today().year + 25)


def _packed(values: pd.Series) -> bool:
    """Whether these are YYMMDD, or a year and a day of the year."""
    return len(values) >= 10 and any(_nearly_all(values, pattern) for pattern in _PACKED_DATE)


def _counts_longer_units(header: str, values: pd.Series) -> bool:
    return bool(re.match(_UNIT_IN_HEADER, header) and (_numbers(values) < 1000).all())


def _numbers(values: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(values.str.replace(",", ".").astype(object), errors="coerce")
    return np.asarray(numbers.where(np.isfinite(numbers.astype(float))), dtype=float)
