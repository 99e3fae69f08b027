"""Fits a risk model to its landmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from reassess.arrays import Floats, Mask, run_starts
from reassess.models.prognosis import prognosis_at
from reassess.models.recording_delay import COMPLETE, days_to_reach
from reassess.person_time.landmarks import Landmarks, reachable_horizon
from reassess.person_time.time_at_risk import COMPETING, EVENT
from reassess.risk.model.inputs import learn_inputs
from reassess.risk.model.risk_model import LEADING, RiskModel, repeat_columns, with_time
from reassess.risk.model.sample import RiskSample, days_since_event
from reassess.risk.model.time_shape import fit_time_shape
from reassess.risk.model.trend import fit_trend
from reassess.stats.errors import MIN_EVENTS, NotEstimableError
from reassess.stats.glm import POISSON, GlmFit, fit_glm
from reassess_schema.model_file import DriftModel, LaterBand, OutcomeModel, RepeatModel
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.terms import Term, filtered_scales

_TIME_SDS = (0.25, 0.05)
"""Wider priors make the risks of later years noisier. These leave them a few percent low."""
_COMPETING_SHRINKAGE = 3
"""Inputs are chosen for the outcome, so their priors are this much tighter for a competing
event."""
_FEWEST_COMPETING = 30
_FEWEST_IN_A_BAND = 15
_LATER_YEARS = 10


def happened(marks: Landmarks, status: int, low: int, high: int) -> Floats:
    return np.asarray((marks.status == status) & (low < marks.time) & (marks.time <= high), float)


def _people(marks: Landmarks, rows: Floats) -> int:
    return int(run_starts(marks.person[rows > 0]).sum())


@dataclass(frozen=True)
class Training:
    """The columns and outcomes at every landmark, and a model that awaits its coefficients."""

    sample: RiskSample
    draft: OutcomeModel
    x: Floats
    events: Floats
    exposure: Floats

    @classmethod
    def of(cls, sample: RiskSample, terms: Sequence[Term]) -> "Training":
        cohort, marks = sample.cohort, sample.marks
        horizon, entry = cohort.study.analysis.horizon_days, marks.where(marks.number == 0)
        horizon = reachable_horizon(
            entry.stratified(prognosis_at(sample.histories, entry)), horizon
        )
        events = happened(marks, EVENT, 0, horizon)
        if _people(marks, events) <= MIN_EVENTS:
            raise NotEstimableError(Cause.TOO_FEW_EVENTS, "too few people had an event")
        shape = fit_time_shape(sample)
        draft = OutcomeModel(
            event_types=cohort.study.outcomes[sample.outcome],
            horizon_days=horizon,
            scales=list(sample.scales),
            traits={},
            drift={},
            inputs=[],
            coef=[],
            variance=[],
            competing_coef=None,
            time_shape=shape,
            last_landmark=int(np.quantile(sample.free(marks), 0.99)),
            delay=sample.delay,
        )
        exposure = sample.exposure(marks, 0, horizon, shape)
        return cls(sample, draft, np.zeros(0), events, exposure).with_terms(terms)

    def with_terms(self, terms: Sequence[Term]) -> "Training":
        sample, marks = self.sample, self.sample.marks
        inputs, traits, values = learn_inputs(terms, sample.outcome, sample.histories, marks)
        drift = {
            scale: DriftModel(**asdict(model))
            for scale, model in sample.histories.drift.items()
            if model and scale in filtered_scales(terms)
        }
        draft = self.draft.model_copy(update={"inputs": inputs, "traits": traits, "drift": drift})
        x = with_time(values, sample.free(marks), draft.last_landmark)
        return replace(self, draft=draft, x=x)

    def with_inputs(self, keep: Mask) -> "Training":
        inputs = [column for column, kept in zip(self.draft.inputs, keep, strict=True) if kept]
        rows = np.append(np.ones(LEADING, dtype=bool), keep)
        return replace(self, draft=self.draft.model_copy(update={"inputs": inputs}), x=self.x[rows])

    def at_todays_rate(self) -> "Training":
        """Where the hazard has clearly moved over the years, each day counts by its own year's."""
        sample, draft = self.sample, self.draft
        if sample.cohort.last_day is None:
            return self
        marks = sample.complete(sample.marks, COMPLETE)
        every = sample.cohort.study.analysis.landmark_days
        # Each landmark is followed only to the next, so that an event counts once.
        days = np.minimum(every - marks.day % every, draft.horizon_days)
        days = np.clip(sample.age(marks) - days_to_reach(sample.delay, COMPLETE), 0, days)
        events = (marks.status == EVENT) & (marks.time > 0) & (marks.time <= days)
        cut = replace(marks, time=np.minimum(marks.time, days))
        expected = sample.exposure(cut, 0, draft.horizon_days, draft.time_shape)
        expected *= np.exp(self.fitted.coef @ self.x)
        trend = fit_trend(events * 1.0, expected, sample.age(marks) - days / 2, marks.day)
        if not trend:
            return self
        sample = replace(sample, trend=trend)
        shape = fit_time_shape(sample)
        return replace(
            self,
            sample=sample,
            draft=draft.model_copy(update={"time_shape": shape}),
            exposure=sample.exposure(sample.marks, 0, draft.horizon_days, shape),
        )

    @cached_property
    def overlap(self) -> float:
        """How many landmarks each event is counted at, on average."""
        return float(self.events.sum() / len(np.unique(self.sample.marks.episode[self.events > 0])))

    def penalty(self, shrinkage: float = 1) -> Floats:
        sds = np.array([np.inf, *_TIME_SDS, *(column.prior_sd for column in self.draft.inputs)])
        return np.diag(self.overlap * (shrinkage / sds) ** 2)

    def fit(self, rows: Mask | bool = True, start: Floats | None = None) -> GlmFit:
        return fit_glm(
            POISSON, self.x, self.events * rows, self.exposure * rows, self.penalty(), start
        )

    @cached_property
    def fitted(self) -> GlmFit:
        return self.fit()

    def competing(self) -> list[float] | None:
        marks, horizon = self.sample.marks, self.draft.horizon_days
        events, days = happened(marks, COMPETING, 0, horizon), np.minimum(marks.time, horizon) * 1.0
        if not events.any():
            return None
        if _people(marks, events) < _FEWEST_COMPETING:
            return [float(np.log(events.sum() / days.sum())), *[0.0] * (len(self.x) - 1)]
        return list(
            fit_glm(POISSON, self.x, events, days, self.penalty(_COMPETING_SHRINKAGE)).coef.tolist()
        )

    def model(self, coef: Floats, **parts: object) -> RiskModel:
        return RiskModel(self.draft.model_copy(update={"coef": coef.tolist(), **parts}))


