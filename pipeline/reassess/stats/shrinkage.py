"""Empirical Bayes estimates of how groups differ from their average (Morris 1983)."""

from reassess.arrays import Floats


def shrink(difference: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Each difference d drawn towards 0, as (1 − B) d, and the variance of that.

    With k groups, B = (k − 3) / (k − 1) × v / (v + τ²). Each d is taken to be normal, with a known
    `variance` v, around a true difference from a normal distribution with mean 0 and variance τ².
    τ² is estimated by moments. Morris's corrections allow for that, so no interval has a width of
    zero, and three groups or fewer are not shrunk. All arrays have the shape (groups,).
    """
    groups = len(difference)
    if groups <= 3:
        return difference, variance
    between = max((difference**2 / variance - 1).sum() / (1 / variance).sum(), 0)
    pull = (groups - 3) / (groups - 1) * variance / (variance + between)
    doubt_in_pull = 2 / (groups - 3) * (pull * difference) ** 2
    return (1 - pull) * difference, (1 - pull) * variance + doubt_in_pull
