"""A straight line through repeated scores, with a random level and slope for each person.

This is the linear mixed model of Laird and Ware (1982), fitted by maximum likelihood. A person's
rows enter only through their sums, so each step of the search is a few operations on 2 × 2
matrices.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from reassess.arrays import Floats, Ints, chunks, sum_by, weighted_products

_PEOPLE_AT_ONCE = 8_192


@dataclass(frozen=True)
class MixedLine:
    coef: Floats
    """The mean level and the mean slope."""
    variance: Floats
    """Of those two, with the shape (2, 2)."""
    between: Floats
    """The covariance of people's own levels and slopes, with the shape (2, 2)."""
    residual: float
    """The variance of a score around its person's line."""
    loglik: float


def fit_mixed_line(person: Ints, time: Floats, score: Floats, slopes: bool) -> MixedLine:
    """Fits score = (β₀ + b₀) + (β₁ + b₁) × time + e by maximum likelihood, not REML.

    Each person's (b₀, b₁) is bivariate normal, and e is normal and independent, with one variance.
    Without `slopes`, b₁ is 0. `person`, `time` and `score` have the shape (rows,). The search works
    best where `time` has an SD near 1.
    """
    centre = score.mean()
    columns = np.array([np.ones(len(time)), time, score - centre])
    sums = np.array([[sum_by(person, a * b) for b in columns] for a in columns[:2]])
    sums, whole = sums[..., sums[0, 0] > 0], columns @ columns.T

    def profile(factor: Floats) -> MixedLine:
        lower = np.array([[factor[0], 0], factor[1:] if slopes else [0, 0]])
        return _profile(sums, whole, lower, centre)

    optimum = scipy.optimize.minimize(
        lambda factor: -profile(factor).loglik / len(time),
        [1.0, 0.0, 0.5] if slopes else [1.0],
        method="L-BFGS-B",
        jac="3-point",
        bounds=[(-1e4, 1e4)] * (3 if slopes else 1),
        options={"ftol": 1e-14, "gtol": 1e-8},
    )
    return profile(optimum.x)


def _profile(sums: Floats, whole: Floats, lower: Floats, centre: float) -> MixedLine:
    """The best fit for one Cholesky factor of the random effects' covariance ÷ the residual's.

    `sums` has the shape (2, 3, people), and `whole` holds the same cross-products over all rows.
    """
    products, rows, log_determinant = whole.copy(), whole[0, 0], 0.0
    for people in chunks(sums.shape[2], _PEOPLE_AT_ONCE):
        rotated = np.tensordot(lower.T, sums[..., people], 1)
        (a, b), (_, d) = np.einsum("ijp,jk->ikp", rotated[:, :2], lower) + np.eye(2)[..., None]
        # Each person's 2 × 2 matrix is inverted through its Cholesky factor.
        rest = d - b**2 / a
        products -= weighted_products(rotated[0], 1 / a)
        products -= weighted_products(rotated[1] - b / a * rotated[0], 1 / rest)
        log_determinant += np.log(a * rest).sum()
    inverse = np.linalg.inv(products[:2, :2])
    coef = inverse @ products[:2, 2]
    residual = max((products[2, 2] - coef @ products[:2, 2]) / rows, 1e-300)
    loglik = -(rows * (np.log(2 * np.pi * residual) + 1) + log_determinant) / 2
    return MixedLine(
        coef + np.array([centre, 0]),
        residual * inverse,
        residual * lower @ lower.T,
        residual,
        loglik,
    )
