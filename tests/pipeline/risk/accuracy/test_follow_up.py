"""Follow-up that depends on risk, and scales that not everyone has."""

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.sample.reoffending import follow_to_horizons
from support import case, tables_of, tiny
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, agency, figure, judged

pytestmark = NO_WARNINGS


def test_low_scorers_with_short_orders():
    tables = reassess.analyse(case("as-exported") / "short-orders" / "study.toml").tables
    assert figure(tables, "auc")["value"] == pytest.approx(0.71, abs=0.03)
    answers = tables["conclusions"].set_index("question")["answer"]
    assert {answers["risk_calibration"], answers["risk_spread"]} == {"not clearly off"}
    # No low scorer was followed for longer than 273 days.
    for name in ("risk_summary", "risk_levels", "instrument_sample", "cumulative_reoffending"):
        assert {*tables[name]["horizon_days"]} == {270}
    assert tables["analysed"]["base_days"].item() == 270


def halves(end, scored_on=0):
    """Of 400 with the trait or the score, half reoffend on day 200. Of 400 without, a tenth do."""
    high, turn = np.arange(800) >= 400, np.arange(800) // 2 % 10
    event = (turn < np.where(high, 5, 1)) & (end > 200)
    people = pd.DataFrame({"person_id": range(800), "start": 0, "end": end, "trait": high * 1})
    scores = [(i, scored_on, 20 * high[i]) for i in np.flatnonzero(end > scored_on)]
    return people, scores, [(i, 200, "general") for i in np.flatnonzero(event)]


HALF_OF_THE_LOW = np.where((np.arange(800) < 400) & (np.arange(800) % 2 == 0), 100, 400)


def rate(*records, **analysis):
    tables = tables_of(follow_to_horizons, *tiny(*records, **analysis), outcome="any")
    return tables["cumulative_reoffending"].set_index("horizon_days").loc[365]


@pytest.mark.parametrize("scored_on", [0, 45])
def test_the_rate_is_everyones_when_low_scorers_leave_early(scored_on):
    found = rate(*halves(HALF_OF_THE_LOW, scored_on))
    assert found["reoffended"] == pytest.approx(0.3)
    # Binomial within each half, and for the halves' sizes.
    se = np.sqrt(0.25 * (0.25 / 400 + 0.09 / 200) + 0.2**2 / 800)
    width = found["reoffended_high"] - found["reoffended_low"]
    assert width == pytest.approx(2 * 1.96 * se, rel=0.005)


def test_leaving_before_being_scored_is_no_sign_of_risk():
    people, scores, events = halves(HALF_OF_THE_LOW, scored_on=45)
    unscored = pd.DataFrame({"person_id": range(800, 1100), "start": 0, "end": 20, "trait": 0})
    assert rate(pd.concat([people, unscored]), scores, events)["reoffended"] == pytest.approx(0.3)


def test_rates_and_norms_allow_for_orders_that_go_by_a_covariate():
    people, scores, events = halves(HALF_OF_THE_LOW)
    blind = [(i, day, i // 20 % 2) for i, day, _ in scores]
    assert rate(people, blind, events, covariates=["trait"])["reoffended"] == pytest.approx(0.3)
    norms = judged(*tiny(people, blind, events, covariates=["trait"], rules=["first"]))[
        "score_bands"
    ]
    assert norms["rate"].to_numpy() == pytest.approx(0.3)


def test_a_scale_that_came_in_lately_costs_no_horizon():
    settings, frames = agency(3000, covariates=[])
    lately = frames["people"].query("start >= '2022-03-01'")["person_id"]
    frames["assessments"] = frames["assessments"][frames["assessments"]["person_id"].isin(lately)]
    rates = tables_of(follow_to_horizons, settings, frames, outcome="any")["cumulative_reoffending"]
    assert 1095 in {*rates["horizon_days"]}


def test_a_scale_is_judged_where_it_has_a_score():
    settings, frames = agency(3000)
    everyone = figure(judged(settings, frames), "auc", "stable")
    scored = frames["assessments"]
    has_it = scored["person_id"].isin(frames["people"]["person_id"][::3])
    frames["assessments"] = scored.assign(total=scored["total"].where(has_it), other=1)
    settings["scales"]["other"] = {"min": 0, "max": 5, "static": True}
    tables = judged(settings, frames)
    alone, beside, gain = (
        figure(tables, m, "stable") for m in ("auc", "auc_all_inputs", "auc_gain")
    )
    assert alone["low"] < everyone["value"] < alone["high"]
    assert alone["people"] == beside["people"] < figure(tables, "auc")["people"] / 2
    assert beside["value"] - alone["value"] == pytest.approx(gain["value"])


def test_later_scores_count_where_nobody_is_followed_a_whole_horizon_from_them():
    table = reassess.analyse(case("rossi") / "study.toml", only="accuracy").tables["risk_accuracy"]
    aucs = table.query("model == 'employed' and metric == 'auc'").set_index("rule")["value"]
    assert aucs["latest"] > aucs["first"]
