from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reassess.instrument.describe import describe_instrument
from reassess.sample.cohort import describe_sample
from reassess.sample.offices.comparison import compare_offices
from reassess.sample.people import describe_people
from reassess.sample.reoffending import follow_to_horizons
from reassess.stats import kaplan_meier
from support import REFERENCE, intake_of, job_of, tables_of, tiny


def reference_study(column="score", **scale):
    rows = pd.read_csv(REFERENCE / "description_people.csv")
    people = rows.assign(person_id=rows["id"], start=0, end=rows["time"])
    events = people.assign(date=rows["time"], type=rows["status"].map({1: "general", 2: "death"}))
    return tiny(
        people[["person_id", "start", "end", "age", "office"]],
        people.assign(date=0, total=rows[column])[["person_id", "date", "total"]],
        events.dropna()[["person_id", "date", "type"]],
        scale=scale,
        covariates=["age"],
        competing=["death"],
        details=True,
    )


def aucs(*study):
    tables = tables_of(describe_instrument, *study, scale="stable", outcome="any")
    return tables["first_score_auc"]["auc"].to_numpy()


def test_cumulative_reoffending_matches_survfit():
    expected = pd.read_csv(REFERENCE / "description_horizons.csv")
    found = tables_of(follow_to_horizons, *reference_study(), outcome="any")
    for column in ("horizon_days", "at_risk", "reoffended", "reoffended_low", "reoffended_high"):
        np.testing.assert_allclose(found["cumulative_reoffending"][column], expected[column], 1e-9)


def test_aucs_match_r_and_follow_the_scales_direction():
    expected = pd.read_csv(REFERENCE / "description_horizons.csv")
    np.testing.assert_allclose(aucs(*reference_study()), expected["auc"], 1e-9)
    np.testing.assert_allclose(aucs(*reference_study("marker")), expected["marker_auc"], 1e-9)
    protective = reference_study(higher_is_riskier=False)
    np.testing.assert_allclose(aucs(*protective), 1 - expected["auc"], 1e-9)


def test_adjusted_offices_match_lm_and_coxph():
    expected = pd.read_csv(REFERENCE / "description_offices.csv")
    found = tables_of(compare_offices, *reference_study())["offices"].groupby("measure")["adjusted"]
    np.testing.assert_allclose(found.get_group("first score"), expected["first_score"], 1e-6)
    np.testing.assert_allclose(found.get_group("reoffending"), expected["ratio"], 1e-6)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=30))
def test_with_no_censoring_the_variance_is_binomial(endings):
    day, is_event = np.array(endings).T
    events, ended = np.bincount(day, is_event, 6), np.bincount(day, minlength=6)
    variance = kaplan_meier.incidence_variance(events, ended, kaplan_meier.at_risk(ended))
    assert variance == pytest.approx(is_event.var() / len(day), abs=1e-12)


# Ann reoffends in both her episodes. Cy reoffends before his first score, and Di is never scored.
FOUR = tiny(
    [("ann", 0, 400), ("ann", 1000, 1400), ("bo", 0, 400), ("cy", 0, 400), ("di", 0, 400)],
    [("ann", 10, 12), ("ann", 1010, 20), ("bo", 10, 4), ("bo", 200, 2), ("cy", 60, 25)],
    [("ann", 100, "general"), ("ann", 1100, "general"), ("cy", 30, "general")],
)


def analysed(study):
    job = job_of(intake_of(*study).cohort, scale="stable", outcome="any")
    job = replace(job, earlier=follow_to_horizons(job))
    return describe_sample(job).tables["analysed"].iloc[0]


def test_people_and_episodes_are_counted_apart():
    sizes = analysed(FOUR)
    assert sizes[["people", "episodes", "reoffended", "events"]].tolist() == [2, 3, 1, 2]
    sample = tables_of(describe_people, *FOUR)["sample"].set_index(["subsample", "characteristic"])
    assert sample.loc[("everyone", "episodes"), ["people", "episodes"]].tolist() == [4, 5]
    assert sample.loc[("reoffended", "episodes"), ["people", "episodes"]].tolist() == [2, 3]
    assert sample.loc[("reoffended", "first score"), ["people", "mean"]].tolist() == [1, 12]
    assert sample.loc[("did not", "assessments"), "mean"] == 1


def test_the_unscored_count_in_the_rate_and_the_base_rate_is_that_rate():
    tables = tables_of(follow_to_horizons, *FOUR, outcome="any")
    rates = tables["cumulative_reoffending"][["horizon_days", "people", "reoffended", "at_risk"]]
    assert rates.to_numpy().tolist() == [[365, 4, 0.5, 2]]
    sizes = analysed(FOUR)
    assert sizes[["base_days", "base_rate"]].tolist() == [365, 0.5]


@pytest.mark.parametrize(
    ("end", "horizon", "reoffending", "expected"),
    [(2000, 180, 10, (180, 0.25)), (200, 365, 10, (180, 0.25)), (2000, 365, 40, (365, 1))],
)
def test_the_base_rate_is_always_a_row_of_cumulative_reoffending(
    end, horizon, reoffending, expected
):
    study = tiny(
        [(i, 0, end) for i in range(40)],
        [(i, 0, i % 20) for i in range(40)],
        [(i, 50 + i, "general") for i in range(reoffending)],
        horizon_days=horizon,
    )
    sizes = analysed(study)
    assert sizes[["base_days", "base_rate"]].tolist() == pytest.approx(expected)
    rates = tables_of(follow_to_horizons, *study, outcome="any")["cumulative_reoffending"]
    assert rates.set_index("horizon_days")["reoffended"][sizes["base_days"]] == sizes["base_rate"]
