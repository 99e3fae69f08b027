"""A scale's standard error of measurement (SEM), from the study file or from the data."""

from dataclasses import dataclass, field, replace

import numpy as np

from reassess.arrays import run_starts
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.copying import find_copying, without_copies
from reassess.models.measurement.drift_model import MIN_PEOPLE, fit_drift, sem_interval
from reassess.models.measurement.error import (
    Diagnostics,
    ErrorModel,
    from_double_scoring,
    from_items,
    from_totals,
    largest,
    without_swings,
)
from reassess.models.measurement.error_curve import fit_error_curve
from reassess.models.measurement.step_search import FoundStep, find_steps, steps_of
from reassess.models.measurement.steps import Steps
from reassess.person_time.rhythm import is_acute
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Interval
from reassess.stats.state_space import Drift
from reassess_schema.outputs.change.categories import ErrorSource
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.scale import Scale


@dataclass(frozen=True)
class Measurement:
    """What is known of one scale's measurement error."""

    sd: float = np.nan
    """The SD that turns a reliability into an SEM and back."""
    study_sem: float | None = None
    data_sem: Interval | None = None
    drift: Drift | None = None
    why_not: str = ""
    """Why repeated totals give no estimate."""
    diagnostics: Diagnostics | None = None
    items_sem: Interval | None = None
    error: ErrorModel | None = None
    """The error that the data show, from whichever source clearly shows most."""
    steps: Steps = field(default_factory=Steps)
    """They are taken off before any error is estimated."""
    found_steps: tuple[FoundStep, ...] = ()

    @property
    def sem(self) -> float | None:
        """The SEM that change is judged by: the study's if it gives one, else the data's."""
        return self.study_sem or (self.error.sem.value if self.error else None)

    @property
    def label_error(self) -> ErrorModel | None:
        """The error behind categories. A study's own SEM is taken as even, as the classics do."""
        if not self.study_sem:
            return self.error
        return ErrorModel(Interval(self.study_sem), ErrorSource.STUDY, steps=self.steps)

    @property
    def verdict_error(self) -> ErrorModel | None:
        """The error behind verdicts: the larger of the study's and the data's."""
        if not self.study_sem or (self.error and self.error.sem.value >= self.study_sem):
            return self.error
        given = Interval(self.study_sem)
        if self.error:
            return replace(self.error, sem=given, source=ErrorSource.STUDY)
        harshness = self.diagnostics.harshness if self.diagnostics else None
        return ErrorModel(given, ErrorSource.STUDY, harshness, steps=self.steps)

    @property
    def is_floor(self) -> bool:
        """Whether the forms could neither show nor rule out an error that persists."""
        diagnostics = self.diagnostics
        return not (
            diagnostics and (from_double_scoring(diagnostics) or diagnostics.carry_over_judged)
        )

    def reliability(self, sem: float) -> float:
        """1 − SEM² / SD², as in classical test theory. NaN unless the SEM is below the SD."""
        return float(1 - (sem / self.sd) ** 2) if self.sd > sem else np.nan


def measure(cohort: Cohort, name: str, from_data: bool = True) -> Measurement:
    """The SEM that the study gives and, if `from_data`, the error that the data show.

    Only assessments before a reoffence are used.
    """
    scale, scores = cohort.study.scales[name], cohort.before_reoffence(name)
    sd = scale.sd or first_sd(scores)
    given = scale.sem or (
        sd * np.sqrt(1 - scale.reliability) if scale.reliability and sd > 0 else None
    )
    if not from_data:
        return Measurement(sd, given)
    found = find_steps(cohort, name)
    scores = (steps := steps_of(found, scale)).restated(cohort, scores)
    diagnostics, totals = Diagnostics.of(cohort, scores), None
    try:
        fresh = fresh_scores(scores, scale, cohort.study.analysis.seed)
        drift = fit_drift(fresh)
        sem = sem_interval(fresh, drift)
        totals = from_totals(
            cohort, fresh, diagnostics, ErrorModel(sem, ErrorSource.DATA, drift=drift)
        )
        if is_acute(cohort, name):
            totals = without_swings(cohort, fresh, diagnostics, totals)
        measured = Measurement(sd, given, totals.sem, drift)
    except NotEstimableError as why:
        measured = Measurement(sd, given, why_not=str(why))
    items = from_items(cohort, scores, diagnostics)
    double = from_double_scoring(diagnostics)
    errors = [totals, items, double]
    if double and totals and double.sem.low > totals.sem.value and not scores.items.size:
        # Double scoring shows the error more closely than carry-over in totals does.
        errors = [totals, double]
    elif items and totals and items.sem.value > totals.sem.value:
        # Clear carry-over means that the totals' own figure is too small, with no second test.
        errors = [items, double]
    if error := largest(cohort, scores, diagnostics, *errors):
        curve = fit_error_curve(scores, scale)
        error = replace(error, harshness=diagnostics.harshness, curve=curve, steps=steps)
    return replace(
        measured,
        diagnostics=diagnostics,
        items_sem=items.sem if items else None,
        error=error,
        steps=steps,
        found_steps=tuple(found),
    )


def first_sd(scores: Scores) -> float:
    """The SD of each episode's first score.

    It is NaN if they are all equal, so that rounding error is not mistaken for spread.
    """
    firsts = scores.value[run_starts(scores.episode)]
    return float(firsts.std(ddof=1)) if len(firsts) and np.ptp(firsts) else np.nan


def fresh_scores(scores: Scores, scale: Scale, seed: int) -> Scores:
    """The assessments to estimate rater noise from: all but those taken to be copied forward.

    Raises if most scores are copies, or if the scale has only two values.
    """
    copying = find_copying(scores)
    if copying.reassessments and _is_two_valued(scores, scale):
        raise NotEstimableError(
            Cause.UNKNOWN_ERROR, "a score of only two values has no room for drift and noise"
        )
    if copying.mostly:
        raise NotEstimableError(
            Cause.UNKNOWN_ERROR, "most scores repeat the one before, as if copied forward"
        )
    return without_copies(scores, copying, seed)


def _is_two_valued(scores: Scores, scale: Scale) -> bool:
    """Whether the scale gives only two values, as a yes/no rating does.

    Averages of several scorings on one day are ignored, since they would add a third value.
    """
    single = scores.as_recorded().value[scores.count == 1]
    at_ends = np.isin(single, [scale.min, scale.max]).all()
    return len(np.unique(single)) == 2 and bool(at_ends or len(single) >= MIN_PEOPLE)
