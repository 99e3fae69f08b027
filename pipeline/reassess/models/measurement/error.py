"""The error that the data show: by score, by rater, and from the source that shows most."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from reassess.arrays import Floats, Ints
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.agreement import intraclass_correlation
from reassess.models.measurement.carry_over import (
    CarryOver,
    carry_over_in_items,
    carry_over_in_totals,
    sem_between_swings,
    without_carry_over,
)
from reassess.models.measurement.copying import find_copying
from reassess.models.measurement.drift_model import fit_drift, sem_interval
from reassess.models.measurement.error_curve import ErrorCurve
from reassess.models.measurement.harshness import Harshness, find_harshness
from reassess.models.measurement.steps import Steps
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Interval
from reassess.stats.state_space import Drift, Observations
from reassess_schema.outputs.change.categories import ErrorSource

_MOST_CARRIED = 0.8
_LEAST_GAIN = 1.05
"""An SEM is clearly larger only if it is this many times another, however many people there are."""


@dataclass(frozen=True)
class ErrorModel:
    """The error of one scoring, once its rater's and its office's harshness are taken off."""

    sem: Interval
    """Averaged over the cohort's scores."""
    source: ErrorSource
    harshness: Harshness | None = None
    curve: ErrorCurve = field(default_factory=ErrorCurve)
    carried: float = 0.0
    """The share of each total that is carried over from the one before."""
    drift: Drift | None = None
    """How true scores move, fitted together with this error where the data allow."""
    steps: Steps = field(default_factory=Steps)

    def adjusted(self, cohort: Cohort, scores: Scores) -> Floats:
        """The scores as an average rater would give them today, shape (assessments,)."""
        scores = self.steps.restated(cohort, scores)
        return scores.value - self._harshness(cohort, scores)

    def readings(self, cohort: Cohort, scores: Scores) -> Observations:
        """Independent readings of the true score. A repeat counts as far as it is likely fresh."""
        scores = self.steps.restated(cohort, scores)
        readings = without_carry_over(scores, self.carried)
        if not self.carried and (copying := find_copying(scores)).corrected:
            worth = np.where(copying.repeats, max(copying.chance_share, 0.01), 1)
            readings = replace(readings, count=readings.count * worth)
        return replace(readings, value=readings.value - self._harshness(cohort, scores))

    def _harshness(self, cohort: Cohort, scores: Scores) -> Floats | float:
        # Where there is less room for error, there is less for harshness too.
        room = np.sqrt(self.curve.at(scores.value))
        return room * self.harshness.added(cohort, scores) if self.harshness else 0.0

    def rater_variance(self, cohort: Cohort, scores: Scores, since: Ints) -> Floats:
        """What doubt about harshness adds to the variance of each move since the row `since`."""
        if self.harshness is None:
            return np.zeros(len(scores))
        return self.harshness.difference_variance(cohort, scores, since)

    def moves(self, cohort: Cohort, scores: Scores, since: Ints) -> tuple[Floats, Floats]:
        """Each score's move since the row `since`, less harshness, and the SEM to judge it by.

        The SEM is that at the midpoint of the two scores, widened if their raters differ.
        Harshness may explain a move away, but never adds to one. Shapes are (assessments,).
        """
        scores = self.steps.restated(cohort, scores)
        adjusted, raw = self.adjusted(cohort, scores), scores.value - scores.value[since]
        move = adjusted - adjusted[since]
        variance = self.sem.value**2 * self.curve.at(scores.value - raw / 2)
        variance += self.rater_variance(cohort, scores, since) / 2
        return move.clip(np.minimum(raw, 0), np.maximum(raw, 0)), np.sqrt(variance)


@dataclass(frozen=True)
class Diagnostics:
    """What the forms show besides their totals."""

    harshness: Harshness
    carry_over: CarryOver | None
    """From the items if they can tell, and else from the totals."""
    double_sem: Interval | None
    """Between two raters who scored on one day."""

    @classmethod
    def of(cls, cohort: Cohort, scores: Scores) -> "Diagnostics":
        carry, double = carry_over_in_items(scores), intraclass_correlation(scores)
        harshness = find_harshness(cohort, scores, scores.value)
        if not (carry and carry.judged):
            # A rater's harshness also lasts for some forms, so it comes off first.
            fair = replace(scores, value=scores.value - harshness.added(cohort, scores))
            copied = float(np.nan_to_num(find_copying(scores).copied_share))
            carry = carry_over_in_totals(fair, copied)
        if carry and carry.clear:
            harshness = find_harshness(
                cohort, scores, without_carry_over(scores, carry.share).value
            )
        return cls(harshness, carry, double and double[1])

    @property
    def carry_over_judged(self) -> bool:
        return bool(self.carry_over and self.carry_over.judged)


