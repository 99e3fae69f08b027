"""Processes that share a small cohort's jobs with this one.

Such jobs spend their time in Python rather than in NumPy, so threads would only take turns.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, TypeVar

from reassess.threads import THREADS, one_thread
from reassess_flows.runs.failures import RunError, guarded

T = TypeVar("T")
MOST = min(THREADS - 1, 7)
"""Each loads the libraries afresh, which takes two seconds of a core and 0.3 GB."""


class Workers:
    """A job goes to whichever is free. A worker is not waited for while it starts."""

    def __init__(self, count: int) -> None:
        self._free, self._ended = SimpleQueue[subprocess.Popen[bytes] | None](), False
        self._free.put(None)  # this process
        self._processes = [_start() for _ in range(count)]
        for process in self._processes:
            threading.Thread(target=self._when_ready, args=(process,), daemon=True).start()

    def _when_ready(self, process: subprocess.Popen[bytes]) -> None:
        if process.stdout and process.stdout.read(1):
            self._free.put(process)

    def do(self, work: Callable[[], T]) -> T:
        process = self._free.get()
        try:
            if self._ended:
                raise RunError("Interrupted.")
            with one_thread():
                return _ask(process, work) if process else work()
        finally:
            self._free.put(process)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        for process in self._processes:
            process.kill()
            with suppress(OSError), process:  # closes its pipes, and waits for it
                pass


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _ask(process: Any, work: Callable[[], T]) -> T:
    try:
        _send(work, process.stdin)
        answer: T | Exception = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        raise RunError(
            "A worker process was ended, perhaps for lack of memory. Run again, or set "
            "REASSESS_THREADS=1 to use none."
        ) from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _send(content: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(content))
    pipe.flush()


def _serve() -> None:
    """It ends when its input closes, as it does if the run is killed."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that nothing printed spoils an answer
    from reassess.stages import one_blas_thread

    answers.write(b"!")
    answers.flush()
    with one_blas_thread(), one_thread():
        while True:
            work = pickle.load(sys.stdin.buffer)
            try:
                answer = guarded(work)
            except Exception as error:
                answer = error
            _send(answer, answers)


if __name__ == "__main__":
    _serve()
