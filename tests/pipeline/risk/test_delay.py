"""Risks where events reach the records late, and where they only seem to."""

import numpy as np
import pandas as pd
import pytest

from reassess.arrays import NEVER
from reassess.models.recording_delay import days_to_reach, estimate_delay, with_recorded_days
from reassess.models.terms import Histories
from reassess.risk.caseload import today
from reassess.risk.model.risk_model import RiskModel
from reassess_schema.model_file import DelaySource, RecordingDelay
from support import intake_of
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS
from tests.pipeline.risk.helpers import first_events, messy, messy_stage, risk_of
from validation import risk
from validation.first_events import SCENARIOS, draw

pytestmark = NO_WARNINGS
LATE = RecordingDelay(source=DelaySource.SAG, days=[0, 100, 101, 200], share=[0, 0, 0.5, 1])


def stated_over_true(cohort, model, true_risk):
    days = today(cohort)
    stated = model.predict(Histories(cohort), days).risk
    true = true_risk(cohort.person_id.iloc[days.episode], days.day)
    return np.nansum(stated) / true[~np.isnan(stated)].sum()


@pytest.mark.parametrize(
    ("name", "source", "median"),
    [
        ("steep, 8 years", DelaySource.NONE, 0),
        ("steep, one intake", DelaySource.NONE, 0),
        ("log-normal, steep, 8 years", DelaySource.SAG, 160),
        ("log-normal, dated", DelaySource.RECORDED, 160),
        ("fixed", DelaySource.SAG, 180),
    ],
)
def test_a_delay_is_found_where_there_is_one_and_only_there(name, source, median):
    delay = first_events(name)[1].stored.delay
    assert delay.source is source
    assert days_to_reach(delay, 0.5) == pytest.approx(median, rel=0.2)


def test_risks_allow_for_the_delay_and_are_too_low_if_told_there_is_none():
    assert stated_over_true(*first_events("fixed")) == pytest.approx(1, abs=0.15)
    settings, frames, true_risk = draw(SCENARIOS["fixed"], 20_000, 1)
    settings["data"]["complete_to"] = settings["data"]["extract_date"]
    cohort = intake_of(settings, frames).cohort
    assert stated_over_true(cohort, risk.fitted(cohort, "any"), true_risk) < 0.7


def test_complete_to_fits_the_model_of_that_day_and_rates_todays_caseload():
    settings, frames, _ = draw(SCENARIOS["log-normal"], 3000, 1)
    tables, model = risk_of(settings | {"data": settings["data"] | {"complete_to": 800}}, frames)
    _, then = risk_of(
        settings | {"data": settings["data"] | {"complete_to": 800}, "analysis": {"as_of": 800}},
        frames,
    )
    assert model.stored.delay.source is DelaySource.SETTING
    assert model.stored.coef == pytest.approx(then.stored.coef)
    assert len(tables["caseload"]) == 3000


def test_undated_offences_get_recorded_days_that_follow_the_delay():
    cohort = risk.undated(messy())
    events = with_recorded_days(cohort, LATE).events
    offence = events.of_types(cohort.study.outcome_types)
    age = cohort.last_day - cohort.start[events.episode] - events.day
    days = events.recorded - events.day
    assert (events.recorded[~offence] == NEVER).all()
    assert (days <= age)[offence].all()
    assert pd.Series(days[offence & (age > 200)]).value_counts(normalize=True).to_dict() == (
        pytest.approx({101: 0.5, 200: 0.5}, abs=0.06)
    )


def test_an_event_that_may_be_unrecorded_raises_todays_risk_but_no_earlier_one():
    cohort, stored = messy(), messy_stage()[1].stored
    prompt, late = (
        RiskModel(stored.model_copy(update={"delay": d})) for d in (RecordingDelay(), LATE)
    )
    days = today(cohort)
    days = days.where((days.day > 400) & (cohort.first_reoffence()[days.episode] == NEVER))

    def ratio(on):
        return np.divide(*(m.predict(Histories(cohort), on).risk for m in (late, prompt)))

    assert 1.01 < ratio(days).mean() < 1.2
    assert ratio(type(days)(days.episode, days.day - 200)) == pytest.approx(1)


def test_no_extract_date_means_no_delay_and_no_caseload():
    settings, frames, _ = draw(SCENARIOS["no delay"], 1000, 1)
    del settings["data"]["extract_date"]
    frames["people"]["end"] = 1095
    assert estimate_delay(intake_of(settings, frames).cohort, "any") == RecordingDelay()
    tables, model = risk_of(settings, frames)
    assert model is not None
    assert {"caseload", "forecast"}.isdisjoint(tables)
