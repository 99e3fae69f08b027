from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.sample.offices.comparison import compare_offices
from reassess.sample.programmes import compare_participants
from reassess.simulate import ExportWorld, simulate_export
from reassess.spells import Spells
from reassess.stats.shrinkage import shrink
from reassess_reports.report import build_report
from reporting import shared_of, staff_of
from support import case, intake_of, job_of, tables_of, tiny

APART = "standing in ('higher', 'lower')"


def cohort_of(people, **world):
    export = simulate_export(people, ExportWorld(acute_days=120, **world))
    return intake_of(export.study, export.frames).cohort


@pytest.fixture(scope="module")
def cohort():
    """Its programme is a sham."""
    return cohort_of(2000)


def offices(cohort):
    return compare_offices(job_of(cohort)).tables["offices"]


def programme(cohort):
    return compare_participants(job_of(cohort, "stable")).tables["programme_change"].iloc[0]


def test_the_agencys_report_shows_its_harsh_office_and_its_programme():
    results = reassess.analyse(case("agency") / "study.toml", only="combined")
    apart = results.tables["offices"].query(APART)
    harsh = apart.query("standing == 'higher'")[["measure", "scale", "office"]]
    assert harsh.to_numpy().tolist() == [["first score", "stable", "Interior"]]
    assert "reoffending" not in {*apart["measure"]}
    change = results.tables["programme_change"].set_index("scale").loc["stable"]
    # High scorers are chosen for it, so adjusting for their noisy scores understates the fall of 2.
    assert change["plain_low"] < -2 < change["plain_high"] < 0 and change["difference"] < 0
    sections = {s.key: s.blocks for s in build_report(staff_of(results)).sections}
    assert sections["offices"][0].headline == (
        "Offices differ in first “stable” scores, but not clearly in reoffending."
    )
    assert "Interior is above" in sections["offices"][1].items[0]
    assert "in 100 within a year" in sections["horizons"][0].headline


def test_offices_dealt_at_random_are_seldom_flagged(cohort):
    rng, flagged = np.random.default_rng(1), []
    for _ in range(10):
        dealt = rng.choice([*"abcdef"], cohort.person[-1] + 1, p=[0.4, 0.3, 0.15, 0.1, 0.03, 0.02])
        office = pd.Series(dealt[cohort.person], dtype="category")
        staff = cohort.assignment.assign(office=office)
        table = offices(replace(cohort, first_office=office, assignment=staff))
        topics = table.assign(apart=table.eval(APART)).groupby(["measure", "scale", "outcome"])
        flagged += topics["apart"].any().tolist()
    assert len(flagged) == 110 and np.mean(flagged) < 0.04


def two_offices(events, moved=()):
    """North's caseload is riskier, as the covariate shows. Some move south on day 200."""
    rng, size = np.random.default_rng(1), 1200
    north = np.arange(size) < size / 2
    prior = rng.normal(north, 1)
    day = np.ceil(rng.exponential(1500 / np.exp(events(prior, north))))
    orders = pd.DataFrame({"person_id": range(size), "start": 0, "end": 700, "prior": prior})
    orders["office"] = np.where(north, "north", "south")
    later = orders[day < 200].assign(start=200, office="south") if moved else orders[:0]
    scores = [(i, 0, round(np.clip(rng.normal(10 + 2 * prior[i], 2), 0, 26))) for i in range(size)]
    charges = [(i, int(day[i]), "general") for i in np.flatnonzero(day <= 700)]
    study = tiny(pd.concat([orders, later]), scores, charges, covariates=["prior"])
    return tables_of(compare_offices, *study)["offices"]


def test_neither_a_riskier_caseload_nor_transfers_after_an_offence_flag_an_office():
    table = two_offices(lambda prior, north: 0.7 * prior, moved=True)
    north, south = table.query("measure == 'reoffending'")["share"]
    assert north > 1.3 * south and table.query(APART).empty


def test_an_office_with_twice_the_hazard_is_flagged():
    table = two_offices(lambda prior, north: np.log(2) * north).query(APART)
    assert table.query("standing == 'higher'")[["measure", "office"]].to_numpy().tolist() == [
        ["reoffending", "north"]
    ]


@pytest.mark.parametrize("spread", [0, 0.5, 2])
def test_shrinking_comes_closer_to_the_truth_and_its_intervals_cover(spread):
    rng, variance = np.random.default_rng(1), np.geomspace(0.2, 3, 10)
    truth = rng.normal(0, spread, (500, 10))
    seen = rng.normal(truth, variance**0.5)
    value, doubt = np.array([shrink(row, variance) for row in seen]).transpose(1, 0, 2)
    assert np.mean((value - truth) ** 2) < np.mean((seen - truth) ** 2)
    assert np.mean(np.abs(value - truth) < 1.96 * doubt**0.5) > 0.92


def test_a_sham_programme_shows_nothing_and_a_true_one_is_recovered(cohort):
    assert programme(cohort)["standing"] == "no clear difference"
    found = programme(cohort_of(2000, programme_change=-2, mean=13))
    assert found["difference_low"] < -2 < found["difference_high"] < -1


def test_a_sham_for_those_who_just_scored_high_shows_nothing(cohort):
    scores, rng, found = cohort.scores["stable"], np.random.default_rng(1), []
    for _ in range(20):
        referred = (scores.value >= 11) & (scores.day >= 0) & (rng.random(len(scores)) < 0.3)
        episode, first = np.unique(scores.episode[referred], return_index=True)
        start = scores.day[referred][first] + 5
        found.append(
            programme(replace(cohort, periods={"programme": Spells(episode, start, start + 120)}))
        )
    found = pd.DataFrame(found)
    assert (found["change"] - found["others_change"]).mean() < -0.5, "regression to the mean"
    assert abs(found["difference"].mean()) < 0.2
    assert len(found.query(APART)) <= 3


def test_a_sham_for_those_with_high_true_scores_shows_nothing():
    found = programme(cohort_of(4000, programme_selection=0.4))
    assert found["before"] > found["others_before"] + 3
    assert found["standing"] == "no clear difference"


@pytest.mark.parametrize("people", [10, 40])
def test_a_tiny_agency_is_reported_with_nothing_judged(people):
    export = simulate_export(people)
    results = reassess.analyse(export.study, only="combined", **export.frames)
    for name in {"offices", "programme_change"} & {*results.tables}:
        assert {*results.tables[name]["standing"]} == {"cannot tell"}
    assert results.tables["sample"]["people"].iloc[0] == people
    assert build_report(shared_of(results)).sections


def test_change_alone_has_the_offices_that_the_conclusion_about_raters_reads():
    export = simulate_export(400, ExportWorld(acute_days=120))
    results = reassess.analyse(export.study, only="change", **export.frames)
    expected = offices(intake_of(export.study, export.frames).cohort)
    pd.testing.assert_frame_equal(results.tables["offices"], expected)
