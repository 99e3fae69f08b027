"""How those who started a programme fared, beside other people."""

from reassess_schema.outputs.columns import (
    HAZARD_RATIO,
    OUTCOME,
    SCALE,
    WHY_NOT,
    P,
    each,
    estimate,
    interval,
    label,
    people,
    person_time,
    rate,
)
from reassess_schema.outputs.sample.standing import STANDING
from reassess_schema.outputs.spec import TableSpec, Type
from reassess_schema.parts import Part

_PERIOD = label("period", "the period's name in the study file", key=True)
_LEAVING = ("left_early", "stayed")

PROGRAMME_CHANGE = TableSpec(
    "programme_change",
    Part.COMBINED,
    "participants' change in score, beside that of others over the same months since the start",
    [
        SCALE,
        _PERIOD,
        people("starters", "people who began the period in an episode"),
        people("people", "of those, people scored before and after it, with no reoffence between"),
        people("others", "people they are compared with, some of whom began later"),
        person_time(
            "period_days", "its planned length, inferred from the spells", type=Type.INTEGER
        ),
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
        each(
            people("left_early", "starters whose planned end has passed, and who left before it"),
            people("stayed", "the rest of those whose planned end has passed"),
            rate("share_left_early", "`left_early` as a share of both", of=_LEAVING),
            rests_on=_LEAVING,
        ),
    ],
    rests_on=("starters", "people", "others"),
)
PROGRAMME_REOFFENDING = TableSpec(
    "programme_reoffending",
    Part.COMBINED,
    "reoffending among all who started a programme, against similar people who had not yet",
    [
        OUTCOME,
        _PERIOD,
        people("people", "starters who were followed, whether or not they stayed"),
        people("events", "of those, people who reoffended", rests_on=("non_events",)),
        people("non_events", "the rest", exact_only=True),
        people("others", "people they are compared with, some of whom began later"),
        people("others_events", "of those, people who reoffended", exact_only=True),
        each(*HAZARD_RATIO, P, optional=True),
        WHY_NOT,
    ],
)
