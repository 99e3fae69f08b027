"""Wide assessments, turned into one row for each wave."""

import re
from dataclasses import replace

import numpy as np

from reassess.ingest.sources.column import Column
from reassess.ingest.sources.sheet import CORRECT_NAME, Sheet
from reassess_schema.errors import InputError
from reassess_schema.study.settings import header_key
from reassess_schema.study.sources import LEVELS

_MARKER = r"(?:t|w|time|wave)[\s_.-]*"
_TRAILING = re.compile(r"(.*?)[\s_.-]*(\d+)")
_LEADING = re.compile(rf"{_MARKER}(\d+)[\s_.-]*(.+)", re.IGNORECASE)
_INSIDE = re.compile(r"(.*\D)(\d+)(\D+)")
_BREAK = re.compile(r"[\s_.-]+")


def numbered_stubs(header: str) -> list[tuple[str, str]]:
    """The ways to read a header as a name and a wave's number, likeliest first."""
    ways = []
    if found := _LEADING.fullmatch(header):
        ways.append((found[2], found[1]))
    if found := _TRAILING.fullmatch(header):
        ways.append((found[1], found[2]))
    elif found := _INSIDE.fullmatch(header):
        ways.append((found[1] + found[3], found[2]))
    return [(stub, str(int(number))) for stub, number in ways]


def wave_of(header: str, stub: str) -> str | None:
    """Wave "2" for stable_2, stable_t2 or T2_stable, and "intake" for stable_intake."""
    key = header_key(stub)
    for name, number in numbered_stubs(header):
        if re.fullmatch(f"{re.escape(key)}({_MARKER})?", header_key(name)):
            return number
    for gap in _BREAK.finditer(header):
        before, after = header_key(header[: gap.start()]), header_key(header[gap.end() :])
        if key in (before, after) and before and after:
            return after if before == key else before
    return None


def lengthen(sheet: Sheet, measures: list[str]) -> Sheet:
    """A wide sheet in long form, with a row for each wave in which anything is filled in."""
    date = sheet.header("date")
    dated, scored = _waves(sheet, [date]), _waves(sheet, measures)
    # A word is a wave only if it has a date and a score: date_of_birth is not one.
    waves = sorted(wave for wave in dated if wave.isdigit() or wave in scored)
    if not waves:
        remedy = (
            "A wide file needs a date for each wave. Name it without the wave's number, as "
            'columns = { date = "Assessed" } for Assessed_1 or T1_Assessed.'
        )
        raise InputError(sheet.missing(f"{date}_1", remedy))
    if unnumbered := [name for name in measures if sheet.find(name)]:
        raise InputError(
            f"{sheet.label} is wide, but its column {unnumbered[0]!r} has no wave number. "
            "Number it and its date like the others, or remove it."
        )
    stacked = {name: _stack(sheet, name, waves) for name in dict.fromkeys([date, *measures])}
    filled = np.any([~sheet.blank(c) for c in stacked.values()], axis=0)
    roles = ("person_id", "rater", "instrument", "extract_date", *LEVELS)
    carried = [header for role in roles for header in sheet.source.headers(role)]
    for name in [*carried, *sheet.source.keep, *sheet.source.drop]:
        if name != sheet.header("person_id") and _waves(sheet, [name]).keys() & {*waves}:
            stacked[name] = _stack(sheet, name, waves)
        elif column := sheet.find(name):
            stacked[name] = Column.stack(name, [column] * len(waves))
    notes = [
        f"The column “{header}” has no date of its own, so it was not read as a wave."
        for wave, header in scored.items()
        if wave not in waves and wave.isalpha()
    ]
    long = sheet.tiled(list(stacked.values()), len(waves)).take(filled)
    return replace(long, notes=tuple(notes))


def _waves(sheet: Sheet, stubs: list[str]) -> dict[str, str]:
    """Each wave that any of these has, with one of its headers."""
    found = ((wave_of(c.name, stub), c.name) for c in sheet.columns for stub in stubs)
    return {wave: header for wave, header in found if wave is not None}


def _stack(sheet: Sheet, stub: str, waves: list[str]) -> Column:
    found: dict[str, Column] = {}
    for column in sheet.columns:
        wave = wave_of(column.name, stub) or ""
        if wave in found:
            raise InputError(
                f"{sheet.label} has two columns for wave {wave} of {stub!r}. Drop one."
            )
        if wave in waves:
            found[wave] = column
        elif wave.isdigit():
            undated = f"{sheet.header('date')}_{wave}"
            raise InputError(sheet.missing(undated, f"Wave {wave} of {stub!r} needs a date."))
    if not found:
        raise InputError(sheet.missing(f"{stub}_{waves[0]}", CORRECT_NAME))
    return Column.stack(stub, [found.get(wave) or sheet.constant("") for wave in waves])
