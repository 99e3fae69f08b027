"""The effects stage: whether change goes with reoffending, using only what was known at the time.

Grouping people by first-to-last change and comparing them from day 0 would flatter the
improvers, who had to stay offence-free to be reassessed. Every term here varies with time.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import Floats, run_starts
from reassess.change.indices import CATEGORIES, status_so_far
from reassess.cohort import Scores
from reassess.cox.guard_lag import guard_lag
from reassess.engine.job import Job, JobResult
from reassess.models.model_frame import ModelFrame
from reassess.models.terms import AnyTerm, Derived
from reassess.person_time import rules
from reassess.stats.cox_estimate import CoxEstimate, fit
from reassess.stats.errors import MIN_EVENTS, NotEstimableError
from reassess.threads import in_threads
from reassess_schema.outputs.change.effects import Effect
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.terms import Change, Score

COLUMNS = [
    "term", "hr", "hr_low", "hr_high", "p", "given", "extra_lag_days", "events", "reason", "cause",
]  # fmt: skip

_NO_CHANGE = NotEstimableError(Cause.NO_VARIATION, "no score changed during time at risk")
_NO_LATER_CHANGE = NotEstimableError(
    Cause.NO_VARIATION, "no score changed after a second assessment, during time at risk"
)
_NO_SEM = NotEstimableError(Cause.UNKNOWN_ERROR, "rater noise is not known")
_NO_EVENTS = NotEstimableError(Cause.TOO_FEW_EVENTS, "too few events")


@dataclass(frozen=True)
class EffectModel:
    """One Cox model, with the study's covariates."""

    frame: ModelFrame
    asked: Mapping[str, AnyTerm]
    """The terms to report, by their names in the table."""
    given: Sequence[AnyTerm] = ()
    impossible: NotEstimableError | None = None


def relate_change(job: Job) -> JobResult:
    frame, lagged = job.frame(), job.frame(guard_lag(job))
    specs = [*_as_dated(job, frame), *_guarded(job, frame, lagged)]
    lines = [line for fitted in in_threads(_fit, specs) for line in fitted]
    return job.result({"change_effects": pd.DataFrame(lines, columns=COLUMNS)})


def _as_dated(job: Job, frame: ModelFrame) -> Iterator[EffectModel]:
    first, latest, mean = (Score(rule, job.scale) for rule in ("first", "latest", "cumulative"))
    change = Change(job.scale)
    still = _if_still(frame, change, _NO_CHANGE)
    yield _after_reliable_change(job, frame, Effect.IMPROVED, Effect.DETERIORATED)
    yield EffectModel(frame, {Effect.GIVEN_FIRST: change}, [first], still)
    yield EffectModel(frame, {Effect.GIVEN_LATEST: change}, [latest], still)
    # Two scores measure even an unchanging person better than one, so change "predicts" given
    # the first score. Given the mean, it predicts only if the order of the scores matters.
    yield EffectModel(frame, {Effect.GIVEN_MEAN: change}, [mean], still)
    yield EffectModel(frame, {Effect.LATEST: latest})


def _guarded(job: Job, frame: ModelFrame, lagged: ModelFrame) -> Iterator[EffectModel]:
    """Order can also matter where nobody changes: the latest score may reflect an offence that is
    not yet on record, and the intake score may be the least valid. These models allow for both.
    """
    scores, scale = job.cohort.scores[job.scale], job.scale
    first, mean = Score("first", scale), Score("cumulative", scale)
    _, shift = _mean_and_shift(scores)
    whole = Derived("shift", scale, shift)
    still = _if_still(lagged, whole, _NO_CHANGE)
    yield EffectModel(lagged, {Effect.SHIFT_LAGGED: whole}, [mean], still)

    later_mean, later_shift = _after_intake(scores)
    since = Derived("shift after intake", scale, later_shift)
    given: list[AnyTerm] = [first, Derived("mean of later scores", scale, later_mean)]
    for name, rows in (
        (Effect.SHIFT_AFTER_INTAKE, frame),
        (Effect.SHIFT_AFTER_INTAKE_LAGGED, lagged),
    ):
        yield EffectModel(rows, {name: since}, given, _if_still(rows, since, _NO_LATER_CHANGE))

    worse = job.definition.direction * shift > 0
    sides: dict[str, AnyTerm] = {
        Effect.SHIFT_BETTER_LAGGED: Derived("shift for the better", scale, shift * ~worse),
        Effect.SHIFT_WORSE_LAGGED: Derived("shift for the worse", scale, shift * worse),
    }
    yield EffectModel(lagged, sides, [mean], still)
    yield _after_reliable_change(job, lagged, Effect.IMPROVED_LAGGED, Effect.DETERIORATED_LAGGED)


def _mean_and_shift(scores: Scores) -> tuple[Floats, Floats]:
    """At each assessment: the mean so far, and how far the recency-weighted mean is above it.

    This shift is a contrast of late scores against early ones. It uses them all, so it is less
    noisy than the latest less the first.
    """
    history = rules.ScoreHistory(scores)
    mean = rules.cumulative(history).value
    # Rounding error must not pass for change.
    return mean, (rules.weighted(history).value - mean).round(9)


def _after_intake(scores: Scores) -> tuple[Floats, Floats]:
    """`_mean_and_shift` without each episode's first score, which stands only until the second."""
    later = ~run_starts(scores.episode)
    mean, shift = scores.value.copy(), np.zeros(len(scores))
    mean[later], shift[later] = _mean_and_shift(scores.where(later))
    return mean, shift


def _after_reliable_change(
    job: Job, frame: ModelFrame, better: Effect, worse: Effect
) -> EffectModel:
    sem = job.measurement.sem
    category = np.full(len(job.cohort.scores[job.scale]), CATEGORIES.index("unchanged"))
    if error := job.measurement.label_error:
        category = status_so_far(job.cohort, job.scale, error)[1]
    reliable: dict[str, AnyTerm] = {
        term: Derived(f"{name} category", job.scale, 1.0 * (category == CATEGORIES.index(name)))
        for term, name in ((better, "improved"), (worse, "deteriorated"))
    }
    why_not = _if_still(frame, Change(job.scale), _NO_CHANGE) or (None if sem else _NO_SEM)
    return EffectModel(frame, reliable, [Score("first", job.scale)], why_not)


def _if_still(
    frame: ModelFrame, term: Change | Derived, error: NotEstimableError
) -> NotEstimableError | None:
    return None if frame.histories.scratch()[term].at(frame.rows).any() else error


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
        return "mean score so far" if term.rule == "cumulative" else f"{term.rule} score"
    return "change" if isinstance(term, Change) else str(term)


def _hazard_ratio(estimate: CoxEstimate, name: str, events: int) -> dict[str, float]:
    # A category of one or two people fits them exactly, and its robust variance is then near zero.
    if events < MIN_EVENTS:
        wider = np.maximum(estimate.robust_variance, estimate.variance)
        estimate = replace(estimate, robust_variance=wider)
    return estimate.hazard_ratio(name)
