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
    label,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part


class Effect(StrEnum):
    """A *shift* is the recency-weighted mean of a person's scores less their plain mean."""

    IMPROVED = "improved"
    DETERIORATED = "deteriorated"
    GIVEN_FIRST = "change_given_first"
    GIVEN_LATEST = "change_given_latest"
    GIVEN_MEAN = "change_given_mean"
    LATEST = "latest_given_covariates"
    SHIFT_LAGGED = "shift_lagged"
    SHIFT_AFTER_INTAKE = "shift_after_intake"
    SHIFT_AFTER_INTAKE_LAGGED = "shift_after_intake_lagged"
    SHIFT_BETTER_LAGGED = "shift_for_the_better_lagged"
    SHIFT_WORSE_LAGGED = "shift_for_the_worse_lagged"
    IMPROVED_LAGGED = "improved_lagged"
    DETERIORATED_LAGGED = "deteriorated_lagged"


CHANGE_EFFECTS = TableSpec(
    "change_effects",
    Part.CHANGE,
    "whether change goes with reoffending",
    [
        PAIR,
        label("term", "the term; they include `improved` and `deteriorated`", key=True),
        HAZARD_RATIO,
        P,
        label("given", "the model's other terms"),
        count("extra_lag_days", "how much later each score is used"),
        each(EVENTS, exact_only=True),
        WHY_NOT,
    ],
    always_written=True,
)
