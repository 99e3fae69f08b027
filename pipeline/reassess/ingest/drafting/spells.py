"""Files whose rows have a start and an end: orders, custody and other periods."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import permutations

from reassess.ingest.drafting import words
from reassess.ingest.drafting.fields import Field, in_order
from reassess.ingest.drafting.survey import Found, first

_NOT_A_BOUND = f"{words.DEATH}|{words.REOFFENDING}|{words.ASSESSED}|{words.VIOLATION}|^date$"


class Spell(Enum):
    SUPERVISION = auto()
    CUSTODY = auto()
    PERIOD = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Span:
    start: Field
    end: Field | None
    named: bool
    """The headers say so. Otherwise only the order of the times does."""


def bounds(found: Found) -> list[Field]:
    """The times that could start or end a spell."""
    return [field for field in found.times if not field.says(_NOT_A_BOUND)]


def find_span(found: Found) -> Span | None:
    """The likeliest start and end, among the pairs of times that run in order."""
    times = bounds(found)
    pairs = [(a, b) for a, b in permutations(times, 2) if in_order(a, b) and a.filled.mean() > 0.9]
    named = [(a, b) for a, b in pairs if _start_points(a) and _end_points(b)]
    if named:
        return Span(*max(named, key=lambda p: _start_points(p[0]) + _end_points(p[1])), True)
    if len(times) == 2 and pairs and not first(times, words.CLERICAL):
        return Span(*pairs[0], named=bool(_start_points(pairs[0][0])))
    start = first(times, "^start$", words.START, words.RELEASE)
    return Span(start, None, True) if start else None


def _start_points(field: Field) -> int:
    return field.says("^start$") + 2 * field.says(words.START) + field.says(words.RELEASE)


def _end_points(field: Field) -> float:
    """The day it really ended is preferred to the day it was due to."""
    points = 2 * field.says(words.END) + field.says(words.RELEASE) + 2 * field.says("^end$")
    return points and points + field.says(words.ACTUAL_END) - 0.5 * field.says(words.PLANNED)


def kind_of_spell(found: Found, assessed: frozenset[str]) -> Spell:
    """By the file's name, then its headers, then its categories, then whom it covers."""
    patterns = {
        Spell.CUSTODY: words.CUSTODY,
        Spell.PERIOD: words.PERIOD,
        Spell.SUPERVISION: words.SUPERVISION,
    }
    # Nearly everyone who is assessed has an order. Far fewer go to prison or on a programme.
    everyone = len(found.people & assessed) > 0.9 * len(assessed)
    if words.says(found.name, f"{words.SUPERVISION}|{words.PEOPLE}") and everyone:
        patterns.pop(Spell.PERIOD)
    for texts in ([found.name], [field.name for field in bounds(found)]):
        said = [kind for kind, pattern in patterns.items() if words.any_says(texts, pattern)]
        if said:
            return Spell.SUPERVISION if everyone and Spell.SUPERVISION in said else said[0]
    if everyone or words.says(found.name, words.PEOPLE):
        return Spell.SUPERVISION
    headers = [field.name for field in found.others]
    for kind, pattern in patterns.items():
        if found.holds(pattern) > 0.3 or words.any_says(headers, pattern):
            return kind
    return Spell.UNKNOWN


def is_open_ended(start: Field, end: Field) -> bool:
    """Whether some ends are blank or in the future. Read alone, 06/30/70 falls before its start."""
    return bool((~(end.days >= start.days)).any() or (end.dates and end.dates.future.any()))
