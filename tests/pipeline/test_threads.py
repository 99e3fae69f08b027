"""How jobs share one executor, and what the Python API leaves behind in its caller's process."""

import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import reassess
from reassess import stages, threads
from reassess.engine import memory
from reassess.engine.executor import Pool, Task, run_tasks
from reassess.engine.job import Job, JobResult
from reassess.engine.stage import Stage
from reassess.simulate import simulate
from support import one_outcome


def test_a_job_is_helped_by_idle_threads_and_by_no_others(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 3)
    together, used = threading.Barrier(3), set()

    def fit(number):
        used.add(threading.get_ident())
        together.wait(60)  # passed only if three do run at once
        return threads.in_threads(abs, [-number])

    with threads.thread_pool() as pool:
        assert pool.submit(threads.in_threads, fit, range(3)).result() == [[0], [1], [2]]
        busy = [pool.submit(threads.in_threads, abs, [-job] * 9) for job in range(9)]
        assert [job.result(60) for job in busy] == [[job] * 9 for job in range(9)]
    assert len(used) == 3


def test_a_stage_is_given_the_stages_that_it_builds_on_in_their_order():
    second_is_done = threading.Event()

    def task(name, builds_on=()):
        def work(job):
            assert name != "first" or second_is_done.wait(60)
            if name == "third":  # which is submitted only once the second has ended
                second_is_done.set()
            return JobResult(risk_models={name: list(job.earlier.risk_models)})

        job = Job(SimpleNamespace(assessments=1), "", "", None)
        return Task(Stage(name, name, None, work, builds_on=builds_on), job)

    tasks = [task("first"), task("second"), task("third", "second")]
    tasks.append(task("last", ("second", "first")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "THREADS", 2)
        with threads.thread_pool() as pool:
            given = run_tasks(tasks, Pool(pool.submit, 2)).risk_models
    assert list(given.items()) == [
        ("first", []),
        ("second", []),
        ("third", ["second"]),
        ("last", ["first", "second"]),
    ]


def test_a_stage_that_others_build_on_goes_first_and_its_result_keeps_its_place():
    begun = []

    def task(name, builds_on=()):
        def work(job):
            begun.append(name)
            return JobResult(risk_models={name: None})

        job = Job(SimpleNamespace(assessments=1), "", "", None)
        return Task(Stage(name, name, None, work, builds_on=builds_on), job)

    with threads.thread_pool() as pool:
        result = run_tasks([task("a"), task("b"), task("c", "b")], Pool(pool.submit, 1))
    assert (begun, [*result.risk_models]) == (["b", "a", "c"], ["a", "b", "c"])


def test_a_stage_never_runs_without_one_that_it_builds_on(monkeypatch):
    monkeypatch.setattr(stages, "STAGES", [Stage("b", "b", None, print, builds_on="a")])
    with pytest.raises(LookupError, match="builds on"):
        stages.stages_of(())


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_overlapping_analyses_lift_the_blas_limit_only_when_both_have_ended():
    with threadpool_limits(2, "blas"):
        first, second = threads.one_blas_thread(), threads.one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}


def test_the_api_leaves_the_allocator_and_blas_alone_even_for_a_large_cohort(monkeypatch):
    calls = []
    libc = SimpleNamespace(
        mallopt=lambda *_: calls.append("mallopt"), malloc_trim=lambda _: calls.append("trim")
    )
    monkeypatch.setattr(memory, "_glibc", lambda: libc)
    monkeypatch.setattr(memory, "_ASSESSMENTS_AT_ONCE", 1)
    agency = simulate(300)
    with threadpool_limits(2, "blas"):
        reassess.analyse(one_outcome(agency, rules=["latest"]), only="models", **agency.frames)
        assert blas_threads() == {2}
    assert set(calls) == {"trim"}


@pytest.mark.slow
def test_a_script_needs_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import reassess; from reassess.simulate import simulate\n"
        "agency = simulate(300)\n"
        "agency.study['analysis']['rules'] = ['latest']\n"
        "print(type(reassess.analyse(agency.study, only='models', **agency.frames)).__name__)"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.stdout == "Results\n", done.stderr
