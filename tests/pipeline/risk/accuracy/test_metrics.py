from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from reassess.person_time.landmarks import observe
from reassess.stats import accuracy
from reassess.stats.inference import Z95
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, marks, statsmodels_fit

pytestmark = NO_WARNINGS


def known(events, person=None):
    return observe(marks(np.where(events, 1, 9), events, person=person), 5)


def sample(rng, people=400, censoring=0.5):
    """A score, and outcomes at two overlapping landmarks for each person."""
    score = rng.normal(size=people)
    event, lost = (np.ceil(rng.exponential(365 / r, people)) for r in (0.3 * 2**score, censoring))
    time = np.minimum(event, lost).astype(int)
    person, number = np.nonzero(time[:, None] > [0, 90])
    rows = marks(time[person] - 90 * number, (event <= lost)[person], 0, number, person)
    return score[person], observe(rows, 365)


def test_the_calibration_slope_and_its_clustered_interval_match_statsmodels():
    score, seen = sample(np.random.default_rng(0))
    x = np.vstack([np.ones(len(score)), score])
    expected = statsmodels_fit(x, seen.event, seen.weight, seen.person)
    slope = accuracy.calibration_slope(special.expit(score), seen)
    assert [slope.value, slope.low, slope.high] == pytest.approx(
        [expected.params[1], *expected.conf_int()[1]], rel=1e-5
    )


@pytest.mark.parametrize(
    ("risk", "person"),
    [
        (np.full(60, 0.1), None),
        (np.linspace(0.1, 0.9, 60), None),
        (0.1 + np.arange(60) % 7 / 10, np.arange(60) // 3),
    ],
    ids=["constant", "separation", "too few people"],
)
def test_a_slope_that_the_data_cannot_support_is_unknown(risk, person):
    assert np.isnan(accuracy.calibration_slope(risk, known(np.arange(60) >= 30, person)).value)


def test_the_brier_parts_by_hand():
    # The middle two are out of order, so the best rising forecast is 0, 1/2, 1/2, 1.
    parts = accuracy.brier_parts(np.array([0.1, 0.4, 0.6, 0.9]), known([0, 1, 0, 1]))
    expected = {"reliability": 0.185 - 0.125, "resolution": 0.25 - 0.125, "uncertainty": 0.25}
    assert parts == pytest.approx(expected)


def test_expected_over_observed_has_the_poisson_interval():
    found = accuracy.expected_over_observed(np.full(100, 0.2), known(np.arange(100) < 25))
    assert [found.value, found.low, found.high] == pytest.approx(
        0.8 * np.exp(np.array([0, -Z95, Z95]) / 5)
    )


def test_repeating_a_persons_rows_narrows_no_interval():
    score, seen = sample(np.random.default_rng(0))
    risk, twice = special.expit(score), np.repeat(np.arange(len(score)), 2)

    def intervals(risk, seen):
        found = [accuracy.auc(risk, seen).interval(), accuracy.brier(risk, seen).interval()]
        found += [
            accuracy.expected_over_observed(risk, seen),
            accuracy.calibration_slope(risk, seen),
        ]
        return [(own.low, own.high) for own in found]

    np.testing.assert_allclose(intervals(risk[twice], seen.where(twice)), intervals(risk, seen))


def test_without_events_there_is_no_figure():
    risk, seen = np.linspace(0.1, 0.5, 30), known([0] * 30)
    assert np.isnan(accuracy.auc(risk, seen).share_interval().value)
    assert np.isnan(accuracy.expected_over_observed(risk, seen).value)
    assert np.isnan(accuracy.calibration_slope(risk, seen).value)


def _metrics(score, seen):
    risk = special.expit(0.8 * score - 1)
    auc, brier = accuracy.auc(risk, seen), accuracy.brier(risk, seen)
    rival = accuracy.auc(risk.round(1), seen)
    rate = accuracy.weighted_mean(seen.event, seen)
    return [auc, brier, accuracy.skill(brier, seen), auc - rival, rate, rate.log()]


def test_influence_is_the_derivative_in_a_persons_weight():
    score, seen = sample(np.random.default_rng(0))
    for person in range(20):
        up, down = (
            _metrics(score, replace(seen, weight=seen.weight * (1 + by * (seen.person == person))))
            for by in (1e-4, -1e-4)
        )
        slopes = [(a - b).value / 2e-4 for a, b in zip(up, down, strict=True)]
        assert [m.influence[person] for m in _metrics(score, seen)] == pytest.approx(
            slopes, abs=1e-9
        )


def test_standard_errors_match_the_spread_over_samples():
    rng, samples = np.random.default_rng(0), 500
    found = np.array([[(m.value, m.se) for m in _metrics(*sample(rng))] for _ in range(samples)])
    ratio = found[:, :, 1].mean(axis=0) / found[:, :, 0].std(axis=0, ddof=1)
    assert ratio == pytest.approx(1, abs=3.5 / np.sqrt(2 * samples))


ROWS = st.lists(
    st.tuples(st.integers(0, 5), st.booleans(), st.integers(1, 4), st.integers(0, 2)), max_size=30
).map(lambda rows: np.array([(1, True, 1, 0), (2, False, 1, 0), *rows]).T)


@given(ROWS)
def test_auc_is_the_share_of_pairs_in_order(rows):
    tier, event, weight, among = rows
    pairs = np.outer(weight * event, weight * (1 - event)) * (among[:, None] == among)
    expected = np.average((np.sign(tier[:, None] - tier) + 1) / 2, weights=pairs)
    seen = replace(known(event), weight=weight * 1.0)
    assert accuracy.auc(tier / 5, seen, among).value == pytest.approx(expected)


@given(ROWS)
def test_the_brier_parts_are_never_negative_and_add_up(rows):
    tier, event, weight, _ = rows
    parts = accuracy.brier_parts(tier / 5, replace(known(event), weight=weight * 1.0))
    assert min(parts.values()) > -1e-12
    assert parts["reliability"] - parts["resolution"] + parts["uncertainty"] == pytest.approx(
        np.average((event - tier / 5) ** 2, weights=weight)
    )


@given(ROWS, st.integers(1, 3))
def test_every_band_has_enough_of_both_outcomes(rows, least):
    tier, event = rows[:2]
    lowest = accuracy.bands(tier * 1.0, known(event), least, most=4)
    band = np.searchsorted(lowest, tier, "right") - 1
    fewest = min(np.bincount(band, side).min() for side in (event, 1 - event))
    assert len(lowest) == 1 or (len(lowest) <= 4 and fewest >= least)
