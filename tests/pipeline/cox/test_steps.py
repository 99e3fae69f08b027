"""Combined models, against R and against what they export."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxTimeVaryingFitter

import reassess
from exports import refusal
from reassess.simulate import ExportWorld, simulate_export
from support import REFERENCE, case, command, tiny

EXPORT = simulate_export(500, ExportWorld(rates={"sexual": 0.02, "violent": 0.04, "general": 0.1}))


def combined(terms, export=EXPORT, **model):
    study = export.study | {"models": {"default": {"terms": terms, **model}}}
    study["analysis"] |= {"outcomes": ["any"], "rules": ["latest"]}
    return study, reassess.analyse(study, only="combined", **export.frames)


@pytest.mark.parametrize("folder", [pytest.param("agency", marks=pytest.mark.slow), "pbc-combined"])
def test_steps_match_r(folder):
    keys = ["model", "outcome", "step", "term"]
    expected = pd.read_csv(case(folder) / "study-expected_steps.csv", index_col=keys)
    found = reassess.analyse(case(folder) / "study.toml", only="combined").tables["model_steps"]
    assert list(found)[:15] == [*keys, *expected]
    found, exact = found.set_index(keys).loc[expected.index], list(expected)[:-2]
    np.testing.assert_allclose(found[exact].astype(float), expected[exact], rtol=1e-6)
    np.testing.assert_allclose(found["concordance"], expected["concordance"], atol=1e-4, rtol=0)
    np.testing.assert_allclose(found["concordance_se"], expected["concordance_se"], rtol=0.02)


def test_splines_tests_and_paired_gains_match_r():
    rows = pd.read_csv(REFERENCE / "cox_rows.csv").sort_values(["id", "start"])
    expected = pd.read_csv(REFERENCE / "spline_expected.csv", index_col="name")["value"]
    last, gaps = rows.groupby("id").tail(1), rows.assign(back=rows.groupby("id")["start"].shift(-1))
    people = last.assign(person_id=last["id"], start=0, end=last["stop"])[
        ["person_id", "start", "end", "age"]
    ]
    held = gaps.query("stop < back")
    study, frames = tiny(
        people,
        list(zip(rows["id"], rows["start"], rows["score"], strict=True)),
        [(i, day, "general") for i, day in rows.query("event == 1")[["id", "stop"]].to_numpy()],
        list(zip(held["id"], held["stop"], held["back"] + 1, strict=True)) or None,
        scale={"min": -50, "max": 50},
        covariates=["age"],
        rules=["latest"],
        details=True,
    )
    study["models"] = {"curved": {"terms": ["age", "spline(stable)"]}}
    tables = reassess.analyse(study, only="combined", **frames).tables
    step = tables["model_steps"].query("model == 'curved'").iloc[1]
    curve = tables["score_curve"].set_index("score")
    found = {
        "loglik": step["loglik"],
        "lr_chisq": step["lr_chisq"],
        "wald_p": step["p"],
        "gain": step["gain"],
        "gain_se": (step["gain_high"] - step["gain"]) / 1.959963984540054,
        "linearity_p": tables["linearity"]["p"][0],
        "log_ratio": np.log(curve["hr"][12] / curve["hr"][4]),
    }
    assert found == pytest.approx(expected.to_dict(), rel=1e-6)


def test_the_last_step_is_a_fitter_that_the_exported_rows_give_again(tmp_path):
    terms = ["static", "spline(stable)", "mean(acute, 90)", "age:change(stable)", "prior(any)"]
    study, results = combined(terms, events="all")
    model = results.combined_models["default", "any"]
    rows = reassess.intervals(study, outcome="any", model="default", **EXPORT.frames)
    rows["episode"] = rows.pop("person_id") + rows.pop("episode_start").astype(str)
    again = reassess.TimeVaryingCox().fit(rows, "event", id_col="episode")
    pd.testing.assert_series_equal(again.params_, model.params_)
    last = results.tables["model_steps"].iloc[-1]
    assert last["coef"] == model.summary.loc["prior(any)", "coef"]
    assert rows["event"].sum() == last["events"] > last["reoffended"]


def test_a_model_is_exported_from_the_command_line(tmp_path):
    study, out = case("pbc-combined") / "study.toml", tmp_path / "rows.csv"
    assert command("intervals", study, "--model", "combined", "--out", out).code == 0
    assert {"change(bilirubin)", "missing(cholesterol)"} <= {*pd.read_csv(out)}
    wrong = command("intervals", study, "--model", "other", "--out", tmp_path / "b.csv")
    assert (wrong.code, "default, combined" in wrong.err) == (2, True)


def test_the_default_goes_from_covariates_to_static_to_dynamic_to_periods():
    study = EXPORT.study
    study["analysis"] |= {"covariates": ["age"], "outcomes": ["any"], "rules": ["mean2"]}
    tables = reassess.analyse(study, only="combined", **EXPORT.frames).tables
    steps = tables["model_steps"]
    assert steps["term"].tolist() == [
        "age",
        "static",
        "mean2(stable)",
        "mean2(acute)",
        "during(programme)",
        "after(programme)",
    ]
    assert steps["gain"].iloc[0] == pytest.approx(steps["concordance"].iloc[0] - 0.5)
    scored = steps.iloc[:4]
    np.testing.assert_allclose(scored["hr_per_sd"], scored["hr"] ** scored["sd"])
    assert {*tables["conclusions"].query("question == 'scale_adds'")["scale"]} == {*study["scales"]}


def test_a_scale_gets_no_credit_for_whom_it_is_missing():
    """The scores are noise, but those who never get one reoffend at five times the rate."""
    rng, ids = np.random.default_rng(0), np.arange(600)
    unscored = ids % 3 == 0
    day = 1 + rng.exponential(np.where(unscored, 300, 1500)).astype(int)
    scores = pd.DataFrame({"person_id": ids, "date": -1, "intake": rng.integers(27, size=600)})
    scores["total"] = np.where(unscored, np.nan, rng.integers(27, size=600))
    events = [(i, day[i], "general") for i in ids[day < 700]]
    study, frames = tiny([(i, 0, 700) for i in ids], scores, events, rules=["latest"])
    study["scales"]["intake"] = {"column": "intake", "min": 0, "max": 26, "static": True}
    tables = reassess.analyse(study, only="combined", **frames).tables
    before, step = (tables["model_steps"].iloc[at] for at in (0, 1))
    rows = reassess.intervals(study, model="default", **frames).drop(columns="episode_start")
    with_it, without = (
        CoxTimeVaryingFitter().fit(table, "event", id_col="person_id").log_likelihood_
        for table in (rows, rows.drop(columns="stable"))
    )
    assert step["loglik"] - before["loglik"] > 50
    assert (step["lr_df"], step["lr_chisq"]) == (1, pytest.approx(2 * (with_it - without), 1e-4))
    assert abs(step["gain"]) < 0.02 < step["concordance"] - before["concordance"]
    adds = tables["conclusions"].query("question == 'scale_adds' and scale == 'stable'").iloc[0]
    assert (adds["answer"], adds["p"]) == ("no clear sign", step["lr_p"])


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("stabel", "no column or scale called 'stabel'"),
        ("newest(stable)", "mean2"),
        ("latest(stabel)", "stable, acute"),
        ("during(job)", "programme"),
        ("latest(stable", "A term is"),
        ("stable:", "A term is"),
        ("mean(acute)", "number of days"),
        ("spline(stable, 9)", "2 to 6"),
        ("spline(spline(stable))", "not known here"),
        ("stable.nothing", "no item or domain"),
        ("filtered(static)", "dynamic scale"),
        ("__import__('os').getcwd()", "cannot be used"),
    ],
)
def test_a_bad_term_is_named_with_the_choices(term, words):
    error = refusal(combined, [term]).loggable
    assert repr(term) in error and words in error


@pytest.mark.parametrize(("second_event", "indicator"), [(300, False), (8, True)])
def test_one_event_before_the_first_scores_does_not_cost_the_model(second_event, indicator):
    """Scores come in over two weeks, and the only event in them may be of someone without one."""
    rng, ids = np.random.default_rng(0), np.arange(200)
    people = pd.DataFrame({"person_id": ids, "start": 0, "end": 700})
    first = pd.DataFrame({"person_id": ids, "date": -1, "intake": rng.integers(27, size=200)})
    later = pd.DataFrame({"person_id": ids, "date": 13 - ids % 14, "total": first["intake"] // 2})
    events = [(0, 2), (13, second_event), *((i, 100 + 5 * i) for i in range(20, 60))]
    study, frames = tiny(people, pd.concat([first, later]), [(*e, "general") for e in events])
    study["scales"]["intake"] = {"column": "intake", "min": 0, "max": 26}
    study["models"] = {"default": {"terms": ["intake", "stable"]}}
    results = reassess.analyse(study, only="combined", **frames)
    assert results.tables["model_steps"]["hr"].notna().all()
    assert ("missing(stable)" in results.combined_models["default", "any"].params_) == indicator
