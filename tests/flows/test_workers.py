"""Jobs that are done in another process."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from operator import getitem

import psutil
import pytest

from processes import Program, until
from reassess.ingest.load import load
from reassess.simulate import simulate_export
from reassess.stages import measure_scales, run_stages
from reassess_flows.runs.failures import RunError
from reassess_flows.runs.workers import Workers
from reassess_schema.parts import Part
from reassess_schema.study import load_study


@contextmanager
def elsewhere():
    """Workers whose own process is kept busy, so that every job goes to the other."""
    busy, done = threading.Event(), threading.Event()
    with Workers(1) as workers, ThreadPoolExecutor(1) as pool:
        pool.submit(workers.do, lambda: (busy.set(), done.wait()))
        busy.wait()
        try:
            yield workers
        finally:
            done.set()


@pytest.mark.slow
def test_a_worker_gives_the_same_tables_to_the_last_digit(tmp_path):
    simulate_export(400).save(tmp_path)
    intake, parts = load(load_study(tmp_path / "study.toml")), list(Part)
    run = partial(run_stages, intake, measure_scales(intake), parts)
    with elsewhere() as workers:
        there = run(lambda stage, jobs: [workers.do(partial(stage.work, job)) for job in jobs])
    here = run()
    for ours, theirs in ((here.tables, there.tables), (here.restricted, there.restricted)):
        assert len(ours) > 5
        assert {n: t.to_csv() for n, t in ours.items()} == {
            n: t.to_csv() for n, t in theirs.items()
        }
    assert here.risk_models == there.risk_models


def test_a_failure_quotes_nothing_and_a_lost_worker_is_named():
    with elsewhere() as workers:
        assert workers.do(partial(print, "stray output", flush=True)) is None
        with pytest.raises(RunError, match="Unexpected KeyError") as raised:
            workers.do(partial(getitem, {}, "S0000042"))
        assert "S0000042" not in str(raised.value)
        worker = workers.do(os.getpid)
        assert worker != os.getpid()
        with pytest.raises(RunError, match="A worker process was ended"):
            workers.do(partial(os._exit, 1))
    assert not psutil.pid_exists(worker)


def test_no_worker_outlives_a_run_that_is_killed(tmp_path):
    script = "from reassess_flows.runs.workers import *; import time; Workers(1); time.sleep(600)"
    with Program([sys.executable, "-c", script], tmp_path / "home") as run:
        until(lambda: len(run.family()) == 2, "the worker")
        assert run.stop(signal.SIGKILL) == -signal.SIGKILL
