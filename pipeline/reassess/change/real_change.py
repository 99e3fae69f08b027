"""The hazard ratio for a point of true change, by regression calibration.

A Cox model is fitted to the mean of a person's scores so far and to their *shift*, a contrast of
late scores against early ones. Much of a shift is rater noise. How much is true is the slope on it
of the person's later scores, whose errors are new. The coefficient over that slope is the log
hazard ratio for a point of true score (Rosner, Willett and Spiegelman 1989). Nothing is assumed
about the paths that true scores take.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from reassess.arrays import YEAR, Floats, Ints, earliest, row_groups, run_positions, sum_by
from reassess.cohort import Scores
from reassess.cox.guard_lag import SHORTEST, guard_lag
from reassess.engine.job import Job
from reassess.models.measurement.carry_over import without_carry_over
from reassess.models.measurement.copying import find_copying
from reassess.models.measurement.drift_model import MIN_PEOPLE
from reassess.models.model_frame import ModelFrame
from reassess.models.terms import AnyTerm, Derived
from reassess.person_time import rules
from reassess.person_time.steps import Breaks
from reassess.stats.cox_estimate import CoxEstimate, fit
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Z95, fieller_interval
from reassess.stats.least_squares import least_squares
from reassess.stats.state_space import Observations
from reassess_schema.outputs.reasons import Cause

SHIFT, MEAN = "shift", "mean score so far"
LEAST_F = 10
"""A slope with a smaller F statistic is too weak to divide by (Staiger and Stock 1997)."""
_NO_CHANGE = "scores show no clear change that is more than rater noise and outlasts the lag"


@dataclass(frozen=True)
class Calibration:
    """A Cox model of SHIFT, MEAN and the covariates, and the true score's slope on each."""

    model: ModelFrame
    cox: CoxEstimate
    slope: Floats
    slope_se: Floats

    def parts(self, term: str) -> dict[str, float]:
        """The ratio's two halves. Agencies can pool them even where one's slope is too weak."""
        at = self.cox.names.index(term)
        return {
            "observed_coef": self.cox.coef[at],
            "observed_se": self.cox.standard_errors[at],
            "slope": self.slope[at],
            "slope_se": self.slope_se[at],
        }

    def true_effect(self, term: str) -> dict[str, float]:
        """The columns coef, se, hr, hr_low, hr_high and p, for a point of true score.

        The coefficient comes from events and the slope from scores, so they are taken to be
        independent. The ratio's standard error is by the delta method.
        """
        at, critical = self.cox.names.index(term), self.cox.critical_value()
        coef, se, slope, slope_se = self.parts(term).values()
        if not slope > max(np.sqrt(LEAST_F), critical) * slope_se:
            raise NotEstimableError(Cause.NO_VARIATION, _NO_CHANGE)
        ratio = fieller_interval(coef, se, slope, slope_se, critical)
        return ratio.through(np.exp).named("hr") | {
            "coef": ratio.value,
            "se": np.hypot(se, ratio.value * slope_se) / slope,
            "p": self.cox.p_values[at],
        }


def calibrate(job: Job, as_dated: ModelFrame, lagged: ModelFrame) -> Calibration:
    """Fits both stages at the guard lag, or at a longer one if scores seem to follow offences."""
    fresh, doubt = _fresh_scores(job)
    named = zip((SHIFT, MEAN), _shift_and_mean(job.cohort.scores[job.scale], fresh), strict=True)
    terms: dict[AnyTerm, str] = {Derived(name, job.scale, values): name for name, values in named}

    def fitted(frame: ModelFrame) -> tuple[ModelFrame, CoxEstimate]:
        model = frame.with_leading(terms)
        return model, fit(model.design())[0]

    model, cox = fitted(lagged)
    # The guard lag outlasts most delays between an offence and its date, but not all. Where the
    # lag takes much of the link away, what is left may be the longest of those delays.
    removed = job.definition.direction * (fitted(as_dated)[1].coef[0] - cox.coef[0])
    if removed > Z95 * cox.standard_errors[0]:
        model, cox = fitted(job.frame(guard_lag(job) + SHORTEST))
    slope, se = _slopes(model, fresh, fresh.value)
    if doubt.any():
        se = np.hypot(se, _slopes(model, fresh, doubt)[0])
    return Calibration(model, cox, slope, se)


