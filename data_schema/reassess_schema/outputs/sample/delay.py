"""How late events reach the records."""

from reassess_schema.outputs.columns import EVENTS, OUTCOME, each, label, person_time
from reassess_schema.outputs.spec import TableSpec, Type

RECORDING_DELAY = TableSpec(
    "recording_delay",
    None,
    "how late events reach the records, and what was done about it",
    [
        OUTCOME,
        label("source", "`recorded dates`, `sag in events`, `setting` or `none found`"),
        person_time(
            "median_days", "the days by which half of events are on record", type=Type.INTEGER
        ),
        person_time(
            "complete_days",
            "the days by which nine in ten are; observed rates leave these out",
            type=Type.INTEGER,
        ),
        each(EVENTS, exact_only=True),
    ],
)
