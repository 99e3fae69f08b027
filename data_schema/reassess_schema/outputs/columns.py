"""Short ways to declare a column, one for each kind, and the columns that many tables have."""

from dataclasses import replace
from enum import StrEnum
from typing import Protocol, TypedDict, Unpack

from reassess_schema.outputs.spec import HIDDEN, Absent, Column, Kind, Type


class Options(TypedDict, total=False):
    """See `Column`."""

    type: Type
    blank: Absent
    key: bool
    optional: bool
    exact_only: bool
    shared_only: bool
    pattern: str
    rests_on: tuple[str, ...]
    of: tuple[str, ...]
    whole: int
    side: int
    names_from: str


class Declare(Protocol):
    def __call__(self, name: str, meaning: str, **options: Unpack[Options]) -> Column: ...


def _declarer(kind: Kind, stored_as: Type, blank: Absent = Absent.NOT_ESTIMABLE) -> Declare:
    def declare(name: str, meaning: str, **options: Unpack[Options]) -> Column:
        return replace(Column(name, stored_as, meaning, kind, blank), **options)

    return declare


people = _declarer(Kind.PEOPLE, Type.INTEGER)
count = _declarer(Kind.COUNT, Type.INTEGER)
person_time = _declarer(Kind.PERSON_TIME, Type.NUMBER)
rate = _declarer(Kind.RATE, Type.NUMBER)
mean = _declarer(Kind.MEAN, Type.NUMBER)
estimate = _declarer(Kind.ESTIMATE, Type.NUMBER)
expected_over_rate = _declarer(Kind.EXPECTED_OVER_RATE, Type.NUMBER)
poolable = _declarer(Kind.POOLABLE, Type.NUMBER)
p_value = _declarer(Kind.P_VALUE, Type.NUMBER)
verdict = _declarer(Kind.VERDICT, Type.TEXT)
label = _declarer(Kind.LABEL, Type.TEXT, Absent.NOT_APPLICABLE)
number_label = _declarer(Kind.LABEL, Type.NUMBER, Absent.NOT_APPLICABLE)
flag = _declarer(Kind.LABEL, Type.FLAG, Absent.NOT_APPLICABLE)
day = _declarer(Kind.LABEL, Type.DAY, Absent.NOT_APPLICABLE)
record_label = _declarer(Kind.RECORD_LABEL, Type.TEXT, Absent.NOT_APPLICABLE)


def interval(value: Column, *, bare: bool = False, level: int = 95) -> list[Column]:
    """The column and its bounds: NAME_low and NAME_high, or `low` and `high` if `bare`."""
    prefix = "" if bare else f"{value.name}_"
    return [
        value,
        replace(value, name=f"{prefix}low", meaning=f"its lower {level}% bound", side=-1),
        replace(value, name=f"{prefix}high", meaning=f"its upper {level}% bound", side=1),
    ]


def one_of(choices: type[StrEnum]) -> str:
    """The meaning of a column that holds one of these."""
    return "one of " + ", ".join(f"`{choice}`" for choice in choices)


def each(*columns: Column, **options: Unpack[Options]) -> list[Column]:
    """The same options for several columns, as in `each(PEOPLE, EVENTS, exact_only=True)`."""
    return [replace(column, **options) for column in columns]


SCALE = label("scale", "the scale's name in the study file", key=True)
OUTCOME = label("outcome", "the outcome's name in the study file", key=True)
PAIR = [SCALE, OUTCOME]
RULE = label("rule", "the imputation rule", key=True)
LEVEL = label("level", "the local level, I to V", key=True)
PERSON_ID = record_label("person_id", "the person", key=True)
EPISODE_START = record_label("episode_start", "when the episode began", type=Type.DAY, key=True)
STAFF = [
    record_label("officer", "the officer on the latest order"),
    record_label("office", "the office on the latest order"),
]

OFFICIAL = each(
    label("official_level", "the agency's own latest level, after any override"),
    record_label("official_level_date", "the day on which it was set", type=Type.DAY),
    label("overridden_from", "the calculated level, if that was another"),
    optional=True,
)

PEOPLE = people("people", "people")
EVENTS = people("events", "events")
NON_EVENTS = people("non_events", "people followed to the horizon with no event", exact_only=True)
HORIZON = count("horizon_days", "the days within which reoffending is counted")
P = p_value("p", "the two-sided p-value")
HAZARD_RATIO = interval(estimate("hr", "the hazard ratio"))
OUTCOMES = [PEOPLE, replace(EVENTS, rests_on=("non_events",)), NON_EVENTS]
"""To say that all but a few had an event would tell on each of them."""
FIT = each(
    count("k", "parameters"),
    estimate("loglik", "the log-likelihood"),
    estimate("aic", "Akaike's information criterion"),
    estimate("bic", "the Bayesian information criterion"),
    exact_only=True,
)
"""BIC − AIC gives the number of events, and `k` shows whether a rare category had any."""
FEWEST = ("fewest_people", "fewest_events")

# As verdicts, these go with their row's figures: "no events" would tell none from a few.
REASON, CAUSE = each(
    verdict("reason", "why there is no estimate, in words"),
    verdict("cause", "why there is no estimate, as one of a fixed list"),
    optional=True,
    blank=Absent.NOT_APPLICABLE,
)
WHY_NOT = [REASON, HIDDEN, CAUSE]
