"""How many of the current caseload will reoffend within the horizon, and how that did before."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import special

from reassess.arrays import NEVER, Floats
from reassess.cohort import Cohort
from reassess.models.measurement.drift_model import fit_drift
from reassess.models.measurement.sampling import at_most
from reassess.models.measurement.sem import fresh_scores
from reassess.models.measurement.step_search import restated_afresh
from reassess.models.recording_delay import estimate_delay, recorded_share
from reassess.models.terms import Histories
from reassess.person_time.landmarks import Landmarks, observe
from reassess.person_time.steps import Days
from reassess.person_time.time_at_risk import through_every_event
from reassess.risk.caseload import today, why_no_risk
from reassess.risk.model.fitting import Training, fit_risk_model
from reassess.risk.model.risk_model import RiskModel
from reassess.risk.model.sample import RiskSample, to_next_event
from reassess.stats.errors import NotEstimableError
from reassess.stats.state_space import Drift
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.terms import Term, filtered_scales

Z90 = float(special.ndtri(0.95))
_BACK_TESTS = 3
_MOST_EPISODES = 20_000
"""For a back-test's drift model. More would not move its forecast by a visible amount."""


@dataclass(frozen=True)
class Forecast:
    """For supervised people in the community who have a risk, and no event on record."""

    days: Days
    risk: Floats
    model_variance: float

    @classmethod
    def of(cls, histories: Histories, model: RiskModel, horizon: int | None = None) -> "Forecast":
        cohort, days = histories.cohort, today(histories.cohort)
        free = cohort.first_event(model.stored.event_types)[days.episode] == NEVER
        days = days.where(free & (why_no_risk(histories, days, model.stored.scales) == ""))
        risk = model.predict(histories, days, horizon).risk
        days, risk = days.where(~np.isnan(risk)), risk[~np.isnan(risk)]
        if not len(risk):
            why = "nobody is under supervision on the last day of the records"
            raise NotEstimableError(Cause.NO_CASELOAD, why)
        return cls(days, risk, model.variance_of_total(histories, days, risk))

    def count(self, extra_variance: float = 0.0) -> dict[str, float]:
        """The expected number who reoffend, with its 90% prediction interval.

        That allows for chance in who reoffends, and for error in the model, which everyone shares.
        """
        mean, size = float(self.risk.sum()), len(self.risk)
        sd = np.sqrt(self.risk @ (1 - self.risk) + self.model_variance + extra_variance)
        # On the square-root scale a count is near symmetric, even when it is small.
        margin = np.array([-Z90, Z90]) * sd / (2 * np.sqrt(mean))
        low, high = np.maximum(np.sqrt(mean) + margin, 0) ** 2
        return {
            "caseload": size,
            "expected": mean,
            "low": round(low),
            "high": min(round(high), size),
        }


def back_tests(
    cohort: Cohort, sample: RiskSample, terms: Sequence[Term], horizon: int
) -> Iterator[dict[str, object]]:
    """Each is fitted afresh to what the records held on an earlier day, and judged on what came."""
    last_usable = sample.cohort.last_day or 0
    for back in range(_BACK_TESTS, 0, -1):
        then = restated_afresh(cohort.until(last_usable - back * max(horizon, 365)).as_recorded())
        with suppress(NotEstimableError):
            if model := _fitted_then(then, sample, terms, horizon):
                made = Forecast.of(Histories(then), model, horizon)
                marks = _what_came(made, sample, further=model.stored.repeat is not None)
                yield {"made_on": then.last_date} | _judged(made, marks, sample, horizon)


def _fitted_then(
    then: Cohort, like: RiskSample, terms: Sequence[Term], horizon: int
) -> RiskModel | None:
    drift = {scale: _drift_then(then, scale) for scale in filtered_scales(terms)}
    past = RiskSample.of(then, like.outcome, like.scales, estimate_delay(then, like.outcome), drift)
    training = Training.of(past, terms)
    # Records too young for this horizon would test another forecast than today's.
    if training.draft.horizon_days < horizon:
        return None
    return fit_risk_model(training.at_todays_rate(), longer_horizons=False)


def _drift_then(then: Cohort, scale: str) -> Drift:
    """Today's drift model has seen later scores, which a back-test must not."""
    scores, study = then.before_reoffence(scale), then.study
    fresh = fresh_scores(scores, study.scales[scale], study.analysis.seed)
    return fit_drift(at_most(fresh, _MOST_EPISODES))


def _what_came(made: Forecast, later: RiskSample, *, further: bool) -> Landmarks:
    """Some had reoffended already, unknown to the records of the day.

    They are followed to their next event if the records hold `further` ones, and else censored.
    """
    time = later.time
    if further:
        time = through_every_event(later.cohort, later.outcome, time.entry)
    return to_next_event(later.cohort, time, made.days)


def _judged(made: Forecast, marks: Landmarks, later: RiskSample, horizon: int) -> dict[str, object]:
    seen = observe(marks.stratified(made.risk), horizon)
    if not seen.usable.any():
        raise NotEstimableError(Cause.SHORT_FOLLOW_UP, "too few were followed")
    age = later.age(marks) - marks.time
    weight = seen.weight[seen.event] / recorded_share(later.delay, age[seen.event])
    # The count is itself an estimate where events were weighted up, and the interval allows for it.
    count = made.count(extra_variance=float(weight @ (weight - 1)))
    observed = round(float(weight.sum()))
    covered = count["low"] <= observed <= count["high"]
    return {**count, "events": len(weight), "observed": observed, "covered": covered}
