"""The reference cases, through the command line."""

import shutil

import numpy as np
import pandas as pd
import pytest

from support import case, command


def without_remand(name, folder):
    """The study file of a case whose answers count no event dated inside custody."""
    copy = shutil.copytree(case(name), folder / name, copy_function=shutil.copyfile)
    study = copy / "study.toml"
    study.write_text(study.read_text().replace("[data]", "[data]\nremand_days = 0"))
    return study


@pytest.mark.parametrize("name", ["rossi", "pbc", "compas"])
def test_models_match_r(name, tmp_path):
    study = without_remand(name, tmp_path)
    done = command("run", study, "--no-prefect", "--only", "models", "--out", tmp_path / "run")
    assert done.code == 0, done.err
    keys = ["scale", "outcome", "rule"]
    expected = pd.read_csv(case(name) / "expected.csv", index_col=keys)
    models = tmp_path / "run/restricted/tables/models.csv"
    found = pd.read_csv(models, index_col=keys).loc[expected.index]
    exact = expected.columns.drop("concordance")
    np.testing.assert_allclose(found[exact], expected[exact], rtol=1e-6)
    np.testing.assert_allclose(found["concordance"], expected["concordance"], atol=1e-4, rtol=0)
    contract = (
        "people,events,k,loglik,aic,bic,delta_bic,coef,se,robust_se,hr,hr_low,hr_high,concordance"
    )
    assert ",".join(found.columns).startswith(contract)


def by_day(rows):
    days = rows.loc[rows.index.repeat(rows["stop"] - rows["start"])]
    days = days.assign(day=days["start"] + days.groupby(level=0).cumcount() + 1)
    days["event"] *= days["day"] == days["stop"]
    return days.drop(columns=["start", "stop"]).set_index(["person_id", "day"]).sort_index()


def test_boundaries_match_day_by_day(tmp_path):
    folder, out = case("boundaries"), tmp_path / "rows.csv"
    study = without_remand("boundaries", tmp_path)
    done = command("intervals", study, "--scale", "stable", "--outcome", "any", "--out", out)
    assert done.code == 0, done.err
    expected = by_day(pd.read_csv(folder / "expected_intervals.csv"))
    found = by_day(pd.read_csv(out))[expected.columns]
    pd.testing.assert_frame_equal(found, expected, atol=1e-9, rtol=0)
    assert out.stat().st_mode & 0o077 == 0


def test_john_reliably_improved(tmp_path):
    copy = shutil.copytree(case("boundaries"), tmp_path / "case")
    command("run", copy / "study.toml", "--no-prefect", "--out", tmp_path / "run")
    change = pd.read_csv(tmp_path / "run/restricted/change.csv", index_col="person_id")
    assert list(change.columns[:5]) == ["scale", "first", "last", "index", "category"]
    assert change.loc["john", "index"] == pytest.approx(-5 / np.sqrt(5))
    assert change.loc[["john", "same_day"], "category"].tolist() == ["improved", "not reassessed"]
