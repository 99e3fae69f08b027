"""What `reassess score` writes."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    OUTCOME,
    PERSON_ID,
    STAFF,
    day,
    each,
    estimate,
    label,
    record_label,
)
from reassess_schema.outputs.risk.forecast import CASELOAD
from reassess_schema.outputs.spec import HIDDEN, Absent, TableSpec


class Move(StrEnum):
    UP = "up"
    DOWN = "down"
    SAME = "same"
    NEW = "new"
    """They had no level last time, or were in another episode."""


class Mover(StrEnum):
    """What can move a level, other than one of the model's inputs."""

    TIME = "time offence-free"
    EVENT = "a new event"
    MODEL = "a different model"


_MOVE = each(
    label("moved", "`up`, `down`, `same` or `new`, against the last scoring or run"),
    record_label("moved_by", "the input that did most to move the level"),
    label("previous_level", "the level then"),
    estimate("previous_risk", "the risk then", blank=Absent.NOT_APPLICABLE),
    day("previous_made_on", "the last day of the records then"),
    optional=True,
)

SCORED_CASELOAD = TableSpec(
    "scored_caseload",
    None,
    "only from `reassess score`, as `restricted/caseload.csv`: the caseload, and who has moved",
    [
        [column for column in CASELOAD.columns if column is not HIDDEN and not column.pattern],
        _MOVE,
        [column for column in CASELOAD.columns if column.pattern],
    ],
    restricted=True,
)
LEVEL_CHANGES = TableSpec(
    "level_changes",
    None,
    "only from `reassess score`: the people whose level has moved",
    [PERSON_ID, OUTCOME, STAFF, CASELOAD["level"], CASELOAD["risk"], _MOVE],
    restricted=True,
)
