"""The filter and its likelihood, against the same model written as one multivariate normal."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from reassess.arrays import YEAR
from reassess.change.measurement import drift_table
from reassess.models.measurement.drift_model import fit_drift, sem_interval
from reassess.models.measurement.sem import Measurement
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Z95
from reassess.stats.state_space import Drift, filtered, in_waves, kalman_filter
from reassess_schema.outputs.reasons import Cause
from tests.pipeline.change.helpers import NO_WARNINGS, SIGMAS, scores_of, steady

pytestmark = NO_WARNINGS
WALK = Drift(mean=8, trend=-1, between=20, drift=4, noise=3)
REVERTING = replace(WALK, drift=9, reversion=0.5)


def moments(model, day, count):
    """The mean and covariance of true scores, and the covariance of scores, person by person."""
    t = (day - day[..., :1]) / YEAR
    a, b, rate = t[..., :, None], t[..., None, :], model.reversion
    if rate:
        shared = (np.exp(-rate * abs(a - b)) - np.exp(-rate * (a + b))) / (2 * rate)
    else:
        shared = np.minimum(a, b)
    true = model.between * np.exp(-rate * (a + b)) + model.drift * shared
    noise = model.noise * np.eye(t.shape[-1]) / count[..., None]
    return model.mean + model.trend * t, true, true + noise


def drawn(model, people, waves=4, seed=1):
    rng = np.random.default_rng(seed)
    day = rng.integers(30, 400, (people, waves)).cumsum(axis=1) - 100
    count = rng.choice([1, 1, 2], day.shape)
    mean, _, covariance = moments(model, day, count)
    value = mean + (np.linalg.cholesky(covariance) @ rng.normal(size=(people, waves, 1)))[..., 0]
    return value, day, count


def dense_loglik(model, value, day, count):
    mean, _, covariance = moments(model, day, count)
    off = (value - mean)[..., None]
    distance = (off * np.linalg.solve(covariance, off)).sum()
    return -(distance + np.linalg.slogdet(2 * np.pi * covariance)[1].sum()) / 2


@pytest.mark.parametrize("model", [WALK, REVERTING, replace(WALK, drift=0)])
def test_the_filter_is_the_conditional_mean_and_gives_the_likelihood(model):
    value, day, count = drawn(model, 12, waves=5)
    lengths = np.arange(12) % 5 + 1
    expected, loglik = [], 0
    for y, d, c, length in zip(value, day, count, lengths, strict=True):
        for n in range(1, length + 1):
            mean, true, covariance = moments(model, d[:n], c[:n])
            expected.append(mean[-1] + true[-1] @ np.linalg.solve(covariance, y[:n] - mean))
        loglik += stats.multivariate_normal(mean, covariance).logpdf(y[:length])
    scores = scores_of(np.where(np.arange(5) < lengths[:, None], value, np.nan), day, count)
    assert filtered(scores, model) == pytest.approx(expected, rel=1e-10)
    innovations = kalman_filter(in_waves(scores), model)
    found = sum(stats.norm.logpdf(e, scale=np.sqrt(v)).sum() for e, v in innovations)
    assert found == pytest.approx(loglik, rel=1e-10)


@pytest.mark.parametrize("truth", [WALK, REVERTING])
def test_the_fit_is_the_maximum_of_the_dense_likelihood(truth):
    data = drawn(truth, 200)
    best = optimize.minimize(
        lambda at: -dense_loglik(Drift(*at), *data) / 200,
        astuple(truth),
        method="SLSQP",
        bounds=[(None, None)] * 2 + [(1e-6, None)] * 4,
        tol=1e-13,
    )
    found = fit_drift(scores_of(*data))
    assert dense_loglik(found, *data) == pytest.approx(-200 * best.fun, abs=1e-3)
    assert astuple(found) == pytest.approx(best.x, rel=5e-3, abs=1e-3)


def test_a_warm_start_reaches_the_same_fit():
    scores = scores_of(*drawn(REVERTING, 300))
    assert astuple(fit_drift(scores, WALK)) == pytest.approx(astuple(fit_drift(scores)), rel=1e-3)


def test_the_interval_is_as_wide_as_the_estimates_are_spread():
    cohorts = [scores_of(*drawn(REVERTING, 500, seed=seed)) for seed in range(100)]
    found = [sem_interval(scores, fit_drift(scores)) for scores in cohorts]
    spread = np.std([sem.value for sem in found], ddof=1)
    stated = np.mean([(sem.high - sem.low) / (2 * Z95) for sem in found])
    assert stated == pytest.approx(spread, rel=SIGMAS / np.sqrt(2 * 99))
    mean = np.mean([sem.value for sem in found])
    assert mean == pytest.approx(np.sqrt(REVERTING.noise), abs=SIGMAS * spread / 10)


@pytest.mark.parametrize("model", [WALK, REVERTING])
def test_the_drift_table_gives_the_sd_of_a_years_true_change(model):
    _, true, _ = moments(model, np.array([0, YEAR]), np.ones(2))
    line = drift_table(Measurement(drift=model)).iloc[0]
    assert line["drift_sd_a_year"] ** 2 == pytest.approx(true.trace() - 2 * true[0, 1])
    assert line["reversion_a_year"] == pytest.approx(1 - np.exp(-model.reversion))


@given(st.sampled_from([-1e-4, -1, 0.1, 1e5]), st.floats(-100, 100), st.integers(1, 5))
def test_the_units_of_scores_and_days_do_not_matter(times, plus, slower):
    value, day, count = drawn(REVERTING, 300)
    plain, other = (
        scores_of(value, day, count),
        scores_of(times * (value + plus), day * slower, count),
    )
    expected = np.array(astuple(sem_interval(plain, fit_drift(plain)))) * abs(times)
    assert astuple(sem_interval(other, fit_drift(other))) == pytest.approx(expected, rel=1e-3)


@given(st.lists(st.integers(0, 26), min_size=2, max_size=8), st.data())
def test_no_score_changes_an_earlier_estimate_or_another_persons(history, data):
    at = data.draw(st.integers(0, len(history) - 1))
    value = np.array([history, history], dtype=float)
    before = filtered(scores_of(value), REVERTING)
    value[1, at] += 1
    moved = filtered(scores_of(value), REVERTING) - before
    assert not moved[: len(history) + at].any()
    assert 0 < moved[len(history) + at] < 1


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.empty((0, 3)), Cause.TOO_FEW_PEOPLE),
        (steady(29, 6), Cause.TOO_FEW_PEOPLE),
        (steady(500, 1), Cause.TOO_FEW_PEOPLE),
        (steady(500, 2), Cause.UNKNOWN_ERROR),
        (np.full((50, 4), 7.1), Cause.NO_VARIATION),
        (steady(90, 1) + np.outer(np.arange(90) % 3, np.arange(4)), Cause.UNKNOWN_ERROR),
    ],
)
def test_data_that_cannot_tell_noise_from_drift_are_refused(value, cause):
    with pytest.raises(NotEstimableError) as refusal:
        fit_drift(scores_of(value))
    assert refusal.value.cause is cause


def test_two_assessments_will_do_where_gaps_vary():
    scores = scores_of(*drawn(WALK, 4000, waves=2))
    sem = sem_interval(scores, fit_drift(scores))
    assert abs(sem.value - np.sqrt(WALK.noise)) < SIGMAS * (sem.high - sem.low) / (2 * Z95)
