"""How terms become the columns of a model.

An encoding is learnt once, from the rows that a model is fitted to. It then gives the same columns
for any other rows or cohort, and holds nothing about any person.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import Floats
from reassess.models.terms import AnyTerm, Histories, SecondTerm, Variable, variables
from reassess.person_time import indicators
from reassess.person_time.steps import Moments, StepFunction
from reassess.stats.design_matrix import Regressor
from reassess.stats.newton import TermLabel
from reassess.stats.splines import nonlinear_basis
from reassess_schema.rules import RULES
from reassess_schema.study.settings import label_key
from reassess_schema.study.terms import After, Trait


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
    """1 for one category of a trait, against the commonest, or after one kind of exit."""

    variable: Trait | After
    name: str
    reference: str

    def read(self, histories: Histories) -> StepFunction:
        step, cohort = histories[self.variable], histories.cohort
        if isinstance(self.variable, Trait):
            codes = self._codes(cohort.traits[self.variable.name].cat.categories)
            return StepFunction(1.0 * np.isin(step.values, codes))
        if self.name == self.reference:
            return StepFunction(1 - step.values, step.breaks)
        spells = cohort.periods[self.variable.period]
        assert spells.exit is not None, "records with no exits are refused for such a model"
        own = np.isin(spells.exit.codes, self._codes(spells.exit.categories))
        return StepFunction(indicators.in_spells(spells, during=0, after=own).values, step.breaks)

    def _codes(self, known: Iterable[str]) -> list[int]:
        return [i for i, name in enumerate(known) if label_key(name) == label_key(self.name)]


Coding = Number | Curve | Missing | Category


@dataclass(frozen=True)
class Feature:
    """One column of a model, which has one coefficient. It is the product of its codings."""

    term: AnyTerm
    stem: str
    """Its name, less any category."""
    codings: tuple[Coding, ...]
    label: TermLabel

    @property
    def categories(self) -> list[Category]:
        return [coding for coding in self.codings if isinstance(coding, Category)]

    @property
    def curves(self) -> list[Curve]:
        return [coding for coding in self.codings if isinstance(coding, Curve)]

    @property
    def is_indicator(self) -> bool:
        """Whether it only marks where its term has no value."""
        return isinstance(self.codings[0], Missing)

    @property
    def name(self) -> str:
        return self.stem + "".join(f"[{category.name}]" for category in self.categories)

    def regressor(self, histories: Histories, moments: Moments) -> Regressor:
        if len(self.codings) == 1 and isinstance(self.codings[0], Number):
            step = histories[self.codings[0].variable]
            if not np.isnan(step.values)[index := step.index(moments)].any():
                return Regressor(self.name, self.label, step.values, index)  # with no copy
        first, *others = (coding.read(histories) for coding in self.codings)
        if not others:
            return Regressor(self.name, self.label, first.values, first.index(moments))
        return Regressor(
            self.name, self.label, np.prod([s.at(moments) for s in (first, *others)], axis=0)
        )


@dataclass(frozen=True)
class Encoding:
    features: tuple[Feature, ...] = ()
    remarks: tuple[str, ...] = ()
    """What had to be simplified, in sentences that name no category."""

    def after(self, leading: Mapping[AnyTerm, str]) -> "Encoding":
        """With the terms under study put first, each under a short name such as "score"."""
        taken = {feature.name for feature in self.features}
        features = []
        for term, name in leading.items():
            for variable in variables(term):
                if isinstance(variable, SecondTerm):
                    name = str(RULES[variable.score.rule].second_term)
                stem = str(variable) if name in taken else name
                features.append(Feature(term, stem, (Number(variable),), TermLabel(f"the {name}")))
        return replace(self, features=(*features, *self.features))

    @property
    def terms(self) -> list[AnyTerm]:
        return list(dict.fromkeys(feature.term for feature in self.features))

    def names(self, term: AnyTerm) -> list[str]:
        """The names of a term's own coefficients, without any indicator of missing values."""
        return [f.name for f in self.features if f.term == term and not f.is_indicator]

    def name(self, term: AnyTerm) -> str:
        """The name of the coefficient of a term's own value, and not of any second term."""
        return self.names(term)[0]

    def regressors(self, histories: Histories, moments: Moments) -> list[Regressor]:
        return [feature.regressor(histories, moments) for feature in self.features]

    def matrix(self, histories: Histories, moments: Moments) -> Floats:
        """With the shape (features, moments)."""
        columns = [regressor.on() for regressor in self.regressors(histories, moments)]
        return np.array(columns).reshape(len(columns), len(moments.episode))
