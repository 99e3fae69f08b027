"""Conclusions are drawn from the exact tables once the stages have run. Reports only word them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields

import pandas as pd

from reassess.engine.evidence import Evidence, Line
from reassess.engine.stage import Scope
from reassess.engine.tables import Tables
from reassess_schema.outputs.conclusions import Conclusion
from reassess_schema.study import Study

Judge = Callable[[Evidence], Iterator[Conclusion]]
"""Yields nothing if the run did not make the tables that it needs."""

_COLUMNS = ["scale", "outcome", *(field.name for field in fields(Conclusion))]
_NUMBERS = ["at", "value", "low", "high", "p", "threshold"]


def ask(judges: Iterable[tuple[Judge, Scope]], study: Study, tables: Tables) -> pd.DataFrame:
    """The scale or the outcome is blank where a conclusion is not about one."""
    read: dict[str, list[Line]] = {}
    lines = [
        {"scale": scale, "outcome": outcome} | vars(conclusion)
        for judge, scope in judges
        for scale, outcome in scope(study)
        for conclusion in judge(Evidence(tables, study, scale, outcome, read))
    ]
    return pd.DataFrame(lines, columns=_COLUMNS).astype(dict.fromkeys(_NUMBERS, float))
