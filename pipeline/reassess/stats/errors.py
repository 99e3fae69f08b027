"""The failure that every estimate shares."""

from collections.abc import Callable
from typing import TypeVar

from reassess_schema.outputs.reasons import Cause

T = TypeVar("T")

MIN_EVENTS = 10


class NotEstimableError(Exception):
    """The data cannot support this estimate.

    `cause` is for code to branch on. The text is for readers, and is fit to share.
    """

    def __init__(self, cause: Cause, text: str) -> None:
        super().__init__(cause, text)
        self.cause, self.text = cause, text

    def __str__(self) -> str:
        return self.text

    @property
    def columns(self) -> dict[str, object]:
        """What a table's row holds in place of the estimate."""
        return {"reason": self.text, "cause": self.cause}


def result_or_error(work: Callable[[], T]) -> T | NotEstimableError:
    """The error comes without its traceback, which would keep a model's rows in memory."""
    try:
        return work()
    except NotEstimableError as error:
        return NotEstimableError(error.cause, error.text)


def check_enough_events(events: int) -> None:
    """Raises `NotEstimableError` if there are fewer than `MIN_EVENTS`."""
    if events < MIN_EVENTS:
        raise NotEstimableError(
            Cause.TOO_FEW_EVENTS, f"too few events: a model needs at least {MIN_EVENTS}"
        )
