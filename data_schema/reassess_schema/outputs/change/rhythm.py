"""How often each scale is scored."""

from reassess_schema.outputs.columns import (
    SCALE,
    count,
    estimate,
    people,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part

RHYTHM = TableSpec(
    "rhythm",
    Part.CHANGE,
    "how often each scale is scored, and when it is overdue",
    [
        SCALE,
        estimate("usual_gap_days", "the median gap; blank unless reassessment is routine"),
        count("overdue_days", "the age past which an assessment is overdue"),
        people("people", "people who were reassessed", exact_only=True),
    ],
)
