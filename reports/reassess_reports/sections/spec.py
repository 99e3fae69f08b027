"""How a topic lists its sections of the report, and its questions on page one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from reassess_reports.document import Answer, Blocks
from reassess_reports.view import View

_NO_EVENTS = Answer(
    "Not answered: the study has no reoffences.", next_step="Add events and an outcome."
)
_NOT_RUN = Answer("Not answered: this part was left out of the run.", next_step="Run it in full.")
WAIT_OR_POOL = "Ask again when more people have been followed, or pool with other agencies."


@dataclass(frozen=True)
class Spec:
    """A question, and the function that answers it once, for every scale and outcome."""

    key: str
    question: str
    write: Callable[[View], Blocks]
    more: str = ""
    """The names of the workbook's tables that hold the rest, with spaces between."""


@dataclass(frozen=True)
class Card:
    """One question on page one. `{}` stands for the scale."""

    question: str
    write: Callable[[View], Answer]
    part: str
    """The part of the run that answers it."""
    needs_outcome: bool = True
    only_if: Callable[[View], object] = lambda view: True
    """Whether the question is asked at all."""

    def answer(self, view: View) -> Answer:
        if self.needs_outcome and not view.outcome:
            return _NO_EVENTS
        answer = self.write(view) if self.part in view.parts else _NOT_RUN
        return replace(answer, next_step=answer.next_step or WAIT_OR_POOL)
