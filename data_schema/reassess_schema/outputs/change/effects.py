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
    poolable,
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
        poolable("coef", "the log hazard ratio"),
        poolable("se", "its standard error, allowing for all that was estimated"),
        estimate(
            "events_needed",
            "for a `real_change` that cannot tell: about how many events it would take",
            blank=Absent.NOT_APPLICABLE,
        ),
        label("given", "the model's other terms"),
        count("extra_lag_days", "how much later each score is used"),
        each(EVENTS, exact_only=True),
        WHY_NOT,
        each(
            poolable("observed_coef", "for `real_change`: the log hazard ratio for a seen point"),
            poolable("observed_se", "its standard error"),
            poolable("slope", "the true points in a seen one; `coef` is `observed_coef` ÷ this"),
            poolable("slope_se", "its standard error"),
            optional=True,
            blank=Absent.NOT_APPLICABLE,
        ),
    ],
    always_written=True,
)
