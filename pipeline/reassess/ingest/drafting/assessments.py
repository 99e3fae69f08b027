"""Whether a file holds assessments, and how to read them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reassess.ingest.drafting import words
from reassess.ingest.drafting.events import holds_events, named_as_events, outcome_columns
from reassess.ingest.drafting.fields import missing_codes
from reassess.ingest.drafting.scales import Guess, find_instrument, guess_scales, measures
from reassess.ingest.drafting.spells import Span
from reassess.ingest.drafting.survey import Found, first
from reassess.ingest.drafting.tables import Table, text
from reassess_schema.study.presets import PRESETS


@dataclass(frozen=True)
class Assessments:
    table: Table
    scales: list[Guess]


def find_assessments(found: Found, span: Span | None) -> Assessments | None:
    scored = _wide(found) or _long(found, span if span and span.named else None)
    if scored is None or not scored.scales:
        return None
    for header, codes in _missing_codes(scored.scales).items():
        question = "these look like codes for no score"
        scored.table.set(f"missing_in.{text(header)}", [int(code) for code in codes], question)
    return scored


def _wide(found: Found) -> Assessments | None:
    stubs = {stub: own for stub, own in found.waves.items() if len(own) > 1}
    dated = [stub for stub, own in stubs.items() if all(f in found.times for f in own)]
    dated = [stub for stub in dated if not words.says(stub, words.REOFFENDING)]
    if not dated:
        return None
    table = Table(found, {"date": [found.stacked(dated[0])]})
    table.set("wide", True)
    columns = measures([found.stacked(stub) for stub in stubs if stub not in dated])
    return Assessments(table, guess_scales(found, columns, None))


def _long(found: Found, span: Span | None) -> Assessments | None:
    taken = [date for date, _ in outcome_columns(found).values()]
    taken += [span.start, span.end] if span and span.end else [span.start] if span else []
    times = sorted((f for f in found.times if f not in taken), key=lambda f: f.says(words.CLERICAL))
    date = first(times, "^date$", words.ASSESSED)
    if date is None and times and not span and not named_as_events(found):
        date = times[0]
    if date is None:
        return None
    table = Table(found, {"date": [date]})
    if len(times) > 1:
        table.checks["date"] = "is this the day of the assessment?"
    table.offer("rater", first(found.others, "^rater$", "rater|assess[oe]r", words.RATER))
    instrument = find_instrument(found, date)
    scales = guess_scales(found, measures(found.others), instrument)
    sure = any(s.items or s.column is None or s.column.says(words.SCORE) for s in scales)
    if (not sure and (span or holds_events(found))) or (not span and named_as_events(found)):
        return None
    if any(scale.instrument for scale in scales):
        table.offer("instrument", instrument)
    occasions = pd.DataFrame({"person": found.person.column.codes, "day": date.column.codes})
    for scale in scales:
        days = occasions[np.isfinite(scale.values)].groupby("person")["day"].nunique()
        scale.once_each = bool((days == 1).mean() > 0.9)
    return Assessments(table, scales)


def _missing_codes(scales: list[Guess]) -> dict[str, list[float]]:
    """By column, leaving out a code that is a real score of a scale in the same column."""
    codes: dict[str, list[float]] = {}
    for scale in scales:
        for item in scale.items:
            codes[item.name] = [] if item.numbers is None else missing_codes(item.numbers)
        if scale.column:
            ranges = [_possible(s) for s in scales if s.column is scale.column]
            own = missing_codes(scale.values)
            sure = [code for code in own if not any(a <= code <= b for a, b in ranges)]
            codes[scale.column.name] = sorted({*codes.get(scale.column.name, []), *sure})
    return {header: found for header, found in codes.items() if found}


def _possible(scale: Guess) -> tuple[float, float]:
    return (PRESETS[scale.preset].total if scale.preset else None) or scale.seen
