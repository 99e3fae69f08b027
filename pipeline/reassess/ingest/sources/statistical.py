"""SAS, SPSS and Stata files.

Dates are converted here, because pyreadstat gives up on a whole file over one that it cannot hold.
"""

import io
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reassess.ingest import limits
from reassess.ingest.sources.column import TEXT, Column, without_decimals, without_wording
from reassess.ingest.sources.delimited import encoding_of
from reassess.ingest.sources.sheet import Sheet
from reassess_schema.study.sources import Source

_BYTES = "ISO-8859-1"
"""Gives every byte a character, so that reading cannot fail and loses nothing."""


@dataclass(frozen=True)
class _Clock:
    """How the columns with certain display formats count time."""

    formats: str
    per_day: int
    zero: str = "1960-01-01"


_WIDTH = r"\d*\.?\d*"
_SAS = (
    _Clock(
        r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(E|B|IS)8601(D[TNZX]|LX)"
        rf"|NLDATM[A-Z]*|[A-Z]{{3}}DFDT){_WIDTH}",
        86_400,
    ),
    _Clock(
        r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|YEAR|JULIAN|WEEK[UVW]"
        rf"|(WEEK|WORD)DAT[EX]|(E|B|IS)8601DA|NLDATE[A-Z]*|[A-Z]{{3}}DF(DD|DE|MY|WDX|WKX)){_WIDTH}",
        1,
    ),
)
_CLOCKS = {
    "read_sas7bdat": _SAS,
    "read_xport": _SAS,
    "read_sav": (
        _Clock(rf"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR){_WIDTH}", 86_400, "1582-10-14"),
    ),
    "read_dta": (_Clock(r"%-?t?d.*", 1), _Clock(r"%-?t[cC].*", 86_400_000)),
}
_COUNTS_PERIODS = r"%-?t[wmqhy].*"
"""Stata's weeks, months, quarters, half-years and years."""
_HIDES_DAY = (
    r"((DT)?(MONYY|YEAR)|DTYYQC|(MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|NLDAT[EM]Y[MQRW][A-Z]*"
    rf"|[A-Z]{{3}}DFMY|MOYR|QYR|WKYR){_WIDTH}"
)
"""Formats of SAS and SPSS that show no day, though the value may hold one."""


def read_statistical(reader: str, label: str, content: bytes, source: Source) -> Sheet:
    from pyreadstat import ReadstatError

    try:
        frame, meta = _read(reader, label, content, source.encoding)
        undecoded = False
    except (UnicodeError, ReadstatError):
        # Transport files name no encoding, and the others cut long text in mid-character. That
        # must spoil no other column. A file that really is damaged fails again.
        frame, meta = _read(reader, label, content, _BYTES)
        undecoded = True
    columns = []
    for name, cells in frame.items():
        labels = meta.variable_value_labels.get(name, {})
        if undecoded:
            cells, labels = _decoded_column(cells, labels, source.encoding)
        header = _decoded([name], source.encoding)[name] if undecoded else name
        column = Column.of(header.strip(), cells, labels)
        if meta.readstat_variable_types[name] != "string":
            column = _with_dates(column, meta.original_variable_types[name] or "", reader)
        columns.append(_with_numeric_labels(column) if labels else column)
    return Sheet.of(label, columns, np.arange(len(frame)) + 1, source)


def _with_numeric_labels(column: Column) -> Column:
    """Where the labels are numbers or dates and the codes differ, the labels are the values.

    Stata's `encode` and R's factors store text by its rank, so that a score of 10 is coded 3.
    """
    held = column.values.isin(list(column.labels))
    meant = without_decimals(without_wording(column.shown))
    written = held & meant.str.fullmatch(r"-?\d+([.,]\d+)?|\d+[-/.]\w+[-/.]\d\d.*")
    if written.sum() > held.sum() / 2 and (meant != column.values)[written].any():
        return replace(column, values=column.shown, labels={})
    return column


def _read(reader: str, label: str, content: bytes, encoding: str | None) -> tuple[Any, Any]:
    import pyreadstat

    read = getattr(pyreadstat, reader)
    _, meta = read(io.BytesIO(content), metadataonly=True, encoding=encoding)
    limits.check_size(label, rows=meta.number_rows or 0, columns=meta.number_columns)
    frame, meta = read(
        io.BytesIO(content),
        encoding=encoding,
        disable_datetime_conversion=True,
        row_limit=0 if meta.number_rows else limits.ROWS + 1,
    )
    limits.check_size(label, rows=len(frame))
    return frame, meta


def _decoded_column(
    cells: pd.Series, labels: dict[Any, str], encoding: str | None
) -> tuple[pd.Series, dict[Any, str]]:
    held = cells.unique().tolist() if cells.dtype == object else []
    text = _decoded([*held, *labels, *labels.values()], encoding)
    if held:
        cells = cells.map(lambda cell: text.get(cell, cell))
    return cells, {text.get(code, code): text[name] for code, name in labels.items()}


def _decoded(values: list[Any], encoding: str | None) -> dict[str, str]:
    """The true text of each value that was read as bytes."""
    raw = {value: value.encode(_BYTES) for value in values if isinstance(value, str)}
    encoding = encoding or encoding_of(b"\n".join(raw.values()))
    return {value: data.decode(encoding, errors="backslashreplace") for value, data in raw.items()}


def _with_dates(column: Column, shown_as: str, reader: str) -> Column:
    """The column as ISO dates, if its display format says that it holds dates."""
    if re.fullmatch(_COUNTS_PERIODS, shown_as):
        return replace(column, coarser_than_days=True)
    shown_as = shown_as if reader == "read_dta" else shown_as.upper()
    clock = next((c for c in _CLOCKS[reader] if re.fullmatch(c.formats, shown_as)), None)
    if clock is None:
        return column
    count = pd.to_numeric(column.values.astype(object), errors="coerce").to_numpy(dtype=float)
    zero = np.datetime64(clock.zero)
    first, last = (np.array(["0001-01-01", "9999-12-31"], "M8[D]") - zero).astype(int)
    days = np.floor(count / clock.per_day + 1e-6)
    # A value off the calendar stays a number, and is a fault only if its column is used.
    real = (days >= first) & (days <= last)
    dates = zero + np.where(real, days, 0).astype("m8[D]")
    values = column.values.mask(real, pd.Series(dates.astype(str), dtype=TEXT))
    # True days often fall within a week of each other. Firsts of the month never do.
    gaps = np.diff(np.unique(days[real]))
    coarse = bool(re.fullmatch(_HIDES_DAY, shown_as)) and (gaps < 7).sum() <= 0.1 * len(gaps)
    return replace(column, values=values, coarser_than_days=bool(coarse))
