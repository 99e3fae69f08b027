"""Chooses a risk model's terms. It leaves the plain form only for one that is clearly better."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reassess.arrays import NEVER
from reassess.cohort import Cohort
from reassess.models.terms import variables
from reassess.risk.model.fitting import Training
from reassess.risk.model.risk_model import LEADING
from reassess.risk.model.sample import RiskSample
from reassess.stats.glm import GlmFit
from reassess_schema.study.terms import (
    Product,
    Score,
    Simple,
    Spline,
    Term,
    Trait,
    factors,
    scales_in,
)

_CLEARLY_CURVED = 6
"""In log-likelihood. With a spline's two further coefficients, that is p = 0.0025."""
_WORTH_A_SPLINE = 4
"""A score test's chi-square for a squared term."""


def risk_terms(cohort: Cohort, advised: Callable[[str], str]) -> list[Term]:
    """The study's `risk_terms`, or else its covariates, its strata and every scale in use.

    A dynamic scale enters by its advised rule, unless `risk_terms` names a rule for it.
    """
    study, analysis = cohort.study, cohort.study.analysis

    def follow_advice(factor: Simple) -> Simple:
        if not isinstance(factor, Score) or factor.part or factor.scale not in study.dynamic_scales:
            return factor
        named = analysis.risk_terms is not None and not factor.bare
        return factor if named else Score(advised(factor.scale), factor.scale)

    given = (cohort.terms[text] for text in analysis.risk_terms or analysis.covariates)
    terms = [_with_factors(term, follow_advice) for term in given]
    if analysis.risk_terms is None:
        terms = [term for term in terms if cohort.retired.keys().isdisjoint(scales_in(term))]
        alone = (factors(term)[0] for term in terms if not isinstance(term, Product))
        covered = {term.scale for term in alone if isinstance(term, Score) and term.part is None}
        terms += map(Trait, analysis.strata)
        terms += [
            Score(advised(scale), scale) for scale in cohort.scales_in_use if scale not in covered
        ]
    named = (
        t
        for t in terms
        if not any(isinstance(f, Trait) and cohort.names_raters(f.name) for f in factors(t))
    )
    return list(dict.fromkeys(named))


def _with_factors(term: Term, change: Callable[[Simple], Simple]) -> Term:
    def changed(part: Simple | Spline) -> Simple | Spline:
        return Spline(change(part.of), part.freedom) if isinstance(part, Spline) else change(part)

    return (
        Product(tuple(map(changed, term.factors))) if isinstance(term, Product) else changed(term)
    )


def scales_of(terms: Sequence[Term]) -> list[str]:
    return list(dict.fromkeys(scale for term in terms for scale in scales_in(term)))


def choose_terms(
    sample: RiskSample, terms: Sequence[Term], longest: int = NEVER
) -> tuple[Training, list[Term]]:
    """A curve may replace a straight line, unless the study gives its own `risk_terms`."""
    chosen, best = list(terms), Training.of(sample, terms, longest)
    if sample.cohort.study.analysis.risk_terms is None:
        for at, term in list(_curves(best, chosen)):
            other = [*chosen[:at], term, *chosen[at + 1 :]]
            rival = best.with_terms(other)
            if rival.fitted.loglik - best.fitted.loglik > _CLEARLY_CURVED * best.seen.overlap:
                chosen, best = other, rival
    return best.at_todays_rate(), chosen


def _curves(training: Training, terms: Sequence[Term]) -> Iterator[tuple[int, Term]]:
    """Most numbers show no sign of a curve, and a score test spares them a fit."""
    rows = {
        column.factors[0].term: row
        for row, column in enumerate(training.draft.inputs, LEADING)
        if len(column.factors) == 1 and column.factors[0].coding == "number"
    }
    for at, term in enumerate(terms):
        # A spline has one variable, so it would lose the second term of a rule that has one.
        if isinstance(term, Product | Spline) or len(variables(term)) > 1 or str(term) not in rows:
            continue
        if _bend(training, training.fitted, rows[str(term)]) > _WORTH_A_SPLINE:
            yield at, Spline(term)


def _bend(training: Training, fit: GlmFit, row: int) -> float:
    """Rao's score statistic for adding this column's square."""
    mean, square = training.seen.exposure * np.exp(fit.coef @ training.x), training.x[row] ** 2
    shared, whole = training.x @ (mean * square), mean @ square**2
    explained = np.linalg.solve(fit.information, shared)
    score = (square - explained @ training.x) @ (training.events - mean)
    return float(score**2 / max(whole - shared @ explained, 1e-9 * whole) / training.seen.overlap)
