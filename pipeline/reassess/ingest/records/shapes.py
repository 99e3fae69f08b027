"""Missing codes for single columns, and events that are not laid out as the events table."""

from collections.abc import Collection
from dataclasses import replace
from enum import StrEnum

import numpy as np
import pandas as pd

from reassess.ingest.records.waves import wave_of
from reassess.ingest.sources.column import Column
from reassess.ingest.sources.sheet import Sheet
from reassess_schema.errors import InputError
from reassess_schema.study.settings import header_key
from reassess_schema.study.sources import EventColumns


class OutcomeFlag(StrEnum):
    """What a yes/no outcome column says about a person."""

    YES = "yes"
    NO = "no"
    ABSENT = ""
    """There is no flag, so the date alone says whether the event happened."""
    UNKNOWN = "unknown"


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
    """The people table's outcome columns as an events table, with a `flag` column."""
    sheet = people.tiled(
        [
            Column.stack("person_id", [people.role("person_id")] * len(types)),
            Column.stack("date", [people[columns.date] for columns in types.values()]),
            Column.stack("type", [people.constant(name) for name in types]),
            Column.stack("flag", [_flag(people, columns.flag) for columns in types.values()]),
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


def _flag(people: Sheet, name: str | None) -> Column:
    """The named yes/no column, with each value turned into an `OutcomeFlag`."""
    if name is None:
        return people.constant(OutcomeFlag.ABSENT.value)
    column = people[name]
    named = replace(column, values=column.shown)
    yes, no = ["1", "y", "yes", "true", "t", "x"], ["0", "n", "no", "false", "f"]
    says_yes, says_no = named.among(yes), named.among(no)
    unlabelled = ~(says_yes | says_no)
    says_yes, says_no = (
        says_yes | unlabelled & column.among(yes),
        says_no | unlabelled & column.among(no),
    )
    # Where a column spells out "no", or declares a code missing, the outcome is not known.
    silent = column.among([""]) & ~says_no.any()
    answers = [OutcomeFlag.YES.value, OutcomeFlag.NO.value, OutcomeFlag.ABSENT.value]
    words = np.select([says_yes, says_no, silent], answers, OutcomeFlag.UNKNOWN.value)
    return Column(name, column.codes, pd.Series(words, dtype=column.values.dtype))
