"""Empirical Bayes with a prior that is a mixture of fixed normal components (Stephens, 2017)."""

import numpy as np
import scipy

from reassess.arrays import Floats, chunks
from reassess.stats.inference import Z95

_AT_ONCE = 4_096


def fit_weights(likelihood: Floats, pseudo_counts: Floats) -> Floats:
    """The weights w that maximise Σᵢ log(Lᵢ · w) + Σₖ aₖ log wₖ, for independent observations.

    `likelihood` (L) has shape (observations, components), and each row may be scaled freely.
    `pseudo_counts` (a), all above 0, are imaginary observations of each component. They keep every
    weight above zero and make the objective strictly concave, so Newton's method finds its peak.
    """
    total = len(likelihood) + pseudo_counts.sum()
    weights = pseudo_counts / pseudo_counts.sum()

    # With the sum's penalty, the unconstrained maximum has weights that add up to 1.
    def objective(at: Floats) -> float:
        return float(np.log(likelihood @ at).sum() + pseudo_counts @ np.log(at) - total * at.sum())

    for _ in range(200):
        gradient, information = pseudo_counts / weights - total, np.diag(pseudo_counts / weights**2)
        for rows in chunks(len(likelihood), _AT_ONCE):
            share = 1 / (likelihood[rows] @ weights)
            ratio = likelihood[rows] * share[:, None]
            gradient += share @ likelihood[rows]
            information += ratio.T @ ratio
        step = np.linalg.solve(information, gradient)
        if step @ gradient < 1e-8:
            break
        step /= max(1, (-step / weights).max() / 0.9)
        now = objective(weights)
        while objective(weights + step) < now and np.abs(step).max() > 1e-12:
            step /= 2
        weights = weights + step
    return np.asarray(weights / weights.sum())


def profile_limit(likelihood: Floats, contrast: Floats) -> float:
    """The upper 95% profile-likelihood limit of `contrast @ weights`. Negate it for the lower.

    It is the largest value among weights whose log-likelihood is within 1.96² / 2 of the best.
    Very different mixtures fit noisy data almost equally well, which a Wald interval would miss.
    `likelihood` is as in `fit_weights`, and `contrast` has the shape (components,).
    """
    size = likelihood.shape[1]
    best = fit_weights(likelihood, np.full(size, 0.01))
    least = np.log(likelihood @ best).sum() - Z95**2 / 2
    fits = scipy.optimize.NonlinearConstraint(
        lambda at: np.log(likelihood @ at).sum() - least,
        0,
        np.inf,
        jac=lambda at: (1 / (likelihood @ at)) @ likelihood,
    )
    optimum = scipy.optimize.minimize(
        lambda at: -contrast @ at,
        best,
        jac=lambda _: -contrast,
        method="SLSQP",
        bounds=[(1e-9, 1)] * size,
        constraints=[fits, scipy.optimize.LinearConstraint(np.ones(size), 1, 1)],
    )
    return float(contrast @ optimum.x)
