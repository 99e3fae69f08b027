"""The effects stage: whether change goes with reoffending, using only what was known at the time.

Grouping people by first-to-last change and comparing them from day 0 would flatter the
improvers, who had to stay offence-free to be reassessed. Every term here varies with time.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reassess.change.indices import CATEGORIES, status_so_far
from reassess.change.real_change import MEAN, SHIFT, calibrate
from reassess.cox.guard_lag import guard_lag
from reassess.engine.evidence import SIGNIFICANCE
from reassess.engine.job import Job, JobResult
from reassess.models.model_frame import ModelFrame
from reassess.models.terms import AnyTerm, Derived
from reassess.stats.cox_estimate import CoxEstimate, fit
from reassess.stats.errors import MIN_EVENTS, NotEstimableError
from reassess_schema.outputs.change.effects import Effect
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.terms import Change, Score

COLUMNS = [
    "term", "hr", "hr_low", "hr_high", "p", "coef", "se", "events_needed", "given",
    "extra_lag_days", "events", "reason", "cause", "observed_coef", "observed_se", "slope",
    "slope_se",
]  # fmt: skip
_FIRST = "first score"


def relate_change(job: Job) -> JobResult:
    frame = job.frame()
    lines = [*true_effects(job, frame), *_category_effects(job, frame)]
    return job.result({"change_effects": pd.DataFrame(lines, columns=COLUMNS)})


def true_effects(job: Job, frame: ModelFrame) -> list[dict[str, Any]]:
    """The rows for a point of true change, and for a point of true difference between people."""
    model = job.frame(guard_lag(job))
    rows: dict[str, dict[str, Any]] = {}
    parts: dict[str, float] = {}
    try:
        _check_scores_change(model, job.scale)
        calibration = calibrate(job, frame, model)
        model, parts = calibration.model, calibration.parts(SHIFT)
        # Differences between people can be measured even where nobody changes.
        between = rows[MEAN] = calibration.true_effect(MEAN)
        within = rows[SHIFT] = calibration.true_effect(SHIFT)
        if between["p"] < SIGNIFICANCE and between["coef"] * job.definition.direction > 0:
            within["events_needed"] = _events_needed(within, between, frame.time.events)
    except NotEstimableError as error:
        rows = dict.fromkeys((SHIFT, MEAN), error.columns) | rows
    return [
        _line(Effect.REAL_CHANGE, model, MEAN) | rows[SHIFT] | parts,
        _line(Effect.BETWEEN, model, SHIFT) | rows[MEAN],
    ]


def _line(term: Effect, frame: ModelFrame, given: str) -> dict[str, Any]:
    """What a row says of its model, whether or not that could be fitted."""
    covariates = [other for other in frame.encoding.terms if not isinstance(other, Derived)]
    return {
        "term": term,
        "given": ", ".join([given, *map(str, covariates)]),
        "extra_lag_days": frame.histories.extra_lag,
        "events": frame.time.events,
        "reason": "",
    }


def _events_needed(within: Mapping[str, float], between: Mapping[str, float], events: int) -> float:
    """The events at which the interval for change would no longer hold both 1 and the ratio
    between people, or NaN if it does not now. Its width falls with their square root.
    """
    if not all(within["hr_low"] <= ratio <= within["hr_high"] for ratio in (1, between["hr"])):
        return np.nan
    width = np.log(within["hr_high"]) - np.log(within["hr_low"])
    # The figure is shared, so it must not give back an exact count of events.
    return float(f"{5 * round(events / 5) * (width / between['coef']) ** 2:.2g}")


def _category_effects(job: Job, frame: ModelFrame) -> list[dict[str, Any]]:
    """The customary test: reliable improvement and deterioration so far, given the first score.

    It decides nothing, since it can find a link where nobody changes.
    """
    terms, at_events = _categories(job), frame.rows.where(frame.rows.event)
    events = {name: int(frame.histories[term].at(at_events).sum()) for name, term in terms.items()}
    rows = dict.fromkeys(terms, NotEstimableError(Cause.TOO_FEW_EVENTS, "too few events").columns)
    try:
        _check_scores_change(frame, job.scale)
        if not job.measurement.sem:
            raise NotEstimableError(Cause.UNKNOWN_ERROR, "rater noise is not known")
        # A category with no events has no ratio. It joins the unchanged, and the other goes on.
        if asked := {name: term for name, term in terms.items() if events[name]}:
            named: dict[AnyTerm, str] = {term: term.name for term in asked.values()}
            model = frame.with_leading(named | {Score("first", job.scale): _FIRST})
            estimate, _ = fit(model.design())
            for name, term in asked.items():
                rows[name] = {**_hazard_ratio(estimate, model.encoding.name(term), events[name])}
    except NotEstimableError as error:
        rows = dict.fromkeys(terms, error.columns)
    return [_line(name, frame, _FIRST) | {"events": events[name]} | rows[name] for name in terms]


def _categories(job: Job) -> dict[Effect, Derived]:
    category = np.full(len(job.cohort.scores[job.scale]), CATEGORIES.index("unchanged"))
    if error := job.measurement.label_error:
        category = status_so_far(job.cohort, job.scale, error)[1]
    return {
        term: Derived(f"{term} category", job.scale, 1.0 * (category == CATEGORIES.index(term)))
        for term in (Effect.IMPROVED, Effect.DETERIORATED)
    }


def _check_scores_change(frame: ModelFrame, scale: str) -> None:
    if not frame.histories.scratch()[Change(scale)].at(frame.rows).any():
        raise NotEstimableError(Cause.NO_VARIATION, "no score changed during time at risk")


def _hazard_ratio(estimate: CoxEstimate, name: str, events: int) -> dict[str, float]:
    # A category of one or two people fits them exactly, and its robust variance is then near zero.
    if events < MIN_EVENTS:
        wider = np.maximum(estimate.robust_variance, estimate.variance)
        estimate = replace(estimate, robust_variance=wider)
    at = estimate.names.index(name)
    logs = {"coef": estimate.coef[at], "se": estimate.standard_errors[at]}
    return estimate.hazard_ratio(name) | logs