def fit_risk_model(training: Training) -> RiskModel:
    """Without its levels, which are set from the risks that it gives."""
    fit, marks = training.fitted, training.sample.marks
    variance = fit.sandwich(training.x, training.events, training.exposure, marks.person)
    # Where the records say little, as in later years, a coefficient is as uncertain as its prior.
    bread = np.linalg.inv(fit.information)
    variance += training.overlap * bread @ training.penalty() @ bread
    variance[0, 0] += training.sample.trend.variance
    model = training.model(
        fit.coef, variance=variance.tolist(), competing_coef=training.competing()
    )
    parts = {
        "later_bands": list(_later_bands(training, fit.coef)),
        "repeat": _repeat_model(training.sample, model),
    }
    return RiskModel(model.stored.model_copy(update=parts))


def _later_bands(training: Training, coef: Floats) -> Iterator[LaterBand]:
    """A year at a time, for as long as enough people have an event that far after a landmark."""
    sample, low = training.sample, training.draft.horizon_days
    of_inputs = coef[LEADING:] @ training.x[LEADING:]
    for high in range(365 * (low // 365 + 1), 365 * _LATER_YEARS + 1, 365):
        rows = sample.marks.time > low
        marks = sample.marks.where(rows)
        events = happened(marks, EVENT, low, high)
        if (
            _people(marks, events) < _FEWEST_IN_A_BAND
            or (marks.time >= high).sum() < _FEWEST_IN_A_BAND
        ):
            return
        x = np.vstack([training.x[0, rows], of_inputs[rows], training.x[1, rows]])
        exposure = sample.exposure(marks, low, high, training.draft.time_shape) * np.exp(x[1])
        intercept, fading, time = fit_glm(
            POISSON, x, events, exposure, np.diag([0, 0.3**-2, 0.3**-2])
        ).coef
        yield LaterBand(until_days=high, intercept=intercept, slope=1 + fading, time_slope=time)
        low = high


def _repeat_model(sample: RiskSample, model: RiskModel) -> RepeatModel | None:
    """None unless the records plainly hold further events. Many hold only each person's first."""
    stored, marks = model.stored, sample.after_an_event()
    events = happened(marks, EVENT, 0, stored.horizon_days)
    if _people(marks, events) < _FEWEST_IN_A_BAND:
        return None
    of_inputs = np.array(stored.coef[LEADING:]) @ model.inputs(sample.histories, marks.days)
    as_if_first = sample.exposure(marks, 0, stored.horizon_days, stored.time_shape)
    if events.sum() < as_if_first @ np.exp(stored.coef[0] + of_inputs) / 2:
        return None
    since = days_since_event(sample.cohort, stored.event_types, marks.days)
    longest = int(np.quantile(since, 0.95))
    x = repeat_columns(of_inputs, since, longest)
    exposure = sample.exposure(marks, 0, stored.horizon_days, stored.time_shape, since)
    exposure *= np.exp(of_inputs)
    overlap = events.sum() / _people(marks, events)
    fit = fit_glm(POISSON, x, events, exposure, overlap * np.diag([0, 0.3**-2, 0.5**-2]))
    variance = fit.sandwich(x, events, exposure, marks.person)
    return RepeatModel(
        coef=(fit.coef + np.array([0, 1, 0])).tolist(),
        variance=variance.tolist(),
        longest_days=longest,
    )
