"""Who is in the sample: a validation paper's first table."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    OUTCOME,
    each,
    estimate,
    label,
    mean,
    one_of,
    people,
    rate,
    record_label,
)
from reassess_schema.outputs.spec import Absent, TableSpec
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


SAMPLE = TableSpec(
    "sample",
    Part.COMBINED,
    "the people, overall (with a blank outcome) and by whether they reoffended",
    [
        OUTCOME,
        label("subsample", one_of(Subsample), key=True),
        label("characteristic", one_of(Characteristic), key=True),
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
