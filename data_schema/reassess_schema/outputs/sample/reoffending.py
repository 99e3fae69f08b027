"""How many reoffend, and how soon."""

from reassess_schema.outputs.columns import (
    HORIZON,
    OUTCOME,
    OUTCOMES,
    each,
    flag,
    interval,
    people,
    rate,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part

CUMULATIVE_REOFFENDING = TableSpec(
    "cumulative_reoffending",
    Part.COMBINED,
    "reoffending within 1, 2, 3 and 5 years and the study's horizon of each person's first start, "
    "assessed or not",
    [
        OUTCOME,
        each(HORIZON, key=True),
        OUTCOMES,
        people("at_risk", "people still followed, with no event, on the horizon's last day"),
        interval(rate("reoffended", "the Aalen–Johansen share who reoffended")),
        flag("base", "whether this is the base rate's row", exact_only=True, optional=True),
    ],
    rests_on=("people", "events", "non_events"),
)
