"""How many reoffend, and how soon."""

from reassess_schema.outputs.columns import (
    HORIZON,
    NON_EVENTS,
    OUTCOME,
    PAIR,
    PEOPLE,
    each,
    estimate,
    interval,
    people,
    rate,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part

_WITHIN = [
    *each(HORIZON, key=True),
    PEOPLE,
    people(
        "events", "of those, people who reoffended within the horizon", rests_on=("non_events",)
    ),
    NON_EVENTS,
]

CUMULATIVE_REOFFENDING = TableSpec(
    "cumulative_reoffending",
    Part.COMBINED,
    "reoffending within 1, 2, 3 and 5 years and the study's horizon of each person's first start, "
    "assessed or not",
    [
        OUTCOME,
        *_WITHIN,
        people("at_risk", "people still followed, with no event, on the horizon's last day"),
        interval(rate("reoffended", "the Aalen–Johansen share who reoffended")),
    ],
    rests_on=("people", "events", "non_events"),
)
FIRST_SCORE_AUC = TableSpec(
    "first_score_auc",
    Part.COMBINED,
    "how well each scale's first score alone ranks people, at fixed horizons from that score",
    [
        PAIR,
        *_WITHIN,
        interval(estimate("auc", "the IPCW AUC")),
    ],
    details=True,
)
