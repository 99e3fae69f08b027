"""Starts a run from the terminal: directly, or as a flow in this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from reassess_flows.orchestration.connection import reach, server_may_go
from reassess_flows.orchestration.environment import connect
from reassess_flows.orchestration.serve_lock import being_served
from reassess_flows.orchestration.server import Server
from reassess_flows.runs.failures import RunError
from reassess_flows.runs.home import credential
from reassess_flows.runs.request import Request, run_name, study_name
from reassess_schema.run_kinds import RunKind

if TYPE_CHECKING:
    from reassess_flows.runs.running import RunResult
    from reassess_reports.document import Document


def run_directly(request: Request) -> "RunResult":
    from reassess_flows.runs.running import Steps, execute

    return execute(request, Steps())


def run_as_flow(request: Request, server: str | None) -> "RunResult":
    study = request.study()  # a bad request is refused before it is stored
    name = run_name(request.kind.suffixed(study_name(request.path, study)), study.schedule.timezone)
    with _some_server(server, request.kind):
        from reassess_flows.orchestration.flow import Attempt, run_here

        attempt = Attempt(request)
        try:
            with server_may_go("Run it again."):
                ending = RunError(f"The run ended as {run_here(attempt, name).name}.")
        except RunError as error:  # what the run came to matters more than the server's record
            ending = error
    if attempt.result is None:
        raise attempt.error or ending
    return attempt.result


def pool_as_flow(folders: list[Path], out: Path, server: str | None) -> "Document":
    with _some_server(server), server_may_go(f"If {out} was not written, pool again."):
        from reassess_flows.orchestration.pooling import pool_here

        return pool_here(folders, out)


@contextmanager
def _some_server(theirs: str | None, kind: RunKind | None = None) -> Iterator[None]:
    """Connects to the agency's server, else that of `reassess serve`, else a temporary one."""
    if running := (theirs, None) if theirs else being_served():
        reach(*running)
        yield
        return
    with Server() as server:
        connect(server.api(), credential())
        import reassess_flows.orchestration.flow  # noqa: F401 (the slow imports overlap the server's start)
        from reassess_flows.runs.running import work_of

        if kind:
            work_of(kind)
        server.wait_until_ready()
        try:
            yield
        finally:
            _send_what_is_left()


def _send_what_is_left() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=10)
    APILogWorker.drain_all(timeout=10)
