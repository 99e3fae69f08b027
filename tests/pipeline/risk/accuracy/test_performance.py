"""Out-of-sample risks, overall and in groups, on a synthetic agency."""

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.risk.evaluation import deal_folds
from reassess_schema.study import load_study
from support import case, intake_of
from tests.pipeline.risk.accuracy.helpers import (
    NO_WARNINGS,
    agency,
    figure,
    judged,
    usual,
)

pytestmark = NO_WARNINGS


@pytest.fixture(scope="module")
def tables():
    return usual()


def test_people_with_an_event_are_dealt_evenly_into_folds():
    with_event = np.arange(0, 1000, 7)
    fold = deal_folds(intake_of(*agency()).cohort, with_event)
    assert np.bincount(fold).tolist() == [200] * 5
    assert np.ptp(np.bincount(fold[with_event])) <= 1


def test_a_group_column_changes_no_risk(tables):
    found = judged(*agency(groups=[]))
    assert {*tables} - {*found} == {"risk_groups", "risk_group_levels", "instrument_groups"}
    for name in ("risk_terms", "risk_accuracy", "risk_levels", "forecast", "caseload"):
        pd.testing.assert_frame_equal(found[name], tables[name], check_exact=True)


def test_a_planned_end_of_supervision_is_not_follow_up(tables):
    settings, frames = agency()
    people = frames["people"]
    people.loc[people["end"] == "2024-12-31", "end"] = pd.Timestamp("2026-06-30")
    found = judged(settings, frames)
    for name in ("risk_accuracy", "forecast", "back_tests", "caseload"):
        pd.testing.assert_frame_equal(found[name], tables[name])


def test_risks_use_the_first_score_where_later_ones_are_noise():
    settings, frames = agency(rules=["first", "latest"], covariates=[])
    scored = frames["assessments"].sort_values("date")
    later = scored.index[scored.duplicated("person_id")]
    frames["assessments"].loc[later, "total"] = np.random.default_rng(1).integers(
        27, size=len(later)
    )
    tables = judged(settings, frames)
    assert "first(stable)" in {*tables["risk_terms"]["term"]}
    aucs = tables["risk_accuracy"].query("model == 'stable' and metric == 'auc'").set_index("rule")
    assert aucs.loc["first", "value"] > aucs.loc["latest", "high"]


@pytest.mark.slow
def test_compas_by_race_and_sex():
    study = load_study(case("compas") / "study.toml")
    study = study.model_copy(update={"data": study.data.model_copy(update={"remand_days": 0})})
    study = study.with_analysis(groups=["race", "sex"], rules=["first"], outcomes=["any"])
    tables = reassess.analyse(study, only="accuracy").tables
    groups, everyone = tables["risk_groups"].set_index("group"), figure(tables, "auc")
    totals = groups.groupby("column")[["people", "events"]].sum()
    assert (totals == everyone[["people", "events"]]).all(axis=None)
    assert everyone["people"] == pd.read_csv(case("compas") / "expected.csv")["people"][0]
    few = groups["reason"] == "too few events to tell"
    assert groups.index[few].tolist() == ["Asian", "Native American"]
    assert groups.loc[few, ["auc", "eo"]].isna().all(axis=None)
    assert (groups.loc[~few, "auc_low"] > 0.5).all()
    # Sex is a covariate there, so each sex's expected total is fitted to its observed one.
    by_sex = groups.loc[["Female", "Male"]]
    assert ((by_sex["eo_low"] < 1) & (by_sex["eo_high"] > 1)).all()
    assert figure(tables, "auc")["low"] > 0.5
