"""Numbers, with the decimal mark settled for a whole column."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Mask
from reassess.ingest.sources.column import Column, cell_text, flags
from reassess.ingest.sources.sheet import Sheet
from reassess_schema.errors import InputError

_PLAIN = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_DECIMAL = {".": r"[+-]?[\d,]*\.\d+([eE][+-]?\d+)?", ",": r"[+-]?[\d.]*,\d+([eE][+-]?\d+)?"}
_GROUPED = {
    ".": r"[+-]?[1-9]\d{0,2}(\.\d{3})+",
    ",": r"[+-]?[1-9]\d{0,2}(,\d{3})+",
}


@dataclass(frozen=True)
class Numbers:
    value: Floats
    """NaN where blank or unreadable."""
    blank: Mask

    @property
    def unreadable(self) -> Mask:
        return np.isnan(self.value) & ~self.blank


def read_numbers(
    sheet: Sheet, column: Column, possible: tuple[float, float] | None = None
) -> Numbers:
    """The column as numbers. `possible` is the range of real values, by default the range seen."""
    blank = column.blank(sheet.source.missing)
    text = column.values.str.replace("−", "-").mask(blank, "")
    if flags(text.str.contains("[.,]")).any():
        text = _with_full_stops(sheet, column, text)
    readable = flags(text.str.fullmatch(_PLAIN))
    value = np.full(len(text), np.nan)
    value[readable] = text[readable].to_numpy(dtype=object).astype(float)
    value[np.isinf(value)] = np.nan
    real = value[~np.isnan(value)]
    if possible or len(real):
        _check_codes(sheet, column, *(possible or (real.min(), real.max())))
    return Numbers(value[column.codes], blank[column.codes])


def _with_full_stops(sheet: Sheet, column: Column, text: pd.Series) -> pd.Series:
    """With a full stop for the decimal mark, and nothing between thousands."""
    mark = sheet.source.decimal or _decimal_mark(sheet, column, text)
    other = "," if mark == "." else "."
    grouped = text.str.fullmatch(rf"{_GROUPED[other]}(\{mark}\d+)?")
    if mark == "," and column.stored_as_numbers:
        grouped &= text.str.contains(",")
    text = text.mask(grouped, text.str.replace(other, ""))
    return text.str.replace(",", ".") if mark == "," else text


def _check_codes(sheet: Sheet, column: Column, low: float, high: float) -> None:
    """Refuses a missing code that is also a real value of this column.

    A 9 that means "no answer" in the items must not blank the totals of 9.
    """
    for code in sheet.source.missing or []:
        text = cell_text(code)
        inside = re.fullmatch(_PLAIN, text) and low <= float(text) <= high
        if inside and (rows := column.among([code])[column.codes]).any():
            raise InputError(
                f"{sheet.where(column, rows)}: the missing code {text} could also be a real value "
                "here. Take it out of missing. Under each table, list it for the columns in which "
                f'it does mean "no value", as missing_in = {{ "Your Header" = [{text}] }}.'
            )


def _decimal_mark(sheet: Sheet, column: Column, text: pd.Series) -> str:
    either = {mark: flags(text.str.fullmatch(_GROUPED[mark])) for mark in ".,"}
    sure = {
        mark: column.frequency()[flags(text.str.fullmatch(_DECIMAL[mark])) & ~either[mark]].sum()
        for mark in ".,"
    }
    if any(sure.values()):
        return max(sure, key=lambda mark: sure[mark])
    doubtful = either[","] if column.stored_as_numbers else either[","] | either["."]
    if doubtful[column.codes].any():
        raise InputError(
            f"{sheet.where(column, doubtful[column.codes])}: numbers like 1,234 or 1.234 read "
            'both as a fraction and as thousands. Set decimal = "." or "," under [data].'
        )
    return "."
