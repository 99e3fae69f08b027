"""Random effects against R's metafor, and the pooled ratio against simulated truth."""

import numpy as np
import pandas as pd
import pytest

from reassess.stats.inference import fieller_interval
from reassess.stats.meta_analysis import (
    mean_difference_in_fit,
    random_effects,
    random_effects_ratio,
)
from support import REFERENCE

STUDIES = pd.read_csv(REFERENCE / "pooling_studies.csv")
EXPECTED = pd.read_csv(REFERENCE / "pooling_expected.csv", index_col="case")


def plain(effect, se):
    return random_effects(effect, se)


def over_exactly_two(effect, se):
    return random_effects_ratio(2 * effect, 2 * se, 2 + 0 * se, 0 * se, 10)


@pytest.mark.parametrize("method", [plain, over_exactly_two])
@pytest.mark.parametrize("case", EXPECTED.index)
def test_against_metafor(case, method):
    own, r = STUDIES[STUDIES["case"] == case], EXPECTED.loc[case]
    fit = method(own["effect"].to_numpy(), own["se"].to_numpy())
    found = [fit.mean.value, fit.mean.low, fit.mean.high, fit.tau, fit.i2, fit.weights[0]]
    ends = [min(r.knha_low, r.normal_low), max(r.knha_high, r.normal_high)]
    assert found == pytest.approx([r.value, *ends, r.tau, r.i2, r.first_weight], abs=1e-5)
    new = [r.new_low, r.new_high] if len(own) > 2 else [np.nan] * 2
    assert [fit.prediction.low, fit.prediction.high] == pytest.approx(new, abs=1e-5, nan_ok=True)


@pytest.mark.filterwarnings("error")
def test_four_equal_studies_are_one_with_half_the_errors():
    fit = random_effects_ratio(*(np.full(4, x) for x in (0.05, 0.04, 0.5, 0.2)), 10)
    one = fieller_interval(0.05, 0.02, 0.5, 0.1)
    assert [fit.mean.value, fit.mean.low, fit.mean.high] == pytest.approx([0.1, one.low, one.high])
    assert fit.i2 == fit.tau == 0


def test_slopes_that_are_too_weak_even_together_give_no_ratio():
    assert random_effects_ratio(*(np.full(4, x) for x in (0.05, 0.04, 0.3, 0.2)), 10) is None


def test_weak_slopes_bias_the_mean_of_ratios_but_not_the_ratio_of_means():
    """Alone, half the studies have an F of under 10, and would give no ratio."""
    rng, truth, ours, naive = np.random.default_rng(0), 0.3, [], []
    a_se, b_se = np.full(12, 0.03), np.full(12, 0.1)
    for _ in range(300):
        a, b = rng.normal(truth * 0.32, a_se), rng.normal(0.32, b_se)
        ours.append(random_effects_ratio(a, a_se, b, b_se, 10).mean)
        if (kept := b > np.sqrt(10) * b_se).sum() > 1:
            se = np.hypot(a_se, a / b * b_se) / b
            naive.append(random_effects((a / b)[kept], se[kept]).mean.value)
    values = pd.Series([mean.value for mean in ours])
    assert values.mean() == pytest.approx(truth, abs=3 * values.sem())
    assert 0.92 < np.mean([mean.low < truth < mean.high for mean in ours]) < 0.99
    assert np.mean(naive) < 0.85 * truth


def test_a_small_lead_in_fit_is_not_clear_for_being_the_same_in_a_few_studies():
    assert mean_difference_in_fit(np.full(4, 1.0)).low == pytest.approx(1 - 1.959964)
    assert mean_difference_in_fit(np.full(16, 1.0)).low > 0
