"""The reference cases that are an agency's records as they are kept."""

import numpy as np
import pandas as pd
import pytest

import reassess
from support import case, command


def study_of(folder, name="study"):
    return case(folder) / f"{name}.toml"


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        *(pytest.param("agency", name, marks=pytest.mark.slow) for name in ("study", "charged")),
        ("pbc-combined", "study"),
    ],
)
def test_the_rules_match_r(folder, name):
    keys = ["scale", "outcome", "rule"]
    expected = pd.read_csv(case(folder) / f"{name}-expected_rules.csv", index_col=keys)
    found = reassess.analyse(study_of(folder, name), only="models").tables["models"].set_index(keys)
    assert {*found.index} == {*expected.index}
    found, exact = found.loc[expected.index], expected.columns.drop("concordance")
    np.testing.assert_allclose(found[exact].astype(float), expected[exact], rtol=1e-6)
    np.testing.assert_allclose(found["concordance"], expected["concordance"], atol=1e-4, rtol=0)


def exported(name, only="models"):
    results = reassess.analyse(case("as-exported") / name / "study.toml", only=only)
    models = results.tables["models"]
    return results, models, models.query("rule == 'latest'").iloc[0]


def test_supervision_cut_at_each_change_of_officer():
    results, _, latest = exported("split-periods", only="accuracy")
    assert (latest["people"], latest["coef"]) == (300, pytest.approx(0.132167, abs=5e-7))
    assert results.tables["analysed"]["base_rate"][0] == pytest.approx(0.170, abs=5e-4)
    assert results.tables["forecast"]["caseload"][0] == 97


def test_a_release_that_was_never_entered():
    results, _, latest = exported("open-custody-spell")
    assert (latest["people"], latest["events"]) == (400, 114)
    assert "release_assumed" in {*results.tables["ledger"]["code"]}


def test_a_region_of_four_people_and_no_events():
    results, models, _ = exported("rare-category")
    assert models["coef"].notna().all()
    notes = " ".join(results.tables["notes"]["note"])
    assert "region had no events" in notes and "Island" not in notes


def test_one_cluster_gives_errors_by_person():
    results, _, latest = exported("one-cluster")
    by_person = reassess.analyse(
        results.study.with_analysis(cluster=None, rules=["latest"]), only="models"
    )
    assert latest["hr_high"] == pytest.approx(by_person.tables["models"]["hr_high"][0])
    assert "clustered by person" in " ".join(results.tables["notes"]["note"])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("seven-plus", ["'static'", "7+", "categorical"]),
        ("stale-extract-date", ["as_of", "newer"]),
        ("several-scales-one-column", ["instrument"]),
    ],
)
def test_what_would_mislead_stops(name, words, tmp_path):
    study = case("as-exported") / name / "study.toml"
    done = command("run", study, "--no-prefect", "--out", tmp_path / "run")
    assert done.code == 2
    assert all(word in done.err for word in words), done.err
