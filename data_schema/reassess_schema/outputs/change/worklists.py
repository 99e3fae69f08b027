"""Who on the current caseload needs attention."""

from reassess_schema.outputs.change.summary import FIRST, INDEX, VERDICT
from reassess_schema.outputs.columns import (
    EPISODE_START,
    PERSON_ID,
    SCALE,
    STAFF,
    count,
    estimate,
    flag,
    record_label,
)
from reassess_schema.outputs.spec import TableSpec, Type
from reassess_schema.parts import Part

OVERDUE = TableSpec(
    "overdue",
    Part.CHANGE,
    "people supervised in the community whose assessment is overdue, even after a reoffence",
    [
        PERSON_ID,
        SCALE,
        count("days_waiting", "days since their latest assessment, or their start"),
        flag("ever_assessed", "whether they have been assessed"),
        flag("reoffended", "whether they have reoffended"),
        EPISODE_START,
        STAFF,
    ],
    restricted=True,
)
NEWLY_DETERIORATED = TableSpec(
    "newly_deteriorated",
    Part.CHANGE,
    "people still supervised whose latest assessment made deterioration possible or clear, "
    "or was sharply worse than the one before, whether or not they have reoffended",
    [
        PERSON_ID,
        SCALE,
        record_label("date", "the day of that assessment", type=Type.DAY),
        FIRST,
        estimate("previous", "the score before the latest"),
        estimate("latest", "the latest score"),
        INDEX,
        EPISODE_START,
        STAFF,
        VERDICT,
    ],
    restricted=True,
)
