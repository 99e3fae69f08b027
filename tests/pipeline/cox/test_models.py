"""The comparison of rules, and its checks."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import reassess
from reassess.cox.rules.bootstrap import resample
from reassess.cox.rules.ranking import rank_models, verdict
from reassess.cox.rules.score_age import by_score_age
from reassess.engine.job import Job
from reassess.models.measurement.sem import Measurement
from reassess.simulate import World, simulate
from support import intake_of, one_outcome

AGENCY = simulate(400)


def analyse(frames=None, only="models", **analysis):
    study = one_outcome(AGENCY, **analysis)
    return reassess.analyse(study, only=only, **AGENCY.frames | (frames or {})).tables


@cache
def as_given():
    return analyse()["models"]


@pytest.mark.slow
@settings(max_examples=6)
@given(st.integers(0, 10**6), st.integers(-3000, 0))
def test_row_order_ids_and_the_calendar_change_nothing(seed, shift):
    ids = AGENCY.frames["people"]["person_id"]
    renamed = dict(zip(ids, np.random.default_rng(seed).permutation(len(ids)), strict=True))
    frames = {}
    for name, frame in AGENCY.frames.items():
        dates = {c: frame[c] + pd.Timedelta(shift, "D") for c in frame.select_dtypes("datetime")}
        moved = frame.assign(person_id=frame["person_id"].map(renamed), **dates)
        frames[name] = moved.sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(analyse(frames)["models"], as_given(), rtol=1e-5, atol=1e-4)


def test_criteria_by_hand():
    table = rank_models(
        pd.DataFrame(
            {"rule": [*"abc"], "loglik": [-100, -101, -99.5], "k": [1, 1, 2], "events": 50}
        )
    )
    np.testing.assert_allclose(table["aic"], [202, 204, 203])
    np.testing.assert_allclose(table["delta_bic"], [0, 2, np.log(50) - 1])
    np.testing.assert_allclose(
        table["akaike_weight"], np.exp([0, -1, -0.5]) / np.exp([0, -1, -0.5]).sum()
    )


@pytest.mark.parametrize(
    ("gap", "word"),
    [
        (0, "no clear winner"),
        (1.9, "no clear winner"),
        (2.1, "positive"),
        (7, "strong"),
        (11, "very strong"),
    ],
)
def test_verdicts(gap, word):
    table = pd.DataFrame({"rule": [*"ab"], "loglik": [-100, -100 - gap / 2], "k": 1, "events": 50})
    found = verdict(rank_models(table))
    assert (found["verdict"], found["best"], found["all_tied"]) == (word, "a", gap == 0)


def test_one_rule_failing_leaves_the_others():
    scored = AGENCY.frames["assessments"]
    same_start = scored.assign(total=scored["total"].where(scored["person_id"].duplicated(), 5))
    models = analyse({"assessments": same_start}, rules=["first", "latest"])["models"].set_index(
        "rule"
    )
    assert "constant" in models.loc["first", "reason"]
    assert models.loc["first", "k":"akaike_weight"].isna().all()
    assert models.loc["latest", "delta_bic"] == 0


def test_exported_rows_give_the_same_model_with_strata_clusters_and_categories():
    people = AGENCY.frames["people"]
    people = people.assign(
        office=np.arange(len(people)) % 40, sex=np.resize(["f", "m", "m"], len(people))
    )
    options = {"rules": ["linear"], "covariates": ["static", "sex"], "strata": ["region"]}
    frames = AGENCY.frames | {"people": people}
    rows = reassess.intervals(one_outcome(AGENCY, **options), **frames)
    rows = rows.assign(sex=rows["sex"] == "f").drop(columns="episode_start")
    model = reassess.TimeVaryingCox().fit(
        rows.astype({"region": str}), "event", id_col="person_id", strata=["region"]
    )
    by_person, by_office = (
        analyse(frames, **options, **c)["models"].iloc[0] for c in ({}, {"cluster": "office"})
    )
    assert by_person["robust_se"] == pytest.approx(model.standard_errors_["linear"])
    assert by_office["coef"] == pytest.approx(model.params_["linear"])
    assert by_office["robust_se"] != pytest.approx(by_person["robust_se"])


def test_few_clusters_widen_the_interval():
    row = analyse(rules=["latest"], cluster="region")["models"].iloc[0]
    t_on_two_degrees = 4.302653
    assert np.log(row["hr_high"] / row["hr"]) == pytest.approx(
        t_on_two_degrees * max(row["se"], row["robust_se"])
    )


@pytest.mark.parametrize("cluster", [None, "region"])
def test_the_table_the_summary_and_the_plot_give_one_answer(cluster):
    study = one_outcome(AGENCY, rules=["latest"], cluster=cluster)
    results = reassess.analyse(study, only="models", **AGENCY.frames)
    row, model = results.tables["models"].iloc[0], results.models["stable", "any", "latest"]
    summary = model.summary.loc["score"]
    ends = row[["hr_low", "hr_high"]].tolist()
    assert summary["p"] == pytest.approx(row["p"], rel=1e-9, abs=0)
    assert summary[["exp(coef) lower 95%", "exp(coef) upper 95%"]].tolist() == pytest.approx(ends)
    assert np.exp(model.confidence_intervals_.loc["score"]).tolist() == pytest.approx(ends)
    bars = model.plot(["score"], Figure().subplots()).containers[0].lines[2][0]
    assert np.exp(bars.get_segments()[0][:, 0]) == pytest.approx(ends)


def test_a_rule_with_a_second_term_is_exported_under_its_own_name():
    rules = ["filtered_departure"]
    rows = reassess.intervals(one_outcome(AGENCY, rules=rules), **AGENCY.frames)
    assert "filtered" not in rows
    columns = ["person_id", "start", "stop", "event", *rules, "departure", "static"]
    model = reassess.TimeVaryingCox().fit(rows[columns], "event", id_col="person_id")
    found = analyse(rules=rules)["coefficients"]
    assert found["term"].tolist() == ["score", "departure", "static"]
    np.testing.assert_allclose(found["coef"], model.params_)


def test_a_covariate_called_score_is_not_taken_for_the_score():
    people = AGENCY.frames["people"].rename(columns={"static": "score"})
    renamed = analyse({"people": people}, rules=["latest"], covariates=["score"])["models"]
    pd.testing.assert_frame_equal(renamed, analyse(rules=["latest"])["models"])


def test_the_bootstrap_is_that_of_copying_people_and_refitting_every_rule():
    rules, samples = ["first", "latest", "mean2", "cumulative", "lowest"], 25
    found = analyse(only="checks", rules=rules, bootstrap=samples)["bootstrap"]
    rows = reassess.intervals(one_outcome(AGENCY, rules=rules), **AGENCY.frames)
    person = rows["person_id"].str[1:].astype(int).to_numpy() - 1
    winners = []
    for sample in range(samples):
        copies = resample(np.unique(person), 400, 1, sample).astype(int)
        drawn = rows.loc[rows.index.repeat(copies[person])]
        drawn = drawn.assign(
            id=drawn["person_id"] + "-" + drawn.groupby(level=0).cumcount().astype(str)
        )
        shared = ["id", "start", "stop", "event", "static"]
        fits = [
            reassess.TimeVaryingCox().fit(drawn[[*shared, rule]], "event", id_col="id")
            for rule in rules
        ]
        winners.append(np.argmax([fit.log_likelihood_ for fit in fits]))
    assert len(set(winners)) > 1
    np.testing.assert_allclose(
        found["win_share"], np.bincount(winners, minlength=len(rules)) / samples
    )


@pytest.mark.parametrize(("drift", "fades"), [(0, False), (6, True)])
def test_old_scores_fade_only_if_people_drift(drift, fades):
    world = World(drift=drift, trend=0, assessed_years=1.5, hazard_ratio=1.2, bounded=False)
    agency = simulate(12_000, world)
    cohort = intake_of(one_outcome(agency), agency.frames).cohort
    frame = Job(cohort, "stable", "any", Measurement()).frame()
    table = by_score_age(frame, "stable")
    assert table["events"].sum() == frame.time.events
    assert (table["p_oldest_against_newest"].iloc[0] < 0.001) == fades
    assert not fades or table["hr"].iloc[-1] < table["hr"].iloc[0]


def test_the_linear_rule_says_how_often_it_left_the_scale():
    study = one_outcome(AGENCY, rules=["linear"])
    study["scales"]["stable"] |= {"min": -1000, "max": 1000}
    free = reassess.intervals(study, **AGENCY.frames)
    outside = ~free["linear"].round(9).between(0, 26)
    expected = np.average(outside, weights=free["stop"] - free["start"])
    assert analyse(rules=["linear"], details=True)["linear_range"]["share_of_days"].iloc[
        0
    ] == pytest.approx(expected)
