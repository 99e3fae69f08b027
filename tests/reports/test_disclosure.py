"""The rule of docs/privacy.md, figure by figure and on whole runs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reassess
from reassess.engine.tables import empty
from reassess.simulate import World, simulate
from reassess_reports.disclosure import rounding, share
from reassess_reports.render.html import render
from reassess_reports.report import build_report
from reassess_schema.errors import InputError
from reassess_schema.outputs.registry import declared_tables, spec_of
from reassess_schema.outputs.spec import Absent, Kind, known
from reassess_schema.study import parse_study
from reporting import QUICK, results_of, shared_of, visible_text
from support import ROOT, case, one_outcome, tiny


def one(rounder, *values, **options):
    return rounder(*(np.array([float(value)]) for value in values), **options)[0]


def test_rounding_by_hand():
    counts = np.array([0, 1, 10, 12, 13, 17, 18, 1002.5])
    assert rounding.small(counts).tolist() == [True] * 4 + [False] * 4
    assert rounding.to_fives(counts[4:]).tolist() == [15, 15, 20, 1005]
    assert one(rounding.rate, 23 / 98, 98) == 25 / 100
    assert [one(rounding.rate, 23 / 98, 98, side=side) for side in (-1, 1)] == [0.2, 0.25]
    assert np.isnan([one(rounding.rate, events / 98, 98) for events in (12, 86)]).all()
    figures = np.array([0.04567, -0.4567, 1.234, 12.34, 1234.0])
    assert rounding.estimate(figures).tolist() == [0.046, -0.46, 1.23, 12.3, 1230]
    assert rounding.estimate(figures, True).tolist() == [0.05, -0.5, 1.2, 12.3, 1230]


@given(st.integers(60, 5000))
def test_a_shared_rate_stands_for_five_counts_and_is_near_each(people):
    events = pd.Series(range(13, 48))
    shown = pd.Series(rounding.rate(events.to_numpy() / people, np.full(len(events), people)))
    assert {*shown.value_counts()} == {5}
    assert (shown * one(rounding.to_fives, people) - events).abs().max() < 2.25


@given(st.floats(0, 1), st.sampled_from([0.05, 0.01, 0.001]))
def test_a_p_value_stays_on_its_side(p, threshold):
    assert (one(rounding.p_value, p) < threshold) == (round(p, 12) < threshold)


def test_no_count_passes_as_another_kind():
    for spec in declared_tables().values():
        for column in () if spec.restricted else spec.columns:
            if column.name in ("people", "events", "episodes", "rows", "at_risk", "caseload"):
                assert column.kind is Kind.PEOPLE, (spec, column.name)
            if column.name in ("loglik", "aic", "bic", "k", "akaike_weight"):
                assert column.exact_only, (spec, column.name)


def test_figures_for_pooling_keep_three_digits_and_are_hidden_like_any_other():
    parts = {"observed_coef": 0.0012345, "observed_se": 0.0007124, "slope": 0.4567, "slope_se": 1}
    exact = empty("change_effects").reindex([0, 1]).assign(scale="stable", events=[13, 12], **parts)
    study = parse_study(tiny([], [], [])[0], ROOT)
    shown = share(study, {"change_effects": exact})["change_effects"][[*parts]]
    assert shown.iloc[0].tolist() == [0.00123, 0.000712, 0.457, 1]
    assert shown.iloc[1].isna().all()


@pytest.mark.parametrize(("people", "expected"), [(100, 0.21), (600, 0.0453), (5000, 0.104)])
def test_a_shared_eo_stands_for_five_counts_and_its_interval_holds_the_exact_one(people, expected):
    events = np.arange(13, 88)
    eo, margin = expected * people / events, np.exp(1.96 / np.sqrt(events))
    exact = empty("published_norms").reindex(range(len(events)))
    exact = exact.assign(norms=events.astype(str), people=people, events=events, expected=expected)
    exact = exact.assign(eo=eo, eo_low=eo / margin, eo_high=eo * margin)
    study = parse_study(tiny([], [], [])[0], ROOT)
    shown = share(study, {"published_norms": exact})["published_norms"]
    assert {*shown["eo"].value_counts()} == {5}
    assert shown["eo"][7] == pytest.approx(expected * people / 20, rel=0.005)
    # No rate is above 1, and three digits move a bound by up to half of 1%.
    assert (shown["eo_low"] <= np.maximum(exact["eo_low"], expected) * 1.005).all()
    assert (shown["eo_high"] >= exact["eo_high"] / 1.005).all()


def check_the_rule(tables):
    """As a privacy officer would, from the shared tables alone."""
    for name, table in tables.items():
        spec = spec_of(name)
        counts = table[spec.of_kind(table, Kind.PEOPLE)].astype(float).stack()
        assert ((counts > 10) & (counts % 5 == 0)).all(), name
        kinds = (Kind.RATE, Kind.MEAN, Kind.ESTIMATE, Kind.POOLABLE, Kind.PERSON_TIME)
        figures = spec.of_kind(table, *kinds, Kind.EXPECTED_OVER_RATE)
        for value in table[figures].astype(float).stack():
            assert value == float(f"{value:.3g}"), name


@pytest.mark.slow
@pytest.mark.parametrize("people", [10, 30, 60, 150, 500])
def test_small_cohorts_keep_the_rule_and_have_no_gap_in_the_text(people):
    shared = shared_of(results_of(people, seed=people, world=World(rates={"general": 0.12})))
    check_the_rule(shared.tables)
    text = visible_text(render(build_report(shared)))
    assert "Absent." not in text
    assert not {"nan", "None", "inf", "<NA>", "NaN"} & {w.strip("().,;%") for w in text.split()}


@pytest.mark.slow
def test_the_agency_keeps_the_rule_and_its_answers():
    results = reassess.analyse(case("agency") / "study.toml")
    shared = share(results.study.with_analysis(shareable=["office"]), results.tables)
    check_the_rule(shared)
    keys = ["scale", "outcome", "question", "subject", "group", "at"]
    both = (
        shared["conclusions"]
        .fillna("")
        .merge(results.tables["conclusions"].fillna(""), on=keys, suffixes=("", "_exact"))
    )
    assert len(both) == len(shared["conclusions"])
    lead = both.query("outcome == 'any' and scale in ('stable', '')")
    assert {"score_to_use", "scale_predicts", "change_matters", "risk_ranks"} <= {*lead["question"]}
    assert list(both["answer"]) == list(both["answer_exact"])
    offices = shared["offices"].dropna(subset=["share"])
    np.testing.assert_allclose(offices["share"], offices["events"] / offices["people"], rtol=0.005)


def test_a_missed_back_test_never_looks_like_a_hit():
    tests = pd.DataFrame(
        {"outcome": "any", "made_on": ["a", "b", "c"], "caseload": 900, "expected": 137.0}
        | {"low": 117, "high": 158, "events": 100, "observed": [115, 104, 130]}
        | {"covered": [False, False, True]}
    )
    study = results_of(30, only="change").study
    shown = share(study, {"back_tests": tests})["back_tests"]
    assert shown[["low", "observed"]].to_numpy().tolist() == [[115, 115], [115, 105], [115, 130]]
    assert shown["covered"].tolist() == [False, False, True]


def with_events(events, people=200):
    rng = np.random.default_rng(0)
    study, frames = tiny(
        [(i, 0, 800) for i in range(people)],
        [(i, day, rng.integers(27)) for i in range(people) for day in (0, 90)],
        [(i, 100 + i, "general") for i in range(events)],
        **QUICK,
    )
    return reassess.analyse(study, **frames)


@pytest.mark.parametrize("events", [12, 188])
def test_an_outcome_that_a_few_had_or_a_few_escaped_is_fitted_but_not_shared(events):
    results = with_events(events)
    assert results.tables["models"]["hr"].notna().all()
    shared = shared_of(results)
    about = {
        n for n, t in shared.tables.items() if "outcome" in t and (t["outcome"] == "any").any()
    }
    assert about <= {"analysed", "left_out", "notes", "recording_delay", "conclusions"}
    sizes = shared.row("analysed")
    assert sizes["people"] == 200
    assert {sizes[key] for key in ("events", "reoffended", "base_rate")} == {Absent.HIDDEN}
    assert shared.row("left_out")["events"] is Absent.HIDDEN


def test_many_episodes_or_rows_of_a_few_people_are_a_small_count():
    """Four people improve in each of five episodes. Sixty others stay level, and thirty worsen."""
    moves = [(f"often {i % 4}", 1000 * (i // 4), 20, 5) for i in range(20)]
    moves += [(f"once {i}", 0, 10, 10 if i < 60 else 22) for i in range(90)]
    scored = [row for who, at, x, y in moves for row in ((who, at, x), (who, at + 200, y))]
    study, frames = tiny(
        [(who, start, start + 300) for who, start, _, _ in moves],
        scored + [("once 0", 400 + day, 3) for day in range(30)],
        scale={"sem": 2},
        details=True,
    )
    results = reassess.analyse(study, **frames)
    assert results.tables["change_summary"]["people"].tolist() == [20, 60, 30, 0]
    assert results.tables["ledger"].query("code == 'outside_follow_up'")["rows"].item() == 30
    shared = shared_of(results)
    assert shared.row("change_summary", category="improved")["people"] is Absent.HIDDEN
    assert shared.row("change_summary", category="improved")["clear"] is Absent.HIDDEN
    assert shared.tables["first_against_last"]["people"].sum() == 90
    assert not shared.rows("ledger", code="outside_follow_up")


def by_column(values, column="region", **analysis):
    agency = simulate(600)
    people = agency.frames["people"].assign(**{column: np.resize(values, 600)})
    named = {"groups": [column], "covariates": [column]}
    study = one_outcome(agency, **QUICK | {"bootstrap": 0, "folds": 2} | named | analysis)
    return reassess.analyse(study, **agency.frames | {"people": people})


def names_in(tables):
    return " ".join(table.to_csv() for table in tables.values())


@pytest.mark.parametrize("column", ["officer", "Seen by"])
def test_officers_are_not_named_though_there_is_no_rater_column(column):
    results = by_column(["Ms Quill", "Mr Quill"], column, shareable=[])
    assert all("Quill" in results.tables[name].to_csv() for name in ("risk_groups", "coefficients"))
    assert "Quill" not in names_in(shared_of(results).tables)


def test_staff_cannot_be_marked_shareable():
    for column in ("officer", "Probation_Officer", "RATER ID"):
        with pytest.raises(InputError, match="staff are never named"):
            by_column(["Ms Quill"], column, shareable=[column])
    raters = simulate(600).frames["assessments"]["rater"].unique()[:2]
    results = by_column(raters, "Seen by", shareable=["Seen by"])
    assert raters[0] in results.tables["risk_groups"].to_csv()
    assert raters[0] not in names_in(shared_of(results).tables)


def test_a_shareable_column_names_all_but_its_rare_categories():
    results = by_column(["Tinyville", *["North", "South"] * 30], shareable=["REGION"])
    assert "Tinyville" in names_in(results.tables)
    shared = shared_of(results)
    assert "Tinyville" not in names_in(shared.tables)
    assert {*shared.tables["risk_groups"]["group"]} == {"North", "South"}
    assert known(shared.row("coefficients", term="region")["hr"])
