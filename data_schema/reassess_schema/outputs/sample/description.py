"""The tables of a validation paper: the sample, reoffending over time, offices and programmes."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    HORIZON,
    NON_EVENTS,
    OUTCOME,
    PAIR,
    PEOPLE,
    SCALE,
    each,
    estimate,
    interval,
    label,
    mean,
    people,
    person_time,
    rate,
    record_label,
    verdict,
)
from reassess_schema.outputs.spec import Absent, Column, TableSpec, Type
from reassess_schema.parts import Part


class Subsample(StrEnum):
    EVERYONE = "everyone"
    REOFFENDED = "reoffended"
    DID_NOT = "did not"


class Characteristic(StrEnum):
    PEOPLE = "people"
    EPISODES = "episodes"
    YEARS = "years followed"
    NUMBER = "number"
    CATEGORY = "category"
    FIRST_SCORE = "first score"
    ASSESSMENTS = "assessments"
    PERIOD = "period"


class OfficeMeasure(StrEnum):
    FIRST_SCORE = "first score"
    CHANGE = "change"
    WAIT = "days to first assessment"
    OVERDUE = "overdue"
    REOFFENDING = "reoffending"


class Standing(StrEnum):
    """How a group stands beside those that it is compared with."""

    HIGHER = "higher"
    LOWER = "lower"
    NO_CLEAR_DIFFERENCE = "no clear difference"
    CANNOT_TELL = "cannot tell"


WAIT_DAYS = 90
"""A wait for a first assessment is counted up to this, so that one with no end counts too."""


def _one_of(choices: type[StrEnum]) -> str:
    return "one of " + ", ".join(f"`{choice}`" for choice in choices)


def _standing(figure: str) -> Column:
    return verdict(
        "standing", _one_of(Standing), compares=(f"{figure}_low", f"{figure}_high", 0, 1)
    )


_WITHIN = [
    *each(HORIZON, key=True),
    PEOPLE,
    people(
        "events", "of those, people who reoffended within the horizon", rests_on=("non_events",)
    ),
    NON_EVENTS,
]

SAMPLE = TableSpec(
    "sample",
    Part.COMBINED,
    "the people, overall (with a blank outcome) and by whether they reoffended",
    [
        OUTCOME,
        label("subsample", _one_of(Subsample), key=True),
        label("characteristic", _one_of(Characteristic), key=True),
        label("name", "the column, scale or period", key=True),
        record_label("category", "the column's category", key=True, names_from="name"),
        people("people", "people in the category or period, or with a value", rests_on=("others",)),
        each(
            people("others", "people not in the category or period", exact_only=True),
            people("episodes", "their episodes", rests_on=("people",)),
            rate("share", "`people` as a share of the subsample", of=("people", "others")),
            mean("mean", "the mean"),
            estimate("sd", "the SD"),
            blank=Absent.NOT_APPLICABLE,
            optional=True,
        ),
    ],
    listed_if=("people",),
)
CUMULATIVE = TableSpec(
    "cumulative_reoffending",
    Part.COMBINED,
    "reoffending within 1, 2, 3 and 5 years of each person's first start, assessed or not",
    [
        OUTCOME,
        *_WITHIN,
        people("at_risk", "people still followed, with no event, on the horizon's last day"),
        interval(rate("reoffended", "the Aalen–Johansen share who reoffended")),
    ],
    rests_on=("people", "events", "non_events"),
)
FIRST_SCORE_AUC = TableSpec(
    "first_score_auc",
    Part.COMBINED,
    "how well each scale's first score alone ranks people, at fixed horizons from that score",
    [
        PAIR,
        *_WITHIN,
        interval(estimate("auc", "the IPCW AUC")),
    ],
)
UNSCORED = TableSpec(
    "unscored",
    Part.COMBINED,
    "the people who had no score on a scale while at risk, and so are not in its AUCs",
    [
        PAIR,
        PEOPLE,
        people("events", "of those, people who reoffended", rests_on=("non_events",)),
        people("non_events", "of those, people who did not", exact_only=True),
    ],
    listed_if=("people",),
)
OFFICES = TableSpec(
    "offices",
    Part.COMBINED,
    "each office beside the agency's average, adjusted for caseload",
    [
        label("measure", _one_of(OfficeMeasure), key=True),
        PAIR,
        record_label("office", "the office at the start; for `overdue`, the latest", key=True),
        PEOPLE,
        each(
            people(
                "events",
                "of those, people who reoffended, or who are overdue",
                rests_on=("non_events",),
            ),
            people("non_events", "the rest", exact_only=True),
            rate("share", "`events` as a share of `people`, unadjusted"),
            mean("mean", "the office's mean, unadjusted"),
            blank=Absent.NOT_APPLICABLE,
            optional=True,
        ),
        estimate("adjusted", "the difference from the average; for `reoffending`, the ratio to it"),
        interval(estimate("shrunken", "the same, shrunken by empirical Bayes")),
        _standing("shrunken"),
    ],
    listed_if=("people",),
)
PROGRAMME_CHANGE = TableSpec(
    "programme_change",
    Part.COMBINED,
    "participants' change in score, beside that of others over the same months since the start",
    [
        SCALE,
        label("period", "the period's name in the study file", key=True),
        people("starters", "people who began the period in an episode"),
        people("people", "of those, people scored before and after it, with no reoffence between"),
        people("others", "people they are compared with, some of whom began later"),
        person_time("period_days", "the days that count as the whole period", type=Type.INTEGER),
        each(
            estimate("before", "participants' mean score before"),
            estimate("others_before", "the others', over the same months"),
            estimate("change", "participants' mean change"),
            estimate("others_change", "the others', over the same months"),
            *interval(estimate("difference", "the adjusted difference, for the whole period")),
            *interval(estimate("plain", "the same, but not adjusted for earlier scores")),
            optional=True,
        ),
        _standing("difference"),
    ],
)
