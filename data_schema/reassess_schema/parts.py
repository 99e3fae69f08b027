"""The parts of a run, which `--only` chooses among."""

from collections.abc import Sequence
from enum import StrEnum

from reassess_schema.errors import InputError


class Part(StrEnum):
    MODELS = "models"
    CHECKS = "checks"
    COMBINED = "combined"
    CHANGE = "change"
    ACCURACY = "accuracy"


_NEEDS = {Part.ACCURACY: Part.COMBINED}
"""Page one's account of accuracy says what each scale adds, which the combined model decides."""


def chosen_parts(only: Sequence[str] | str | None) -> tuple[Part, ...]:
    """The parts that were asked for, and those that they build on.

    Every part uses the advised score, so `models` is always among them.
    """
    names = only.split(",") if isinstance(only, str) else only or list(Part)
    wanted = {name.strip().lower() for name in names}
    if unknown := wanted - {*Part}:
        raise InputError(f"No part is called {min(unknown)!r}. Choose from {', '.join(Part)}.")
    wanted |= {Part.MODELS, *(needed for part, needed in _NEEDS.items() if part in wanted)}
    return tuple(part for part in Part if part in wanted)
