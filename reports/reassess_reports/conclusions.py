"""Looks up the pipeline's conclusions, for the sections that put them into words."""

from dataclasses import fields

from reassess_reports.view import View
from reassess_reports.wording import NONE
from reassess_schema.outputs.conclusions import CANNOT_TELL, Conclusion, Question


def conclusions(view: View, question: Question, **where: object) -> list[Conclusion]:
    """Empty if the run did not ask the question, or if its answer is not shared."""
    names = [field.name for field in fields(Conclusion) if field.name != "question"]
    return [
        Conclusion(question, **{name: row[name] for name in names if row.has(name)})
        for row in view.rows("conclusions", question=question, **where)
    ]


def conclusion(view: View, question: Question, **where: object) -> Conclusion | None:
    return next(iter(conclusions(view, question, **where)), None)


def answer_to(view: View, question: Question, **where: object) -> str:
    """A question that was not asked, or whose answer is not shared, is one that we cannot tell."""
    return str(view.row("conclusions", question=question, **where)["answer"] or CANNOT_TELL)


def as_shown(view: View, question: Question, **where: object) -> str:
    """An answer for a table's cell. One that is not shared is not one that cannot be told."""
    found = conclusion(view, question, **where)
    return found.answer if found else NONE if view.exact else "hidden"


def has_answer(view: View, question: Question, *answers: str) -> bool:
    return any(found.answer in answers for found in conclusions(view, question))
