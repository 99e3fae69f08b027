"""The front page's queue, on a Prefect server."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelling

from reassess_flows.orchestration.deployments import OURS, entry_of
from reassess_flows.runs.failures import RunError
from reassess_flows.runs.journal import Entry
from reassess_flows.runs.request import Request, ServedStudy, run_name
from reassess_flows.web.queue import Service
from reassess_schema.run_kinds import RunKind


@contextmanager
def _client() -> Iterator[Any]:
    try:
        with get_client(sync_client=True) as client:
            yield client
    except httpx.HTTPError:
        raise RunError("Prefect's server did not answer. Try again in a minute.") from None


def _deployments(client: Any, study: ServedStudy) -> dict[RunKind, Any]:
    kinds = {kind.suffixed(study.name): kind for kind in RunKind}
    named = DeploymentFilter.model_validate({"name": {"any_": list(kinds)}})
    return {
        kinds[deployment.name]: deployment
        for deployment in client.read_deployments(flow_filter=OURS, deployment_filter=named)
        if deployment.parameters.get("study") == str(study.path)
    }


def _kinds(client: Any, study: ServedStudy) -> dict[UUID, RunKind]:
    return {each.id: kind for kind, each in _deployments(client, study).items()}


def _service(deployment: Any) -> Service:
    active = (each.schedule for each in deployment.schedules if each.active)
    cron = next((schedule for schedule in active if hasattr(schedule, "cron")), None)
    return Service(deployment.paused, cron and cron.cron, cron and cron.timezone)


class PrefectQueue:
    def __init__(self, theirs: str | None) -> None:
        self._pages = theirs.rstrip("/").removesuffix("/api") if theirs else "/v2"

    def services(self, study: ServedStudy) -> dict[RunKind, Service]:
        with _client() as client:
            return {kind: _service(each) for kind, each in _deployments(client, study).items()}

    def waiting(self, study: ServedStudy) -> list[Entry]:
        with _client() as client:
            if not (kinds := _kinds(client, study)):
                return []
            due = {
                "deployment_id": {"any_": list(kinds)},
                "state": {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}},
                "expected_start_time": {"before_": datetime.now(UTC)},
            }
            runs = client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(due))
        return [entry_of(run, study, kinds[run.deployment_id]) for run in runs]

    def find(self, study: ServedStudy, run_id: UUID) -> Entry | None:
        with _client() as client:
            try:
                run = client.read_flow_run(run_id)
            except ObjectNotFound:
                return None
            kind = _kinds(client, study).get(run.deployment_id)
        return entry_of(run, study, kind) if kind else None

    def start(self, study: ServedStudy, request: Request, key: str) -> str:
        name = run_name(request.kind.suffixed(study.name), request.study().schedule.timezone)
        how = {"hold": request.hold, "accepts": request.accepts, "by": request.by}
        with _client() as client:
            run = client.create_flow_run_from_deployment(
                _deployments(client, study)[request.kind].id,
                parameters=request.choices() | how,
                name=name,
                idempotency_key=key,
            )
        return str(run.id)

    def cancel(self, run_id: UUID) -> None:
        with _client() as client:
            client.set_flow_run_state(run_id, Cancelling())

    def address(self, run_id: str | None = None) -> str:
        return f"{self._pages}/runs/flow-run/{run_id}" if run_id else f"{self._pages}/dashboard"
