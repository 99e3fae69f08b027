"""Conclusions are drawn from the exact tables once the stages have run. Reports only word them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from typing import NamedTuple

import pandas as pd

from reassess.engine.evidence import Evidence
from reassess.engine.rows import Citation
from reassess.engine.stage import Scope
from reassess.engine.tables import Tables
from reassess_schema.outputs.conclusions import Conclusion
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.study import Study

Judge = Callable[[Evidence], Iterator[Conclusion]]
"""Yields nothing if the run did not make the tables that it needs.

A conclusion is shared only if all that its judge read before yielding it is shared. So a judge
should read no more than it needs, and carry nothing from one subject or group to the next.
"""

_COLUMNS = ["scale", "outcome", *(field.name for field in fields(Conclusion))]
_NUMBERS = ["at", "value", "low", "high", "p", "threshold"]


class Judgement(NamedTuple):
    """The scale or the outcome is blank where the conclusion is not about one."""

    scale: str
    outcome: str
    conclusion: Conclusion
    citations: list[Citation]


def ask(judges: Iterable[tuple[Judge, Scope]], study: Study, tables: Tables) -> pd.DataFrame:
    return as_table(judgements(judges, study, tables))


def judgements(
    judges: Iterable[tuple[Judge, Scope]], study: Study, tables: Tables
) -> Iterator[Judgement]:
    citations: list[Citation] = []
    whole = Evidence(tables, study, citations=citations)
    for judge, scope in judges:
        for scale, outcome in scope(study):
            citations.clear()
            evidence = replace(whole, scale=scale, outcome=outcome)
            drawn = [(conclusion, len(citations)) for conclusion in judge(evidence)]
            for conclusion, read in drawn:
                others = _named_by_others(conclusion, (other for other, _ in drawn))
                cited = [c for c in citations[:read] if not _is_about(c, others)]
                yield Judgement(scale, outcome, conclusion, cited)


def _named_by_others(conclusion: Conclusion, drawn: Iterable[Conclusion]) -> list[set[str]]:
    """The other subjects and groups of which the same question was asked."""
    others = (_names(other) for other in drawn if other.question == conclusion.question)
    return [names for names in others if not names <= _names(conclusion)]


def _names(conclusion: Conclusion) -> set[str]:
    return {name for name in (conclusion.subject, conclusion.group) if name}


def _is_about(citation: Citation, named: list[set[str]]) -> bool:
    row = citation.row
    return any(names <= {row.cells.get(key) for key in _naming(row.spec)} for names in named)


def _naming(spec: TableSpec) -> list[str]:
    return [key for key in spec.keys if key not in ("scale", "outcome")]


def as_table(drawn: Iterable[Judgement]) -> pd.DataFrame:
    rows = [{"scale": j.scale, "outcome": j.outcome} | vars(j.conclusion) for j in drawn]
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_NUMBERS, float))
