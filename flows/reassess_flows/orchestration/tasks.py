"""Each step of a run as a Prefect task. No data goes to Prefect: only names and states."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast
from uuid import UUID

from prefect import get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.futures import PrefectFuture
from prefect.runtime import flow_run

from reassess_flows.runs.failures import guarded
from reassess_flows.runs.running import Steps
from reassess_schema.errors import SourceUnavailableError
from reassess_schema.study.schedule import Schedule

if TYPE_CHECKING:
    from reassess.engine.executor import Pool, Task
    from reassess.engine.job import JobResult

T = TypeVar("T")


class Sealed(Generic[T]):
    """Hides a value from Prefect, which inspects and may print dataclasses and lists."""

    def __init__(self, content: T) -> None:
        self._content = [content]

    def take(self) -> T:
        """It can be taken once. Prefect keeps its futures, which must not keep a job's tables."""
        return self._content.pop()


@task(cache_policy=NO_CACHE, persist_result=False)
def step(work: Callable[[], Any]) -> Sealed[Any]:
    """`work` is a closure, whose contents Prefect can neither inspect nor print."""
    return Sealed(work())


def _unavailable(task: Any, run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, SourceUnavailableError)


class TaskSteps(Steps):
    """Each task is told which ones it follows, so that Prefect's pages draw the pipeline."""

    def __init__(self, on_failure: Callable[[Exception], None]) -> None:
        super().__init__()
        self._on_failure = on_failure
        self._last_step: list[State[Any]] = []
        self._stages: dict[str, list[PrefectFuture[Any]]] = {}

    def run_id(self) -> str | None:
        return flow_run.get_id()

    def called_off(self, stop: BaseException) -> bool:
        # One signal both cancels a run and ends its process. Only its state tells which.
        if super().called_off(stop):
            return True
        with suppress(Exception), get_client(sync_client=True) as client:
            state = client.read_flow_run(UUID(self.run_id())).state
            return bool(state and (state.is_cancelling() or state.is_cancelled()))
        return False

    def call(self, name: str, work: Callable[[], T], retry: Schedule | None = None) -> T:
        def failed(error: Exception) -> None:
            self._on_failure(error)
            if retry and retry.retries and isinstance(error, SourceUnavailableError):
                self.say("wait for a source that is missing, locked or still being written")

        self.say(name)
        named = step.with_options(
            name=name,
            task_run_name=name,
            retries=retry.retries if retry else 0,
            retry_delay_seconds=retry.retry_seconds if retry else 0,
            retry_condition_fn=_unavailable,
        )
        after = self._following(self._stages)
        state: Any = named(lambda: guarded(work, failed), wait_for=after, return_state=True)
        self._last_step, self._stages = [state], {}
        return cast(T, state.result().take())

    def submit(self, task: "Task", pool: "Pool") -> "Future[JobResult]":
        """The task runner's thread only waits, since a worker that loaded Prefect would be slow."""
        named = step.with_options(name=task.stage.name, task_run_name=_literal(task.name))
        # Prefect's types allow wait_for only beside return_state, which it has deprecated.
        submitted = named.submit(  # type: ignore[call-overload]
            lambda: guarded(lambda: pool.submit(task).result()),
            wait_for=self._following(task.stage.needs),
        )
        self._stages.setdefault(task.stage.name, []).append(submitted)
        future: Future[JobResult] = Future()
        submitted.add_done_callback(partial(_pass_on, future))
        return future

    def _following(self, stages: Iterable[str]) -> list[Any]:
        tasks = [future for name in stages for future in self._stages.get(name, ())]
        return [*(tasks or self._last_step)]


def _pass_on(future: Future[T], done: PrefectFuture[Sealed[T]]) -> None:
    try:
        future.set_result(done.result().take())
    except BaseException as error:
        future.set_exception(error)


def _literal(name: str) -> str:
    """The name with its braces made harmless, since Prefect treats it as a format string."""
    return name.replace("{", "{{").replace("}", "}}")
