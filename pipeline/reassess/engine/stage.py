"""A stage: one kind of work, and the scales and outcomes that it is done for."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from reassess.engine.job import Job, JobResult
from reassess_schema.parts import Part
from reassess_schema.study import Study

Scope = Callable[[Study], list[tuple[str, str]]]
"""The scale and outcome of each of a stage's jobs. Either may be blank."""


def each_pair(study: Study) -> list[tuple[str, str]]:
    return list(product(study.dynamic_scales, study.modelled))


def every_pair(study: Study) -> list[tuple[str, str]]:
    """With the static scales too."""
    return list(product(study.scales, study.modelled))


def each_scale(study: Study) -> list[tuple[str, str]]:
    return list(product(study.dynamic_scales, [""]))


def once(study: Study) -> list[tuple[str, str]]:
    return [("", "")]


def each_outcome(study: Study) -> list[tuple[str, str]]:
    return list(product([""], study.modelled))


def every_scale_with_first_outcome(study: Study) -> list[tuple[str, str]]:
    return list(product(study.scales, study.modelled[:1] or [""]))


def each_scale_with_items(study: Study) -> list[tuple[str, str]]:
    return [(name, "") for name, scale in study.scales.items() if scale.items]


def each_pair_with_items(study: Study) -> list[tuple[str, str]]:
    return [(name, o) for name, _ in each_scale_with_items(study) for o in study.modelled]


@dataclass(frozen=True)
class Stage:
    name: str
    doing: str
    part: Part | None
    """None for a stage that every run needs."""
    work: Callable[[Job], JobResult]
    scope: Scope = each_pair
    builds_on: str | tuple[str, ...] = ()
    """The earlier stage, or stages, whose results its jobs are given."""
    also_for: Part | None = None
    """Another part that runs it, because that part's conclusions read its tables."""
    restated: bool = False
    """Whether its scores have had any step in scoring taken off. Otherwise they are as recorded."""

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.builds_on,) if isinstance(self.builds_on, str) else self.builds_on
