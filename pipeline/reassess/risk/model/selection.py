"""Chooses a risk model's terms. It leaves the plain form only for one that is clearly better."""

from collections.abc import Iterator, Sequence

import numpy as np

from reassess.cohort import Cohort
from reassess.risk.model.fitting import Training
from reassess.risk.model.risk_model import LEADING
from reassess.risk.model.sample import RiskSample
from reassess.stats.poisson import Poisson
from reassess_schema.study.terms import (
    Product,
    Score,
    Spline,
    Term,
    Trait,
    factors,
    filtered_scales,
    scales_in,
)

_CLEARLY_BETTER = 3
"""In log-likelihood, which is 6 BIC points."""
_CLEARLY_CURVED = 6
"""In log-likelihood. With a spline's two further coefficients, that is p = 0.0025."""
_WORTH_A_SPLINE = 4
"""A score test's chi-square for a squared term."""


def risk_terms(cohort: Cohort) -> list[Term]:
    """A scale that the study gives no term for enters by its recent mean, or if static its
    latest."""
    analysis = cohort.study.analysis
    given = [cohort.terms[text] for text in analysis.risk_terms or analysis.covariates]
    # A filtered score needs a drift model, which a saved model does not carry.
    terms = [term for term in given if not filtered_scales([term])]
    terms += [Score("weighted", scale) for scale in sorted(filtered_scales(given))]
    if analysis.risk_terms is None:
        covered = {term.scale for term in terms if isinstance(term, Score) and term.part is None}
        terms += map(Trait, analysis.strata)
        terms += [
            Score("latest" if scale.static else "weighted", name)
            for name, scale in cohort.study.scales.items()
            if name not in covered
        ]
    named = (
        t
        for t in terms
        if not any(isinstance(f, Trait) and cohort.names_raters(f.name) for f in factors(t))
    )
    return list(dict.fromkeys(named))


def scales_of(terms: Sequence[Term]) -> list[str]:
    return list(dict.fromkeys(scale for term in terms for scale in scales_in(term)))


def choose_terms(sample: RiskSample, terms: Sequence[Term]) -> tuple[Training, list[Term]]:
    """A scale's latest score may replace its recent mean, and a curve a straight line.

    A study's own `risk_terms` stay as they are, and so do the rules in its covariates.
    """
    chosen, best = list(terms), Training.of(sample, terms)
    if sample.cohort.study.analysis.risk_terms is None:
        for rivals, margin in ((_latest_scores, _CLEARLY_BETTER), (_curves, _CLEARLY_CURVED)):
            for at, term in list(rivals(best, chosen)):
                other = [*chosen[:at], term, *chosen[at + 1 :]]
                rival = best.with_terms(other)
                if rival.fitted.loglik - best.fitted.loglik > margin * best.overlap:
                    chosen, best = other, rival
    return best.at_todays_rate(), chosen


def _latest_scores(training: Training, terms: Sequence[Term]) -> Iterator[tuple[int, Term]]:
    given = training.sample.cohort.terms.values()
    for at, term in enumerate(terms):
        if isinstance(term, Score) and term.rule == "weighted" and term not in given:
            yield at, Score("latest", term.scale)


def _curves(training: Training, terms: Sequence[Term]) -> Iterator[tuple[int, Term]]:
    """Most numbers show no sign of a curve, and a score test spares them a fit."""
    rows = {
        column.factors[0].term: row
        for row, column in enumerate(training.draft.inputs, LEADING)
        if len(column.factors) == 1 and column.factors[0].coding == "number"
    }
    for at, term in enumerate(terms):
        if isinstance(term, Product | Spline) or str(term) not in rows:
            continue
        if _bend(training, training.fitted, rows[str(term)]) > _WORTH_A_SPLINE:
            yield at, Spline(term)


def _bend(training: Training, fit: Poisson, row: int) -> float:
    """Rao's score statistic for adding this column's square."""
    mean, square = training.exposure * np.exp(fit.coef @ training.x), training.x[row] ** 2
    shared, whole = training.x @ (mean * square), mean @ square**2
    explained = np.linalg.solve(fit.information, shared)
    score = (square - explained @ training.x) @ (training.events - mean)
    return float(score**2 / max(whole - shared @ explained, 1e-9 * whole) / training.overlap)
