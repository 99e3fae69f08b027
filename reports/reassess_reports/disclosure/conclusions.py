"""A shared conclusion is the exact one. It is withheld if anything that its judge read is hidden.

A withheld conclusion leaves no row. So the table looks the same whatever the hidden cells held,
even if they decided whether the question was asked at all.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from reassess.engine.conclusions import Judgement, as_table, judgements
from reassess.engine.rows import Citation
from reassess.engine.tables import Tables, arranged
from reassess_reports.disclosure.rule import Sharing
from reassess_schema.outputs.conclusions import CONCLUSIONS
from reassess_schema.study import Study

_FIGURES = ("value", "low", "high", "p", "threshold")


def open_conclusions(study: Study, exact: Tables, shared: Mapping[str, Sharing]) -> pd.DataFrame:
    """The conclusions whose evidence is all shown. They have yet to go through the rule."""
    from reassess.stages import (
        JUDGES,  # a scoring has no conclusions, and need not load the fitters
    )

    shown = [
        _with_shared_figures(judgement, shared)
        for judgement in judgements(JUDGES, study, exact)
        if not any(_is_hidden(citation, shared) for citation in judgement.citations)
    ]
    return arranged(CONCLUSIONS.name, as_table(shown))


def _is_hidden(citation: Citation, shared: Mapping[str, Sharing]) -> bool:
    row, column = citation
    return row.spec.name not in shared or shared[row.spec.name].hides(row.position, column)


def _with_shared_figures(judgement: Judgement, shared: Mapping[str, Sharing]) -> Judgement:
    """A figure copied from a cell is shared as that cell is, and so is never the more precise.

    One that was worked out is left to be rounded, unless it may give an exact-only cell back.
    """
    cells = [(row, column) for row, column in judgement.citations if column]
    copied = {
        row.cells.get(column): shared[row.spec.name].cell(row.position, column)
        for row, column in cells
    }
    secret = any(row.spec[column].exact_only for row, column in cells)
    figures = {name: getattr(judgement.conclusion, name) for name in _FIGURES}
    shown: dict[str, Any] = {
        name: copied.get(figure, None if secret and name != "threshold" else figure)
        for name, figure in figures.items()
        if figure is not None
    }
    return judgement._replace(conclusion=replace(judgement.conclusion, **shown))
