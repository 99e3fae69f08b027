"""What stands between a schedule and a bad report. No server is needed for these."""

import os
import shutil
import time

import pytest

from marked import MARKER, contents, edit, folders, marked_study, pointed_at
from reassess import stages
from reassess_flows.runs import guards
from reassess_flows.runs.cautions import warnings_of
from reassess_flows.runs.failures import DataMovedError
from reassess_flows.runs.home import home
from reassess_flows.runs.request import Request
from reassess_flows.runs.running import Steps, execute
from reassess_reports.store.reading import StoredRun
from reassess_schema.errors import InputError, SourceUnavailableError
from reassess_schema.parts import Part
from reassess_schema.study import load_study
from support import command

pytestmark = pytest.mark.xdist_group("unattended")


def scheduled(study):
    return execute(Request(study, scheduled=True, unattended=True), Steps())


@pytest.fixture(scope="module", autouse=True)
def brief_analysis():
    """These tests are about what surrounds the analysis."""
    with pytest.MonkeyPatch.context() as patch:
        brief = [stage for stage in stages.STAGES if stage.part in (None, Part.MODELS)]
        patch.setattr(stages, "STAGES", brief)
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("original")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REASSESS_HOME", str(root / "home"))
        scheduled(marked_study(root / "agency"))
    return root / "agency"


@pytest.fixture
def study(original, tmp_path):
    """A study that has had one scheduled run."""
    return shutil.copytree(original, tmp_path / "agency") / "study.toml"


def rewrite(study, old, new):
    assert old in study.read_text()
    study.write_text(study.read_text().replace(old, new))


def test_a_fresh_export_of_the_same_data_is_no_change(study):
    before = contents(study.with_name("runs"))
    study.with_name("events.csv").touch()
    rewrite(study, "[schedule]", "[schedule]\nretries = 9")
    outcome = scheduled(study)
    assert (outcome.document, outcome.folder) == (None, pointed_at(study))
    assert contents(study.with_name("runs")) == before
    assert "scheduled  unchanged" in command("runs", study).out


@pytest.mark.parametrize("what", ["data", "settings", "version"])
def test_new_data_settings_or_versions_are_a_change(study, what):
    earlier = StoredRun.open(pointed_at(study))
    assert guards.unchanged(load_study(study), earlier)
    if what == "data":
        edit(study, "custody", lambda table: table[1:])
    elif what == "settings":
        rewrite(study, "bootstrap = 5", "bootstrap = 6")
    else:
        earlier.manifest["versions"]["reassess"] = "0.0.1"
    assert not guards.unchanged(load_study(study), earlier)


def test_new_data_moves_the_pointer_and_is_compared_even_after_a_run_elsewhere(study, tmp_path):
    earlier = pointed_at(study)
    edit(study, "events", lambda table: table.drop(table.index[::8]))
    assert command("run", study, "--no-prefect", "--out", tmp_path / "copy").code == 0
    assert pointed_at(study) == earlier
    outcome = scheduled(study)
    assert folders(study) == [earlier, outcome.folder]
    assert pointed_at(study) == outcome.folder
    report = (outcome.folder / "report.html").read_text()
    assert "What changed since the last run" not in (earlier / "report.html").read_text()
    section = report.split(f"Compared with the run {earlier.name}.")[1].split("</section>")[0]
    for row in ("People assessed", "reoffended", "Score to use", "Hazard ratio", "Mean score"):
        assert row in section


def test_a_shrunken_export_stops_the_schedule(study):
    before = contents(study.with_name("runs"))
    edit(study, "assessments", lambda table: table[::2])
    with pytest.raises(InputError, match="assessments has lost 50%") as caught:
        scheduled(study)
    assert not isinstance(caught.value, SourceUnavailableError)
    assert contents(study.with_name("runs")) == before
    assert "scheduled  failed" in command("runs", study).out


def test_a_changed_code_stops_a_run_that_holds_and_is_a_warning_once_accepted(study):
    earlier = pointed_at(study)
    edit(study, "events", lambda table: table.replace({"general": MARKER}))
    with pytest.raises(DataMovedError) as caught:
        execute(Request(study, hold=True, unattended=True), Steps())
    moved, *_, remedy = caught.value.loggable.splitlines()
    assert ("type “general”" in moved, "`reassess run` once" in remedy) == (True, True)
    assert MARKER.lower() not in (caught.value.loggable + command("runs").out).lower()
    assert folders(study) == [earlier]
    assert f"stop a scheduled run:\n  {moved} " in command("check", study).out

    assert f"Warning: {moved}" in command("run", study, "--no-prefect").out
    after = scheduled(study)
    assert after.document is None
    assert moved in after.warnings
    assert after.warnings == warnings_of(pointed_at(study))


def test_a_blank_covariate_stops_the_schedule(study):
    edit(study, "people", lambda t: t.assign(static=t["static"].where(t.index % 10 == 0, "")))
    with pytest.raises(DataMovedError, match="“static” that the last run had, 90% are gone"):
        scheduled(study)


def test_check_says_when_the_study_is_next_due(study):
    rewrite(study, "[schedule]", '[schedule]\ncron = "30 6 * * 1"\ntimezone = "Asia/Tokyo"')
    (line,) = (line for line in command("check", study).out.splitlines() if "Due to run" in line)
    assert (line.count("Mon "), line.count(" 06:30"), "Asia/Tokyo" in line) == (3, 3, True)


def test_a_damaged_earlier_run_or_record_does_not_block_the_next(study, capsys):
    earlier = pointed_at(study)
    scheduled(study)
    (entry,) = home("studies").glob("*/*.json")
    entry.write_text("")
    (earlier / "restricted" / "tables" / "models.csv").write_text("")
    (earlier / "restricted" / "snapshot.parquet").write_text("")
    outcome = scheduled(study)
    assert outcome.folder == pointed_at(study) != earlier
    assert "this data was not checked" in outcome.warnings[0]
    assert "nothing is compared with it" in capsys.readouterr().err
    assert command("runs").out.count("scheduled  complete") == 1


def test_a_file_changed_a_moment_ago_is_not_ready(study):
    rewrite(study, "settle_seconds = 0", "settle_seconds = 86400")
    long_ago = time.time() - 2 * 86400
    for path in study.parent.glob("*.csv"):
        os.utime(path, (long_ago, long_ago))
    assert scheduled(study).document is None
    os.utime(study.with_name("events.csv"), (time.time() - 60,) * 2)
    with pytest.raises(SourceUnavailableError, match=r"events\.csv changed a moment ago"):
        scheduled(study)


@pytest.mark.parametrize("error", [None, InputError("half a file")])
def test_a_file_replaced_while_another_is_read_is_not_ready(study, error):
    changed = pytest.raises(SourceUnavailableError, match=r"people\.csv changed while")
    with changed, guards.settled(load_study(study)):
        edit(study, "people", lambda table: table[1:])
        if error:
            raise error
