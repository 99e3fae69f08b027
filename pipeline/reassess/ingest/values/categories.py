"""Categories, whatever their letter case, and columns that may be numbers or categories."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Mask
from reassess.ingest.sources.column import TEXT, Column, cell_text, flags, without_decimals
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.numbers import read_numbers
from reassess_schema.errors import InputError, Problem
from reassess_schema.study.settings import label_key, toml_key

_CUSTOMARY_CODES = (-9999, -999, -99, 99, 999, 9999)
_UNKNOWN = re.compile(r"unknown|missing|refused|not (known|recorded|stated)|don.t know", re.I)


def read_categories(sheet: Sheet, column: Column) -> pd.Categorical:
    """The column as categories, each named by its value label or else its commonest spelling."""
    whole = without_decimals(column.values).tolist()
    names = [" ".join(column.labels.get(value, value).split()) for value in whole]
    labelled = replace(column, values=pd.Series(names, dtype=TEXT))
    blank = column.blank(sheet.source.missing) | labelled.among(sheet.source.missing or [])
    blank &= ~column.among(sheet.source.not_missing or [])
    uses: Counter[str] = Counter()
    for name, count in zip(names, column.frequency() * ~blank, strict=True):
        uses[name] += int(count)
    spelling = {label_key(name): name for name in sorted(+uses, key=lambda n: (uses[n], n))}
    position = {key: i for i, key in enumerate(sorted(spelling))}
    codes = np.array([position.get(label_key(name), -1) for name in names], dtype=int)
    codes[blank] = -1
    return pd.Categorical.from_codes(codes[column.codes], [spelling[key] for key in position])


def read_covariate(sheet: Sheet, column: Column) -> Floats | pd.Categorical:
    """The column as numbers, if most of its values are numbers without labels, or as categories."""
    numbers = read_numbers(sheet, column)
    labelled = column.values.isin(list(column.labels)).to_numpy()[column.codes]
    if (~np.isnan(numbers.value) & ~labelled).sum() > 0.5 * (~numbers.blank).sum():
        _check_undeclared_codes(sheet, column, numbers.value, labelled)
        _check_all_numbers(sheet, column, numbers.unreadable)
        return numbers.value
    return read_categories(sheet, column)


def _check_all_numbers(sheet: Sheet, column: Column, unreadable: Mask) -> None:
    """Text such as 7+ or <18 marks the extreme values. It is no number, but it is not missing."""
    unknown = np.array([bool(_UNKNOWN.search(text)) for text in column.values], dtype=bool)
    bounded = flags(column.values.str.contains(r"[+<>≤≥]|\d\s*[-–]\s*\d|\d\s+[a-zA-Z]"))
    meant = ~unknown & (bounded | (column.frequency() > 1))
    if (rows := unreadable & meant[column.codes]).any():
        raise InputError(
            Problem(
                f"{sheet.where(column, rows)}: these values are not numbers, though the others "
                "are. Write them as numbers, or list the column in categorical under [analysis]. "
                'If they mean "no value", list them under the table\'s missing_in.',
                f"They are: {', '.join(pd.unique(column.values[column.codes[rows]])[:10])}.",
            )
        )


def _check_undeclared_codes(sheet: Sheet, column: Column, value: Floats, labelled: Mask) -> None:
    """Refuses values that look like missing codes the study has not declared.

    A covariate has no declared range, so an age of 999 would otherwise distort a model unnoticed.
    """
    coded = np.isin(value, _CUSTOMARY_CODES) | labelled
    coded &= ~column.among(sheet.source.not_missing or [])[column.codes]
    usual = np.abs(value[~coded & ~np.isnan(value)])
    unknown = [code for code, label in column.labels.items() if _UNKNOWN.search(label)]
    far = np.abs(value) > 1.5 * usual.max(initial=0) + 5
    if len(usual) and (rows := coded & (far | column.among(unknown)[column.codes])).any():
        code = cell_text(value[rows][0])
        raise InputError(
            Problem(
                f'{sheet.where(column, rows)}: a number looks like a code for "no value". List it '
                "under the table's missing_in if it is, or under not_missing if it is real.",
                f"For example, missing_in = {{ {toml_key(column.name)} = [{code}] }}.",
            )
        )


def is_one_of(values: pd.Categorical, names: list[str]) -> Mask:
    wanted = {label_key(name) for name in names}
    chosen = [i for i, name in enumerate(values.categories) if label_key(name) in wanted]
    return np.isin(values.codes, chosen)
