"""Which score to use, whether change matters and how often to reassess."""

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.cox.guard_lag import guard_lag
from reassess.cox.rules.advice import advise, clear_lead
from reassess.cox.rules.less_often import thinned
from reassess.person_time.rhythm import is_acute, overdue_days, usual_gap
from reassess.simulate import World, simulate
from reassess_schema.study import load_study
from support import case, intake_of, job_of, one_outcome, tiny
from tests.pipeline.change.helpers import scores_of, steady, study_of
from validation import advice as validation

NEEDED = 2 * np.log(40)
"""For two rivals, each of which may reach it by luck one time in forty."""


def test_the_lead_that_is_needed_grows_with_the_rivals():
    assert [clear_lead(1), clear_lead(10)] == pytest.approx([5.9915, 10.5966], abs=1e-4)


@pytest.mark.parametrize(
    ("lead", "lagged", "rule", "basis"),
    [
        (NEEDED - 0.01, 50, "filtered", "no rule is clearly better"),
        (NEEDED + 0.01, 2, "lowest", "clearly better than the default"),
        (50, 1.99, "filtered", "another led only just before the event"),
        (50, None, "filtered", "another's lead could not be checked"),
    ],
)
def test_the_default_stands_unless_it_is_beaten_at_a_lag_too(lead, lagged, rule, basis):
    later = {} if lagged is None else {"filtered": 100, "lowest": 100 - lagged, "first": 101}
    found = advise({"lowest": 100 - lead, "first": 101, "filtered": 100}, lambda: later)
    assert (found.rule, found.basis, found.lead) == (rule, basis, pytest.approx(lead))


def test_a_plain_rule_that_does_as_well_as_the_best_is_preferred():
    bics = {"filtered": 100, "latest": 80, "lowest": 79}
    assert advise(bics, lambda: bics).rule == "latest"


def test_with_one_score_each_it_is_the_latest():
    found = advise({"weighted": 9, "latest": 9, "first": 9}, dict)
    assert (found.rule, found.basis) == ("latest", "scores never change")


def test_on_pbc_the_latest_score_is_still_advised():
    study = load_study(case("pbc") / "study.toml").with_analysis(rules=None)
    tables = reassess.analyse(study, only="models").tables
    assert "filtered" in {*tables["models"]["rule"]}
    assert tables["advice"]["rule"].isin(["latest", "filtered_departure"]).all()
    assert [*tables["advice"]["basis"]] == [
        "clearly better than the default",
        "decided on another outcome",
    ]


@pytest.mark.slow
def test_a_recent_mean_is_advised_where_the_true_score_drives_risk():
    found = validation.rule_trials(validation.RULE_WORLDS["500 people"], range(5))
    assert found["recent_mean"] == 1


@pytest.mark.slow
def test_scores_that_follow_the_offence_win_nothing():
    world = validation.RULE_WORLDS["2,000 people, scores rise after the offence"]
    found = validation.rule_trials(world, range(2))
    assert (found["departure_best_bic"], found["departure"]) == (1, 0)


@pytest.mark.parametrize(("late", "expected"), [(0, 120), (200, 200), (900, 365)])
def test_the_guards_lag_covers_late_recording(late, expected):
    events = pd.DataFrame({"person_id": range(30), "date": 100, "type": "general"})
    people, scored = [(i, 0, 2000) for i in range(30)], [(i, 0, 5) for i in range(30)]
    cohort = intake_of(*tiny(people, scored, events.assign(recorded=100 + late))).cohort
    assert guard_lag(job_of(cohort, "stable", "any")) == expected


def test_thinning_counts_from_the_last_assessment_kept():
    scores = scores_of(np.ones((2, 6)), [[0, 30, 44, 45, 89, 90], [-10, 35, 40, 200, 210, 244]])
    assert [*scores.day[thinned(scores, 45)]] == [0, 45, 90, -10, 35, 200]


def test_reassessing_less_often_loses_more_and_never_is_the_first_score():
    agency = simulate(1_500, World(drift=5, hazard_ratio=1.2, visit_days=30, assessed_years=5))
    settings = one_outcome(agency, rules=["first", "latest"], bootstrap=0)
    tables = reassess.analyse(settings, only="checks", **agency.frames).tables
    found, models = tables["reassessment_intervals"], tables["models"].set_index("rule")
    gap = agency.frames["assessments"].groupby("person_id")["date"].diff().dt.days.median()
    assert [*found["interval_days"][:4]] == pytest.approx([gap, 2 * gap, 3 * gap, 4 * gap], 0.04)
    assert [*found["share_saved"][:4]] == pytest.approx([0, 1 / 2, 2 / 3, 3 / 4], abs=0.05)
    ends = found["concordance"].iloc[[0, -1]]
    assert [*ends] == pytest.approx([*models.loc[["latest", "first"], "concordance"]])
    assert found["loss_low"].iloc[-1] > found["loss"].iloc[1]
    assert models.loc["first", "loss"] == pytest.approx(found["loss"].iloc[-1])


@pytest.mark.parametrize(
    ("gap", "scale", "expected"),
    [
        (30, {}, (60, True)),
        (90, {}, (180, False)),
        (300, {}, (365, False)),
        (180, {"expires_days": 45}, (45, True)),
        (30, {"overdue_days": 100}, (100, True)),
    ],
)
def test_each_scale_has_its_own_overdue_limit(gap, scale, expected):
    cohort = intake_of(*study_of(steady(30, 4), gap * np.arange(4), scale=scale)).cohort
    assert usual_gap(cohort, "stable") == gap
    assert (overdue_days(cohort, "stable"), is_acute(cohort, "stable")) == expected


def test_neither_one_persons_daily_scores_nor_a_few_corrections_set_the_rhythm():
    value, day = np.full((100, 1_000), np.nan), np.tile(180 * np.arange(1_000), (100, 1))
    value[:, :3], value[0], day[0] = 5, 5, np.arange(1_000)
    assert usual_gap(intake_of(*study_of(value, day)).cohort, "stable") == 180
    once = np.where(np.arange(100)[:, None] < 25, 5, [5, np.nan])
    assert usual_gap(intake_of(*study_of(once, [0, 3])).cohort, "stable") is None
