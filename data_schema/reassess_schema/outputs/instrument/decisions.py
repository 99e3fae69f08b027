"""Decisions that rest on a level: overriding it, stepping down, and reassessing less often."""

from reassess_schema.outputs import columns
from reassess_schema.outputs.columns import (
    HORIZON,
    OUTCOME,
    count,
    each,
    estimate,
    flag,
    interval,
    label,
    people,
    rate,
    record_label,
)
from reassess_schema.outputs.instrument.rates import REOFFENDED
from reassess_schema.outputs.risk.forecast import APPROVAL
from reassess_schema.outputs.spec import Absent, TableSpec
from reassess_schema.parts import Part

_BASIS = label("basis", "whose levels are used: `official` or `local`")
_SMALLER = people("smaller_people", "the fewest that subtraction could tell of", exact_only=True)
_PART = [
    HORIZON,
    *each(REOFFENDED[0], rests_on=("smaller_people",)),
    *each(
        *REOFFENDED[1:], rests_on=("reoffended", "non_events", "smaller_people", "smaller_events")
    ),
    _SMALLER,
    people("smaller_events", "the same for those with, or without, an event", exact_only=True),
]

OVERRIDES = TableSpec(
    "overrides",
    Part.ACCURACY,
    "how often the calculated level is overridden, in all and by office and group",
    [
        label("column", "`office` or a column of groups; blank for everyone", key=True),
        record_label("group", "the office on that day, or group", key=True, names_from="column"),
        label("direction", "`up` or `down`", key=True),
        people(
            "assessments",
            "assessments with a calculated level",
            rests_on=("moved", "smaller_people"),
        ),
        rate("share", "the share of them that were moved this way", of=("assessments",)),
        each(
            *interval(estimate("rate_ratio", "that share ÷ others' at the same calculated level")),
            columns.P,
            optional=True,
        ),
        each(
            people("people", "the people assessed"),
            people("moved", "of those, people who were ever moved this way"),
            _SMALLER,
            flag("of_raters", "whether the groups name raters"),
            exact_only=True,
        ),
    ],
    listed_if=("people",),
    private_if="of_raters",
)
OVERRIDE_OUTCOMES = TableSpec(
    "override_outcomes",
    Part.ACCURACY,
    "how people did who began moved up or down, beside those left at the same calculated level",
    [
        OUTCOME,
        label("level", "the calculated level; blank for all", key=True),
        label("direction", "`down`, `none` or `up`", key=True),
        *_PART,
        estimate("rate_left", "the rate of those left at the same levels", optional=True),
    ],
    listed_if=("people",),
)
OVERRIDE_EFFECT = TableSpec(
    "override_effect",
    Part.ACCURACY,
    "the hazard ratio for being moved up one level, among people at the same calculated level",
    [
        OUTCOME,
        each(*columns.HAZARD_RATIO, columns.P, optional=True),
        each(columns.PEOPLE, columns.EVENTS, exact_only=True),
        people("fewest_events", "events when overridden, or when not if fewer", exact_only=True),
        columns.WHY_NOT,
    ],
)
LEVELS_CROSSED = TableSpec(
    "levels_crossed",
    Part.ACCURACY,
    "each person's first official level against their local level that day, out of sample",
    [
        OUTCOME,
        label("level", "the official level", key=True),
        label("local_level", "the local level; blank if there was no score yet", key=True),
        *_PART,
    ],
    listed_if=("people",),
)
STEP_DOWN = TableSpec(
    "step_down",
    Part.ACCURACY,
    "who qualifies to step down, and how those who did and did not qualify in the past fared",
    [
        OUTCOME,
        flag("qualified", "whether the row is of those who met the rule", key=True),
        _BASIS,
        label("level", "the highest level that qualifies"),
        people("today", "such people in the community on the last day", rests_on=("others",)),
        people("others", "the other row's `today`", exact_only=True),
        HORIZON,
        REOFFENDED,
    ],
    rests_on=("people", "reoffended", "non_events"),
)
STEP_DOWN_LIST = TableSpec(
    "step_down_list",
    Part.ACCURACY,
    "everyone who meets the rule for stepping down on the last day of the records",
    [
        columns.PERSON_ID,
        _BASIS,
        label("level", "their level"),
        count("clean_days", "the days for which they have been clean, without a break"),
        columns.STAFF,
        columns.EPISODE_START,
        APPROVAL,
    ],
    restricted=True,
)
REASSESSMENT_LEVELS = TableSpec(
    "reassessment_levels",
    Part.ACCURACY,
    "what reassessing less often would do, by level, to a caseload the size of today's",
    [
        columns.SCALE,
        count(
            "interval_days",
            "the days between; blank for never",
            key=True,
            blank=Absent.NOT_APPLICABLE,
        ),
        label("level", "the level that people are left at; blank for all", key=True),
        _BASIS,
        each(
            people("caseload", "people at it on an average day"),
            people("saved", "assessments saved a year"),
            people("elsewhere", "people whom today's schedule has at another level on that day"),
            people("too_low", "of those, people whom it has at a higher level"),
            rests_on=("people",),
        ),
        people("people", "people who were ever at this level", exact_only=True),
    ],
    rests_on=("people",),
)
