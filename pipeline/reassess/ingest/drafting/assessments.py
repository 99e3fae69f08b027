"""Whether a file holds assessments, and how to read them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import row_groups
from reassess.ingest.drafting import words
from reassess.ingest.drafting.answers import Long, find_long
from reassess.ingest.drafting.events import holds_events, named_as_events, outcome_columns
from reassess.ingest.drafting.fields import Field, missing_codes
from reassess.ingest.drafting.instruments import find_instrument, scales_by_instrument
from reassess.ingest.drafting.levels import add_levels
from reassess.ingest.drafting.questions import LEFT_OUT, UNKNOWN, USED, questions
from reassess.ingest.drafting.scales import Guess, guess_scales
from reassess.ingest.drafting.spells import Span
from reassess.ingest.drafting.survey import Found, first
from reassess.ingest.drafting.tables import Table
from reassess_schema.study.presets import PRESETS

_FORMS = [(LEFT_OUT, f"{words.VOID}|{words.DRAFT}"), (USED, words.FINISHED)]


@dataclass(frozen=True)
class Assessments:
    table: Table
    scales: list[Guess]
    levels: list[str]


def find_assessments(found: Found, span: Span | None) -> Assessments | None:
    scored = _wide(found) or _long(found, span if span and span.named else None)
    if scored is None:
        return None
    for header, codes in _missing_codes(scored.scales).items():
        question = "these look like codes for no score"
        key = f"missing_in.{words.quoted(header)}"
        scored.table.set(key, [int(code) for code in codes], question)
    return scored


def _wide(found: Found) -> Assessments | None:
    stubs = found.waves
    dated = [stub for stub, own in stubs.items() if all(f in found.times for f in own)]
    dated = [stub for stub in dated if not words.says(stub, words.REOFFENDING)]
    if not dated:
        return None
    table = Table(found, {"date": [found.stacked(dated[0])]})
    table.set("wide", True)
    columns = [found.stacked(stub) for stub in stubs if stub not in dated]
    return Assessments(table, scales, []) if (scales := guess_scales(found, columns)) else None


def _long(found: Found, span: Span | None) -> Assessments | None:
    if (date := _date(found, span)) is None:
        return None
    table = Table(found, {"date": [date]})
    if len(found.times) > 1 + bool(span) + bool(span and span.end):
        table.checks["date"] = "is this the day of the assessment, and not a due date?"
    table.offer("rater", first(found.others, "^rater$", "rater|assess[oe]r", words.RATER))
    _finished_forms(table)
    long = found.answers or _widen(table, table.found[date.name])
    forms = table.found
    instrument = find_instrument(forms, forms[date.name])
    scales = scales_by_instrument(forms, instrument)
    sure = any(s.items or s.column is None or s.column.says(words.SCORE) for s in scales)
    if (
        not scales
        or (not sure and (span or holds_events(found)))
        or (not span and named_as_events(found))
    ):
        return None
    if instrument and any(scale.instrument for scale in scales):
        table.offer("instrument", instrument)
        tools = words.quoted([scale.instrument for scale in scales])
        table.checks["instrument"] = f"each of {tools} is a scale of its own"
    if long and any(f and f.long for scale in scales for f in (scale.column, *scale.items)):
        table.read_answers(long)
    for question in questions(forms, words.SETTING, [("used, though from custody", words.HELD)]):
        table.hint("drop", question.read_as(UNKNOWN, USED))
    for scale in scales:
        rows = np.isfinite(scale.values)
        days = pd.Series(scale.found[date.name].column.codes[rows])
        each = days.groupby(scale.found.person.column.codes[rows]).nunique()
        scale.once_each = bool((each == 1).mean() > 0.9)
    return Assessments(table, scales, add_levels(table, scales))


def _date(found: Found, span: Span | None) -> Field | None:
    taken = [date for date, _ in outcome_columns(found).values()]
    times = [
        f for f in found.times if f not in taken and not (span and f in (span.start, span.end))
    ]
    if span or named_as_events(found):
        times = [f for f in times if f.says(f"^date$|{words.ASSESSED}")]

    def doubts(f: Field) -> tuple[bool, ...]:
        due = f.says(words.ANOTHER_DAY) or any(_falls_due(found, f, other) for other in times)
        said = (words.CLERICAL, words.START, f"^(?!date$|.*({words.ASSESSED}))", words.END)
        return due, f.share_dated < 0.5, *map(f.says, said)

    return min(times, key=doubts, default=None)


def _falls_due(found: Found, due: Field, done: Field) -> bool:
    """A due date is one of a few set intervals after another date, which moves on with it."""
    gaps = pd.Series(due.days - done.days).dropna()
    if done.says(words.ANOTHER_DAY) or not len(gaps) or gaps.quantile(0.05) < 14:
        return False
    days = [row_groups(found.person.column.codes, f.column.codes).max() for f in (done, due)]
    return bool(days[0] >= 0.9 * days[1] and gaps.value_counts(True).head(15).sum() > 0.8)


def _finished_forms(table: Table) -> None:
    """Leaves out drafts. A status that never changes within a person is about something else."""
    found = table.found
    for question in questions(found, words.FORM_STATUS, _FORMS):
        column = question.column
        varies = found.one_row_each or found.holders(column).sum() > len(found.people)
        varies = varies or not column.filled.all()
        headed = column.says(words.FORM_STATUS)
        plain = words.any_says(question.values(LEFT_OUT), f"{words.VOID}|draft")
        if not varies or not (headed or plain or question.is_flag) or question.share(USED) == 1:
            continue
        if (headed or plain) and question.share(USED) > 0.5 and column.filled.mean() > 0.95:
            table.choose("keep", question.read_as(UNKNOWN, LEFT_OUT), USED)
        elif 0 < question.share(LEFT_OUT) < 0.5:
            table.choose("drop", question.read_as(UNKNOWN, USED), LEFT_OUT)
        elif len(column.kinds) > 1:
            table.hint("keep", question.read_as(UNKNOWN, USED).read_as(LEFT_OUT, USED))


def _widen(table: Table, date: Field) -> Long | None:
    """If the file has a row for each answer, gives the table one for each form instead."""
    found = table.found
    form = row_groups(found.person.column.codes, date.column.codes)
    ids = [f for f in found.others if f.says(words.ANY_ID) and f.distinct > form.max() / 2]
    form_id = next((f for f in ids if f.distinct < len(form) / 2.5), None)
    if form_id:
        form = row_groups(found.person.column.codes, form_id.column.codes)
    if not (long := find_long(found.others, form)):
        return None
    # Several scales in one column also tell a day's rows apart, but each has many scores.
    scores = pd.Series(long.answer.column.codes).groupby(long.item.column.codes).nunique()
    if not long.item.says(words.ITEM) and (scores.median() > 7 or long.item.says(words.INSTRUMENT)):
        return None
    heads = ~pd.Series(form).duplicated().to_numpy()
    forms = found.where(heads, [f for f in found.fields if f not in (long.item, long.answer)])
    items = long.columns(forms.person, form, form[heads])
    table.found = replace(forms, fields=[*forms.fields, *items])
    return replace(long, form_id=form_id)


def _missing_codes(scales: list[Guess]) -> dict[str, list[float]]:
    """By column, leaving out a code that is a real score of a scale in the same column."""
    codes: dict[str, list[float]] = {}
    for scale in scales:
        for item in scale.items:
            codes[item.name] = [] if item.numbers is None else missing_codes(item.numbers)
        if column := scale.column:
            ranges = [_possible(s) for s in scales if s.column and s.column.name == column.name]
            own = missing_codes(scale.values)
            sure = [code for code in own if not any(a <= code <= b for a, b in ranges)]
            codes[column.name] = sorted({*codes.get(column.name, []), *sure})
    return {header: found for header, found in codes.items() if found}


def _possible(scale: Guess) -> tuple[float, float]:
    return (PRESETS[scale.preset].total if scale.preset else None) or scale.seen
