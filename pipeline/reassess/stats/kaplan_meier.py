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
    return np.concatenate([np.ones_like(through[..., :1]), through[..., :-1]], axis=-1)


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


def aalen_johansen(
    time: Ints,
    event: Mask,
    ended: Mask,
    horizon: int,
    strata: Floats | Mask,
    sizes: Ints | Floats,
    entry: Ints | int = 0,
) -> tuple[float, float]:
    """The mean over strata of `cumulative_incidence` at the horizon, and its variance.

    Each person is seen after the day `entry`, until `time`. `ended` marks events and competing
    events. `strata` has the shape (strata, people), and holds each person's part in each. The mean
    is weighted by `sizes`, and the variance allows for those being random.
    """
    shares, each = sizes / sizes.sum(), []
    for weight in 1.0 * strata * (entry < horizon):
        leaving, events, endings, entering = (
            np.bincount(np.minimum(days, horizon + 1), weight * who, minlength=horizon + 2)
            for days, who in ((time, True), (time, event), (time, ended), (0 * time + entry, True))
        )
        counts = events[:-1], endings[:-1], at_risk(leaving - entering)[:-1]
        # Once everyone has had an event or a competing one, the estimate is final.
        each.append((np.nanmax(cumulative_incidence(*counts)), incidence_variance(*counts)))
    rates, variances = np.array(each).T
    rate = shares @ rates
    return float(rate), float(shares**2 @ variances + shares @ (rates - rate) ** 2 / sizes.sum())
