"""Measurement error, and the copying that hides it."""

from reassess_schema.outputs.columns import (
    SCALE,
    estimate,
    flag,
    interval,
    label,
    mean,
    number_label,
    people,
    poolable,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part

_ASSESSED = people("people", "people assessed before any reoffence", optional=True)

MEASUREMENT = TableSpec(
    "measurement",
    Part.CHANGE,
    "every estimate of the scale's measurement error",
    [
        SCALE,
        interval(poolable("sem", "the standard error of measurement")),
        estimate("reliability", "the reliability that goes with it"),
        label("source", "`study`, `data`, `items`, `icc` or `alpha`", key=True),
        flag("used", "whether this is the one that labels people"),
        estimate("smallest_reliable_change", "the change, in points, beyond which it is reliable"),
        estimate(
            "flagged_by_chance",
            "the share of unchanged people who are flagged if this line's SEM is true",
        ),
        flag("best", "whether it is the one that the data support, study aside", optional=True),
        flag(
            "floor",
            "whether carry-over was left unsettled, so the truth may be larger",
            optional=True,
        ),
        _ASSESSED,
    ],
    always_written=True,
)
ERROR_BY_SCORE = TableSpec(
    "error_by_score",
    Part.CHANGE,
    "the error that the data show at each level of score, with one rater throughout",
    [
        SCALE,
        number_label("score", "the score; for a move, its midpoint", key=True),
        estimate("sem", "the standard error of measurement there"),
        estimate("smallest_reliable_change", "the move, in points, beyond which it is reliable"),
        _ASSESSED,
    ],
    details=True,
)
DRIFT = TableSpec(
    "drift",
    Part.CHANGE,
    "the trend and drift of true scores",
    [
        SCALE,
        estimate("mean", "the mean true score at the start"),
        estimate("trend_a_year", "its change in a year"),
        estimate("true_sd", "the SD of true scores between people"),
        estimate("drift_sd_a_year", "the SD of a person's true change in a year"),
        estimate("reversion_a_year", "the share of a distance from the mean that fades in a year"),
        _ASSESSED,
    ],
    details=True,
)
COPYING = TableSpec(
    "copying",
    Part.CHANGE,
    "scores that repeat the one before",
    [
        SCALE,
        people("people_repeating", "people with a repeated score", exact_only=True),
        mean(
            "repeat_share", "the share of reassessments that repeat", rests_on=("people_repeating",)
        ),
        mean("copied_share", "the part of that share beyond chance", rests_on=("people",)),
        estimate(
            "items_carried",
            "the share of items left as on the last form; 0 if there is no clear sign of it",
            optional=True,
        ),
        _ASSESSED,
    ],
    rests_on=("people",),
)
