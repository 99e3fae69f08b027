"""How offices differ."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    PAIR,
    PEOPLE,
    each,
    estimate,
    interval,
    label,
    mean,
    one_of,
    people,
    rate,
    record_label,
)
from reassess_schema.outputs.sample.standing import STANDING
from reassess_schema.outputs.spec import Absent, TableSpec
from reassess_schema.parts import Part


class OfficeMeasure(StrEnum):
    FIRST_SCORE = "first score"
    CHANGE = "change"
    WAIT = "days to first assessment"
    OVERDUE = "overdue"
    REOFFENDING = "reoffending"


WAIT_DAYS = 90
"""A wait for a first assessment is counted up to this, so that one with no end counts too."""

OFFICES = TableSpec(
    "offices",
    Part.COMBINED,
    "each office beside the agency's average, adjusted for caseload",
    [
        label("measure", one_of(OfficeMeasure), key=True),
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
        STANDING,
        estimate(
            "given_scores",
            "for `reoffending`, `shrunken` given the first dynamic scores too",
            blank=Absent.NOT_APPLICABLE,
            optional=True,
        ),
    ],
    listed_if=("people",),
)
