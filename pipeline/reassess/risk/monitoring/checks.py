"""The tests of a saved model. Each allows for the model's own estimation error.

`alpha` is the chance of a false alarm that the test is allowed. Each gives a line of a table.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from reassess.arrays import Mask
from reassess.models.recording_delay import COMPLETE
from reassess.person_time.landmarks import observe, reachable_horizon
from reassess.risk.model.risk_model import LEADING
from reassess.risk.monitoring.follow_up import FollowUp, Tally
from reassess.stats import accuracy
from reassess.stats.errors import NotEstimableError
from reassess.stats.glm import POISSON, fit_glm
from reassess.stats.inference import Z95, Interval, p_value
from reassess.stats.rate_ratio import Gap
from reassess_schema.model_card import Estimate
from reassess_schema.model_file import DelaySource
from reassess_schema.outputs.risk.monitoring import Status

Line = dict[str, Any]

ENOUGH_EXPECTED = 40
"""With fewer, a hazard 1.5 times as high would often be missed, so nothing is called `ok`."""
FEWEST_EXPECTED = 15
"""With fewer, nothing is tested unless many more than that have happened."""
_FEWEST_EVENTS = 20
"""For a slope or an AUC, whose tests rest on the normal approximation."""
_SHORTEST_HORIZON = 30
_DOUBT = {DelaySource.RECORDED: 0.1, DelaySource.SAG: 0.3}
"""The SD of the allowance for events not yet on record, as a share of that allowance."""
TOO_EARLY: Line = {"status": Status.TOO_EARLY}


def support(new: FollowUp, tally: Tally) -> Line:
    count, episode = new.sample.cohort.count_people, new.marks.episode
    people, events = count(episode[tally.followed > 0]), int(tally.events.sum())
    without = people - count(episode[tally.events > 0])
    return {
        "people": people,
        "events": events,
        "non_events": without,
        "expected": tally.expected.sum(),
    }


def expected_over_observed(new: FollowUp, tally: Tally, alpha: float) -> Line:
    """Events expected from the model's hazard over each person's time at risk, ÷ those seen."""
    expected, observed = tally.expected.sum(), tally.events.sum()
    if expected < FEWEST_EXPECTED and observed < _FEWEST_EVENTS:
        return support(new, tally) | TOO_EARLY
    gradient = new.x @ tally.expected / expected
    doubt = _DOUBT.get(new.sample.delay.source, 0) * np.log(tally.eventually.sum() / expected)
    of_model = gradient @ new.model.variance @ gradient + new.model.delay.variance + doubt**2
    counted = max(observed, 0.5)
    ratio = np.log(expected / counted)
    # With this variance, Wald's test agrees with the Poisson likelihood ratio even for few events.
    of_chance = 1 / np.cbrt(expected * counted**2)
    interval = Interval.normal(ratio, np.sqrt(1 / counted + of_model)).through(np.exp)
    test = _verdict(p_value(ratio / np.sqrt(of_chance + of_model)), alpha, expected)
    return support(new, tally) | (vars(interval) if observed else {}) | test


def against_the_others(new: FollowUp, tally: Tally, rows: Mask, gap: Gap, alpha: float) -> Line:
    """A run's comparison of a group with everyone else, widened by the model's own error."""
    own, others = tally.expected * rows, tally.expected * ~rows
    gradient = new.x @ (own / own.sum() - others / others.sum())
    se = np.sqrt(gap.ratio.log_se**2 + gradient @ new.model.variance @ gradient)
    return _verdict(p_value(np.log(gap.ratio.value) / se), alpha, min(own.sum(), others.sum()))


def slope(new: FollowUp, tally: Tally, alpha: float) -> Line:
    """The Poisson regression of events on the inputs' part of the log hazard.

    A sound model falls short of 1 by up to the share of that part's variance that is estimation
    error, according to how little it was shrunk. The test is against the nearest such slope.
    """
    if tally.events.sum() < _FEWEST_EVENTS:
        return support(new, tally) | TOO_EARLY
    weight, variance = tally.expected / tally.expected.sum(), np.array(new.model.variance)
    x = new.x - (new.x @ weight)[:, None]
    predictor = new.model.coef[LEADING:] @ x[LEADING:]
    if (spread := weight @ predictor**2) < 1e-9:
        return support(new, tally) | TOO_EARLY
    try:
        columns = np.vstack([np.ones(len(weight)), predictor])
        fit = fit_glm(POISSON, columns, tally.events, tally.expected, np.zeros((2, 2)))
    except NotEstimableError:
        return support(new, tally) | TOO_EARLY
    gradient = x @ (weight * predictor) / spread
    se = np.sqrt(np.linalg.inv(fit.information)[1, 1] + gradient @ variance @ gradient)
    noise = np.sum(variance[LEADING:, LEADING:] * ((x[LEADING:] * weight) @ x[LEADING:].T))
    value = 1 + fit.coef[1]
    sound = float(np.clip(value, max(1 - noise / spread, 0), 1))
    test = _verdict(p_value((value - sound) / se), alpha, tally.expected.sum())
    return support(new, tally) | vars(Interval.normal(value, se)) | test | {"reference": sound}


def auc(new: FollowUp, rows: Mask) -> Line:
    """As on the model's card, it pairs people who are about as far into their episodes.

    Empty if there are too few events.
    """
    marks, risk = new.sample.complete(new.marks, COMPLETE), new.risk()
    marks, risk = marks.where(rows & (marks.time > 0)), risk[rows & (marks.time > 0)]
    if not len(marks):
        return {}
    marks = marks.stratified(risk)
    together = replace(marks, number=np.zeros_like(marks.number))
    if (horizon := reachable_horizon(together, new.model.horizon_days)) < _SHORTEST_HORIZON:
        return {}
    seen = observe(marks, horizon)
    if min(seen.counts().values()) < _FEWEST_EVENTS:
        return {}
    found = accuracy.auc(risk, seen, marks.day // new.sample.cohort.study.analysis.landmark_days)
    return vars(found.share_interval()) | {"horizon_days": horizon} if found.se > 0 else {}


def auc_against_card(new: FollowUp, tally: Tally, card: Estimate | None, alpha: float) -> Line:
    """Only a fall is drift. Where the card has no AUC, only one that is below chance."""
    if not (found := auc(new, np.ones(len(new.marks), dtype=bool))):
        return support(new, tally) | TOO_EARLY
    card = card or Estimate(value=0.5, low=0.5, high=0.5)
    se = np.hypot(found["high"] - found["low"], card.high - card.low) / (2 * Z95)
    test = _verdict(special.ndtr((found["value"] - card.value) / se), alpha, tally.expected.sum())
    return support(new, tally) | found | test | {"reference": card.value}


def _verdict(p: float, alpha: float, expected: float) -> Line:
    quiet = Status.OK if expected >= ENOUGH_EXPECTED else Status.TOO_EARLY
    return {"p": p, "p_needed": alpha, "status": Status.DRIFTED if p < alpha else quiet}
