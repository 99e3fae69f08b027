"""Norms, levels and cut-offs, on a cohort whose odds treble with each point."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from reassess.stats.inference import Z95
from support import tiny
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, figure, judged, notes

pytestmark = NO_WARNINGS
# The rates are 0.1, 0.25, 0.5, 0.75 and 0.9, exactly on a logistic curve.
PEOPLE, EVENTS = np.array([200, 100, 200, 100, 200]), np.array([20, 25, 100, 75, 180])
SCORE = np.repeat(np.arange(5), PEOPLE)
EVENT = np.concatenate([np.arange(n) < k for n, k in zip(PEOPLE, EVENTS, strict=True)])


def study(score=SCORE, scale=None, **analysis):
    ids = [f"p{i:03d}" for i in range(len(score))]
    return tiny(
        [(name, 0, 800) for name in ids],
        [(name, 0, own) for name, own in zip(ids, score, strict=True)],
        [(name, 50, "general") for name in np.array(ids)[EVENT]],
        scale={"max": 4} | (scale or {}),
        rules=["first"],
        **analysis,
    )


def with_rows(frames, name, rows):
    frames[name] = pd.concat([frames[name], pd.DataFrame(rows, columns=frames[name].columns)])


@pytest.fixture(scope="module")
def tables():
    return judged(*study())


def test_norms_by_hand(tables):
    norms = tables["norms"]
    assert norms["percentile"].tolist() == [12.5, 31.25, 50, 68.75, 87.5]
    assert norms["rate"].to_numpy() == pytest.approx(EVENTS / PEOPLE)
    assert norms["risk_ratio"].to_numpy() == pytest.approx([0.2, 0.5, 1, 1.5, 1.8])


def test_the_norms_intervals_match_the_delta_method(tables):
    fit = sm.Logit(EVENT * 1.0, sm.add_constant(SCORE)).fit(disp=0, cov_type="HC0")

    def log_ratio(beta):
        return np.log((1 + np.exp(-beta[0] - 2 * beta[1])) / (1 + np.exp(-beta[0] - 4 * beta[1])))

    slope = np.array(
        [log_ratio(fit.params + h) - log_ratio(fit.params - h) for h in np.eye(2) / 1e5]
    )
    se = np.sqrt(slope @ fit.cov_params() @ slope) * 1e5 / 2
    top = tables["norms"].iloc[-1]
    assert top["risk_ratio_high"] == pytest.approx(1.8 * np.exp(Z95 * se))
    assert [top["rate_low"], top["rate_high"]] == pytest.approx(
        fit.get_prediction([[1, 4]]).conf_int()[0]
    )


def test_the_customary_figures_by_hand(tables):
    wins = np.sign(SCORE[EVENT][:, None] - SCORE[~EVENT]).mean()
    assert figure(tables, "fixed_auc")["value"] == pytest.approx((1 + wins) / 2)
    assert figure(tables, "fixed_odds_ratio")["value"] == pytest.approx(3)


@pytest.mark.parametrize(
    ("thresholds", "expected"),
    [
        ({}, "II II III IV V"),
        ({"lowest": 0.11}, "I II III IV V"),
        ({"odds_ratio": 3.1, "highest": 0.95}, "II III III III IV"),
        ({"lowest": 0.6}, "I I I IV V"),
    ],
)
def test_levels_by_hand(thresholds, expected):
    found = judged(*study(outcome_levels={"any": thresholds}))
    assert found["norms"]["level"].tolist() == expected.split()
    assert ("median score falls in level I" in notes(found)) == (expected.count("I I I") == 1)


def test_the_level_table_by_hand(tables):
    table = tables["levels"].set_index("level")
    assert table["people"].tolist() == [0, 300, 200, 100, 200]
    assert table["events"].tolist() == [0, 45, 100, 75, 180]
    assert table.loc["II", ["lowest_score", "highest_score", "rate"]].tolist() == [0, 1, 0.15]
    assert table.loc["I", ["lowest_score", "rate"]].isna().all()
    last = tables["incidence"].groupby("level")["reoffended"].last()
    assert last.to_numpy() == pytest.approx([0.15, 0.5, 0.75, 0.9])


def test_a_fractional_scale_has_its_level_bounds_to_the_last_digit():
    table = judged(*study(SCORE + 0.5, {"max": 100}))["levels"].set_index("level")
    # Level III is 2.5 ± log(1.44) / log(3), which is 2.17 to 2.83.
    assert table.loc["III", ["lowest_score", "highest_score"]].tolist() == [2.2, 2.8]


def test_moves_ignore_scores_after_a_reoffence():
    settings, frames = study()
    later = [("p000", 40, 2), ("p000", 60, 4), ("p150", 40, 4), ("p150", 60, 1), ("p799", 9, 2)]
    with_rows(frames, "assessments", later)
    moves = judged(settings, frames)["level_moves"]
    assert moves[["from_level", "to_level", "people"]].to_numpy().tolist() == [
        ["II", "II", 1],
        ["II", "III", 1],
        ["V", "III", 1],
    ]


def test_someone_with_several_episodes_counts_once(tables):
    settings, frames = study()
    starts = range(2000, 30_000, 2000)
    with_rows(frames, "people", [("p000", day, day + 800) for day in starts])
    with_rows(frames, "assessments", [("p000", day + gap, 4) for day in starts for gap in (0, 9)])
    found = judged(settings, frames)
    for name in ("norms", "levels", "cutoffs", "incidence"):
        pd.testing.assert_frame_equal(found[name], tables[name])
    assert found["level_moves"]["people"].tolist() == [1]
    assert found["accuracy_summary"]["people"].item() == 800


def test_a_cutoff_by_hand(tables):
    row = tables["cutoffs"].set_index("cutoff").loc[4]
    expected = {"share_above": 0.25, "rate_above": 0.9, "rate_below": 220 / 600, "base_rate": 0.5}
    expected |= {"sensitivity": 0.45, "specificity": 0.95, "events_below": 220}
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    rarer = tables["cutoffs_by_base_rate"].set_index(["cutoff", "base_rate"]).loc[4, 0.1]
    assert rarer["rate_above"] == pytest.approx(45 / (45 + 45))
    benefit = tables["net_benefit"].set_index(["cutoff", "cost_of_a_miss"]).loc[4, 5]
    assert benefit["net_benefit"] == pytest.approx((180 - 20 / 5) / 800)
    assert benefit["restrict_everyone"] == pytest.approx((400 - 400 / 5) / 800)


def test_discharging_low_scorers_early_changes_no_figure(tables):
    settings, frames = study()
    frames["people"].loc[0:199:2, "end"] = 20
    found = judged(settings, frames)
    assert found["norms"]["rate"].to_numpy() == pytest.approx(EVENTS / PEOPLE)
    after, before = (
        t["cutoffs"].set_index("cutoff").loc[2:4, :"specificity"] for t in (found, tables)
    )
    pd.testing.assert_frame_equal(after, before)
    assert figure(found, "fixed_auc")["value"] == pytest.approx(
        figure(tables, "fixed_auc")["value"]
    )


def test_a_protective_scale_mirrors_a_risk_scale(tables):
    found = judged(*study(4 - SCORE, {"higher_is_riskier": False}))
    assert found["norms"]["level"].tolist() == tables["norms"]["level"].tolist()[::-1]
    mirrored = found["cutoffs"].assign(cutoff=lambda table: 4 - table["cutoff"])
    pd.testing.assert_frame_equal(mirrored, tables["cutoffs"])
    for metric in ("auc", "brier", "fixed_auc"):
        assert figure(found, metric)["value"] == pytest.approx(figure(tables, metric)["value"])
    assert figure(found, "fixed_odds_ratio")["value"] == pytest.approx(1 / 3)


def test_a_scale_that_runs_the_wrong_way_gets_no_levels():
    found = judged(*study(4 - SCORE))
    assert "levels" not in found
    assert "check higher_is_riskier" in notes(found)
    assert figure(found, "fixed_auc")["high"] < 0.5


def published(tmp_path, text, days=365):
    (tmp_path / "norms.csv").write_text("score,rate\n" + text.replace(" ", "\n"))
    settings, frames = study()
    given = {"scale": "stable", "outcome": "any", "path": str(tmp_path / "norms.csv")}
    return judged(settings | {"norms": [given | {"horizon_days": days}]}, frames)


def test_published_norms_by_hand(tmp_path):
    # Half the true odds, for scores 1 to 3 alone.
    found = published(tmp_path, f"1,{1 / 7} 2,{1 / 3} 3,60%")
    row, ratio = found["published_norms"].iloc[0], (100 / 7 + 200 / 3 + 60) / 200
    assert (row["people"], row["events"], row["covers_all_scores"]) == (400, 200, False)
    assert [row["eo"], row["eo_high"]] == pytest.approx([ratio, ratio * np.exp(Z95 / 200**0.5)])
    assert row["slope"] == pytest.approx(1)
    assert found["published_bands"]["observed"].to_numpy() == pytest.approx([0.5])


def test_a_score_between_published_lines_is_interpolated(tmp_path):
    bands = published(tmp_path, "0,0.1 4,0.9")["published_bands"]
    assert bands["expected"].to_numpy() == pytest.approx([(20 + 30) / 300, 0.5, (70 + 180) / 300])
    assert bands["observed"].to_numpy() == pytest.approx([0.15, 0.5, 0.85])


@pytest.mark.parametrize(
    ("text", "days", "why"),
    [("10,0.1 20,0.2", 365, "not the ones in these data"), ("0,0.1 4,0.9", 1826, "too few people")],
)
def test_published_norms_that_do_not_apply_leave_a_note(tmp_path, text, days, why):
    found = published(tmp_path, text, days)
    assert "published_norms" not in found
    assert why in notes(found)
