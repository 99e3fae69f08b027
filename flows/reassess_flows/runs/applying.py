"""The work of `reassess score` and `reassess validate`."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from reassess.ingest.load import Intake
from reassess.risk.monitoring.validation import validate_model
from reassess.risk.scoring.reading import read_model
from reassess.risk.scoring.records import load_caseload, load_follow_up
from reassess.risk.scoring.scoring import EarlierCaseload, score_caseload
from reassess.scored_people import describe_people
from reassess_flows.runs import approvals, guards
from reassess_flows.runs.folders import standing
from reassess_flows.runs.origin import Origin, origin_of
from reassess_flows.runs.request import Request
from reassess_flows.runs.running import RunResult, Steps
from reassess_reports.saved_models.folders import write_scoring, write_validation
from reassess_reports.store.reading import StoredRun
from reassess_schema.approval import Approval
from reassess_schema.errors import InputError
from reassess_schema.model_file import ModelFile
from reassess_schema.outputs.risk.monitoring import Status
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study

_NOTES = "There are notes on the records to check, in the staff report: restricted/report.html."
"""The notes themselves may quote the records."""
_OVERRULED = "The model under [schedule] is not used, as an approval stands. Take that line out."


def work(request: Request, study: Study, folder: Path, steps: Steps) -> RunResult:
    scoring = request.kind is RunKind.SCORE
    approval = approvals.approved(request.path, study) if scoring else None
    file = read_model(path := request.model_path(study))
    if approval and (request.is_trial(study) or not approvals.is_approved(path, approval)):
        approval = None
    load = partial(read_for, request, study, file)
    data = guards.read(request, study, steps, load, _last_with(file, approval, request))
    if isinstance(data, StoredRun):
        return RunResult.unchanged(data.folder)
    intake = data.intake
    if approval and approval.at and study.schedule.model:
        data = data.warning(_OVERRULED)
    if not scoring:
        judge = partial(validate_model, study, intake, file, request.new_people)
        judged = steps.call("judge the model", judge)
        data = data.warning(_NOTES) if intake.notes else data
        if (judged.monitoring["status"] == Status.DRIFTED).any():
            data = data.warning("The model has drifted on at least one check.")
        write = partial(write_validation, judged, folder, data.write, data.clearance)
        page = steps.call("write the report", write)
        return RunResult(folder, page, cautions=data.cautions)
    data = replace(data, origin=Origin(request.by, approval))
    earlier, name = _last_caseload(request, study, intake, steps)
    scored = steps.call("score the caseload", partial(score_caseload, study, intake, file, earlier))
    data = data.warning(_NOTES) if {*scored.notes} - {*intake.faults} else data
    describe = partial(describe_people, study, intake, file)
    people = steps.call("say where each person stands", describe) if approval else None
    write = partial(write_scoring, scored, folder, name, data.write, approval, people)
    page = steps.call("write the caseload", write)
    warned = {caution.message for caution in data.cautions}
    return RunResult(folder, page, tuple(n for n in scored.notes if n not in warned), data.cautions)


def read_for(request: Request, study: Study, file: ModelFile) -> Intake:
    if request.kind is RunKind.SCORE:
        return load_caseload(study, file)
    return load_follow_up(study, file, new_people=request.new_people)


def _last_with(file: ModelFile, approval: Approval | None, request: Request) -> StoredRun | None:
    """The standing result, if it came from the same model under the same approval."""
    earlier = guards.last_good(request)
    made_by = earlier and (_model_of(earlier.folder), origin_of(earlier.folder).approval)
    return earlier if made_by == (file, approval) else None


def _model_of(folder: Path) -> ModelFile | None:
    with suppress(InputError):
        return read_model(folder / "restricted" / "model.json")
    return None


def _last_caseload(
    request: Request, study: Study, intake: Intake, steps: Steps
) -> tuple[EarlierCaseload | None, str | None]:
    """From the standing scoring, whose levels staff are working to, or else the standing run."""
    for kind in (RunKind.SCORE, RunKind.RUN):
        if folder := standing(request.path, kind):
            try:
                caseload = StoredRun.open(folder).caseload(intake.cohort.study)
                return EarlierCaseload(caseload, _model_of(folder)), folder.name
            except (InputError, OSError, ValueError, LookupError):
                steps.say(f"{folder} has no caseload that can be read, so it is not compared with")
    return None, None
