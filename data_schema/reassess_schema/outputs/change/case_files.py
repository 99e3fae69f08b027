"""Where each person stands, and what has happened to them: the facts behind their page."""

from enum import StrEnum

from reassess_schema.outputs.change.summary import INDEX, VERDICT
from reassess_schema.outputs.columns import (
    EPISODE_START,
    OFFICIAL,
    PERSON_ID,
    SCALE,
    STAFF,
    count,
    day,
    each,
    estimate,
    flag,
    label,
    one_of,
    people,
    record_label,
)
from reassess_schema.outputs.spec import Absent, TableSpec, Type
from reassess_schema.parts import Part


class Status(StrEnum):
    """Where an episode stands when the records end."""

    SUPERVISED = "supervised"
    IN_CUSTODY = "in custody"
    """And still under supervision, as are the next two."""
    AT_LARGE = "at large"
    ELSEWHERE = "supervised elsewhere"
    DISCHARGED = "discharged"
    COMPETING_EVENT = "competing event"
    """Such as death."""
    UNKNOWN = "not known"
    """The records do not say who is still supervised."""


class Entry(StrEnum):
    """What a row of the timeline is."""

    OFFENCE = "offence"
    """An event of a type that some outcome lists."""
    COMPETING_EVENT = "competing event"
    OTHER_EVENT = "other event"
    CUSTODY = "custody"
    PERIOD = "period"


_SCORINGS = each(
    count("scorings", "how many scorings that day has"),
    estimate("lowest", "the lowest of them, if there are several"),
    estimate("highest", "the highest"),
    blank=Absent.NOT_APPLICABLE,
    optional=True,
)
EPISODES = TableSpec(
    "episodes",
    Part.CHANGE,
    "each episode's status and dates",
    [
        PERSON_ID,
        EPISODE_START,
        label("status", one_of(Status)),
        record_label(
            "supervised_to",
            "the day on which supervision ended; blank if it has not, or that is not known",
            type=Type.DAY,
        ),
        record_label("followed_to", "the last day on which an event would count", type=Type.DAY),
        flag("faulty_record", "whether an event or custody row of this person was faulty"),
        STAFF,
        day("offences_from", "the day on which the records of offences begin, if it is later"),
        day("made_on", "the last day of the records, where that is known"),
        OFFICIAL,
    ],
    restricted=True,
    parquet=True,
)
TIMELINE = TableSpec(
    "timeline",
    Part.CHANGE,
    "each person's events, custody and other periods; `episode_start` is blank outside any episode",
    [
        PERSON_ID,
        EPISODE_START,
        label(
            "entry", "`offence`, `competing event`, `other event`, `custody` or `period`", key=True
        ),
        record_label("name", "the event's type, or the period's name", key=True),
        record_label(
            "start", "its day as the analysis dates it, or its first", type=Type.DAY, key=True
        ),
        record_label("end", "its last day; blank for an event or an open spell", type=Type.DAY),
        record_label("disposition", "the event's, or the kind of exit from a period", key=True),
        each(
            record_label("dated", "an event's day as the records give it", key=True),
            record_label("entered", "the day on which it reached them, where that is known"),
            type=Type.DAY,
            optional=True,
        ),
    ],
    restricted=True,
    parquet=True,
)
ASSESSMENTS = TableSpec(
    "assessments",
    Part.CHANGE,
    "every assessment, with its change from the first",
    [
        PERSON_ID,
        SCALE,
        record_label("date", "the day of the assessment", type=Type.DAY, key=True),
        estimate("score", "the score, or the mean of that day's scorings"),
        INDEX,
        label("category", "`improved`, `unchanged` or `deteriorated`"),
        flag("counts_as_change", "whether it came before any reoffence"),
        estimate(
            "item:NAME",
            "a column for each item, as it was scored: not reversed or subtracted",
            pattern="item:.*",
            blank=Absent.NOT_APPLICABLE,
        ),
        EPISODE_START,
        _SCORINGS,
    ],
    restricted=True,
    parquet=True,
)
CURRENT_SCORES = TableSpec(
    "current_scores",
    Part.CHANGE,
    "each assessed episode's latest score, and the score to use on its last day",
    [
        PERSON_ID,
        SCALE,
        EPISODE_START,
        record_label("date", "the day of the latest assessment", type=Type.DAY),
        estimate("latest", "its score"),
        people("assessments", "the assessments in the episode"),
        label("rule", "the rule advised for the first outcome; `latest` where there is no advice"),
        flag("restated", "whether a step in scoring was taken off any of them", optional=True),
        estimate("score", "that rule's value; blank once expired", blank=Absent.NOT_APPLICABLE),
        _SCORINGS,
    ],
    restricted=True,
    parquet=True,
)
CURRENT_CHANGE = TableSpec(
    "current_change",
    Part.CHANGE,
    "each reassessed episode's verdict at its latest assessment, even if that follows a reoffence",
    [
        PERSON_ID,
        SCALE,
        EPISODE_START,
        record_label("date", "the day of the latest assessment", type=Type.DAY),
        estimate("latest", "its score"),
        each(*VERDICT, optional=False),
    ],
    restricted=True,
    parquet=True,
)
