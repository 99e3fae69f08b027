"""What `reassess score` writes."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    OFFICIAL,
    OUTCOME,
    PERSON_ID,
    STAFF,
    count,
    day,
    each,
    estimate,
    flag,
    label,
    record_label,
)
from reassess_schema.outputs.risk.forecast import APPROVAL, CASELOAD
from reassess_schema.outputs.spec import HIDDEN, Absent, TableSpec


class Move(StrEnum):
    UP = "up"
    DOWN = "down"
    SAME = "same"
    NEW = "new"
    """They have had no level in this episode until now."""


class Mover(StrEnum):
    """What can move a level, other than one of the model's inputs."""

    TIME = "time offence-free"
    EVENT = "a new event"
    WITHDRAWN = "an event taken off the records"
    WIDER = "a wider outcome"
    MODEL = "a different model"


_MOVE = each(
    label(
        "moved",
        "`up` or `down` if clearly outside `previous_level`; or `same` or `new`",
    ),
    record_label("moved_by", "what did most to move the risk since `previous_made_on`"),
    label("previous_level", "the local level that they held until now"),
    estimate("previous_risk", "their last risk within that level", blank=Absent.NOT_APPLICABLE),
    day("previous_made_on", "the last day of the records then"),
    optional=True,
)

SCORED_CASELOAD = TableSpec(
    "scored_caseload",
    None,
    "only from `reassess score`, as `restricted/caseload.csv`: the caseload, and who has moved",
    [
        [c for c in CASELOAD.columns if c not in (HIDDEN, *OFFICIAL, APPROVAL) and not c.pattern],
        _MOVE,
        each(
            flag("previous_reoffended", "`reoffended` then"),
            count("previous_days_offence_free", "`days_offence_free` then"),
            blank=Absent.NOT_APPLICABLE,
            optional=True,
        ),
        OFFICIAL,
        APPROVAL,
        [column for column in CASELOAD.columns if column.pattern],
        estimate(
            "previous_effect:SOURCE",
            "each part of the log hazard then, from which the next scoring finds `moved_by`",
            pattern="previous_effect:.*",
        ),
    ],
    restricted=True,
)
LEVEL_CHANGES = TableSpec(
    "level_changes",
    None,
    "only from `reassess score`: the people whose local level has moved",
    [PERSON_ID, OUTCOME, STAFF, CASELOAD["level"], CASELOAD["risk"], _MOVE, OFFICIAL, APPROVAL],
    restricted=True,
)
