"""The landmarks that one scale's model is fitted to, and its fitting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reassess.arrays import YEAR, Floats, Mask
from reassess.cohort import Cohort
from reassess.models.measurement.drift_model import fit_drift
from reassess.models.measurement.sem import fresh_scores
from reassess.models.model_frame import ModelFrame
from reassess.person_time.landmarks import LEAST_FOLLOWED, Landmarks, observe
from reassess.person_time.steps import Days
from reassess.stats.design import Design
from reassess.stats.errors import NotEstimableError
from reassess.stats.ipcw import Observed
from reassess.stats.logistic import Logistic, fit_logistic, logistic_maximum
from reassess.stats.newton import Label
from reassess.stats.state_space import Drift
from reassess_schema.study.terms import Score

_TIME = "time since start"
_TIME_RIDGE = 1.0
"""A prior SD of 1, for when few people reach any landmark after the first."""
_COVARIATE_RIDGE = 0.1
"""A prior SD of about 3 on the log odds, so a rare trait never gets a risk of 0 or 1."""


@dataclass(frozen=True)
class Training:
    """One rule's columns at every landmark. Which people a fit learns from is up to its weights."""

    labels: Mapping[str, Label]
    x: Floats
    """With the shape (1 + labels, landmarks). The first row is the constant."""
    ridge: Floats
    score: str
    """The name of the score's coefficient."""

    def fit(self, seen: Observed) -> Logistic:
        return fit_logistic(self.x, seen, self.labels, self.ridge)

    def coefficients(self, seen: Observed, start: Floats | None) -> Floats:
        """Those of `fit`, where their variance is not needed."""
        return logistic_maximum(self._design, seen, self.labels, self.ridge, start)[0]

    @cached_property
    def _design(self) -> Design:
        return Design(self.x)

    def where(self, keep: Mask) -> "Training":
        return replace(self, x=self.x.compress(keep, axis=1))


@dataclass(frozen=True)
class LandmarkSample:
    """One scale and outcome, at the landmarks that follow-up supports."""

    frame: ModelFrame
    scale: str
    marks: Landmarks
    seen: Observed
    horizon: int

    @classmethod
    def of(cls, frame: ModelFrame, scale: str, horizon: int) -> "LandmarkSample":
        marks = frame.landmarker(scale).regular()
        seen = observe(marks, horizon)
        return cls(frame, scale, marks.where(seen.usable), seen.where(seen.usable), horizon)

    @property
    def cohort(self) -> Cohort:
        return self.frame.cohort

    @cached_property
    def _entries(self) -> Days:
        return self.marks.days.where(self.marks.number == 0)

    @cached_property
    def _time(self) -> Floats:
        return np.log1p(self.marks.day / YEAR)

    def training(self, rule: str, drift: Mapping[str, Drift | None] | None = None) -> Training:
        """`drift` replaces the whole cohort's drift models, by scale."""
        frame, marks, score = self.frame, self.marks, Score(rule, self.scale)
        histories = frame.histories.scratch(marks.days).with_drift(drift or {})
        encoding = frame.encoding.after({score: "score"})
        covariates = frame.encoding.matrix(histories, self._entries)
        unshifted = np.zeros(len(encoding.names(score)))
        # Variances lose their digits to a covariate far from zero.
        centre = np.append(unshifted, covariates.sum(axis=1) / max(covariates.shape[1], 1))
        labels = {feature.name: feature.label for feature in encoding.features}
        ridge = [0, *unshifted, *(_COVARIATE_RIDGE * _unit(values) ** 2 for values in covariates)]
        regressors = encoding.regressors(histories, marks.days)
        x = np.ones((1 + len(labels) + marks.number.any(), len(marks)))
        for row, regressor in enumerate(regressors):
            np.subtract(regressor.on(), centre[row], out=x[row + 1])
        if marks.number.any():
            labels[_TIME], x[-1] = Label(f"the {_TIME}"), self._time
            ridge.append(_TIME_RIDGE)
        return Training(labels, x, np.array(ridge), encoding.name(score))

    def seen_among(self, people: Mask, least: float = LEAST_FOLLOWED) -> Observed:
        """Outcomes as they would be weighted if only these people had been in the data."""
        rows = people[self.marks.person]
        own = observe(self.marks.where(rows), self.horizon, least)
        event, weight, usable = np.zeros_like(rows), np.zeros(len(rows)), rows.copy()
        event[rows], weight[rows], usable[rows] = own.event, own.weight, own.usable
        return Observed(event, weight, usable, self.marks.person)

    def drift_among(self, people: Mask) -> Drift | None:
        """The drift model as it would be if only these people had been in the data."""
        cohort, everyones = self.cohort, self.frame.histories.drift.get(self.scale)
        if everyones is None:
            return None
        scores = cohort.scores[self.scale]
        keep = cohort.counts_as_change(self.scale) & people[cohort.person[scores.episode]]
        scale, seed = cohort.study.scales[self.scale], cohort.study.analysis.seed
        try:
            return fit_drift(fresh_scores(scores.where(keep), scale, seed), everyones)
        except NotEstimableError:
            return None


def _unit(values: Floats) -> float:
    """What a covariate's prior is for: the step between its two values, or else one SD."""
    if len(distinct := np.unique(values)) > 2:
        return float(values.std())
    return float(np.ptp(distinct)) if len(distinct) == 2 else 1.0
