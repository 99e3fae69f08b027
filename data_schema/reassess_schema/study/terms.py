"""The terms that a model can hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from reassess_schema.rules import RULES
from reassess_schema.study import Study


@dataclass(frozen=True)
class Trait:
    """A column that is fixed for the episode, or `age`."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Score:
    """A scale's score under an imputation rule, from the assessments dated before the day."""

    rule: str
    scale: str
    part: str | None = None
    """An item or a domain, in place of the total."""
    bare: bool = field(default=False, compare=False)
    """Whether it was written as the scale's name alone, which stands for `latest`."""

    def __str__(self) -> str:
        return measure_name(self) if self.bare else f"{self.rule}({measure_name(self)})"


@dataclass(frozen=True)
class Change:
    """The latest score less the first."""

    scale: str
    part: str | None = None

    def __str__(self) -> str:
        return f"change({measure_name(self)})"


def measure_name(term: Score | Change) -> str:
    return term.scale if term.part is None else f"{term.scale}.{term.part}"


@dataclass(frozen=True)
class WindowMean:
    """The mean of the scores dated in the last so many days."""

    scale: str
    days: int

    def __str__(self) -> str:
        return f"mean({self.scale}, {self.days})"


@dataclass(frozen=True)
class During:
    """1 from the day after a spell starts to the day it ends."""

    period: str

    def __str__(self) -> str:
        return f"during({self.period})"


@dataclass(frozen=True)
class After:
    """1 once a spell has ended, except during another."""

    period: str

    def __str__(self) -> str:
        return f"after({self.period})"


@dataclass(frozen=True)
class Prior:
    """1 from the day after the episode's first event of an outcome, or of a type."""

    name: str

    def types(self, study: Study) -> list[str]:
        return study.outcomes.get(self.name, [self.name])

    def __str__(self) -> str:
        return f"prior({self.name})"


Simple = Trait | Score | Change | WindowMean | During | After | Prior


@dataclass(frozen=True)
class Spline:
    """A restricted cubic spline, which lets the log hazard curve."""

    of: Simple
    freedom: int = 3
    """Its coefficients. The first is the straight line's."""

    def __str__(self) -> str:
        return f"spline({self.of}{'' if self.freedom == 3 else f', {self.freedom}'})"


@dataclass(frozen=True)
class Product:
    factors: tuple[Simple | Spline, ...]

    def __str__(self) -> str:
        return ":".join(map(str, self.factors))


Term = Simple | Spline | Product


def factors(term: Term) -> tuple[Simple, ...]:
    parts = term.factors if isinstance(term, Product) else (term,)
    return tuple(part.of if isinstance(part, Spline) else part for part in parts)


def scales_in(term: Term) -> list[str]:
    return [
        factor.scale for factor in factors(term) if isinstance(factor, Score | Change | WindowMean)
    ]


def filtered_scales(terms: Iterable[Term]) -> set[str]:
    """The scales whose drift model these terms need."""
    scores = (factor for term in terms for factor in factors(term) if isinstance(factor, Score))
    return {score.scale for score in scores if RULES[score.rule].needs_drift_model}
