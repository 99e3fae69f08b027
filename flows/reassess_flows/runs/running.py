"""One run, from the queue to the run folder. Prefect and --no-prefect differ only in `Steps`."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from filelock import Timeout

from reassess_flows.runs import folders, journal, workers
from reassess_flows.runs.cautions import warnings_of
from reassess_flows.runs.failures import sanitised, state_name
from reassess_flows.runs.request import Request, study_name
from reassess_flows.runs.workers import Workers
from reassess_reports.document import Document
from reassess_reports.store.staging import check_free
from reassess_schema.errors import Problem
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study
from reassess_schema.study.schedule import Schedule

if TYPE_CHECKING:
    from reassess.engine.job import Job, JobResult
    from reassess.stages import Stage

T = TypeVar("T")
_FEW_ASSESSMENTS = 250_000
"""With more, threads keep the cores busy, and need no copy of the cohort."""


class Steps:
    """Runs each step of an analysis in this process, and reports its progress."""

    def __init__(self) -> None:
        self._began, self._saying = time.monotonic(), threading.Lock()
        self.entry: journal.Entry | None = None
        self._workers: Workers | None = None

    def run_id(self) -> str | None:
        """What Prefect knows the run by."""
        return None

    def called_off(self, stop: BaseException) -> bool:
        """Whether somebody cancelled the run, as against its process being ended."""
        return isinstance(stop, KeyboardInterrupt)

    def say(self, text: str) -> None:
        with self._saying:
            if self.entry:
                self.entry.reach(text)
            print(f"[{time.monotonic() - self._began:5.0f} s] {text}", file=sys.stderr, flush=True)

    def prepare(self) -> None:
        """Fails early if the jobs would have nowhere to run."""

    def call(self, name: str, work: Callable[[], T], patience: Schedule | None = None) -> T:
        """Runs one step. `patience` says how to retry if a source is unavailable."""
        self.say(name)
        return work()

    @contextmanager
    def sharing(self, assessments: int) -> Iterator[None]:
        """Within it, the jobs of a cohort of this size are shared among the cores."""
        with Workers(workers.MOST) if assessments < _FEW_ASSESSMENTS else nullcontext() as found:
            self._workers = found
            yield

    def do(self, stage: "Stage", job: "Job") -> "JobResult":
        work = partial(stage.work, job)
        return self._workers.do(work) if self._workers else work()

    def run(self, stage: "Stage", jobs: list["Job"]) -> list["JobResult"]:
        def one(job: "Job") -> "JobResult":
            return self.call(job_name(stage, job), partial(self.do, stage, job))

        if not self._workers:
            return [one(job) for job in jobs]
        with ThreadPoolExecutor(workers.MOST + 1) as pool:
            return list(pool.map(one, jobs))


def job_name(stage: "Stage", job: "Job") -> str:
    about = ", ".join(filter(None, (job.scale, job.outcome)))
    return f"{stage.doing} ({about})" if about else stage.doing


@dataclass(frozen=True)
class Outcome:
    folder: Path
    document: Document | None
    """None if nothing had changed, in which case `folder` is the earlier run's."""
    notes: tuple[str, ...] = ()
    """For the analyst's terminal alone, since they may quote the records."""
    cautions: tuple[Problem, ...] = ()

    @classmethod
    def unchanged(cls, folder: Path) -> "Outcome":
        return cls(folder, None, cautions=tuple(map(Problem, warnings_of(folder))))

    @property
    def warnings(self) -> tuple[str, ...]:
        """These hold no count and nothing from a record, so they may be stored and shared."""
        return tuple(caution.message for caution in self.cautions)


def work_of(kind: RunKind) -> Callable[[Request, Study, Path, Steps], Outcome]:
    """Imported only now, so that scoring does not wait for the libraries that fit and draw."""
    if kind is RunKind.RUN:
        from reassess_flows.runs import analysing

        return analysing.work
    from reassess_flows.runs import applying

    return applying.work


def execute(request: Request, steps: Steps) -> Outcome:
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


def _work(request: Request, steps: Steps, entry: journal.Entry) -> Outcome:
    study = request.study()
    # Choices typed at a terminal have not been checked against the data yet, and could hold an id.
    choices = request.choices() if request.unattended else {}
    trial = request.is_trial(study)
    entry.save(name=study_name(request.path, study), choices=choices, whole=not trial)
    check_free(folder := request.out or folders.new_folder(request.path, request.kind))
    outcome = work_of(request.kind)(request, study, folder, steps)
    if request.out:
        folders.remember(request.path, request.kind, folder)
    elif outcome.document and not trial:
        folders.make_standing(request.path, request.kind, folder)
    state = journal.RunState.COMPLETE if outcome.document else journal.RunState.UNCHANGED
    entry.save(state=state, folder=str(outcome.folder))
    return outcome


def _record_stop(entry: journal.Entry, error: BaseException, steps: Steps) -> None:
    if isinstance(error, Exception):
        told = str(sanitised(error))
        entry.save(state=journal.RunState.FAILED, message=told, failure=state_name(error))
    elif steps.called_off(error):
        entry.save(state=journal.RunState.CANCELLED, message=journal.CALLED_OFF)
    else:
        entry.save(state=journal.RunState.CRASHED, message=journal.KILLED)
