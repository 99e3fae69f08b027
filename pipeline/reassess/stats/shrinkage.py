"""Empirical Bayes estimates: of how groups differ from their average, and of coefficients."""

import numpy as np
from scipy import optimize

from reassess.arrays import Floats, Mask

_TAIL_FREEDOM = 3
_TYPICAL_SCALE = 0.25
_ROUNDS = 15


def shrink(difference: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Each difference d drawn towards 0, as (1 − B) d, and the variance of that (Morris 1983).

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


def learnt_precision(information: Floats, pull: Floats, precision: Floats, pooled: Mask) -> Floats:
    """Prior precisions that fit the evidence, for coefficients d whose priors are centred on 0.

    The log-likelihood is taken to be pull·d − d′·information·d / 2. Each `pooled` coefficient has
    the prior variance τ² λ ÷ its `precision`, and the others keep theirs. All share τ², so they are
    drawn in hard where none stands out from its noise. Each has its own λ, with an inverse
    chi-square prior on ν degrees of freedom, so one strong effect escapes (Gelman et al. 2008).
    The marginal likelihood is climbed by MacKay's (1992) updates. With z = d² × precision, and g
    the share of a coefficient that the data settle, τ² = (s² + Σ z/λ) / (1 + Σ g) and
    λ = (ν + z/τ²) / (ν + g), where s is a prior guess at τ that weighs as much as one coefficient.
    """
    learnt, local = precision.copy(), np.ones(pooled.sum())
    for _ in range(_ROUNDS):
        variance = np.linalg.inv(information + np.diag(learnt))
        size = ((variance @ pull) ** 2 * precision)[pooled]
        settled = (1 - variance.diagonal() * learnt)[pooled]
        shared = (_TYPICAL_SCALE**2 + (size / local).sum()) / (1 + settled.sum())
        local = (_TAIL_FREEDOM + size / shared) / (_TAIL_FREEDOM + settled)
        learnt[pooled] = precision[pooled] / (shared * local)
    return learnt


def constrained(coef: Floats, information: Floats, rows: Floats) -> Floats:
    """The β with rows·β ≥ 0 that minimises (β − coef)′·information·(β − coef).

    It is the mode of a normal posterior that is cut off at the constraints, found from the dual
    problem by non-negative least squares (Lawson and Hanson 1974). `rows` has the shape
    (constraints, terms).
    """
    if (rows @ coef >= 0).all():
        return coef
    root = np.linalg.cholesky(information)
    pushes = np.linalg.solve(root, rows.T)
    pushes /= np.maximum(np.linalg.norm(pushes, axis=0), 1e-300)
    force = optimize.nnls(pushes, -root.T @ coef, maxiter=100 * len(rows))[0]
    found = coef + np.linalg.solve(root.T, pushes @ force)
    # Rounding error must not leave a coefficient just on the wrong side of 0.
    return np.where(np.abs(found) * np.sqrt(information.diagonal()) < 1e-9, 0, found)
