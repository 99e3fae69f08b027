"""The server's own process. It stops when its input closes, as it does if its parent is killed."""

import gc
import json
import os
import socket
import sys
import threading
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from starlette.types import ASGIApp, Receive, Scope, Send

from reassess_flows.orchestration.server import BOUND, READY, TAKEN
from reassess_flows.runs.home import credential, home, replace_text
from reassess_flows.runs.request import ServedStudy

_GRACE_SECONDS = 8


def main(port: int, temporary: bool, studies: dict[str, str], theirs: str | None) -> None:
    # On Windows, loading NumPy or starting Python hangs while a thread waits on standard input
    # (numpy issue 24290). So the pipe is moved to a descriptor that nothing else looks at.
    from_parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # An agency's own Prefect server may well have the usual port.
    if not (listener := _listen(port) or (_listen(0) if theirs else None)):
        print(TAKEN, flush=True)
        return
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(f"{BOUND}{address}", flush=True)
    if studies and not theirs:  # the front page is a client of the server that it stands before
        os.environ.update(PREFECT_API_URL=f"{address}/api", PREFECT_API_AUTH_STRING=credential())
    # Two servers must not create or migrate the database at once.
    starting = FileLock(home("prefect") / "starting.lock", thread_local=False)
    starting.acquire()
    unfinished = _guard_first_start()
    gc.disable()  # start-up makes millions of objects that all stay
    server = _server(temporary, studies, theirs)

    def watch() -> None:
        # A stop waits for this, as a database left half migrated cannot be opened again.
        while not server.started:
            time.sleep(0.05)
        unfinished.unlink(missing_ok=True)
        starting.release()
        gc.freeze()
        gc.enable()
        with suppress(OSError):
            print(READY, flush=True)
            os.read(from_parent, 1)
        server.should_exit = True
        time.sleep(_GRACE_SECONDS)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    try:
        server.run([listener])
    finally:
        os._exit(0)  # Prefect leaves threads behind that would hold the process open


def _guard_first_start() -> Path:
    """Returns the mark of a database that is still being made, to be removed once it is ready.

    A mark that is already there was left by a server that died. Its database holds no run yet and
    cannot be opened, so it is discarded, with Prefect's memo of what had been registered in it.
    """
    folder = home("prefect")
    if (mark := folder / "unfinished").exists():
        for file in (*folder.glob("prefect.db*"), *folder.glob("memo_store.toml")):
            file.unlink()
    if not (folder / "prefect.db").exists():
        replace_text(mark, "")
    return mark


def _listen(port: int) -> socket.socket | None:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return None


def _server(temporary: bool, studies: dict[str, str], theirs: str | None) -> Any:
    import uvicorn

    app: Any = None
    if not theirs:
        from prefect.server.api.server import create_app

        app = create_app(ephemeral=temporary)
    if studies:
        from reassess_flows.orchestration.prefect_queue import PrefectQueue
        from reassess_flows.web.app import front_page

        served = [ServedStudy(name, Path(path)) for name, path in studies.items()]
        app = front_page(served, PrefectQueue(theirs), app and _asking_for_nothing(app))
    return uvicorn.Server(
        uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=2)
    )


def _asking_for_nothing(prefect: ASGIApp) -> ASGIApp:
    """Tells Prefect's pages that no credential is needed, since the front page adds it for them.

    The API still demands it. Were this to stop working, the pages would only ask again.
    """
    from prefect.settings import PREFECT_SERVER_API_AUTH_STRING, temporary_settings

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        asked = scope.get("path") == "/ui-settings"
        with temporary_settings({PREFECT_SERVER_API_AUTH_STRING: None}) if asked else nullcontext():
            await prefect(scope, receive, send)

    return app


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
