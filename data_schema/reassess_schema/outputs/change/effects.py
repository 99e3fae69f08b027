"""Whether change goes with reoffending."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    EVENTS,
    HAZARD_RATIO,
    PAIR,
    WHY_NOT,
    P,
    count,
    each,
    estimate,
    label,
)
from reassess_schema.outputs.spec import Absent, TableSpec
from reassess_schema.parts import Part


class Effect(StrEnum):
    REAL_CHANGE = "real_change"
    BETWEEN = "between_people"
    IMPROVED = "improved"
    DETERIORATED = "deteriorated"


CHANGE_EFFECTS = TableSpec(
    "change_effects",
    Part.CHANGE,
    "whether change goes with reoffending",
    [
        PAIR,
        label(
            "term",
            "`real_change` and `between_people`, for a point of true score; `improved` and "
            "`deteriorated`, by the classical index",
            key=True,
        ),
        HAZARD_RATIO,
        P,
        estimate("coef", "the log hazard ratio"),
        estimate("se", "its standard error, allowing for all that was estimated"),
        estimate(
            "events_needed",
            "for a `real_change` that cannot tell: about how many events it would take",
            blank=Absent.NOT_APPLICABLE,
        ),
        label("given", "the model's other terms"),
        count("extra_lag_days", "how much later each score is used"),
        each(EVENTS, exact_only=True),
        WHY_NOT,
    ],
    always_written=True,
)
