"""Product-limit estimators, on counts by whole day. Days run along the last axis."""

import numpy as np

from reassess.arrays import Floats, Ints, Mask


def at_risk(leaving: Ints) -> Ints:
    """How many are still present on each day, from how many are last seen on each day."""
    return leaving[..., ::-1].cumsum(axis=-1)[..., ::-1]


def survival_before(events: Ints, present: Ints) -> Floats:
    """The chance of no event before each day t: S(t−) = Π (1 − dᵤ / nᵤ) over the days u < t.

    This is the estimator of Kaplan and Meier (1958), and assumes independent censoring. `events`
    (d), the number `present` (n) and the result all have the shape (..., days).
    """
    through = np.cumprod(1 - events / np.maximum(present, 1), axis=-1)
    return np.insert(through[..., :-1], 0, 1, axis=-1)


def cumulative_hazard(time: Ints, event: Mask) -> Floats:
    """The Nelson–Aalen estimate, Σ dᵤ / nᵤ, through each row's own last day. Shapes are (rows,)."""
    return np.asarray(np.cumsum(np.bincount(time, event) / at_risk(np.bincount(time)))[time])


def cumulative_incidence(events: Ints, endings: Ints, present: Ints) -> Floats:
    """The chance of an event by the end of each day t: Σ S(u−) dᵤ / nᵤ over the days u ≤ t.

    This is the estimator of Aalen and Johansen (1978), and assumes independent censoring. d is
    `events` and n is `present`. S is survival from `endings`, which counts the events and the
    competing events together. All have the shape (days,). It is NaN once nobody is left.
    """
    steps = survival_before(endings, present) * events / np.maximum(present, 1)
    return np.where(present > 0, np.cumsum(steps), np.nan)


def incidence_variance(events: Ints, endings: Ints, present: Ints) -> float:
    """The variance of `cumulative_incidence` on the last day, by the delta method.

    It equals the infinitesimal jackknife of R's `survfit`. The arrays have the shape (days,).
    """
    size = np.maximum(present, 1).astype(float)
    before = survival_before(endings, present)
    so_far = np.cumsum(before * events / size)
    to_come = so_far[-1] - so_far
    terms = (
        to_come**2 * endings / (size * np.maximum(size - endings, 1))
        + before**2 * events * (size - events) / size**3
        - 2 * to_come * before * events / size**2
    )
    return max(float(terms.sum()), 0.0)
