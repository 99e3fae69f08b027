"""Commands that start, serve and list runs."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from reassess_flows.cli.options import Choices, DaskAddress, ServerUrl
from reassess_schema.errors import InputError
from reassess_schema.run_kinds import RunKind, report_in

if TYPE_CHECKING:
    from reassess_flows.runs.journal import Entry
    from reassess_flows.runs.request import Request

_DEMO_PEOPLE = 4_000


def run(
    study: Path,
    /,
    *,
    out: Path | None = None,
    choices: Choices | None = None,
    no_prefect: bool = False,
    server: ServerUrl = None,
    dask: DaskAddress = None,
) -> None:
    """Analyse a study and write its reports.

    Args:
        study: The study file.
        out: A new folder for a trial run, which never becomes the latest.
            Default: runs/TIME beside the study.
        no_prefect: Do the same stages directly, which starts sooner.
    """
    _use_dask(dask)
    _start((choices or Choices()).request(study, out), no_prefect, server)


def _use_dask(address: str | None) -> None:
    if address:
        os.environ["REASSESS_DASK"] = address  # served runs are other processes


def approve(study: Path, /, *, run: Path | None = None, undo: bool = False) -> None:
    """Make a run's risk model the study's approved one, and score the caseload with it.

    Args:
        study: The study file.
        run: A run folder, or a validation's for its recalibrated model. Default: the latest run.
        undo: Withdraw the latest approval, so that the one before it stands again.
    """
    from reassess_flows.runs import approvals

    request = replace(_with_model(RunKind.SCORE, study, None, None), hold=True)
    settings = request.study()
    before = approvals.approved(request.path, settings)
    if undo and run:
        raise InputError("--undo withdraws the latest approval, and takes no --run.")
    if undo:
        print(f"Withdrawn: {approvals.undo(request.path, request.by)}.")
    elif approvals.approve(request.path, request.by, run) == before:
        print(
            "That model is the same as the approved one, so no new approval was recorded. "
            "--undo would withdraw the approval below."
        )
    if not (now := approvals.approved(request.path, settings)):
        print("No model is approved now. Pages give the latest run's risks, as not approved.")
    else:
        print(f"In use: {now}, from {now.run or settings.schedule.model}.")
        try:
            _start(request, no_prefect=True, server=None)
        except InputError as error:
            print("Warning: the caseload was not scored. Mend this, and run `reassess score`.")
            print(error)
    print("Pages that were written before are as they were. `reassess caseload` replaces them.")


def score(
    study: Path,
    /,
    *,
    model: Path | None = None,
    out: Path | None = None,
    accept: bool = False,
    no_prefect: bool = False,
    server: ServerUrl = None,
) -> None:
    """Give the current caseload its risks and local levels from a saved model, with no fitting.

    Args:
        study: The study file.
        model: A model.json. Default: the approved model.
        out: A new folder for a trial scoring, which never becomes the latest.
            Default: scorings/TIME beside the study.
        accept: Go ahead, with a warning, though records are gone or unlike the model's.
        no_prefect: Do the same steps directly, which starts sooner.
    """
    request = _with_model(RunKind.SCORE, study, model, out)
    _start(replace(request, accept_unlike=accept), no_prefect, server)


def validate(
    study: Path,
    /,
    *,
    model: Path | None = None,
    out: Path | None = None,
    new_people: bool = False,
    accept: bool = False,
    no_prefect: bool = False,
    server: ServerUrl = None,
) -> None:
    """Judge a saved model on follow-up that it was not fitted to.

    Args:
        study: The study file.
        model: A model.json. Default: the approved model.
        out: A new folder for the report. Default: validations/TIME beside the study.
        new_people: The model was fitted to none of these people, so use all their follow-up.
        accept: Go ahead, with a warning, though records are gone or unlike the model's.
        no_prefect: Do the same steps directly, which starts sooner.
    """
    request = _with_model(RunKind.VALIDATE, study, model, out)
    _start(replace(request, new_people=new_people, accept_unlike=accept), no_prefect, server)


def _with_model(kind: RunKind, study: Path, model: Path | None, out: Path | None) -> "Request":
    return replace(Choices().request(study, out), kind=kind, model=model and model.absolute())


def _start(request: "Request", no_prefect: bool, server: str | None) -> None:
    from reassess_flows.orchestration import launch

    if not request.path.is_file():
        raise InputError(
            f"{request.path} is not a file. Name a study file; `reassess init` drafts one."
        )
    result = launch.run_directly(request) if no_prefect else launch.run_as_flow(request, server)
    for question, answer in result.document.answers.items() if result.document else ():
        print(f"{question}\n  {answer.headline}")
    for note in result.notes:
        print(f"Note: {note}")
    for caution in result.cautions:
        print(f"Warning: {caution.message} {caution.seen}".strip())
    print(f"Report: {report_in(result.folder)}")


def demo(*, out: Path = Path("reassess-demo"), no_prefect: bool = False) -> None:
    """Simulate an agency's raw export, analyse it, and say where the report is.

    Args:
        out: The folder for the synthetic data and its runs.
        no_prefect: Do the same stages directly, which starts sooner.
    """
    from reassess.simulate import ExportWorld, simulate_export

    world = ExportWorld(double_share=0.03, office_bias=1.5, programme_change=-2)
    export = simulate_export(_DEMO_PEOPLE, world)
    study = out / "study.toml"
    if not (
        study.is_file()
        and study.read_bytes().splitlines() == export.study_text.encode().splitlines()
    ):
        export.save(out)
    run(study, no_prefect=no_prefect)


def serve(
    studies: list[Path],
    /,
    *,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 4200,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 1,
    server: ServerUrl = None,
    dask: DaskAddress = None,
) -> None:
    """Run studies on their schedules, and from a page in the browser, until stopped.

    Args:
        studies: The study files.
        port: The loopback port for the front page and Prefect's server. 0 takes any free one.
        limit: How many studies may run at once.
    """
    from reassess_flows.orchestration.serving import serve_studies

    _use_dask(dask)
    serve_studies(studies, server, port, limit)


def trigger(
    name: str, /, *, choices: Choices | None = None, no_wait: bool = False, server: ServerUrl = None
) -> None:
    """Start a run of a study that is being served.

    Args:
        name: The study's name, as `reassess serve` printed it. Add -score for a scoring, or
            -validate for a validation.
        no_wait: Queue the run and return at once.
    """
    from reassess_flows.orchestration.triggering import find_deployment, queue_run
    from reassess_schema.study.settings import header_key

    deployment = find_deployment(name, server)
    from reassess_flows.orchestration.deployments import kind_of

    request = (choices or Choices()).request(Path(deployment.parameters["study"]))
    request = replace(request, kind=kind_of(deployment))
    if request.kind is not RunKind.RUN and not request.whole:
        raise InputError(f"{name} takes no choices. Leave them out.")
    # A bad request is refused before Prefect stores it, as far as this machine can tell.
    if request.path.is_file() and not request.whole:
        request.study()
    elif "personid" in map(header_key, request.subset or {}):
        raise InputError("A subset cannot be the person's id.")
    print(queue_run(deployment, request, wait=not no_wait))


def runs(study: Path | None = None, /, *, last: int = 20) -> None:
    """List runs, their state and their reports.

    Args:
        study: Only this study file's runs.
        last: How many to list.
    """
    from reassess_flows.runs import journal

    entries = journal.history(study) if study else journal.entries()
    for entry in entries[-max(last, 1) :]:
        name = entry.kind.suffixed(entry.name)
        when = f"{entry.started[:10]} {entry.started[11:19]} UTC"
        line = f"{when}  {name}  {entry.how:<9}  {entry.state:<9}  {_result(entry)}"
        print(line.replace("\n", "\n    "))
    if not entries:
        print("No runs yet." if study else "No runs yet. If a study was moved, name its file.")


def _result(entry: "Entry") -> str:
    from reassess_flows.runs.folders import is_run

    if not entry.folder:
        return entry.message
    folder = Path(entry.folder)
    return str(report_in(folder)) if is_run(folder) else f"{folder} is no longer there."
