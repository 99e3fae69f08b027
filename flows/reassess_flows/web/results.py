"""The pages that show studies, runs and their files."""

from pathlib import Path

from starlette.responses import FileResponse, HTMLResponse, Response

from reassess_flows.runs.approvals import is_approved
from reassess_flows.runs.cautions import warnings_of
from reassess_flows.runs.failures import INPUT_STATES
from reassess_flows.runs.journal import RunState
from reassess_flows.web.files import RunFile, files_of, find_file
from reassess_flows.web.history import History
from reassess_flows.web.starting import can_cancel
from reassess_flows.web.visit import NotFoundError, Visit
from reassess_schema.parts import Part
from reassess_schema.run_kinds import RunKind

_TO_APPROVE = {
    RunKind.RUN: "restricted/model.json",
    RunKind.VALIDATE: "restricted/recalibrated/model.json",
}
_TYPES = {
    ".html": "text/html",
    ".csv": "text/csv",
    ".json": "application/json",
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def studies_page(visit: Visit) -> Response:
    histories = [History(study, visit.queue) for study in visit.studies.values()]
    return visit.page("studies", histories=histories)


def study_page(visit: Visit) -> Response:
    return visit.page("study", history=visit.history)


def run_page(visit: Visit) -> Response:
    entry = visit.entry
    parts = entry.choices.get("only", Part)
    files = files_of(visit.folder) if entry.state is RunState.COMPLETE else []
    model = next((file for file in files if file.name == _TO_APPROVE.get(entry.kind)), None)
    approval = visit.history.approval
    return visit.page(
        "run",
        entry=entry,
        history=visit.history,
        files=files,
        model=model,
        approved=model and approval and is_approved(visit.folder / model.name, approval),
        warnings=warnings_of(Path(entry.folder)) if entry.folder else (),
        has_people=entry.kind is not RunKind.VALIDATE and Part.CHANGE in list(parts),
        bad_input=entry.failure in INPUT_STATES,
        can_cancel=can_cancel(visit),
    )


def fetch(visit: Visit) -> Response:
    """A report is shown under a way back, which its file does not have."""
    if not visit.parts["name"].endswith(".html"):
        return download(visit)
    file = _opened(visit)
    bar = bytes(visit.page("way_back", file=file).body)
    page = (visit.folder / file.name).read_bytes()
    return HTMLResponse(page.replace(b"<body>", b"<body>" + bar, 1))


def download(visit: Visit) -> Response:
    file = _opened(visit)
    # Once downloaded, only its name tells an exact table from the one that may be shared.
    saved_as = [visit.study.name, visit.folder.name, *["RESTRICTED"] * file.restricted]
    path = visit.folder / file.name
    return FileResponse(
        path, media_type=_TYPES[path.suffix], filename="-".join([*saved_as, file.basename])
    )


def _opened(visit: Visit) -> RunFile:
    if (file := find_file(visit.folder, visit.parts["name"])) is None:
        raise NotFoundError
    if file.restricted:
        visit.log_view(file.name, visit.folder)
    return file
