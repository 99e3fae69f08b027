"""The executor that a command gives its jobs to: a Dask cluster, processes or threads."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import ClassVar, cast

from reassess.cohort import Cohort
from reassess.engine.executor import Pool, Task, threads_for
from reassess.engine.job import JobResult
from reassess.engine.memory import tune_allocator
from reassess.threads import THREADS
from reassess_flows.runs.cluster import cluster
from reassess_flows.runs.failures import guarded

_FEW_ASSESSMENTS = 250_000
"""With fewer, jobs spend their time in Python and not in NumPy, so threads only take turns."""
_MANY_JOBS = 24
"""Each process loads the libraries afresh, which takes two seconds of a core and 0.3 GB."""
_MOST_PROCESSES = 8


@contextmanager
def pool_for(cohort: Cohort, jobs: int) -> Iterator[Pool]:
    if address := os.environ.get("REASSESS_DASK"):
        with cluster(address) as (executor, threads):
            yield _elsewhere(executor, threads)
    elif THREADS > 1 and jobs >= _MANY_JOBS and cohort.assessments < _FEW_ASSESSMENTS:
        with processes(min(THREADS, _MOST_PROCESSES), cohort) as pool:
            yield pool
    else:
        with threads_for(cohort) as pool:
            yield pool


def _elsewhere(executor: Executor, workers: int) -> Pool:
    """A worker may log an error, so it is sanitised there. One more task hides the transfer."""
    return Pool(lambda task: executor.submit(partial(guarded, task)), workers + 1)


@contextmanager
def processes(count: int, cohort: Cohort | None = None) -> Iterator[Pool]:
    """Each worker is sent `cohort` once, since sending it takes longer than many a job."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or a worker could import a stray file beside the data
    context, pickled = multiprocessing.get_context("spawn"), pickle.dumps(cohort)
    (copies := context.Queue()).cancel_join_thread()  # a worker may be ended before it reads
    executor = ProcessPoolExecutor(count, context, _prepare_worker, (copies,))
    pool = _elsewhere(executor, count)

    def submit(task: Task) -> Future[JobResult]:
        if cohort is not None and task.job.cohort is cohort:
            task = Task(task.stage, replace(task.job, cohort=cast(Cohort, _WorkersCohort())))
        return pool.submit(task)

    try:
        for _ in range(count):
            copies.put(pickled)
            executor.submit(int)  # so that they load their libraries while the caller works
        yield replace(pool, submit=submit)
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()  # after a failure or an interrupt, their jobs are not waited for
        executor.shutdown(cancel_futures=True)


class _WorkersCohort:
    """In a worker, it is unpickled as the cohort that the worker was sent."""

    sent: ClassVar[Cohort]

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (_WorkersCohort, "sent")


def _prepare_worker(copies: "multiprocessing.Queue[bytes]") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run ends its workers itself
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_allocator(large=False)
    gc.disable()  # the libraries make a great many lasting objects, which need no searching
    import_module("reassess.cox.stages")
    _WorkersCohort.sent = pickle.loads(copies.get())
    gc.freeze()
    gc.enable()


def _end_with_parent() -> None:
    """A run that is killed cannot end its workers, and they hold its data."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
