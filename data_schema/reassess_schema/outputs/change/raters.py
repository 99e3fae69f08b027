"""How raters, offices and periods differ in their scoring."""

from reassess_schema.outputs.columns import (
    SCALE,
    day,
    estimate,
    flag,
    interval,
    mean,
    people,
    record_label,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part

RATER_SUMMARY = TableSpec(
    "rater_summary",
    Part.CHANGE,
    "how raters differ",
    [
        SCALE,
        people("raters", "raters"),
        estimate("harshness_sd", "the SD of their harshness within offices, in points"),
        people("people_same_rater", "people reassessed by the same rater", exact_only=True),
        mean(
            "mean_jump_same_rater",
            "the mean size of a move with the same rater",
            rests_on=("people_same_rater",),
        ),
        people("people_new_rater", "people reassessed by another", exact_only=True),
        mean(
            "mean_jump_new_rater",
            "the mean size of a move at a change of rater",
            rests_on=("people_new_rater",),
        ),
        people("people", "people with a named rater", optional=True),
    ],
    rests_on=("people",),
)
OFFICE_HARSHNESS = TableSpec(
    "office_harshness",
    Part.CHANGE,
    "the points that each office adds to a score, from people who moved between offices",
    [
        SCALE,
        record_label("office", "the office", key=True),
        people("people", "people scored both there and elsewhere"),
        interval(estimate("harshness", "the points that it adds, against the average office")),
    ],
    listed_if=("people",),
)
SCORING_STEPS = TableSpec(
    "scoring_steps",
    Part.CHANGE,
    "the days across which people's own scores jumped together",
    [
        SCALE,
        day("date", "the first day of the new scoring", key=True),
        record_label("office", "the office; blank for all of them", key=True),
        people("people", "people scored on both sides of it"),
        interval(estimate("step", "the points by which scores rose")),
        flag("earlier_is_standard", "whether it comes off later scores, not onto earlier ones"),
    ],
    listed_if=("people",),
)
RATERS = TableSpec(
    "raters",
    Part.CHANGE,
    "each rater's harshness and repeated scores",
    [
        SCALE,
        record_label("rater", "the rater", key=True),
        people("assessments", "their assessments"),
        people("handovers", "times a person passed to or from them"),
        interval(estimate("harshness", "the points that they add, beyond their office's")),
        people("reassessments", "their reassessments"),
        people("repeated_scores", "those that repeated the score before"),
    ],
    restricted=True,
)
