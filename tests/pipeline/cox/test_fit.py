"""One model, against R, stock lifelines, statsmodels and exact arithmetic."""

import math
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxTimeVaryingFitter
from statsmodels.duration.hazard_regression import PHReg

from reassess import TimeVaryingCox
from reassess.stats import concordance, design_matrix, risk_sets
from reassess.stats.cox_estimate import fit
from reassess.stats.errors import NotEstimableError
from reassess.stats.newton import TermLabel
from reassess.stats.partial_likelihood import Likelihood
from reassess.stats.proportional_hazards import (
    kaplan_meier_scale,
    proportional_test,
    ratio_by_period,
    scaled_schoenfeld,
)
from support import REFERENCE

ROWS = pd.read_csv(REFERENCE / "cox_rows.csv")
EXPECTED = pd.read_csv(REFERENCE / "cox_expected.csv", index_col="model")
PLAIN = ROWS[["id", "start", "stop", "event", "score", "age"]]
TIMES = ROWS["start"].to_numpy(), ROWS["stop"].to_numpy(), ROWS["event"].to_numpy(bool)


def design_of(model):
    episode, ids = pd.factorize(ROWS["id"])
    people = ROWS.groupby("id").first().loc[ids]
    cluster = people["office"].to_numpy() if model == "office" else np.arange(len(ids))
    risk = risk_sets.RiskSets(*TIMES, ROWS["region"].to_numpy() if model == "strata" else None)
    regressors = [
        design_matrix.Regressor("score", TermLabel("score"), ROWS["score"].to_numpy(float)),
        design_matrix.Regressor("age", TermLabel("age"), people["age"].to_numpy(float), episode),
    ]
    return design_matrix.DesignMatrix(risk, episode, regressors, cluster)


def ours(frame, **options):
    return TimeVaryingCox().fit(frame, "event", id_col="id", **options)


@pytest.mark.parametrize("model", ["person", "office", "strata"])
@pytest.mark.parametrize("chunked", [False, True])
def test_against_r(model, chunked, monkeypatch):
    if chunked:  # as on a large cohort
        monkeypatch.setattr(risk_sets, "CHUNK", 1)
        monkeypatch.setattr(design_matrix, "_KEEP_CELLS", 0)
    built, expected = design_of(model), EXPECTED.loc[model]
    estimate, point = fit(built)
    zph = proportional_test(point, kaplan_meier_scale(*TIMES), {n: [n] for n in built.names})[
        "chisq"
    ].to_numpy()
    found = {
        "coef": estimate.coef,
        "se": np.sqrt(np.diag(estimate.variance)),
        "robust_se": np.sqrt(np.diag(estimate.robust_variance)),
        "loglik": estimate.loglik,
        "null_loglik": estimate.null_loglik,
        "concordance": concordance.concordance_with_influence(
            built.risk, point.log_risk(), built.episode
        ).value,
        "zph": zph[:2],
        "zph_global": zph[2],
    }
    for name, value in found.items():
        np.testing.assert_allclose(expected[name], value, rtol=1e-6, err_msg=name)


def test_the_plotted_ratios_are_rs_scaled_residuals():
    built = design_of("person")
    estimate, point = fit(built)
    periods = ratio_by_period(point, "score")
    # Schoenfeld residuals sum to zero, and this cohort's effect was made to fade.
    assert np.average(np.log(periods["hr"]), weights=periods["events"]) == pytest.approx(
        estimate.coef[0]
    )
    assert periods["hr"].iloc[0] > periods["hr"].iloc[-1]
    day = built.risk.day[built.risk.dead_at]
    scaled = scaled_schoenfeld(point, "score")
    assert scaled[day <= 20].mean() == pytest.approx(EXPECTED.loc["person", "early_beta"].iloc[0])


