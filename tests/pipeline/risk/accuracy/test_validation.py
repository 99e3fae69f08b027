"""Small runs of validation/accuracy.py. Bounds are 3.5 Monte Carlo errors, or binomial."""

import pytest
from scipy import stats

from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS
from validation import accuracy

COHORTS = 12
# The studies share their cohorts, which one process then simulates once.
pytestmark = [NO_WARNINGS, pytest.mark.xdist_group("accuracy-validation")]


def fewest(chance):
    return stats.binom.ppf(0.001, COHORTS, chance) / COHORTS


def test_no_signal_gives_an_auc_near_a_half():
    row = accuracy.no_signal(COHORTS).set_index("figure").loc["AUC"]
    assert row["mean"] == pytest.approx(0.5, abs=3.5 * row["mc_error"])


def test_a_planted_group_is_found_and_like_groups_are_not():
    assert accuracy.group_line(accuracy.PLANTED, COHORTS)["south_flagged"] >= fewest(0.8)
    alike = accuracy.group_line(accuracy.PLAIN, COHORTS)
    assert 1 - alike["any_flagged"] >= fewest(0.95)
