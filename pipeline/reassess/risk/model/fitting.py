"""Fits a risk model to its landmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from reassess.arrays import NEVER, YEAR, Floats, Mask, run_starts
from reassess.models.prognosis import prognosis_at
from reassess.models.recording_delay import COMPLETE, days_to_reach
from reassess.person_time.landmarks import Landmarks, reachable_horizon
from reassess.person_time.time_at_risk import COMPETING, EVENT
from reassess.risk.model.directions import rising
from reassess.risk.model.estimate import Estimate, Response, estimate
from reassess.risk.model.inputs import learn_inputs
from reassess.risk.model.risk_model import (
    LEADING,
    RiskModel,
    cause_specific,
    repeat_columns,
    with_time,
)
from reassess.risk.model.sample import RiskSample, days_since_event, shape_within
from reassess.risk.model.time_shape import fit_time_shape
from reassess.risk.model.trend import fit_trend
from reassess.stats.errors import MIN_EVENTS, NotEstimableError
from reassess.stats.glm import POISSON, GlmFit, fit_glm
from reassess.stats.shrinkage import constrained
from reassess_schema.model_file import (
    DriftModel,
    LaterBand,
    OutcomeModel,
    RepeatModel,
    Role,
    TimeShape,
)
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.terms import Term, filtered_scales

_FEWEST_COMPETING = 30
_FEWEST_IN_A_BAND = 15
_LATER_YEARS = 10
_AS_BEFORE = np.array([0.0, 1, 0])
"""For a constant, the inputs' predictor and a time: the inputs count as they do at first."""
_FEWEST_REPEATS = 3
_PRIOR_REPEATS = 3
"""The prior that further events come at the rate of first ones weighs as much as this many."""
_BORROWED_REPEAT_SD = 0.5
"""Of the log of a narrower outcome's share of further events, around its share of first ones."""
_LEAST_SPREAD = 0.1
"""An SD of log hazards under which people do not differ enough to be ranked."""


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
    rising: Floats
    """Rows whose products with the coefficients must not be negative."""

    @classmethod
    def of(cls, sample: RiskSample, terms: Sequence[Term], longest: int = NEVER) -> "Training":
        cohort, marks = sample.cohort, sample.marks
        entry = marks.where(marks.number == 0)
        wanted = min(cohort.study.analysis.horizon_days, longest)
        horizon = reachable_horizon(entry.stratified(prognosis_at(sample.histories, entry)), wanted)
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
        return cls(sample, draft, np.zeros(0), events, exposure, np.zeros(0)).with_terms(terms)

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
        rows = np.pad(rising(inputs, traits, sample.histories), ((0, 0), (LEADING, 0)))
        return replace(self, draft=draft, x=x, rising=rows)

    def with_inputs(self, keep: Mask) -> "Training":
        inputs = [column for column, kept in zip(self.draft.inputs, keep, strict=True) if kept]
        rows = np.append(np.ones(LEADING, dtype=bool), keep)
        draft = self.draft.model_copy(update={"inputs": inputs})
        return replace(self, draft=draft, x=self.x[rows], rising=self.rising[:, rows])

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
        expected *= np.exp(self.fitted.coef @ self.x) * self._cause_specific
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
    def seen(self) -> Response:
        return Response.of(self.sample.marks, self.events, self.exposure * self._cause_specific)

    @cached_property
    def _seen_of_wider(self) -> Response | None:
        if (wider := self.sample.wider) is None:
            return None
        marks, horizon = wider.marks, self.draft.horizon_days
        exposure = wider.exposure(marks, 0, horizon, self.draft.time_shape) * self._cause_specific
        return Response.of(marks, happened(marks, EVENT, 0, horizon), exposure)

    def fit(self, rows: Mask | bool = True, start: Floats | None = None) -> Estimate:
        """To these rows alone. The wider outcome, from which it borrows, is fitted to them too."""
        inputs, wider = self.draft.inputs, None
        # Few of an absconder's offences are recorded. That must lower nobody's risk, so being at
        # large is fitted freely, and only then raised to no effect.
        marked = (column.role is Role.CONTACT and bool(column.factors[0].term) for column in inputs)
        at_large = np.array([*[False] * LEADING, *marked])
        rising = self.rising * ~at_large
        if self._seen_of_wider and (seen := self._seen_of_wider.among(rows)).events.any():
            wider = estimate(inputs, self.x, seen, rising, start)
        fit = estimate(inputs, self.x, self.seen.among(rows), rising, start, wider)
        raised = np.maximum(-fit.coef, 0) * at_large
        raised[0] = raised[LEADING:] @ [column.centre for column in inputs]
        return replace(fit, coef=fit.coef + raised)

    @cached_property
    def fitted(self) -> Estimate:
        return self.fit()

    @cached_property
    def _with_competing(self) -> OutcomeModel:
        """The draft with its competing hazards, which `cause_specific` explains."""
        marks, horizon = self.sample.marks, self.draft.horizon_days
        events, days = happened(marks, COMPETING, 0, horizon), np.minimum(marks.time, horizon) * 1.0
        if not events.any():
            return self.draft
        seen, parts = Response.of(marks, events, days), {}
        coef: Floats = np.zeros(len(self.x))
        if _people(marks, events) >= _FEWEST_COMPETING:
            coef = estimate(self.draft.inputs, self.x, seen, self.rising[:0]).coef
            parts["observed_competing_coef"] = coef.tolist()
        parts["competing_coef"] = seen.levelled(coef * ~self.rising.any(axis=0), self.x).tolist()
        return self.draft.model_copy(update=parts)

    @cached_property
    def _cause_specific(self) -> Floats | float:
        return cause_specific(self._with_competing, self.x, 0, self.draft.horizon_days)

    def competing(self) -> list[float] | None:
        return self._with_competing.competing_coef

    def model(self, coef: Floats, **parts: object) -> RiskModel:
        return RiskModel(self._with_competing).changed(coef=coef.tolist(), **parts)


