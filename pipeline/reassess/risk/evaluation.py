"""The risk model's accuracy on people that it has not seen, beside simpler models'."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reassess.arrays import YEAR, Floats, Ints, Mask
from reassess.cohort import Cohort
from reassess.models.recording_delay import COMPLETE
from reassess.person_time.landmarks import Landmarks, observe
from reassess.risk.model.fitting import Training
from reassess.risk.model.risk_model import RiskModel
from reassess.risk.validation.cross_validation import deal_folds
from reassess.risk.validation.groups import LEAST_EVENTS, membership, miscalibration_p
from reassess.stats import accuracy
from reassess.stats.errors import MIN_EVENTS, NotEstimableError
from reassess.threads import in_threads
from reassess_schema.model_file import Role
from reassess_schema.outputs.reasons import Cause
from reassess_schema.outputs.risk.model import COVARIATES_ALONE, FULL_MODEL
from reassess_schema.study.terms import scales_in


@dataclass(frozen=True)
class Judged:
    """Stated risks beside what happened, at landmarks whose follow-up is on record."""

    marks: Landmarks
    risk: Floats
    among: Ints
    """The AUC pairs people only within one value of this: one landmark, and one fitted model."""
    horizon: int

    def where(self, keep: Mask) -> "Judged":
        return Judged(self.marks.where(keep), self.risk[keep], self.among[keep], self.horizon)

    def calibration(self) -> dict[str, float]:
        """With censoring weights of its own, since groups can be followed for different times."""
        seen = observe(self.marks, self.horizon)
        return accuracy.calibration(self.risk, seen) if seen.weight.any() else {**seen.counts()}


def cross_validate(training: Training, model: RiskModel) -> tuple[pd.DataFrame, Judged]:
    """The coefficients are refitted in each fold of people.

    The time shape, trend, recording delay and competing hazard, which rank nobody, are everyone's.
    """
    sample, horizon = training.sample, model.stored.horizon_days
    analysis, marks = sample.cohort.study.analysis, sample.complete(sample.marks, COMPLETE)
    fold = deal_folds(sample.cohort, marks.person[training.events > 0])[marks.person]
    choices = _simpler_models(training)
    risks = dict(
        zip(
            choices,
            in_threads(lambda keep: _out_of_sample(training, model, keep, fold), choices.values()),
            strict=True,
        )
    )
    fifths = np.searchsorted(
        np.quantile(risks[FULL_MODEL], [0.2, 0.4, 0.6, 0.8]), risks[FULL_MODEL]
    )
    marks = marks.stratified(fifths)
    followed = marks.time > 0
    followed[followed] = observe(marks.where(followed), horizon).usable
    among = marks.number * analysis.folds + fold
    if sample.trend:  # knowing the year is no help in ranking today's caseload
        among = among + (among.max() + 1) * (sample.age(marks) // 365)
    judged = Judged(marks, risks[FULL_MODEL], among, horizon).where(followed)
    return pd.DataFrame(
        _metrics(judged, {name: risk[followed] for name, risk in risks.items()})
    ), judged


def _simpler_models(training: Training) -> dict[str, Mask]:
    """Which inputs each keeps. The covariates are the study's, and so may include a static
    scale."""
    inputs, cohort = training.draft.inputs, training.sample.cohort
    adjusted = {scale for term in cohort.covariates for scale in scales_in(term)}
    known = [
        i.role is Role.COVARIATE or (i.role is Role.SCALE and i.source in adjusted) for i in inputs
    ]
    choices = {FULL_MODEL: [True] * len(inputs)} | ({COVARIATES_ALONE: known} if any(known) else {})
    for scale in training.draft.scales:
        choices[scale] = [i.role is Role.SCALE and i.source == scale for i in inputs]
    return {name: np.array(keep, dtype=bool) for name, keep in choices.items()}


def _out_of_sample(whole: Training, model: RiskModel, keep: Mask, fold: Ints) -> Floats:
    training = whole if keep.all() else whole.with_inputs(keep)
    competing = model.stored.competing_coef if keep.all() else training.competing()
    marks, horizon = training.sample.marks, model.stored.horizon_days
    risk, coef = np.empty(len(fold)), None
    for held_out in (fold == k for k in np.unique(fold)):
        coef = training.fit(~held_out, coef).coef
        own = training.model(coef, competing_coef=competing)
        # What happened is held against the risk at that year's rate, and not at today's.
        then = training.sample.trend.ratio(training.sample.age(marks)[held_out] - horizon / 2)
        risk[held_out] = own.first_event(
            training.x[:, held_out], marks.day[held_out], horizon, then
        )
    return risk


def _metrics(judged: Judged, risks: dict[str, Floats]) -> Iterator[dict[str, object]]:
    seen = observe(judged.marks, judged.horizon)
    if min(seen.counts().values()) <= MIN_EVENTS:
        raise NotEstimableError(Cause.TOO_FEW_EVENTS, "too few people with, or without, an event")
    aucs = {name: accuracy.auc(risk, seen, judged.among) for name, risk in risks.items()}
    for name, risk in risks.items():
        figures = {
            "auc": aucs[name].share_interval(),
            "brier": accuracy.brier(risk, seen).interval(),
            "eo": accuracy.expected_over_observed(risk, seen),
            "slope": accuracy.calibration_slope(risk, seen),
        }
        if name != FULL_MODEL:
            figures["auc_gain"] = (aucs[FULL_MODEL] - aucs[name]).interval()
        for metric, interval in figures.items():
            yield {"model": name, "metric": metric, **vars(interval), **seen.counts()}


def by_year(judged: Judged) -> pd.DataFrame:
    year = (judged.marks.day // YEAR).astype(int)
    return pd.DataFrame(
        {"year": each} | judged.where(year == each).calibration() for each in np.unique(year)
    )


def by_group(judged: Judged, cohort: Cohort, column: str) -> pd.DataFrame:
    names, code = membership(cohort, column, judged.marks.episode)
    lines = [{"group": names[i]} | _in_group(judged.where(code == i)) for i in np.unique(code)]
    rated = [line for line in lines if "auc" in line]
    for line in rated:
        line["eo_p"] = miscalibration_p(line, len(rated))
    return pd.DataFrame(lines).assign(column=column, of_raters=cohort.names_raters(column))


def _in_group(judged: Judged) -> dict[str, Any]:
    seen = observe(judged.marks, judged.horizon)
    if min(seen.counts().values()) < LEAST_EVENTS:
        return {**seen.counts(), "reason": "too few events to tell", "cause": Cause.TOO_FEW_EVENTS}
    auc = accuracy.auc(judged.risk, seen, judged.among).share_interval()
    return accuracy.calibration(judged.risk, seen) | auc.named("auc")
