"""Which run or scoring stands, through the command line."""

import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from marked import MARKER, edit, marked_study, pointed_at
from reassess_flows.runs.journal import earlier_folders
from support import REFERENCE, command

pytestmark = pytest.mark.slow

BRIEF = ("--only", "change")


def written(verb, study, *options):
    done = command(verb, study, "--no-prefect", *options)
    assert done.code == 0, done.err
    return Path(done.out.splitlines()[-1].removeprefix("Report: ")).parents[1]


def source_of_pages(study, person=None):
    person = person or pd.read_csv(study.with_name("people.csv"))["person_id"][0]
    done = command("person", study, person)
    assert done.code == 0, done.err
    page = Path(done.out.removeprefix("Summary: ").strip())
    return next(folder for folder in page.parents if (folder / "manifest.json").exists())


def listed(study):
    return [
        Path(line.split("  ")[-1].strip()).parents[1] for line in lines(study) if "/report" in line
    ]


def lines(study):
    return command("runs", study).out.splitlines()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = marked_study(tmp_path_factory.mktemp("standing") / "agency")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REASSESS_HOME", str(tmp_path_factory.mktemp("home")))
        shutil.copy(written("run", study) / "restricted/model.json", study.parent)
    return study


@pytest.fixture
def study(original, tmp_path):
    """A copy, with its run."""
    return shutil.copytree(original.parent, tmp_path / "site" / "agency") / "study.toml"


def test_pages_never_come_from_a_trial_nor_from_the_original_of_a_copy(study, tmp_path):
    standing = pointed_at(study)
    edit(study, "assessments", lambda table: table[::2])
    written("run", study, "--out", tmp_path / "trial")
    written("run", study, *BRIEF)
    assert source_of_pages(study) == standing == pointed_at(study)


def test_a_trial_scoring_leaves_the_level_changes_for_the_next(study, tmp_path):
    def changes(folder):
        return pd.read_csv(folder / "restricted/level_changes.csv").drop(columns="approval")

    study.write_text(study.read_text() + 'model = "model.json"\n')
    written("score", study)
    edit(study, "assessments", lambda table: table.assign(total=table["total"].replace("7", "20")))
    trial = changes(written("score", study, "--out", tmp_path / "trial"))
    candidate = tmp_path / "candidate.json"
    candidate.write_text(study.with_name("model.json").read_text() + "\n")
    written("score", study, "--model", candidate)
    assert len(trial) > 0
    approved = ("--model", study.with_name("model.json"))
    pd.testing.assert_frame_equal(changes(written("score", study, *approved)), trial)
    assert changes(written("score", study)).empty


def test_a_moved_study_keeps_its_runs_wherever_they_were_written(study, tmp_path):
    def places(site):
        return [site / "agency/runs" / first, site / "beside", tmp_path / "left behind"]

    first = pointed_at(study).name
    for out in places(tmp_path / "site")[1:]:
        written("run", study, *BRIEF, "--out", out)
    assert listed(study) == earlier_folders(study) == places(tmp_path / "site")
    (moved := tmp_path / "deeper" / "moved").parent.mkdir()
    study = (tmp_path / "site").rename(moved) / "agency/study.toml"
    assert listed(study) == earlier_folders(study) == places(moved)
    assert source_of_pages(study) == places(moved)[0]


def test_two_studies_in_a_folder_each_have_their_own(study):
    first, other = pointed_at(study), shutil.copy(study, study.with_name("other.toml"))
    assert (lines(other), command("person", other, f"{MARKER}-1").code) == (["No runs yet."], 2)
    second = written("run", other)
    assert (source_of_pages(study), source_of_pages(other)) == (first, second)
    assert (listed(study), listed(other)) == ([first], [second])


def test_no_other_run_stands_in_for_a_deleted_one(study):
    first, second = pointed_at(study), written("run", study)
    shutil.rmtree(second)
    done = command("caseload", study)
    assert (done.code, second.name in done.err, "`reassess run`" in done.err) == (2, True, True)
    assert lines(study)[-1].endswith(f"{second} is no longer there.")
    assert earlier_folders(study) == [first]
    assert written("run", study) == source_of_pages(study)


def test_the_pointer_of_a_release_stands(tmp_path):
    with zipfile.ZipFile(REFERENCE / "format-2.zip") as archive:
        archive.extractall(tmp_path)
    study = tmp_path / "agency/study.toml"
    person = pd.read_csv(pointed_at(study) / "restricted/caseload.csv", dtype=str)["person_id"][0]
    assert source_of_pages(study, person) == pointed_at(study)
    assert pointed_at(study) in listed(study)
