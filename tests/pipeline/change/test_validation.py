"""Small versions of validation/change.py."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from reassess.simulate import simulate
from support import intake_of, one_outcome
from tests.pipeline.change.helpers import NO_WARNINGS, SIGMAS, share_is_near
from validation import change

pytestmark = NO_WARNINGS
COHORTS = 12
DRIFTS = ["no drift", "slow drift", "fast drift"]


@cache
def trials(name):
    world = (change.WORLDS | change.EFFECT_WORLDS)[name]
    return [change.Trial.of(world, seed) for seed in change.seeds(name, COHORTS)]


def lines(line, *names):
    return pd.DataFrame([line(trial) for name in names for trial in trials(name)])


def effects(name):
    return pd.concat(map(change.effects_lines, trials(name))).set_index("term")


def margin(values):
    return SIGMAS * values.sem()


def test_the_short_cut_gives_the_cohort_that_ingest_does():
    agency = simulate(200, change.FIELD)
    quick, real = change.cohort_of(agency), intake_of(one_outcome(agency), agency.frames).cohort
    for name in ("episode", "day", "value", "count", "rater"):
        assert [*getattr(quick.scores["stable"], name)] == [*getattr(real.scores["stable"], name)]
    for types in (real.study.outcomes["any"], ["death"]):
        assert [*quick.first_event(types)] == [*real.first_event(types)]
    assert [*quick.length] == [*real.length]
    assert [*quick.traits["static"]] == [*real.traits["static"]]


@pytest.mark.slow
@pytest.mark.parametrize("name", [*DRIFTS, "reverting", "field-like"])
def test_the_sem_is_recovered_and_one_in_twenty_unchanged_people_is_flagged(name):
    error = lines(change.noise_line, name)["error"]
    assert abs(error.mean()) + margin(error) < 0.05
    flagged = lines(change.flags_line, name)["flagged"]
    # Whole scores move the threshold to a whole number, so only unbounded ones give exactly 5%.
    rounding = 0.01 * change.WORLDS[name].bounded
    assert flagged.mean() == pytest.approx(0.05, abs=margin(flagged) + rounding)


@pytest.mark.slow
def test_the_sems_interval_covers():
    covered = lines(change.noise_line, *DRIFTS, "reverting", "field-like")["coverage"]
    assert share_is_near(covered.mean(), 0.95, len(covered))


@pytest.mark.slow
@pytest.mark.parametrize("name", DRIFTS)
def test_no_simple_rule_beats_filtered_and_it_recovers_the_true_ratio(name):
    table = lines(change.rules_line, name)
    assert (table[change.SIMPLE].mean() > -margin(table[change.SIMPLE])).all()
    assert table["hr_filtered"].mean() == pytest.approx(1.12, abs=margin(table["hr_filtered"]))
    assert (table["hr_latest"] < table["hr_filtered"]).all()


@pytest.mark.slow
def test_no_effect_is_found_where_there_is_none_except_from_day_0():
    log_ratio = np.log(effects("no effect")["hr"]).groupby("term")
    biased = log_ratio.mean().abs() > margin(log_ratio)
    assert [*biased.index[biased]] == [change.DAY_0]


@pytest.mark.slow
def test_a_true_effect_is_recovered():
    log_ratio = np.log(effects("improvement halves risk").loc["improved", "hr"])
    assert log_ratio.mean() == pytest.approx(np.log(0.5), abs=margin(log_ratio))


@pytest.mark.slow
def test_every_study_gives_a_table():
    tables = {name: study(1) for name, study in change.STUDIES.items()}
    assert [*tables["noise"]["world"]] == [*change.WORLDS]
    assert [*tables["ratios"]["world"].unique()] == [*change.EFFECT_WORLDS]
    assert all(len(table) >= len(change.EFFECT_WORLDS) for table in tables.values())
