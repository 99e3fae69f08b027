"""Each scale's out-of-sample risks, overall and in groups, on a synthetic agency."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import reassess
from reassess.models.terms import Histories
from reassess.person_time.landmarks import observe
from reassess.person_time.time_at_risk import CENSORED, EVENT
from reassess.risk.validation.cross_validation import assess
from reassess_schema.study import load_study
from support import case
from tests.pipeline.risk.accuracy.helpers import (
    NO_WARNINGS,
    agency,
    figure,
    judged,
    landmarked,
    statsmodels_fit,
)

pytestmark = NO_WARNINGS


@pytest.fixture(scope="module")
def tables():
    return judged(*agency())


@pytest.fixture(scope="module")
def data():
    return landmarked(*agency())


def held_out(data, rule, monkeypatch):
    """Risks with folds that do not depend on the outcomes, and the rows of the first fold."""
    fold = np.arange(data.cohort.person[-1] + 1) % 5
    monkeypatch.setattr("reassess.risk.validation.cross_validation.deal_folds", lambda *_: fold)
    return assess(data, [rule]).risk, fold[data.marks.person] == 0


def test_a_folds_outcomes_and_follow_up_do_not_touch_its_risks(data, monkeypatch):
    risk, own = held_out(data, "latest", monkeypatch)
    status = np.where(own, np.where(data.marks.status == EVENT, CENSORED, EVENT), data.marks.status)
    marks = replace(data.marks, status=status, time=data.marks.time + 30 * own)
    changed, _ = held_out(
        replace(data, marks=marks, seen=observe(marks, 365)), "latest", monkeypatch
    )
    np.testing.assert_allclose(changed[own], risk[own], atol=1e-7)
    assert np.abs(changed - risk)[~own].mean() > 0.01


def test_a_folds_later_scores_touch_neither_its_filter_nor_its_earlier_risks(data, monkeypatch):
    risk, own = held_out(data, "filtered", monkeypatch)
    scores = data.cohort.scores["stable"]
    later = (data.cohort.person[scores.episode] % 5 == 0) & (scores.day > 360)
    noisy = np.where(later, np.random.default_rng(0).integers(0, 27, len(scores)), scores.value)
    cohort = replace(data.cohort, scores={"stable": replace(scores, value=noisy)})
    frame = replace(data.frame, histories=Histories(cohort, data.frame.histories.drift))
    changed, _ = held_out(replace(data, frame=frame), "filtered", monkeypatch)
    before = own & (data.marks.day <= 360)
    np.testing.assert_allclose(changed[before], risk[before], atol=1e-7)
    assert np.abs(changed - risk)[~own].max() > 1e-3


def test_a_person_is_in_one_fold_and_events_are_dealt_evenly(data):
    rows = pd.DataFrame({"fold": assess(data, ["latest"]).among % 5, "person": data.marks.person})
    assert (rows.groupby("person")["fold"].nunique() == 1).all()
    assert np.ptp(rows[data.seen.event].groupby("fold")["person"].nunique()) <= 1


def test_every_rule_is_scored_and_compared_in_pairs():
    found = judged(*agency(rules=None))
    values = found["accuracy"].pivot(index="rule", columns="metric", values="value")
    assert len(values["auc"].dropna()) == 11
    gaps = found["accuracy_differences"].set_index(["rule", "against", "metric"])["value"]
    assert gaps["mean2", "first", "auc"] == pytest.approx(values.auc.mean2 - values.auc["first"])


def test_a_group_column_changes_no_risk(tables):
    found = judged(*agency(groups=[]))
    assert {*tables} - {*found} == {"groups", "risk_groups"}
    for name in {*found} - {"conclusions"}:
        pd.testing.assert_frame_equal(found[name], tables[name], check_exact=True)


def test_group_odds_ratios_and_interactions_match_one_model_in_statsmodels(data, tables):
    region = data.cohort.traits["region"].to_numpy()[data.marks.episode]
    names, weight = ["North", "South", "West"], np.zeros(len(region))
    for name in names:
        weight[region == name] = observe(data.marks.where(region == name), 365).weight
    x = data.training("latest").x
    x = np.vstack([x, x * (region == "South"), x * (region == "West")])
    fit = statsmodels_fit(x, data.seen.event, weight, data.marks.person)
    found, own = tables["groups"].set_index("group").loc[names], [5, 9]
    # The product's weak priors move each figure by a small part of its standard error.
    close = {"abs": 0.05 * fit.bse[1]}
    assert np.log(found["odds_ratio"].iloc[0]) == pytest.approx(fit.params[1], **close)
    ends = np.log(found[["interaction_low", "interaction_high"]].to_numpy()[1:])
    assert ends == pytest.approx(fit.conf_int()[own], **close)
    wald = fit.wald_test(np.eye(len(x))[own], scalar=True)
    found_statistic = stats.chi2.isf(found["overall_interaction_p"].to_numpy(), 2)
    assert found_statistic**0.5 == pytest.approx(wald.statistic**0.5, abs=0.05)


def test_a_planned_end_of_supervision_is_not_follow_up(tables):
    settings, frames = agency()
    people = frames["people"]
    people.loc[people["end"] == "2024-12-31", "end"] = pd.Timestamp("2026-06-30")
    found = judged(settings, frames)
    for name in ("accuracy", "forecast", "back_tests", "caseload"):
        pd.testing.assert_frame_equal(found[name], tables[name])


@pytest.mark.parametrize(
    ("trailing", "chosen"), [((), "latest"), (["first"], "latest"), (["latest"], "first")]
)
def test_risks_follow_new_scores_unless_the_evidence_is_against_it(trailing, chosen):
    assert assess(landmarked(*agency()), ["first", "latest"], trailing).rule == chosen


def test_risks_use_the_first_score_where_later_ones_are_noise():
    settings, frames = agency(rules=["first", "latest"], covariates=[])
    scored = frames["assessments"].sort_values("date")
    later = scored.index[scored.duplicated("person_id")]
    frames["assessments"].loc[later, "total"] = np.random.default_rng(1).integers(
        27, size=len(later)
    )
    assert judged(settings, frames)["accuracy_summary"]["rule"].item() == "first"


def test_compas_by_race_and_sex():
    study = load_study(case("compas") / "study.toml")
    study = study.model_copy(update={"data": study.data.model_copy(update={"remand_days": 0})})
    study = study.with_analysis(groups=["race", "sex"], rules=["first"], outcomes=["any"])
    tables = reassess.analyse(study, only="accuracy").tables
    groups, everyone = tables["groups"].set_index("group"), tables["accuracy_summary"].iloc[0]
    totals = groups.groupby("column")[["people", "events"]].sum()
    assert (totals == everyone[["people", "events"]]).all(axis=None)
    assert everyone["people"] == pd.read_csv(case("compas") / "expected.csv")["people"][0]
    few = groups["reason"] == "too few events to tell"
    assert groups.index[few].tolist() == ["Asian", "Native American"]
    assert groups.loc[few, ["auc", "eo", "odds_ratio"]].isna().all(axis=None)
    assert (groups.loc[~few, "auc_low"] > 0.5).all()
    assert (groups.loc[~few, "odds_ratio_low"] > 1).all()
    # Sex is a covariate there, so each sex's expected total is fitted to its observed one.
    by_sex = groups.loc[["Female", "Male"]]
    assert ((by_sex["eo_low"] < 1) & (by_sex["eo_high"] > 1)).all()
    assert figure(tables, "auc")["low"] > 0.5
