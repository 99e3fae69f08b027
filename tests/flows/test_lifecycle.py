"""Servers that `run` and `serve` start: guarded, deaf to stray settings, and gone afterwards."""

import contextlib
import re
import signal
import socket
import sqlite3
import sys
from dataclasses import replace

import psutil
import pytest

from marked import MARKER, folders, marked_study, tables, with_marker
from processes import (
    DEADLINE,
    REASSESS,
    Api,
    Program,
    address,
    assert_guarded,
    beyond_loopback,
    can_trace,
    listener,
    reassess,
    traced,
    until,
)
from reassess.simulate import ExportWorld, simulate_export
from reassess_flows.runs import journal
from reassess_flows.runs.cluster import cluster as connected
from reassess_flows.runs.failures import RunError
from support import command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("lifecycle")]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Shared, since making Prefect's database is slow. A temporary server makes it."""
    return tmp_path_factory.mktemp("lifecycle") / "home"


def _stray_settings(folder, elsewhere):
    """Every source of settings, each asking Prefect to go elsewhere and keep more."""
    settings = {
        "PREFECT_API_URL": f"{elsewhere}/api",
        "PREFECT_TASKS_DEFAULT_PERSIST_RESULT": "true",
        "PREFECT_LOCAL_STORAGE_PATH": str(folder / "kept"),
        "PREFECT_LOGGING_TO_API_ENABLED": "false",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "true",
    }
    lines = "".join(f'{key}="{value}"\n' for key, value in settings.items())
    toml = f'[api]\nurl = "{elsewhere}/api"\n[logging.to_api]\nenabled = false\n'
    (folder / ".prefect").mkdir()
    (folder / ".env").write_text(lines)
    (folder / "prefect.toml").write_text(toml)
    (folder / "pyproject.toml").write_text(toml.replace("[", "[tool.prefect."))
    (folder / ".prefect" / "profiles.toml").write_text(f'active = "x"\n[profiles.x]\n{lines}')
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), elsewhere)
    proxies |= {"NO_PROXY": ""}
    proxies |= {name.lower(): value for name, value in proxies.items()}
    return settings | proxies | {"HOME": str(folder), "DO_NOT_TRACK": "0"}


def _ports(program):
    ports = []
    for process in program.family():
        with contextlib.suppress(psutil.NoSuchProcess):
            sockets = process.net_connections()
            ports += [one.laddr.port for one in sockets if one.status == psutil.CONN_LISTEN]
    return ports


@pytest.fixture(scope="module")
def temporary(home):
    """One `reassess run` among stray settings, held in the queue while its server is tried."""
    study, trace = marked_study(home.parent / "alone"), home.parent / "sockets.txt"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REASSESS_HOME", str(home))
        queue = journal.queue(study)
    queue.acquire()
    with listener() as (elsewhere, heard):
        stray = _stray_settings(study.parent, elsewhere)
        with Program([*traced(trace), *REASSESS, "run", study], home, study.parent, **stray) as run:
            run.says("wait for another run")
            (port,) = _ports(run)
            api = Api(f"http://127.0.0.1:{port}", home)
            assert_guarded(api)
            (flow_run,) = api.post("flow_runs/filter", flow_runs={"name": {"like_": "alone 20"}})
            until(lambda: api.of_run("logs", flow_run), "the log that the stray files turn off")
            queue.release()
            assert run.code() == 0, run.output
            until(lambda: not run.family(), "the server to end")
    return study, trace, heard, flow_run


def test_a_run_by_hand_ignores_stray_settings_and_proxies(home, temporary):
    study, _, heard, flow_run = temporary
    assert heard == []
    assert not study.with_name("kept").exists()
    assert [path.name for path in study.with_name(".prefect").iterdir()] == ["profiles.toml"]
    with contextlib.closing(sqlite3.connect(home / "prefect" / "prefect.db")) as database:
        kept = database.execute("select type, flow_run_id from artifact").fetchall()
    assert [kind for kind, run in kept if run == flow_run["id"]] == ["markdown"]
    assert with_marker(home.rglob("*")) == []


def test_a_whole_run_uses_only_loopback(temporary):
    if not can_trace():
        pytest.skip("strace is not installed, or may not trace here")
    assert beyond_loopback(temporary[1]) == []


