"""How other processes know whether `reassess serve` is running, and where."""

import json
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from reassess_flows.runs.home import credential, home, replace_text
from reassess_schema.errors import InputError

_GRACE_SECONDS = 5


def _serving() -> BaseFileLock:
    """The lock that `reassess serve` holds. The system frees it however the process ends."""
    return FileLock(home() / "serving.lock", timeout=0)


def _turn() -> BaseFileLock:
    """A second lock, held while testing the first.

    Testing a lock takes it for a moment, which another process could mistake for a running server.
    """
    return FileLock(home() / "looking.lock")


@contextmanager
def sole_server() -> Iterator[None]:
    """Allows one `reassess serve` at a time, since two would each start every scheduled run."""
    with ExitStack() as stack:
        with _turn():
            try:
                stack.enter_context(_serving())
            except Timeout:
                raise InputError(
                    "`reassess serve` is already running. Stop it, and name all the studies in "
                    "one command."
                ) from None
            (home() / "serving.json").unlink(missing_ok=True)
        yield


def announce(api: str, ours: bool) -> None:
    replace_text(home() / "serving.json", json.dumps({"api": api, "ours": ours}))


def _announced() -> str | None:
    with _turn():
        try:
            with _serving():
                return None
        except Timeout:
            note = home() / "serving.json"
            return note.read_text(encoding="utf-8") if note.exists() else None


def being_served() -> tuple[str, str | None] | None:
    """The API and the credential that a running `reassess serve` uses."""
    if (note := _announced()) is None:
        return None
    server = json.loads(note)
    return server["api"], credential() if server["ours"] else None


def end_with_serve() -> None:
    """Ends this process when `reassess serve` ends, since a killed one cannot stop its runs."""

    def watch() -> None:
        while _announced():
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_GRACE_SECONDS)  # to tell the server, if there still is one
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
