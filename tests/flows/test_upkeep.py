"""Missed times become one run, and Prefect's list of runs follows the journal."""

import uuid
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from prefect.client.schemas.objects import FlowRun
from prefect.states import Cancelled, Crashed, Pending, Running, Scheduled

from reassess_flows.orchestration.upkeep import Deployed, Keeper, missed_a_time, spare_ticks
from reassess_flows.runs import journal
from reassess_flows.runs.journal import RunState
from reassess_flows.runs.request import Request, ServedStudy
from reassess_schema.run_kinds import RunKind
from reassess_schema.study.schedule import Schedule

NOW, DEPLOYMENT = datetime.now(UTC), uuid.uuid4()
DAY = timedelta(days=1)


def flow_run(days_ago, state=Scheduled, **changes):
    state = state()
    tick = {"deployment_id": DEPLOYMENT, "auto_scheduled": True, "parameters": {"scheduled": True}}
    return FlowRun(
        id=uuid.uuid4(),
        flow_id=uuid.uuid4(),
        state=state,
        state_type=state.type,
        expected_start_time=NOW - days_ago * DAY,
        **tick | changes,
    )


@pytest.fixture
def daily(tmp_path):
    schedule = Schedule(cron="0 6 * * *", timezone="UTC")
    return Deployed(ServedStudy("north", tmp_path / "study.toml"), RunKind.RUN, schedule)


def tidied(daily, *runs):
    def read(flow_run_filter, **_):
        return [run for run in runs if run.state_type in flow_run_filter.state.type.any_]

    client = Mock(read_flow_runs=read)
    Keeper({DEPLOYMENT: daily}).tidy(client)
    return client


def test_of_several_due_times_one_run_is_left():
    first, second, third, coming = (flow_run(days) for days in (3, 2, 1, -1))
    asked = flow_run(1, auto_scheduled=False, parameters={})
    other = flow_run(1, deployment_id=uuid.uuid4())
    assert spare_ticks([third, coming, first, asked, other, second], NOW) == {second.id, third.id}


def test_a_run_that_has_begun_stands_for_the_times_before_it_and_no_later():
    before, after = flow_run(3), flow_run(1)
    running = flow_run(4, Running, start_time=NOW - 2 * DAY)
    assert spare_ticks([running, before, after], NOW) == {before.id}
    assert spare_ticks([flow_run(4, Pending), before, after], NOW) == {before.id, after.id}


def test_a_time_is_missed_only_since_first_serving_and_since_the_last_whole_run(daily):
    assert not missed_a_time(daily, datetime.now(UTC))
    assert missed_a_time(daily, NOW - 9 * DAY)
    path = daily.study.path
    journal.begin(Request(path, only=["models"])).save(state=RunState.COMPLETE)
    journal.begin(Request(path, kind=RunKind.SCORE)).save(state=RunState.COMPLETE)
    journal.begin(Request(path, scheduled=True)).save(state=RunState.CANCELLED)
    assert missed_a_time(daily, NOW - 9 * DAY)
    journal.begin(Request(path)).save(state=RunState.COMPLETE)
    assert not missed_a_time(daily, NOW - 9 * DAY)


def test_runs_are_named_for_their_study_and_time(daily):
    run = flow_run(-1)
    name = f"north {NOW + DAY:%Y-%m-%d %H:%M} UTC"
    tidied(daily, run).set_flow_run_name.assert_called_once_with(run.id, name)


def test_a_killed_run_by_hand_is_ended_in_prefect_and_a_live_one_is_not(daily):
    killed, live, foreign = (flow_run(0, Running, deployment_id=None) for _ in range(3))
    journal.begin(Request(daily.study.path), str(killed.id)).save(process=(0, 0))
    journal.begin(Request(daily.study.path), str(live.id))
    (call,) = tidied(daily, killed, live, foreign).set_flow_run_state.call_args_list
    assert (call.args[0], call.args[1].name) == (killed.id, "Crashed")


def test_a_cancelled_run_is_cancelled_in_both(daily):
    interrupted, killed_for_it = flow_run(0, Crashed), flow_run(0, Cancelled)
    for run, state in ((interrupted, RunState.CANCELLED), (killed_for_it, RunState.RUNNING)):
        journal.begin(Request(daily.study.path), str(run.id)).save(state=state, process=(0, 0))
    (call,) = tidied(daily, interrupted, killed_for_it).set_flow_run_state.call_args_list
    assert (call.args[0], call.args[1].name) == (interrupted.id, "Cancelled")
    assert {entry.state for entry in journal.entries()} == {RunState.CANCELLED}


def test_a_run_that_ended_before_it_began_enters_the_journal_once(daily):
    run = flow_run(0, lambda: Crashed(message="Traceback"))
    for _ in range(2):
        tidied(daily, run)
    (entry,) = journal.entries(daily.study.path)
    assert (entry.id, entry.state, entry.how) == (str(run.id), RunState.CRASHED, "scheduled")
    assert "Traceback" not in entry.message
