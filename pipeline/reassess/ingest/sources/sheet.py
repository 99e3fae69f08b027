"""A table as it was read: its headers, its cells and its row numbers."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask
from reassess.ingest.limits import check_size
from reassess.ingest.sources.column import Column
from reassess_schema.errors import InputError, Problem
from reassess_schema.study.settings import header_key
from reassess_schema.study.sources import Source

CORRECT_NAME = "Correct its name in the study file."
HEAD_ROWS = 50
"""How far down a header is looked for."""
EXCEL_ZERO, EXCEL_1904_ZERO = -25569, -24107
"""The day from which a workbook counts its serials, in days since 1970."""


@dataclass(frozen=True)
class Sheet:
    label: str
    columns: tuple[Column, ...]
    rows: Ints
    """Each row's number in the user's spreadsheet."""
    broken: Mask
    """Rows with more cells than headers, whose values may have slipped sideways."""
    source: Source
    notes: tuple[str, ...] = ()
    serial_zero: int = EXCEL_ZERO

    @classmethod
    def of(
        cls,
        label: str,
        columns: Sequence[Column],
        rows: Ints,
        source: Source,
        broken: Mask | None = None,
    ) -> "Sheet":
        """Makes a sheet, leaving out empty rows, columns with no header, and repeated columns."""
        check_size(label, rows=len(rows), columns=len(columns))
        filled = np.zeros(len(rows), dtype=bool)
        for column in columns:
            filled |= ~column.empty
        named = _without_repeats([column for column in columns if column.name])
        broken = np.zeros(len(rows), dtype=bool) if broken is None else broken
        if extra := _qualtrics_headers(named):
            named = tuple(_below(column, extra) for column in named)
        return cls(label, named, rows[extra:], broken[extra:], source).take(filled[extra:])

    @classmethod
    def from_frame(
        cls,
        label: str,
        frame: pd.DataFrame,
        source: Source,
        first_row: int = 1,
        zone_unknown: Collection[str] = (),
    ) -> "Sheet":
        """`zone_unknown` names the columns of moments that are stored without a local zone."""
        check_size(label, rows=len(frame), columns=frame.shape[1])
        columns = [
            replace(Column.of(str(name).strip(), cells), zone_unknown=name in zone_unknown)
            for name, cells in frame.items()
        ]
        return cls.of(label, columns, np.arange(len(frame)) + first_row, source)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, keep: Mask) -> "Sheet":
        if keep.all():
            return self
        columns = tuple(column.take(keep) for column in self.columns)
        return replace(self, columns=columns, rows=self.rows[keep], broken=self.broken[keep])

    def constant(self, value: str) -> Column:
        return Column.of("", pd.Series([value])).take(np.zeros(len(self), dtype=int))

    def tiled(self, columns: Sequence[Column], times: int) -> "Sheet":
        """A sheet of columns that are each `times` of this sheet's stacked end to end.

        Row numbers are repeated to match, so a fault is still reported at its row in the file.
        """
        rows, broken = np.tile(self.rows, times), np.tile(self.broken, times)
        return replace(self, columns=tuple(columns), rows=rows, broken=broken)

    def header(self, role: str) -> str:
        """The user's name for one of our columns."""
        return self.source.header(role)

    def find(self, name: str) -> Column | None:
        found = [c for c in self.columns if header_key(c.name) == header_key(name)]
        if len(found) > 1:
            raise InputError(
                f"{self.label} has two columns called {name!r}, with different values. "
                "Rename or drop one."
            )
        return found[0] if found else None

    def __getitem__(self, name: str) -> Column:
        if (column := self.find(name)) is None:
            raise InputError(self.missing(name, CORRECT_NAME))
        return column

    def role(self, role: str) -> Column:
        """One of our columns. Of several headers, each row takes the first that has a value."""
        first, *others = (self[header] for header in self.source.headers(role))
        for other in others:
            both = Column.stack(first.name, [first, other])
            first = both.take(np.arange(len(self)) + len(self) * self.blank(first))
        return first

    def optional(self, role: str) -> Column | None:
        return self.role(role) if role in self.source.columns else self.find(role)

    def blank(self, column: Column) -> Mask:
        """The rows in which the column has no value."""
        return np.asarray(column.blank(self.source.missing)[column.codes])

    def missing(self, name: str, remedy: str) -> Problem:
        # A file with no header row has a person's values here, so they are not loggable.
        headers = [column.name for column in self.columns]
        near = difflib.get_close_matches(name, headers, n=1)
        hint = f"Did you mean {near[0]!r}? " if near else ""
        return Problem(
            f"{self.label} has no column {name!r}. {remedy}",
            f"{hint}Its columns: {', '.join(headers[:40])}.",
        )

    def where(self, column: Column, rows: Mask) -> str:
        return f"{self.label}, column {column.name!r}, {name_rows(self.rows[rows])}"


def _qualtrics_headers(columns: Sequence[Column]) -> int:
    """How many rows of wording and import ids Qualtrics has put under the headers."""
    top = {column.name: [column.values.iloc[at] for at in column.codes[:2]] for column in columns}
    for row in (1, 0):
        if any(cells[row:] and cells[row].startswith('{"ImportId":') for cells in top.values()):
            return row + 1
    return int(top.get("StartDate", [])[:1] == ["Start Date"])


def _below(column: Column, rows: int) -> Column:
    used, codes = np.unique(column.codes[rows:], return_inverse=True)
    return replace(column, codes=codes, values=column.values[used].reset_index(drop=True))


def _without_repeats(columns: Sequence[Column]) -> tuple[Column, ...]:
    """Drops each column that repeats an earlier one's header and values, as joins leave them."""
    first: dict[str, Column] = {}
    kept = []
    for column in columns:
        earlier = first.setdefault(header_key(column.name), column)
        if earlier is column or not earlier.same_as(column):
            kept.append(column)
    return tuple(kept)


def name_rows(rows: Ints, most: int = 8) -> str:
    rows = np.unique(rows)
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:most]))}{more}"


def find_header(head: Sequence[Sequence[str]], id_header: str) -> tuple[int, tuple[bool, int]]:
    """Which row is the header, and how convincing it is.

    It is the fullest row that names the person column. Failing that, it is the first row of
    words that is nearly as full as any.
    """
    filled = [[cell.strip() for cell in row if cell.strip()] for row in head]
    naming = [i for i, row in enumerate(filled) if header_key(id_header) in map(header_key, row)]
    widest = max(map(len, filled), default=0)
    wordy = (
        i
        for i, row in enumerate(filled)
        if len(row) >= 0.7 * widest and not any(re.fullmatch(r"[\d\W]+", cell) for cell in row)
    )
    at = max(naming, key=lambda i: len(filled[i])) if naming else next(wordy, 0)
    return at, (bool(naming), len(filled[at]) if filled else 0)
