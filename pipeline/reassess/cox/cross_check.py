"""Refits the lead model with stock lifelines and statsmodels, and stops a run if they disagree."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.cox.rules.fits import solve, with_rule
from reassess.engine.job import Job, JobResult, Note
from reassess.models.encoding import Encoding
from reassess.models.library_fits import fit_lifelines, fit_statsmodels
from reassess.models.model_frame import ModelFrame
from reassess.stats.cox_estimate import CoxEstimate, Solution
from reassess.stats.errors import NotEstimableError
from reassess_schema.errors import CrossCheckError
from reassess_schema.outputs.reasons import Topic

_MOST_ROWS, _MOST_EVENT_DAYS = 30_000, 1_000
"""The libraries take about a second at this size, and their time grows with the product."""
_SAMPLED = 0.3
"""The share of that size which a sample has. A fault in the sums shows in a sample of any size."""
_FEWEST_EVENTS = 100
_TOLERANCE = 1e-4
"""In standard errors for a coefficient or its error, and in points for the log-likelihood."""
_WIDEST_FOR_PHREG = 18
"""The range of log risks past which PHReg, whose risk sets subtract, has too few digits left."""


def cross_check(job: Job) -> JobResult:
    """The lead model is the advised rule's, for the first scale and outcome that have one."""
    fitted = job.earlier.estimates
    in_use_first = sorted(fitted, key=lambda key: key[0] in job.cohort.retired)
    lead = next((key for key in in_use_first if key[2] == job.advised(key[0])), None)
    if lead is None:
        return job.result()
    scale, outcome, rule = lead
    job = replace(job, scale=scale, outcome=outcome)
    whole = with_rule(job.frame(), scale, rule)
    sample = _sample(whole)
    try:
        frame, ours = (whole, fitted[lead]) if sample is whole else _fit_sample(sample)
    except NotEstimableError as error:
        note = f"The sample for the cross-check could not be fitted: {error}."
        return job.result(notes=[Note(Topic.MODELS, note, error.cause)])
    table = pd.DataFrame(
        {"library": library, **_figures(theirs), **_figures(ours, "our_")}
        for library, theirs in _agreed(frame, ours).items()
    )
    table = table.assign(rule=rule, sampled=sample is not whole, **frame.sizes)
    return job.result({"cross_check": table})


def _sample(frame: ModelFrame) -> ModelFrame:
    """Seeded episodes. Where events are rare, those that have one are more likely to be drawn."""
    rows = frame.rows
    share = min(_MOST_ROWS / len(rows), _MOST_EVENT_DAYS / len(np.unique(rows.stop[rows.event])))
    if share >= 1:
        return frame
    share *= _SAMPLED
    chance = np.full(len(frame.cohort), share)
    chance[rows.episode[rows.event]] = max(share, _FEWEST_EVENTS / frame.time.events)
    drawn = np.random.default_rng(frame.cohort.study.analysis.seed).random(len(chance)) < chance
    time = replace(frame.time, rows=rows.where(drawn[rows.episode]))
    return ModelFrame(frame.histories, time, frame.encoding)


def _fit_sample(sample: ModelFrame) -> tuple[ModelFrame, CoxEstimate]:
    """A rare category can lose all its events in a sample. The score is then checked alone."""
    with suppress(NotEstimableError):
        return sample, solve(sample).estimate
    alone = replace(sample, encoding=Encoding(sample.encoding.features[:1]))
    return alone, solve(alone).estimate


def _agreed(frame: ModelFrame, ours: Solution) -> dict[str, Solution]:
    """Each library's solution. Raises unless every one is the same as ours."""
    libraries = {"lifelines": fit_lifelines}
    if np.ptp(ours.coef @ frame.encoding.matrix(frame.histories, frame.rows)) < _WIDEST_FOR_PHREG:
        libraries["statsmodels"] = fit_statsmodels
    solutions = {}
    for library, fit in libraries.items():
        with suppress(NotEstimableError):
            solutions[library] = fit(frame, ours.coef)
        if library not in solutions or not _same(solutions[library], ours):
            raise CrossCheckError(
                f"The cross-check failed: {library} does not give the same Cox model as reassess, "
                "so nothing was written. This is a fault in the software, not in your data: please "
                'report it. With solver = "lifelines" under [analysis], lifelines fits the rules.'
            )
    return solutions


def _same(theirs: Solution, ours: Solution) -> bool:
    their_se, our_se = (np.sqrt(np.diag(each.variance)) for each in (theirs, ours))
    gaps = [*(theirs.coef - ours.coef) / their_se, *(1 - our_se / their_se)]
    return bool((np.abs([*gaps, theirs.loglik - ours.loglik]) < _TOLERANCE).all())


def _figures(solution: Solution, prefix: str = "") -> dict[str, float]:
    aic = 2 * len(solution.coef) - 2 * solution.loglik
    figures = {"coef": float(solution.coef[0]), "loglik": solution.loglik, "aic": aic}
    return {prefix + name: value for name, value in figures.items()}
