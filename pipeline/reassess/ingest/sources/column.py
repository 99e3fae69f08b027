"""A column from any source, as text.

Every source ends up here, so one set of parsers reads them all. Each distinct value is held,
and parsed, once.
"""

import datetime as dt
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CellError

from reassess.arrays import Ints, Mask

TEXT = pd.StringDtype("pyarrow")
_NO_VALUE = ["", "na", "n/a", "#n/a", "nan", "nat", "<na>", ".", "-"]
_NO_VALUE += ["null", "(null)", "<null>", "[null]", "#null!", "\\n"]
_UNSEEN = r"[\x{200b}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2060}\x{2066}-\x{2069}\x{feff}]"
"""Marks of no width, which Windows and web pages put into dates and ids."""
_NUMBERED = r"^\(?(-?\d+(?:[.,]\d+)?)(?: ?[-–—=:)]|\. ) ?\pL.*$|^\pL\D*\((-?\d+(?:[.,]\d+)?)\)$"


@dataclass(frozen=True)
class Column:
    name: str
    codes: Ints
    """For each row, its position in `values`."""
    values: pd.Series
    stored_as_numbers: bool = False
    """The source knew these were numbers, so a full stop is a decimal mark."""
    labels: Mapping[str, str] = field(default_factory=dict)
    coarser_than_days: bool = False
    """The source declares that these are weeks, months, quarters or years."""
    zone_unknown: bool = False
    """The source keeps moments without their local zone, so the offset shown is arbitrary."""

    @classmethod
    def of(cls, name: str, cells: Any, labels: Mapping[Any, str] | None = None) -> "Column":
        """From an Arrow array of text, or a pandas Series of anything."""
        numbers = False
        if isinstance(cells, pd.Series):
            codes, found = pd.factorize(hashable(cells), use_na_sentinel=False)
            if isinstance(found, pd.DatetimeIndex) and found.tz is None:  # all at once, for speed
                found = np.where(found.isna(), "", np.datetime_as_string(found.to_numpy(), "D"))
            distinct = found.tolist()
            numbers = any(isinstance(c, float | Decimal) and c == c for c in distinct)
            text = pa.array([cell_text(cell) for cell in distinct], pa.string())
        else:
            encoded = cells.dictionary_encode().combine_chunks()
            codes, text = encoded.indices.to_numpy(), encoded.dictionary
        if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
            text = pc.replace_substring_regex(text, _UNSEEN, "")
            text = pc.replace_substring_regex(text, r"\p{Zs}", " ")
        values = pd.Series(pd.array(pc.utf8_trim_whitespace(text), dtype=TEXT))
        named = {cell_text(code): label for code, label in (labels or {}).items()}
        return cls(name, codes, values, numbers, named)

    @classmethod
    def stack(cls, name: str, parts: Sequence["Column"]) -> "Column":
        offsets = np.cumsum([0, *(len(part.values) for part in parts)])
        return cls(
            name,
            np.concatenate([part.codes + at for part, at in zip(parts, offsets, strict=False)]),
            pd.concat([part.values for part in parts], ignore_index=True),
            any(part.stored_as_numbers for part in parts),
            {code: label for part in parts for code, label in part.labels.items()},
            any(part.coarser_than_days for part in parts),
            any(part.zone_unknown for part in parts),
        )

    def take(self, rows: Ints | Mask) -> "Column":
        return replace(self, codes=self.codes[rows])

    @property
    def shown(self) -> pd.Series:
        """The distinct values, with their labels in place of those that have one."""
        return self.values.map(self.labels).astype(TEXT).str.strip().fillna(self.values)

    @property
    def empty(self) -> Mask:
        """The rows with nothing in them at all."""
        return flags(self.values == "")[self.codes]

    def same_as(self, other: "Column") -> bool:
        """Whether every row has the same value in both."""
        both = without_decimals(pd.concat([self.values, other.values], ignore_index=True))
        value, _ = pd.factorize(both)
        return np.array_equal(value[self.codes], value[len(self.values) + other.codes])

    def frequency(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.values))

    def among(self, codes: Sequence[str | float]) -> Mask:
        """For each distinct value, whether it is one of these codes. 99, 99.0 and 99,00 match."""
        if not codes:
            return np.zeros(len(self.values), dtype=bool)
        # In Arrow, as pandas would convert each code by itself, and every column asks many times.
        wanted = pa.array([cell_text(code).lower() for code in codes], pa.large_string())
        lower = pc.utf8_lower(pa.array(self.values, pa.large_string()))
        plain = pc.replace_substring_regex(lower, r"^(-?\d+)[.,]0+$", r"\1")
        pointed = pc.replace_substring(plain, ",", ".")
        return np.array(pc.or_(pc.is_in(plain, wanted), pc.is_in(pointed, wanted)), dtype=bool)

    def blank(self, missing: Sequence[str | float] | None) -> Mask:
        """For each distinct value, whether it means "no value"."""
        return self.among([*_NO_VALUE, *(missing or [])])


def flags(series: pd.Series) -> Mask:
    """A boolean Series as a NumPy mask, with missing values as False."""
    return np.asarray(series.to_numpy(dtype=bool, na_value=False))


def rewrite(values: pd.Series, pattern: str, replacement: str) -> pd.Series:
    """As `str.replace`, which loops in Python when the replacement names a group."""
    text = pc.replace_substring_regex(pa.array(values, pa.large_string()), pattern, replacement)
    return pd.Series(pd.array(text, dtype=TEXT))


def without_decimals(values: pd.Series) -> pd.Series:
    """Rewrites 123.0 as 123. Exactly three zeros are kept, because 12,000 is not 12."""
    return rewrite(values, r"^(-?\d+)[.,](00?|0{4,})$", r"\1")


def without_wording(values: pd.Series) -> pd.Series:
    """Rewrites "1 - Some concern" and "Some concern (1)" as 1. "1-2 times" is no such answer."""
    # The pattern takes milliseconds to compile, and most columns hold plain numbers.
    worded = flags(values.str.contains(r"[^\d.,-]")).any()
    return rewrite(values, _NUMBERED, r"\1\2") if worded else values


def hashable(cells: pd.Series) -> pd.Series:
    """The cells, with any lists and dicts (from a JSON column) turned into text."""
    if cells.dtype != object or not pd.api.types.infer_dtype(cells).startswith("mixed"):
        return cells
    plain = [cell if isinstance(cell, Hashable) else str(cell) for cell in cells.tolist()]
    return pd.Series(plain, dtype=object)


def cell_text(cell: Any) -> str:
    """A stored value as it would be typed: 123.0 is "123", and a date is in ISO order."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace").strip()
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    if isinstance(cell, dt.datetime) and cell.tzinfo:
        return cell.isoformat()
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, dt.date):
        return cell.isoformat()[:10]
    if isinstance(cell, Decimal) and cell.is_finite() and cell == int(cell):
        return str(int(cell))
    if isinstance(cell, float | np.floating) and abs(float(cell)) < 2**53 and cell == int(cell):
        return str(int(cell))
    return str(cell)
