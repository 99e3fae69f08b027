"""Worlds in which one straight line and one rate for all years would state the wrong risks."""

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.models.terms import Histories
from reassess.risk.caseload import today
from support import intake_of
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS
from tests.pipeline.risk.helpers import first_events, risk_of
from validation.first_events import SCENARIOS, draw
from validation.risk import trained

pytestmark = NO_WARNINGS
RAISED = "1.5 times for the last 3 of 8 years"


def stated_over_true(name, least_score=0):
    cohort, model, true_risk = first_events(name)
    days = today(cohort)
    days = days.where(cohort.scores["stable"].value[days.episode] >= least_score)
    stated = model.predict(Histories(cohort), days).risk
    true = true_risk(cohort.person_id.iloc[days.episode], days.day)
    return np.nansum(stated) / true[~np.isnan(stated)].sum()


@pytest.mark.parametrize("name", [RAISED, "falling 4% a year"])
def test_risks_are_at_todays_rate(name):
    assert stated_over_true(name) == pytest.approx(1, abs=0.1)


def test_a_trend_is_reported_and_past_risks_are_judged_at_their_own_rate():
    tables, _ = risk_of(*draw(SCENARIOS[RAISED], 6000, 1)[:2])
    assert tables["risk_summary"]["trend_ratio"].item() > 1.1
    eo = tables["risk_accuracy"].query("metric == 'eo'")["value"].iloc[0]
    assert eo == pytest.approx(1, abs=0.03)


def test_a_steep_fall_with_time_offence_free_is_no_trend_and_a_line_stays_straight():
    cohort, model, _ = first_events("steep, 8 years")
    assert not trained(cohort, "any").sample.trend
    assert len(model.stored.inputs) == 1


def test_a_curve_gives_the_highest_scorers_their_risk():
    assert stated_over_true("curved", least_score=17) == pytest.approx(1, abs=0.1)


def test_a_large_group_with_no_events_does_not_get_the_others_risk():
    settings, frames, _ = draw(SCENARIOS["no delay"], 3000, 1)
    people, events = frames["people"], frames["events"]
    people["sex"] = np.where(people["person_id"] < 300, "F", "M")
    frames["events"] = events[events["person_id"] >= 300]
    cohort = intake_of(settings | {"analysis": {"covariates": ["sex"]}}, frames).cohort
    training = trained(cohort, "any")
    assert training.draft.inputs[0].factors[0].category == "F"
    assert np.exp(training.fitted.coef[3]) < 0.2


def test_a_saved_model_gives_other_horizons_where_follow_up_supports_them():
    settings, frames, true_risk = draw(SCENARIOS["steep, 8 years"], 3000, 1)
    settings["analysis"] = {"rules": ["first"], "folds": 2}
    model = reassess.analyse(settings, only="accuracy", **frames).risk_models
    settings["analysis"]["other_horizons"] = [730, 7300]
    scoring = reassess.score(settings, model, **frames)
    rows = scoring.caseload.dropna(subset="risk").query("days_offence_free < 1000")
    true = true_risk(pd.to_numeric(rows["person_id"]), rows["days_offence_free"].to_numpy(int), 730)
    assert rows["risk:730"].sum() / true.sum() == pytest.approx(1, abs=0.1)
    assert rows["risk:7300"].isna().all()
    assert any("so those are blank" in note for note in scoring.notes)
