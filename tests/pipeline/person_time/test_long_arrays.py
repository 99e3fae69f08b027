"""What is done a chunk at a time agrees with the plain form, across the chunks' edges."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reassess.arrays import CHUNK, day_key, search_unsorted, weighted_products
from reassess.person_time.steps import Breaks
from reassess.stats.concordance import concordance_with_influence
from reassess.stats.design_matrix import DesignMatrix, Regressor
from reassess.stats.newton import TermLabel
from reassess.stats.risk_sets import RiskSets

ROWS = 2 * CHUNK + 7
NUMBERS = st.one_of(st.floats(-1e6, 1e6), st.integers(-3, 3).map(lambda n: n * 1e-10))


@given(st.lists(NUMBERS, min_size=1, max_size=40), st.lists(NUMBERS, max_size=40))
def test_a_grid_finds_the_places_that_a_search_does(edges, values):
    edges, values = np.sort(edges), np.array(values + edges)
    assert [*search_unsorted(edges, values)] == [*np.searchsorted(edges, values)]


@pytest.mark.parametrize("in_order", [True, False])
def test_the_latest_break_is_the_episodes_own(in_order):
    rng = np.random.default_rng(0)
    keys = np.unique(day_key(rng.integers(1, 9_000, 20_000), rng.integers(50, size=20_000)))
    breaks = Breaks((keys >> 32).astype(np.int32), (keys % 2**32).astype(np.int32))
    episode, day = rng.integers(9_001, size=ROWS), rng.integers(50, size=ROWS)
    episode = np.sort(episode) if in_order else episode
    table = np.full((9_001, 50), -1)
    table[breaks.episode, breaks.day] = np.arange(len(breaks))
    expected = np.maximum.accumulate(table, axis=1)[episode, day]
    assert (breaks.latest(episode, day) == np.where(expected < 0, len(breaks), expected)).all()


def test_moments_and_products():
    rng = np.random.default_rng(0)
    x, weight = np.sort(rng.normal(1e6, 2, (3, ROWS))), rng.random(ROWS)
    expected = np.einsum("ir,jr,r->ij", x, x, weight)
    np.testing.assert_allclose(weighted_products(x, weight), expected, rtol=1e-10)
    rows = np.arange(ROWS)
    risk = RiskSets(rows * 0, rows % 9 + 1, rows % 50 == 0)
    design = DesignMatrix(risk, rows, [Regressor("x", TermLabel("x"), x[0])], rows)
    np.testing.assert_allclose([*design.mean, *design.sd], [x[0].mean(), x[0].std()], rtol=1e-9)


def test_concordance_counts_every_pair():
    rng = np.random.default_rng(0)
    start, eta = rng.integers(90, size=ROWS), rng.normal(size=ROWS).round(2)
    stop, event = start + rng.integers(1, 30, ROWS), rng.random(ROWS) < 0.002
    signs = [
        np.sign(eta[i] - eta[(start < stop[i]) & (stop[i] <= stop) & ~(event & (stop == stop[i]))])
        for i in np.flatnonzero(event)
    ]
    found = concordance_with_influence(RiskSets(start, stop, event), eta, np.arange(ROWS) // 3)
    assert found.value == pytest.approx((np.concatenate(signs).mean() + 1) / 2, abs=1e-12)
