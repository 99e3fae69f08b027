"""Tables on disk, in which users' text stays text."""

import csv
import os
import re
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reassess.arrays import CHUNK
from reassess.engine.tables import cells
from reassess_schema.approval import NOT_APPROVED, Approval
from reassess_schema.outputs.registry import spec_of

_FORMULA = re.compile(r"[=+\-@\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Without the characters that XML forbids."""
    return _UNPRINTABLE.sub("\ufffd", text)


def as_text(value: Any) -> Any:
    """A spreadsheet would run =1+1. With an apostrophe in front it shows it."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def from_text(value: str) -> str:
    """Undoes `as_text`."""
    return value[1:] if value.startswith("'") and as_text(value[1:]) == value else value


def write_csv(table: pd.DataFrame, target: Path | IO[str]) -> None:
    """Arrow writes the rows, since pandas takes a microsecond for each number."""
    columns = [_for_csv(values) for _, values in table.items()]
    text = (column for column in columns if pa.types.is_string(column.type))
    # Arrow quotes either all text or none.
    awkward = any(pc.any(pc.match_substring_regex(own, '[,"\r\n]')).as_py() for own in text)
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if awkward else "none"
    )
    with (
        target.open("w", encoding="utf-8", newline="")
        if isinstance(target, Path)
        else nullcontext(target) as stream
    ):
        csv.writer(stream, lineterminator="\n").writerow(map(as_text, table))
        for batch in pa.table(columns, names=[*map(str, table)]).to_batches(CHUNK):
            pyarrow.csv.write_csv(batch, rows := pa.BufferOutputStream(), options)
            stream.write(str(rows.getvalue(), "utf-8"))


def _for_csv(values: pd.Series) -> pa.Array:
    """Numbers as they are, and anything else as pandas would spell it, safe for a spreadsheet."""
    if values.dtype.kind in "iuf":
        return _keeping_its_type(pa.array(values, from_pandas=True))
    codes, distinct = values.factorize()
    spelt = [as_text(text) or None for text in distinct.astype(str).tolist()]
    return pa.array(spelt, pa.string()).take(pa.array(codes, mask=codes < 0))


def _keeping_its_type(numbers: pa.Array) -> pa.Array:
    """Arrow writes 5.0 as 5, so scores that happen to be whole would be read back as integers."""
    if pa.types.is_floating(numbers.type):
        whole = pc.and_(pc.equal(numbers, pc.floor(numbers)), pc.less(pc.abs(numbers), 1e14))
        if pc.all(whole).as_py():
            return numbers.cast(pa.decimal128(16, 1))
    return numbers


def write_people(
    tables: Mapping[str, pd.DataFrame], folder: Path, approval: Approval | None = None
) -> None:
    """Each list with risks says in every row whether they are approved: a row may travel alone."""
    for name, table in tables.items():
        if spec_of(name).parquet:
            table.to_parquet(
                path := folder / f"{name}.parquet", index=False, row_group_size=1 << 17
            )
            path.chmod(0o600)
        else:
            said = {"approval": str(approval or NOT_APPROVED)} if "approval" in table else {}
            write_private_tables({name: table.assign(**said)}, folder)


def write_private_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    for name, table in tables.items():
        with open_private(folder / f"{name}.csv") as stream:
            write_csv(table, stream)


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    import xlsxwriter

    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "in_memory": True,
    }
    with path.open("wb") as stream, xlsxwriter.Workbook(stream, options) as book:
        bold = book.add_format({"bold": True})
        index = book.add_worksheet("index")
        index.write_row(0, 0, ["table", "what it holds", "rows"], bold)
        for number, name in enumerate(sorted(tables), 1):
            index.write_url(number, 0, f"internal:'{name}'!A1", string=name)
            index.write_row(number, 1, [spec_of(name).holds, len(tables[name])])
        index.autofit()
        for name, table in tables.items():
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, list(table.columns), bold)
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(cells(table), 1):
                for column, value in enumerate(row):
                    if isinstance(value, str):
                        sheet.write_string(number, column, value)  # write() would run {=1+1}
                    elif value is not None:
                        sheet.write(number, column, value)
            sheet.autofit()


def open_private(path: Path, replace: bool = False) -> IO[str]:
    """A new file that is its owner's alone from the first byte."""
    if replace:
        path.unlink(missing_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    return os.fdopen(descriptor, "w", encoding="utf-8", newline="")
