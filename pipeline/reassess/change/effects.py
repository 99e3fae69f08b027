"""The effects stage: whether change goes with reoffending, using only what was known at the time.

Grouping people by first-to-last change and comparing them from day 0 would flatter the
improvers, who had to stay offence-free to be reassessed. Every term here varies with time.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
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
from reassess.threads import in_threads
from reassess_schema.outputs.change.effects import Effect
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.terms import Change, Score

COLUMNS = [
    "term", "hr", "hr_low", "hr_high", "p", "coef", "se", "events_needed", "given",
    "extra_lag_days", "events", "reason", "cause",
]  # fmt: skip

_NO_CHANGE = NotEstimableError(Cause.NO_VARIATION, "no score changed during time at risk")
_NO_SEM = NotEstimableError(Cause.UNKNOWN_ERROR, "rater noise is not known")
_NO_EVENTS = NotEstimableError(Cause.TOO_FEW_EVENTS, "too few events")


@dataclass(frozen=True)
class EffectModel:
    """One Cox model of scores as they are recorded, with the study's covariates."""

    frame: ModelFrame
    asked: Mapping[str, AnyTerm]
    """The terms to report, by their names in the table."""
    given: Sequence[AnyTerm] = ()
    impossible: NotEstimableError | None = None


def relate_change(job: Job) -> JobResult:
    frame = job.frame()
    recorded = [line for lines in in_threads(_fit, [*_as_recorded(job, frame)]) for line in lines]
    table = pd.DataFrame([*true_effects(job, frame), *recorded], columns=COLUMNS)
    return job.result({"change_effects": table})


def true_effects(job: Job, frame: ModelFrame) -> list[dict[str, Any]]:
    """The rows for a point of true change, and for a point of true difference between people."""
    model = job.frame(guard_lag(job))
    rows: dict[str, dict[str, Any]] = {}
    try:
        if still := _if_still(model, Change(job.scale)):
            raise still
        calibration = calibrate(job, frame, model)
        model = calibration.model
        # Differences between people can be measured even where nobody changes.
        between = rows[MEAN] = calibration.true_effect(MEAN)
        within = rows[SHIFT] = calibration.true_effect(SHIFT)
        if between["p"] < SIGNIFICANCE and between["coef"] * job.definition.direction > 0:
            within["events_needed"] = _events_needed(within, between, frame.time.events)
    except NotEstimableError as error:
        rows = dict.fromkeys((SHIFT, MEAN), error.columns) | rows
    return [
        {"term": term, "reason": "", "events": model.time.events, **rows[own]}
        | {"given": ", ".join([other, *map(str, frame.encoding.terms)])}
        | {"extra_lag_days": model.histories.extra_lag}
        for term, own, other in ((Effect.REAL_CHANGE, SHIFT, MEAN), (Effect.BETWEEN, MEAN, SHIFT))
    ]


def _events_needed(within: Mapping[str, float], between: Mapping[str, float], events: int) -> float:
    """The events at which the interval for change would no longer hold both 1 and the ratio
    between people, or NaN if it does not now. Its width falls with their square root.
    """
    if not all(within["hr_low"] <= ratio <= within["hr_high"] for ratio in (1, between["hr"])):
        return np.nan
    width = np.log(within["hr_high"]) - np.log(within["hr_low"])
    # The figure is shared, so it must not give back an exact count of events.
    return float(f"{5 * round(events / 5) * (width / between['coef']) ** 2:.2g}")


def _as_recorded(job: Job, frame: ModelFrame) -> Iterator[EffectModel]:
    """The customary tests. They decide nothing, since they can find a link where nobody changes."""
    first, latest, mean = (Score(rule, job.scale) for rule in ("first", "latest", "cumulative"))
    change = Change(job.scale)
    still = _if_still(frame, change)
    why_not = still or (None if job.measurement.sem else _NO_SEM)
    yield EffectModel(frame, _reliable_change(job), [first], why_not)
    if job.cohort.study.analysis.details:
        yield EffectModel(frame, {Effect.GIVEN_FIRST: change}, [first], still)
        yield EffectModel(frame, {Effect.GIVEN_LATEST: change}, [latest], still)
        yield EffectModel(frame, {Effect.GIVEN_MEAN: change}, [mean], still)
        yield EffectModel(frame, {Effect.LATEST: latest})


def _reliable_change(job: Job) -> dict[str, AnyTerm]:
    category = np.full(len(job.cohort.scores[job.scale]), CATEGORIES.index("unchanged"))
    if error := job.measurement.label_error:
        category = status_so_far(job.cohort, job.scale, error)[1]
    return {
        term: Derived(f"{term} category", job.scale, 1.0 * (category == CATEGORIES.index(term)))
        for term in (Effect.IMPROVED, Effect.DETERIORATED)
    }


def _if_still(frame: ModelFrame, change: Change) -> NotEstimableError | None:
    return None if frame.histories.scratch()[change].at(frame.rows).any() else _NO_CHANGE


def _fit(spec: EffectModel) -> list[dict[str, object]]:
    frame = spec.frame
    events = {name: _events(frame, term) for name, term in spec.asked.items()}
    # A category with no events has no ratio. It then joins the unchanged, and the other goes on.
    failures = {n: spec.impossible or (None if e else _NO_EVENTS) for n, e in events.items()}
    asked = {name: term for name, term in spec.asked.items() if not failures[name]}
    ratios = {}
    try:
        if asked:
            model = frame.with_leading({t: _in_words(t) for t in [*asked.values(), *spec.given]})
            estimate, _ = fit(model.design())
            ratios = {
                name: _hazard_ratio(estimate, model.encoding.name(term), events[name])
                for name, term in asked.items()
            }
    except NotEstimableError as error:
        failures |= dict.fromkeys(asked, error)
    given = ", ".join([*map(_in_words, spec.given), *map(str, frame.encoding.terms)])
    return [
        {"term": name, "given": given, "events": events[name], "reason": str(failure or "")}
        | {"cause": failure and failure.cause, **ratios.get(name, {})}
        | {"extra_lag_days": frame.histories.extra_lag}
        for name, failure in failures.items()
    ]


def _events(frame: ModelFrame, term: AnyTerm) -> int:
    """The events that a term's ratio rests on: all of them, or those at which it is not zero."""
    if not isinstance(term, Derived):
        return frame.time.events
    return int(np.count_nonzero(frame.histories.scratch()[term].at(frame.rows)[frame.rows.event]))


def _in_words(term: AnyTerm) -> str:
    if isinstance(term, Score):
        return MEAN if term.rule == "cumulative" else f"{term.rule} score"
    return "change" if isinstance(term, Change) else str(term)


def _hazard_ratio(estimate: CoxEstimate, name: str, events: int) -> dict[str, float]:
    # A category of one or two people fits them exactly, and its robust variance is then near zero.
    if events < MIN_EVENTS:
        wider = np.maximum(estimate.robust_variance, estimate.variance)
        estimate = replace(estimate, robust_variance=wider)
    at = estimate.names.index(name)
    logs = {"coef": estimate.coef[at], "se": estimate.standard_errors[at]}
    return estimate.hazard_ratio(name) | logs
