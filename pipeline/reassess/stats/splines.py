"""Restricted cubic splines: cubic between the knots, and straight lines beyond the outer two."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reassess.arrays import Floats, chunks, sum_by

_OUTER_QUANTILE = 0.05


def place_knots(values: Floats, weights: Floats, freedom: int) -> tuple[float, ...]:
    """`freedom + 1` knots at evenly spaced quantiles, or fewer where those coincide.

    The quantiles run from 5% to 95%, much as in Harrell (2015), and never depend on the outcome.
    `values` and their `weights`, such as days at risk, have the shape (rows,) and no NaN.
    """
    shares = np.linspace(_OUTER_QUANTILE, 1 - _OUTER_QUANTILE, freedom + 1)
    # Scores repeat, so to add up the weight of each value first leaves little to sort.
    which, distinct = pd.factorize(values)
    knots = np.quantile(distinct, shares, weights=sum_by(which, weights), method="inverted_cdf")
    return tuple(np.unique(knots).tolist())


def nonlinear_basis(x: Floats, knots: Sequence[float], number: int) -> Floats:
    """One of the `len(knots) - 2` columns that, beside x itself, span the spline (Harrell 2015).

    With t the knot at position `number`, and u and v the last two, it is (x − t)₊³ − [(x − u)₊³ (v
    − t) − (x − v)₊³ (u − t)] / (v − u). That is zero below t, and is divided by the squared range
    of the knots to be in the units of x. The knots must rise or fall strictly. If they fall, the
    column is the mirror image, which is zero above t. `x` and the result have the shape (rows,).
    """
    if knots[0] > knots[-1]:
        return nonlinear_basis(-x, [-knot for knot in knots], number)
    this_knot, before_last, last = knots[number], knots[-2], knots[-1]
    column = np.empty(len(x))
    for rows in chunks(len(x)):
        a, b, c = (_cube(np.maximum(x[rows] - knot, 0)) for knot in (this_knot, before_last, last))
        cubic = a - (b * (last - this_knot) - c * (before_last - this_knot)) / (last - before_last)
        column[rows] = cubic / (last - knots[0]) ** 2
    return column


def slope_bounds(knots: Sequence[float], number: int) -> list[float]:
    """The Bernstein coefficients of that column's slope, which is quadratic between two knots.

    A spline's slope is a weighted mean of its own, so it never falls if none of them is negative.
    """
    points = np.linspace(knots[:-1], knots[1:], 4)
    values = nonlinear_basis(points.ravel(), knots, number).reshape(points.shape)
    weights = np.array([[-11, 18, -9, 2], [7, -27, 27, -7], [-2, 9, -18, 11]])
    return list((weights @ values / (2 * np.diff(knots))).ravel())


def _cube(x: Floats) -> Floats:
    return x * x * x  # several times as quick as a power
