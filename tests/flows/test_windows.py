"""What can be tried of Windows on another system."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from processes import REASSESS
from reassess_flows.orchestration.server import Server
from reassess_flows.runs import home, journal
from reassess_reports.store import staging
from reassess_schema.errors import InputError


def test_nothing_shareable_is_made_inside_an_owner_only_folder(tmp_path, monkeypatch):
    """Windows hands that folder's rights down to it, and a rename keeps them."""
    monkeypatch.setattr(staging, "WINDOWS", True)
    asked, mkdir = {}, os.mkdir

    def noted(path, mode=0o777):
        asked[Path(path)] = mode
        mkdir(path, mode)

    monkeypatch.setattr(os, "mkdir", noted)
    with staging.staged(tmp_path / "runs" / "one") as stage:
        assert [asked[stage], asked[stage.parent]] == [0o777, 0o777]
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["one"]


@pytest.mark.parametrize(
    ("release", "refused"),
    [((3, 11, 9), True), ((3, 11, 10), False), ((3, 12, 3), True), ((3, 12, 4), False)],
)
def test_a_python_that_cannot_restrict_a_folder_is_refused(tmp_path, monkeypatch, release, refused):
    monkeypatch.setattr(staging, "WINDOWS", True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", release)
        try:
            staging.check_free(tmp_path / "run")
            said = ""
        except InputError as error:
            said = str(error)
    assert ("Install Python 3.12.4" in said) == refused


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "written"),
    [
        ({"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}, "Māori".encode()),
        ({"PYTHONIOENCODING": "cp1252"}, rb"M\u0101ori"),
    ],
)
def test_redirected_output_takes_any_letter(tmp_path, settings, written):
    study = tmp_path / "study.toml"
    study.write_text(
        '[data]\npeople = "p.csv"\nassessments = "a.csv"\nextract_date = 2024-12-31\n'
        '[scales."Māori"]\ncolumn = "total"\nmin = 0\nmax = 9\n',
        encoding="utf-8",
    )
    (tmp_path / "p.csv").write_text("person_id,start,end\n1,2020-01-01,2021-01-01\n")
    (tmp_path / "a.csv").write_text("person_id,date,total\n1,2020-02-01,3\n")
    done = subprocess.run(
        [*REASSESS, "check", study], env=os.environ | settings, capture_output=True
    )
    assert (done.returncode, written in done.stdout) == (0, True), done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_server_does_not_wait_on_its_standard_input():
    before = {*psutil.Process().children()}
    with Server() as server:
        (process,) = {*psutil.Process().children()} - before
        try:
            assert server.address
            assert Path(f"/proc/{process.pid}/fd/0").readlink() == Path(os.devnull)
        finally:
            process.kill()


def refuse(monkeypatch, method, times):
    """As Windows does while another process has the file open."""
    real, left = getattr(Path, method), iter(range(times))

    def in_use(*arguments):
        if next(left, None) is not None:
            raise PermissionError(13, "The process cannot access the file")
        return real(*arguments)

    monkeypatch.setattr(Path, method, in_use)
    monkeypatch.setattr(home, "_RETRIES", 3)


@pytest.mark.parametrize("method", ["replace", "read_bytes"])
def test_a_finished_run_is_recorded_though_its_entry_is_in_use(tmp_path, monkeypatch, method):
    entry = journal.Entry(str(tmp_path), "north", "2025-01-01", "by hand", id="one").save()
    refuse(monkeypatch, method, 3)
    entry.save(state=journal.RunState.COMPLETE)
    assert [each.state for each in journal.entries(tmp_path)] == ["complete"]


def test_a_file_that_is_never_freed_is_left_whole(tmp_path, monkeypatch):
    home.replace_text(path := tmp_path / "latest.txt", "old")
    refuse(monkeypatch, "replace", 4)
    with pytest.raises(PermissionError):
        home.replace_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
