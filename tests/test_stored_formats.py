"""A synthetic study and its run, as each format version stored them, must always open."""

import re
import zipfile
from unittest.mock import patch

import pandas as pd
import pytest

from marked import contents, edit, folders
from reassess.ingest.load import load
from reassess_flows.web.files import files_of
from reassess_reports.store.clearance import check_clearance
from reassess_reports.store.reading import StoredRun
from reassess_schema.migrations.run_folders import (
    RELEASED_TABLES,
    RUN_FORMAT,
    Upgrade,
    upgraded_table,
)
from reassess_schema.outputs.registry import declared_tables
from reassess_schema.study import load_study
from support import REFERENCE, command

FORMATS = sorted(int(path.stem[7:]) for path in REFERENCE.glob("format-*.zip"))


@pytest.fixture(params=FORMATS)
def study(request, tmp_path):
    with zipfile.ZipFile(REFERENCE / f"format-{request.param}.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "agency" / "study.toml"


def test_every_table_opens_whole(study):
    (folder,) = folders(study)
    run = StoredRun.open(folder)
    for place in ("tables", "restricted/tables"):
        stored = {path.stem: len(pd.read_csv(path)) for path in (folder / place).glob("*.csv")}
        opened = (run.shared if place == "tables" else run.exact)(run.study).tables
        assert {*stored} <= {*declared_tables(), *RELEASED_TABLES}
        kept = stored.keys() & declared_tables().keys()
        assert {"models", "analysed", "forecast"} <= kept
        assert all(len(opened[name]) >= stored[name] for name in kept)


def test_a_table_or_a_column_that_is_no_longer_declared_does_not_stop_it(study):
    (folder,) = folders(study)
    path = folder / "restricted/tables/models.csv"
    (models := pd.read_csv(path)).assign(gone=1).to_csv(path, index=False)
    with patch.dict(declared_tables()):  # which puts it back in its place
        del declared_tables()["analysed"]
        run = StoredRun.open(folder)
        tables = run.exact(run.study).tables
    assert "analysed" not in tables
    assert list(tables["models"]["hr"]) == pytest.approx(list(models["hr"]))


@pytest.mark.parametrize(("version", "expected"), [(1, [10, 2]), (2, [1, 2]), (RUN_FORMAT, [3])])
def test_upgrades_follow_one_another(version, expected):
    stored = {name: pd.DataFrame({"x": [x]}) for x, name in enumerate("abc", 1)}
    upgrades = (
        Upgrade(2, "a", ("a",), lambda table: table * 10),
        Upgrade(3, "c", ("a", "absent", "b"), lambda *tables: pd.concat(tables)),
    )
    assert list(upgraded_table("c", version, stored.get, upgrades)["x"]) == expected


def test_a_person_is_summarised_from_it(study):
    (folder,) = folders(study)
    change = pd.read_csv(folder / "restricted/change.csv").query("category == 'improved'").iloc[0]
    done = command("person", study, change["person_id"])
    assert done.code == 0, done.err
    (page,) = folder.glob("restricted/person-*.html")
    assert re.search(f"The score (went from|was) {change['first']:g} ", page.read_text())


@pytest.mark.parametrize(
    "study",
    [n if n == 1 else pytest.param(n, marks=pytest.mark.slow) for n in FORMATS],
    indirect=True,
)
def test_the_study_runs_again_and_is_compared_with_it(study):
    (folder,) = folders(study)
    before = contents(folder)
    done = command("run", study, "--no-prefect")
    assert done.code == 0, done.err
    (new,) = {*folders(study)} - {folder}
    assert f"Compared with the run {folder.name}" in (new / "report.html").read_text()
    assert contents(folder) == before


def test_it_counts_as_a_shared_run(study):
    (folder,) = folders(study)
    assert check_clearance(load(load_study(study)), [folder]).notices == []
    events = "charges" if study.with_name("charges.csv").exists() else "events"
    edit(study, events, lambda table: table.iloc[1:])
    assert check_clearance(load(load_study(study)), [folder]).too_close == (folder,)


@pytest.mark.parametrize("study", [1, 2], indirect=True)
def test_without_fingerprints_its_people_are_compared_and_not_only_its_row_counts(study):
    (folder,) = folders(study)
    path = folder / "restricted/assessments.parquet"
    scores, intake = pd.read_parquet(path), load(load_study(study))
    for people, shares in ((10, False), (11, True)):
        changed = scores["person_id"].isin(scores["person_id"].unique()[:people])
        scores.assign(score=scores["score"] + changed).to_parquet(path)
        assert check_clearance(intake, [folder]).shares is shares


def test_the_front_page_offers_every_table_and_no_hashes(study):
    (folder,) = folders(study)
    offered = {file.name for file in files_of(folder)}
    assert {*contents(folder, "*.csv")} <= offered
    assert "manifest.json" not in offered or "inputs" not in StoredRun.open(folder).manifest
    assert StoredRun.open(folder).input["inputs"]


@pytest.mark.parametrize(("study", "version"), [(1, 1), (3, 2)], indirect=["study"])
def test_a_saved_model_gives_the_risks_that_it_always_gave(study, version, tmp_path):
    model, out = REFERENCE / f"model-{version}.json", tmp_path / "scored"
    assert command("score", study, "--model", model, "--out", out, "--no-prefect").code == 0
    expected = pd.read_csv(REFERENCE / f"model-{version}-risks.csv")
    found = pd.read_csv(out / "restricted/caseload.csv").dropna(subset="risk", ignore_index=True)
    pd.testing.assert_frame_equal(found[list(expected)], expected, rtol=0, atol=1e-9)
