"""The risk model: the chance of an event within a horizon, before any competing event.

From a landmark s days offence-free, the hazard u days later is shape(s + u) × exp(β·x), where x is
what was known then (van Houwelingen 2007). A competing event has a hazard of its own, and the two
give the cumulative incidence. The model holds only numbers, so it can be applied to any cohort.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reassess.arrays import NEVER, YEAR, Floats, Ints
from reassess.cohort import Cohort
from reassess.models.recording_delay import recorded_share
from reassess.models.terms import Histories
from reassess.person_time.steps import Days
from reassess.risk.model.inputs import input_values
from reassess.risk.model.sample import PIECES, cumulative_shape, days_since_event, shape_within
from reassess.stats.errors import NotEstimableError
from reassess.stats.state_space import Drift
from reassess.threads import by_block
from reassess_schema.model_file import DelaySource, OutcomeModel, RepeatModel
from reassess_schema.outputs.reasons import Cause

LEADING = 3
"""The columns before the inputs: the constant, and two for time since the start."""
_DAYS_BACK = np.array([0.0, 15, 30, 60, 90, 135, 180, 270, 365, 545, 730, 1095])


def with_time(inputs: Floats, day: Ints, last_landmark: int) -> Floats:
    """The time shape is everyone's, so it includes the effect of riskier people leaving first.

    The two terms of time take that out again, now that the inputs say who is left.
    """
    years = np.log1p(np.minimum(day, last_landmark) / YEAR)
    return np.vstack([np.ones(len(day)), years, years**2, inputs])


def repeat_columns(predictor: Floats, since: Ints, longest: int) -> Floats:
    return np.vstack([np.ones(len(since)), predictor, np.log1p(np.minimum(since, longest) / YEAR)])


def cause_specific(model: OutcomeModel, x: Floats, low: int, high: int) -> Floats | float:
    """The hazard among people still followed, against the model's, on these days after a landmark.

    A competing hazard that rose with a score could make a worse score lower a risk. So the stated
    one does not, and the model's hazard is multiplied by the mean chance of escaping the observed
    competing hazard, over that of escaping the stated one. The risk comes out nearly the same.
    """
    if model.competing_coef is None or model.observed_competing_coef is None:
        return 1.0
    stated, observed = np.exp(np.array([model.competing_coef, model.observed_competing_coef]) @ x)
    within = special.exprel(stated * (low - high)) / special.exprel(observed * (low - high))
    return np.asarray(within * np.exp(np.clip((observed - stated) * low, -5, 5)))


@dataclass(frozen=True)
class Prediction:
    """Each array has the shape (days,)."""

    risk: Floats
    """NaN for someone who has had an event, if the model has nothing to say about them."""
    se: Floats
    """Of the log cumulative hazard."""
    since_event: Ints
    """Days, or NEVER."""
    effects: Floats
    """What each input adds to the log hazard, against its mean. Shape (inputs, days)."""
    held: Floats
    """What a wider outcome's risk adds to the log hazard: 0, unless it holds this one down."""
    wider: tuple["Prediction", ...]

    def bound(self, z: float) -> Floats:
        own = -np.expm1(np.log1p(-self.risk) * np.exp(z * self.se))
        return np.asarray(np.min([own, *(other.bound(z) for other in self.wider)], axis=0))


