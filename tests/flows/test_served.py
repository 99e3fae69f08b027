"""Runs against one real `reassess serve`.

Each test has a study of its own, and finds runs by id or by study. So it does not matter when
the cron study fires, or what else is running.
"""

import json
import re
import signal
import sys
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import httpx
import psutil
import pytest

from marked import (
    MARKER,
    STAGES,
    contents,
    folders,
    marked_study,
    pointed_at,
    shareable,
    spoil,
    tables,
    with_marker,
)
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
from support import ROOT, command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("served")]

BLOCK = "custom-webhook/operators"
PATIENT = {"retries": 100, "retry_seconds": 4}
SCHEDULES = {
    "minutely": {"cron": "* * * * *", "timezone": "UTC"},
    "weekly": {"cron": "15 6 * * 1", "timezone": "Asia/Kolkata"},
    "asked": {},
    "bad": {"notify": BLOCK, "retries": 2, "retry_seconds": 0},
    "late": PATIENT,
    "killed": PATIENT | {"notify": BLOCK},
}
CHOICES = ("--as-of", "2024-06-30", "--rules", "latest", "--outcomes", "any")
CHOICES += ("--subset", "region=North", "--subset", "region=South")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    home, trace = root / "home", root / "sockets.txt"
    studies = {name: marked_study(root / name, **when) for name, when in SCHEDULES.items()}
    serving = [*traced(trace), *REASSESS, "serve", *studies.values(), "--port", 0, "--limit", 3]
    with listener() as (hook, heard), Program(serving, home) as serve:
        api = Api(address(serve), home)
        _create_block(api, hook)
        yield SimpleNamespace(
            root=root, home=home, trace=trace, serve=serve, api=api, heard=heard, **studies
        )
        assert serve.stop(signal.SIGTERM) == 0, serve.output


def _create_block(api, url):
    kind = api.get("block_types/slug/custom-webhook")["id"]
    schemas = api.post("block_schemas/filter", block_schemas={"block_type_id": {"any_": [kind]}})
    data = {"name": "hook", "url": url, "json_data": {"text": "{{subject}}: {{body}}"}}
    api.post(
        "block_documents/",
        name="operators",
        data=data,
        block_type_id=kind,
        block_schema_id=schemas[0]["id"],
    )


def _listed(site, study):
    code, output = reassess(site.home, "runs", study)
    assert code == 0
    return output


def _notice(site, name):
    return until(lambda: [text for text in site.heard if f"of {name} " in text], "a notification")


def _logged(site, run, text):
    return any(text in line["message"] for line in site.api.of_run("logs", run))


def _retrying(site, run):
    def seen():
        state = site.api.get(f"flow_runs/{run['id']}")["state"]
        assert state["type"] in ("SCHEDULED", "PENDING", "RUNNING"), state["message"]
        return _logged(site, run, "Retry 1/")

    until(seen, "a retry")


@pytest.fixture(scope="module")
def good(site):
    code, output = reassess(site.home, "trigger", "asked", *CHOICES)
    assert code == 0, output
    (run,), (folder,) = site.api.runs("asked"), folders(site.asked)
    until(lambda: _logged(site, run, "Report: "), "the run's last line of log")
    report = folder / "restricted" / "report.html"
    return SimpleNamespace(run=run, folder=folder, report=report, output=output)


@pytest.fixture(scope="module")
def bad(site):
    spoil(site.bad)
    code, output = reassess(site.home, "trigger", "bad")
    (run,) = site.api.runs("bad")
    until(lambda: _logged(site, run, "Finished in state BadInput"), "the run's last line of log")
    return SimpleNamespace(run=run, code=code, output=output)


def test_the_server_is_guarded(site):
    assert_guarded(site.api)
    assert site.home.stat().st_mode & 0o777 == 0o700
    assert (site.home / "credential").stat().st_mode & 0o777 == 0o600
    assert site.api.credential not in site.serve.output


def test_a_triggered_run_gives_the_tables_of_a_direct_one(site, good, tmp_path):
    assert f"Report: {good.report}" in good.output
    settings = json.loads((good.folder / "manifest.json").read_text())["settings"]["analysis"]
    assert (settings["as_of"], settings["rules"]) == ("2024-06-30", ["latest"])
    assert settings["subset"] == {"region": ["North", "South"]}
    assert command("run", site.asked, "--no-prefect", "--out", tmp_path, *CHOICES).code == 0
    assert tables(good.folder) == tables(tmp_path)
    assert f"triggered  complete   {good.report}" in _listed(site, site.asked)
    assert not (good.folder.parent / "latest.txt").exists()  # it is not the study as written