def fit_risk_model(training: Training, *, longer_horizons: bool = True) -> RiskModel:
    """Without its levels, which are set from the risks that it gives."""
    fit, marks, x = training.fitted, training.sample.marks, training.x
    # Where the records say little, as in later years, a coefficient is as uncertain as its prior.
    variance = fit.sandwich(x, training.events, training.seen.exposure, marks.person) + fit.doubt
    variance[0, 0] += training.sample.trend.variance
    model = training.model(fit.coef, variance=variance.tolist())
    # People can be ranked if more of how their log hazards differ is known than is in doubt.
    together = x[LEADING:] @ x[LEADING:].T / len(marks)
    known = fit.coef[LEADING:] @ together @ fit.coef[LEADING:]
    in_doubt = (variance[LEADING:, LEADING:] * together).sum()
    return model.changed(
        later_bands=list(_later_bands(training, model.stored)) if longer_horizons else [],
        repeat=_repeat_model(training.sample, model),
        ranks_people=bool(known > max(in_doubt, _LEAST_SPREAD**2)),
    )


def _later_bands(training: Training, model: OutcomeModel) -> Iterator[LaterBand]:
    """A year at a time, for as long as enough people have an event that far after a landmark."""
    sample, low = training.sample, training.draft.horizon_days
    of_inputs = np.array(model.coef[LEADING:]) @ training.x[LEADING:]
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
        exposure = sample.exposure(marks, low, high, model.time_shape)
        exposure *= cause_specific(model, training.x[:, rows], low, high)
        fit = fit_glm(
            POISSON, x, events, exposure, np.diag([0, 0.3**-2, 0.3**-2]), None, _AS_BEFORE
        )
        level, slope, time = constrained(fit.coef, fit.information, _AS_BEFORE[None])
        yield LaterBand(
            until_days=high, intercept=level, slope=slope, time_slope=time, unrecorded_slope=slope
        )
        low = high


def _repeat_model(sample: RiskSample, model: RiskModel) -> RepeatModel | None:
    """None unless the records plainly hold further events. Many hold only each person's first."""
    stored, marks = model.stored, sample.after_an_event()
    events = happened(marks, EVENT, 0, stored.horizon_days)
    if _people(marks, events) < _FEWEST_REPEATS:
        return None
    free = sample.free(marks)
    columns = with_time(model.inputs(sample.histories, marks.days), free, stored.last_landmark)
    of_inputs = np.array(stored.coef[LEADING:]) @ columns[LEADING:]
    as_if_first = sample.exposure(marks, 0, stored.horizon_days, stored.time_shape)
    if events.sum() < (usual := as_if_first @ np.exp(stored.coef[0] + of_inputs)) / 2:
        return None
    since = days_since_event(sample.cohort, stored.event_types, marks.days)
    longest = int(np.quantile(since, 0.95))
    x = repeat_columns(of_inputs, since, longest)
    ratio = cause_specific(stored, columns, 0, stored.horizon_days)

    def fitted_with(shape: TimeShape) -> tuple[Response, GlmFit]:
        exposure = sample.exposure(marks, 0, stored.horizon_days, shape, since) * ratio
        seen = Response.of(marks, events, exposure)
        penalty = seen.overlap * np.diag([0, 0.3**-2, 0.5**-2])
        return seen, fit_glm(POISSON, x, events, exposure, penalty, prior_mean=_AS_BEFORE)

    # If the hazard rose with time since the latest event, a new one could lower a risk. So a term
    # of time that slows the shape's fall becomes part of the shape, which may then be held level.
    shape = stored.time_shape
    slowing = max(fitted_with(shape)[1].coef[2], 0) * np.log1p(np.array(shape.days) / YEAR)
    falling = np.minimum.accumulate(shape.log_hazard + slowing).tolist()
    seen, fit = fitted_with(shape := TimeShape(days=shape.days, log_hazard=falling))
    coef = constrained(fit.coef, fit.information, np.diag([0, 1, -1.0])[1:])
    prior = _PRIOR_REPEATS * seen.overlap
    coef = seen.levelled(coef, x, usual * (events.sum() + prior) / (usual + prior))
    return RepeatModel(
        coef=coef.tolist(),
        variance=(seen.overlap * np.linalg.inv(fit.information)).tolist(),
        longest_days=longest,
        time_shape=shape,
        floor=1,
    )


def borrowed_repeat(own: OutcomeModel, wider: Sequence[OutcomeModel]) -> RepeatModel | None:
    """For an outcome with too few further events: the nearest wider one's, times its share of them.

    Without it, a new offence would leave a blank where the person had a risk.
    """
    if not wider or (repeat := wider[-1].repeat) is None:
        return None
    first, of_wider = (
        np.exp(model.coef[0]) * shape_within(model.time_shape, np.zeros(1, int), own.horizon_days)
        for model in (own, wider[-1])
    )
    coef, variance = np.array(repeat.coef), np.array(repeat.variance)
    coef[0] += np.log(first / of_wider).item()
    variance[0, 0] += _BORROWED_REPEAT_SD**2
    return repeat.model_copy(update={"coef": coef.tolist(), "variance": variance.tolist()})
