"""Files whose rows have a start and an end: orders, custody and other periods."""

from dataclasses import dataclass
from itertools import permutations

from reassess.ingest.drafting import words
from reassess.ingest.drafting.fields import Field, in_order
from reassess.ingest.drafting.questions import UNKNOWN, Question, questions
from reassess.ingest.drafting.survey import Found, first
from reassess.ingest.drafting.tables import Table
from reassess_schema.study.sources import PeriodKind

_NOT_A_BOUND = f"{words.DEATH}|{words.REOFFENDING}|{words.ASSESSED}|{words.VIOLATION}|^date$"
_MOST_EXITS = 12
CUSTODY, SUPERVISION = "custody", "supervision"
_AWAY = [(PeriodKind.ABSCONDED, words.ABSCONDED), (PeriodKind.UNOBSERVED, words.UNOBSERVED)]
_PERIODS = [(PeriodKind.PROGRAMME, words.PROGRAMME), (PeriodKind.OTHER, words.CIRCUMSTANCE)]
_FILES = [*_AWAY, (CUSTODY, words.CUSTODY), *_PERIODS, (SUPERVISION, words.SUPERVISION)]
_ROWS = [
    *_AWAY,
    (CUSTODY, f"^(?!post ).*({words.HELD})"),
    *_PERIODS,
    (SUPERVISION, words.IN_COMMUNITY),
]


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
    # A form is begun and finished within days, and is no spell.
    scored = first(found.others, words.TOTAL) or found.answers or len(found.others) > 12
    if (
        scored
        and pairs
        and all((b.days - a.days <= 14).sum() > 0.9 * b.filled.sum() for a, b in pairs)
    ):
        return None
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


def kind_of_spell(found: Found, assessed: frozenset[str]) -> str:
    """By the file's name, then its headers, then its categories, then whom it covers."""
    # Nearly everyone who is assessed has an order. Far fewer go to prison or on a programme.
    everyone = len(found.people & assessed) > 0.9 * len(assessed)
    orders = everyone and words.says(found.name, f"{words.SUPERVISION}|{words.PEOPLE}")
    patterns = [pair for pair in _FILES if not (orders and pair in _PERIODS)]
    for texts in ([found.name], [field.name for field in bounds(found)]):
        if said := [kind for kind, pattern in patterns if words.any_says(texts, pattern)]:
            return SUPERVISION if everyone and SUPERVISION in said else said[0]
    if everyone or words.says(found.name, words.PEOPLE):
        return SUPERVISION
    headers = [field.name for field in found.others]
    said = [kind for kind, pattern in patterns if words.any_says(headers, pattern)]
    if PeriodKind.PROGRAMME in said or not kinds_of_rows(found, UNKNOWN):
        said += [kind for kind, pattern in patterns if found.holds(pattern) > 0.3]
        attended = found.holds("complet|graduat|success|drop") > 0.3
        return next(iter(said), PeriodKind.PROGRAMME if attended else UNKNOWN)
    return UNKNOWN


def kinds_of_rows(found: Found, kind: str) -> Question | None:
    """The column that says what each spell is, in a file of several kinds."""
    if kind in dict(_PERIODS):
        return None
    # An order's status is today's. Only a history, with several rows for each person, has spells.
    if kind == SUPERVISION and len(found.sheet) < 1.3 * len(found.people):
        return None
    telling = [own for own in (*dict(_AWAY), CUSTODY) if own != kind]
    asked = questions(found, f"{words.STATUS}|{words.TYPE}", _ROWS)
    options = [q for q in asked if q.values(*telling) and not _is_ending(q.column)]
    # In a file of abscondings, a column that never says so is about how they ended.
    options = [q for q in options if kind not in dict(_AWAY) or q.values(kind)]
    best = max(options, key=lambda q: q.column.filled.mean() - q.share(UNKNOWN), default=None)
    return best and best.read_as(
        UNKNOWN, PeriodKind.OTHER if kind in (SUPERVISION, UNKNOWN) else kind
    )


def _is_ending(column: Field) -> bool:
    return column.says(words.ENDING) or words.any_says(column.kinds, words.EXIT)


def add_exit(table: Table) -> None:
    """Names the column that says how a programme ended."""
    asked = questions(table.found, words.ENDING, [("exit", words.EXIT)])
    if exits := next((q for q in asked if 1 < len(q.meaning) <= _MOST_EXITS), None):
        table.offer("exit", exits.column)
        table.checks["exit"] = f"each of {words.quoted([*exits.meaning])} is a kind of exit"


def is_open_ended(start: Field, end: Field) -> bool:
    """Whether some ends are blank or in the future. Read alone, 06/30/70 falls before its start."""
    return bool((~(end.days >= start.days)).any() or (end.dates and end.dates.future.any()))
