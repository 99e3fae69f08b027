"""Who is called changed, worked by hand or from Jacobson and Truax's table."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reassess.change.growth import trajectories
from reassess.change.indices import METHODS, Pairs, flagged_by_chance
from reassess.change.sensitivity import by_look
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Z95
from support import case, tiny
from tests.pipeline.change.helpers import (
    NO_WARNINGS,
    described,
    scores_of,
    share_is_near,
    steady,
    study_of,
)

pytestmark = NO_WARNINGS
SEM = {"sem": 1.5}
"""The smallest reliable change is then 4.16."""


def change(*study):
    return described(*study).restricted["change"]


@pytest.mark.parametrize("method", METHODS)
def test_jacobson_and_truaxs_couples(method):
    folder = case("jacobson-truax")
    settings = tomllib.loads((folder / "study.toml").read_text())
    settings["data"] = {"time": "days"}
    settings["scales"] = {"stable": settings["scales"]["score"] | {"change_method": method}}
    frames = {name: pd.read_csv(folder / f"{name}.csv") for name in ("people", "assessments")}
    expected = pd.read_csv(folder / "expected_change.csv").query("method == @method")
    found = described(settings, frames)
    table = found.restricted["change"].set_index("person_id").loc[expected["person_id"]]
    assert [*table["index"]] == pytest.approx([*expected["index"]], rel=1e-6, abs=1e-8)
    assert [*table["category"]] == [*expected["category"]]
    counts = found.tables["change_by_method"].set_index("method").loc[method]
    assert all(counts[name] == n for name, n in expected["category"].value_counts().items())


def test_nine_to_four():
    found = described(*study_of([[9, 4]], scale={"sd": 5, "reliability": 0.9}, details=True))
    line = found.restricted["change"].iloc[0]
    assert (line["index"], line["category"]) == (pytest.approx(-np.sqrt(5)), "improved")
    assert line["reliability_needed"] == pytest.approx(1 - 0.5 / Z95**2)
    assert found.tables["measurement"]["smallest_reliable_change"][0] == pytest.approx(4.3826, 1e-4)
    counts = found.tables["change_by_reliability"].set_index("reliability")["improved"]
    assert dict(counts) == {0.7: 0, 0.75: 0, 0.8: 0, 0.85: 0, 0.9: 1, 0.95: 1}


def test_with_no_reliability_nobody_is_labelled():
    found = described(*study_of([[9, 4], [3, 3], [15, np.nan]]))
    table = found.restricted["change"]
    assert [*table["category"]] == ["not labelled", "not labelled", "not reassessed"]
    assert table["index"].isna().all()
    needed = [1 - (5 / 6 / Z95) ** 2 / 2, np.nan, np.nan]
    assert [*table["reliability_needed"]] == pytest.approx(needed, nan_ok=True)
    assert [*found.tables["change_summary"]["people"]] == [2, 1]


@pytest.mark.parametrize(
    ("event_day", "lag", "last"),
    [(201, 0, 2), (200, 0, 8), (100, 0, np.nan), (230, 30, 8), (231, 30, 2), (-5, 0, 2)],
)
def test_only_assessments_before_a_reoffence_count(event_day, lag, last):
    events = [(0, event_day, "general")]
    found = described(*study_of([[9, 8, 2]], [0, 100, 200], events, scale=SEM, lag_days=lag))
    assert found.restricted["change"]["last"][0] == pytest.approx(last, nan_ok=True)
    looks = found.restricted["assessments"]
    assert [*looks["counts_as_change"]] == [True, last in (8, 2), last == 2]
    assert [*looks["category"].notna()] == [False, last in (8, 2), last == 2]


def test_an_event_of_any_outcome_ends_change_but_other_events_do_not():
    events = [(0, 150, "sexual"), (1, 150, "breach"), (1, 900, "general")]
    settings, frames = study_of([[9, 8, 2]] * 2, [0, 100, 200], events, scale=SEM, outcomes=["any"])
    settings["outcomes"]["sexual"] = ["sexual"]
    assert [*change(settings, frames)["last"]] == [8, 2]


def test_history_is_the_first_score_only_within_the_lookback():
    table = change(*study_of([[20, 9, 8]] * 2, [[-365, 0, 90], [-366, 0, 90]], scale=SEM))
    assert [*table["first"]] == [20, 9]


def test_each_episode_has_its_own_change():
    scores = [("a", 0, 15), ("a", 90, 5), ("a", 1000, 6), ("a", 1090, 16)]
    table = change(*tiny([("a", 0, 100), ("a", 1000, 1100)], scores, scale=SEM))
    assert [*table["category"]] == ["improved", "deteriorated"]
    assert [*table["episode_start"]] == [0, 1000]


@pytest.mark.parametrize("riskier", [True, False])
def test_clinical_change_is_reliable_and_crosses_the_cutoff(riskier):
    value = np.array([[12, 7], [20, 12], [13, 11], [7, 12], [12, 20], [11, 13], [11, 2]])
    scale = SEM | {"cutoff": 12 if riskier else 14, "higher_is_riskier": riskier}
    found = described(*study_of(value if riskier else 26 - value, scale=scale))
    assert dict(found.restricted["change"]["clinical"].dropna()) == {
        0: "left the risky side",
        3: "entered the risky side",
    }
    summary = found.tables["change_summary"].set_index("category")
    assert [*summary["people"]] == [3, 2, 2, 0]
    assert dict(summary["crossed_cutoff"].dropna()) == {"improved": 1, "deteriorated": 1}


@given(
    st.lists(st.tuples(st.integers(0, 26), st.integers(0, 26)), min_size=2, max_size=20),
    st.sampled_from([*METHODS]),
)
def test_turning_a_scale_round_changes_no_label(pairs, name):
    first, last = np.array([*pairs, (0, 26), (26, 0)], dtype=float).T
    index, category = METHODS[name].classify(Pairs(first, last, 1.5, 0.8), 1)
    turned = METHODS[name].classify(Pairs(26 - first, 26 - last, 1.5, 0.8), -1)
    assert turned[0] == pytest.approx(-index, abs=1e-9)
    assert [*turned[1]] == [*category]


def test_hageman_arrindell_is_undefined_where_change_is_all_noise():
    with pytest.raises(NotEstimableError):
        METHODS["ha"].index(Pairs(np.array([5.0, 9]), np.array([6.0, 8]), 1.5, 0.8))


def test_verdicts_are_counted_even_where_the_index_is_undefined():
    value = [[20, 2], [22, 4], [19, 1], [21, 3]]
    tables = described(*study_of(value, scale={"sem": 2, "change_method": "ha"})).tables
    summary = tables["change_summary"].set_index("category")
    assert [*summary.index] == ["improved", "deteriorated", "not labelled", "not reassessed"]
    assert summary.loc["not labelled", "people"] == 4
    assert summary["clear"].dropna().to_dict() == {"improved": 4, "deteriorated": 0}
    assert summary["people"].isna().tolist() == [True, True, False, False]


def test_specialist_tables_are_made_only_with_details():
    usual, detailed = (
        described(*study_of(steady(200, 4), details=details)).tables for details in (False, True)
    )
    assert {*detailed} - {*usual} == {
        "change_by_look",
        "change_by_reliability",
        "drift",
        "error_by_score",
        "first_against_last",
    }
    for name, table in usual.items():
        pd.testing.assert_frame_equal(table, detailed[name])


def looks(value, sem):
    scores = scores_of(value)
    first = np.asarray(value)[scores.episode, 0]
    _, category = METHODS["jt"].classify(Pairs(first, scores.value, sem, np.nan), 1)
    return by_look(scores, category, np.arange(len(value)))


def test_repeated_looks_by_hand():
    value = [[9, 2, 9, 9], [9, 9, 16, np.nan], [9, 9, np.nan, np.nan]]
    table = described(*study_of(value, scale=SEM, details=True)).tables["change_by_look"]
    counts = table[["improved", "unchanged", "deteriorated", "ever_flagged"]]
    assert counts.to_numpy().tolist() == [[1, 2, 0, 1], [0, 1, 1, 2], [0, 1, 0, 1]]


def test_repeated_looks_flag_unchanged_people_as_often_as_stated():
    people = 40_000
    table = looks(np.random.default_rng(1).normal(0, 2, (people, 11)), 2)
    assert flagged_by_chance(1) == pytest.approx(0.05)
    assert len(table) == 10
    for line in table.itertuples():
        assert share_is_near(line.ever_flagged / people, line.chance_ever_flagged, people)


def test_odds_stand_beside_the_right_person():
    value = steady(60, 2)
    value[::3, 1], value[1] = np.nan, (20, 2)
    table = change(*study_of(value, scale=SEM))
    moved = table["last"].notna() & (table["last"] != table["first"])
    assert [*table["probability_real"].notna()] == [*moved]
    assert table.loc[table["probability_real"].idxmax(), "person_id"] == "1"
    table = table[moved]
    odds = table["prior_odds"] * table["likelihood_ratio"]
    assert [*odds] == pytest.approx([*table["posterior_odds"]])
    assert [*(odds / (1 + odds))] == pytest.approx([*table["probability_real"]])


def test_the_grid_of_scores_holds_everyone_in_their_own_square():
    value = steady(400, 2)
    value[:2] = (0, 26), (26, 0)
    grid = described(*study_of(value, details=True)).tables["first_against_last"]
    assert grid["people"].sum() == 400
    for cell in grid.itertuples():
        into = value - [cell.first_from, cell.last_from]
        assert ((into >= 0) & (into < cell.width)).all(axis=1).sum() == cell.people


def test_a_trajectory_counts_each_person_once_a_period():
    table = trajectories(
        scores_of([[4, 20, 6], [8, 10, np.nan]], [[-9, 5, 40], [0, 35, 0]]), np.arange(2)
    )
    assert table[["from_day", "people", "mean"]].to_numpy().tolist() == [[0, 2, 6], [30, 2, 8]]
    assert table["high"][0] == pytest.approx(6 + Z95 * 2)
