"""The `reassess` command. Commands import what they need when called, so --help is instant."""

import gc
import io
import os
import sys
from collections.abc import Callable
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from reassess_flows.cli import checking, data, pages, pooling, runs
from reassess_flows.runs.failures import RunError, sanitised
from reassess_schema.errors import InputError

app = App(
    name="reassess",
    help="Which repeated risk score to believe, who has changed, and how accurate the scale is.",
    version=lambda: version("reassess"),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    runs.demo, data.init, checking.check, runs.run, runs.approve, runs.score, runs.validate,
    pages.person, pages.caseload, pooling.pool,
    data.intervals, data.simulate, runs.serve, runs.trigger, runs.runs,
)  # fmt: skip
for position, command in enumerate(_COMMANDS):
    app.command(command, sort_key=position)


def exit_code(arguments: list[str]) -> int:
    """Runs a command. Returns 0 on success, 2 if the input is at fault, and 1 otherwise."""
    try:
        app(arguments, exit_on_error=False)
    except CycloptsError:
        return 2
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Exception, KeyboardInterrupt) as error:
        print(error if isinstance(error, RunError) else sanitised(error), file=sys.stderr)
        return 1
    return 0


def _write_any_letter() -> None:
    """Redirected output is otherwise in Windows-1252 on Windows, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")


def main() -> None:
    _write_any_letter()
    app.suppress_keyboard_interrupt = False
    # The imports make a great many lasting objects, which need no searching for cycles.
    gc.set_threshold(20_000, 100)
    code = exit_code(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