def test_against_stock_lifelines():
    stock = CoxTimeVaryingFitter().fit(
        PLAIN, "event", id_col="id", fit_options={"precision": 1e-12}
    )
    model = ours(PLAIN)
    assert model.log_likelihood_ == pytest.approx(stock.log_likelihood_, rel=1e-10)
    for name in (
        "params_",
        "variance_matrix_",
        "baseline_cumulative_hazard_",
        "baseline_survival_",
    ):
        np.testing.assert_allclose(
            getattr(model, name), getattr(stock, name), rtol=1e-6, err_msg=name
        )
    np.testing.assert_allclose(
        model.predict_partial_hazard(PLAIN), stock.predict_partial_hazard(PLAIN), rtol=1e-6
    )


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"penalizer": 0.1, "l1_ratio": 0.5}, {}),
        ({}, {"weights_col": "weight"}),
        ({}, {"formula": "score + np.log(age)", "robust": False}),
        ({}, {"initial_point": np.array([0.1, 0.1, 0.1]), "robust": False}),
        ({"strata": "weight"}, {"robust": False}),
    ],
)
def test_it_takes_lifelines_arguments_and_gives_its_answers(settings, options, capsys):
    rows = PLAIN.assign(weight=1 + PLAIN["id"] % 3)
    model, stock = (
        fitter(**settings).fit(rows, "event", id_col="id", **deepcopy(options))
        for fitter in (TimeVaryingCox, CoxTimeVaryingFitter)
    )
    pd.testing.assert_frame_equal(model.summary, stock.summary, rtol=1e-4)
    np.testing.assert_allclose(
        model.predict_partial_hazard(rows), stock.predict_partial_hazard(rows), rtol=1e-4
    )
    model.print_summary()
    assert "score" in capsys.readouterr().out


@pytest.mark.parametrize("options", [{}, {"formula": "score + age"}, {"initial_point": [0.1, 0]}])
def test_robust_errors_are_rs_whichever_solver_is_used(options):
    errors = ours(PLAIN, robust=True, **options).standard_errors_
    np.testing.assert_allclose(errors, EXPECTED.loc["person", "robust_se"], rtol=1e-5)


def test_fractional_times_go_to_lifelines_which_has_no_robust_errors():
    years = PLAIN.assign(start=PLAIN["start"] / 365, stop=PLAIN["stop"] / 365)
    np.testing.assert_allclose(ours(years).params_, ours(PLAIN).params_, rtol=1e-5)
    with pytest.raises(NotImplementedError, match="whole days"):
        ours(years, robust=True)


def test_against_phreg():
    peer = PHReg(
        ROWS["stop"], ROWS[["score", "age"]], ROWS["event"], ROWS["start"] + 0.5, ties="efron"
    ).fit()
    model = ours(PLAIN)
    np.testing.assert_allclose(model.params_, peer.params, rtol=1e-6)
    np.testing.assert_allclose(model.variance_matrix_, peer.cov_params(), rtol=1e-6)
    assert model.log_likelihood_ == pytest.approx(peer.llf, rel=1e-10)


def test_a_frame_can_be_stratified():
    model = ours(PLAIN.assign(region=ROWS["region"]), strata=["region"])
    np.testing.assert_allclose(
        model.standard_errors_, EXPECTED.loc["strata", "robust_se"], rtol=1e-6
    )


@pytest.mark.parametrize("strata", [["place"], ["place", "old"]])
def test_baselines_are_breslows_and_named_by_their_strata(strata):
    names = np.array(["West", "East", "Nowhere", "North"])
    rows = PLAIN.assign(place=names[ROWS["region"]], old=PLAIN["age"] > 40)
    rows.loc[rows["place"] == "East", "event"] = 0
    model = ours(rows[[*PLAIN, *strata]], strata=strata)
    rows["risk"] = model.predict_partial_hazard(rows)
    for key, own in rows.groupby(strata if len(strata) > 1 else strata[0]):
        days = own.loc[own["event"] == 1, "stop"]
        by_hand = sum(
            1 / own.loc[(own["start"] < d) & (d <= own["stop"]), "risk"].sum() for d in days
        )
        assert model.baseline_cumulative_hazard_[key].iloc[-1] == pytest.approx(by_hand)
        assert model.baseline_survival_[key].iloc[-1] == pytest.approx(np.exp(-by_hand))


@pytest.mark.parametrize(
    "name",
    [
        "check_assumptions",
        "compute_residuals",
        "compute_followup_hazard_ratios",
        "plot_covariate_groups",
    ],
)
def test_inherited_methods_that_cannot_work_say_so(name):
    with pytest.raises(NotImplementedError, match=f"{name} is not supported"):
        getattr(ours(PLAIN), name)(PLAIN, "martingale")


def test_the_other_inherited_methods_work():
    model = TimeVaryingCox().fit_right_censoring(PLAIN, "event", id_col="id")
    expected = EXPECTED.loc["person"].iloc[0]
    assert model.AIC_partial_ == pytest.approx(4 - 2 * expected["loglik"])
    assert model.log_likelihood_ratio_test().test_statistic == pytest.approx(
        2 * (expected["loglik"] - expected["null_loglik"])
    )


