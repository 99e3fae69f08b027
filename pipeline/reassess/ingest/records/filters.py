"""A source's `keep` and `drop` settings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import is_one_of, read_categories
from reassess.ingest.values.ids import Register
from reassess_schema.errors import InputError, Problem


def filtered_out(sheet: Sheet) -> Iterator[tuple[Mask, str]]:
    """The rows that each filter leaves out, with a line for the ledger."""
    for name, wanted in sheet.source.keep.items():
        values = read_categories(sheet, sheet[name])
        check_listed(values, wanted, f"{sheet.label}, column {name!r}", "keep lists")
        yield values.codes < 0, f"its {name} is blank, so it is not kept"
        yield ~is_one_of(values, wanted), f"its {name} is not one to keep"
    for name, unwanted in sheet.source.drop.items():
        yield is_one_of(read_categories(sheet, sheet[name]), unwanted), f"its {name} is one to drop"


def check_listed(values: pd.Categorical, wanted: list[str], where: str, asker: str) -> None:
    """A misspelt value would silently lose its people, or turn its offences into successes."""
    if not all(is_one_of(values, [value]).any() for value in wanted):
        problem = f"{where}, lacks a value that {asker}. Correct it."
        raise InputError(Problem(problem, f"It holds: {', '.join(values.categories[:30])}."))


def people_filtered_out(people: Sheet, register: Register) -> Ints:
    """Those for whom the filters leave out every row in the people table."""
    if not (filters := [rows for rows, _ in filtered_out(people)]):
        return np.zeros(0, dtype=int)
    kept = register.look_up(people)[~np.any(filters, axis=0)]
    return np.setdiff1d(np.arange(len(register)), kept)
