"""What a Prefect server holds for served studies. Import it only once connected."""

import hashlib
import os
import socket
from collections.abc import Collection
from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import StateType
from prefect.schedules import Cron
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from reassess_flows.runs import journal
from reassess_flows.runs.home import home
from reassess_flows.runs.journal import RunState
from reassess_flows.runs.request import ServedStudy
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study
from reassess_schema.study.schedule import CRON_SETTINGS

FLOW_NAME = "reassess"
BLOCK_TAG = "notify:"
OURS = FlowFilter.model_validate({"name": {"any_": [kind.suffixed(FLOW_NAME) for kind in RunKind]}})
_NOT_CHOICES = {"study", "scheduled", "hold", "by", "accepts"}
_NEVER_BEGAN = "Its process ended before the run began. Try again, and see its log in Prefect."


def _home_tag() -> str:
    """Marks what is served from here, among the deployments of a shared server."""
    here = socket.gethostname().encode() + os.fsencode(home())
    return f"home:{hashlib.sha256(here).hexdigest()[:8]}"


def deployment_of(flow: Any, name: str, path: Path, study: Study, kind: RunKind) -> Any:
    when = study.schedule
    cron = getattr(when, CRON_SETTINGS[kind])
    crons = [Cron(cron, timezone=when.timezone, parameters={"scheduled": True})] if cron else []
    return flow.to_deployment(
        name,
        schedules=crons,
        paused=False,
        parameters={"study": str(path)},
        tags=[_home_tag(), *([f"{BLOCK_TAG}{when.notify}"] if when.notify else [])],
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def live_deployments() -> dict[str, Any]:
    with get_client(sync_client=True) as client:
        deployments = client.read_deployments(flow_filter=OURS)
    return {deployment.name: deployment for deployment in deployments if not deployment.paused}


def kind_of(deployment: Any) -> RunKind:
    with get_client(sync_client=True) as client:
        name = client.read_flow(deployment.flow_id).name
    return next(kind for kind in RunKind if kind.suffixed(FLOW_NAME) == name)


def pause(ids: Collection[object]) -> None:
    """Pauses deployments, so that no run is queued that nothing will pick up."""
    with get_client(sync_client=True) as client:
        for deployment_id in ids:
            client.pause_deployment(str(deployment_id))


def clear_up_after_a_kill(own_server: bool) -> None:
    """Pauses what a killed `reassess serve` left being served, and ends the runs it left open."""
    left = [d.id for d in live_deployments().values() if own_server or _home_tag() in d.tags]
    pause(left)
    mine = {} if own_server else {"tags": {"all_": [_home_tag()]}}
    begun = FlowRunFilter.model_validate(
        {
            "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}},
            "deployment_id": {"is_null_": False},
            **mine,
        }
    )
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_filter=OURS, flow_run_filter=begun):
            state: Any = Crashed(message="`reassess serve` was killed, or the machine stopped.")
            client.set_flow_run_state(run.id, state, force=True)


def entry_of(run: Any, study: ServedStudy, kind: RunKind) -> journal.Entry:
    """Prefect's account of a run that has not entered itself in the journal."""
    state, message = RunState.QUEUED, ""
    if run.state_type in (StateType.CANCELLING, StateType.CANCELLED):
        state, message = RunState.CANCELLED, journal.CALLED_OFF
    elif run.state.is_final():  # whose own message may be a traceback
        state, message = RunState.CRASHED, _NEVER_BEGAN
    given = {key: value for key, value in run.parameters.items() if value not in (None, [], {})}
    choices = {key: given[key] for key in given.keys() - _NOT_CHOICES}
    return journal.Entry(
        study=str(study.path.resolve()),
        name=study.name,
        started=journal.stamp(run.state.timestamp if state.ended else run.expected_start_time),
        how="scheduled" if given.get("scheduled") else "triggered",
        state=state,
        whole=not choices,
        message=message,
        kind=kind,
        id=str(run.id),
        choices=choices,
        by=given.get("by", ""),
    )
