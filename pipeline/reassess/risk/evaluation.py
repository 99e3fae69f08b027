"""The risk model's accuracy on people that it has not seen, beside simpler models'."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from reassess.arrays import YEAR, Floats, Ints, Mask
from reassess.cohort import Cohort
from reassess.engine.job import Folds
from reassess.models.recording_delay import COMPLETE
from reassess.person_time.landmarks import Landmarks, observe
from reassess.risk.model.fitting import Training
from reassess.risk.model.risk_model import RiskModel
from reassess.stats import accuracy
from reassess.stats.errors import MIN_EVENTS
from reassess.stats.inference import Interval
from reassess.stats.ipcw import Observed
from reassess.threads import in_threads
from reassess_schema.model_file import Role
from reassess_schema.outputs.risk.model import AUC_BESIDE, COVARIATES_ALONE, FULL_MODEL
from reassess_schema.study.terms import Score, scales_in


class Candidate(NamedTuple):
    """A model to judge: all the inputs, the covariates alone, or one scale alone."""

    model: str
    rule: str = ""
    """How a dynamic scale is scored."""


_FULL, _COVARIATES = Candidate(FULL_MODEL), Candidate(COVARIATES_ALONE)


@dataclass(frozen=True)
class Judged:
    """Stated risks beside what happened, at landmarks whose follow-up is on record."""

    marks: Landmarks
    risk: Floats
    among: Ints
    """The AUC pairs people only within one value of this: one landmark, and one fitted model."""
    horizon: int
    whole: Mask
    """The landmarks that could be followed to the horizon. The others count only for ranking."""
    folds: Folds | None = None

    def where(self, keep: Mask) -> "Judged":
        """With censoring weights of its own, since groups can be followed for different times."""
        marks = self.marks.where(keep)
        return Judged(marks, self.risk[keep], self.among[keep], self.horizon, self.whole[keep])

    @cached_property
    def seen(self) -> Observed:
        """What happened after the `whole` landmarks."""
        return observe(self.marks.where(self.whole), self.horizon)

    @cached_property
    def ranked(self) -> Observed:
        """What happened after every landmark, for as long as it could be followed."""
        return observe(self.marks, self.horizon, shorten=True)

    def calibration(self) -> dict[str, float]:
        seen, risk = self.seen, self.risk[self.whole]
        return accuracy.calibration(risk, seen) if seen.weight.any() else {**seen.counts()}


def cross_validate(
    training: Training, model: RiskModel, advised: Callable[[str], str]
) -> tuple[pd.DataFrame, Judged]:
    """The table `risk_accuracy`, and the full model's out-of-sample risks.

    The coefficients are refitted in each fold of people. The time shape, trend, recording delay
    and competing hazard, which rank nobody, are everyone's, as is a filtered score's drift model.
    """
    sample, horizon = training.sample, model.stored.horizon_days
    analysis, marks = sample.cohort.study.analysis, sample.complete(sample.marks, COMPLETE)
    dealt = deal_folds(sample.cohort, marks.person[training.events > 0])
    fold = dealt[marks.person]
    risk, coefs = _out_of_sample(training, fold, model.stored.competing_coef)
    marks, followed = marks.stratified(risk), marks.time > 0
    among = marks.number * analysis.folds + fold
    if sample.trend:  # knowing the year is no help in ranking today's caseload
        among = among + (among.max() + 1) * (sample.age(marks) // 365)
    marks = marks.where(followed)
    whole = observe(marks, horizon).usable
    judged = Judged(marks, risk[followed], among[followed], horizon, whole, Folds(dealt, coefs))
    accuracy.check_enough_outcomes(judged.ranked)

    def risks_of(candidate: Candidate) -> Floats:
        simpler = _restricted(training, candidate)
        return _out_of_sample(simpler, fold, simpler.competing())[0][followed]

    later = bool(marks.number[judged.ranked.usable].any())
    rivals = list(_simpler_models(training, advised, later=later))
    risks = {_FULL: judged.risk} | dict(zip(rivals, in_threads(risks_of, rivals), strict=True))
    lines = list(_metrics(judged, risks, [own for own in (_FULL, _COVARIATES) if own in risks]))
    for scale in training.draft.scales:
        scored = sample.histories.has_value(Score("latest", scale), marks.days)
        lines += _where_scored(judged, risks, scale, scored)
    return pd.DataFrame(lines), judged


def deal_folds(cohort: Cohort, with_event: Ints) -> Ints:
    """For each person. Those with an event are dealt out evenly, so that no fold goes without."""
    people, folds, seed = (
        int(cohort.person[-1]) + 1,
        cohort.study.analysis.folds,
        cohort.study.analysis.seed,
    )
    had_event = np.bincount(with_event, minlength=people) > 0
    shuffled = np.random.default_rng(seed).permutation(people)
    fold = np.empty(people, dtype=np.int32)
    fold[shuffled[np.argsort(had_event[shuffled], kind="stable")]] = np.arange(people) % folds
    return fold


def _simpler_models(
    training: Training, advised: Callable[[str], str], *, later: bool
) -> Iterator[Candidate]:
    """Without `later` landmarks, every rule gives the score on entry, so none are compared."""
    if _covariates(training).any():
        yield _COVARIATES
    for scale in training.draft.scales:
        if scale not in training.sample.cohort.study.dynamic_scales:
            yield Candidate(scale)
        else:
            rules = [advised(scale), "first", "latest"] if later else [advised(scale)]
            yield from (Candidate(scale, rule) for rule in dict.fromkeys(rules))


def _covariates(training: Training) -> Mask:
    """Which inputs are the study's covariates. Those may include a scale."""
    adjusted = {scale for term in training.sample.cohort.covariates for scale in scales_in(term)}
    keep = [
        column.role is Role.COVARIATE or (column.role is Role.SCALE and column.source in adjusted)
        for column in training.draft.inputs
    ]
    return np.array(keep, dtype=bool)


