"""The hazard ratio for a point of true change, against R and against synthetic truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reassess.change.effects import true_effects
from reassess.engine.job import Job
from reassess.models.measurement.sem import Measurement
from support import REFERENCE, intake_of, tiny
from tests.pipeline.change.helpers import NO_WARNINGS, SIGMAS
from validation.real_change import IDLE, MATTERS, RATIO, STILL, job_in, trial

pytestmark = NO_WARNINGS
FIGURES = ["coef", "se", "hr", "hr_low", "hr_high", "p"]


def read(name):
    return pd.read_csv(REFERENCE / f"real_change_{name}.csv")


def effects(job):
    return pd.DataFrame(true_effects(job, job.frame()))


def reference_effects(rescale=lambda total: total, **scale):
    people, scored, events = map(read, ("people", "assessments", "events"))
    scored["total"] = rescale(scored["total"])
    study = tiny(people, scored, events, scale=scale, covariates=["age"], strata=["area"])
    return effects(Job(intake_of(*study).cohort, "stable", "any", Measurement()))


def in_world(world, **changes):
    within, between = effects(job_in(replace(world, measured=True, **changes), seed=1)).itertuples()
    return within, between


def test_against_r():
    found = reference_effects()
    assert [*found["term"]] == ["real_change", "between_people"]
    assert found[FIGURES].to_numpy() == pytest.approx(read("expected")[FIGURES].to_numpy())


def test_a_scale_that_is_turned_over_and_doubled_gives_the_same_answer_in_its_own_points():
    plain = reference_effects()
    turned = reference_effects(lambda total: 52 - 2 * total, max=52, higher_is_riskier=False)
    assert [*turned["hr_low"]] == pytest.approx([*plain["hr_high"] ** -0.5])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "faults"),
    [
        (MATTERS, {"rater_sd": 1.5, "copying": 0.2}),
        (MATTERS, {"change_years": 1, "crisis_visits": 0.4}),
        (IDLE, {"intake_error": 4}),
        (IDLE, {"dropping_out": 0.3, "trend": -1}),
    ],
)
def test_the_truth_is_recovered(world, faults):
    within, _ = in_world(world, people=30_000, **faults)
    assert within.coef == pytest.approx(np.log(world.within), abs=SIGMAS * within.se)
    assert SIGMAS * within.se < np.log(RATIO)


def test_the_lag_is_lengthened_only_where_scores_follow_the_offence():
    lags = [in_world(IDLE, rise_after_offence=rise)[0].extra_lag_days for rise in (0, 4)]
    assert lags == [120, 240]


def test_where_nobody_changes_only_differences_between_people_have_a_size():
    within, between = in_world(STILL, people=10_000, intake_error=4, rater_sd=1.5)
    assert np.isnan(within.hr)
    assert within.cause == "no variation"
    assert between.coef == pytest.approx(np.log(RATIO), abs=SIGMAS * between.se)


def test_the_events_needed_narrow_the_interval_to_the_ratio_between_people():
    small = trial(MATTERS, seed=1)
    people = round(MATTERS.people * small["events_needed"] / small["events"])
    large, _ = in_world(MATTERS, people=people)
    assert np.log(large.hr_high / large.hr_low) == pytest.approx(small["between"], rel=0.15)
