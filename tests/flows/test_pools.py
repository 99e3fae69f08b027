"""Jobs that are done in other processes."""

import io
import multiprocessing
import os
import re
import signal
import sys
import time
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from operator import getitem

import pytest

from processes import Program, until
from reassess.engine.executor import Pool, Task
from reassess.engine.stage import Stage
from reassess.ingest.load import load
from reassess.simulate import simulate_export
from reassess.stages import measure_scales, run_stages
from reassess_flows.runs.failures import RunError, sanitised
from reassess_flows.runs.pools import processes
from reassess_flows.runs.running import Steps
from reassess_schema.parts import Part
from reassess_schema.study import load_study


@pytest.mark.slow
def test_processes_give_the_tables_of_threads_to_the_last_digit(tmp_path):
    study = load_study(simulate_export(400).save(tmp_path))
    intake = load(study.with_analysis(outcomes=["any"], bootstrap=5, folds=2))
    run = partial(run_stages, intake, measure_scales(intake), list(Part))
    with processes(2, intake.cohort) as pool:
        here, there = run(), run(pool)
    for ours, theirs in ((here.tables, there.tables), (here.restricted, there.restricted)):
        assert len(ours) > 5
        assert {n: t.to_csv() for n, t in ours.items()} == {
            n: t.to_csv() for n, t in theirs.items()
        }
    assert here.risk_models == there.risk_models


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_a_bar_at_a_terminal_and_plain_lines_in_a_log(terminal, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
    monkeypatch.setattr(stream, "isatty", lambda: terminal, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    (done := Future()).set_result(None)
    with Steps().through(Pool(lambda task: done, 1), 3) as pool:
        for name in "aab":
            pool.submit(Task(Stage(name, f"do {name}", None, print), None))
    if terminal:
        assert "3/3" in stream.getvalue() and "do b" in stream.getvalue()
        assert " s] " not in stream.getvalue()
    else:
        assert re.fullmatch(r"\[ +\d+ s] do a\n\[ +\d+ s] do b\n+", stream.getvalue())


def test_a_failure_quotes_nothing_and_ends_the_busy_workers():
    with pytest.raises(RunError, match="Unexpected KeyError") as raised, processes(1) as pool:
        failing = pool.submit(partial(getitem, {}, "S0000042"))
        pool.submit(partial(time.sleep, 600))
        failing.result()
    assert "S0000042" not in f"{raised.value} {raised.value.__cause__}"
    assert multiprocessing.active_children() == []


def test_a_lost_worker_is_named():
    with pytest.raises(BrokenExecutor) as raised, processes(1) as pool:
        pool.submit(partial(os._exit, 1)).result()
    assert "A worker process was ended" in str(sanitised(raised.value))


def test_no_worker_outlives_a_run_that_is_killed(tmp_path):
    script = (
        "import time; from reassess_flows.runs.pools import processes\n"
        "with processes(1) as pool:\n"
        "    pool.submit(int).result(); print('ready', flush=True); time.sleep(600)"
    )
    with Program([sys.executable, "-c", script], tmp_path / "home") as run:
        run.says("ready")
        assert len(run.family()) >= 2
        assert run.stop(signal.SIGKILL) == -signal.SIGKILL
        until(lambda: not run.family(), "the worker to end")
