"""The imputation rules, which say what a person's score is between assessments.

Each gives a value at every assessment, from that one and those before it.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reassess.arrays import Floats, Ints, Mask, Recursion, run_heads, run_starts
from reassess.cohort import Scores
from reassess.stats import state_space
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.reasons import Cause

HALF_LIFE_DAYS = 180


@dataclass(frozen=True)
class ScoreHistory:
    """One scale's assessments, and its drift model where one could be fitted."""

    scores: Scores
    drift: state_space.Drift | None = None

    @cached_property
    def heads(self) -> Ints:
        return run_heads(self.scores.episode)

    @cached_property
    def number(self) -> Ints:
        """1 for an episode's first assessment."""
        return np.arange(len(self.scores)) - self.heads + 1

    @cached_property
    def recursion(self) -> Recursion:
        return Recursion.along(self.scores.episode)

    def running_sum(self, values: Floats) -> Floats:
        # One cumulative sum over everybody would leak rounding error from person to person.
        return self.recursion(operator.add, values, values)


@dataclass(frozen=True)
class Imputation:
    """Each array has the shape (assessments,)."""

    value: Floats
    slope: Floats | None = None
    """Change a day, for a rule that goes on moving between assessments."""
    second: Floats | None = None
    """The second term, for a rule that has one."""

    def spread(self, known: Mask) -> "Imputation":
        """From the assessments that are `known` to all of them, with no value at the others."""
        value, slope = np.full(len(known), np.nan), np.zeros(len(known))
        value[known], slope[known] = self.value, 0 if self.slope is None else self.slope
        return Imputation(value, None if self.slope is None else slope)


RuleFunction = Callable[[ScoreHistory], Imputation]
FUNCTIONS: dict[str, RuleFunction] = {}


def rule(function: RuleFunction) -> RuleFunction:
    """Makes a function the rule of its name in `reassess_schema.rules`."""
    FUNCTIONS[function.__name__] = function
    return function


@rule
def first(history: ScoreHistory) -> Imputation:
    return Imputation(history.scores.value[history.heads])


@rule
def latest(history: ScoreHistory) -> Imputation:
    return Imputation(history.scores.value)


@rule
def mean2(history: ScoreHistory) -> Imputation:
    return _moving_mean(2, history)


@rule
def mean3(history: ScoreHistory) -> Imputation:
    return _moving_mean(3, history)


def _moving_mean(window: int, history: ScoreHistory) -> Imputation:
    value, number = history.scores.value, history.number
    total = sum(np.roll(value, back) * (number > back) for back in range(window))
    return Imputation(total / np.minimum(number, window))


@rule
def cumulative(history: ScoreHistory) -> Imputation:
    return Imputation(history.running_sum(history.scores.value) / history.number)


@rule
def weighted(history: ScoreHistory) -> Imputation:
    """An exponentially weighted mean, in which weights fall with a score's age in days."""
    scores, recursion = history.scores, history.recursion
    gap = np.diff(scores.day, prepend=0) * ~run_starts(scores.episode)
    fade = 0.5 ** (gap / HALF_LIFE_DAYS)
    weight = recursion(lambda before, kept: 1 + before * kept, np.ones(len(scores)), fade)
    return Imputation(
        recursion(lambda mean, new, w: mean + (new - mean) / w, scores.value, scores.value, weight)
    )


@rule
def highest(history: ScoreHistory) -> Imputation:
    return Imputation(history.recursion(np.maximum, history.scores.value, history.scores.value))


@rule
def lowest(history: ScoreHistory) -> Imputation:
    return Imputation(history.recursion(np.minimum, history.scores.value, history.scores.value))


@rule
def linear(history: ScoreHistory) -> Imputation:
    """The least-squares line through the scores so far."""
    scores, n = history.scores, history.number
    # Measured from the first assessment, so that a level line has a slope of exactly zero.
    origin = scores.value[history.heads]
    t, y = (scores.day - scores.day[history.heads]).astype(float), scores.value - origin
    sum_t, sum_y = history.running_sum(t), history.running_sum(y)
    spread = history.running_sum(t * t) - sum_t**2 / n
    together = history.running_sum(t * y) - sum_t * sum_y / n
    slope = together / np.where(n > 1, spread, 1)
    return Imputation(origin + sum_y / n + slope * (t - sum_t / n), slope)


@rule
def filtered(history: ScoreHistory) -> Imputation:
    if history.drift is None:
        raise NotEstimableError(
            Cause.UNKNOWN_ERROR, "rater noise could not be estimated from these assessments"
        )
    return Imputation(state_space.filtered(history.scores, history.drift))


@rule
def filtered_departure(history: ScoreHistory) -> Imputation:
    estimate = filtered(history).value
    return Imputation(estimate, second=history.scores.value - estimate)
