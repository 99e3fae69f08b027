"""The risk model: its arithmetic, its horizons, what it may see and what it may keep."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate

from reassess.models.terms import Histories
from reassess.risk import evaluation as accuracy
from reassess.risk.caseload import caseload_table, today
from reassess.risk.model.fitting import Training, fit_risk_model
from reassess.risk.model.risk_model import RiskModel, with_time
from reassess.risk.model.sample import RiskSample
from reassess.risk.model.selection import risk_terms, scales_of
from reassess.stats.errors import NotEstimableError
from reassess_schema.model_file import OutcomeModel, RecordingDelay, TimeShape
from support import intake_of
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, agency
from tests.pipeline.risk.helpers import first_events, messy, messy_stage, risk_of
from validation.batches import episodes_of, part_of

pytestmark = NO_WARNINGS


def incidence(first_rate, last_rate, competing, day, horizon):
    """From a model whose daily hazard moves from one rate to the other over 1,000 days."""
    parts = {
        "coef": [0, 0, 0],
        "competing_coef": [np.log(competing), 0, 0],
        "time_shape": TimeShape(
            days=[0, 1000], log_hazard=np.log([first_rate, last_rate]).tolist()
        ),
    }
    model, days = RiskModel(messy_stage()[1].stored.model_copy(update=parts)), np.array([day])
    return model.first_event(with_time(np.zeros((0, 1)), days, 0), days, horizon).item()


@pytest.mark.parametrize("horizon", [1, 200, 365])
def test_cumulative_incidence_under_constant_hazards_in_closed_form(horizon):
    expected = 1 / 3 * (1 - np.exp(-0.003 * horizon))
    assert incidence(0.001, 0.001, 0.002, 50, horizon) == pytest.approx(expected)


def test_cumulative_incidence_under_a_falling_hazard_by_quadrature():
    def density(u):
        hazard = 0.003 * np.exp(-np.log(6) / 1000 * np.array([100, 100 + u]))
        return hazard[1] * np.exp(-(hazard[0] - hazard[1]) * 1000 / np.log(6) - 0.002 * u)

    expected = integrate.quad(density, 0, 365)[0]
    assert incidence(0.003, 0.0005, 0.002, 100, 365) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("horizon", [90, 365, 730, 1825])
def test_any_supported_horizon_is_calibrated_for_low_and_high_risks(horizon):
    cohort, model, true_risk = first_events("steep, 8 years")
    days = today(cohort)
    days = days.where((days.day < 730) & (cohort.first_reoffence()[days.episode] > days.day))
    stated = model.predict(Histories(cohort), days, horizon).risk
    true = true_risk(cohort.person_id.iloc[days.episode], days.day, horizon)
    for half in (stated < np.median(stated), stated >= np.median(stated)):
        assert stated[half].sum() / true[half].sum() == pytest.approx(1, abs=0.1)


def test_risk_rises_with_the_horizon_and_too_long_a_one_is_refused():
    histories, model = Histories(messy()), messy_stage()[1]
    days = today(messy())
    days = days.where(messy().first_reoffence()[days.episode] > days.day)
    assert model.longest_horizon > 730
    horizons = [1, 30, 364, 365, 366, 730, 731, model.longest_horizon]
    assert (np.diff([model.predict(histories, days, h).risk for h in horizons], axis=0) > 0).all()
    with pytest.raises(NotEstimableError, match="no horizon over"):
        model.predict(histories, days, model.longest_horizon + 1)


def test_inputs_on_a_day_are_those_that_the_records_then_gave():
    cohort, model = messy(), messy_stage("violent")[1]
    assert "earlier other offence" in [column.name for column in model.stored.inputs]
    then = cohort.until(cohort.last_day - 700).as_recorded()
    days = today(then)
    assert len(days.day) > 500
    np.testing.assert_allclose(*(model.inputs(Histories(c), days) for c in (cohort, then)))


def test_a_folds_own_outcomes_do_not_touch_its_coefficients(monkeypatch):
    cohort = intake_of(*agency()).cohort
    terms, fold = risk_terms(cohort, lambda _: "latest"), np.arange(cohort.person[-1] + 1) % 5
    monkeypatch.setattr(accuracy, "deal_folds", lambda *_: fold)
    training = Training.of(RiskSample.of(cohort, "any", scales_of(terms), RecordingDelay()), terms)
    model, own = fit_risk_model(training), fold[training.sample.marks.person] == 0
    # The same events in all, so that the priors keep their weight.
    changed = replace(training, exposure=np.where(own, training.exposure / 5, training.exposure))
    before, after = (
        accuracy.cross_validate(t, model, lambda _: "latest")[1] for t in (training, changed)
    )
    own = fold[before.marks.person] == 0
    np.testing.assert_allclose(after.risk[own], before.risk[own], atol=1e-6)
    assert (after.risk / before.risk)[~own].mean() > 1.1


def test_risks_do_not_depend_on_row_order_or_ids():
    settings, frames = agency()
    before = risk_of(settings, frames)[0]["caseload"].set_index("person_id")
    ids = frames["people"]["person_id"].unique()
    new = dict(zip(ids, np.random.default_rng(0).permutation(ids), strict=True))
    frames = {
        name: frame.assign(person_id=frame["person_id"].map(new)).sample(frac=1, random_state=0)
        for name, frame in frames.items()
    }
    after = risk_of(settings, frames)[0]["caseload"].set_index("person_id")
    pd.testing.assert_frame_equal(
        after, before.rename(new).loc[after.index], rtol=1e-7, check_index_type=False
    )


@pytest.mark.parametrize("outcome", ["any", "violent"])
def test_json_gives_the_same_risks_in_another_cohort(outcome):
    tables, model = messy_stage(outcome)
    own, *wider = (
        RiskModel(OutcomeModel.model_validate_json(each.stored.model_dump_json()))
        for each in (model, *model.wider)
    )
    saved = replace(own, wider=tuple(wider))
    part = part_of(messy(), episodes_of(messy(), 300, 200))
    found = caseload_table(Histories(part), outcome, saved).set_index("person_id")
    expected = tables["caseload"].set_index("person_id").loc[found.index]
    assert len(found) > 50
    np.testing.assert_allclose(found["risk"], expected["risk"], rtol=1e-12)
    assert found["level"].equals(expected["level"])


def test_the_saved_model_holds_no_id_date_or_rare_category():
    settings, frames = agency(risk_terms=["region", "stable", "region:stable"])
    events = frames["events"].query("type != 'death'")
    rare = frames["people"]["person_id"].isin(events["person_id"].drop_duplicates()[:6])
    frames["people"].loc[rare, "region"] = "Tiny Island"
    tables, model = risk_of(settings, frames)
    text = model.stored.model_dump_json()
    assert "South" in text
    assert "tiny island" not in text.lower()
    assert not re.search(r"\d{4}-\d\d-\d\d", text)
    assert {*re.findall(r'"(.*?)"', text)}.isdisjoint(frames["people"]["person_id"])
    assert max(map(len, _lists(json.loads(text)))) < 100 < len(tables["caseload"])


def _lists(value):
    if isinstance(value, list):
        yield value
    if isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _lists(part)