def test_prefect_shows_each_stage_and_a_summary_and_keeps_no_result(site, good):
    def done():
        tasks = site.api.of_run("task_runs", good.run)
        tasks = [task for task in tasks if task["state_type"] == "COMPLETED"]
        return {*STAGES} <= {task["name"].split(" (")[0] for task in tasks} and tasks

    tasks = until(done, "every stage to be recorded")
    assert len({task["name"] for task in tasks}) == len(tasks)
    names = {task["id"]: task["name"].split(" (")[0] for task in tasks}
    edges = {
        (names[earlier["id"]], names[task["id"]])
        for task in tasks
        for earlier in task["task_inputs"].get("wait_for", ())
    }
    assert {
        ("read the data", "estimate rater noise"),
        ("estimate rater noise", "fit and compare the rules"),
        ("fit and compare the rules", "check the models"),
        ("check the models", "write the reports"),
    } <= edges
    assert {run["state"]["data"] for run in (good.run, *tasks)} == {None}
    (artifact,) = site.api.of_run("artifacts", good.run)
    assert artifact["type"] == "markdown"
    assert "should we use today?" in artifact["data"]
    assert not (site.home / "prefect" / "storage").exists()


def test_cron_runs_once_and_then_finds_nothing_changed(site):
    def ended():
        return [run for run in site.api.runs("minutely") if run["end_time"]]

    until(lambda: {run["state_name"] for run in ended()} - {"Unchanged"}, "a cron run")
    site.api.post(f"deployments/{site.api.deployment('minutely')['id']}/pause_deployment")
    assert [run["auto_scheduled"] for run in ended() if run["state_name"] == "Completed"] == [True]
    assert site.api.ended(site.api.start("minutely", scheduled=True))["name"] == "Unchanged"
    assert folders(site.minutely) == [pointed_at(site.minutely)]
    listed = _listed(site, site.minutely)
    assert "scheduled  complete" in listed
    assert "scheduled  unchanged" in listed


def test_cron_keeps_to_its_time_zone(site):
    runs = until(lambda: site.api.runs("weekly"), "runs to be scheduled")
    due = (datetime.fromisoformat(run["expected_start_time"]) for run in runs)
    local = {f"{time.astimezone(ZoneInfo('Asia/Kolkata')):%w %H:%M}" for time in due}
    assert local == {"1 06:15"}

    def named(run):
        return re.fullmatch(r"weekly \d{4}-\d\d-\d\d 06:15 IST", run["name"])

    until(lambda: all(map(named, site.api.runs("weekly"))), "them to be named")


@pytest.mark.parametrize(
    "parameters", [{"rules": ["newest"]}, {"only": ["everything"]}, {"as_of_day": "soon"}]
)
def test_the_server_refuses_a_mistyped_parameter(site, parameters):
    path = f"deployments/{site.api.deployment('weekly')['id']}/create_flow_run"
    options = {"json": {"parameters": parameters}, "headers": site.api.csrf}
    assert site.api.send("POST", path, **options).status_code == 409


def test_trigger_refuses_an_unknown_study_and_a_subset_of_ids(site):
    code, output = reassess(site.home, "trigger", "missing")
    assert (code, "asked" in output) == (2, True)
    code, output = reassess(site.home, "trigger", "weekly", "--subset", f"person_id={MARKER}")
    assert (code, "person's id" in output) == (2, True)
    assert MARKER not in json.dumps(site.api.runs("weekly"))


def test_bad_data_fails_visibly_and_is_not_retried(site, bad):
    assert (bad.code, bad.run["state_type"], bad.run["state_name"]) == (2, "FAILED", "BadInput")
    assert "assessments.csv" in bad.output
    assert "Traceback" not in bad.output

    def failed():
        return [t for t in site.api.of_run("task_runs", bad.run) if t["state_type"] == "FAILED"]

    assert [task["run_count"] for task in until(failed, "the failed stage")] == [1]
    assert "triggered  failed     assessments.csv" in _listed(site, site.bad)
    assert folders(site.bad) == []
    (notice,) = _notice(site, "bad")
    assert json.loads(notice.removeprefix("POST / ")) == {
        "text": "reassess: bad failed: A run of bad failed. `reassess runs` says why."
    }


def test_a_late_file_is_waited_for_and_a_second_run_queues(site):
    events = site.late.with_name("events.csv")
    held_back = events.rename(site.late.with_name("held back"))
    first = site.api.start("late", only=["models"])
    _retrying(site, first)
    by_hand = [*REASSESS, "run", site.late, "--only", "models"]
    with Program(by_hand, site.home) as second:
        second.says("wait for another run of this study")
        assert "read the data" not in second.output
        held_back.rename(events)
        assert site.api.ended(first)["name"] == "Completed"
        assert second.code() == 0, second.output
    one, other = folders(site.late)
    assert tables(one) == tables(other)


def test_a_killed_run_shows_as_crashed_and_someone_is_told(site):
    site.killed.with_name("events.csv").unlink()
    run = site.api.start("killed")
    _retrying(site, run)
    entries = (json.loads(file.read_text()) for file in site.home.glob("studies/*/*.json"))
    (process,) = (psutil.Process(e["process"][0]) for e in entries if e["name"] == "killed")
    assert process in site.serve.family()
    process.kill()
    assert site.api.ended(run)["type"] == "CRASHED"
    assert "triggered  crashed" in _listed(site, site.killed)
    assert "A run of killed failed" in _notice(site, "killed")[0]


