"""The stages of an analysis, in order. The flow and the Python API both run these."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

import pandas as pd

from reassess.change import stages as change
from reassess.cox import stages as cox
from reassess.engine.conclusions import ask
from reassess.engine.executor import Pool, Task, run_tasks, threads_for
from reassess.engine.job import Job, JobResult
from reassess.engine.stage import Stage
from reassess.engine.tables import Tables
from reassess.ingest.load import Intake
from reassess.instrument import stages as instrument
from reassess.models.measurement.sem import Measurement, measure
from reassess.models.measurement.steps import restated
from reassess.models.recording_delay import estimate_delay
from reassess.risk import stages as risk
from reassess.sample import stages as sample
from reassess.threads import one_blas_thread
from reassess_schema.errors import InputError
from reassess_schema.model_file import RecordingDelay
from reassess_schema.parts import Part
from reassess_schema.rules import RULES
from reassess_schema.study import Study
from reassess_schema.study.terms import filtered_scales

STAGES = (*sample.STAGES, *cox.STAGES, *risk.STAGES, *instrument.STAGES, *change.STAGES)
"""Change comes last, so that its tables of people are not held through the other topics' fits."""
JUDGES = (*cox.JUDGES, *change.JUDGES, *risk.JUDGES, *instrument.JUDGES)


def draw_conclusions(study: Study, tables: Tables) -> pd.DataFrame:
    return ask(JUDGES, study, tables)


def measure_scales(intake: Intake, parts: Sequence[str] = tuple(Part)) -> dict[str, Measurement]:
    """Choosing parts changes no figure. The rules alone read nothing of it, unless one filters."""
    cohort, study = intake.cohort, intake.cohort.study
    filters = any(RULES[rule].needs_drift_model for rule in study.analysis.rules or RULES)
    read = bool(filters or filtered_scales(cohort.terms.values()) or {*parts} - {Part.MODELS})
    with one_blas_thread():
        measured = {
            name: measure(cohort, name, from_data=read and not scale.static)
            for name, scale in study.scales.items()
        }
    for name in sorted(filtered_scales(cohort.covariates)):
        if measured[name].drift is None:
            raise InputError(
                f"A covariate filters {name}, but {measured[name].why_not}. Use another rule."
            )
    return measured


def stages_of(parts: Sequence[str]) -> list[Stage]:
    chosen: dict[str, Stage] = {}
    for stage in (s for s in STAGES if s.part in (None, *parts) or s.also_for in parts):
        if missing := [name for name in stage.needs if name not in chosen]:
            raise LookupError(f"The stage {stage.name} builds on {missing}, which must come first.")
        chosen[stage.name] = stage
    return list(chosen.values())


def count_jobs(study: Study, parts: Sequence[str]) -> int:
    return sum(len(stage.scope(study)) for stage in stages_of(parts))


def run_stages(
    intake: Intake,
    measurements: Mapping[str, Measurement],
    parts: Sequence[str],
    pool: Pool | None = None,
) -> JobResult:
    """A stage's jobs are independent, so `pool` may do them anywhere and in any order.

    The default is threads, since processes would need a `__main__` guard in the caller's script.
    """
    tasks = tasks_of(intake, measurements, parts)
    with nullcontext(pool) if pool else threads_for(intake.cohort) as chosen:
        return run_tasks(tasks, chosen)


def tasks_of(
    intake: Intake, measurements: Mapping[str, Measurement], parts: Sequence[str]
) -> list[Task]:
    cohort = intake.cohort
    drift = {name: measurement.drift for name, measurement in measurements.items()}
    errors = {name: measurement.verdict_error for name, measurement in measurements.items()}
    with one_blas_thread():
        delays = {outcome: estimate_delay(cohort, outcome) for outcome in cohort.study.modelled}

    steps = {name: measurement.steps for name, measurement in measurements.items()}
    on_one_standard = restated(cohort, steps) if any(steps.values()) else cohort

    def job(stage: Stage, scale: str, outcome: str) -> Job:
        measurement = measurements.get(scale, Measurement())
        delay = delays.get(outcome, RecordingDelay())
        return Job(
            on_one_standard if stage.restated else cohort,
            scale,
            outcome,
            measurement,
            intake.norms,
            drift=drift,
            errors=errors,
            delay=delay,
        )

    return [
        Task(stage, job(stage, scale, outcome))
        for stage in stages_of(parts)
        for scale, outcome in stage.scope(cohort.study)
    ]
