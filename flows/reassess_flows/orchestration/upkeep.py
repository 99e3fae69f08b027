"""Keeps Prefect's list of runs true while studies are served. Import it only once connected."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.logging import get_logger
from prefect.states import Cancelled, Completed, Crashed, Failed

from reassess_flows.orchestration.deployments import OURS, entry_of
from reassess_flows.runs import journal
from reassess_flows.runs.journal import RunState
from reassess_flows.runs.request import ServedStudy, run_name
from reassess_schema.run_kinds import RunKind
from reassess_schema.study.cron import next_times
from reassess_schema.study.schedule import CRON_SETTINGS, Schedule

_EVERY_SECONDS = 4
_IN_PREFECT = {
    RunState.COMPLETE: Completed,
    RunState.UNCHANGED: Completed,
    RunState.FAILED: Failed,
    RunState.CANCELLED: Cancelled,
    RunState.CRASHED: Crashed,
}


@dataclass(frozen=True)
class Deployed:
    study: ServedStudy
    kind: RunKind
    schedule: Schedule

    def run_name(self, moment: datetime | None = None) -> str:
        return run_name(self.kind.suffixed(self.study.name), self.schedule.timezone, moment)


@contextmanager
def upkeep(deployed: Mapping[UUID, Deployed]) -> Iterator[None]:
    """Tidies once before any run can start, and then every few seconds."""
    keeper, done = Keeper(deployed), threading.Event()

    def keep() -> None:
        while not done.wait(_EVERY_SECONDS):
            try:
                keeper.tidy(client)
            except Exception as error:  # the runner decides when a server is lost
                get_logger().debug("Could not tidy the runs (%s).", type(error).__name__)

    with get_client(sync_client=True) as client:
        keeper.make_up_missed_times(client)
        keeper.tidy(client)
        threading.Thread(target=keep, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def cancel_begun(deployed: Mapping[UUID, Deployed], stop_them: Callable[[], None]) -> None:
    """For when serving is stopped. Prefect's runner may kill a run before it can say why."""
    with get_client(sync_client=True) as client:
        begun = [
            run
            for run in _open_runs(client)
            if run.deployment_id in deployed and run.state_type is not StateType.SCHEDULED
        ]
        stop_them()
        for run in begun:
            state: Any = Cancelled(message="`reassess serve` was stopped.")
            client.set_flow_run_state(run.id, state, force=True)
        Keeper(deployed).tidy(client)


class Keeper:
    def __init__(self, deployed: Mapping[UUID, Deployed]) -> None:
        self._deployed, self._since = deployed, datetime.now(UTC)

    def make_up_missed_times(self, client: Any) -> None:
        """One run for all the times that passed while a study was not being served."""
        asked = {
            run.deployment_id
            for run in _open_runs(client)
            if run.parameters.get("scheduled") and run.expected_start_time <= self._since
        }
        for key, deployment in self._deployed.items():
            if key not in asked and missed_a_time(deployment, client.read_deployment(key).created):
                client.create_flow_run_from_deployment(
                    key, parameters={"scheduled": True}, name=deployment.run_name()
                )

    def tidy(self, client: Any) -> None:
        open_runs = _open_runs(client)
        served = [run for run in open_runs if run.deployment_id in self._deployed]
        spare = spare_ticks(served, datetime.now(UTC))
        for run in served:
            name = self._deployed[run.deployment_id].run_name(run.expected_start_time)
            if run.id in spare:
                client.delete_flow_run(run.id)
            elif run.name != name:
                client.set_flow_run_name(run.id, name)
        # The runner ends a served run whose process has died, and must, as it then notifies.
        by_hand = [run for run in open_runs if run.deployment_id is None]
        for run in (*by_hand, *_stopped_runs(client)):
            self._agree(client, run)

    def _agree(self, client: Any, run: Any) -> None:
        """The journal has the last word, on all but what only Prefect could have seen."""
        entry = journal.find(run.id)
        if entry is None:
            deployment = self._deployed.get(run.deployment_id)
            # Earlier runs that began are in the journal already, if without their ids.
            if deployment and (run.start_time is None or run.start_time > self._since):
                entry_of(run, deployment.study, deployment.kind).save()
        elif entry.state is RunState.CRASHED and run.state_type is StateType.CANCELLED:
            entry.save(state=RunState.CANCELLED, message=journal.CALLED_OFF)
        elif entry.state.ended and not entry.process_lives:
            state: Any = _IN_PREFECT[entry.state](message=entry.message or None)
            if run.state_type is not state.type:
                client.set_flow_run_state(run.id, state, force=True)


def _open_runs(client: Any) -> list[Any]:
    states = ["SCHEDULED", "PENDING", "RUNNING", "CANCELLING"]
    return _runs(client, states, FlowRunSort.EXPECTED_START_TIME_ASC, 200)


def _stopped_runs(client: Any) -> list[Any]:
    states = ["CANCELLED", "CRASHED", "FAILED"]
    return _runs(client, states, FlowRunSort.EXPECTED_START_TIME_DESC, 20)


def _runs(client: Any, states: Sequence[str], sort: FlowRunSort, limit: int) -> list[Any]:
    chosen = FlowRunFilter.model_validate({"state": {"type": {"any_": states}}})
    return list(
        client.read_flow_runs(flow_filter=OURS, flow_run_filter=chosen, sort=sort, limit=limit)
    )


def missed_a_time(deployment: Deployed, first_served: datetime) -> bool:
    """Whether a scheduled time has passed since the study was last run to its end."""
    if not (cron := getattr(deployment.schedule, CRON_SETTINGS[deployment.kind])):
        return False
    done = (
        datetime.fromisoformat(entry.started)
        for entry in journal.entries(deployment.study.path)
        if entry.kind is deployment.kind and entry.whole
        if entry.state in (RunState.COMPLETE, RunState.UNCHANGED, RunState.FAILED)
    )
    since = max([first_served, *done])
    (due,) = next_times(cron, deployment.schedule.timezone or "UTC", 1, since)
    return due <= datetime.now(UTC)


def spare_ticks(open_runs: Sequence[Any], now: datetime) -> set[UUID]:
    """The waiting scheduled runs that are redundant: another will read the data no earlier."""
    due = [r for r in open_runs if r.parameters.get("scheduled") and r.expected_start_time <= now]
    # One that was asked for by name is never dropped, so it goes first.
    due.sort(key=lambda run: (_is_waiting_tick(run), run.expected_start_time))
    kept, spare = list[Any](), set()
    for run in due:
        covered = any(
            other.deployment_id == run.deployment_id
            and (other.start_time or now) >= run.expected_start_time
            for other in kept
        )
        if covered and _is_waiting_tick(run):
            spare.add(run.id)
        else:
            kept.append(run)
    return spare


def _is_waiting_tick(run: Any) -> bool:
    return bool(run.auto_scheduled and run.state_type is StateType.SCHEDULED)