KILLS = [f"kill_at_stage:{stage}" for stage in STAGES]
KILLS += ["kill_at_file:report.html", "kill_at_rename:run"]
FULL_DISKS = [f"fill_disk_at_file:{name}" for name in ("tables.xlsx", "report.docx")]


@pytest.fixture(scope="module")
def mishaps(site):
    """One good run, and then a run through Prefect for each mishap."""
    study = marked_study(site.root / "unlucky")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REASSESS_HOME", str(site.home))
        assert command("run", study, "--no-prefect").code == 0
    before = contents(study.with_name("runs"))
    named = ["quote_a_record", *FULL_DISKS, *KILLS]
    with Program([sys.executable, ROOT / "tests" / "mishaps.py", study, *named], site.home) as runs:
        for mishap in named:
            runs.says(f"{mishap} ended")
    return SimpleNamespace(study=study, before=before, output=runs.output)


def test_kills_and_a_full_disk_leave_earlier_runs_whole_and_the_next_succeeds(site, mishaps):
    for names, code in ((KILLS, -signal.SIGKILL), (FULL_DISKS, 1)):
        for name in names:
            assert f"{name} ended with {code}\n" in mishaps.output
    assert mishaps.output.count("No space left on device") == len(FULL_DISKS)
    listed = _listed(site, mishaps.study)
    assert (listed.count("  crashed  "), listed.count("  failed  ")) == (len(KILLS), 3)

    runs, (earlier,) = mishaps.study.with_name("runs"), folders(mishaps.study)
    in_view = {name: data for name, data in contents(runs).items() if not name.startswith(".")}
    assert in_view == mishaps.before
    assert [hidden.stat().st_mode & 0o777 for hidden in runs.glob(".*")] == [0o700]

    code, output = reassess(site.home, "run", mishaps.study)
    assert code == 0, output
    assert pointed_at(mishaps.study) != earlier
    assert tables(pointed_at(mishaps.study)) == tables(earlier)
    assert list(runs.glob(".*")) == []


def test_no_marker_leaves_the_restricted_folder(site, good, bad, mishaps):
    assert "Unexpected KeyError" in mishaps.output
    assert "quote_a_record ended with 1\n" in mishaps.output
    restricted = {path.name for path in with_marker((good.folder / "restricted").iterdir())}
    assert {"change.csv", "raters.csv"} <= restricted

    kept = list(site.home.rglob("*"))
    assert site.home / "prefect" / "prefect.db" in kept
    reports = [*shareable(good.folder), *shareable(folders(mishaps.study)[0])]
    assert with_marker([*kept, site.serve.log, *reports]) == []
    assert MARKER not in good.output + bad.output + mishaps.output + "".join(_notice(site, "bad"))


def test_serving_uses_only_loopback(site, good, bad):
    if not can_trace():
        pytest.skip("strace is not installed, or may not trace here")
    assert beyond_loopback(site.trace) == []


def test_an_agencys_own_server_is_used_instead(site, tmp_path):
    """To another home, the shared server is somebody else's."""
    home, study = tmp_path / "home", marked_study(tmp_path / "guest")
    arguments = ["serve", study, "--server", f"{site.api.root}/api", "--port", 0]
    code, output = reassess(home, *arguments)
    assert (code, "refused us" in output) == (2, True)

    access = {"PREFECT_API_AUTH_STRING": site.api.credential}
    dropped = marked_study(tmp_path / "dropped")
    with Program([*REASSESS, "serve", dropped, *arguments[1:]], home, **access) as serve:
        address(serve)
        serve.stop(signal.SIGKILL)
    assert not site.api.deployment("dropped")["paused"]
    with Program([*REASSESS, *arguments], home, **access) as serve:
        assert address(serve) == site.api.root
        paused = [site.api.deployment(name)["paused"] for name in ("dropped", "guest", "weekly")]
        assert paused == [True, False, False]
        code, output = reassess(home, "trigger", "guest", "--only", "models", **access)
        assert code == 0, output
        with httpx.Client(base_url=serve.says(r"Open (\S+) in")[1], trust_env=False) as front:
            signed = {"who": "Ana", "credential": (home / "credential").read_text()}
            front.post("/sign-in", data=signed, timeout=DEADLINE)
            page = front.get("/studies/guest", timeout=DEADLINE).text
        assert ("Complete" in page, 'class="trouble"' in page) == (True, False)
        assert serve.stop(signal.SIGTERM) == 0
    assert [run["state_name"] for run in site.api.runs("guest")] == ["Completed"]
    assert site.api.deployment("guest")["paused"]
    assert not (home / "prefect" / "prefect.db").exists()
