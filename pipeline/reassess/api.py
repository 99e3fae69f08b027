"""The functions that a notebook calls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd

from reassess.arguments import StudyLike, as_frames, as_study
from reassess.cox.combined.specs import model_names, model_spec
from reassess.cox.intervals import advised_rule, model_intervals, rule_intervals
from reassess.cox.replication import combined_families, replication_tables, rule_family
from reassess.engine.executor import run_tasks, threads_for
from reassess.engine.job import Job
from reassess.ingest.load import Intake, load
from reassess.ingest.sources.library import Frames
from reassess.models.model_frame import ModelFrame
from reassess.models.terms import Histories
from reassess.results import Results
from reassess.stages import measure_scales, run_stages, tasks_of
from reassess.stats.errors import NotEstimableError
from reassess_schema.errors import InputError
from reassess_schema.parts import Part, chosen_parts


def analyse(study: StudyLike, *, only: Sequence[str] | str | None = None, **frames: Any) -> Results:
    """Analyse a study file, or the same settings as a dict. Nothing is written.

    DataFrames given as `people`, `supervision`, `assessments`, `events` or `custody` replace
    those sources. Several sources take a list, and `periods` takes a dict by name.
    """
    parts, intake = chosen_parts(only), _load(study, frames)
    measured = measure_scales(intake, parts)
    return Results.of(intake, parts, run_stages(intake, measured, parts), measured)


def intervals(
    study: StudyLike,
    scale: str | None = None,
    outcome: str | None = None,
    *,
    model: str | None = None,
    **frames: Any,
) -> pd.DataFrame:
    """The start/stop rows behind a scale's rules, or behind a combined model.

    A sole scale or outcome need not be named.
    """
    if scale and model:
        raise InputError("Name a scale or a model, not both.")
    intake = _load(study, frames)
    cohort, named = intake.cohort, intake.cohort.study.models.get(model or "")
    outcome = _chosen("outcome", outcome, (named and named.outcomes) or list(cohort.study.outcomes))
    measured = measure_scales(intake)
    drift = {name: measurement.drift for name, measurement in measured.items()}
    jobs = {name: Job(cohort, name, outcome, each, drift=drift) for name, each in measured.items()}
    if model is None:
        return rule_intervals(jobs[_chosen("scale", scale, cohort.study.dynamic_scales)])
    model = _chosen("model", model, model_names(cohort.study, outcome))
    spec = model_spec(cohort, model, outcome, lambda name: advised_rule(jobs[name]))
    try:
        frame = ModelFrame.of(spec, Histories(cohort, drift))
    except NotEstimableError as error:
        raise InputError(f"The model {model} has no rows: {error}.") from None
    return model_intervals(frame)


def replication(study: StudyLike, **frames: Any) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows and estimates of the rules and the combined models, from a run's own tasks."""
    intake = _load(study, frames)
    tasks = tasks_of(intake, measure_scales(intake), chosen_parts(Part.COMBINED))
    tasks = [task for task in tasks if task.stage.name in ("models", "combined")]
    with threads_for(intake.cohort) as pool:
        result = run_tasks(tasks, pool)
    jobs = [replace(task.job, earlier=result) for task in tasks]
    outcomes = intake.cohort.study.modelled
    rules = (rule_family(replace(j, outcome=o)) for j in jobs if j.scale for o in outcomes)
    combined = (family for job in jobs if job.outcome for family in combined_families(job))
    yield from replication_tables(chain(rules, combined))


def _load(study: StudyLike, frames: Frames) -> Intake:
    return load(as_study(study), as_frames(frames))


def _chosen(kind: str, name: str | None, names: list[str]) -> str:
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        raise InputError(f"Name one of the study's {kind}s: {', '.join(names) or 'it has none'}.")
    return name
