"""Penalised generalised linear models with a canonical link, and their clustered errors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from reassess.arrays import Floats, Ints, chunks, sum_by, weighted_products
from reassess.stats.newton import TermLabel, maximise

_CHUNK = 1 << 14


@dataclass(frozen=True)
class Family:
    """A row with the predictor η adds events × η − size × b(η) to the log-likelihood."""

    link: Callable[[float], float]
    cumulant: Callable[[Floats], tuple[Floats, Floats, Floats]]
    """b(η) and its first two derivatives, which are the mean and the variance for a size of 1."""


def _poisson(eta: Floats) -> tuple[Floats, Floats, Floats]:
    mean = np.exp(np.minimum(eta, 100))  # an outlying term must not overflow
    return mean, mean, mean


def _binomial(eta: Floats) -> tuple[Floats, Floats, Floats]:
    mean = special.expit(eta)
    return np.logaddexp(0, eta), mean, mean * (1 - mean)


POISSON = Family(np.log, _poisson)
"""A row's size is its exposure. This fits a hazard that is constant within each row."""
BINOMIAL = Family(special.logit, _binomial)
"""A row's size is its trials. With a weight, both its size and its events are multiplied by it."""


@dataclass(frozen=True)
class _Point:
    beta: Floats
    loglik: float
    gradient: Floats
    information: Floats


@dataclass(frozen=True)
class GlmFit:
    """A fitted model, which keeps none of its rows."""

    family: Family
    coef: Floats
    loglik: float
    """Less the penalty."""
    information: Floats
    """With the penalty."""

    def sandwich(self, x: Floats, events: Floats, size: Floats, cluster: Ints) -> Floats:
        """The cluster-robust covariance of the coefficients (Liang and Zeger 1986).

        It is I⁻¹ (Σ u u′) I⁻¹, where u is a cluster's summed score and I is the information.
        Clusters must be independent and many, since there is no small-sample correction. The
        first three arguments are those of the fit, and `cluster` has the shape (rows,).
        """
        centre, to_x = _centring(x)
        residual = events - size * self.family.cumulant(self.coef @ x)[1]
        pairs = zip(x, centre, strict=True)
        scores = np.array([sum_by(cluster, (term - mean) * residual) for term, mean in pairs])
        bread = np.linalg.inv(to_x.T @ self.information)
        return np.asarray(bread @ (scores @ scores.T) @ bread.T)


def fit_glm(
    family: Family,
    x: Floats,
    events: Floats,
    size: Floats,
    penalty: Floats,
    start: Floats | None = None,
    prior_mean: Floats | float = 0.0,
) -> GlmFit:
    """Maximises Σ [events × η − size × b(η)] − d′·penalty·d / 2, by Newton's method.

    Here η = β·x and d = β − `prior_mean`. See McCullagh and Nelder (1989).
    `x` has the shape (terms, rows), and its first term is the
    constant. `events` and `size` have the shape (rows,). `penalty`, of shape (terms, terms), is
    the precision of a normal prior on the coefficients, and is 0 for the constant. A term that
    never varies must have a penalty. `start` only shortens the search, since there is one peak.

    Raises NotEstimableError if terms are collinear, or if a coefficient has no finite estimate.
    """
    centre, to_x = _centring(x)
    flat = np.append(family.link(events.sum() / size.sum()), np.zeros(len(x) - 1))
    # Newton's checks are for terms on one scale, so each is measured in units of its information.
    squares = np.sum([block**2 @ size[rows] for rows, block in _blocks(x, centre)], axis=0)
    unit = np.sqrt(family.cumulant(flat[:1])[2] * squares + np.diag(penalty))

    def evaluate(scaled: Floats) -> _Point:
        beta = scaled / unit
        away = beta - prior_mean
        loglik, gradient, information = -away @ penalty @ away / 2, -penalty @ away, penalty.copy()
        for rows, block in _blocks(x, centre):
            eta = beta @ block
            cumulant, mean, variance = family.cumulant(eta)
            loglik += events[rows] @ eta - size[rows] @ cumulant
            gradient += block @ (events[rows] - size[rows] * mean)
            information += weighted_products(block, size[rows] * variance)
        return _Point(scaled, float(loglik), gradient / unit, information / np.outer(unit, unit))

    from_x = np.linalg.inv(to_x / unit)
    first = evaluate(from_x @ (flat if start is None else start))
    best = maximise(evaluate, first, [TermLabel("a term")] * len(x), gain=1e-9)
    # One more step needs no further pass over the rows, and doubles the correct digits.
    coef = to_x @ ((best.beta + np.linalg.solve(best.information, best.gradient)) / unit)
    return GlmFit(family, coef, best.loglik, from_x.T @ best.information @ from_x)


def _centring(x: Floats) -> tuple[Floats, Floats]:
    """Each term's mean, and the matrix that turns coefficients of centred terms into x's."""
    centre, to_x = np.append([0.0], x[1:].mean(axis=1)), np.eye(len(x))
    to_x[0] -= centre
    return centre, to_x


def _blocks(x: Floats, centre: Floats) -> Iterator[tuple[slice, Floats]]:
    """The centred terms, a few rows at a time, so that no copy of them all is made."""
    for rows in chunks(x.shape[1], _CHUNK):
        yield rows, x[:, rows] - centre[:, None]
