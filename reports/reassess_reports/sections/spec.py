"""How a topic lists its sections of the report, and its questions on page one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reassess_reports.document import Answer, Blocks
from reassess_reports.view import View

_NO_EVENTS = Answer(
    "Not answered: the study has no reoffences.", "Add events and an outcome to answer it."
)
_NOT_RUN = Answer("Not answered: this part was left out of the run.")


def once(whole: View) -> list[View]:
    return [whole]


@dataclass(frozen=True)
class Spec:
    """A question, and the function that answers it for one scale, outcome or pairing of them.

    That function leads with a Finding, and puts its details in Folds.
    """

    key: str
    question: str
    write: Callable[[View], Blocks]
    for_each: Callable[[View], Sequence[View]] = View.by_pair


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
        return self.write(view) if self.part in view.parts else _NOT_RUN
