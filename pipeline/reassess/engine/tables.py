"""DataFrames held to their declarations in `reassess_schema.outputs`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.spec import Type, UndeclaredError

Tables = Mapping[str, pd.DataFrame]


class DeclaredTables(Tables):
    """Tables by name. A subclass says whether they are exact or fit to share."""

    _tables: Tables

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(self)}>"


class ExactTables(DeclaredTables):
    """With no disclosure control. Making one checks each table against its declaration."""

    def __init__(self, tables: Tables | None = None) -> None:
        self._tables = {name: checked(name, table) for name, table in (tables or {}).items()}


def checked(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """An analysis's table as declared. An undeclared column raises, as does a missing one."""
    spec = spec_of(name)
    layout = spec.layout(table)
    if missing := [c for c in layout if c not in table and not spec[c].optional]:
        raise UndeclaredError(f"The table {name} lacks its declared columns {missing}.")
    if early := [column for column in table if column not in layout]:
        raise UndeclaredError(f"Only disclosure control may add {early} to the table {name}.")
    return arranged(name, table)


def arranged(name: str, table: pd.DataFrame, *, shared: bool = False) -> pd.DataFrame:
    """The exact or shared columns, in order and of their types. Any that it lacks are blank."""
    spec = spec_of(name)
    layout = spec.layout(table, shared=shared)
    types = dict(zip(table, table.dtypes, strict=True))
    wrong = [c for c in layout if c not in types or not _stored_as(types[c], spec[c].type)]
    if list(table) != layout:
        table = table.reindex(columns=layout)
    typed = {}
    for column in wrong:
        try:
            typed[column] = _typed(table[column], spec[column].type)
        except (TypeError, ValueError):
            # Without the cause, whose message may quote a cell.
            problem = f"In the table {name}, {column!r} is not of its type, {spec[column].type}."
            raise UndeclaredError(problem) from None
    if not typed:
        return table.copy(deep=False)
    return pd.DataFrame({c: typed[c] if c in typed else table[c] for c in layout}, copy=False)


def _stored_as(dtype: Any, wanted: Type) -> bool:
    """Whether a column is surely of its type already, as most are."""
    usual = {Type.INTEGER: "int64", Type.NUMBER: "float64", Type.FLAG: "bool"}
    return bool(dtype == usual[wanted] if wanted in usual else dtype != "float64")


def empty(name: str, *, shared: bool = False) -> pd.DataFrame:
    return arranged(name, pd.DataFrame(), shared=shared)


def _typed(values: pd.Series, stored_as: Type) -> pd.Series:
    """NumPy's types where they will do: a blank needs pandas' own integer, or an object."""
    match stored_as:
        case Type.INTEGER:
            whole = values if values.dtype == "int64" else values.astype("Int64")
            return whole if whole.hasnans else whole.astype("int64")
        case Type.NUMBER:
            return values if values.dtype in ("float32", "float64") else _floats(values)
        case Type.FLAG:
            flags = values.astype("boolean")
            return (
                flags.astype(object).where(flags.notna()) if flags.hasnans else flags.astype(bool)
            )
        case _:
            return (
                values.astype(object) if values.dtype == float and values.isna().all() else values
            )


def _floats(values: pd.Series) -> pd.Series:
    return (values if values.dtype == "int64" else values.astype("Float64")).astype(float)


def stacked(groups: Iterable[Tables]) -> dict[str, pd.DataFrame]:
    """The rows of all the tables that have the same name."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for group in groups:
        for name, table in group.items():
            parts.setdefault(name, []).append(table)
    return {name: _stack(tables) for name, tables in parts.items()}


def _stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0].set_axis(pd.RangeIndex(len(tables[0])), copy=False)
    columns = list(dict.fromkeys(column for table in tables for column in table))
    # An empty column has no type of its own, and must not change the others'.
    filled = [table.dropna(axis=1, how="all") for table in tables]
    return pd.concat(filled, ignore_index=True).reindex(columns=columns)


def cells(table: pd.DataFrame) -> list[list[Any]]:
    """Each row's cells, with None for a blank."""
    values = table.to_numpy(object, copy=True)
    values[pd.isna(values)] = None
    return list(values.tolist())


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row's cells by column. Quicker than `to_dict` on small tables."""
    return [dict(zip(table.columns.tolist(), row, strict=True)) for row in cells(table)]
