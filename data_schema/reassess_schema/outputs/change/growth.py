"""How scores move over time, on average."""

from reassess_schema.outputs.change.summary import distinct
from reassess_schema.outputs.columns import (
    CAUSE,
    FIT,
    SCALE,
    count,
    estimate,
    interval,
    label,
    mean,
    people,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part

TRAJECTORIES = TableSpec(
    "trajectories",
    Part.CHANGE,
    "the mean score of those assessed in each period",
    [
        SCALE,
        count("from_day", "the day on which the period begins", key=True),
        people("people", "episodes with an assessment in it", rests_on=("distinct_people",)),
        interval(mean("mean", "their mean score"), bare=True),
        distinct("people"),
        count("days", "the period's length"),
    ],
    listed_if=("distinct_people",),
)
GROWTH = TableSpec(
    "growth",
    Part.CHANGE,
    "the random-intercept and random-slope models",
    [
        SCALE,
        label("model", "`random intercept` or `random slope`", key=True),
        interval(estimate("change_a_year", "the mean change in a year")),
        estimate("level_sd", "the SD of people's levels"),
        estimate("slope_sd", "the SD of their slopes"),
        estimate("residual_sd", "the residual SD"),
        FIT[:2],
        label("reason", "why there is no estimate, or why it is doubtful"),
        FIT[2:],
        people("people", "episodes fitted"),
        CAUSE,
    ],
)
