"""What a person's own history says of their true change, before the cohort is consulted."""

import operator
from dataclasses import dataclass

import numpy as np

from reassess.arrays import YEAR, Floats, Ints, Mask, run_heads, run_positions
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.error import ErrorModel
from reassess.person_time.rhythm import is_acute
from reassess.stats.state_space import Drift, Gains, Observations
from reassess_schema.outputs.change.categories import Baseline

USUAL_FORMS = 12
"""A person's usual level is the mean of up to this many scores before the latest."""
_LEAST_DRIFT = 0.1
"""A share of the noise variance, in a typical gap. Even in a still cohort, someone may turn."""


@dataclass(frozen=True)
class Moves:
    """For each assessment, the true change from the baseline as it looked on that day.

    Arrays have shape (assessments,). An episode's first assessment has no move, and is never used.
    """

    size: Floats
    """In points, with harshness and steps in scoring taken off. It is not shrunk."""
    variance: Floats
    """The variance of its error."""
    unit: Floats
    """The SEM at this person's scores."""
    time: Floats
    """The years over which the true score could have drifted, discounted for reversion."""
    baseline: Floats
    rater_shift: Floats
    scoring_shift: Floats
    """What steps in scoring added to the recorded move."""
    score: Floats
    """As it was recorded."""
    now: Floats
    """The estimate of the true score. Less `size`, it is that of the baseline."""
    step: Floats
    """The recorded move from the assessment before."""
    step_index: Floats
    """The reliable change index of that move."""

    @property
    def seen(self) -> Floats:
        """The latest score less the baseline, had both been scored on one standard."""
        return np.asarray((self.score - self.baseline - self.scoring_shift).round(6))

    def at(self, rows: Ints | Mask | slice) -> "Moves":
        return Moves(**{name: values[rows] for name, values in vars(self).items()})


def baseline_of(cohort: Cohort, name: str) -> Baseline:
    return Baseline.USUAL if is_acute(cohort, name) else Baseline.FIRST


def moves_of(cohort: Cohort, scores: Scores, error: ErrorModel, baseline: Baseline) -> Moves:
    """Each move uses that assessment and the earlier ones of its episode, never a later one."""
    rows, heads = np.arange(len(scores)), run_heads(scores.episode)
    recorded, scores = scores.value, error.steps.restated(cohort, scores)
    readings = error.readings(cohort, scores)
    if baseline is Baseline.USUAL:
        since = np.maximum(heads, rows - USUAL_FORMS)
        until = np.maximum(rows, since + 1)
        size, variance = _above_usual(readings, since, until)
        now = readings.value
        time: Floats = np.ones(len(scores))
    else:
        since, until = heads, heads + 1
        now, size, variance = _since_first(readings, error)
        time = _drift_time((scores.day - scores.day[heads]) / YEAR, error.drift)
    start = _mean_of(recorded, since, until)
    # A person's error is read at their own level, which their mean shows better than two scores.
    level = _mean_of(scores.value, np.maximum(heads, rows - USUAL_FORMS), rows + 1)
    unit = error.sem.value * np.sqrt(error.curve.at(level))
    variance = variance * unit**2 + error.rater_variance(cohort, scores, since)
    added = (scores.value - error.adjusted(cohort, scores), recorded - scores.value)
    rater, scoring = (points - _mean_of(points, since, until) for points in added)
    before = np.maximum(heads, rows - 1)
    step, (move, sem) = recorded - recorded[before], error.moves(cohort, scores, before)
    index = move / (np.sqrt(2) * sem)
    return Moves(size, variance, unit, time, start, rater, scoring, recorded, now, step, index)


def _since_first(readings: Observations, error: ErrorModel) -> tuple[Floats, Floats, Floats]:
    """The true score, its change since the first, and that change's variance in the noise's units.

    The true score is a random walk with a start and a trend of the person's own, both unknown.
    Generalised least squares, through the Kalman (1960) filter, gives the trend, and the change is
    the trend times the time passed. With two scores it is their difference. With fast drift the
    scores in between count for little, and with slow drift for as much as in a regression.
    """
    position = run_positions(readings.episode)
    if not position.any():
        return readings.value, np.zeros(len(position)), np.zeros(len(position))
    first_gaps = np.diff(readings.day)[position[1:] == 1] / YEAR
    drift = _LEAST_DRIFT / float(np.median(first_gaps))
    if error.drift:
        drift = max(drift, error.drift.drift / error.sem.value**2)
    gains = Gains.of(readings, Drift(0, 0, 1e7, drift, 1))
    years, time = gains.years, gains.innovations(gains.years)
    first = readings.value[run_heads(readings.episode)]
    score = gains.innovations(readings.value - first)
    information, together = (
        gains.recursion(operator.add, term, term)
        for term in (time * time / gains.variance, time * score / gains.variance)
    )
    information[position == 0] = 1
    size = years * together / information
    now = first + size + gains.offsets(readings.value - first)
    now -= gains.offsets(years) * together / information
    return now, size, years**2 / information - drift * years


def _above_usual(readings: Observations, since: Ints, until: Ints) -> tuple[Floats, Floats]:
    """Each score less the mean of those before, and its error variance in units of the noise's."""
    noise = 1 / readings.count
    usual = _mean_of(readings.value, since, until)
    return readings.value - usual, noise + _mean_of(noise, since, until) / (until - since)


def _mean_of(values: Floats, since: Ints, until: Ints) -> Floats:
    """The mean of each slice `values[since:until]`."""
    sums = np.append(0, np.cumsum(values))
    means = (sums[until] - sums[since]) / (until - since)
    return np.asarray(means.round(8))


def _drift_time(years: Floats, drift: Drift | None) -> Floats:
    if drift is None or not drift.reversion:
        return years
    return np.asarray(-np.expm1(-drift.reversion * years) / drift.reversion)
