"""The stages of an analysis, in order. The flow and the Python API both run these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextvars import copy_context

import pandas as pd
from threadpoolctl import threadpool_limits

from reassess.change import stages as change
from reassess.cohort import Cohort
from reassess.cox import stages as cox
from reassess.engine.conclusions import ask
from reassess.engine.job import Job, JobResult
from reassess.engine.memory import release_free_memory
from reassess.engine.stage import Stage
from reassess.engine.tables import Tables
from reassess.ingest.load import Intake
from reassess.models.measurement.sem import Measurement, measure
from reassess.models.recording_delay import estimate_delay
from reassess.risk import stages as risk
from reassess.sample import stages as sample
from reassess.threads import THREADS
from reassess_schema.errors import InputError
from reassess_schema.model_file import RecordingDelay
from reassess_schema.study import Study
from reassess_schema.study.terms import filtered_scales

STAGES = (*sample.STAGES, *cox.STAGES, *risk.STAGES, *change.STAGES)
"""Change comes last, so that its tables of people are not held through the other topics' fits."""
JUDGES = (*cox.JUDGES, *change.JUDGES, *risk.JUDGES)
Runner = Callable[[Stage, list[Job]], list[JobResult]]
_ASSESSMENTS_AT_ONCE = 5_000_000


def draw_conclusions(study: Study, tables: Tables) -> pd.DataFrame:
    return ask(JUDGES, study, tables)


def one_blas_thread() -> threadpool_limits:
    """How a sum is shared among threads changes its last digit, and tables must be identical."""
    return threadpool_limits(1, "blas")


def measure_scales(intake: Intake) -> dict[str, Measurement]:
    """The same whichever parts are run, so that choosing parts changes no figure."""
    cohort, study = intake.cohort, intake.cohort.study
    with one_blas_thread():
        found = {
            name: measure(cohort, name, from_data=not scale.static)
            for name, scale in study.scales.items()
        }
    for name in sorted(filtered_scales(cohort.covariates)):
        if found[name].drift is None:
            raise InputError(
                f"A covariate filters {name}, but {found[name].why_not}. Use another rule."
            )
    return found


def in_turn(stage: Stage, jobs: list[Job]) -> list[JobResult]:
    return [stage.work(job) for job in jobs]


def run_stages(
    intake: Intake,
    measurements: Mapping[str, Measurement],
    parts: Sequence[str],
    runner: Runner = in_turn,
) -> JobResult:
    """A stage's jobs are independent, so `runner` may do them anywhere and in any order.

    It is called for several stages at once, from several threads.
    """
    cohort, started = intake.cohort, dict[str, Future[JobResult]]()

    def run(stage: Stage) -> JobResult:
        earlier = started[stage.builds_on].result() if stage.builds_on else JobResult()
        jobs = list(_jobs(stage, intake, measurements, delays, earlier))
        results = runner(stage, jobs) if jobs else []
        if is_large(cohort):
            release_free_memory()
        return JobResult.joined(results)

    pool = ThreadPoolExecutor(_stages_at_once(cohort))
    try:
        with one_blas_thread():
            delays = {outcome: estimate_delay(cohort, outcome) for outcome in cohort.study.modelled}
            # They start in order, so a stage never waits for one that has not started.
            for stage in (stage for stage in STAGES if stage.part in (None, *parts)):
                started[stage.name] = pool.submit(copy_context().run, run, stage)
            for future in as_completed(started.values()):
                future.result()  # the first failure stops the run
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return JobResult.joined(future.result() for future in started.values())


def is_large(cohort: Cohort) -> bool:
    """Whether memory matters more than speed."""
    return cohort.assessments > _ASSESSMENTS_AT_ONCE / 2


def _stages_at_once(cohort: Cohort) -> int:
    """Much of a stage uses one core, so others run beside it, unless each needs much memory."""
    return max(min(THREADS, _ASSESSMENTS_AT_ONCE // max(cohort.assessments, 1)), 1)


def _jobs(
    stage: Stage,
    intake: Intake,
    measurements: Mapping[str, Measurement],
    delays: Mapping[str, RecordingDelay],
    earlier: JobResult,
) -> Iterator[Job]:
    drift = {name: measurement.drift for name, measurement in measurements.items()}
    for scale, outcome in stage.scope(intake.cohort.study):
        measurement = measurements.get(scale, Measurement())
        yield Job(
            intake.cohort,
            scale,
            outcome,
            measurement,
            intake.norms,
            earlier,
            drift,
            delays.get(outcome, RecordingDelay()),
        )
