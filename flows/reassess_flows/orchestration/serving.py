"""`reassess serve`: a server, a deployment for each study, and a runner that does their runs."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast
from uuid import UUID

import psutil

from reassess_flows.orchestration.connection import reach
from reassess_flows.orchestration.environment import connect
from reassess_flows.orchestration.serve_lock import announce, sole_server
from reassess_flows.orchestration.server import Server
from reassess_flows.runs.failures import RunError
from reassess_flows.runs.home import credential, home
from reassess_flows.runs.request import ServedStudy, study_name
from reassess_schema.errors import InputError
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study, load_study

Served = dict[str, tuple[ServedStudy, Study, RunKind]]
"""By the name of each deployment."""


def serve_studies(paths: Sequence[Path], theirs: str | None, port: int, limit: int) -> None:
    studies = _named(paths)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until the runner takes it over
    os.environ["REASSESS_HOME"] = str(home())
    os.chdir(home("prefect"))  # runs start here, where no stray .env can reach them
    lost = threading.Event()
    with suppress(KeyboardInterrupt), sole_server(), _server(studies, theirs, port, lost) as server:
        try:
            _serve(studies, server, theirs, limit)
        finally:
            _stop_runs()
    if lost.is_set():
        raise RunError(f"The server stopped. See {home('prefect') / 'server.log'}.")


def _named(paths: Sequence[Path]) -> Served:
    studies: Served = {}
    for path in dict.fromkeys(path.absolute() for path in paths):
        study = load_study(path)
        served = ServedStudy(study_name(path, study), path)
        for kind in RunKind:  # a model may be approved while it is served
            name = kind.suffixed(served.name)
            if name in studies or {*name} & {*"/%&<>"}:
                raise InputError(
                    f'{path} cannot be served as {name!r}. Give it its own name = "..." at the top.'
                )
            studies[name] = served, study, kind
    return studies


@contextmanager
def _server(
    studies: Served, theirs: str | None, port: int, lost: threading.Event
) -> Iterator[Server]:
    stopping = threading.Event()

    def stop_with_it() -> None:
        server.wait()
        if not stopping.is_set():
            lost.set()
            signal.raise_signal(signal.SIGTERM)

    if theirs:
        reach(theirs, None, "INFO")
    with Server(port, False, [served for served, _, _ in studies.values()], theirs) as server:
        api = server.api()
        if not theirs:
            connect(api, credential(), "INFO")
        import reassess_flows.orchestration.flow  # noqa: F401 (the slow imports overlap the server's start)

        server.wait_until_ready()
        threading.Thread(target=stop_with_it, daemon=True).start()
        try:
            yield server
        finally:
            stopping.set()


def _serve(studies: Served, server: Server, theirs: str | None, limit: int) -> None:
    from prefect.runner import Runner

    from reassess_flows.orchestration import deployments
    from reassess_flows.orchestration.flow import SERVED
    from reassess_flows.orchestration.upkeep import Deployed, cancel_begun, upkeep

    api = theirs or server.api()
    wanted = [
        (
            deployments.deployment_of(SERVED[kind], name, served.path, study, kind),
            Deployed(served, kind, study.schedule),
        )
        for name, (served, study, kind) in studies.items()
    ]
    deployments.clear_up_after_a_kill(own_server=not theirs)
    runner = Runner(
        name="reassess", limit=limit, query_seconds=2, prefetch_seconds=1, pause_on_shutdown=False
    )
    deployed = {cast(UUID, runner.add_deployment(deployment)): what for deployment, what in wanted}
    announce(api, not theirs)
    try:
        with upkeep(deployed):
            _greet(studies, api, server.address)
            asyncio.run(runner.start())
    except Exception as error:  # Prefect gives up on a server in several ways
        raise RunError(
            f"Serving stopped ({type(error).__name__}). Check the server at {api}."
        ) from None
    finally:
        with suppress(Exception):  # the server may be what has stopped
            deployments.pause(deployed)
            cancel_begun(deployed, _stop_runs)


def _greet(studies: Served, api: str, front_page: str) -> None:
    from reassess_flows.orchestration.notify import block_exists

    for name, (_, study, kind) in studies.items():
        if coming := study.schedule.coming(kind):
            print(f"{name} is next due: {coming}.")
        if (block := study.schedule.notify) and not block_exists(block):
            print(f"Nobody will hear if {name} fails: create the block {block} in Prefect.")
    print(f"Open {front_page} in a browser, and sign in with the line in {home() / 'credential'}.")
    print(f"Serving {', '.join(studies)} at {api.removesuffix('/api')} until Ctrl-C.", flush=True)


def _stop_runs() -> None:
    """Stops any runs that Prefect's runner has left going.

    The server is stopped after them, by closing its input.
    """
    runs = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "reassess_flows.orchestration.server_main" not in child.cmdline():
                child.terminate()
                runs.append(child)
    for child in psutil.wait_procs(runs, timeout=10)[1]:
        with suppress(psutil.Error):
            child.kill()