def _fresh_scores(job: Job) -> tuple[Observations, Floats]:
    """Each form as an average rater would have scored it afresh, so that errors are independent.

    Also how far each moves if the share carried over is one standard error larger.
    """
    scores, error = job.cohort.scores[job.scale], job.measurement.error
    harshness = scores.value - error.adjusted(job.cohort, scores) if error else 0
    # Copying some forms whole has the same effect, on average, as carrying over part of each.
    carried = max(np.nan_to_num(find_copying(scores).copied_share), error.carried if error else 0)
    carry = job.measurement.diagnostics and job.measurement.diagnostics.carry_over
    larger = carried + (carry.se if carry and carry.clear else 0)
    if not larger < 1:
        raise NotEstimableError(Cause.NO_VARIATION, _NO_CHANGE)
    fresh = without_carry_over(scores, carried)
    doubt = without_carry_over(scores, larger).value - fresh.value
    return replace(fresh, value=fresh.value - harshness), doubt


def _shift_and_mean(scores: Scores, fresh: Observations) -> tuple[Floats, Floats]:
    """At each assessment: the recency-weighted mean less the mean so far, and that mean.

    Each score counts by its precision. Otherwise the order of the scores would say something more
    about the level of a person who never changes.
    """
    position = run_positions(scores.episode)
    weight = fresh.count.astype(float)
    weight[position == 0] *= _intake_weight(fresh, position)
    total = rules.ScoreHistory(replace(scores, value=weight * fresh.value))
    size = rules.ScoreHistory(replace(scores, value=weight))
    mean, recent = (
        rule(total).value / rule(size).value for rule in (rules.cumulative, rules.weighted)
    )
    # Where most scores fall, having no shift would mark the people who stopped coming.
    usual = sum_by(position, recent - mean) / np.bincount(position)
    return (recent - mean - usual[position]).round(9), mean  # rounding error is not change


def _intake_weight(scores: Observations, position: Ints) -> float:
    """The precision of an intake score, as a share of that of one fresh scoring.

    The second and third scores share the variance of the move between them. What the second
    does not explain of the first move's variance is the intake score's.
    """
    third = np.flatnonzero(position == 2)
    if len(third) < MIN_PEOPLE:
        return 1.0
    move = np.diff(scores.value, prepend=0)
    later = move[third].var() / 2
    intake, fresh = move[third - 1].var() - later, later * np.median(scores.count[third])
    return float(fresh / intake) if 0 < fresh < intake else 1.0


def _slopes(model: ModelFrame, scores: Observations, value: Floats) -> tuple[Floats, Floats]:
    """Each term's slope and its SE, when `value` is regressed on the model's terms of that day.

    As in a risk set, people are compared within a stratum, at much the same time.
    """
    later, rows = _scored_at_risk(model, scores)
    episode, design = scores.episode[later], model.design()
    shifted = run_positions(scores.episode)[later] >= 2
    if model.cohort.count_people(episode[shifted]) < MIN_PEOPLE:
        raise NotEstimableError(Cause.TOO_FEW_PEOPLE, "too few people have three assessments")
    stratum = () if model.stratum is None else (model.stratum[rows],)
    group = row_groups((scores.day[later] // YEAR).astype(int), *stratum)
    y, *x = (
        column - (sum_by(group, column) / np.bincount(group))[group]
        for column in (value[later], *design.terms(rows))
    )
    found = least_squares(y, sparse.csr_array(np.column_stack(x)), model.cluster[episode])
    slope, variance = found.contrasts(np.eye(len(x)))
    return slope / design.sd, np.sqrt(variance) / design.sd


def _scored_at_risk(model: ModelFrame, scores: Observations) -> tuple[Ints, Ints]:
    """The assessments made on a day at risk, and the model's row for that day.

    Those within the lag of an event are left out, since they may follow the offence.
    """
    rows, cohort = model.rows, model.cohort
    row = Breaks(rows.episode, rows.start).latest(scores.episode, scores.day - 1)
    at_risk = (row < len(rows)) & (scores.day <= rows.stop.take(row, mode="clip"))
    event = earliest(rows.episode[rows.event], rows.stop[rows.event], len(cohort))
    lag = cohort.study.analysis.lag_days + model.histories.extra_lag
    later = np.flatnonzero(at_risk & (scores.day + lag < event[scores.episode]))
    return later, row[later]
