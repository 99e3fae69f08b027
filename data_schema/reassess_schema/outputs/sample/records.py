"""What was read, and what became of it. Every run makes these tables."""

from reassess_schema.outputs.columns import (
    CAUSE,
    PAIR,
    PERSON_ID,
    SCALE,
    count,
    day,
    flag,
    label,
    people,
    record_label,
)
from reassess_schema.outputs.spec import HIDDEN, Absent, TableSpec, Type

_FILE = label("file", "the input file", key=True)
_TABLE = label("table", "the input table", key=True)
_STATUS = label("status", "`used`, `not used`, `fault` or `after the as-of date`", key=True)
_FATE = label("reason", "what became of the rows", key=True)

LEDGER = TableSpec(
    "ledger",
    None,
    "what became of the input rows, by reason",
    [
        _TABLE,
        SCALE,
        _STATUS,
        _FATE,
        people("rows", "rows of input"),
        HIDDEN,
        label("code", "the reason, as one of a fixed list"),
        label("file", "the input file, where the table has several", key=True),
        people("people", "the people whom the rows are about", exact_only=True, optional=True),
    ],
    listed_if=("rows", "people"),
)
RECORDS = TableSpec(
    "records",
    None,
    "the years that the records cover, and their faults; not the first day, which is one person's",
    [
        count(
            "first_year", "the year of the earliest start", key=True, blank=Absent.NOT_APPLICABLE
        ),
        count("last_year", "the year in which follow-up ends", blank=Absent.NOT_APPLICABLE),
        day("last_day", "the day on which the records end, where that is known"),
        people("faulty_rows", "the faulty rows of all files, each counted once", optional=True),
    ],
)
SET_ASIDE = TableSpec(
    "set_aside",
    None,
    "the rows that were faulty or not used",
    [
        _FILE,
        record_label("row", "its number, as in your spreadsheet", type=Type.INTEGER, key=True),
        _FATE,
        _TABLE,
        SCALE,
        _STATUS,
    ],
    restricted=True,
)
MERGED_IDS = TableSpec(
    "merged_ids",
    None,
    "the retired ids of people in the people table",
    [record_label("retired", "an id that was merged into another", key=True), PERSON_ID],
    restricted=True,
    parquet=True,
)
NOTES = TableSpec(
    "notes",
    None,
    "what could not be done, and what to bear in mind",
    [
        PAIR,
        label("topic", "what the note is about", key=True),
        label("note", "the note", key=True),
        CAUSE,
        flag("private", "whether it may tell of a few people", exact_only=True, optional=True),
    ],
    private_if="private",
)