def test_sums_keep_their_digits_when_risks_span_sixty_orders_of_magnitude():
    rng = np.random.default_rng(0)
    start = rng.integers(0, 200, 500)
    stop, risk = start + rng.integers(1, 9, 500), 10.0 ** rng.uniform(-30, 30, 500)
    sets = risk_sets.RiskSets(start, stop, rng.random(500) < 0.4)
    inside = (start[:, None] < sets.day) & (sets.day <= stop[:, None])
    (chunk,) = sets.chunks
    totals = sets.by_time((chunk.spread @ risk)[None])[0]
    np.testing.assert_allclose(totals, [math.fsum(risk[rows]) for rows in inside.T], rtol=1e-13)
    np.testing.assert_allclose(
        chunk.cover @ sets.by_slot(1 / totals), inside @ (1 / totals), rtol=1e-13
    )


def test_a_far_off_origin_changes_nothing():
    np.testing.assert_allclose(
        ours(PLAIN.assign(age=PLAIN["age"] + 1e8)).params_, ours(PLAIN).params_, rtol=1e-7
    )


@given(st.integers(0, 10**6))
def test_concordance_counts_every_pair(seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 20, 300)
    stop, event, eta = (
        start + rng.integers(1, 20, 300),
        rng.random(300) < 0.04,
        rng.integers(0, 5, 300) / 3,
    )
    event[0] = True
    first, second = np.nonzero(
        event[:, None]
        & (start < stop[:, None])
        & (stop[:, None] <= stop)
        & ~(event & (stop == stop[:, None]))
    )
    agreeing, cluster = (np.sign(eta[first] - eta[second]) + 1) / 2, np.arange(300) // 3
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(concordance, "_BLOCK", 1 + seed % 7)
        found = concordance.concordance_with_influence(
            risk_sets.RiskSets(start, stop, event), eta + rng.normal(0, 1e-14, 300), cluster
        )
    assert found.value == pytest.approx(agreeing.mean())
    surprise = (agreeing - agreeing.mean()) / len(agreeing)
    influence = sum(np.bincount(cluster[side], surprise, 100) for side in (first, second))
    assert found.influence == pytest.approx(influence, abs=1e-12)


@given(st.integers(0, 10**6))
def test_splitting_and_shuffling_rows_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    cut = rng.integers(PLAIN["start"], PLAIN["stop"])
    halves = pd.concat([PLAIN.assign(stop=cut, event=0), PLAIN.assign(start=cut)]).query(
        "start < stop"
    )
    split, whole = ours(halves.sample(frac=1, random_state=seed)), ours(PLAIN)
    for name in ("params_", "standard_errors_", "log_likelihood_", "concordance_index_"):
        np.testing.assert_allclose(getattr(split, name), getattr(whole, name), rtol=1e-9)


def test_weights_are_the_same_as_copied_people():
    built = design_of("person")
    copies = np.random.default_rng(1).poisson(1, built.episode.max() + 1)
    copied = PLAIN.loc[PLAIN.index.repeat(copies[built.episode])]
    model = ours(copied.assign(id=copied["id"] * 100 + copied.groupby(level=0).cumcount()))
    point = Likelihood(built, model.params_.to_numpy() * built.sd, copies.astype(float))
    assert point.loglik == pytest.approx(model.log_likelihood_, rel=1e-12)
    np.testing.assert_allclose(point.gradient, 0, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"score": 0.1}, "score is constant"),
        ({"score": PLAIN["age"] * 2 + 1}, "collinearity"),
        ({"score": PLAIN["event"]}, "separation: the score"),
        ({"score": (PLAIN["event"] == 0) & (PLAIN["id"] < 9)}, "separation: the score"),
        ({"event": PLAIN["event"] * (PLAIN["event"].cumsum() < 10)}, "too few events"),
    ],
)
def test_what_cannot_be_estimated_says_why(change, reason):
    with pytest.raises(NotEstimableError, match=reason):
        ours(PLAIN.assign(**change))


@pytest.mark.parametrize(
    "change",
    [{"event": 2}, {"event": np.nan}, {"start": 0}, {"stop": PLAIN["start"]}, {"age": np.nan}],
)
def test_rows_that_lifelines_would_misread_are_refused(change):
    with pytest.raises(ValueError, match="must"):
        ours(PLAIN.assign(**change))
