"""Fits a model one term at a time, and says what each term adds."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from reassess.cox.rules.coefficients import describe
from reassess.cox.rules.ranking import with_criteria
from reassess.models.cox import CoxFit, TimeVaryingCox
from reassess.models.encoding import Encoding, Feature
from reassess.models.model_frame import ModelFrame
from reassess.stats.accuracy import Metric
from reassess.stats.cox_estimate import Estimate
from reassess.stats.errors import NotEstimableError, check_enough_events
from reassess.threads import in_threads
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.terms import After, During, Score, Term


@dataclass(frozen=True)
class Step:
    """What is kept of one fit once its rows have been let go."""

    estimate: Estimate
    concordance: Metric
    model: TimeVaryingCox
    of_term: dict[str, object]
    without: tuple[Estimate, Metric] | None
    """Where the term brings an indicator of missing values, the fit that has only the indicator."""


def fit_steps(
    frame: ModelFrame, terms: tuple[Term, ...]
) -> tuple[pd.DataFrame, TimeVaryingCox | None]:
    """A line for each step, and the last step's model if it could be fitted."""

    def attempt(size: int) -> Step | NotEstimableError:
        try:
            return _fit(frame.with_terms(terms[:size]), terms[size - 1])
        except NotEstimableError as error:
            return NotEstimableError(*error.args)  # without the traceback, which holds the rows

    steps = in_threads(attempt, range(1, len(terms) + 1))
    lines, before = [], None
    for number, (term, step) in enumerate(zip(terms, steps, strict=True), 1):
        line = {"step": number, "term": str(term), "k": np.nan, "loglik": np.nan} | _subject(term)
        if isinstance(step, Step):
            line, before = line | _figures(step, before) | step.of_term, step
        else:
            line |= {"reason": str(step), "cause": step.cause}
        lines.append(line)
    rows = frame.rows
    table = pd.DataFrame(lines).assign(
        people=frame.people,
        events=frame.time.events,
        episodes=int(frame.time.analysed.sum()),
        reoffended=frame.cohort.count_people(rows.episode[rows.event]),
    )
    return with_criteria(table), steps[-1].model if isinstance(steps[-1], Step) else None


def _fit(frame: ModelFrame, term: Term) -> Step:
    check_enough_events(frame.time.events)
    if not frame.encoding.features:
        raise NotEstimableError(Cause.NO_VARIATION, _nothing_to_add(term))
    done = CoxFit.of(frame.design())
    model = TimeVaryingCox().fit_frame(frame, done)
    of_term = _of_term(frame, term, done.estimate)
    return Step(done.estimate, done.concordance, model, of_term, _without(frame, term))


def _without(frame: ModelFrame, term: Term) -> tuple[Estimate, Metric] | None:
    """Who goes unscored may predict well, and that is no merit of the scale."""
    kept = tuple(f for f in frame.encoding.features if f.term != term or f.is_indicator)
    if not any(feature.term == term for feature in kept):
        return None
    done = CoxFit.of(replace(frame, encoding=Encoding(kept)).design())
    return done.estimate, done.concordance


def _nothing_to_add(term: Term) -> str:
    return f"{term} does not vary, or has no events on one side"


def _subject(term: Term) -> dict[str, object]:
    return {
        "of_scale": term.scale if isinstance(term, Score) and term.part is None else "",
        "of_period": term.period if isinstance(term, During | After) else "",
    }


def _of_term(frame: ModelFrame, term: Term, estimate: Estimate) -> dict[str, object]:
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


def _per_sd(frame: ModelFrame, feature: Feature, estimate: Estimate) -> dict[str, float]:
    """Over the days on which the term has a value. One of only two values has no use for an SD."""
    histories, rows = frame.histories, frame.rows
    known = np.all([histories.has_value(c.variable, rows) for c in feature.codings], axis=0)
    values, days = feature.regressor(histories, rows).on()[known], (rows.stop - rows.start)[known]
    if ((values == values.min()) | (values == values.max())).all():
        return {}
    weights = days / days.sum(dtype=np.int64)
    sd = float(np.sqrt(weights @ (values - weights @ values) ** 2))
    ratio = estimate.interval(feature.name).through(lambda coef: np.exp(coef * sd))
    return {"sd": sd, **ratio.named("hr_per_sd")}


def _figures(step: Step, before: Step | None) -> dict[str, object]:
    """The likelihood-ratio test of the new term, 2(ℓ₁ − ℓ₀) against χ², and its gain in C.

    Both are against `before`, the last step that could be fitted, with any indicator that the new
    term brings. With neither, every pair is a tie. The test assumes independent events.
    """
    estimate, c = step.estimate, step.concordance
    loglik, size, base_c = estimate.null_loglik, 0, Metric(0.5, np.zeros_like(c.influence))
    if base := step.without or (before and (before.estimate, before.concordance)):
        loglik, size, base_c = base[0].loglik, len(base[0].coef), base[1]
    chisq, freedom = max(2 * (estimate.loglik - loglik), 0), len(estimate.coef) - size
    gain = c - base_c
    return {
        "k": len(estimate.coef),
        "loglik": estimate.loglik,
        **c.share_interval().named("concordance"),
        "concordance_se": c.se,
        **gain.interval().named("gain"),
        "lr_chisq": chisq,
        "lr_df": freedom,
        "lr_p": special.chdtrc(freedom, chisq) if freedom > 0 else np.nan,
    }
