"""Each step of a run as a Prefect task. No data goes to Prefect: only names and states."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from prefect import task
from prefect._internal.control_listener import get_intent
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run

from reassess_flows.orchestration.cluster import check_cluster
from reassess_flows.runs.failures import guarded
from reassess_flows.runs.running import Steps, job_name
from reassess_schema.errors import SourceUnavailableError
from reassess_schema.study.schedule import Schedule

if TYPE_CHECKING:
    from reassess.engine.job import Job, JobResult
    from reassess.stages import Stage

T = TypeVar("T")


class Sealed(Generic[T]):
    """Hides a value from Prefect and Dask, which inspect and may print dataclasses and lists."""

    def __init__(self, content: T) -> None:
        self.content = content


@task(cache_policy=NO_CACHE, persist_result=False)
def step(work: Sealed[Callable[[], Any]]) -> Sealed[Any]:
    return Sealed(work.content())


def _on_the_cluster(stage: "Stage", job: "Job") -> "JobResult":
    from reassess.stages import one_blas_thread

    one_blas_thread()  # never undone, as other jobs may be running in this process
    return guarded(partial(stage.work, job))


def _unavailable(task: Any, run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, SourceUnavailableError)


@dataclass
class Failure:
    """The original error, kept in memory for the analyst's terminal."""

    error: Exception | None = None

    def keep(self, error: Exception) -> None:
        self.error = self.error or error


class TaskSteps(Steps):
    def __init__(self, failure: Failure) -> None:
        super().__init__()
        self._failure, self._cluster = failure, os.environ.get("REASSESS_DASK")

    def run_id(self) -> str | None:
        return flow_run.get_id()

    def called_off(self, stop: BaseException) -> bool:
        # One signal both cancels a run and ends its process. Only the runner's word tells which.
        return super().called_off(stop) or get_intent() == "cancel"

    def prepare(self) -> None:
        if self._cluster:
            check_cluster(self._cluster)

    @contextmanager
    def sharing(self, assessments: int) -> Iterator[None]:
        with nullcontext() if self._cluster else super().sharing(assessments):
            yield

    def call(self, name: str, work: Callable[[], T], patience: Schedule | None = None) -> T:
        def failed(error: Exception) -> None:
            self._failure.keep(error)
            if patience and patience.retries and isinstance(error, SourceUnavailableError):
                self.say("wait for a source that is missing, locked or still being written")

        self.say(name)
        named = step.with_options(
            name=name,
            task_run_name=name,
            retries=patience.retries if patience else 0,
            retry_delay_seconds=patience.retry_seconds if patience else 0,
            retry_condition_fn=_unavailable,
        )
        return cast(T, named(Sealed(partial(guarded, work, failed))).content)

    def run(self, stage: "Stage", jobs: list["Job"]) -> list["JobResult"]:
        self.say(stage.doing)
        futures = [
            step.with_options(name=stage.name, task_run_name=_literal(job_name(stage, job))).submit(
                Sealed(self._work(stage, job))
            )
            for job in jobs
        ]
        for future in futures:
            future.wait()
        return [future.result().content for future in futures]

    def _work(self, stage: "Stage", job: "Job") -> Callable[[], "JobResult"]:
        if self._cluster:
            return partial(_on_the_cluster, stage, job)
        return partial(guarded, partial(self.do, stage, job))


def _literal(name: str) -> str:
    """The name with its braces made harmless, since Prefect treats it as a format string."""
    return name.replace("{", "{{").replace("}", "}}")
