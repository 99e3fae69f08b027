"""The tables that every run makes: what was read, and who was analysed."""

from reassess_schema.outputs.columns import (
    CAUSE,
    PAIR,
    SCALE,
    count,
    day,
    estimate,
    flag,
    label,
    mean,
    people,
    person_time,
    rate,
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
SCORES = TableSpec(
    "scores",
    None,
    "people, assessments, mean and SD for each scale",
    [
        SCALE,
        people("people", "people assessed"),
        people("assessments", "assessments used", rests_on=("people",)),
        flag("several_episodes", "whether anyone has more than one episode"),
        mean("mean", "the mean score"),
        estimate("sd", "the SD of scores"),
    ],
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
ANALYSED = TableSpec(
    "analysed",
    None,
    "people, events, time at risk and the base rate",
    [
        PAIR,
        people("cohort", "people in the cohort"),
        people("not_assessed", "of those, never assessed"),
        people("no_time_at_risk", "assessed, but with no time at risk"),
        people("people", "people analysed"),
        people(
            "events",
            "first events: at most one in each episode",
            rests_on=("reoffended", "non_events"),
        ),
        person_time("years_at_risk", "years at risk in all", rests_on=("people",)),
        person_time("median_days", "an episode's median days at risk", rests_on=("people",)),
        count("base_days", "the horizon of the base rate"),
        rate(
            "base_rate",
            "the share of everyone who reoffended by then, from `cumulative_reoffending`",
            of=("base_people",),
            rests_on=("base_events", "base_non_events"),
        ),
        people("base_people", "the people behind it", exact_only=True, optional=True),
        people("base_events", "people who did", exact_only=True),
        people("base_non_events", "people who did not", exact_only=True),
        people("episodes", "the episodes of the people analysed", rests_on=("people",)),
        people("reoffended", "people with a first event in any episode", rests_on=("non_events",)),
        people("non_events", "people with none", exact_only=True),
    ],
    rests_on=("people", "events", "reoffended", "non_events"),
)

LEFT_OUT = TableSpec(
    "left_out",
    None,
    "who is not in a scale's models, and how many of them reoffended, beside those who are",
    [
        PAIR,
        label("group", "`analysed`, or why these people are not", key=True),
        people("people", "people"),
        people(
            "reoffended",
            "of those, people with an event of the outcome on record",
            rests_on=("non_events",),
        ),
        people(
            "events",
            "their events of the outcome, whether or not any model counts them",
            rests_on=("reoffended", "non_events"),
        ),
        people("non_events", "people with none", exact_only=True),
    ],
    listed_if=("people",),
)