def test_serve_leaves_no_process_when_killed_or_interrupted_during_a_run(home, temporary):
    """Its study's file is missing, so each run is still retrying when `serve` ends."""
    waiting = marked_study(home.parent / "waiting", retries=100, notify="custom-webhook/absent")
    waiting.with_name("events.csv").unlink()
    dropped = marked_study(home.parent / "dropped")

    with Program([*REASSESS, "serve", waiting, dropped, "--port", 0], home) as serve:
        api = Api(address(serve), home)
        assert "Nobody will hear if waiting fails" in serve.output
        assert api.get("block_types/slug/custom-webhook")  # though a temporary server came first
        code, output = reassess(home, "serve", dropped, "--port", 0)
        assert (code, "already running" in output) == (2, True)
        with Program([*REASSESS, "trigger", "waiting"], home) as trigger:
            serve.says("Retry 1/")
            assert len(serve.family()) >= 3
            (first,) = api.runs("waiting")
            serve.stop(signal.SIGKILL)
            assert trigger.code() == 1
            assert "`reassess runs` shows what became of the run" in trigger.output
    code, output = reassess(home, "trigger", "waiting")
    assert (code, "Nothing is being served" in output) == (2, True)

    with Program([*REASSESS, "serve", waiting, "--port", 0], home) as serve:
        api = Api(address(serve), home)
        assert api.get(f"flow_runs/{first['id']}")["state_type"] == "CRASHED"
        assert api.deployment("dropped")["paused"]
        api.start("waiting")
        serve.says("Retry 1/")
        assert serve.stop(signal.SIGINT) == 0, serve.output
    listed = reassess(home, "runs", waiting)[1]
    killed, interrupted = re.findall(r"triggered  (\w+)", listed)
    # On a busy machine, Prefect's runner may end the second before it has recorded the Ctrl-C.
    assert (killed, interrupted in ("cancelled", "crashed")) == ("crashed", True)


def test_two_runs_start_together_after_a_first_start_was_killed(tmp_path):
    home, studies = tmp_path / "home", [marked_study(tmp_path / name) for name in ("a", "b")]
    first, second = ([*REASSESS, "run", study, "--only", "models"] for study in studies)
    with Program(first, home) as killed:
        until((home / "prefect" / "prefect.db").exists, "the database to be begun")
        for process in killed.family():
            process.kill()
    assert (home / "prefect" / "unfinished").exists()
    with Program(first, home) as one, Program(second, home) as other:
        assert (one.code(), other.code()) == (0, 0), one.output + other.output
    with contextlib.closing(sqlite3.connect(home / "prefect" / "prefect.db")) as database:
        assert (
            database.execute("select state_name from flow_run").fetchall() == [("Completed",)] * 2
        )


def test_serve_says_when_its_port_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        study, port = marked_study(tmp_path / "study"), taken.getsockname()[1]
        code, output = reassess(tmp_path / "home", "serve", study, "--port", port)
    assert (code, output) == (2, "That port is in use. Choose another with --port.\n")


def _study_for_every_stage(folder):
    export = simulate_export(400, ExportWorld(acute_days=120, future_years=0.1))
    for table in export.files.values():
        table["Client No"] = f"{MARKER}-" + table["Client No"].astype(str)
    brief = 'outcomes = ["any"]\nrules = ["first", "latest"]\nbootstrap = 5\nfolds = 2\n'
    without_norms = export.study_text.partition("[[norms]]")[0]
    return replace(export, study_text=without_norms + brief).save(folder)


def test_a_dask_cluster_gives_the_same_tables(home, temporary, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", f"{DEADLINE}s")
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__TCP", f"{DEADLINE}s")
    study = _study_for_every_stage(tmp_path / "spread")
    dask = [sys.executable, "-m", "dask"]
    closed = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    own = {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
    with Program([*dask, "scheduler", "--port", 0, *closed], home, **own) as scheduler:
        cluster = scheduler.says(r"Scheduler at:\s+(\S+)\n")[1]
        with pytest.raises(RunError, match="has no workers"), connected(cluster):
            pass
        worker = [*dask, "worker", cluster, "--nthreads", 1, "--no-nanny", *closed]
        with Program(worker, home, **own) as one, Program(worker, home, **own) as other:
            for program in (one, other):
                program.says("Registered to")
            code, output = reassess(home, "run", study, "--dask", cluster)
            assert code == 0, output
            with distributed.Client(cluster, set_as_default=False) as client:
                loaded = client.run(lambda: {"reassess.cox", "prefect"} & {*sys.modules})
    assert list(loaded.values()) == [{"reassess.cox"}] * 2
    assert with_marker([scheduler.log, one.log, other.log, *home.rglob("*")]) == []
    assert command("run", study, "--no-prefect", "--out", tmp_path / "direct").code == 0
    assert tables(folders(study)[0]) == tables(tmp_path / "direct")
