"""The one way to read the output tables, and the tests that several questions share."""

from dataclasses import dataclass, field, replace
from typing import Any

from reassess.engine.rows import Citation, Row
from reassess.engine.tables import Tables, records
from reassess_schema.outputs.conclusions import Link, Rate, Sign
from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.spec import Absent
from reassess_schema.parts import Part
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale

SIGNIFICANCE = 0.05
"""A test is clear when its p-value is below this."""


@dataclass(frozen=True)
class Evidence:
    """All the tables, or the rows of one scale, or of one scale and outcome.

    Asking for a table or a column that is not declared raises, even where there are no rows.
    """

    tables: Tables
    study: Study
    scale: str = ""
    outcome: str = ""
    parts: tuple[str, ...] = tuple(Part)
    """Those that were run."""
    citations: list[Citation] | None = field(default=None, repr=False, compare=False)
    """Where to note all that is read."""
    _read: dict[tuple[str, str, str], tuple[object, list[Row]]] = field(
        default_factory=dict, repr=False, compare=False
    )
    """Rows by table, scale and outcome, with the table that they were read from. Copies made with
    `replace` share it, since a report asks for the same rows thousands of times."""

    @property
    def definition(self) -> Scale:
        return self.study.scales[self.scale]

    def rows(self, name: str, **where: object) -> list[Row]:
        """Empty if the run did not make that table."""
        rows = self._matching(name, where)
        for row in rows:
            row.cite()
        return rows

    def row(self, name: str, **where: object) -> Row:
        """The first that matches, or else a falsy row whose every cell is blank."""
        if rows := self._matching(name, where):
            rows[0].cite()
            return rows[0]
        spec = spec_of(name)
        was_run = spec.part in (None, *self.parts)
        return Row(spec, {}, why_no_row=Absent.NOT_ESTIMABLE if was_run else Absent.NOT_APPLICABLE)

    def _matching(self, name: str, where: dict[str, object]) -> list[Row]:
        spec = spec_of(name)
        wanted = {key: value for key, value in where.items() if spec[key]}
        return [row for row in self._in_scope(name) if row.matches(wanted)]

    def _in_scope(self, name: str) -> list[Row]:
        key, table = (name, self.scale, self.outcome), self.tables.get(name)
        if table is None:
            return []
        if key not in self._read or self._read[key][0] is not table:
            self._read[key] = table, self._narrowed(name)
        return self._read[key][1]

    def _narrowed(self, name: str) -> list[Row]:
        table = self.tables[name]
        for column, value in (("outcome", self.outcome), ("scale", self.scale)):
            if value:
                wider = replace(self, outcome="", scale=self.scale if self.outcome else "")
                rows = wider._in_scope(name)
                return [row for row in rows if row.cells.get(column, value) == value]
        spec = spec_of(name)
        return [Row(spec, cells, at, self.citations) for at, cells in enumerate(records(table))]


def sign(test: Row) -> Sign:
    """Whether a row's test is clear."""
    if test.p is None:
        return Sign.CANNOT_TELL
    return Sign.YES if test.p < SIGNIFICANCE else Sign.NO_CLEAR_SIGN


def rate_direction(effect: Row) -> Rate:
    """Which side of 1 a row's hazard ratio is on, if that is clear."""
    if effect.p is None:
        return Rate.CANNOT_TELL
    way = Rate.HIGHER if effect.hr > 1 else Rate.LOWER
    return way if effect.p < SIGNIFICANCE else Rate.NO_CLEAR_DIFFERENCE


def link(effect: Row, scale: Scale, significance: float = SIGNIFICANCE) -> Link:
    """Whether the hazard ratio for a point of score is clear, and in the scale's direction."""
    if effect.p is None:
        return Link.CANNOT_TELL
    if effect.p >= significance:
        return Link.NO_CLEAR_SIGN
    if effect.hr in (None, 1):
        return Link.CANNOT_TELL
    return Link.YES if (effect.hr > 1) == scale.higher_is_riskier else Link.WRONG_WAY


def estimate(row: Row, statistic: str) -> dict[str, Any]:
    """A conclusion's evidence, from the columns NAME, NAME_low and NAME_high."""
    value, low, high = (getattr(row, statistic + end) for end in ("", "_low", "_high"))
    return {"statistic": statistic, "value": value, "low": low, "high": high}


def tested_ratio(effect: Row, significance: float = SIGNIFICANCE) -> dict[str, Any]:
    """A conclusion's evidence, from a hazard ratio and its p-value."""
    return estimate(effect, "hr") | {"p": effect.p, "threshold": significance}
