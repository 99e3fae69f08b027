"""Small runs of validation/accuracy.py. Bounds are 3.5 Monte Carlo errors, or binomial."""

import pytest
from scipy import stats

from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS
from validation import accuracy

COHORTS = 8
pytestmark = NO_WARNINGS


def fewest(chance):
    return stats.binom.ppf(0.001, COHORTS, chance) / COHORTS


@pytest.mark.parametrize(
    ("world", "signal"),
    [
        ("nobody cut short", 0),
        ("graded: 45 days a point", 1),
        ("by a covariate: 2 in 3 end early", 1),
    ],
)
def test_the_auc_and_the_rate_are_near_the_truth(world, signal):
    lines = accuracy.follow_up_lines(world, COHORTS, signal)
    for error in (lines["auc"] - lines["true_auc"], lines["rate_over_true"] - 1):
        assert error.mean() == pytest.approx(0, abs=3.5 * error.sem())


def test_planted_groups_are_found_and_like_groups_are_not():
    scored, hazard, *alike = accuracy.groups(COHORTS)["called_off"]
    assert scored >= fewest(0.6)
    assert hazard >= fewest(0.9)
    assert 1 - max(alike) >= fewest(0.95)
