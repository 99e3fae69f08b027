"""The maximum of the partial likelihood, with errors clustered by person or by a column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from reassess.arrays import Floats, sum_by
from reassess.stats.design_matrix import DesignMatrix
from reassess.stats.errors import check_enough_events
from reassess.stats.inference import Interval
from reassess.stats.newton import maximise
from reassess.stats.partial_likelihood import Likelihood

FEW_CLUSTERS = 30


@dataclass(frozen=True)
class Solution:
    """The maximum of a partial likelihood, as any solver gives it."""

    coef: Floats
    """Log hazard ratios on the regressors' own scales, with the shape (terms,)."""
    variance: Floats
    """The inverse of the information, with the shape (terms, terms)."""
    loglik: float


@dataclass(frozen=True)
class CoxEstimate(Solution):
    """A solution with robust errors, whose coefficients are looked up by name."""

    names: tuple[str, ...]
    robust_variance: Floats
    """The sandwich estimate of Lin and Wei (1989), summed within clusters."""
    null_loglik: float
    clusters: int

    @property
    def standard_errors(self) -> Floats:
        """Those behind every interval and p-value."""
        # With few clusters the robust variance is too small on average, and can be near zero.
        floor = np.diag(self.variance) if self.clusters < FEW_CLUSTERS else 0
        return np.asarray(np.sqrt(np.maximum(np.diag(self.robust_variance), floor)))

    @property
    def p_values(self) -> Floats:
        """Two-sided Wald tests of β = 0, with the shape (terms,)."""
        return np.asarray(
            2 * special.stdtr(self._freedom, -np.abs(self.coef / self.standard_errors))
        )

    def critical_value(self, alpha: float = 0.05) -> float:
        """The standard errors in a 1 − `alpha` margin: normal, or Student's t for few clusters."""
        if self.clusters >= FEW_CLUSTERS:
            return float(special.ndtri(1 - alpha / 2))
        return float(special.stdtrit(self._freedom, 1 - alpha / 2))

    @property
    def _freedom(self) -> float:
        """Student's t where clusters are few, and the normal distribution otherwise."""
        return max(self.clusters - 1, 1) if self.clusters < FEW_CLUSTERS else np.inf

    def interval(self, name: str) -> Interval:
        """The 95% Wald interval of a log hazard ratio."""
        at = self.names.index(name)
        return Interval.normal(self.coef[at], self.standard_errors[at], self.critical_value())

    def hazard_ratio(self, name: str) -> dict[str, float]:
        """The columns hr, hr_low, hr_high and p: exp(β) for one unit of the regressor."""
        p = float(self.p_values[self.names.index(name)])
        return self.interval(name).through(np.exp).named("hr") | {"p": p}

    def wald_p(self, names: Sequence[str]) -> float:
        """The p-value of βᵀV⁻¹β, the robust Wald test that all these coefficients are zero.

        With few clusters it is the smaller of the robust and model-based statistics, against F.
        """
        at = np.flatnonzero(np.isin(self.names, names))
        if len(at) == 1:
            return float(self.p_values[at[0]])
        coef, block = self.coef[at], np.ix_(at, at)
        variances = [self.robust_variance, *[self.variance] * (self.clusters < FEW_CLUSTERS)]
        chisq = min(coef @ np.linalg.pinv(variance[block]) @ coef for variance in variances)
        if self.clusters >= FEW_CLUSTERS:
            return float(special.chdtrc(len(at), chisq))
        return float(special.fdtrc(len(at), self._freedom, chisq / len(at)))

    def coefficient(self, name: str) -> dict[str, float]:
        """The columns coef, se (model-based) and robust_se."""
        at = self.names.index(name)
        return {
            "coef": float(self.coef[at]),
            "se": float(np.sqrt(self.variance[at, at])),
            "robust_se": float(np.sqrt(self.robust_variance[at, at])),
        }


def fit(design: DesignMatrix) -> tuple[CoxEstimate, Likelihood]:
    """Fits the Cox (1972) model h(t) = h₀(t) exp(β·x(t)) by Newton's method, from β = 0.

    It assumes proportional hazards within each stratum, and censoring that says nothing about
    risk given the terms. Ties follow Efron (1977).

    Returns the estimate, and the partial likelihood at it, from which residuals come. Raises
    `NotEstimableError` for too few events, a constant term, collinearity or separation.
    """
    check_enough_events(len(design.risk.dead))
    null = Likelihood(design, np.zeros(len(design.names)))
    best = maximise(partial(Likelihood, design), null, design.labels, gain=1e-15)
    variance = np.linalg.inv(best.information) / np.outer(design.sd, design.sd)
    # One more step needs no pass over the rows, and gives a coefficient near 0 its digits too.
    beta = best.beta + np.linalg.solve(best.information, best.gradient)
    solution = Solution(beta / design.sd, variance, best.loglik)
    return _with_robust_errors(solution, best, null.loglik), best


def at_solution(design: DesignMatrix, solution: Solution) -> tuple[CoxEstimate, Likelihood]:
    """What `fit` returns, for another solver's solution on the same rows."""
    point, null = (Likelihood(design, k * solution.coef * design.sd) for k in (1, 0))
    return _with_robust_errors(solution, point, null.loglik), point


def _with_robust_errors(solution: Solution, point: Likelihood, null_loglik: float) -> CoxEstimate:
    """Adds the sandwich variance V (Σ u uᵀ) V of Lin and Wei (1989).

    V is the solution's variance, and u a cluster's summed score residuals at `point`, which is
    the likelihood at that solution. It assumes only that clusters are independent.
    """
    design, variance = point.design, solution.variance
    cluster = design.cluster
    scores = np.array([sum_by(cluster, term) for term in point.score_residuals()])
    scores *= design.sd[:, None]
    present = np.bincount(design.episode, minlength=len(cluster)) > 0
    return CoxEstimate(
        solution.coef,
        variance,
        solution.loglik,
        names=tuple(design.names),
        robust_variance=variance @ (scores @ scores.T) @ variance,
        null_loglik=null_loglik,
        clusters=int(np.count_nonzero(np.bincount(cluster[present]))),
    )
