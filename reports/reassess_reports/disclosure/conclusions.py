"""The shared conclusions, which say only what the other shared tables support."""

import pandas as pd

from reassess.engine.tables import Tables
from reassess.stages import draw_conclusions
from reassess_reports.disclosure.rule import protect
from reassess_schema.outputs.conclusions import CANNOT_TELL, CONCLUSIONS, Question
from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.spec import Kind
from reassess_schema.study import Study

_FIGURES = (Kind.ESTIMATE, Kind.MEAN, Kind.P_VALUE, Kind.VERDICT)
_KEYS = ["scale", "outcome", "question", "subject", "group", "at"]


def shared_conclusions(study: Study, exact: Tables, protected: Tables) -> pd.DataFrame:
    """Drawn again from the protected tables, so that they agree with the figures beside them.

    An answer that is then not the exact report's becomes "cannot tell".
    """
    shown = draw_conclusions(study, {name: _evidence(name, t) for name, t in protected.items()})
    truth = exact[CONCLUSIONS.name]
    answers = dict(zip(_keys(truth), truth["answer"], strict=True))
    differs = [
        answers.get(key, answer) != answer and _may_not_know(question)
        for key, question, answer in zip(
            _keys(shown), shown["question"], shown["answer"], strict=True
        )
    ]
    shown.loc[differs, "answer"] = CANNOT_TELL
    return protect(CONCLUSIONS, shown)


def _evidence(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Without the rows that lost all their figures, and with blanks for what is never shared."""
    spec = spec_of(name)
    if figures := spec.of_kind(table, *_FIGURES):
        table = table[~table["hidden"] | table[figures].notna().any(axis=1)]
    return table.reindex(columns=list(dict.fromkeys([*table, *spec.layout()])))


def _keys(table: pd.DataFrame) -> list[tuple[str, ...]]:
    return list(table[_KEYS].astype("string").fillna("").itertuples(index=False, name=None))


def _may_not_know(name: str) -> bool:
    asked = (question for topic in Question.__subclasses__() for question in topic)
    return any(hasattr(question.answers, "CANNOT_TELL") for question in asked if question == name)
