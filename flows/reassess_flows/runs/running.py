"""One run, from the queue to the run folder. Prefect and --no-prefect differ only in `Steps`."""

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from filelock import Timeout
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from reassess_flows.runs import folders, journal
from reassess_flows.runs.cautions import warnings_of
from reassess_flows.runs.failures import sanitised, state_name
from reassess_flows.runs.request import Request, study_name
from reassess_reports.document import Document
from reassess_reports.store.staging import check_free
from reassess_schema.errors import Problem
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study
from reassess_schema.study.schedule import Schedule

if TYPE_CHECKING:
    from reassess.engine.executor import Pool, Task
    from reassess.engine.job import JobResult

T = TypeVar("T")


class Steps:
    """Runs each step of an analysis in this process, and reports its progress."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self.entry: journal.Entry | None = None

    def run_id(self) -> str | None:
        """What Prefect knows the run by."""
        return None

    def called_off(self, stop: BaseException) -> bool:
        """Whether somebody cancelled the run, as against its process being ended."""
        return isinstance(stop, KeyboardInterrupt)

    def say(self, text: str, *, printed: bool = True) -> None:
        if self.entry:
            self.entry.reach(text)
        if printed:
            print(f"[{time.monotonic() - self._began:5.0f} s] {text}", file=sys.stderr, flush=True)

    def call(self, name: str, work: Callable[[], T], retry: Schedule | None = None) -> T:
        """Runs one step. `retry` says how to try again if a source is unavailable."""
        self.say(name)
        return work()

    @contextmanager
    def through(self, pool: "Pool", jobs: int) -> Iterator["Pool"]:
        """The pool, with each stage announced as it begins: on a bar, or in a log on a line."""
        begun: set[str] = set()
        progress = _progress()
        bar = progress.add_task("", total=jobs)

        def submit(task: "Task") -> "Future[JobResult]":
            if task.stage.name not in begun:
                begun.add(task.stage.name)
                progress.update(bar, description=task.stage.doing)
                self.say(task.stage.doing, printed=progress.disable)
            future = self.submit(task, pool)
            future.add_done_callback(lambda _: progress.advance(bar))
            return future

        with progress:
            yield replace(pool, submit=submit)

    def submit(self, task: "Task", pool: "Pool") -> "Future[JobResult]":
        return pool.submit(task)


def _progress() -> Progress:
    """It gives no time remaining, since jobs differ a hundredfold in length."""
    console = Console(stderr=True)
    return Progress(
        BarColumn(24),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        "{task.description}",
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not (sys.stderr.isatty() and console.is_interactive),
    )


@dataclass(frozen=True)
class RunResult:
    folder: Path
    document: Document | None
    """None if nothing had changed, in which case `folder` is the earlier run's."""
    notes: tuple[str, ...] = ()
    """For the analyst's terminal alone, since they may quote the records."""
    cautions: tuple[Problem, ...] = ()

    @classmethod
    def unchanged(cls, folder: Path) -> "RunResult":
        return cls(folder, None, cautions=tuple(map(Problem, warnings_of(folder))))

    @property
    def warnings(self) -> tuple[str, ...]:
        """These hold no count and nothing from a record, so they may be stored and shared."""
        return tuple(caution.message for caution in self.cautions)


def work_of(kind: RunKind) -> Callable[[Request, Study, Path, Steps], RunResult]:
    """Imported only now, so that scoring does not wait for the libraries that fit and draw."""
    if kind is RunKind.RUN:
        from reassess_flows.runs import analysing

        return analysing.work
    from reassess_flows.runs import applying

    return applying.work


def execute(request: Request, steps: Steps) -> RunResult:
    entry = steps.entry = journal.begin(request, steps.run_id())
    try:
        with _its_turn(request.path, steps):
            return _work(request, steps, entry)
    except BaseException as error:
        with suppress(OSError):  # on a full disk the entry stays open, and shows as crashed
            _record_stop(entry, error, steps)
        raise


@contextmanager
def _its_turn(study: Path, steps: Steps) -> Iterator[None]:
    lock = journal.queue(study)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        steps.say("wait for another run of this study")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _work(request: Request, steps: Steps, entry: journal.Entry) -> RunResult:
    study = request.study()
    # Choices typed at a terminal have not been checked against the data yet, and could hold an id.
    choices = request.choices() if request.unattended else {}
    trial = request.is_trial(study)
    entry.save(name=study_name(request.path, study), choices=choices, whole=not trial)
    check_free(folder := request.out or folders.new_folder(request.path, request.kind))
    result = work_of(request.kind)(request, study, folder, steps)
    if request.out:
        folders.remember(request.path, request.kind, folder)
    elif result.document and not trial:
        folders.make_standing(request.path, request.kind, folder)
    state = journal.RunState.COMPLETE if result.document else journal.RunState.UNCHANGED
    entry.save(state=state, folder=str(result.folder))
    return result


def _record_stop(entry: journal.Entry, error: BaseException, steps: Steps) -> None:
    if isinstance(error, Exception):
        told = str(sanitised(error))
        entry.save(state=journal.RunState.FAILED, message=told, failure=state_name(error))
    elif steps.called_off(error):
        entry.save(state=journal.RunState.CANCELLED, message=journal.CALLED_OFF)
    else:
        entry.save(state=journal.RunState.CRASHED, message=journal.KILLED)
