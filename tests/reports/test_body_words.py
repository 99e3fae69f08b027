"""The body and the appendix describe what was done, and label each figure for what it is."""

from functools import cache

import pytest

import reassess
from reassess.simulate import World, simulate
from reassess_reports import wording
from reassess_reports.sections.cox import combined, items
from reporting import QUICK, results_of, shared_of, staff_of, text_of
from support import one_outcome, tiny


@cache
def small_agency():
    """Its rarest outcome has too few events for any model."""
    agency = simulate(200, World(items=True))
    agency.study["analysis"] |= QUICK
    return reassess.analyse(agency.study, **agency.frames)


@pytest.mark.parametrize(
    ("padded", "plain"),
    [
        ("1.43 (0.98 to 2.10)", "1.43 (0.98 to 2.1)"),
        ("0.140 (0.088 to 1,400.00)", "0.14 (0.088 to 1,400)"),
        ("5.6 to 11.0", "5.6 to 11"),
        ("47.0 or more", "47 or more"),
        ("100.05", "100.05"),
        ("version 2.10", "version 2.10"),
    ],
)
def test_a_rounded_figure_claims_no_digit_that_it_lost(padded, plain):
    assert wording.unpadded(padded) == plain


def test_a_ratio_between_withheld_categories_is_not_given_as_the_columns_own():
    agency = simulate(600)
    people = agency.frames["people"]
    frames = agency.frames | {"people": people.assign(aid=["yes", "no"] * (len(people) // 2))}
    study = one_outcome(agency, **QUICK, covariates=["aid", "static"])
    results = reassess.analyse(study, only="combined", **frames)
    staff, shared = (
        [row[0] for row in list(combined.what_each_adds(of(results)))[1].rows]
        for of in (staff_of, shared_of)
    )
    assert "against" in staff[0]
    assert shared[:2] == ["any: aid (two values, not named here)", "any: static"]


def test_a_test_that_was_not_made_is_not_explained():
    view = staff_of(results_of(25, world=World(items=True), only="combined"))
    assert next(combined.what_each_adds(view)).detail == ""
    assert next(items.items_and_domains(view)).detail == ""


def test_a_period_with_no_estimate_is_not_said_to_go_with_anything():
    agency = simulate(25)
    spells = agency.frames["people"][["person_id", "start", "end"]].head(5)
    study = one_outcome(agency, **QUICK)
    study["data"]["periods"] = {"job": {"kind": "other"}}
    results = reassess.analyse(study, only="combined", periods={"job": spells}, **agency.frames)
    detail = next(combined.what_each_adds(staff_of(results))).detail
    assert detail == "There is no estimate for time in “job” or time after “job”."


def test_the_terms_of_a_curve_are_not_said_to_be_for_one_unit():
    assert "none of those reads alone" in wording.reading_ratios(["latest(s)", "latest(s)'"])
    assert wording.reading_ratios(["fin"]).endswith("what is named against not.")


@pytest.mark.parametrize(
    "said",
    [
        "Each outcome with enough events had one risk model",
        "Verdicts of clear and possible change came instead from each person's whole history",
        "Alpha shows how far items agree with each other",
        "its observed rate can be out of order by chance",
        "so two scales' counts differ",
    ],
)
def test_figures_that_seem_to_disagree_are_explained(said):
    assert said in text_of(staff_of(small_agency()))


def test_methods_name_the_default_rule_and_only_the_analyses_that_ran():
    results = small_agency()
    (default,) = set(results.tables["advice"]["default"].dropna())
    text = text_of(staff_of(results))
    assert f"The default rule ({default}) stood" in text
    assert "A combined Cox model added, in turn, static and" in text
    assert "emulated trials" not in text and "Published rates were checked" not in text


def test_checks_that_were_not_run_are_not_passed_as_sound():
    text = text_of(staff_of(results_of(25, only="models")))
    assert "This run left out the checks in" in text and "“accuracy”" in text


def test_an_unused_event_may_still_enter_a_risk():
    people, scores = [(i, 0, 400) for i in range(3)], [(i, 0, i) for i in range(3)]
    study, frames = tiny(people, scores, [(0, 50, "general"), (1, 60, "curfew")])
    assert "may still enter a risk" in text_of(staff_of(reassess.analyse(study, **frames)))
