"""Failures, told without anything from the data: logs and Prefect's database keep them for ever."""

import errno
import os
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import TypeVar

from reassess_schema.errors import CrossCheckError, InputError

T = TypeVar("T")
BAD_INPUT = "BadInput"
"""The name of a failed run's state in Prefect, where the input is at fault."""
DATA_MOVED = "DataMoved"
"""The same, where the data has moved since the last good run."""
INPUT_STATES = (BAD_INPUT, DATA_MOVED)


class DataMovedError(InputError):
    """The data is unlike that of the last good run, and nobody has accepted the change."""


def state_name(error: BaseException) -> str:
    if isinstance(error, DataMovedError):
        return DATA_MOVED
    return BAD_INPUT if isinstance(error, InputError) else "Failed"


class RunError(Exception):
    """Something other than the input went wrong. Its text is safe to log."""


def sanitised(error: BaseException) -> InputError | RunError:
    """A copy of the error that is safe to log, with no cause or context attached.

    A library's own message is left out, because it may quote a cell.
    """
    if isinstance(error, InputError):
        return type(error)(error.loggable)
    if isinstance(error, RunError | CrossCheckError):
        return RunError(*error.args)
    if not isinstance(error, Exception):  # Ctrl-C, or the signal that Prefect stops a run with
        return RunError("Interrupted.")
    if isinstance(error, MemoryError):
        return RunError("The machine ran out of memory. Try fewer rules, or a subset of people.")
    if isinstance(error, BrokenExecutor):
        return RunError(
            "A worker process was ended, perhaps for lack of memory. Run again, or set "
            "REASSESS_THREADS=1 to use none."
        )
    # The writers of workbooks and zip files wrap a full disk in errors of their own.
    for cause in (error, error.__context__):
        if isinstance(cause, OSError) and cause.errno in errno.errorcode:
            reason = os.strerror(cause.errno or 0)  # a library's own wording could quote anything
            return RunError(f"{reason}: {cause.filename}" if cause.filename else f"{reason}.")
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    where = "".join(
        f"\n  {'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} in {f.name}" for f in frames
    )
    return RunError(
        f"Unexpected {type(error).__name__}. Its message is withheld, as it could quote a "
        f"record.{where}"
    )


def guarded(work: Callable[[], T], on_failure: Callable[[Exception], object] = id) -> T:
    """Does the work, and raises a sanitised error if it fails.

    Only `on_failure` is given the original error.
    """
    try:
        return work()
    except Exception as error:
        on_failure(error)
        safe = sanitised(error)
    except BaseException as stop:
        stop.__context__ = None  # Prefect logs it, with any error that it interrupted
        raise
    raise safe  # outside the handler, or the original would be chained to it
