"""Reoffending by official level and by band of scores, and how well those rank people."""

from reassess_schema.outputs.columns import (
    NON_EVENTS,
    PEOPLE,
    interval,
    people,
    rate,
)

REOFFENDED = [
    PEOPLE,
    people("reoffended", "of those, people who reoffended in time", rests_on=("non_events",)),
    NON_EVENTS,
    *interval(rate("rate", "the Aalen–Johansen share who reoffended")),
]
