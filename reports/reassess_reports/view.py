"""The tables, as the report's sections ask for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from reassess.engine.tables import ExactTables, Tables, empty
from reassess_reports.disclosure import ProtectedTables
from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.spec import Absent, Kind, TableSpec, known
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale


def rows_of(tables: Tables, name: str, scale: str, outcome: str) -> pd.DataFrame:
    """A blank scale or outcome stands for all."""
    table = (
        tables[name] if name in tables else empty(name, shared=not isinstance(tables, ExactTables))
    )
    for key, value in (("scale", scale), ("outcome", outcome)):
        table = table[table[key] == value] if value and key in table else table
    return table


@dataclass(frozen=True)
class View:
    """All the tables, or the rows of one scale, or of one scale and outcome.

    Asking for a table or a column that is not declared raises, even where there are no rows.
    """

    study: Study
    parts: tuple[str, ...]
    tables: Tables
    scale: str = ""
    outcome: str = ""
    _read: dict[tuple[str, str, str], tuple[object, list["Row"]]] = field(
        default_factory=dict, repr=False, compare=False
    )
    """Rows by table, scale and outcome, with the table that they were read from. Views made from
    this one share it, since a report asks for the same rows thousands of times."""

    @property
    def exact(self) -> bool:
        """Whether these are the restricted figures, which no disclosure control has touched."""
        return not isinstance(self.tables, ProtectedTables)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return rows_of(self.tables, name, self.scale, self.outcome)

    def rows(self, name: str, **where: object) -> list["Row"]:
        spec = spec_of(name)
        wanted = {key: value for key, value in where.items() if spec[key]}
        found = self._own_rows(name)
        return [row for row in found if all(row[key] == value for key, value in wanted.items())]

    def _own_rows(self, name: str) -> list["Row"]:
        key, table = (name, self.scale, self.outcome), self.tables.get(name)
        if table is None:
            return []
        if key not in self._read or self._read[key][0] is not table:
            self._read[key] = table, self._read_rows(name, table)
        return self._read[key][1]

    def _read_rows(self, name: str, table: pd.DataFrame) -> list["Row"]:
        if self.outcome:
            column, value, wider = "outcome", self.outcome, replace(self, outcome="")
        elif self.scale:
            column, value, wider = "scale", self.scale, replace(self, scale="")
        else:
            return [Row(spec_of(name), cells) for cells in table.to_dict("records")]
        rows = wider._own_rows(name)
        return [row for row in rows if row.cells[column] == value] if column in table else rows

    def row(self, name: str, **where: object) -> "Row":
        """The first that matches, or else a falsy row whose every cell is Absent."""
        if rows := self.rows(name, **where):
            return rows[0]
        spec = spec_of(name)
        was_run = spec.part in (None, *self.parts)
        return Row(spec, {}, Absent.NOT_ESTIMABLE if was_run else Absent.NOT_APPLICABLE)

    def notes(self, *topics: str) -> list[str]:
        """A scale's own notes belong to each of its outcomes too."""
        rows = replace(self, outcome="").rows("notes")
        own = [
            row
            for row in rows
            if not self.outcome or row["outcome"] in (self.outcome, Absent.NOT_APPLICABLE)
        ]
        return list(dict.fromkeys(row["note"] for row in own if row["topic"] in topics))

    def by_scale(self) -> list["View"]:
        return [replace(self, scale=scale, outcome="") for scale in self.study.dynamic_scales]

    def by_pair(self) -> list["View"]:
        return [replace(view, outcome=o) for view in self.by_scale() for o in self.study.modelled]

    def by_outcome(self) -> list["View"]:
        return [replace(self, scale="", outcome=outcome) for outcome in self.study.modelled]

    def by_every_pair(self) -> list["View"]:
        """With the static scales too, after the others."""
        static = [name for name, scale in self.study.scales.items() if scale.static]
        return [*self.by_pair(), *(replace(v, scale=s) for s in static for v in self.by_outcome())]

    @property
    def lead(self) -> "View":
        """What page one is about: the study's first outcome, and its first scale with scores."""
        views = self.by_pair() or self.by_scale()
        return next((view for view in views if known(view.row("scores")["sd"])), views[0])

    @property
    def of_outcome(self) -> "View":
        return replace(self, scale="")

    @property
    def definition(self) -> Scale:
        return self.study.scales[self.scale]

    @property
    def title(self) -> str:
        if not self.scale:
            return f"Outcome {self.outcome}"
        return f"Scale {self.scale}" + (f", outcome {self.outcome}" if self.outcome else "")


@dataclass(frozen=True)
class Row:
    """One row of a table. A blank cell gives the member of Absent that says why it is blank."""

    spec: TableSpec
    cells: Mapping[str, Any]
    why_no_row: Absent = Absent.NOT_ESTIMABLE

    def __bool__(self) -> bool:
        return bool(self.cells)

    def has(self, *names: str) -> bool:
        return all(known(self[name]) for name in names)

    def with_bounds(self, name: str, times: float = 1) -> tuple[float, float, float] | None:
        """A figure and the ends of its interval, if all three are known."""
        bare = f"{name}_low" not in self.spec
        names = (name, "low", "high") if bare else (name, f"{name}_low", f"{name}_high")
        if not self.has(*names):
            return None
        value, low, high = (times * self[name] for name in names)
        return value, low, high

    def __getitem__(self, name: str) -> Any:
        column, value = self.spec[name], self.cells.get(name)
        if not self:
            return self.why_no_row
        if not (pd.isna(value) or value == ""):
            return value
        # Disclosure control drops exact-only columns, and leaves fixed labels and counts alone.
        dropped = column.exact_only and name not in self.cells
        emptied = column.kind not in (Kind.LABEL, Kind.COUNT) and self["hidden"]
        return Absent.HIDDEN if dropped or emptied else column.blank
