"""What acting on a cut-off would do."""

from reassess_schema.outputs.columns import (
    HORIZON,
    PAIR,
    count,
    mean,
    number_label,
    people,
    rate,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part

_CUTOFF = number_label("cutoff", "people at or past it, on the risky side, are above it", key=True)
_RATE_ABOVE = "the share of those above who reoffended"
_EVERYONE = ("people_above", "people_below")
_WHO = {"people": "people", "events": "people with an event", "non_events": "people with no event"}
_SIDES = [
    people(f"{name}_{side}", f"{who} {side} it", exact_only=True)
    for side in ("above", "below")
    for name, who in _WHO.items()
]
CUTOFF_COUNTS = _SIDES + [
    people(f"{name}_between", f"{who} between it and the last", exact_only=True, optional=True)
    for name, who in _WHO.items()
]
"""Two neighbouring cut-offs differ by the people between them, so those must not be few either."""
_OF_SIDES = tuple(column.name for column in _SIDES)
_ALL_COUNTS = tuple(column.name for column in CUTOFF_COUNTS)

CUTOFFS = TableSpec(
    "cutoffs",
    Part.ACCURACY,
    "what acting on each cut-off would do",
    [
        PAIR,
        _CUTOFF,
        rate("share_above", "the share of people above it", of=_EVERYONE),
        rate("rate_above", _RATE_ABOVE, of=("people_above",)),
        rate("rate_below", "the share of the others who reoffended", of=("people_below",)),
        rate("base_rate", "the share of everyone who reoffended", of=_EVERYONE),
        rate(
            "sensitivity",
            "the share of reoffenders who are above it",
            of=("events_above", "events_below"),
        ),
        rate(
            "specificity",
            "the share of the others who are below it",
            of=("non_events_above", "non_events_below"),
        ),
        HORIZON,
        CUTOFF_COUNTS,
    ],
    rests_on=_OF_SIDES,
    listed_if=_OF_SIDES,
)
CUTOFFS_BY_BASE_RATE = TableSpec(
    "cutoffs_by_base_rate",
    Part.ACCURACY,
    "each cut-off where reoffending is rarer or commoner",
    [
        PAIR,
        _CUTOFF,
        number_label("base_rate", "the base rate assumed", key=True),
        mean("rate_above", _RATE_ABOVE),
        CUTOFF_COUNTS,
    ],
    details=True,
    listed_if=_ALL_COUNTS,
)
NET_BENEFIT = TableSpec(
    "net_benefit",
    Part.ACCURACY,
    "each cut-off's net benefit at several costs",
    [
        PAIR,
        _CUTOFF,
        count("cost_of_a_miss", "the needless restrictions that one miss is worth", key=True),
        mean(
            "net_benefit",
            "reoffenders reached, less needless restrictions at their cost, for each person",
        ),
        mean("restrict_everyone", "the same if everyone were restricted"),
        CUTOFF_COUNTS,
    ],
    details=True,
    listed_if=_ALL_COUNTS,
)
