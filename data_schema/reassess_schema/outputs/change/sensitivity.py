"""The classical index under other choices: of index, of reliability and of reassessment."""

from reassess_schema.outputs.change.summary import distinct
from reassess_schema.outputs.columns import (
    SCALE,
    count,
    estimate,
    label,
    number_label,
    people,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part

_TALLY = [
    people("improved", "episodes with reliable improvement", rests_on=("distinct_improved",)),
    people("unchanged", "episodes with no reliable change", exact_only=True),
    people(
        "deteriorated", "episodes with reliable deterioration", rests_on=("distinct_deteriorated",)
    ),
    *map(distinct, ("improved", "unchanged", "deteriorated")),
]

CHANGE_BY_METHOD = TableSpec(
    "change_by_method",
    Part.CHANGE,
    "reliable change by each index",
    [SCALE, label("method", "the index", key=True), _TALLY],
)
CHANGE_BY_RELIABILITY = TableSpec(
    "change_by_reliability",
    Part.CHANGE,
    "reliable change at each of several assumed reliabilities",
    [
        SCALE,
        number_label("reliability", "the reliability assumed", key=True),
        estimate("sem", "the SEM that it gives"),
        _TALLY,
    ],
    rests_on=("distinct_unchanged",),
    details=True,
)
CHANGE_BY_LOOK = TableSpec(
    "change_by_look",
    Part.CHANGE,
    "reliable change at each reassessment",
    [
        SCALE,
        count("reassessment", "which reassessment, from 1", key=True),
        _TALLY,
        people(
            "ever_flagged",
            "episodes flagged at this one or an earlier one",
            rests_on=("distinct_ever_flagged",),
        ),
        distinct("ever_flagged"),
        estimate("chance_ever_flagged", "the share that noise alone would have flagged by now"),
        people("episodes", "episodes with this reassessment"),
    ],
    rests_on=("distinct_unchanged",),
    listed_if=("distinct_unchanged",),
    details=True,
)
FIRST_AGAINST_LAST = TableSpec(
    "first_against_last",
    Part.CHANGE,
    "first scores against last, on a grid",
    [
        SCALE,
        number_label("first_from", "where the bin of first scores begins", key=True),
        number_label("last_from", "where the bin of last scores begins", key=True),
        number_label("width", "the width of a bin"),
        people("people", "episodes in the square", rests_on=("distinct_people",)),
        distinct("people"),
    ],
    listed_if=("distinct_people",),
    details=True,
)
