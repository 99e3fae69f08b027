"""Newton–Raphson maximisation, with the checks that say why a model cannot be fitted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from reassess.arrays import Floats, Mask
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.reasons import Cause


@dataclass(frozen=True)
class TermLabel:
    """How a failure names a term. It is shared, so it names a column and never a category."""

    text: str
    if_separated: str = ""
    """What to add where this term splits those with events from those without."""


class Evaluation(Protocol):
    """A log-likelihood and its first two derivatives, at one value of the coefficients."""

    @property
    def beta(self) -> Floats: ...
    @property
    def loglik(self) -> float: ...
    @property
    def gradient(self) -> Floats: ...
    @property
    def information(self) -> Floats: ...


E = TypeVar("E", bound=Evaluation)


def maximise(
    evaluate: Callable[[Floats], E], start: E, labels: Sequence[TermLabel], gain: float
) -> E:
    """The maximum of a concave log-likelihood, whose terms have been standardised.

    Each step adds I⁻¹g to the coefficients, for the gradient g and the information I, and is halved
    while it goes downhill. It stops when g′I⁻¹g, about twice what is left to gain, is below `gain`.
    `start` is `evaluate` at the first guess, and `labels` has an entry for each term.

    Raises `NotEstimableError` for a constant term, collinearity, separation or no convergence.
    """
    _check_identified(start.information, labels)
    point, whiten = start, np.linalg.inv(np.linalg.cholesky(start.information))
    for _ in range(60):
        step = np.linalg.solve(point.information, point.gradient)
        if step @ point.gradient < gain:
            return point
        point = _uphill(evaluate, point, step)
        # Where a term splits the outcomes, its information drains away as it runs off.
        shares, directions = np.linalg.eigh(whiten @ point.information @ whiten.T)
        if shares[0] < 1e-8:
            culprit = labels[int(np.argmax(np.abs(directions[:, 0] @ whiten)))]
            why = f"separation: {culprit.text} splits those with events from those without"
            raise NotEstimableError(Cause.SEPARATION, why + culprit.if_separated)
    raise NotEstimableError(Cause.NO_CONVERGENCE, "the fit did not converge")


def _uphill(evaluate: Callable[[Floats], E], point: E, step: Floats) -> E:
    for halvings in range(40):
        with np.errstate(all="ignore"):
            trial = evaluate(point.beta + step / 2**halvings)
        rose = trial.loglik >= point.loglik - 1e-11 * abs(point.loglik)
        if rose and np.isfinite(trial.loglik) and np.isfinite(trial.information).all():
            return trial
    raise NotEstimableError(Cause.NO_CONVERGENCE, "the fit did not converge")


def _check_identified(information: Floats, labels: Sequence[TermLabel]) -> None:
    names, spread = [label.text for label in labels], np.diag(information)
    if (flat := spread < 1e-8).any():
        raise NotEstimableError(
            Cause.NO_VARIATION, f"{names[int(np.argmax(flat))]} is constant among those at risk"
        )
    sizes, directions = np.linalg.eigh(information / np.sqrt(np.outer(spread, spread)))
    if sizes[0] < 1e-9:
        tied = dict.fromkeys(names[int(i)] for i in np.flatnonzero(np.abs(directions[:, 0]) > 0.01))
        raise NotEstimableError(
            Cause.COLLINEARITY, f"collinearity: {' and '.join(tied)} carry the same information"
        )


def aliased(information: Floats, optional: Mask) -> Mask:
    """Which of the optional terms add nothing to the other terms and the optional ones before.

    `information` has the shape (terms, terms), for standardised terms.
    """
    kept = ~optional
    for term in np.flatnonzero(optional):
        shared = information[kept, term]
        explained = shared @ np.linalg.lstsq(information[np.ix_(kept, kept)], shared)[0]
        kept[term] = information[term, term] - explained > 1e-8 * max(information[term, term], 1)
    return ~kept
