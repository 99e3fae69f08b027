"""Linear regression with errors clustered by person, on a sparse design."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reassess.arrays import Floats, Ints


@dataclass(frozen=True)
class LinearFit:
    coef: Floats
    variance: Floats
    """For independent errors of one size, with the shape (columns, columns)."""
    robust_variance: Floats
    """The sandwich estimate, summed within clusters."""
    estimable: Floats
    """Projects a contrast onto those that the design can tell apart."""

    def contrasts(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each row of `weights` times the coefficients, and its variance. NaN if not estimable.

        The larger of the two variances is taken, since the robust one is near zero for a small
        group whose values are all alike.
        """
        plain, robust = (
            ((weights @ v) * weights).sum(axis=1) for v in (self.variance, self.robust_variance)
        )
        told_apart = np.isclose(weights @ self.estimable, weights, atol=1e-5).all(axis=1)
        return np.where(told_apart, weights @ self.coef, np.nan), np.maximum(plain, robust)


def indicators(codes: Ints) -> sparse.csr_array:
    """A column of 0s and 1s for each value that occurs, in order. Shape (rows, values)."""
    _, column = np.unique(codes, return_inverse=True)
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), column)))


def standardised(columns: Floats) -> sparse.csr_array:
    """The columns of a (rows, columns) array that vary, with mean 0 and SD 1."""
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    return sparse.csr_array((columns - columns.mean(axis=0)) / columns.std(axis=0))


def least_squares(
    y: Floats, x: sparse.csr_array, cluster: Ints, instruments: sparse.csr_array | None = None
) -> LinearFit:
    """Least squares, β = (Z′X)⁺ Z′y, with Z the `instruments` or, without them, `x` itself.

    The sandwich variance (White, 1982) assumes only that clusters are independent, and has no
    small-sample correction. `y` and `cluster` have the shape (rows,), and `x` and `instruments`
    (rows, columns). Columns may be redundant: `LinearFit.contrasts` says what is estimable.
    """
    z = x if instruments is None else instruments
    cross = (z.T @ x).toarray()
    inverse = np.linalg.pinv(cross, rcond=1e-11)
    coef, estimable = inverse @ (z.T @ y), inverse @ cross
    residual = y - x @ coef
    scores = indicators(cluster).multiply(residual[:, None]).T @ z
    residual_variance = residual @ residual / max(len(y) - np.trace(estimable), 1)
    return LinearFit(
        coef,
        variance=residual_variance * inverse @ (z.T @ z).toarray() @ inverse.T,
        robust_variance=inverse @ (scores.T @ scores).toarray() @ inverse.T,
        estimable=estimable,
    )
