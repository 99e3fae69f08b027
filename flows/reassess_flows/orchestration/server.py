"""Prefect servers that we start: on loopback, behind a credential, and gone when we are."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from reassess_flows.orchestration.environment import base_environment
from reassess_flows.runs.failures import RunError
from reassess_flows.runs.home import credential, home
from reassess_flows.runs.request import ServedStudy
from reassess_schema.errors import InputError

BOUND, READY, TAKEN = "bound to ", "ready", "port in use"


def _server_environment(temporary: bool) -> dict[str, str]:
    settings = {
        "PREFECT_SERVER_API_AUTH_STRING": credential(),
        "PREFECT_SERVER_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home("prefect", "ui")),
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        # Only served runs notify, and registering the block types is slow. Prefect would
        # remember them as registered all the same, and `serve` would then have none.
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": str(not temporary),
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": str(not temporary),
        "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": str(not temporary),
        # Nobody watches a temporary server, so it may record many states in one write.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200" if temporary else "1",
    }
    if database := os.environ.get("REASSESS_PREFECT_DATABASE_URL"):
        settings["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = database
    return base_environment() | settings


class Server:
    """A server in a child process. It starts in the background, while the caller works.

    With `studies` it has their front page. With `theirs`, an agency's Prefect server to which this
    process is connected, it has nothing else.
    """

    def __init__(
        self,
        port: int = 0,
        temporary: bool = True,
        studies: Sequence[ServedStudy] = (),
        theirs: str | None = None,
    ) -> None:
        self._log = home("prefect") / "server.log"
        paths = {study.name: str(study.path) for study in studies}
        settings = {"port": port, "temporary": temporary, "studies": paths, "theirs": theirs}
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "reassess_flows.orchestration.server_main",
                    json.dumps(settings),
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                cwd=home("prefect"),
                env=None if theirs else _server_environment(temporary),
                start_new_session=True,  # Ctrl-C must leave it up to hear that the run ended
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # on Windows
            )

    @cached_property
    def address(self) -> str:
        """It is known well before the server is ready."""
        return self._said(BOUND)

    def api(self) -> str:
        return f"{self.address}/api"

    def wait_until_ready(self) -> None:
        self._said(READY)

    def _said(self, start: str) -> str:
        for line in self._process.stdout or ():
            if line.startswith(start):
                return str(line.removeprefix(start).strip())
            if line.startswith(TAKEN):
                raise InputError("That port is in use. Choose another with --port.")
        raise RunError(f"The server did not start. See {self._log}, or run with --no-prefect.")

    def wait(self) -> None:
        self._process.wait()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        # Closing its input tells it to stop. One that is still migrating its database is left
        # to finish that first.
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=60)
