"""The current caseload, and how many of it will reoffend."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    EPISODE_START,
    HORIZON,
    OFFICIAL,
    OUTCOME,
    PERSON_ID,
    STAFF,
    count,
    day,
    each,
    estimate,
    flag,
    label,
    people,
    record_label,
    verdict,
)
from reassess_schema.outputs.spec import Absent, TableSpec, Type
from reassess_schema.parts import Part


class NoRisk(StrEnum):
    """Why a supervised person has no stated risk."""

    NO_MODEL = "too few events for a model of this outcome"
    FAULTY_RECORD = "an event or custody record is faulty"
    IN_CUSTODY = "in custody"
    ELSEWHERE = "supervised elsewhere"
    NOT_ASSESSED = "not assessed yet"
    REOFFENDED = "has reoffended, and too few further events are on record to give a risk"


class ScoreGap(StrEnum):
    """What is wrong with a score that a risk rests on."""

    MISSING = "missing"
    STALE = "stale"


_MADE_ON = day("made_on", "the last day of the records used")
_COUNT = [
    people("caseload", "people supervised in the community, with no event so far"),
    people("expected", "how many are expected to reoffend", type=Type.NUMBER),
    people("low", "the lower bound of the 90% prediction interval"),
    people("high", "its upper bound"),
]

FORECAST = TableSpec(
    "forecast",
    Part.ACCURACY,
    "the caseload forecast",
    [OUTCOME, _MADE_ON, HORIZON, _COUNT],
    within="risk_summary",
)
FORECAST_LEVELS = TableSpec(
    "forecast_levels",
    Part.ACCURACY,
    "the forecast's people and expected reoffenders, split by local level",
    [OUTCOME, label("level", "the local level", key=True), _COUNT[:2]],
    within="risk_summary",
)
BACK_TESTS = TableSpec(
    "back_tests",
    Part.ACCURACY,
    "how the same forecast did on earlier years",
    [
        OUTCOME,
        each(_MADE_ON, key=True),
        _COUNT,
        people("events", "events seen", exact_only=True),
        people(
            "observed",
            "events, weighted up for early ends of follow-up and for recording delay",
            rests_on=("events",),
        ),
        verdict("covered", "whether that lay inside the interval", type=Type.FLAG),
    ],
)
APPROVAL = record_label(
    "approval", "in the file: the model and its approval, or `risks not approved`", optional=True
)
CASELOAD = TableSpec(
    "caseload",
    Part.ACCURACY,
    "the risk, local level and official level of everyone under supervision",
    [
        PERSON_ID,
        OUTCOME,
        estimate("risk", "the rate of reoffending among similar people", optional=True),
        each(HORIZON, optional=True),
        label("level", "that risk's local level", blank=Absent.NOT_ESTIMABLE, optional=True),
        STAFF,
        label("reason", "why there is no risk"),
        each(
            estimate("risk_low", "the risk's lower 95% bound"),
            estimate("risk_high", "its upper 95% bound"),
            count("percentile", "where the risk stands among people under supervision"),
            estimate("risk_ratio", "the risk against their median"),
            label("score_gap", "`missing` or `stale`, if the level rests on such a score"),
            record_label("note", "any input that is old, or that the model had to stand in for"),
            optional=True,
        ),
        flag("reoffended", "whether this outcome has happened in this episode"),
        count(
            "days_offence_free",
            "days since that or the start, less those at large or not covered by the records",
        ),
        EPISODE_START,
        _MADE_ON,
        OFFICIAL,
        APPROVAL,
        each(
            estimate("event_effect", "what having had this outcome adds to the log hazard"),
            estimate("risk_if_clean", "the risk after a year with no event, and the same inputs"),
            estimate(
                "risk_if_better", "the risk with dynamic scores a tenth of their range better"
            ),
            optional=True,
        ),
        estimate(
            "value:SOURCE",
            "what the model read: a number, 1 for yes, or a category's place in the model's list "
            "of them, from 0. A category that it does not list is -1",
            pattern="value:.*",
        ),
        estimate(
            "risk:DAYS",
            "the risk within one of `other_horizons`; blank where follow-up does not support it",
            pattern=r"risk:\d+",
        ),
        estimate(
            "effect:SOURCE",
            "what a scale, column or kind of event adds to the log hazard",
            pattern="effect:.*",
        ),
    ],
    restricted=True,
    always_written=True,
)
