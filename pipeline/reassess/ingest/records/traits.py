"""What is fixed for an episode: covariates, groups and strata."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reassess.arrays import YEAR, Ints, Mask, run_starts
from reassess.cohort import NOT_RECORDED
from reassess.ingest import limits
from reassess.ingest.records.dated_rows import NO_ID, DatedRows, role_times
from reassess.ingest.records.filters import check_listed
from reassess.ingest.records.ledger import REPEAT, Account, fault, remark
from reassess.ingest.records.opening import Tables
from reassess.ingest.records.orders import Orders
from reassess.ingest.sources.column import cell_text
from reassess.ingest.values.categories import is_one_of, read_categories, read_covariate
from reassess.ingest.values.dates import Tense
from reassess_schema.errors import InputError
from reassess_schema.outputs.sample.ledger_codes import LedgerCode

ASSIGNMENT = ("officer", "office")
_AGES = (8, 110)
"""Outside these, the birth date is a slip or a placeholder."""
_CONTRADICTS = fault(
    LedgerCode.CONTRADICTS_EARLIER_ROW,
    "contradicts another row for the person",
    "Give each person one row in the people table.",
)
_MERGED = remark(LedgerCode.MERGED_ID, "used, merged with the surviving id's row")
_OVERRULED = remark(
    LedgerCode.MERGED_ID, "merged with the surviving id's row, which differs and wins", listed=True
)


@dataclass(frozen=True)
class Traits:
    """Each frame has a row for every order."""

    values: pd.DataFrame
    """Numbers, or categories, by the study's names for them."""
    labels: pd.DataFrame
    """The columns of the subset, and `officer` and `office`, as categories."""


def read_traits(tables: Tables, starts: DatedRows, people: Account | None) -> Traits:
    """`people` is the people table's own account, if the orders are in another table."""
    register, person, start = starts.scope.register, starts.person, starts.when.day
    analysis, numeric = tables.study.analysis, tables.term_columns
    wanted = [*numeric, *tables.category_columns]
    requests = [(name, name in numeric and name not in analysis.categorical) for name in wanted]
    labelled = [*analysis.subset, *(name for name in ASSIGNMENT if tables.home(name))]
    requests = list(dict.fromkeys([*requests, *((name, False) for name in labelled)]))
    read = {request: _read(tables, *request) for request in requests}
    if people is not None:
        own = [request for request in requests if tables.home(request[0]) is tables.people]
        each = _of_each_person(people, register.is_retired(tables.people), [read[r] for r in own])
        read |= {r: each[i].reindex(person).reset_index(drop=True) for i, r in enumerate(own)}
    index = pd.RangeIndex(len(person))
    values = pd.DataFrame(
        {name: read[name, kind] for name, kind in requests[::-1] if name in wanted}, index
    )
    values = values[list(dict.fromkeys(wanted))]
    for name in filter(tables.is_age, values):
        age = (start - values[name].astype(float)) / YEAR
        values[name] = age.where(age.between(*_AGES))
    _check_categories(tables, values[[n for n in values if n in (*numeric, *analysis.groups)]])
    return Traits(values, pd.DataFrame({name: read[name, False] for name in labelled}, index))


def _read(tables: Tables, name: str, numeric: bool) -> pd.Series:
    sheet = tables.home(name) or tables.people
    if tables.is_age(name):
        if not numeric:
            raise InputError(
                "age is a number, so it cannot be a group, stratum or subset. Add a column of "
                "age bands."
            )
        born, _ = role_times(sheet, "birth_date", tables.study.data.time, Tense.BIRTH)
        return pd.Series(np.where(born.known, born.day, np.nan))
    column = sheet.role(name)
    return pd.Series(read_covariate(sheet, column) if numeric else read_categories(sheet, column))


def _of_each_person(account: Account, retired: Mask, columns: list[pd.Series]) -> pd.DataFrame:
    """By person, each column's value. A blank contradicts nothing, and the survivor's row wins."""
    account.mark(account.person < 0, NO_ID)
    table = pd.DataFrame({"person": account.person, "retired": retired})
    table = table.join(pd.DataFrame(dict(enumerate(columns))))
    table = table[account.open].sort_values(list(table), kind="stable")
    rows, person = table.index.to_numpy(), table["person"].to_numpy()
    chosen, differs = table.groupby("person").first(), np.zeros(len(table), dtype=bool)
    for i in range(len(columns)):
        differs |= table[i].notna().to_numpy() & (table[i].array != chosen[i].reindex(person).array)
    further = ~run_starts(person)
    account.mark(rows[differs & ~retired[rows]], _CONTRADICTS)
    account.mark(rows[further & ~retired[rows]], REPEAT)
    account.mark(rows[differs], _OVERRULED)
    account.mark(rows[further], _MERGED)
    return chosen


def _check_categories(tables: Tables, values: pd.DataFrame) -> None:
    for name, column in values.select_dtypes("category").items():
        if column.nunique() > limits.CATEGORIES:
            raise InputError(
                f"{(tables.home(name) or tables.people).label}, column {name!r}, has more than "
                f"{limits.CATEGORIES} categories. Combine them into bands, or leave the column out."
            )


def in_subset(traits: Traits, tables: Tables) -> Mask:
    inside = np.ones(len(traits.labels), dtype=bool)
    for name, listed in tables.study.analysis.subset.items():
        values, wanted = traits.labels[name].array, [cell_text(value) for value in listed]
        where = f"{(tables.home(name) or tables.people).label}, column {name!r}"
        check_listed(values, wanted, where, "the subset asks for")
        inside &= is_one_of(values, wanted)
    return inside


def check_fixed(orders: Orders, values: pd.DataFrame) -> None:
    """Refuses a covariate that varies among the rows of one order, as in a row for each assessment.

    Any one of its values could come from after the events that it would then predict.
    """
    keys = pd.DataFrame({"person": orders.person, "start": orders.start, "end": orders.end})
    keys, values = keys[orders.open], values[orders.open]
    repeated = keys.duplicated(keep=False)
    groups = values[repeated].groupby([keys[repeated][key] for key in keys])
    distinct = len(keys) - keys.duplicated().sum()
    for name, varying in (groups.nunique() > 1).sum().items():
        if varying > limits.FAULTY_SHARE * distinct:
            raise InputError(
                f"{orders.file}, column {name!r}, has several values for one person and order, but "
                "a covariate is fixed for an episode. Give its value at the start, or make it a "
                "scale or a period."
            )


def for_episodes(table: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """These rows, in which a missing category is a category of its own."""
    table = table.iloc[rows].reset_index(drop=True)
    for name, column in table.select_dtypes("category").items():
        names = dict.fromkeys([*column.cat.categories, NOT_RECORDED])
        table[name] = (
            column.cat.set_categories(list(names))
            .fillna(NOT_RECORDED)
            .cat.remove_unused_categories()
        )
    return table
