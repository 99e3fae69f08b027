"""Repeated risk assessments: which score to believe, who has changed, and how accurate it is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reassess_schema.errors import InputError

if TYPE_CHECKING:
    from reassess.api import analyse, intervals
    from reassess.models.cox import TimeVaryingCox
    from reassess.pooling.pool import pool
    from reassess.results import Results
    from reassess.saved_models import score, validate

__all__ = [
    "InputError",
    "Results",
    "TimeVaryingCox",
    "analyse",
    "intervals",
    "pool",
    "score",
    "validate",
]

# Imported on first use: commands such as `check` need none of the statistical libraries.
_HOMES = {
    "analyse": "api",
    "intervals": "api",
    "pool": "pooling.pool",
    "score": "saved_models",
    "validate": "saved_models",
    "Results": "results",
    "TimeVaryingCox": "models.cox",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reassess' has no attribute {name!r}")
    return getattr(import_module(f"reassess.{_HOMES[name]}"), name)
