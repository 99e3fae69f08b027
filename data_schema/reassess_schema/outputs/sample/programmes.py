"""How participants' scores changed, beside other people's."""

from reassess_schema.outputs.columns import (
    SCALE,
    each,
    estimate,
    interval,
    label,
    people,
    person_time,
)
from reassess_schema.outputs.sample.standing import STANDING
from reassess_schema.outputs.spec import TableSpec, Type
from reassess_schema.parts import Part

PROGRAMME_CHANGE = TableSpec(
    "programme_change",
    Part.COMBINED,
    "participants' change in score, beside that of others over the same months since the start",
    [
        SCALE,
        label("period", "the period's name in the study file", key=True),
        people("starters", "people who began the period in an episode"),
        people("people", "of those, people scored before and after it, with no reoffence between"),
        people("others", "people they are compared with, some of whom began later"),
        person_time("period_days", "the days that count as the whole period", type=Type.INTEGER),
        each(
            estimate("before", "participants' mean score before"),
            estimate("others_before", "the others', over the same months"),
            estimate("change", "participants' mean change"),
            estimate("others_change", "the others', over the same months"),
            *interval(estimate("difference", "the adjusted difference, for the whole period")),
            *interval(estimate("plain", "the same, but not adjusted for earlier scores")),
            optional=True,
        ),
        STANDING,
    ],
)
