"""How long events take to reach the records."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reassess.arrays import YEAR, Floats, Ints

_FEWEST_AT_RISK = 10
_MEANS = np.geomspace(30, 480, 32)[:, None]
_SHAPES = (0.7, 1, 1.4, 2, 4, 12, 200)
"""Of gamma distributions, from more spread than exponential to nearly fixed."""
_LOG_SDS = (0.6, 1.0, 1.3)
"""Of log-normal distributions, which have longer tails."""
_TRENDS = np.linspace(-0.12, 0.12, 9)
_TREND_SD = 0.05
"""A prior for the yearly change in the log hazard, so that a slow decline is not taken for
delay."""


def truncated_distribution(delay: Ints, age: Ints) -> tuple[Floats, Floats]:
    """The chance that a delay is at most each number of days, and the variance of its log.

    An event is seen only if its delay is at most its age, so long delays are under-counted. The
    product-limit estimate in reverse time allows for that right truncation (Lagakos et al. 1988):
    F(t) = Π (1 − dᵤ / nᵤ) over u > t, where d delays equal u and n have delay ≤ u ≤ age. The
    variance is Greenwood's. It assumes that delays have not changed over the years, and that none
    is longer than the longest seen.

    The arguments have the shape (events,), and the results (longest delay + 1,).
    """
    ending = np.bincount(delay)
    at_risk = (
        np.cumsum(ending) - np.cumsum(np.bincount(age + 1, minlength=len(ending)))[: len(ending)]
    )
    # One long delay among the few oldest events must not speak for all of them.
    usable = (at_risk >= _FEWEST_AT_RISK) | (np.arange(len(ending)) < np.median(delay))
    hazard = np.where(usable, ending / np.maximum(at_risk, 1), 0)
    greenwood = hazard / np.maximum(at_risk - ending, 1)
    share = np.append(np.cumprod(1 - hazard[:0:-1])[::-1], 1)
    return share, np.append(np.cumsum(greenwood[:0:-1])[::-1], 0)


@dataclass(frozen=True)
class Sag:
    """The posterior for a delay that is inferred from a fall in recent events."""

    evidence: float
    """The Bayes factor for some delay against none."""
    weights: Floats
    """Of each candidate distribution, given that there is a delay."""
    variance: float
    """Of the log hazard of the people at risk lately, among those candidates."""

    def share(self, days: Floats) -> Floats:
        """The posterior mean share of events that are on record after each number of days."""
        return np.asarray(self.weights @ _candidates(days))


def _candidates(days: Floats) -> Floats:
    """With the shape (candidates, days)."""
    gamma = [special.gammainc(k, k * days / _MEANS) for k in _SHAPES]
    log_normal = [special.ndtr(np.log(days / _MEANS) / sd + sd / 2) for sd in _LOG_SDS]
    return np.vstack([*gamma, *log_normal])


def fit_sag(events: Floats, exposure: Floats, edges: Floats) -> Sag:
    """Estimates the delay from how events thin out towards the end of the records.

    Counts are Poisson, with the mean exposure × rate × F(age) × a yearly trend. Each band of time
    since the start has its own rate, which is profiled out, so only the calendar counts. The
    delay's distribution F is averaged over a grid of equally likely candidates. A sudden real fall
    in events cannot be told from a delay.

    `events` and `exposure` have the shape (bands of time since the start, bands of age), and
    `edges` bound the bands of age.
    """
    within = edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(4) + 0.5) / 4
    shares = _candidates(within.ravel()).reshape(-1, *within.shape).mean(axis=2)
    shares = np.vstack([np.ones(len(within)), np.maximum(shares, 1e-6)])
    relative = shares[:, None] * np.exp(-_TRENDS[:, None] * within.mean(axis=1) / YEAR)
    expected = np.maximum(relative @ exposure.T, 1e-300)
    loglik = np.log(relative) @ events.sum(axis=0) - np.log(expected) @ events.sum(axis=1)
    prior = -((_TRENDS / _TREND_SD) ** 2) / 2
    support = special.logsumexp(loglik + prior, axis=1)
    weights = special.softmax(support[1:])
    rates = events.sum(axis=1) / np.maximum(shares[1:] @ exposure.T, 1e-300)
    level = np.log(rates @ exposure[:, edges[:-1] < YEAR / 4].sum(axis=1) + 1e-300)
    evidence = np.exp(min(special.logsumexp(support[1:]) - np.log(len(weights)) - support[0], 100))
    return Sag(float(evidence), weights, float(weights @ (level - weights @ level) ** 2))
