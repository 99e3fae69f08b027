"""How an output table is declared.

Validation, column order, stored types, disclosure control and docs/outputs.md all follow from
these declarations. `columns.py` has the short ways to write a column.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum

from reassess_schema.parts import Part


class UndeclaredError(LookupError):
    """Code and declaration disagree about a table. It is a bug, never the fault of the input."""


class Absent(Enum):
    """Why a cell is blank. Each member is falsy."""

    HIDDEN = "hidden"
    NOT_ESTIMABLE = "not estimable"
    NOT_APPLICABLE = "not applicable"

    def __bool__(self) -> bool:
        return False


def known(value: object) -> bool:
    """Whether a cell holds a value. Zero and False are values."""
    return not isinstance(value, Absent)


class Type(StrEnum):
    """How a column is stored."""

    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"
    FLAG = "true or false"
    DAY = "day"
    """A date, or a day number in a study that has no dates."""


class Kind(StrEnum):
    """What a column could tell about people, which decides how it is protected."""

    PEOPLE = "count of people"
    """Or of events, episodes or assessments: anything of which a few point to a few people."""
    COUNT = "other count"
    """Such as parameters, days or resamples."""
    PERSON_TIME = "person-time"
    RATE = "rate"
    """A share of the people counted in its row."""
    MEAN = "mean"
    """A mean or a ratio of counts, which a total would turn back into a sum."""
    EXPECTED_OVER_RATE = "expected ÷ rate"
    """Its row's `expected`, over a rate among its `people`."""
    ESTIMATE = "estimate"
    POOLABLE = "estimate for pooling"
    """One whose last digits matter to a meta-analysis, and from which no count follows."""
    P_VALUE = "p-value"
    VERDICT = "verdict"
    """A judgement on the figures in its row."""
    LABEL = "label"
    """Fixed by reassess or by the study file, such as a rule's name or a point on a grid."""
    RECORD_LABEL = "label from the records"
    """Such as a category, a group or a rater."""


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    meaning: str
    kind: Kind
    blank: Absent = Absent.NOT_ESTIMABLE
    """What a blank cell means, unless disclosure control emptied it."""
    key: bool = False
    """The key columns together tell a table's rows apart."""
    optional: bool = False
    """An analysis may leave it out. It is then filled with blanks."""
    exact_only: bool = False
    """It is never shared."""
    shared_only: bool = False
    """Only the shared table has it."""
    pattern: str = ""
    """For a family of columns, a regular expression for their names. `name` is for the docs."""
    rests_on: tuple[str, ...] = ()
    """The counts that must not be small for it to be shared. By default a figure rests on what
    its table does, and a count on itself alone."""
    of: tuple[str, ...] = ("people",)
    """For a rate: the counts that add up to its denominator."""
    whole: int = 1
    """For a rate: the value that stands for everyone."""
    side: int = 0
    """-1 for an interval's lower bound, and 1 for its upper."""
    names_from: str = ""
    """For a label from the records: the column that says which of the study's columns it is a
    category of. By default, that is the one with its own name."""


HIDDEN = Column(
    "hidden",
    Type.FLAG,
    "whether disclosure control emptied cells of this row",
    Kind.LABEL,
    Absent.NOT_APPLICABLE,
    shared_only=True,
)


class TableSpec:
    """One table. Declared at the top level of any module of this package, it is found by name.

    `columns` are in the order in which they are written, and may hold groups of columns.
    `part` is None for a table that every run makes. A `restricted` table is about people or named
    raters, and is never shared; any other holds aggregates. With `always_written`, the file exists
    whenever its part is run, if only as a header. With `parquet`, it is stored as Parquet: it may
    have millions of rows, from which one person's must be found in a moment. With `details`,
    it is made only where the study sets `details = true`.

    The rest is for disclosure control. A row's figures rest on the counts in `rests_on`: by
    default, all. A row is left out where its very presence would tell: if a count in `listed_if`
    is small, if its flag `private_if` is set, or if the rows with the same keys in the table
    `within` all rest on small counts.
    """

    def __init__(
        self,
        name: str,
        part: Part | None,
        holds: str,
        columns: Sequence[Column | Sequence[Column]],
        *,
        restricted: bool = False,
        always_written: bool = False,
        parquet: bool = False,
        details: bool = False,
        rests_on: tuple[str, ...] = (),
        listed_if: tuple[str, ...] = (),
        private_if: str = "",
        within: str = "",
    ) -> None:
        self.name, self.part, self.holds, self.details = name, part, holds, details
        self.restricted, self.always_written, self.parquet = restricted, always_written, parquet
        flat = [c for group in columns for c in ([group] if isinstance(group, Column) else group)]
        # Any table may be asked whether a row is hidden. Listing HIDDEN only sets its place.
        self.columns = tuple(flat if HIDDEN in flat else [*flat, HIDDEN])
        self._by_name = {column.name: column for column in self.columns}
        if len(self._by_name) < len(self.columns):
            raise ValueError(f"The table {name} declares a column twice.")
        counts = tuple(column.name for column in self.columns if column.kind is Kind.PEOPLE)
        self.rests_on, self.listed_if = rests_on or counts, listed_if
        self.private_if, self.within = private_if, within
        named = [*rests_on, *listed_if]
        for column in () if restricted else self.columns:
            named += [*column.rests_on, *(column.of if column.kind is Kind.RATE else ())]
        if stray := {*named} - {*counts}:
            raise ValueError(f"The table {name} has no count of people called {min(stray)!r}.")

    def __repr__(self) -> str:
        return f"<TableSpec {self.name}>"

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def __getitem__(self, name: str) -> Column:
        if (column := self._find(name)) is None:
            raise UndeclaredError(f"The table {self.name} has no declared column {name!r}.")
        return column

    def _find(self, name: str) -> Column | None:
        if (column := self._by_name.get(name)) and not column.pattern:
            return column
        families = (column for column in self.columns if column.pattern)
        return next((c for c in families if re.fullmatch(c.pattern, name, re.DOTALL)), None)

    @property
    def keys(self) -> list[str]:
        return [column.name for column in self.columns if column.key]

    def of_kind(self, names: Iterable[str], *kinds: Kind) -> list[str]:
        return [name for name in names if self[name].kind in kinds]

    def layout(self, present: Iterable[str] = (), *, shared: bool = False) -> list[str]:
        """The exact or the shared table's column names, in order.

        Members of a family and `hidden` appear only if they are `present`.
        """
        found = {name: self[name] for name in present}
        names = []
        for column in self.columns:
            if column.exact_only if shared else column.shared_only:
                continue
            if column.pattern or column is HIDDEN:
                names += [name for name in found if found[name] is column]
            else:
                names.append(column.name)
        return names
