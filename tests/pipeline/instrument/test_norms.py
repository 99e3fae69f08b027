"""Norms and cut-offs, on a cohort whose odds treble with each point."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import reassess
from reassess.stats.inference import Z95
from reassess_reports.disclosure import share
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
        details=True,
        **analysis,
    )


def bands(tables):
    return tables["score_bands"].query("horizon_days == 365")


def with_rows(frames, name, rows):
    frames[name] = pd.concat([frames[name], pd.DataFrame(rows, columns=frames[name].columns)])


@pytest.fixture(scope="module")
def tables():
    return judged(*study())


def test_norms_by_hand(tables):
    norms = bands(tables)
    assert tables["norms"]["percentile"].tolist() == [12.5, 31.25, 50, 68.75, 87.5]
    assert norms["rate"].to_numpy() == pytest.approx(EVENTS / PEOPLE)
    assert norms["risk_ratio"].to_numpy() == pytest.approx([0.2, 0.5, 1, 1.5, 1.8])


def test_the_interval_of_a_risk_ratio_matches_statsmodels(tables):
    expected = confint_proportions_2indep(180, 200, 100, 200, method="log", compare="ratio")
    top = bands(tables).iloc[-1]
    assert [top["risk_ratio_low"], top["risk_ratio_high"]] == pytest.approx(expected)


def test_a_band_ends_on_the_grid_and_never_on_one_persons_score():
    found = bands(judged(*study(SCORE * 20 + 3.21, {"max": 100})))
    assert found["people"].tolist() == PEOPLE.tolist()
    assert found["rate"].tolist() == pytest.approx(EVENTS / PEOPLE)
    assert {*found["from_score"]} <= {*range(0, 101, 5)}


def test_neighbouring_cutoffs_give_away_no_few_people_between_them():
    score = np.where(np.arange(800) < 3, 2.5, SCORE)
    settings, frames = study(score, {"cutoff": 2.5})
    results = reassess.analyse(settings, only="accuracy", **frames)
    shared = share(results.study, results.tables)
    for name in ("net_benefit", "cutoffs_by_base_rate"):
        assert {2.5, 3} <= {*results.tables[name]["cutoff"]}
        assert {2.5, 3} & {*shared[name]["cutoff"]} == {2.5}


def test_specialist_tables_are_made_only_if_asked_for():
    settings, frames = study()
    del settings["analysis"]["details"]
    assert {"cutoffs", "net_benefit", "cutoffs_by_base_rate"} & {*judged(settings, frames)} == {
        "cutoffs"
    }


def test_someone_with_several_episodes_counts_once(tables):
    settings, frames = study()
    starts = range(2000, 30_000, 2000)
    with_rows(frames, "people", [("p000", day, day + 800) for day in starts])
    with_rows(frames, "assessments", [("p000", day + gap, 4) for day in starts for gap in (0, 9)])
    found = judged(settings, frames)
    for name in ("norms", "score_bands", "cutoffs"):
        pd.testing.assert_frame_equal(found[name], tables[name])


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
    assert bands(found)["rate"].tolist() == pytest.approx(EVENTS / PEOPLE)
    after, before = (
        t["cutoffs"].set_index("cutoff").loc[2:4, :"specificity"] for t in (found, tables)
    )
    pd.testing.assert_frame_equal(after, before)


def test_a_protective_scale_mirrors_a_risk_scale(tables):
    found = judged(*study(4 - SCORE, {"higher_is_riskier": False}))
    assert bands(found)["rate"].tolist() == pytest.approx(bands(tables)["rate"].tolist())
    assert bands(found)["from_score"].tolist() == [4, 3, 2, 1, 0]
    mirrored = found["cutoffs"].assign(cutoff=lambda table: 4 - table["cutoff"])
    pd.testing.assert_frame_equal(mirrored, tables["cutoffs"])
    for metric in ("auc", "brier"):
        assert figure(found, metric)["value"] == pytest.approx(figure(tables, metric)["value"])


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
    assert bands(found)["eo"].dropna().tolist() == pytest.approx([4 / 7, 2 / 3, 0.8])


def test_a_score_between_published_lines_is_interpolated(tmp_path):
    found = bands(published(tmp_path, "0,0.1 4,0.9"))
    assert found["expected"].to_numpy() == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9])


@pytest.mark.parametrize(
    ("text", "days", "why"),
    [("10,0.1 20,0.2", 365, "not the ones in these data"), ("0,0.1 4,0.9", 1826, "too few people")],
)
def test_published_norms_that_do_not_apply_leave_a_note(tmp_path, text, days, why):
    found = published(tmp_path, text, days)
    assert "published_norms" not in found
    assert why in notes(found)
