from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.ingest.load import load
from reassess.sample.offices.comparison import compare_offices
from reassess.sample.programmes.change import compare_participants
from reassess.sample.programmes.plan import plans
from reassess.sample.programmes.reoffending import compare_starters
from reassess.simulate import ExportWorld, simulate_export
from reassess.spells import Spells
from reassess.stats.shrinkage import shrink
from reassess_reports.report import build_report
from reassess_schema.study import load_study
from reporting import shared_of, staff_of
from support import case, intake_of, job_of, tables_of, tiny
from validation import comparisons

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


@pytest.mark.slow
def test_the_agencys_report_shows_its_harsh_office_and_its_programme():
    results = reassess.analyse(case("agency") / "study.toml", only="combined")
    apart = results.tables["offices"].query(APART)
    harsh = apart.query("standing == 'higher'")[["measure", "scale", "office"]]
    assert harsh.to_numpy().tolist() == [["first score", "stable", "Interior"]]
    assert "reoffending" not in {*apart["measure"]}
    change = results.tables["programme_change"].set_index("scale").loc["stable"]
    # High scorers are chosen for it, so adjusting for their noisy scores understates the fall of 2.
    # Those who left early count too.
    for_each_starter = -2 * (1 - change["share_left_early"])
    assert (
        change["plain_low"] < for_each_starter < change["plain_high"] < 0
        and change["difference"] < 0
    )
    report = build_report(staff_of(results))
    sections = {s.key: s.blocks for s in [*report.sections, *report.appendix]}
    assert sections["offices"][0].headline == (
        "Offices differ in first “stable” scores, but not clearly in reoffending."
    )
    assert [row[:2] for row in sections["offices"][1].rows] == [
        ["Interior", "first “stable” scores"]
    ]
    (rate,) = (
        results.tables["conclusions"]
        .query("question == 'rate_with_period' and outcome == 'any'")
        .itertuples()
    )
    assert rate.value == results.tables["programme_reoffending"]["hr"].iloc[0]
    assert sections["programmes"][1].rows[0][2].startswith(f"{rate.value:.2f} (")
    assert "in 100 within a year" in sections["horizons"][0].headline


@pytest.mark.slow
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


def test_a_programme_is_judged_the_same_whoever_leaves_it():
    cohort, _ = comparisons.draw(comparisons.Agency(), 1)
    spells = cohort.periods["programme"]
    stayed = replace(cohort, periods={"programme": replace(spells, end=spells.start + 270)})
    rates = [compare_starters(job_of(c, outcome="any")).tables for c in (cohort, stayed)]
    pd.testing.assert_frame_equal(*(each["programme_reoffending"] for each in rates))
    assert programme(cohort)["difference"] == programme(stayed)["difference"]
    assert programme(cohort)["share_left_early"] > 0.15 > programme(stayed)["share_left_early"]


@pytest.mark.parametrize(("ratio", "by_score"), [(1, 0), (1, 0.3), (0.5, 0)])
def test_starters_hazard_ratio_is_near_the_truth(ratio, by_score):
    world = comparisons.Agency(for_all=ratio, by_score=by_score)
    found = comparisons.programme_trial(world, 1, 20_000)
    assert found["hr"] == pytest.approx(ratio, rel=0.15)
    assert found["share_left_early"] == pytest.approx(found["truly_left"], abs=0.02)


@pytest.mark.parametrize("exits", [True, False])
@pytest.mark.parametrize(("leave", "spread"), [(0, 0), (0.6, 0), (0, 30), (0.2, 30)])
def test_the_planned_length_is_that_of_whole_spells(cohort, exits, leave, spread):
    rng = np.random.default_rng(1)
    left, start = rng.random(1000) < leave, np.zeros(1000, int)
    days = np.where(left, rng.uniform(0, 250, 1000), rng.normal(300, spread, 1000)).astype(int)
    spells = Spells(np.arange(1000), start, days, pd.Categorical(left) if exits else None)
    plan = plans(replace(cohort, periods={"programme": spells}))["programme"]
    assert plan.days == pytest.approx(300, abs=5)
    assert plan.left_early.sum() == pytest.approx(left.sum(), abs=0 if exits and leave else 70)


def test_the_states_programme_does_nothing_though_riskier_people_leave_it():
    state = load(load_study(case("state") / "study.toml"), {}).cohort
    rate = compare_starters(job_of(state, outcome="any")).tables["programme_reoffending"].iloc[0]
    assert rate["hr_low"] < 1 < rate["hr_high"]
    assert [*programme(state)[["period_days", "standing"]]] == [375, "no clear difference"]


@pytest.mark.parametrize(
    ("world", "answer"),
    [
        ("needier", "cannot tell"),
        ("worse", "higher"),
        ("worse and harsh, with transfers", "higher"),
        ("needier and lenient, with transfers", "cannot tell"),
    ],
)
def test_an_office_is_higher_only_given_its_first_scores_less_harshness(world, answer):
    found = comparisons.office_trial(comparisons.OFFICES[world], 1, 8_000)
    assert found["shrunken"] > 1.2 and found[answer]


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
    found, expected = (
        t.drop(columns="given_scores") for t in (results.tables["offices"], expected)
    )
    pd.testing.assert_frame_equal(found, expected)