def _restricted(training: Training, candidate: Candidate) -> Training:
    if candidate.model == COVARIATES_ALONE:
        return training.with_inputs(_covariates(training))
    alone = training.with_terms([Score(candidate.rule or "latest", candidate.model)])
    return alone.with_inputs(np.array([c.role is Role.SCALE for c in alone.draft.inputs], bool))


def _out_of_sample(
    training: Training, fold: Ints, competing: list[float] | None
) -> tuple[Floats, dict[int, list[float]]]:
    sample, horizon = training.sample, training.draft.horizon_days
    risk, coef, free = np.empty(len(fold)), None, sample.free(sample.marks)
    coefs = {}
    for k in np.unique(fold).tolist():
        held_out = fold == k
        coef = training.fit(~held_out, coef).coef
        coefs[k] = coef.tolist()
        # What happened is held against the risk at that year's rate, and not at today's.
        then = sample.trend.ratio(sample.age(sample.marks)[held_out] - horizon / 2)
        risk[held_out] = training.model(coef, competing_coef=competing).first_event(
            training.x[:, held_out], free[held_out], horizon, then
        )
    return risk, coefs


def _where_scored(
    judged: Judged, risks: dict[Candidate, Floats], scale: str, scored: Mask
) -> Iterator[dict[str, object]]:
    """Where a scale has no score it ranks nobody, which says nothing of the scale."""
    alone = [candidate for candidate in risks if candidate.model == scale]
    marks = judged.marks.stratified(judged.risk, risks[alone[0]])
    there = replace(judged, marks=marks).where(scored)
    if min(there.ranked.counts().values()) > MIN_EVENTS:
        kept = (own for own in (_FULL, _COVARIATES, *alone) if own in risks)
        yield from _metrics(there, {own: risks[own][scored] for own in kept}, alone)


def _metrics(
    judged: Judged, risks: dict[Candidate, Floats], listed: list[Candidate]
) -> Iterator[dict[str, object]]:
    """The rows of the `listed` models. A scale's hold the others' AUCs at the same landmarks."""
    aucs = {own: accuracy.auc(risk, judged.ranked, judged.among) for own, risk in risks.items()}
    for candidate in listed:
        ranking = {"auc": aucs[candidate].share_interval()}
        if candidate != _FULL:
            ranking["auc_gain"] = (aucs[_FULL] - aucs[candidate]).interval()
        if candidate not in (_FULL, _COVARIATES):
            beside = (own for own in (_FULL, _COVARIATES) if own in aucs)
            ranking |= {AUC_BESIDE[own.model]: aucs[own].share_interval() for own in beside}
        rates = _rates(risks[candidate][judged.whole], judged.seen, parts=candidate == _FULL)
        for figures, seen in ((ranking, judged.ranked), (rates, judged.seen)):
            for metric, interval in figures.items():
                yield {**candidate._asdict(), "metric": metric, **vars(interval), **seen.counts()}


def _rates(risk: Floats, seen: Observed, *, parts: bool) -> dict[str, Interval]:
    if min(seen.counts().values()) <= MIN_EVENTS:
        return {}
    brier = accuracy.brier(risk, seen)
    figures = {
        "brier": brier.interval(),
        "eo": accuracy.expected_over_observed(risk, seen),
        "slope": accuracy.calibration_slope(risk, seen),
    }
    if parts:
        figures |= {f"brier_{k}": Interval(v) for k, v in accuracy.brier_parts(risk, seen).items()}
        figures["skill"] = accuracy.skill(brier, seen).interval()
    return figures


def by_year(judged: Judged) -> pd.DataFrame:
    year = (judged.marks.day // YEAR).astype(int)
    return pd.DataFrame(
        {"year": each} | judged.where(year == each).calibration()
        for each in np.unique(year[judged.whole])
    )
