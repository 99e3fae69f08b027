"""Fits a model one term at a time, and says what each term adds."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import is_binary
from reassess.cox.rules.coefficients import describe
from reassess.cox.rules.ranking import with_criteria
from reassess.models.cox import CoxFit, TimeVaryingCox
from reassess.models.encoding import Encoding, Feature
from reassess.models.model_frame import ModelFrame
from reassess.stats.accuracy import Metric
from reassess.stats.cox_estimate import CoxEstimate
from reassess.stats.errors import NotEstimableError, check_enough_events, result_or_error
from reassess.stats.inference import likelihood_ratio_test
from reassess.threads import in_threads
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.terms import After, During, Score, Term


@dataclass(frozen=True)
class Step:
    """What is kept of one fit once its rows have been let go."""

    fit: CoxFit
    of_term: dict[str, object]
    without: CoxFit | None
    """Where the term brings an indicator of missing values, the fit that has only the indicator."""


def fit_steps(
    frame: ModelFrame, terms: tuple[Term, ...]
) -> tuple[pd.DataFrame, TimeVaryingCox | None]:
    """A line for each step, and the last step's model if it could be fitted."""

    def attempt(size: int) -> Step | NotEstimableError:
        return result_or_error(lambda: _fit(frame.with_terms(terms[:size]), terms[size - 1]))

    steps = in_threads(attempt, range(1, len(terms) + 1))
    lines, before = [], None
    for number, (term, step) in enumerate(zip(terms, steps, strict=True), 1):
        line = {"step": number, "term": str(term), "k": np.nan, "loglik": np.nan} | _subject(term)
        if isinstance(step, Step):
            line, before = line | _figures(step.fit, step.without or before), step.fit
            line |= step.of_term
        else:
            line |= step.columns
        lines.append(line)
    rows = frame.rows
    table = pd.DataFrame(lines).assign(
        **frame.sizes,
        episodes=int(frame.time.analysed.sum()),
        reoffended=frame.cohort.count_people(rows.episode[rows.event]),
    )
    return with_criteria(table), steps[-1].fit.model if isinstance(steps[-1], Step) else None


def _fit(frame: ModelFrame, term: Term) -> Step:
    check_enough_events(frame.time.events)
    if not frame.encoding.features:
        raise NotEstimableError(Cause.NO_VARIATION, _nothing_to_add(term))
    fit = CoxFit.of(frame)
    return Step(fit, _of_term(frame, term, fit.estimate), _without(frame, term))


def _without(frame: ModelFrame, term: Term) -> CoxFit | None:
    """Who goes unscored may predict well, and that is no merit of the scale."""
    kept = tuple(f for f in frame.encoding.features if f.term != term or f.is_indicator)
    if not any(feature.term == term for feature in kept):
        return None
    return CoxFit.of(replace(frame, encoding=Encoding(kept)))


def _nothing_to_add(term: Term) -> str:
    return f"{term} does not vary, or has no events on one side"


def _subject(term: Term) -> dict[str, object]:
    return {
        "of_scale": term.scale if isinstance(term, Score) and term.part is None else "",
        "of_period": term.period if isinstance(term, During | After) else "",
    }


def _of_term(frame: ModelFrame, term: Term, estimate: CoxEstimate) -> dict[str, object]:
    features = [f for f in frame.encoding.features if f.term == term and not f.is_indicator]
    if not features:
        return {"reason": _nothing_to_add(term), "cause": Cause.NO_VARIATION}
    test = {"p": estimate.wald_p([feature.name for feature in features])}
    # Of a rule's two terms the first is the score. Other terms with several have no one ratio.
    if len(features) > 1 and not isinstance(term, Score):
        return {**test}
    feature, support = features[0], describe(frame, features[0])
    return {
        **estimate.coefficient(feature.name),
        **estimate.hazard_ratio(feature.name),
        **test,
        **_per_sd(frame, feature, estimate),
        **{key: support[key] for key in ("fewest_people", "fewest_events")},
    }


def _per_sd(frame: ModelFrame, feature: Feature, estimate: CoxEstimate) -> dict[str, float]:
    """Over the days on which the term has a value. One of only two values has no use for an SD."""
    histories, rows = frame.histories, frame.rows
    known = np.all([histories.has_value(c.variable, rows) for c in feature.codings], axis=0)
    values, days = feature.regressor(histories, rows).on()[known], (rows.stop - rows.start)[known]
    if is_binary(values):
        return {}
    weights = days / days.sum(dtype=np.int64)
    sd = float(np.sqrt(weights @ (values - weights @ values) ** 2))
    ratio = estimate.interval(feature.name).through(lambda coef: np.exp(coef * sd))
    return {"sd": sd, **ratio.named("hr_per_sd")}


def _figures(fit: CoxFit, base: CoxFit | None) -> dict[str, object]:
    """The likelihood-ratio test of the new term, and its gain in C.

    Both are against `base`: the last step that could be fitted, with any indicator that the new
    term brings. With no base, every pair is a tie. The test assumes independent events.
    """
    estimate, c = fit.estimate, fit.concordance
    loglik, size, base_c = estimate.null_loglik, 0, Metric(0.5, np.zeros_like(c.influence))
    if base:
        loglik, size, base_c = base.estimate.loglik, len(base.estimate.coef), base.concordance
    freedom = len(estimate.coef) - size
    chisq, p = likelihood_ratio_test(estimate.loglik, loglik, freedom)
    return {
        "k": len(estimate.coef),
        "loglik": estimate.loglik,
        **c.share_interval().named("concordance"),
        "concordance_se": c.se,
        **(c - base_c).interval().named("gain"),
        "lr_chisq": chisq,
        "lr_df": freedom,
        "lr_p": p,
    }
