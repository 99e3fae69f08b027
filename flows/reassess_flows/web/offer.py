"""What a study's records let the form offer. Nothing here can single out a person."""

import time
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.ingest.records.opening import Tables, open_tables
from reassess.ingest.sources.column import cell_text
from reassess.ingest.sources.library import Library, input_files
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import read_categories
from reassess.risk.model.inputs import FEWEST_PEOPLE
from reassess_schema.study import Study, load_study
from reassess_schema.study.settings import header_key, label_key

MOST_VALUES = 40
_NOT_GROUPS = ("person_id", "start", "end", "birth_date", "officer", "rater", "extract_date")
_KEPT_SECONDS = 600


Offer = Mapping[str, list[str]]
"""By column, the values that enough people have."""


def offer_of(path: Path) -> Offer:
    """Reads the records afresh when a file has changed, and now and then for a database's sake."""
    study = load_study(path)
    files = [path, *map(study.locate, input_files(study))]
    stamps = tuple(file.stat().st_mtime_ns if file.exists() else None for file in files)
    return _read(path, stamps, time.time() // _KEPT_SECONDS)


@lru_cache(maxsize=8)
def _read(path: Path, *_as_it_was: object) -> Offer:
    study = load_study(path)
    tables = open_tables(Library(study), needs_outcomes=False)
    return {name: values for name in _candidates(tables) if (values := _common(tables, name))}


def _candidates(tables: Tables) -> list[str]:
    """The columns that describe people: not ids, dates, staff, scores or outcomes."""
    study, sheets = tables.study, (tables.orders, tables.people)
    analysis = study.analysis
    named = [*analysis.subset, *analysis.groups, *analysis.strata, "office", *tables.term_columns]
    # Where one sheet holds everything, the study alone knows which columns are about the person.
    rest = (
        column.name
        for sheet in sheets
        if not (tables.is_shared(sheet) or study.data.event_columns)
        for column in sheet.columns
    )
    taken = {header_key(header) for sheet in sheets for header in _other_uses(sheet)}
    names = []
    for name in (*named, *rest):
        if (sheet := tables.home(name)) and not tables.is_age(name):
            if (key := header_key(sheet.header(name))) not in taken:
                names.append(name)
            taken.add(key)
    return names


def _other_uses(sheet: Sheet) -> list[str]:
    roles = [header for role in _NOT_GROUPS for header in (role, *sheet.source.headers(role))]
    return [*roles, *sheet.source.keep, *sheet.source.drop]


def _common(tables: Tables, name: str) -> list[str]:
    """In order, which for numbers is not that of their text."""
    sheet = tables.home(name) or tables.people
    column, people = sheet.role(name), sheet.role("person_id").codes
    if len(column.values) > 10 * MOST_VALUES:  # however they are spelt, these are too many
        return []
    values = read_categories(sheet, column)
    if not 2 <= len(values.categories) <= MOST_VALUES:
        return []
    common = [
        value
        for i, value in enumerate(values.categories)
        if len(np.unique(people[values.codes == i])) >= FEWEST_PEOPLE
        and _in_study(tables.study, name, value)
    ]
    return [common[i] for i in np.argsort(pd.to_numeric(common, "coerce"), stable=True)]


def _in_study(study: Study, column: str, value: str) -> bool:
    """A run may narrow the study's own subset, but not reach outside it."""
    allowed = study.analysis.subset.get(column)
    return allowed is None or label_key(value) in (label_key(cell_text(each)) for each in allowed)
