"""CSV and its relatives."""

import csv
import io
import re
from itertools import islice
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reassess.ingest.limits import check_size
from reassess.ingest.sources.column import Column
from reassess.ingest.sources.sheet import HEAD_ROWS, Sheet, find_header, name_rows
from reassess_schema.errors import InputError, SourceUnavailableError
from reassess_schema.study.sources import Source

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 120_000  # under the csv module's limit for one cell


def read_delimited(label: str, content: bytes, source: Source) -> Sheet:
    text = _decode(label, content, source)
    if not text.strip():
        raise InputError(f"{label} is empty. Export it again.")
    separator, at, headers, offset = _layout(text, source.header("person_id"))
    check_size(label, columns=len(headers))
    # Arrow takes a quote that follows a space as part of the value.
    text = text[offset:].replace(f'{separator} "', f'{separator}"')
    cells, rows, broken = _cells(label, text, separator, len(headers))
    columns = [Column.of(name.strip(), c) for name, c in zip(headers, cells, strict=True)]
    if '"' in text:
        _check_swallowed(label, cells, rows + at, separator)
    if separator == ",":
        # Here 1.234 cannot be a thousand: software that writes it so separates with semicolons.
        columns = [Column(c.name, c.codes, c.values, stored_as_numbers=True) for c in columns]
    return Sheet.of(label, columns, rows + at, source, broken)


def encoding_of(content: bytes) -> str:
    if content.isascii() and b"\0" not in content:  # UTF-16 of plain letters is half zeros
        return "utf-8"
    found = chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"


def _decode(label: str, content: bytes, source: Source) -> str:
    try:
        return content.decode(source.encoding or encoding_of(content)).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise InputError(
            f"{label} cannot be read as text. Save it as CSV UTF-8, or set encoding under [data]."
        ) from None


def _layout(text: str, id_header: str) -> tuple[str, int, list[str], int]:
    """The separator, the header's row, its cells and where in the text it begins."""
    found = []
    # R's write.table puts a space between its quoted headers.
    for separator in _SEPARATORS + " " * bool(re.match(r'"[^"\n]*" "', text)):
        stream = io.StringIO(text[:_HEAD_CHARACTERS], newline="")
        reader = csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=True)
        head, offsets = [], [0]
        for row in islice(reader, HEAD_ROWS):
            head.append(row)
            offsets.append(stream.tell())
        at, strength = find_header(head, id_header)
        found.append((strength, (separator, at, _headers(head[at], head[at + 1 :]), offsets[at])))
    return max(found, key=lambda candidate: candidate[0])[1]


def _headers(header: list[str], rows: list[list[str]]) -> list[str]:
    """With a blank one for R's row names, which make every row one cell longer than the header.

    A separator at the end of each row does that too, but leaves the last cell empty.
    """
    rows = [row for row in rows[:-1] or rows if row]  # the last may have been cut short
    longer = {row[0] for row in rows if len(row) == len(header) + 1}
    named = len(longer) == len(rows) and any(row[-1].strip() for row in rows)
    return ["", *header] if named else header


def _cells(
    label: str, text: str, separator: str, width: int
) -> tuple[list[Any], np.ndarray, np.ndarray]:
    """The cells below the header, each row's number (the header is 1), and the overlong rows."""
    ragged: dict[int, str] = {}

    def keep_ragged(row: Any) -> str:
        ragged[row.number] = row.text
        return "skip"

    names, content = [str(i) for i in range(width)], (text + "\n").encode()
    _check_quotes(label, content, separator)
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            # Rows are numbered only when one thread reads them.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=keep_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        extra = [_split(row, separator) for row in ragged.values()]
    except (pa.ArrowInvalid, csv.Error):
        raise _unclosed(label) from None
    total = len(table) + len(ragged)
    if total in ragged and len(extra[-1]) < width:
        _check_ending(label, text, width)
    numbers = np.delete(np.arange(1, total + 1), np.array(list(ragged), dtype=int) - 1)
    broken = np.zeros(len(table), dtype=bool)
    if ragged:
        padded = [dict(zip(names, row + [""] * width, strict=False)) for row in extra]
        table = pa.concat_tables([table, pa.Table.from_pylist(padded, table.schema)])
        numbers = np.append(numbers, list(ragged))
        broken = np.append(broken, [bool("".join(row[width:]).strip()) for row in extra])
        order = np.argsort(numbers)
        table, numbers, broken = table.take(order), numbers[order], broken[order]
    return table.slice(1).columns, numbers[1:], broken[1:]


def _split(row: str, separator: str) -> list[str]:
    return next(csv.reader(io.StringIO(row, newline=""), delimiter=separator), [])


def _check_quotes(label: str, content: bytes, separator: str) -> None:
    """Refuses a quote that is never closed, as Arrow would read all later rows as one cell."""
    ends = f"{separator}\r\n"
    cell = f'(?:"(?:[^"]|"")*" *|[^"{ends}][^{ends}]*|)'
    if b'"' in content:
        whole = pa.scalar(content, pa.large_binary())
        if not pc.match_substring_regex(whole, f"^(?:{cell}[{ends}])*$").as_py():
            raise _unclosed(label)


def _check_swallowed(label: str, cells: list[Any], rows: np.ndarray, separator: str) -> None:
    """Refuses a cell that has swallowed whole rows.

    Two stray quotes, such as ditto marks, make one valid cell of all the rows between them. Such a
    cell has a row's worth of separators for each line break. Unlike a note of several lines, it
    also has a date or a number directly beside a separator.
    """
    for column in cells:
        breaks = np.asarray(pc.count_substring(column, "\n"))
        at = np.flatnonzero(breaks)
        text = column.take(at)
        whole_rows = np.asarray(pc.count_substring(text, separator)) == breaks[at] * (
            len(cells) - 1
        )
        data = np.asarray(pc.match_substring_regex(text, rf"\d[{separator}]\d"))
        if len(swallowing := at[whole_rows & data]):
            raise InputError(
                f'{label}, {name_rows(rows[swallowing])}: a stray quotation mark (") has made one '
                "cell of the rows below it. Remove it."
            )


def _check_ending(label: str, text: str, width: int) -> None:
    if text[-1] not in "\r\n" and text[text.rfind("\n") + 1 :].strip():
        raise SourceUnavailableError(
            f"{label} looks cut off: its last row stops short of the {width} columns. "
            "Export it again, or delete that row if it is only a footer."
        )


def _unclosed(label: str) -> InputError:
    return InputError(
        f'{label} has a quotation mark (") that is never closed, so it is cut off or a cell '
        "is misquoted. Export it again."
    )
