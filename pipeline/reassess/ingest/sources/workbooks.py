"""Excel workbooks."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook

from reassess.ingest.limits import check_size
from reassess.ingest.sources.column import cell_text
from reassess.ingest.sources.sheet import EXCEL_1904_ZERO, HEAD_ROWS, Sheet, find_header
from reassess_schema.errors import InputError
from reassess_schema.study.settings import label_key
from reassess_schema.study.sources import Source

_XLSX_1904 = re.compile(rb"""date1904=["'](1|true)""")
_XLS_1904 = bytes.fromhex("2200 0200 0100 0e00 0200")
"""A Date1904 record that is set, and the start of the CalcPrecision record that follows it."""
_FAR_CELL = re.compile(rb'<c r="([A-Z]{3})\d+"[^<>/]*>')


class SheetChoiceError(InputError):
    """The study does not say which of a workbook's sheets to read, or names one it lacks."""


def sheet_names(label: str, content: bytes) -> list[str]:
    """The sheets of a workbook that hold anything."""
    return _filled(_open(label, content))


def read_workbook(label: str, content: bytes, source: Source) -> Sheet:
    book = _open(label, content)
    if source.sheet:
        names = [name for name in book.sheet_names if label_key(name) == label_key(source.sheet)]
    else:
        names = _filled(book) or book.sheet_names[:1]
    if len(names) != 1:
        raise SheetChoiceError(
            f"{label}: set sheet to one of {', '.join(map(repr, book.sheet_names))}."
        )
    cells = book.get_sheet_by_name(names[0], load_merged_cells=True)
    check_size(label, rows=cells.height, columns=cells.width)
    # An error such as #VALUE! would otherwise be a blank, and a blank offence date is no offence.
    grid = cells.to_python(skip_empty_area=False, preserve_errors=True)
    if not grid:
        raise InputError(f"{label} is empty. Export it again.")
    head = [[cell_text(cell) for cell in row] for row in grid[:HEAD_ROWS]]
    at, _ = find_header(head, source.header("person_id"))
    _fill_merged(grid, cells, at)
    frame = pd.DataFrame(grid[at + 1 :], columns=head[at], dtype=object)
    sheet = Sheet.from_frame(label, frame, source, first_row=at + 2)
    return replace(sheet, serial_zero=EXCEL_1904_ZERO) if _counts_from_1904(content) else sheet


def _fill_merged(grid: list[list[Any]], cells: CalamineSheet, header: int) -> None:
    """A merged cell is stored in its first corner alone, but stands for all that it covers."""
    for (top, left), (bottom, right) in cells.merged_cell_ranges:
        for row in grid[top : bottom + 1] if top > header else ():
            row[left : right + 1] = grid[top][left : left + 1] * len(row[left : right + 1])


def _filled(book: CalamineWorkbook) -> list[str]:
    return [
        name
        for name in book.sheet_names
        if book.get_sheet_by_name(name, load_merged_cells=False).height
    ]


def _open(label: str, content: bytes) -> CalamineWorkbook:
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_size(label, size=sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            if "worksheets/" in name:
                _check_width(label, archive.read(name))
    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def _counts_from_1904(content: bytes) -> bool:
    """Calamine allows for this in cells formatted as dates, but does not report it."""
    if not content.startswith(b"PK"):
        return _XLS_1904 in content
    archive = zipfile.ZipFile(io.BytesIO(content))
    books = (name for name in archive.namelist() if name.endswith("workbook.xml"))
    return any(_XLSX_1904.search(archive.read(name)) for name in books)


def _check_width(label: str, sheet: bytes) -> None:
    """Refuses a sheet with a cell too far to the right.

    Calamine sets aside memory for every cell up to the furthest, and aborts if it cannot.
    """
    letters = max((cell[1] for cell in _FAR_CELL.finditer(sheet)), default=b"")
    check_size(label, columns=sum((c - 64) * 26**i for i, c in enumerate(reversed(letters))))
