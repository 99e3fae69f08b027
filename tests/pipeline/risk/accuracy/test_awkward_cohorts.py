"""Each gives sound figures, or a note in their place, and never a warning."""

import numpy as np
import pandas as pd
import pytest

from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, agency, figure, judged, notes, usual

pytestmark = [pytest.mark.slow, NO_WARNINGS]


def days(number):
    return pd.to_timedelta(number, "D")


def followed_for(number, frames):
    people = frames["people"]
    people["end"] = np.minimum(people["end"], people["start"] + days(number))


def assert_sound(tables):
    auc = figure(tables, "auc")
    assert 0.5 < auc["low"] < auc["value"] < auc["high"] < 1
    assert figure(tables, "eo")["low"] < 1 < figure(tables, "eo")["high"]


def test_short_follow_up_shortens_the_horizon():
    settings, frames = agency(3000)
    followed_for(200, frames)
    found = judged(settings, frames)
    assert_sound(found)
    assert found["risk_summary"]["horizon_days"].item() == 180
    assert {*found["instrument_sample"]["horizon_days"], *found["cutoffs"]["horizon_days"]} == {180}
    assert {*found["caseload"]["horizon_days"]} == {180}
    assert "risks are for 180" in notes(found)


@pytest.mark.parametrize("length", [0, 1, 15])
def test_hardly_any_follow_up_leaves_a_note(length):
    settings, frames = agency()
    followed_for(length, frames)
    found = judged(settings, frames)
    assert "risk_accuracy" not in found
    assert "too few" in notes(found)


def test_a_second_landmark_that_few_reach_does_no_harm():
    settings, frames = agency(landmark_days=400)
    followed_for(np.where(np.arange(1000) < 4, 800, 390), frames)
    found = judged(settings, frames)
    assert_sound(found)


def test_one_start_date_gives_no_back_test_before_it():
    settings, frames = agency()
    people = frames["people"].set_index("person_id")
    shift = pd.Timestamp("2023-06-01") - people["start"]
    for frame in frames.values():
        for column in frame.columns.intersection(["date", "start", "end"]):
            frame[column] += frame["person_id"].map(shift)
    settings["data"]["extract_date"] = pd.Timestamp("2024-12-31").date()
    frames["people"]["end"] = frames["people"]["end"].clip(upper="2024-12-31")
    for name, column in (("assessments", "date"), ("events", "date"), ("custody", "start")):
        frames[name] = frames[name][frames[name][column] <= "2024-12-31"]
    # By chance its last months are quiet, and with one intake that cannot be told from delay.
    assert "If the records are complete, set complete_to" in notes(judged(settings, frames))
    settings["data"]["complete_to"] = settings["data"]["extract_date"]
    found = judged(settings, frames)
    assert_sound(found)
    assert "back_tests" not in found


def test_nobody_on_the_caseload():
    settings, frames = agency()
    frames["people"]["end"] = frames["people"]["end"].clip(upper="2024-12-30")
    found = judged(settings, frames)
    assert_sound(found)
    assert "forecast" not in found
    assert "nobody is under supervision" in notes(found)


@pytest.mark.parametrize("score", [0, 7])
def test_a_constant_score(score):
    settings, frames = agency(rules=None)
    frames["assessments"]["total"] = score
    found = judged(settings, frames)
    assert "cutoffs" not in found
    assert found["score_bands"]["from_score"].nunique() == 1
    assert not found["risk_terms"]["term"].str.contains("stable").any()


@pytest.mark.parametrize("events", [3, 11, 13, 16, 25])
def test_a_rare_outcome_gives_figures_or_says_why_not(events):
    settings, frames = agency()
    rows = frames["events"].drop_duplicates("person_id")
    frames["events"] = pd.concat(
        [rows[rows["type"] == "death"], rows[rows["type"] != "death"][:events]]
    )
    settings["outcomes"]["any"] = sorted({*frames["events"]["type"]} - {"death"})
    found = judged(settings, frames)
    if "risk_accuracy" in found:
        assert figure(found, "auc")["events"] > 10
        assert found["risk_groups"]["reason"].eq("too few events to tell").all()
        assert found["caseload"].query("reason == ''")["risk"].between(1e-5, 0.5).all()
    else:
        assert events < 25
        assert "too few" in notes(found)


@pytest.mark.parametrize("values", [(0, 1), (0, 1000), ("common", "rare")])
def test_a_rare_trait_with_no_events_gets_a_modest_risk(values):
    settings, frames = agency(covariates=["static", "trait"])
    plain = usual()["caseload"].set_index("person_id")["risk"].dropna()
    rare = plain.index[:2]
    frames["people"]["trait"] = np.where(frames["people"]["person_id"].isin(rare), *values[::-1])
    found = judged(settings, frames)
    assert_sound(found)
    assert (found["caseload"].set_index("person_id")["risk"] / plain)[rare].between(0.5, 1.5).all()


def test_a_group_with_missing_values_keeps_everyone():
    settings, frames = agency()
    frames["people"].loc[:299, "region"] = None
    frames["people"].loc[300, "region"] = "Island"
    found = judged(settings, frames)
    groups = found["risk_groups"].set_index("group")
    assert groups["people"].sum() == figure(found, "auc")["people"]
    assert groups.loc["(not recorded)", "auc"] > 0.5
    assert groups.loc["Island", "reason"] == "too few events to tell"


def test_scores_made_after_an_event_change_no_figure():
    settings, frames = agency(rules=["filtered"])
    before = judged(settings, frames)["risk_accuracy"]
    scored, events = frames["assessments"], frames["events"].query("type != 'death'")
    after = scored["date"] >= scored["person_id"].map(events.groupby("person_id")["date"].min())
    assert after.sum() > 100
    scored.loc[after, "total"] = 26
    pd.testing.assert_frame_equal(judged(settings, frames)["risk_accuracy"], before, rtol=1e-9)


def test_groups_that_are_covariates_or_numbers_or_one_of_a_kind():
    columns = ["region", "code", "same"]
    settings, frames = agency(covariates=columns[:2], groups=columns)
    frames["people"] = frames["people"].assign(code=np.arange(1000) % 2 + 1234567, same="x")
    groups = judged(settings, frames)["risk_groups"]
    assert groups["group"].tolist() == ["North", "South", "West", "1234567", "1234568", "x"]
    assert groups["eo"].notna().all()


@pytest.mark.parametrize(
    "analysis",
    [
        {"landmark_days": 20, "folds": 2},
        {"landmark_days": 36_500, "folds": 20},
        {"horizon_days": 36_500},
        {"horizon_days": 30, "lag_days": 200},
    ],
)
def test_extreme_settings(analysis):
    assert_sound(judged(*agency(**analysis)))


def test_rules_are_not_compared_where_only_the_score_on_entry_can_be_judged():
    settings, frames = agency(rules=["mean2"])
    followed_for(200, frames)
    assert {*judged(settings, frames)["risk_accuracy"].query("model == 'stable'")["rule"]} == {
        "mean2"
    }