@dataclass(frozen=True)
class RiskModel:
    stored: OutcomeModel
    wider: tuple["RiskModel", ...] = ()
    """The models of the outcomes that it lies within."""

    @classmethod
    def among(cls, models: Mapping[str, OutcomeModel], outcome: str) -> "RiskModel":
        return cls(models[outcome], tuple(cls(models[name]) for name in models[outcome].within))

    def changed(self, **parts: object) -> "RiskModel":
        return replace(self, stored=self.stored.model_copy(update=parts))

    @property
    def longest_horizon(self) -> int:
        own = max([self.stored.horizon_days, *(b.until_days for b in self.stored.later_bands)])
        return min([own, *(other.longest_horizon for other in self.wider)])

    def inputs(self, histories: Histories, days: Days) -> Floats:
        """Filtered scores come from the model's own drift models, never from these records'."""
        model = self.stored
        drift = {scale: Drift(**saved.model_dump()) for scale, saved in model.drift.items()}
        return input_values(model.inputs, model.traits, histories.with_drift(drift), days)

    def predict(
        self, histories: Histories, days: Days, horizon: int | None = None, clean_days: int = 0
    ) -> Prediction:
        """The risk from the end of each day, within the model's own horizon or another.

        Outcomes are reconciled here alone: a risk is at most a wider outcome's, and needs one.
        `clean_days` adds to the time offence-free, while every input stays as it is.
        """
        model, horizon = self.stored, horizon or self.stored.horizon_days
        if horizon > self.longest_horizon:
            why = f"follow-up supports no horizon over {self.longest_horizon} days"
            raise NotEstimableError(Cause.SHORT_FOLLOW_UP, why)
        inputs = self.inputs(histories, days)
        free = histories.cohort.days_in_sight(days.episode, days.day) + clean_days
        x = with_time(inputs, free, model.last_landmark)

        def first_event(rows: slice) -> Floats:
            by = self._unrecorded(x[:, rows], days.where(rows), free[rows], histories.cohort)
            return self.first_event(x[:, rows], free[rows], horizon, by)

        risk = by_block(first_event, len(free))
        variance = _spread(x, model.variance)
        effects = inputs * np.array(model.coef[LEADING:])[:, None]
        since = days_since_event(histories.cohort, model.event_types, days)
        again = since < NEVER
        since[again] += clean_days
        # A model of format 1, which has no floor, gave them no risk for a longer horizon.
        if model.repeat and (horizon <= model.horizon_days or model.repeat.floor):
            own, hazard = self._repeat(model.repeat, x[:, again], since[again], horizon)
            further = _incidence(hazard, self._competing(x[:, again]) * horizon)
            risk[again] = np.maximum(further, model.repeat.floor * risk[again])
            variance[again] += _spread(own, model.repeat.variance)
            effects[:, again] *= model.repeat.coef[1]
        else:
            risk[again] = np.nan
        wider = tuple(other.predict(histories, days, horizon, clean_days) for other in self.wider)
        stated = np.min([risk, *(other.risk for other in wider)], axis=0)
        held = np.log(np.log1p(-stated) / np.log1p(-risk))
        se = np.sqrt(variance + model.delay.variance)
        return Prediction(stated, se, since, effects, held, wider)

    def _repeat(
        self, repeat: RepeatModel, x: Floats, since: Ints, horizon: int
    ) -> tuple[Floats, Floats]:
        """The columns and the cumulative hazard of a further event."""
        of_inputs = np.array(self.stored.coef[LEADING:]) @ x[LEADING:]
        own = repeat_columns(of_inputs, since, repeat.longest_days)
        return own, np.exp(repeat.coef @ own) * shape_within(repeat.time_shape, since, horizon)

    def _unrecorded(self, x: Floats, days: Days, day: Ints, cohort: Cohort) -> Floats | float:
        """A hazard ratio for the chance that someone has had an event that is not yet on record.

        They would then have a reoffender's risk. It is 1 for a day long before the records' last.
        `day` is their time offence-free.
        """
        model, delay = self.stored, self.stored.delay
        if model.repeat is None or delay.source is DelaySource.NONE or cohort.last_day is None:
            return 1.0
        age = cohort.last_day - cohort.start[days.episode] - days.day
        back = np.minimum(_DAYS_BACK[:, None], day)
        unrecorded = 1 - recorded_share(delay, age + (back[:-1] + back[1:]) / 2)
        hidden = -np.diff(cumulative_shape(model.time_shape, day - back), axis=0) * unrecorded
        since = (hidden * back[1:]).sum(axis=0) / np.maximum(hidden.sum(axis=0), 1e-300)
        ratio = np.exp(model.coef @ x)
        chance = -np.expm1(-ratio * hidden.sum(axis=0))
        first = ratio * shape_within(model.time_shape, day, model.horizon_days)
        further = self._repeat(model.repeat, x, since.astype(int), model.horizon_days)[1]
        mixed = -np.log1p((1 - chance) * np.expm1(-first) + chance * np.expm1(-further) + 1e-15)
        return np.asarray(np.maximum(mixed / first, 1))

    def first_event(self, x: Floats, day: Ints, horizon: int, by: Floats | float = 1.0) -> Floats:
        """The risk for people with no event so far, from the columns that `with_time` gives.

        Their hazard is multiplied `by` this.
        """
        model, competing = self.stored, self._competing(x)
        of_inputs = np.array(model.coef[LEADING:]) @ x[LEADING:]
        bands = [(model.horizon_days, by * np.exp(model.coef @ x))]
        for band in model.later_bands if horizon > model.horizon_days else ():
            predictor = band.intercept + band.slope * of_inputs + band.time_slope * x[1]
            bands.append((band.until_days, by**band.unrecorded_slope * np.exp(predictor)))
        risk, free, low = np.zeros(len(day)), np.ones(len(day)), 0
        before = cumulative_shape(model.time_shape, day * 1.0)
        for until, ratio in bands:
            high = min(until, horizon)
            pieces = PIECES if model.competing_coef else 1
            for edge in np.linspace(low, high, pieces + 1)[1:] if high > low else ():
                reached = cumulative_shape(model.time_shape, day + edge)
                own, other = ratio * (reached - before), competing * (high - low) / pieces
                risk += free * _incidence(own, other)
                free, before = free * np.exp(-own - other), reached
            low = high
        return risk

    def variance_of_total(self, histories: Histories, days: Days, risk: Floats) -> float:
        """How uncertain the sum of these first-event risks is, by the delta method."""
        free = histories.cohort.days_in_sight(days.episode, days.day)
        x = with_time(self.inputs(histories, days), free, self.stored.last_landmark)
        gradient = x @ ((risk - 1) * np.log1p(-risk))
        of_delay = gradient[0] ** 2 * self.stored.delay.variance
        return float(gradient @ np.array(self.stored.variance) @ gradient + of_delay)

    def _competing(self, x: Floats) -> Floats:
        """The hazard of a competing event, for a day."""
        coef = self.stored.competing_coef
        return np.zeros(x.shape[1]) if coef is None else np.asarray(np.exp(coef @ x))


def _incidence(own: Floats, other: Floats) -> Floats:
    """The chance that the event comes first, from two cumulative hazards that hold still."""
    total = np.maximum(own + other, 1e-300)
    return np.asarray(np.minimum(-np.expm1(-total) * own / total, 1 - 1e-12))


def _spread(x: Floats, variance: list[list[float]]) -> Floats:
    return np.asarray(np.maximum(((np.array(variance) @ x) * x).sum(axis=0), 0))
