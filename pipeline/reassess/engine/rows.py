"""One row of an output table, as judges and reports read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reassess_schema.outputs.spec import Absent, Kind, TableSpec, UndeclaredError, known


class Citation(NamedTuple):
    """A cell that was read. With no `column`, only the row's presence was."""

    row: "Row"
    column: str | None = None


@dataclass(frozen=True)
class Row:
    """`row["hr"]` gives a cell, or the member of Absent that says why it is blank.

    `row.hr` gives None for a blank, for code that has no use for the reason. A row that does not
    exist is falsy, and all its cells are blank. An undeclared column raises even then.
    """

    spec: TableSpec
    cells: Mapping[str, Any]
    """With None for a blank."""
    position: int = -1
    """In the whole table."""
    citations: list[Citation] | None = field(default=None, repr=False, compare=False)
    """Where to note each cell that is read."""
    why_no_row: Absent = Absent.NOT_ESTIMABLE

    def __bool__(self) -> bool:
        return bool(self.cells)

    def __getitem__(self, name: str) -> Any:
        self.cite(name)
        return self._cell(name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self and name not in self.cells and not self.spec[name].exact_only:
            raise UndeclaredError(f"The table {self.spec.name} lacks its column {name!r}.")
        return value if known(value := self[name]) else None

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

    def cite(self, column: str | None = None) -> None:
        if self.citations is not None:
            self.citations.append(Citation(self, column))

    def matches(self, where: Mapping[str, object]) -> bool:
        """None or "" matches any blank. Being passed over by a search is no citation."""
        for name, wanted in where.items():
            cell = self._cell(name)
            if not (cell == wanted or (wanted in (None, "") and not known(cell))):
                return False
        return True

    def _cell(self, name: str) -> Any:
        column, value = self.spec[name], self.cells.get(name)
        if not self:
            return self.why_no_row
        if value is not None and value != "":
            return value
        # Disclosure control drops exact-only columns, and leaves fixed labels and counts alone.
        dropped = column.exact_only and name not in self.cells
        emptied = column.kind not in (Kind.LABEL, Kind.COUNT) and self.cells.get("hidden")
        return Absent.HIDDEN if dropped or emptied else column.blank
