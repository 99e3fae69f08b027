"""Learnt priors, constraints and borrowing, each against something independent."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize

from reassess.stats.shrinkage import constrained, learnt_precision
from reassess.stats.splines import nonlinear_basis, slope_bounds
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS
from validation.risk import trained
from validation.small_agencies import agencies, small_agencies

pytestmark = NO_WARNINGS


@pytest.mark.parametrize("seed", range(5))
def test_the_constrained_mode_matches_a_general_optimiser(seed):
    rng = np.random.default_rng(seed)
    root, rows, coef = rng.normal(size=(9, 5)), rng.normal(size=(3, 5)), rng.normal(size=5)
    expected = optimize.minimize(
        lambda beta: np.sum((root @ (beta - coef)) ** 2),
        np.zeros(5),
        constraints={"type": "ineq", "fun": lambda beta: rows @ beta},
        tol=1e-12,
    ).x
    assert constrained(coef, root.T @ root, rows) == pytest.approx(expected, abs=1e-5)


def test_a_splines_slope_bounds_are_its_bernstein_coefficients():
    knots, t = [1.0, 4, 6, 13], 0.3
    bounds = np.reshape(slope_bounds(knots, 1), (3, -1))
    at = np.array(knots[:-1]) + t * np.diff(knots)
    slope = (nonlinear_basis(at + 1e-6, knots, 1) - nonlinear_basis(at - 1e-6, knots, 1)) / 2e-6
    assert [(1 - t) ** 2, 2 * t * (1 - t), t**2] @ bounds == pytest.approx(slope, abs=1e-6)


def test_noise_is_drawn_in_and_one_strong_effect_among_it_is_not():
    estimates, each = np.append(np.random.default_rng(0).normal(0, 0.1, 20), [1.0]), np.ones(21)
    precision = learnt_precision(100 * np.eye(21), 100 * estimates, 4 * each, each > 0)
    kept = 100 / (100 + precision)
    assert kept[:-1].max() < 0.6
    assert kept[-1] > 0.95


def test_held_out_people_do_not_reach_a_fit_through_the_wider_outcome():
    cohort, _ = next(agencies("usual", 600, 1))
    training = trained(cohort, "sexual")
    own, wider = training.sample.marks.person % 2 == 0, training._seen_of_wider
    before = training.fit(own).coef
    for changed, moves in ((~own, False), (own, True)):
        other = replace(training)
        hidden = changed & (training.x[3] > 0)
        vars(other)["_seen_of_wider"] = replace(wider, events=wider.events * ~hidden)
        assert np.allclose(other.fit(own).coef, before) != moves


def test_a_small_run_of_the_validation():
    table = small_agencies(4, ["no signal", "strong"], [600]).set_index(["world", "outcome"])
    assert (table["twofold"] < 0.2).all()
    assert not table["above_wider"].any()
    assert table.loc["no signal", "ranks"]["any"] < 0.5
    assert table.loc["no signal", "spread"]["any"] < 1.5
    assert (table.loc["strong", ["ranks", "riskiest"]] > 0.8).all(axis=None)
