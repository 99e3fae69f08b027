"""The work of `reassess run`."""

from functools import partial
from pathlib import Path

from reassess import stages
from reassess.engine.memory import is_large, tune_allocator
from reassess.ingest.idle_settings import refuse_idle_settings
from reassess.ingest.load import load
from reassess.results import Results
from reassess_flows.runs import guards
from reassess_flows.runs.folders import standing
from reassess_flows.runs.pools import pool_for
from reassess_flows.runs.request import Request
from reassess_flows.runs.running import RunResult, Steps
from reassess_reports.render.logo import read_logo
from reassess_reports.run_folder import write_run
from reassess_reports.store.reading import StoredRun
from reassess_schema.errors import InputError
from reassess_schema.study import Study


def work(request: Request, study: Study, folder: Path, steps: Steps) -> RunResult:
    refuse_idle_settings(study)
    read_logo(study)  # so that a bad one stops the run now, not after the analysis
    earlier = _earlier(request, study, steps)
    data = guards.read(request, study, steps, partial(load, study), earlier)
    if isinstance(data, StoredRun):
        return RunResult.unchanged(data.folder)
    intake = data.intake
    data = data.warning(*intake.notes, *intake.idle_settings)
    tune_allocator(large=is_large(intake.cohort))
    with pool_for(intake.cohort, jobs := stages.count_jobs(study, request.parts)) as pool:
        measure = partial(stages.measure_scales, intake, request.parts)
        measured = steps.call("estimate rater noise", measure)
        with steps.through(pool, jobs) as announced:
            computed = stages.run_stages(intake, measured, request.parts, announced)
    results = Results.of(intake, request.parts, computed, measured)
    if earlier and not guards.same_settings(study, earlier, "scales", "outcomes", "analysis"):
        earlier = None  # its numbers answer other questions
    write = partial(write_run, results, folder, earlier, data.write, data.clearance)
    return RunResult(folder, steps.call("write the reports", write), cautions=data.cautions)


def _earlier(request: Request, study: Study, steps: Steps) -> StoredRun | None:
    """The standing run, which a run of the study as written is compared with."""
    if not (request.whole and (folder := standing(request.path))):
        return None
    try:
        run = StoredRun.open(folder)
        run.exact(study)
        return run if run.input else None
    except (InputError, OSError, ValueError):  # a damaged run must not block new ones
        steps.say(f"{folder} cannot be read, so nothing is compared with it")
        return None
