"""The ways in which a variable becomes a column of numbers."""

from dataclasses import dataclass

import numpy as np

from reassess.models.terms import Histories, Variable
from reassess.person_time.steps import StepFunction
from reassess.stats.splines import nonlinear_basis
from reassess_schema.study.settings import label_key
from reassess_schema.study.terms import Trait


@dataclass(frozen=True)
class Number:
    """A variable's own value."""

    variable: Variable
    fill: float = 0.0
    """What stands in where it has no value."""

    def read(self, histories: Histories) -> StepFunction:
        step = histories[self.variable]
        return StepFunction(np.where(np.isnan(step.values), self.fill, step.values), step.breaks)


@dataclass(frozen=True)
class Curve:
    """One of the columns that make a number's straight line into a restricted cubic spline."""

    number: Number
    knots: tuple[float, ...]
    position: int

    @property
    def variable(self) -> Variable:
        return self.number.variable

    def read(self, histories: Histories) -> StepFunction:
        step = self.number.read(histories)
        return StepFunction(nonlinear_basis(step.values, self.knots, self.position), step.breaks)


@dataclass(frozen=True)
class Missing:
    """1 where a variable has no value: the missing-indicator method."""

    variable: Variable

    def read(self, histories: Histories) -> StepFunction:
        step = histories[self.variable]
        return StepFunction(1.0 * np.isnan(step.values), step.breaks)


@dataclass(frozen=True)
class Category:
    """1 for one category of a trait, against the commonest."""

    variable: Trait
    name: str
    reference: str

    def read(self, histories: Histories) -> StepFunction:
        known = histories.cohort.traits[self.variable.name].cat.categories
        own = [i for i, name in enumerate(known) if label_key(name) == label_key(self.name)]
        return StepFunction(1.0 * np.isin(histories[self.variable].values, own))


Coding = Number | Curve | Missing | Category
