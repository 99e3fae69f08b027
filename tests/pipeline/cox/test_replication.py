"""The folder with which R checks our models, on a synthetic agency that has every kind of term."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.api import replication
from reassess.simulate import simulate
from reassess_reports.store.replication import write_replication
from support import command, one_outcome

AWKWARD = 'é"), quit(status = 0) #`'


def agency():
    simulated = simulate(200)
    frames = dict(simulated.frames)
    people, random = frames["people"], np.random.default_rng(1)
    frames["people"] = people.assign(
        region=random.choice(["north", "south"], len(people)),
        team=random.integers(0, 12, len(people)),
        housing=random.choice(["own", "NA hostel", AWKWARD], len(people)),
        debt=np.where(random.random(len(people)) < 0.3, np.nan, random.normal(size=len(people))),
        same=1,
    )
    study = one_outcome(
        simulated,
        rules=["latest", "linear", "filtered_departure"],
        covariates=["housing", "debt", "same"],
        strata=["region"],
        cluster="team",
    )
    terms = ["same", "housing", "spline(stable)", "debt:change(stable)", "prior(any)"]
    study["models"] = {AWKWARD: {"terms": terms, "events": "all"}}
    return study, frames


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    study, frames = agency()
    folder = tmp_path_factory.mktemp("replication") / "a folder"
    write_replication(replication(study, **frames), folder)
    return folder


def in_r(folder):
    if not shutil.which("Rscript"):
        pytest.skip("Rscript is not on PATH")
    script = ["Rscript", folder / "replicate.R"]
    return subprocess.run(script, capture_output=True, encoding="utf-8", timeout=300, check=False)


def test_the_estimates_are_those_of_a_run(folder):
    study, frames = agency()
    tables = reassess.analyse(study, only="combined", **frames).tables
    fitted = pd.concat([tables["models"], tables["model_steps"]]).dropna(subset="bic")
    estimates = pd.read_csv(folder / "estimates.csv", float_precision="round_trip")
    assert estimates.query("quantity == 'bic'")["ours"].tolist() == fitted["bic"].tolist()
    for table in (fitted, tables["coefficients"], tables["model_terms"]):
        assert {*table["coef"].dropna()} <= {*estimates.query("quantity == 'coef'")["ours"]}


def test_the_folder_is_restricted_and_never_written_over(folder):
    assert all(path.stat().st_mode & 0o077 == 0 for path in [folder, *folder.iterdir()])
    assert (folder / "README.txt").read_text().startswith("RESTRICTED")
    refused = command("intervals", "study.toml", "--replication", folder)
    assert (refused.code, "already exists" in refused.err) == (2, True)


@pytest.mark.parametrize("options", [[], ["--replication", "new", "--scale", "stable"]])
def test_the_command_needs_one_kind_of_export(options):
    refused = command("intervals", "study.toml", *options)
    assert (refused.code, "--replication" in refused.err) == (2, True)


@pytest.mark.slow
def test_r_agrees(folder):
    done = in_r(folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "R agrees with reassess on all" in done.stdout
    for covered in ("missing(debt)", "housing[", "stable'", "departure", "step 5: prior(any)"):
        assert covered in done.stdout
    assert "step 1: same (same does not vary" in done.stdout


def nudged(quantity):
    return lambda table: table.assign(
        ours=table["ours"] + 1e-4 * (table.index == table["quantity"].eq(quantity).idxmax())
    )


def one_score_raised(rows):
    return rows.assign(x1=rows["x1"] + (rows.index == rows["event"].idxmax()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "alter", "said"),
    [
        ("estimates", nudged("coef"), "differs from reassess on 1 of"),
        ("estimates", nudged("robust_se"), "differs from reassess on 1 of"),
        ("estimates", nudged("bic"), "differs from reassess on 1 of"),
        ("rows-1", one_score_raised, "differs from reassess on 1 of"),
        ("estimates", lambda table: table.query("model > 1"), "list different models"),
        ("models", lambda table: table.head(0), "nothing was compared"),
    ],
)
def test_r_fails_on_an_altered_folder(folder, tmp_path, name, alter, said):
    path = shutil.copytree(folder, tmp_path / "copy") / f"{name}.csv"
    alter(pd.read_csv(path)).to_csv(path, index=False)
    done = in_r(path.parent)
    assert (done.returncode, said in done.stderr) == (1, True), done.stderr
