"""The Poisson fit, the delay distribution and the sag, each against something independent."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from reassess.stats.glm import POISSON, fit_glm
from reassess.stats.reporting_delay import fit_sag, truncated_distribution
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS

pytestmark = NO_WARNINGS


def counts(rows):
    rng = np.random.default_rng(0)
    person, exposure = np.arange(rows) // 4, rng.uniform(10, 365, rows)
    x = np.vstack([np.ones(rows), rng.normal(0, 50, rows), rng.random(rows) < 0.3])
    frailty = rng.gamma(1, 1, rows)[person]
    return x, rng.poisson(exposure * frailty * np.exp([-7, 0.01, 0.5] @ x)) * 1.0, exposure, person


@pytest.mark.parametrize("rows", [800, 40_000])
def test_the_poisson_fit_and_its_sandwich_match_statsmodels(rows):
    x, events, exposure, person = counts(rows)
    expected = sm.GLM(events, x.T, sm.families.Poisson(), exposure=exposure).fit(
        tol=1e-12, cov_type="cluster", cov_kwds={"groups": person, "use_correction": False}
    )
    found = fit_glm(POISSON, x, events, exposure, np.zeros((3, 3)))
    assert found.coef == pytest.approx(expected.params, rel=1e-5)
    assert found.sandwich(x, events, exposure, person) == pytest.approx(expected.cov_params(), 1e-4)


def test_a_penalised_fit_is_the_mode_of_the_posterior():
    x, events, exposure, _ = counts(800)
    penalty = np.array([[0, 0, 0], [0, 1e5, 200], [0, 200, 30]])

    def cost(beta):
        return (
            beta @ penalty @ beta / 2
            - stats.poisson.logpmf(events, exposure * np.exp(beta @ x)).sum()
        )

    mode = optimize.minimize(cost, [-7, 0.01, 0.5], method="Nelder-Mead", tol=1e-9).x
    assert fit_glm(POISSON, x, events, exposure, penalty).coef == pytest.approx(mode, rel=1e-4)


def test_the_truncated_distribution_by_hand():
    # Of 20 old events, 10 took two days. The 20 that took less, with 10 young ones, split evenly.
    delay = np.repeat([0, 1, 2, 0, 1], [5, 5, 10, 5, 5])
    share, variance = truncated_distribution(delay, np.repeat([9, 1], [20, 10]))
    assert share == pytest.approx([0.25, 0.5, 1])
    assert variance == pytest.approx([0.1, 0.05, 0])


def test_the_truncated_distribution_finds_the_truth_where_plain_shares_do_not():
    rng = np.random.default_rng(0)
    delay, age = rng.geometric(1 / 180, 8000) - 1, rng.integers(0, 1100, 8000)
    share, variance = truncated_distribution(delay[delay <= age], age[delay <= age])
    for day in (30, 180, 365):
        true, error = stats.geom.cdf(day + 1, 1 / 180), 3.5 * variance[day] ** 0.5
        assert share[day] == pytest.approx(true, rel=error)
    assert np.mean(delay[delay <= age] <= 180) > stats.geom.cdf(181, 1 / 180) + 0.05


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=80))
def test_the_truncated_distribution_rises_to_one(rows):
    delay, spare = np.array(rows).T
    share, variance = truncated_distribution(delay, delay + spare)
    assert (np.diff(share, prepend=0) >= 0).all()
    assert share[-1] == 1
    assert (variance >= 0).all()


def sag_of(relative):
    """Events at exactly their expected numbers, in two bands of time with different rates."""
    edges = np.arange(0, 1500, 15.0)
    middle = edges[:-1] + 7.5
    exposure = np.vstack([np.full(len(middle), 1000), 2000 - middle])
    return fit_sag(exposure * [[0.2], [0.05]] * relative(middle), exposure, edges)


@pytest.mark.parametrize(
    "delay",
    [stats.expon(scale=150), stats.weibull_min(2.5, scale=200), stats.lognorm(0.8, scale=90)],
)
def test_the_sag_gives_the_delay(delay):
    found, days = sag_of(delay.cdf), np.array([60, 120, 240, 480])
    assert found.evidence > 1e6
    assert found.share(days) == pytest.approx(delay.cdf(days), abs=0.04)


@pytest.mark.parametrize("yearly_fall", [0, 0.05, -0.05])
def test_a_steady_trend_is_no_sag(yearly_fall):
    assert sag_of(lambda age: np.exp(yearly_fall * age / 365)).evidence < 1
