"""Hands a run's jobs to an executor, each as soon as the stages that it builds on are done."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

from reassess.cohort import Cohort
from reassess.engine.job import Job, JobResult
from reassess.engine.memory import is_large, jobs_that_fit, release_free_memory
from reassess.engine.stage import Stage
from reassess.threads import THREADS, one_blas_thread, thread_pool


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """A stage's work on one job. It gives the same result in any thread, process or machine."""

    stage: Stage
    job: Job

    @property
    def name(self) -> str:
        about = ", ".join(filter(None, (self.job.scale, self.job.outcome)))
        return f"{self.stage.doing} ({about})" if about else self.stage.doing

    def __call__(self) -> JobResult:
        with one_blas_thread():
            result = self.stage.work(self.job)
        if is_large(self.job.cohort):
            release_free_memory()
        return result


@dataclass(frozen=True)
class Pool:
    """The `submit` of a `concurrent.futures` executor, and how many tasks to give it at once."""

    submit: Callable[[Task], Future[JobResult]]
    at_once: int


@contextmanager
def threads_for(cohort: Cohort) -> Iterator[Pool]:
    """One task waits its turn, so that a free thread begins a job before it helps with another."""
    with thread_pool() as executor:
        yield Pool(executor.submit, min(THREADS + 1, jobs_that_fit(cohort)))


def run_tasks(tasks: Sequence[Task], pool: Pool) -> JobResult:
    """Their results, joined in the order given. The first failure stops the run.

    Those that others build on go first, so that no core is left idle while they end.
    """
    needed = {name for task in tasks for name in task.stage.needs}
    waiting = sorted(tasks, key=lambda task: task.stage.name not in needed)
    running: dict[Future[JobResult], Task] = {}
    results: dict[Task, JobResult] = {}

    @cache
    def results_of(stages: tuple[str, ...]) -> JobResult:
        earlier = (results[task] for task in tasks if task.stage.name in stages)
        return JobResult.joined(result.for_later_stages() for result in earlier)

    while waiting or running:
        unfinished = {task.stage.name for task in tasks if task not in results}
        ready = [task for task in waiting if unfinished.isdisjoint(task.stage.needs)]
        for task in ready[: pool.at_once - len(running)]:
            waiting.remove(task)
            job = replace(task.job, earlier=results_of(task.stage.needs))
            running[pool.submit(Task(task.stage, job))] = task
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            results[running.pop(future)] = future.result()
    return JobResult.joined(results[task] for task in tasks)
