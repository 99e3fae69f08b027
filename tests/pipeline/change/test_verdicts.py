"""Error that fits the forms, verdicts, and the count of real change."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from reassess.change.describe import describe_change
from reassess.change.moves import moves_of
from reassess.engine.job import Job
from reassess.ingest.load import load
from reassess.models.measurement.carry_over import carry_over_in_items, carry_over_in_totals
from reassess.models.measurement.drift_model import fit_drift
from reassess.models.measurement.error import ErrorModel
from reassess.models.measurement.error_curve import fit_error_curve
from reassess.models.measurement.sem import measure
from reassess.stages import draw_conclusions
from reassess.stats.inference import Z95, Interval
from reassess.stats.mixture import fit_weights, profile_limit
from reassess.stats.state_space import Drift
from reassess_schema.outputs.change.categories import Baseline, ErrorSource
from reassess_schema.study import load_study
from reassess_schema.study.scale import Scale
from support import case
from tests.pipeline.change.helpers import (
    NO_WARNINGS,
    SIGMAS,
    described,
    notes,
    scores_of,
    share_is_near,
    steady,
    study_of,
)
from validation import verdicts
from validation.forms import Forms, draw

pytestmark = NO_WARNINGS


def stage(cohort):
    return describe_change(Job(cohort, "stable", "", measure(cohort, "stable")))


@cache
def trials(name):
    lines, bands = zip(*(verdicts.trial(name, n, 2_000) for n in range(2)), strict=True)
    return pd.DataFrame(lines).mean(numeric_only=True), pd.DataFrame([b for e in bands for b in e])


@pytest.mark.slow
@pytest.mark.parametrize("name", [*verdicts.STILL, *verdicts.RETRAINED])
def test_few_unchanged_people_are_flagged_at_any_score(name):
    line, _ = trials(name)
    assert 0.02 < line["flagged"] < 0.07
    assert line[list(verdicts.SCORE_BANDS)].max() < 0.1
    assert line["possible_or_clear"] < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("name", ["drift; raters", "drift; carry-over, items", "acute swings"])
def test_probabilities_are_within_ten_points(name):
    sums = trials(name)[1].groupby("band").sum(numeric_only=True).query("people >= 150")
    assert len(sums) >= 3
    assert ((sums["stated"] - sums["real"]).abs() < 0.1 * sums["people"]).all()


@pytest.mark.slow
def test_the_interval_for_the_number_who_changed_covers():
    names = ["drift; tidy", "drift; floor"]
    lines = pd.DataFrame([verdicts.trial(name, n)[0] for name in names for n in range(8)])
    for column in ("coverage", "of_falls", "of_rises"):
        assert share_is_near(lines[column].mean(), 0.95, len(lines))
    assert lines["width"].max() < 0.2


@pytest.mark.parametrize("items", [True, False])
def test_an_acute_scales_swings_are_told_from_error(items):
    cohort, true = draw(Forms(swing=0.45, gap_days=30, most_forms=14, items=items), 3_000, 1)
    error = np.std(cohort.scores["stable"].value - true)
    assert measure(cohort, "stable").sem == pytest.approx(error, rel=0.08)


def test_an_acute_scale_is_judged_against_the_persons_usual_level():
    value = steady(200, 8)
    value[0], value[1] = [2, *[14] * 7], [20, *[4] * 6, 20]
    found = described(*study_of(value, 30 * np.arange(8))).restricted["change"]
    settled, risen = (found.set_index("person_id").loc[person] for person in "01")
    assert (settled["compared_with"], settled["verdict"]) == ("usual level", "within noise")
    assert (risen["baseline"], risen["direction"]) == (pytest.approx(44 / 7), "deteriorated")
    assert risen["verdict"] == "clear change"


@pytest.mark.parametrize("find", [carry_over_in_items, carry_over_in_totals])
@pytest.mark.parametrize("crisis", [0, 1.5])
@pytest.mark.parametrize("share", [0, 0.5])
def test_carry_over_is_told_from_true_change(find, crisis, share):
    cohort, _ = draw(Forms(carry_over=share, drift=0.35, crisis=crisis), 1_500, 1)
    found = find(cohort.scores["stable"])
    assert found.share == pytest.approx(share, abs=SIGMAS * found.se)
    assert (found.clear, found.judged) == (share > 0, True)


@pytest.mark.parametrize(
    ("world", "source"),
    [
        (Forms(), "items"),
        (Forms(items=False), "items"),
        (Forms(items=False, doubles=200), "icc"),
        (Forms(items=False, most_forms=3), "data"),
    ],
)
def test_the_source_that_shows_most_error_labels_and_short_histories_give_a_floor(world, source):
    found = stage(draw(replace(world, carry_over=0.5), 500, 1)[0])
    (used,) = found.tables["measurement"].query("used").itertuples()
    assert (used.source, used.floor) == (source, source == "data")
    assert ("is a floor" in notes(found)) == used.floor


def test_the_error_curve_is_a_counts_for_counts_and_flat_for_even_error():
    rng, scale, at = np.random.default_rng(1), Scale(min=0, max=26), np.array([3.0, 13])
    chance = rng.uniform(0.02, 0.7, (4_000, 1))
    low, middle = fit_error_curve(scores_of(rng.binomial(26, chance, (4_000, 4))), scale).at(at)
    assert low / middle == pytest.approx(3 * 23 / 13**2, rel=0.1)
    even = scores_of(rng.normal(4 + 18 * chance, 0.5, (4_000, 4)))
    assert fit_error_curve(even, scale).at(at + 2) == pytest.approx(1, rel=0.1)


def test_a_move_is_generalised_least_squares_on_the_history_so_far():
    value, day = np.array([9.0, 12, 8, 15, 14]), np.array([0, 100, 400, 450, 900])
    error = ErrorModel(Interval(2.0), ErrorSource.DATA, drift=Drift(0, 0, 1, 6.0, 4.0))
    moves = moves_of(None, scores_of([value], [day]), error, Baseline.FIRST)
    for n in range(2, 6):
        # A Brownian bridge between the true first and latest scores, which are the unknowns.
        t = day[:n] / 365.25
        covariance = 6 * (np.minimum.outer(t, t) - np.outer(t, t) / t[-1]) + 4 * np.eye(n)
        design = np.column_stack([np.ones(n), t / t[-1]])
        weighted = np.linalg.solve(covariance, design)
        variance = np.linalg.inv(design.T @ weighted)
        expected = (variance @ weighted.T @ value[:n])[1], variance[1, 1]
        assert (moves.size[n - 1], moves.variance[n - 1]) == pytest.approx(expected, rel=1e-4)
        assert moves.now[n - 1] == pytest.approx((variance @ weighted.T @ value[:n]).sum(), 1e-4)


def test_two_components_that_never_overlap_are_a_binomial():
    likelihood = np.repeat(np.eye(2), [30, 70], axis=0)
    assert fit_weights(likelihood, np.array([2.0, 3])) == pytest.approx([32 / 105, 73 / 105], 1e-4)
    least = stats.binom.logpmf(30, 100, 0.3) - Z95**2 / 2
    high = optimize.brentq(lambda p: stats.binom.logpmf(30, 100, p) - least, 0.3, 0.9)
    assert profile_limit(likelihood, np.array([1.0, 0])) == pytest.approx(high, abs=1e-3)


@settings(max_examples=8, deadline=None)
@given(st.lists(st.lists(st.integers(0, 26), min_size=3, max_size=3), min_size=1, max_size=12))
def test_a_verdict_follows_its_probability_and_survives_turning_the_scale_round(value):
    table, turned = (
        described(*study_of(v, scale={"sem": 2, "higher_is_riskier": up})).restricted["change"]
        for v, up in ((np.array(value), True), (26 - np.array(value), False))
    )
    names = ["within noise", "possible change", "clear change"]
    expected = pd.cut(table["probability"], [0, 0.5, 0.9, 2], right=False, labels=names)
    assert [*table["verdict"]] == [*expected]
    assert [*turned["probability"]] == pytest.approx([*table["probability"]], abs=1e-3)
    called = table["verdict"] != "within noise"
    assert [*turned["direction"][called]] == [*table["direction"][called]]


@pytest.mark.parametrize("up", [1, -1])
@pytest.mark.parametrize("riskier", [True, False])
def test_no_change_is_called_against_the_latest_score_however_the_cohort_moves(up, riskier):
    value = np.clip(steady(300, 4, mean=16) - 2 * np.arange(4), 0, 26)
    value[:4] = [16, 12, 7, 17], [24, 14, 6, 13], [12, 9, 9, 12], [20, 15, 10, 12]
    scale = {"higher_is_riskier": riskier, "sem": 2}
    table = described(*study_of(13 + up * (value - 13), scale=scale)).restricted["change"]
    table = table.set_index("person_id").loc[[*"0123"]]
    assert [*table["verdict"]] == [*["within noise"] * 3, "clear change"]
    assert [*up * table["sharp_move"].fillna(0)] == [10, 7, 0, 0]


def test_one_great_change_is_clear_in_a_cohort_that_is_still():
    value = steady(600, 4)
    value[0] = 22, 21, 5, 4
    table = described(*study_of(value)).restricted["change"].set_index("person_id")
    assert [*table.loc["0", ["verdict", "direction"]]] == ["clear change", "improved"]
    assert (table["verdict"] != "within noise").sum() <= 3


def test_the_count_of_real_change_stands_beside_the_flags_by_episode_and_by_person():
    cohort, _ = draw(Forms(drift=0.35), 1_000, 1)
    person = cohort.person // 2
    found = stage(replace(cohort, person=person, person_id=pd.Series(person.astype(str))))
    people, table = found.restricted["change"], found.tables["change_summary"].set_index("category")
    for direction in ("improved", "deteriorated"):
        line, flagged = table.loc[direction], people["category"] == direction
        chances = people.loc[people["direction"] == direction, "probability"]
        assert chances.sum() <= line["really_changed"] <= line["really_changed_high"]
        assert line["clear"] == (chances >= 0.9).sum()
        assert line["people"] == flagged.sum()
        assert line["distinct_people"] == len({*people.index[flagged] // 2})
        assert [*line[["reassessed_people", "reassessed"]]] == [500, 1_000]
        assert line["flagged_by_noise"] == pytest.approx(25)
        assert line["either_way"] == pytest.approx(table["really_changed"].sum())


def test_a_move_to_a_harsh_office_is_not_deterioration():
    cohort, _ = draw(Forms(office_bias=0.7), 2_000, 1)
    office = pd.Series(cohort.placements.office).groupby(cohort.placements.episode)
    moved_in = (office.first() != 0) & (office.last() == 0)
    table = stage(cohort).restricted["change"][moved_in]
    assert (table["last"] - table["first"]).mean() > 2.5
    assert table["rater_shift"].mean() == pytest.approx(
        (table["last"] - table["first"]).mean(), 0.25
    )
    assert (table["category"] == "deteriorated").mean() < 0.06


def test_the_agencys_interior_office_is_found_to_score_high():
    cohort = load(load_study(case("agency") / "study.toml"), {}).cohort
    tables = stage(cohort).tables
    offices = tables["office_harshness"].set_index("office")
    assert offices["harshness"].idxmax() == "Interior"
    # It scores 1.5 above the others, and harshness is counted from the average office.
    truth = 1.5 * (1 - 1 / len(offices))
    assert 0 < offices["harshness_low"]["Interior"] < truth < offices["harshness_high"]["Interior"]
    found = draw_conclusions(cohort.study, tables).query("question == 'raters_differ'")
    assert [*found["answer"]] == ["yes"]


def test_the_drift_model_takes_only_the_start_of_a_very_long_history():
    value = np.full((60, 5_000), np.nan)
    value[:, :4], value[0] = steady(60, 4), steady(1, 5_000)
    assert fit_drift(scores_of(value)) == fit_drift(scores_of(value[:, :36]))
