"""The files, each with its person id and its columns of times."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.arrays import Mask
from reassess.ingest.drafting import words
from reassess.ingest.drafting.answers import Long, find_joined
from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.ids import distinct_ids, find_ids
from reassess.ingest.records.waves import numbered_stubs
from reassess.ingest.sources.column import Column
from reassess.ingest.sources.files import read_bytes, read_file
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.sources.workbooks import SheetChoiceError, sheet_names
from reassess_schema.errors import InputError
from reassess_schema.study.settings import header_key
from reassess_schema.study.sources import Source

_ADULT_DAYS = 16 * 365
_A_DATE = r"\d{1,4}[-/. ]\w{1,3}[-/. ]\d{2,4}\b.*|(19|20)\d{6}"


@dataclass(frozen=True, eq=False)
class Found:
    """One file, one sheet of a workbook, or one form of a REDCap export."""

    sheet: Sheet
    person: Field
    fields: list[Field]
    """Every column but the person's id."""
    day_numbers: bool
    """No file has dates, so the times are numbers."""
    recent_day: float
    """The middle of the latest column of dates in any file, to tell birth dates by."""
    answers: Long | None = None
    """Another file, whose answers are among the fields."""
    form: str | None = None

    def __getitem__(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    def where(self, rows: Mask, fields: Sequence[Field] | None = None) -> "Found":
        """These rows, with all of the fields or some."""
        sheet = self.sheet.take(rows)
        person, *rest = (
            replace(f, sheet=sheet, column=f.column.take(rows))
            for f in (self.person, *(fields or self.fields))
        )
        return replace(self, sheet=sheet, person=person, fields=rest)

    def holders(self, column: Field) -> pd.Series:
        """How many people have each of a column's categories."""
        person = pd.Series(self.person.column.codes)
        return person.groupby(column.categories, observed=False).nunique()

    @property
    def name(self) -> str:
        source = self.sheet.source
        return self.form or source.sheet or Path(source.path or "").stem

    @cached_property
    def people(self) -> frozenset[str]:
        return distinct_ids(self.person)

    @property
    def one_row_each(self) -> bool:
        return len(self.people) > 0.95 * len(self.sheet)

    def is_time(self, field: Field) -> bool:
        if field.dates:
            return True
        if self.day_numbers and field.numbers is not None:
            return field.says(words.DAY_NUMBER)
        # Dates that cannot be read keep their role, so that `check` says what is wrong with them.
        if not field.filled.any():
            return field.says(f"{words.DATE}|{words.DEATH}")
        return field.says(r"\bdate\b|^(start|end)$")

    @cached_property
    def birth(self) -> Field | None:
        dated = [field for field in self.fields if field.dates]
        other = f"{words.REOFFENDING}|{words.START}|{words.END}|{words.ASSESSED}|{words.RELEASE}"
        old = (f for f in dated if self.recent_day - f.middle_day > _ADULT_DAYS)
        return first(dated, words.BIRTH) or next((f for f in old if not f.says(other)), None)

    @cached_property
    def extract(self) -> Field | None:
        constant = [f for f in self.fields if f.dates and len(np.unique(f.days)) == 1]
        return first(constant, words.EXTRACT)

    @cached_property
    def times(self) -> list[Field]:
        """The columns that say when something in the records happened."""
        return [f for f in self.fields if self.is_time(f) and f not in (self.birth, self.extract)]

    @cached_property
    def others(self) -> list[Field]:
        return [field for field in self.fields if not self.is_time(field)]

    @cached_property
    def waves(self) -> dict[str, list[Field]]:
        """Numbered columns, by what comes before the number."""
        stubs: dict[str, list[Field]] = {}
        for field in self.fields:
            for stub, _ in numbered_stubs(field.name)[:1]:
                stubs.setdefault(stub, []).append(field)
        return {stub: fields for stub, fields in stubs.items() if stub and len(fields) > 1}

    def stacked(self, stub: str) -> Field:
        """The waves of one measure, end to end."""
        column = Column.stack(stub, [field.column for field in self.waves[stub]])
        return Field(self.sheet.tiled([column], len(self.waves[stub])), column)

    def named(self, pattern: str) -> bool:
        """Whether the file's name, or the header of one of its times, says this."""
        return words.any_says([self.name, *(field.name for field in self.times)], pattern)

    def holds(self, pattern: str) -> float:
        """The largest share of any column's categories, by rows, that say this."""
        shares = (
            np.isin(
                f.categories.codes, [i for i, k in enumerate(f.kinds) if words.says(k, pattern)]
            ).mean()
            for f in self.others
            if not f.long and (f.numbers is None or f.column.labels)
        )
        return float(max(shares, default=0))


def first(fields: Sequence[Field], *patterns: str) -> Field | None:
    """The first column whose header says the first pattern, or failing that the next."""
    return next((field for p in patterns for field in fields if field.says(p)), None)


def survey(paths: Sequence[Path], folder: Path) -> list[Found]:
    sheets = [sheet for path in dict.fromkeys(paths) for sheet in _sheets(path, folder)]
    if not sheets:
        raise InputError("None of these files holds a table with rows.")
    for sheet in sheets:
        # Its first row would be a person's, and must not be copied into the study file.
        if any(re.fullmatch(_A_DATE, column.name) for column in sheet.columns):
            raise InputError(f"{sheet.label} has a date for a header. Give it a row of headers.")
    files = [_fields(sheet) for sheet in sheets]
    # Answers are joined first, or the id of a form would pass for that of a person.
    answers: dict[int, Long] = {}
    for (_, own), (at, forms) in permutations(enumerate(files), 2):
        if at not in answers and (long := find_joined(own, forms)):
            answers[at] = long
    joined = [long.item.sheet for long in answers.values()]
    kept = [at for at, sheet in enumerate(sheets) if all(sheet is not other for other in joined)]
    keys = {at: f for at, long in answers.items() for f in files[at] if f.name == long.joined_on}
    own_ids = find_ids([[f for f in files[at] if f is not keys.get(at)] for at in kept])
    middles = [f.middle_day for own in files for f in own if f.dates and f.share_dated]
    found = []
    for at, person in zip(kept, own_ids, strict=True):
        fields = [f for f in files[at] if f not in (person, keys.get(at))]
        fields += answers[at].joined_to(keys[at]) if at in answers else []
        recent = max(middles, default=0)
        found += _forms(Found(sheets[at], person, fields, not middles, recent, answers.get(at)))
    return found


def _forms(found: Found) -> list[Found]:
    """REDCap puts every form in one sparse file, and ends each one's columns with its status."""
    repeats = first(found.fields, "repeat instrument$")
    fields = [f for f in found.fields if not f.says(words.BOOKKEEPING) and f is not repeats]
    ends = [f for f in fields if f.name.endswith("_complete")]
    forms: dict[str, list[Field]] = {}
    for at, field in enumerate(fields if repeats or len(ends) > 1 else []):
        if end := next((f for f in fields[at:] if f in ends), None):
            forms.setdefault(end.name.removesuffix("_complete"), []).append(field)
        elif repeats and field.filled.any():
            named = pd.Series(repeats.categories[field.filled]).mode()
            forms.setdefault(named[0] if len(named) else "people", []).append(field)
    parts = []
    for name, own in forms.items():
        if (rows := np.any([f.filled for f in own if f not in ends], axis=0)).any():
            parts.append(replace(found.where(rows, own), form=name))
    return parts or [replace(found, fields=fields)]


def _fields(sheet: Sheet) -> list[Field]:
    """One for each header. Whether a repeated one agrees with itself is for `check` to say."""
    columns = {header_key(column.name): column for column in sheet.columns}
    return [Field(sheet, column) for column in columns.values()]


def _sheets(path: Path, folder: Path) -> Iterator[Sheet]:
    content = read_bytes(path, str(path))
    try:
        name = Path(os.path.relpath(path.absolute(), folder)).as_posix()
    except ValueError:  # on another drive
        name = path.absolute().as_posix()
    try:
        sheets = [read_file(name, content, Source(path=name))]
    except SheetChoiceError:
        sources = (Source(path=name, sheet=sheet) for sheet in sheet_names(name, content))
        sheets = [read_file(name, content, source) for source in sources]
    return (sheet for sheet in sheets if sheet.columns and len(sheet))
