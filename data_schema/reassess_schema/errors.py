"""Failures whose messages are written for the analyst."""

from dataclasses import dataclass

COMMONEST = "The commonest is"
"""Begins the last sentence of a line, which quotes an unreadable cell."""


@dataclass(frozen=True)
class Problem:
    """One thing wrong with the input, and its remedy.

    `message` never holds a cell's value, so it may be logged. `seen` may, and is for the
    analyst's own terminal.
    """

    message: str
    seen: str = ""


class InputError(Exception):
    """The input is at fault. The command line prints the problems and exits with 2."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        listed = (Problem(p) if isinstance(p, str) else p for p in problems)
        self.problems = tuple(dict.fromkeys(listed))

    def __str__(self) -> str:
        return "\n".join(f"{p.message} {p.seen}".strip() for p in self.problems)

    @property
    def loggable(self) -> str:
        """The problems, with nothing that came from a cell."""
        return "\n".join(p.message for p in self.problems)


class CrossCheckError(Exception):
    """A library's fit differs from ours. It is never the input's fault, and is safe to log."""


class SourceUnavailableError(InputError):
    """A source is missing, locked or still being written, so a later try may succeed."""
