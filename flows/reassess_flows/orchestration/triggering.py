"""`reassess trigger`: puts a run on a server's queue, and waits for it."""

import time
from typing import Any

from reassess_flows.orchestration.connection import reach, server_may_go
from reassess_flows.orchestration.serve_lock import being_served
from reassess_flows.runs.failures import INPUT_STATES, RunError
from reassess_flows.runs.request import Request, run_name
from reassess_schema.errors import InputError

_ADVICE = "`reassess runs` shows what became of the run."


def find_deployment(name: str, server: str | None) -> Any:
    running = (server, None) if server else being_served()
    if running is None:
        raise InputError(
            "Nothing is being served. Start `reassess serve STUDY.toml`, or name a server with "
            "--server."
        )
    reach(*running)
    from reassess_flows.orchestration.deployments import live_deployments

    live = live_deployments()
    if name not in live:
        raise InputError(
            f"No study is served as {name!r}. Being served: {', '.join(sorted(live)) or 'none'}."
        )
    return live[name]


def queue_run(deployment: Any, request: Request, wait: bool) -> str:
    from prefect import get_client

    with server_may_go(_ADVICE), get_client(sync_client=True) as client:
        run = client.create_flow_run_from_deployment(
            deployment.id,
            parameters=request.parameters(),
            name=run_name(deployment.name, _time_zone(request)),
        )
        if not wait:
            return f"Queued as {run.name}."
        state = _final_state(client, run)
    if state.is_completed():
        return state.message or "Done."
    raise (InputError if state.name in INPUT_STATES else RunError)(
        state.message or f"The run ended as {state.name}."
    )


def _time_zone(request: Request) -> str | None:
    try:
        return request.study().schedule.timezone
    except InputError:  # the study may be on another machine
        return None


def _final_state(client: Any, run: Any) -> Any:
    # Asking a server that has gone takes a minute of retries, so look for `serve` first.
    served_here = being_served() is not None
    while being_served() or not served_here:
        state = client.read_flow_run(run.id).state
        if state.is_final():
            return state
        if state.is_scheduled() and client.read_deployment(run.deployment_id).paused:
            break
        time.sleep(1)
    raise RunError(f"The study is no longer being served. {_ADVICE}")
