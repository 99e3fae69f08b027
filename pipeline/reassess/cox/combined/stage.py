"""The combined stage: every model of one outcome, step by step."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from reassess.cox.combined.specs import model_names, model_spec
from reassess.cox.combined.steps import fit_steps
from reassess.cox.rules.coefficients import describe
from reassess.engine.job import Job, JobResult, Note
from reassess.models.cox import TimeVaryingCox
from reassess.models.model_frame import ModelFrame
from reassess.models.terms import Histories
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.reasons import Topic

_EVENTS_A_COEFFICIENT = 10


def combine(job: Job) -> JobResult:
    names = model_names(job.cohort.study, job.outcome)
    return JobResult.joined(_one_model(job, name) for name in names)


def _one_model(job: Job, name: str) -> JobResult:
    spec = model_spec(job.cohort, name, job.outcome, job.advised)
    try:
        frame = ModelFrame.of(spec, Histories(job.cohort, job.drift))
    except NotEstimableError as error:
        return job.result(
            notes=[Note(Topic.COMBINED, f"Model {name} was not fitted: {error}.", error.cause)]
        )
    steps, model = fit_steps(frame, spec.terms)
    tables = {"model_steps": steps.assign(model=name)}
    if model is None:
        return job.result(tables)
    tables["model_terms"] = pd.DataFrame(_coefficients(frame, model)).assign(model=name)
    remarks = frame.encoding.remarks
    notes = [Note(Topic.COMBINED, f"Model {name}: {remark}", private=True) for remark in remarks]
    if frame.time.events < _EVENTS_A_COEFFICIENT * len(model.params_):
        fragile = "With fewer than ten events for each coefficient, the estimates are fragile."
        notes.append(Note(Topic.COMBINED, f"Model {name}: {fragile}"))
    return replace(job.result(tables, notes=notes), combined_models={(name, job.outcome): model})


def _coefficients(frame: ModelFrame, model: TimeVaryingCox) -> Iterator[dict[str, object]]:
    for feature in model.encoding.features:
        knots = feature.curves[0].knots if feature.curves else ()
        yield {
            "term": feature.stem,
            **describe(frame, feature),
            **model.estimate.coefficient(feature.name),
            **model.estimate.hazard_ratio(feature.name),
            "knots": " ".join(map(repr, knots)),
        }
