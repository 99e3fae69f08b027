"""Groups against each other."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.rates import test_poisson_2indep as poisson_test

import reassess
from reassess.stats.accuracy import calibration
from reassess.stats.ipcw import Observed
from reassess.stats.rate_ratio import compare_groups
from reassess_reports.disclosure import share
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, agency

pytestmark = NO_WARNINGS


def rows(*cells):
    """Each cell is (group, stratum, events, people), and each person has one unit of time."""
    lines = [(g, s, i < events) for g, s, events, people in cells for i in range(people)]
    group, stratum, event = np.transpose(lines)
    return group, stratum, event > 0, np.ones(len(lines)), np.arange(len(lines))


def test_one_stratum_gives_the_plain_ratio_and_the_score_test_of_statsmodels():
    gap = compare_groups(*rows((0, 0, 30, 200), (1, 0, 30, 100)))[1]
    assert gap.ratio.value == pytest.approx(2)
    for end in (gap.ratio.low, gap.ratio.high):
        assert poisson_test(30, 100, 30, 200, end, "score").pvalue == pytest.approx(0.05)
    assert gap.p == pytest.approx(poisson_test(30, 100, 30, 200, method="score").pvalue)


def test_strata_take_out_a_difference_in_risk_as_poisson_regression_does():
    # The two estimators are equal only where the ratio is the same in every stratum.
    cells = [(0, 0, 40, 400), (1, 0, 15, 100), (0, 1, 30, 100), (1, 1, 180, 400)]
    group, stratum, events, people = np.transpose(cells)
    x = np.c_[np.ones(4), group, stratum]
    fit = sm.GLM(events, x, sm.families.Poisson(), exposure=people).fit(method="newton")
    ratio = compare_groups(*rows(*cells))[1].ratio
    assert ratio.value == pytest.approx(np.exp(fit.params[1]))
    assert ratio.log_se == pytest.approx(fit.bse[1], rel=0.02)


@pytest.mark.parametrize("events", range(16))
def test_the_interval_holds_one_unless_the_test_is_clear(events):
    gap = compare_groups(*rows((0, 0, 64, 1000), (1, 0, events, 100)))[1]
    assert (gap.ratio.low < 1 < gap.ratio.high) == (gap.p > 0.05)


def test_a_small_group_is_not_called_different_where_events_stay_with_a_few_people():
    rng, person, alarms = np.random.default_rng(0), np.repeat(np.arange(1000), 8), 0
    for _ in range(200):
        event, group = (rng.random(1000) < 0.03)[person], person < 100
        gaps = compare_groups(group, 0 * person, event, np.ones(8000), person, recurs=True)
        alarms += any(gap.p < 0.05 for gap in gaps.values())
    assert alarms <= stats.binom.ppf(0.999, 200, 0.05)


@pytest.mark.parametrize("people", [1, 3, 30])
def test_people_who_are_few_or_all_alike_give_no_interval(people):
    event = np.tile([True, False], people)
    person = np.repeat(np.arange(people), 2)
    seen = Observed(event, np.ones(len(event)), np.ones_like(event), person)
    line = calibration(np.full(len(event), 0.3), seen)
    assert line["observed"] == 0.5
    assert np.isnan([line["observed_low"], line["eo_high"]]).all()


def test_groups_that_share_no_stratum_are_not_compared():
    assert compare_groups(*rows((0, 0, 50, 200), (1, 1, 90, 200))) == {}


def test_a_group_that_should_have_had_events_and_had_none_is_found():
    gap = compare_groups(*rows((0, 0, 100, 500), (1, 0, 0, 100)))[1]
    assert gap.p < 0.001
    assert gap.ratio.high < 1


@pytest.mark.parametrize("groups", [2, 6])
def test_false_alarms_are_one_in_twenty_even_where_the_same_people_come_back(groups):
    rng, person, alarms = np.random.default_rng(0), np.repeat(np.arange(400), 6), 0
    for _ in range(400):
        group, chance = rng.integers(groups, size=400)[person], rng.beta(0.3, 1.5, 400)[person]
        gaps = compare_groups(group, person % 3, rng.random(2400) < chance, np.ones(2400), person)
        alarms += min(gap.p for gap in gaps.values()) < 0.05
    assert stats.binom.ppf(0.001, 400, 0.05) <= alarms <= stats.binom.ppf(0.999, 400, 0.05)


def test_shares_at_each_level_and_what_is_shared_of_a_small_group():
    settings, frames = agency(2000, groups=["region", "side"], shareable=["region", "side"])
    people, scored = frames["people"], frames["assessments"]
    people["side"] = np.where(people.index < 35, "few", "most")
    south = scored["person_id"].isin(people.query("region == 'South'")["person_id"])
    scored["total"] = (scored["total"] + 6 * south).clip(upper=26)
    results = reassess.analyse(settings, only="accuracy", **frames)
    shares = results.tables["risk_group_levels"].pivot(
        index="group", columns="level", values="share"
    )
    assert shares.sum(axis=1).to_numpy() == pytest.approx(1)
    assert shares.loc["South", "IV"] > shares.loc["North", "IV"]
    exact = results.tables["risk_groups"].set_index("group")
    assert exact.loc["South", "rate_ratio_high"] < 1
    # The large side's ratio would tell how many of the small side reoffended.
    assert exact.loc["most", "fewest_events"] < 13
    shared = share(results.study, results.tables)["risk_groups"].set_index("group")["rate_ratio"]
    assert shared[["few", "most"]].isna().all()
    assert shared["South"] == pytest.approx(exact.loc["South", "rate_ratio"], abs=0.05)
