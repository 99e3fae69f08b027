"""Shared conclusions say nothing that the shared tables hide."""

from dataclasses import replace

import numpy as np
import pytest

import reassess
from reassess.engine.tables import ExactTables
from reassess.simulate import World, simulate
from reassess.stages import draw_conclusions
from reassess_reports.sections.cox.reassessment import how_often
from reassess_reports.sections.risk.page_one import group_verdict
from reporting import QUICK, results_of, shared_of, staff_of
from support import one_outcome, tiny

FIGURES = ["value", "low", "high", "p"]


def exact_and_shared(results):
    return results.tables["conclusions"], shared_of(results)["conclusions"]


def two_outcomes(general, violent):
    """200 people, of whom the first few reoffend."""
    rng = np.random.default_rng(0)
    study, frames = tiny(
        [(i, 0, 800) for i in range(200)],
        [(i, day, rng.integers(27)) for i in range(200) for day in (0, 90)],
        [(i, 100 + i, "general" if i < general else "violent") for i in range(general + violent)],
        **QUICK,
    )
    study["outcomes"] = {"any": ["general", "violent"], "violent": ["violent"]}
    return reassess.analyse(study, **frames)


def test_ten_events_give_conclusions_that_are_not_shared():
    exact, shared = (t[t["outcome"] == "violent"] for t in exact_and_shared(two_outcomes(40, 10)))
    assert exact.set_index("question").loc["score_to_use", "answer"] in QUICK["rules"]
    assert set(shared["answer"]) == {"cannot tell"}
    assert shared[[*FIGURES, "threshold", "rule"]].isna().all(axis=None)


def test_the_rate_after_change_follows_from_the_shared_figures():
    results = results_of(3000, world=World(drift=4, hazard_ratio=1.2), only="change")
    view = shared_of(results).lead
    rate = view.row("conclusions", question="rate_after_change", subject="deteriorated")["value"]
    ratio = view.row("change_effects", term="deteriorated_lagged")["hr"]
    assert rate == round(1 - (1 - view.row("analysed")["base_rate"]) ** ratio, 2)


def test_raters_and_rare_groups_are_not_named():
    agency = simulate(600)
    officers, scored = np.resize(["Ms Quill", "Mr Quill"], 600), agency.frames["assessments"]
    people = agency.frames["people"].assign(officer=officers)
    people["region"] = people["region"].mask(people.index < 4, "Tinyville")
    frames = agency.frames | {
        "people": people,
        "assessments": scored.assign(rater=np.resize(officers, len(scored))),
    }
    study = one_outcome(agency, **QUICK, groups=["officer", "region"])
    exact, shared = exact_and_shared(reassess.analyse(study, only="accuracy", **frames))
    for name in ("Quill", "officer", "Tinyville"):
        assert name in exact.to_csv()
        assert name not in shared.to_csv()


@pytest.fixture(scope="module")
def uneven():
    return results_of(4000, world=World(group_ratio=2), only="accuracy", shareable=["region"])


def test_a_shareable_group_keeps_its_answer_but_not_its_exact_figures(uneven):
    exact, shared = (t[t["question"] == "group_calibration"] for t in exact_and_shared(uneven))
    assert list(shared["answer"]) == list(exact["answer"])
    assert list(shared["value"]) == list(shared_of(uneven)["groups"]["eo"]) != list(exact["value"])
    verdict = group_verdict(shared_of(uneven).lead.of_outcome, "risk_group_calibration")
    assert "too low for region “South”" in verdict


def test_groups_that_are_not_shared_are_not_said_to_be_sound(uneven):
    analysis = uneven.study.analysis.model_copy(update={"shareable": []})
    private = replace(uneven, study=uneven.study.model_copy(update={"analysis": analysis}))
    verdict = group_verdict(shared_of(private).lead.of_outcome, "risk_group_calibration")
    assert verdict == "Results by group are in the staff report only."


@pytest.mark.parametrize("high", [0.0096, 0.0104])
def test_rounding_does_not_turn_the_advice_on_intervals_round(high):
    results = results_of(600, only="checks")
    losses = results.tables["reassessment_intervals"].assign(loss_low=-0.01, loss_high=high)
    tables = {**results.tables, "reassessment_intervals": losses}
    tables["conclusions"] = draw_conclusions(results.study, tables)
    results = replace(results, tables=ExactTables(tables))
    staff, shared = (next(how_often(of(results).lead)).headline for of in (staff_of, shared_of))
    assert ("might do worse" if high > 0.01 else "added little") in staff
    assert shared == "The rounded figures do not settle what a longer interval would lose."
