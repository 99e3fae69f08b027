"""The disclosure rule, as docs/privacy.md states it. It reads declarations, and knows no table."""

from collections.abc import Collection, Iterable
from itertools import combinations

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Mask
from reassess.engine.tables import Tables
from reassess_reports.disclosure import rounding
from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.sample.cohort import ANALYSED, SCORES
from reassess_schema.outputs.spec import Column, Kind, TableSpec
from reassess_schema.study.settings import header_key

_AS_THEY_ARE = (Kind.LABEL, Kind.COUNT, Kind.RECORD_LABEL)


def listed(spec: TableSpec, exact: Tables, shareable: Collection[str]) -> Mask:
    """The rows of a table that may appear at all."""
    table = exact[spec.name]
    keep = ~rounding.small(_fewest(table, spec.listed_if))
    if spec.private_if:
        keep &= ~table[spec.private_if].eq(True).to_numpy()
    for name in spec.of_kind(table, Kind.RECORD_LABEL):
        keep &= _may_be_named(table, spec[name], shareable)
    # An analysis of a scale or an outcome with too few people says nothing at all.
    wholes = [SCORES.name, ANALYSED.name, spec.within] if spec.part else []
    for whole in filter(exact.__contains__, wholes):
        keep &= ~_within_thin(table, spec_of(whole), exact[whole])
    return keep


def thin(spec: TableSpec, table: pd.DataFrame) -> Mask:
    """The rows whose figures rest on a small count."""
    return rounding.small(_fewest(table, spec.rests_on))


def protect(spec: TableSpec, table: pd.DataFrame) -> pd.DataFrame:
    """Rounds each figure by its kind, and blanks those that rest on a small count."""
    names = [n for n in table if spec[n].kind not in _AS_THEY_ARE and not spec[n].exact_only]
    verdicts = spec.of_kind(names, Kind.VERDICT)
    shown = table.assign(**{n: _figure(spec, table, n) for n in names if n not in verdicts})
    few = thin(spec, table)
    for name in verdicts:
        unsupported = few | _tied_by_rounding(spec[name], table, shown)
        shown[name] = table[name].astype(object).mask(unsupported)
    emptied = [shown[name].isna().to_numpy() & table[name].notna().to_numpy() for name in names]
    # A thin row is marked whether or not it had figures to lose, or none would look unlike a few.
    return shown.assign(hidden=np.any([*emptied, few], axis=0)) if names else shown


def _figure(spec: TableSpec, table: pd.DataFrame, name: str) -> Floats:
    column, values = spec[name], _numbers(table, name)
    is_count = column.kind is Kind.PEOPLE
    fewest = _fewest(table, column.rests_on or (() if is_count else spec.rests_on))
    match column.kind:
        case Kind.PEOPLE:
            shown = np.where(rounding.small(values), np.nan, rounding.to_fives(values))
        case Kind.RATE:
            people = np.sum([_numbers(table, part) for part in column.of], axis=0)
            shown = rounding.rate(values, people, column.whole, column.side)
        case Kind.PERSON_TIME:
            shown = rounding.significant(values, 2)
        case Kind.P_VALUE:
            shown = rounding.p_value(values)
        case _:
            shown = rounding.estimate(
                values, column.kind is Kind.MEAN and ~(fewest >= rounding.MANY)
            )
    return np.where(rounding.small(fewest), np.nan, shown)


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
    if whole.keys[-1] not in table or not (few := thin(whole, wholes)).any():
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


def _tied_by_rounding(verdict: Column, exact: pd.DataFrame, shown: pd.DataFrame) -> Mask:
    """Rounding never reverses two figures, but it can make "outside" look like "inside"."""
    was, now = (
        [_numbers(table, it) if isinstance(it, str) else it for it in verdict.compares]
        for table in (exact, shown)
    )
    tied = np.zeros(len(exact), dtype=bool)
    for i, j in combinations(range(len(was)), 2):
        tied |= (now[i] == now[j]) & (was[i] != was[j])
    return tied
