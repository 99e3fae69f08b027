"""Missing codes for single columns, and events that are not laid out as the events table."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from reassess.arrays import Mask
from reassess.ingest.records.waves import wave_of
from reassess.ingest.sources.column import Column
from reassess.ingest.sources.sheet import Sheet
from reassess_schema.errors import InputError
from reassess_schema.study.settings import header_key
from reassess_schema.study.sources import EventColumns

_YES, _NO = ["1", "y", "yes", "true", "t", "x"], ["0", "n", "no", "false", "f"]


def blank_codes(sheet: Sheet, elsewhere: Collection[str] = ()) -> Sheet:
    """The sheet with the codes listed under `missing_in` turned into blanks.

    In a wide file, one name covers that column in every wave. The names in `elsewhere` need
    not be columns: they are items, before or after a long table is made wide.
    """
    columns = list(sheet.columns)
    for name, codes in sheet.source.missing_in.items():
        named = [
            i
            for i, column in enumerate(columns)
            if header_key(column.name) == header_key(name)
            or (sheet.source.wide and wave_of(column.name, name) is not None)
        ]
        if not named and header_key(name) not in map(header_key, elsewhere):
            raise InputError(sheet.missing(name, "Correct its name under missing_in."))
        for i in named:
            values = columns[i].values.mask(columns[i].among(codes), "<na>")
            columns[i] = replace(columns[i], values=values)
    return replace(sheet, columns=tuple(columns))


def event_rows(people: Sheet, types: dict[str, EventColumns]) -> Sheet:
    """The people table's outcome columns as an events table."""
    sheet = people.tiled(
        [
            Column.stack("person_id", [people.role("person_id")] * len(types)),
            Column.stack("date", [people[columns.date] for columns in types.values()]),
            Column.stack("type", [people.constant(name) for name in types]),
        ],
        len(types),
    )
    plain = sheet.source.model_copy(update={"columns": {}, "keep": {}, "drop": {}})
    return replace(sheet, source=plain)


def with_one_type(events: Sheet) -> Sheet:
    """Adds a type column to an events table for which the study gives one `event_type`."""
    if (kind := events.source.event_type) is None:
        return events
    if events.find(header := events.header("type")):
        raise InputError(f"{events.label} has a column {header!r}. Remove event_type to use it.")
    return replace(events, columns=(*events.columns, replace(events.constant(kind), name=header)))


def read_flag(people: Sheet, name: str | None) -> tuple[Mask, Mask, Mask]:
    """The rows where a yes/no column says yes, says no, or is silent and leaves it to the date."""
    column = people[name] if name else people.constant("")
    named = replace(column, values=column.shown)
    labelled = named.among([*_YES, *_NO])
    yes, no = (np.where(labelled, named.among(own), column.among(own)) for own in (_YES, _NO))
    # Where a column spells out "no", or declares a code missing, the outcome is not known.
    silent = column.among([""]) & ~no.any()
    return yes[column.codes], no[column.codes], silent[column.codes]
