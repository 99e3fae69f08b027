"""What a score alone means: norms, levels and cut-offs."""

from reassess_schema.outputs.columns import (
    HORIZON,
    LEVEL,
    OUTCOMES,
    PAIR,
    PEOPLE,
    count,
    estimate,
    interval,
    label,
    number_label,
    people,
    rate,
)
from reassess_schema.outputs.spec import Absent, TableSpec
from reassess_schema.parts import Part

_RATE = interval(rate("rate", "the share who reoffended within the horizon"))
_SCORE = [
    number_label("score", "the score", key=True),
    people("people_below", "people with a lower score on becoming at risk", exact_only=True),
    people("people", "people with this score", exact_only=True),
    rate("percentile", "the score's percentile", of=("total",), whole=100),
    *interval(estimate("rate", "the modelled rate of reoffending")),
    estimate("median_rate", "that rate at the median score"),
    *interval(estimate("risk_ratio", "`rate` ÷ `median_rate`")),
    label("level", "the risk level, I to V", blank=Absent.NOT_ESTIMABLE),
    HORIZON,
]
_CUTOFF = number_label("cutoff", "people at or past it, on the risky side, are above it", key=True)
_RATE_ABOVE = "the share of those above who reoffended"
_EVERYONE = ("people_above", "people_below")
_SIDES = [
    people(f"{name}_{side}", f"{meaning} {side} it", exact_only=True)
    for side in ("above", "below")
    for name, meaning in (
        ("people", "people"),
        ("events", "people with an event"),
        ("non_events", "people with no event"),
    )
]

NORMS = TableSpec(
    "norms",
    Part.ACCURACY,
    "percentile, rate, risk ratio and level for each score",
    [PAIR, _SCORE, people("total", "people in all", exact_only=True)],
    rests_on=("total",),
    within="accuracy_summary",
)
SCORE_MEANING = TableSpec(
    "score_meaning",
    Part.ACCURACY,
    "norms for the scores that people have",
    [PAIR, _SCORE],
    restricted=True,
)
LEVELS = TableSpec(
    "levels",
    Part.ACCURACY,
    "the five risk levels",
    [
        PAIR,
        LEVEL,
        number_label("lowest_score", "the level's lowest score"),
        number_label("highest_score", "its highest"),
        OUTCOMES,
        _RATE,
        HORIZON,
    ],
)
LEVEL_MOVES = TableSpec(
    "level_moves",
    Part.ACCURACY,
    "moves between levels",
    [
        PAIR,
        label("from_level", "the first assessment's level", key=True),
        label("to_level", "the last assessment's", key=True),
        PEOPLE,
    ],
    listed_if=("people",),
)
INCIDENCE = TableSpec(
    "incidence",
    Part.ACCURACY,
    "cumulative reoffending by level",
    [
        PAIR,
        LEVEL,
        count("day", "days since becoming at risk", key=True),
        people("at_risk", "people still at risk"),
        people("events", "events so far", exact_only=True),
        rate("reoffended", "the Aalen–Johansen cumulative incidence"),
        people("people", "people who began in the level", exact_only=True),
    ],
    listed_if=("people", "at_risk"),
    rests_on=("people",),
)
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
        _SIDES,
    ],
    listed_if=tuple(column.name for column in _SIDES),
)
CUTOFFS_BY_BASE_RATE = TableSpec(
    "cutoffs_by_base_rate",
    Part.ACCURACY,
    "each cut-off where reoffending is rarer or commoner",
    [
        PAIR,
        _CUTOFF,
        number_label("base_rate", "the base rate assumed", key=True),
        estimate("rate_above", _RATE_ABOVE),
    ],
)
NET_BENEFIT = TableSpec(
    "net_benefit",
    Part.ACCURACY,
    "each cut-off's net benefit at several costs",
    [
        PAIR,
        _CUTOFF,
        count("cost_of_a_miss", "the needless restrictions that one miss is worth", key=True),
        estimate(
            "net_benefit",
            "reoffenders reached, less needless restrictions at their cost, for each person",
        ),
        estimate("restrict_everyone", "the same if everyone were restricted"),
    ],
)