def from_totals(
    cohort: Cohort, fresh: Scores, diagnostics: Diagnostics, totals: ErrorModel
) -> ErrorModel:
    """The error in repeated totals, fitted again without harshness if there is much of it."""
    added = diagnostics.harshness.added(cohort, fresh)
    if added.std() > 0.1 * totals.sem.value:
        with suppress(NotEstimableError):
            return _fitted(replace(Observations.of(fresh), value=fresh.value - added), totals)
    return totals


def without_swings(
    cohort: Cohort, fresh: Scores, diagnostics: Diagnostics, totals: ErrorModel
) -> ErrorModel:
    """An acute scale's error, less the true swings that the drift model takes for noise."""
    if not (diagnostics.carry_over and diagnostics.carry_over.ruled_out):
        return totals
    fair = replace(fresh, value=fresh.value - diagnostics.harshness.added(cohort, fresh))
    sem = sem_between_swings(fair)
    return replace(totals, sem=sem) if sem and _clearly_larger(totals.sem, sem) else totals


def from_items(cohort: Cohort, scores: Scores, diagnostics: Diagnostics) -> ErrorModel | None:
    """The error of a form that is scored afresh, where items are clearly carried over."""
    if not ((carry := diagnostics.carry_over) and carry.clear):
        return None
    fresh = without_carry_over(scores, carry.share)
    fresh = replace(fresh, value=fresh.value - diagnostics.harshness.added(cohort, scores))
    try:
        error = _fitted(fresh, ErrorModel(Interval(np.nan), ErrorSource.ITEMS, carried=carry.share))
    except NotEstimableError:
        return None
    # The error variance is in inverse proportion to the share scored afresh, itself an estimate.
    log_se = np.hypot(error.sem.log_se, carry.se / (1 - carry.share) / 2)
    sem = Interval.normal(np.log(error.sem.value), log_se).through(np.exp)
    return replace(error, sem=sem)


def from_double_scoring(diagnostics: Diagnostics) -> ErrorModel | None:
    """The disagreement of two raters, less the part that is known harshness, if it is precise."""
    if (sem := diagnostics.double_sem) is None or not sem.low**2 > 0.4 * sem.value**2:
        return None
    left = max(1 - diagnostics.harshness.variance / sem.value**2, 0.25)
    return ErrorModel(sem.through(lambda each: each * np.sqrt(left)), ErrorSource.ICC)


def largest(
    cohort: Cohort, scores: Scores, diagnostics: Diagnostics, *errors: ErrorModel | None
) -> ErrorModel | None:
    """The first of `errors`, unless a later one is clearly larger. Any may be None."""
    best = None
    for error in filter(None, errors):
        if best is None:
            best = error
        elif _clearly_larger(error.sem, best.sem):
            best = error if error.drift else _explained(cohort, scores, diagnostics, best, error)
    return best


def _explained(
    cohort: Cohort, scores: Scores, diagnostics: Diagnostics, seen: ErrorModel, true: ErrorModel
) -> ErrorModel:
    """The `true` error, with the carry-over that would make totals show only the error `seen`.

    The fitted SEM grows roughly as (1 − carried) to the power −3/4, so a few steps find the share.
    """
    added, drift, carried = diagnostics.harshness.added(cohort, scores), seen.drift, seen.carried
    ratio = seen.sem.value / true.sem.value
    with suppress(NotEstimableError):
        for _ in range(3):
            carried = float(np.clip(1 - (1 - carried) * ratio ** (4 / 3), 0, _MOST_CARRIED))
            fresh = without_carry_over(scores, carried)
            drift = fit_drift(replace(fresh, value=fresh.value - added), drift)
            if abs((ratio := np.sqrt(drift.noise) / true.sem.value) - 1) < 0.02:
                break
    return replace(true, carried=carried, drift=drift)


def _fitted(readings: Observations, like: ErrorModel) -> ErrorModel:
    drift = fit_drift(readings, like.drift)
    return replace(like, sem=sem_interval(readings, drift), drift=drift)


def _clearly_larger(one: Interval, other: Interval) -> bool:
    """A one-sided test at 5%: to miss error costs more than to allow for too much."""
    margin = 1.645 * np.hypot(one.log_se, other.log_se)
    return bool(np.log(one.value / other.value) > max(margin, np.log(_LEAST_GAIN)))
