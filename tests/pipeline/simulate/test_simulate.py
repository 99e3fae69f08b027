"""The synthetic agency looks like the field, and holds the truth that it claims."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter

from reassess.arrays import YEAR
from reassess.ingest.load import load
from reassess.simulate import World, process, simulate
from reassess_schema.errors import InputError
from reassess_schema.study import load_study
from support import intake_of

SIGMAS = 3.5


@pytest.fixture(scope="module")
def agency():
    return simulate(20_000)


def first_offence(agency, types):
    people, events = agency.frames["people"].set_index("person_id"), agency.frames["events"]
    first = events[events["type"].isin(types)].groupby("person_id")["date"].min()
    first = first.reindex(people.index)
    days = (first.fillna(people["end"]) - people["start"]).dt.days
    return people.assign(days=days, event=first.notna())


def test_totals_look_like_the_field(agency):
    total = agency.frames["assessments"]["total"]
    assert (total.min(), total.max(), total.dtype.kind) == (0, 26, "i")
    assert total.mean() == pytest.approx(7.5, abs=0.5)
    assert total.std() == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize(("outcome", "low", "high"), [("sexual", 5, 10), ("violent", 17, 23)])
def test_five_year_rates_look_like_the_field(agency, outcome, low, high):
    table = first_offence(agency, agency.study["outcomes"][outcome])
    curve = KaplanMeierFitter().fit(table["days"], table["event"])
    assert low < 100 * (1 - curve.predict(5 * YEAR)) < high


def test_the_hazard_ratios_are_those_asked_for():
    agency = simulate(8000, World(drift=0, trend=0, custody_rate=0, group_ratio=1.5))
    true = agency.true_scores.groupby(agency.frames["assessments"]["person_id"]).first()
    table = first_offence(agency, World().rates).assign(true=true.astype(float)).dropna()
    table = table.assign(south=table["region"] == "South")
    model = CoxPHFitter().fit(table[["days", "event", "true", "static", "south"]], "days", "event")
    assert (abs(model.params_ - np.log([1.12, 1.15, 1.5])) < SIGMAS * model.standard_errors_).all()


@pytest.mark.parametrize("reversion", [0, 0.5])
def test_true_scores_drift_as_asked(reversion):
    world, people = World(bounded=False, reversion=reversion), 20_000
    rng = np.random.default_rng(1)
    path = process.true_scores(world, world.follow_years, people, rng, skewed=False).astype(float)
    years = 12 * process.STEP / YEAR
    slope, _ = np.polyfit(path[0], path[12], 1)
    most = world.drift * np.sqrt(years)
    error = SIGMAS * most / np.sqrt(people)
    assert slope == pytest.approx(np.exp(-reversion * years), abs=error / world.sd)
    assert (path[12] - path[0]).mean() == pytest.approx(world.trend * years, abs=2 * error)
    if not reversion:
        assert (path[12] - path[0]).std() == pytest.approx(most, abs=error)


def test_scores_are_truth_plus_harshness_plus_noise():
    agency = simulate(3000, World(bounded=False, rater_sd=1, double_share=0.2))
    scored = agency.frames["assessments"]
    noise = scored["total"] - agency.true_scores - agency.true_harshness
    assert noise.std() == pytest.approx(2, rel=SIGMAS / np.sqrt(2 * len(noise)))
    assert (agency.true_harshness.groupby(scored["rater"]).nunique() == 1).all()
    doubled = scored.groupby(["person_id", "date"])["rater"].nunique() == 2
    assert doubled.mean() == pytest.approx(0.2, abs=SIGMAS * np.sqrt(0.16 / len(doubled)))


def test_scores_are_copied_as_often_as_asked():
    scored = simulate(3000, World(bounded=False, copy_share=0.3)).frames["assessments"]
    moves = scored.groupby("person_id")["total"].diff().dropna()
    assert (moves == 0).mean() == pytest.approx(0.3, abs=SIGMAS * np.sqrt(0.21 / len(moves)))


def test_crisis_visits_come_sooner_for_those_who_got_worse():
    agency = simulate(2000, World(crisis_visits=0.3))
    person = agency.frames["assessments"]["person_id"]
    gap = agency.frames["assessments"]["date"].groupby(person).diff().dt.days
    worse = agency.true_scores - agency.true_scores.groupby(person).transform("first") > 2
    assert gap[worse].mean() < 0.7 * gap[~worse].mean()


def test_nobody_offends_in_custody_or_after_follow_up(agency):
    offences = agency.frames["events"].query("type != 'death'")
    held = offences.merge(agency.frames["custody"], on="person_id")
    assert len(held)
    assert not ((held["start"] < held["date"]) & ~(held["date"] >= held["end"])).any()
    followed = offences.merge(agency.frames["people"], on="person_id")
    assert followed["date"].between(followed["start"], followed["end"]).all()


def test_a_seed_fixes_the_agency():
    one, same, other = (simulate(50, seed=seed).frames for seed in (1, 1, 2))
    for name in one:
        pd.testing.assert_frame_equal(one[name], same[name])
    assert not one["people"].equals(other["people"])


@pytest.mark.parametrize(("offences", "deaths"), [(0.2, 0), (1e-9, 0.2), (1e-9, 0)])
def test_the_smallest_agency_loads(offences, deaths, tmp_path):
    agency = simulate(10, World(rates={"general": offences}, death_rate=deaths))
    assert len(intake_of(agency.study, agency.frames).cohort) == 10
    assert len(load(load_study(agency.save(tmp_path)), {}).cohort) == 10


def test_saved_files_load_without_faults_and_are_never_overwritten(tmp_path):
    agency = simulate(300, World(items=True))
    scored = agency.frames["assessments"]
    items = scored.filter(like="item")
    assert [*items.sum(axis=1)] == [*scored["total"]]
    assert {*items.to_numpy().ravel()} == {0, 1, 2}
    intake = load(load_study(agency.save(tmp_path)), {})
    assert [*intake.cohort.scores["stable"].value] == [*scored["total"]]
    with pytest.raises(InputError, match="already exists"):
        agency.save(tmp_path)


@pytest.mark.parametrize("people", [9, 5_000_001])
def test_sizes_out_of_range_are_refused(people):
    with pytest.raises(InputError, match="between 10 and"):
        simulate(people)
