"""Each term's value along every episode of a cohort."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import assert_never

import numpy as np

from reassess.arrays import NEVER, Floats, Ints, Mask, earliest
from reassess.cohort import NOT_RECORDED, Cohort
from reassess.person_time import indicators, rules
from reassess.person_time.readings import Readings
from reassess.person_time.steps import Breaks, Moments, StepFunction
from reassess.person_time.windows import window_mean
from reassess.stats.state_space import Drift
from reassess_schema.rules import RULES
from reassess_schema.study.terms import (
    After,
    Change,
    During,
    Prior,
    Product,
    Score,
    Simple,
    Spline,
    Term,
    Trait,
    WindowMean,
)


@dataclass(frozen=True)
class SecondTerm:
    """The second term of a rule that has one."""

    score: Score

    def __str__(self) -> str:
        return f"{RULES[self.score.rule].second_term}({self.score.scale})"


@dataclass(frozen=True, eq=False)
class Derived:
    """A term that an analysis works out for itself, with a value for each assessment."""

    name: str
    scale: str
    values: Floats

    def __str__(self) -> str:
        return self.name


AnyTerm = Term | Derived
Variable = Simple | SecondTerm | Derived
"""A term, or a part of one, with a single value on each day."""


def variables(term: AnyTerm) -> list[Variable]:
    if isinstance(term, Product):
        return [variable for factor in term.factors for variable in variables(factor)]
    if isinstance(term, Spline):
        return [term.of]
    if isinstance(term, Score) and RULES[term.rule].second_term:
        return [term, SecondTerm(term)]
    return [term]


@dataclass(frozen=True)
class Histories:
    """Works out a variable when it is first asked for, and keeps it."""

    cohort: Cohort
    drift: Mapping[str, Drift | None] = field(default_factory=dict)
    """By scale: the drift model that the filtered rules use."""
    extra_lag: int = 0
    """Days by which to delay every assessment, beyond the study's `lag_days`."""
    _readings: dict[str, Readings] = field(default_factory=dict)
    _values: dict[Variable, StepFunction] = field(default_factory=dict, init=False)
    _with_second: dict[Score, rules.Imputation] = field(default_factory=dict, init=False)
    """A rule with two terms is worked out once for both."""

    def __getitem__(self, variable: Variable) -> StepFunction:
        if variable not in self._values:
            self._values.setdefault(variable, self._evaluate(variable))
        return self._values[variable]

    def scratch(self) -> "Histories":
        """A copy whose values are let go with it, for a term that only one model uses."""
        copy = replace(self)
        copy._values.update(self._values)
        return copy

    def with_drift(self, drift: Mapping[str, Drift | None]) -> "Histories":
        """With the drift models of these scales replaced."""
        same = all(self.drift.get(scale) == model for scale, model in drift.items())
        return self if same else replace(self, drift={**self.drift, **drift})

    def breaks(self, terms: Iterable[AnyTerm]) -> list[Breaks]:
        steps = (self[variable] for term in terms for variable in variables(term))
        return [step.breaks for step in steps if step.breaks is not None]

    def has_value(self, variable: Variable, moments: Moments) -> Mask:
        values = self[variable].at(moments)
        if (
            isinstance(variable, Trait)
            and (column := self.cohort.traits[variable.name]).dtype == "category"
        ):
            return np.asarray(column.cat.categories[values.astype(int)] != NOT_RECORDED)
        return np.asarray(~np.isnan(values))

    def readings(self, scale: str) -> Readings:
        if scale not in self._readings:
            scores = self.cohort.scores[scale]
            lag = self.cohort.study.analysis.lag_days + self.extra_lag
            life: Ints | int = self.cohort.study.all_scales[scale].expires_days or NEVER
            known = Breaks(scores.episode, scores.day + lag)
            if (retired := self.cohort.retired.get(scale)) is not None:
                life = np.clip(retired - 1 - self.cohort.start[known.episode] - known.day, 0, life)
            self._readings.setdefault(scale, Readings.of(known, life))
        return self._readings[scale]

    def entry(self, scales: Iterable[str]) -> Ints:
        """For each episode: day 0, or the day of its first assessment on any of these if later."""
        known = (self.readings(scale).assessments for scale in scales)
        firsts = [earliest(days.episode, days.day, len(self.cohort)) for days in known]
        entry = np.maximum(reduce(np.minimum, firsts), 0) if firsts else 0
        return np.where(self.cohort.outcome_unknown, NEVER, entry)

    def history(self, scale: str) -> rules.ScoreHistory:
        return rules.ScoreHistory(self.cohort.scores[scale], self.drift.get(scale))

    def score(self, score: Score, limits: tuple[float, float]) -> StepFunction:
        return self.readings(score.scale).imputed(self._imputed(score), self.cohort.length, limits)

    def _evaluate(self, variable: Variable) -> StepFunction:
        match variable:
            case Trait(name):
                column = self.cohort.traits[name]
                values = column.cat.codes if column.dtype == "category" else column
                return StepFunction(values.to_numpy(float))
            case Score(_, scale, part):
                definition = self.cohort.study.all_scales[scale]
                return self.score(
                    variable,
                    definition.part_range(part) if part else (definition.min, definition.max),
                )
            case SecondTerm(score):
                return self.readings(score.scale).held(np.asarray(self._imputed(score).second))
            case Change(scale, part):
                first, latest = (self._imputed(Score(r, scale, part)) for r in ("first", "latest"))
                return self.readings(scale).held(latest.value - first.value)
            case WindowMean(scale, days):
                return window_mean(self.history(scale), self.readings(scale), days)
            case Derived(_, scale, values):
                return self.readings(scale).held(values)
            case During(period):
                return indicators.in_spells(self.cohort.periods[period], during=1, after=0)
            case After(period):
                return indicators.in_spells(self.cohort.periods[period], during=0, after=1)
            case Prior():
                return indicators.since(self.cohort.first_event(variable.types(self.cohort.study)))
        assert_never(variable)

    def _imputed(self, score: Score) -> rules.Imputation:
        if not RULES[score.rule].second_term:
            return self._impute(score)
        if score not in self._with_second:
            self._with_second[score] = self._impute(score)
        return self._with_second[score]

    def _impute(self, score: Score) -> rules.Imputation:
        rule = rules.FUNCTIONS[score.rule]
        if score.part is None:
            return rule(self.history(score.scale))
        # An item's history is the assessments that have it. At the others it is missing.
        values = self.cohort.item_values(score.scale, score.part)
        known = ~np.isnan(values)
        scores = replace(self.cohort.scores[score.scale], value=values).where(known)
        return rule(rules.ScoreHistory(scores)).spread(known)
