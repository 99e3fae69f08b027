"""The caseload's forecast, and its back-tests."""

import numpy as np
import pandas as pd
import pytest

from reassess.models.terms import Histories
from reassess.risk.forecast import Forecast
from reassess.risk.model.risk_model import with_time
from support import intake_of
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, agency
from tests.pipeline.risk.helpers import messy_stage, risk_of, risk_stage

pytestmark = NO_WARNINGS


def test_the_forecast_adds_up_those_on_the_caseload_who_have_not_reoffended():
    tables, _ = messy_stage()
    row, free = tables["forecast"].iloc[0], tables["caseload"].query("reason == '' and ~reoffended")
    assert row["caseload"] == free["person_id"].nunique() == len(free)
    assert row["expected"] == pytest.approx(free["risk"].sum())


def test_the_prediction_interval_matches_simulated_futures():
    cohort = intake_of(*agency()).cohort
    model, histories = risk_stage(cohort)[1], Histories(cohort)
    made, stored, rng = Forecast.of(histories, model), model.stored, np.random.default_rng(0)
    errors = rng.multivariate_normal(np.zeros(len(stored.coef)), stored.variance, 5000)
    x = with_time(model.inputs(histories, made.days), made.days.day, stored.last_landmark)
    risks = 1 - (1 - made.risk) ** np.exp(errors @ x)
    futures, count = (rng.random(risks.shape) < risks).sum(axis=1), made.count()
    # Both ends are whole numbers, so either may round the other way.
    assert [count["low"], count["high"]] == pytest.approx(np.quantile(futures, [0.05, 0.95]), abs=1)


def test_a_back_test_is_the_forecast_that_the_records_then_gave():
    past = risk_of(*agency(lag_days=5))[0]["back_tests"].iloc[0]
    then, _ = risk_of(*agency(lag_days=5, as_of=pd.Timestamp(past["made_on"]).date()))
    made, columns = then["forecast"].iloc[0], ["caseload", "expected"]
    assert past[columns].tolist() == pytest.approx(made[columns].tolist())
    # The back-test also allows for the few whose follow-up ended early.
    assert {made["low"] - past["low"], past["high"] - made["high"]} <= {0, 1}
    events = agency()[1]["events"].query("type != 'death'")
    days = (events["date"] - pd.Timestamp(past["made_on"])).dt.days
    free = then["caseload"].query("reason == '' and ~reoffended")["person_id"]
    reoffended = free.isin(events.loc[days.between(1, 365), "person_id"])
    assert past["events"] == reoffended.sum() <= past["observed"]
