"""The tables that conclusions are drawn from, and the tests that several questions share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import pandas as pd

from reassess.engine.tables import records
from reassess_schema.outputs.conclusions import Link
from reassess_schema.outputs.spec import UndeclaredError
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale

SIGNIFICANCE = 0.05
"""A test is clear when its p-value is below this."""


class Line(SimpleNamespace):
    """A row of a table, with its cells as attributes. An empty cell is None."""

    def __getattr__(self, column: str) -> Any:
        raise UndeclaredError(f"A conclusion needs the column {column!r}, which its table lacks.")


@dataclass(frozen=True)
class Evidence:
    """The output tables, seen for one scale, or for one scale and outcome."""

    tables: Mapping[str, pd.DataFrame]
    study: Study
    scale: str
    outcome: str = ""
    read: dict[str, list[Line]] = field(default_factory=dict)
    """The tables that have been read so far, which other evidence on the same tables may share."""

    @property
    def definition(self) -> Scale:
        return self.study.scales[self.scale]

    def rows(self, name: str, **where: object) -> list[Line]:
        """Empty if the run did not make that table."""
        if name not in self.tables:
            return []
        if name not in self.read:
            self.read[name] = [Line(**cells) for cells in records(self.tables[name])]
        pair = {"scale": self.scale, "outcome": self.outcome}
        own = {key: value for key, value in pair.items() if value and key in self.tables[name]}
        wanted = (own | where).items()
        return [line for line in self.read[name] if all(getattr(line, c) == v for c, v in wanted)]

    def row(self, name: str, **where: object) -> Line | None:
        return next(iter(self.rows(name, **where)), None)


def known(*cells: object) -> bool:
    """Whether none is blank. In the shared tables, any figure may be."""
    return all(cell is not None for cell in cells)


def link(effect: Line, scale: Scale, significance: float = SIGNIFICANCE) -> Link:
    """Whether the hazard ratio for a point of score is clear, and in the scale's direction."""
    if effect.p is None:
        return Link.CANNOT_TELL
    if effect.p >= significance:
        return Link.NO_CLEAR_SIGN
    # On a long scale a clear ratio can round to 1, and then only its bounds show its direction.
    away = sum(hr - 1 for hr in (effect.hr, effect.hr_low, effect.hr_high) if hr is not None)
    if not away:
        return Link.CANNOT_TELL
    return Link.YES if (away > 0) == scale.higher_is_riskier else Link.WRONG_WAY


def estimate(line: Line, statistic: str) -> dict[str, Any]:
    """A conclusion's evidence, from the columns NAME, NAME_low and NAME_high."""
    value, low, high = (getattr(line, statistic + end) for end in ("", "_low", "_high"))
    return {"statistic": statistic, "value": value, "low": low, "high": high}


def tested_ratio(effect: Line, significance: float = SIGNIFICANCE) -> dict[str, Any]:
    """A conclusion's evidence, from a hazard ratio and its p-value."""
    return estimate(effect, "hr") | {"p": effect.p, "threshold": significance}
