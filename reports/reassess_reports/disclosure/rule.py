"""The disclosure rule, as docs/privacy.md states it. It reads declarations, and knows no table."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Mask
from reassess.engine.tables import Tables
from reassess_reports.disclosure import rounding
from reassess_schema.outputs.conclusions import CONCLUSIONS
from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.sample.cohort import ANALYSED, SCORES
from reassess_schema.outputs.spec import Column, Kind, TableSpec
from reassess_schema.study.settings import header_key

_AS_THEY_ARE = (Kind.LABEL, Kind.COUNT, Kind.RECORD_LABEL)


class Sharing(NamedTuple):
    """What the rule made of one table. Rows keep their positions in the exact table."""

    table: pd.DataFrame
    withheld: pd.DataFrame
    """For the same rows, the cells that may not be told, whether or not they hold anything."""

    def hides(self, row: int, column: str | None) -> bool:
        """With no column, whether the row is left out."""
        if row not in self.table.index:
            return True
        return column in self.withheld and bool(self.withheld.at[row, column])

    def cell(self, row: int, column: str) -> Any:
        return self.table.at[row, column] if column in self.table else None


def apply_rule(spec: TableSpec, exact: Tables, shareable: Collection[str]) -> Sharing:
    """Rounds each figure by its kind, and blanks those that rest on a small count."""
    table = exact[spec.name].reset_index(drop=True)[_listed(spec, exact, shareable)]
    figures = [name for name in table if spec[name].kind not in _AS_THEY_ARE]
    withheld = {name: _unsupported(spec, table, name) for name in figures}
    shown = {name: table[name] for name in table if not spec[name].exact_only}
    # A thin row is marked even with no figure to lose, or none would look unlike a few.
    hidden = _thin(spec, table)
    for name in (name for name in figures if name in shown):
        rounded, given = np.asarray(_rounded(spec, table, name)), ~pd.isna(table[name].array)
        withheld[name] = withheld[name] | (pd.isna(rounded) & given)
        shown[name] = np.where(withheld[name], np.nan, rounded)
        shown["hidden"] = hidden = hidden | (withheld[name] & given)
    return Sharing(pd.DataFrame(shown, table.index), pd.DataFrame(withheld, table.index))


def _listed(spec: TableSpec, exact: Tables, shareable: Collection[str]) -> Mask:
    """The rows of a table that may appear at all."""
    table = exact[spec.name]
    keep = ~rounding.small(_fewest(table, spec.listed_if))
    if spec.private_if:
        keep &= ~table[spec.private_if].eq(True).to_numpy()
    for name in spec.of_kind(table, Kind.RECORD_LABEL):
        keep &= _may_be_named(table, spec[name], shareable)
    # An analysis of a scale or an outcome with too few people says nothing at all.
    wholes = [SCORES.name, ANALYSED.name, spec.within] if spec.part or spec is CONCLUSIONS else []
    for whole in filter(exact.__contains__, wholes):
        keep &= ~_within_thin(table, spec_of(whole), exact[whole])
    return keep


def _thin(spec: TableSpec, table: pd.DataFrame) -> Mask:
    """The rows whose figures rest on a small count."""
    return rounding.small(_fewest(table, spec.rests_on))


def _unsupported(spec: TableSpec, table: pd.DataFrame, name: str) -> Mask:
    column = spec[name]
    if column.kind is Kind.PEOPLE:
        return rounding.small(_fewest(table, (name, *column.rests_on)))
    return rounding.small(_fewest(table, column.rests_on or spec.rests_on))


def _rounded(spec: TableSpec, table: pd.DataFrame, name: str) -> Floats | pd.Series:
    column = spec[name]
    if column.kind is Kind.VERDICT:
        return table[name].astype(object)
    values = _numbers(table, name)
    match column.kind:
        case Kind.PEOPLE:
            return rounding.to_fives(values)
        case Kind.RATE:
            people = np.sum([_numbers(table, part) for part in column.of], axis=0)
            return rounding.rate(values, people, column.whole, column.side)
        case Kind.EXPECTED_OVER_RATE:
            expected, people = _numbers(table, "expected"), _numbers(table, "people")
            return rounding.expected_over_rate(values, expected, people, column.side)
        case Kind.PERSON_TIME:
            return rounding.significant(values, 2)
        case Kind.POOLABLE:
            return rounding.significant(values, 3)
        case Kind.P_VALUE:
            return rounding.p_value(values)
        case _:
            many = _fewest(table, column.rests_on or spec.rests_on) >= rounding.MANY
            return rounding.estimate(values, column.kind is Kind.MEAN and ~many)


def _numbers(table: pd.DataFrame, name: str) -> Floats:
    return np.asarray(table[name].to_numpy(float, na_value=np.nan))


def _fewest(table: pd.DataFrame, counts: Iterable[str]) -> Floats:
    """Each row's least count. A blank one does not apply to that row."""
    fewest = np.full(len(table), np.nan)
    for name in counts:
        fewest = np.fmin(fewest, _numbers(table, name))
    return fewest


def _may_be_named(table: pd.DataFrame, label: Column, shareable: Collection[str]) -> Mask:
    sources = table[label.names_from] if label.names_from else [label.name] * len(table)
    allowed = {*map(header_key, shareable)}
    marked = np.array([header_key(str(source)) in allowed for source in sources], dtype=bool)
    return np.asarray(marked | (_text(table[label.name]) == "").to_numpy())


def _within_thin(table: pd.DataFrame, whole: TableSpec, wholes: pd.DataFrame) -> Mask:
    """Whether all the rows of `wholes` that a row belongs to are thin.

    It must name the last of their keys. Any other that it leaves blank stands for all.
    """
    found = np.zeros(len(table), dtype=bool)
    if whole.keys[-1] not in table or not (few := _thin(whole, wholes)).any():
        return found
    keys = [key for key in whole.keys if key in table]
    own, theirs = (t[keys].apply(_text).to_numpy() for t in (table, wholes))
    for key in (np.array(row, dtype=object) for row in {*map(tuple, own)} if row[-1]):
        agree = ((theirs == key) | (key == "")).all(axis=1)
        if agree.any() and few[agree].all():
            found |= (own == key).all(axis=1)
    return found


def _text(values: pd.Series) -> pd.Series:
    return values.astype(object).where(values.notna(), "")
