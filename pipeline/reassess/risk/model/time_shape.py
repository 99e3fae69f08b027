"""How the hazard changes with time offence-free, for everyone together."""

import numpy as np

from reassess.arrays import Floats, Ints
from reassess.person_time.time_at_risk import EVENT, outside
from reassess.risk.model.sample import RiskSample
from reassess.stats.glm import POISSON, fit_glm
from reassess_schema.model_file import TimeShape

_KNOTS = np.array([0, 60, 180, 365, 730, 1095, 1460, 1825, 2555, 3650, 5475, 7300])
_STEP_SD = np.array([0.5, 0.5, 0.5, 0.5, 0.4, 0.35, 0.3, 0.45, 0.45, 0.45, 0.45])
"""A prior on the change in the log hazard from each knot to the next."""
_PERSISTENCE = 3
"""Two steps' prior correlation is (earlier time ÷ later time) to the power of 1 over this. So where
events run out a fall carries on, more and more gently, and does not stop dead."""
_OWN_SHARE = 0.5
"""Of those SDs, for how a narrower outcome's shape departs from the wider one's."""
_BIN_DAYS = 30


def fit_time_shape(sample: RiskSample) -> TimeShape:
    """A penalised linear spline for the log hazard. Time in custody counts, as it does in a
    risk."""
    time, start = sample.time, sample.cohort.start
    rows = outside(time.unseen, np.where(time.analysed, time.entry, time.exit), time.exit)
    # With the longest first, those who reach a band are the start of the list.
    order = np.argsort(-rows.stop, kind="stable")
    entry, leave = rows.start[order], rows.stop[order]
    age = sample.last_day - start[rows.episode[order]]
    edges = np.arange(0, leave[0] + _BIN_DAYS, _BIN_DAYS)
    exposure = np.zeros(len(edges) - 1)
    for band, size in enumerate(np.searchsorted(-leave, -edges[:-1])):
        low, high = (np.clip(day[:size], edges[band], edges[band + 1]) for day in (entry, leave))
        exposure[band] = (high - low) @ sample.weight(age[:size] - (low + high) / 2)
    reoffended = time.analysed & (time.status == EVENT)
    events = np.bincount((time.exit[reoffended] - 1) // _BIN_DAYS, minlength=len(exposure))
    reach = leave[0] + sample.cohort.study.analysis.horizon_days
    knots = _KNOTS[: np.searchsorted(_KNOTS, reach) + 1]
    middle = edges[:-1] + _BIN_DAYS / 2
    ramps = np.clip((middle - knots[:-1, None]) / np.diff(knots)[:, None], 0, 1)
    penalty, steps = np.pad(np.linalg.inv(_step_covariance(knots)), (1, 0)), np.zeros(len(knots))
    if sample.wider:
        wider = fit_time_shape(sample.wider)
        steps[1:] = np.diff(np.interp(knots, wider.days, wider.log_hazard))
        penalty /= _OWN_SHARE**2
    x = np.vstack([np.ones(len(middle)), ramps])
    coef = fit_glm(POISSON, x, events * 1.0, exposure, penalty, prior_mean=steps).coef
    return TimeShape(days=knots.tolist(), log_hazard=np.cumsum(coef).tolist())


def _step_covariance(knots: Ints) -> Floats:
    when, sd = np.log((knots[:-1] + knots[1:]) / 2), _STEP_SD[: len(knots) - 1]
    return np.asarray(np.outer(sd, sd) * np.exp(-np.abs(when[:, None] - when) / _PERSISTENCE))
