"""The last day that the records cover."""

from collections.abc import Sequence

import numpy as np

from reassess.arrays import Ints
from reassess.ingest.records.dated_rows import DatedRows, as_of_day, role_times
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.dates import day_number
from reassess_schema.errors import InputError
from reassess_schema.study import Study

SET_EXTRACT_DATE = (
    'Set extract_date under [data] to the last day that the records cover, or to "latest".'
)
_GRACE_DAYS = 31
"""Records often run a little past the end of the period that was asked for."""
_STRAYS = 5
"""Fewer records than this past all the others are taken for slips of the finger."""


def extract_day(study: Study, sheets: Sequence[Sheet], records: Sequence[DatedRows]) -> int | None:
    """From the setting, or else from any table's `extract_date` column.

    `records` are of things that have happened. Orders are not, as they are entered ahead of time.
    """
    given = study.data.extract_date
    past = [r.when.day[r.when.known & ~r.when.future & (r.person >= 0)] for r in records]
    if given == "latest":
        return _latest(np.concatenate([*past, np.zeros(0, dtype=int)]))
    day = _from_columns(study, sheets) if given is None else day_number(given)
    if day is not None and as_of_day(study) > day:
        for table, days in zip(records, past, strict=True):
            _check_not_stale(table.sheet, days, day)
    return day


def _latest(days: Ints) -> int | None:
    """The last record's day. One mistyped year must not give everyone years free of offences."""
    last = np.sort(days)[-200:]
    if len(last) <= _STRAYS:
        return int(last[-1]) if len(last) else None
    gaps = np.diff(last)
    wide = np.flatnonzero(gaps[1 - _STRAYS :] > max(_GRACE_DAYS, 20 * gaps[: 1 - _STRAYS].mean()))
    return int(last[wide[0] - _STRAYS] if len(wide) else last[-1])


def _from_columns(study: Study, sheets: Sequence[Sheet]) -> int | None:
    """Where tables were taken on different days, all of them cover the earliest."""
    found = []
    for sheet in sheets:
        if (column := sheet.optional("extract_date")) is None:
            continue
        times, _ = role_times(sheet, "extract_date", study.data.time)
        days = np.unique(times.day[times.known])
        if len(sheet) and (len(days) != 1 or times.future.any()):
            raise InputError(
                f"{sheet.label}, column {column.name!r}, must hold one date that is not in the "
                f"future. {SET_EXTRACT_DATE}"
            )
        found += days.tolist()
    return min(found, default=None)


def _check_not_stale(sheet: Sheet, days: Ints, extract: int) -> None:
    """A refreshed export under an old date would lose its newest records without a sign."""
    if (days > extract + _GRACE_DAYS).sum() >= max(_STRAYS, len(days) / 200):
        raise InputError(
            f"{sheet.label} has many records from over a month after extract_date, so that date "
            'looks out of date. Give a newer one, or set extract_date = "latest". To analyse the '
            "records as they stood on that day, also set as_of to it under [analysis]."
        )
