"""Page one's sentences claim no more than the figures behind them, and promise nothing absent."""

import re
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

import reassess
from reassess.engine.tables import ExactTables
from reassess.simulate import World, simulate
from reassess_reports.report import build_report
from reassess_reports.sections.change.effects import does_change_matter
from reassess_reports.sections.change.page_one import who_changed
from reassess_reports.sections.cox.page_one import which_score
from reassess_reports.sections.risk.forecast import what_to_expect
from reassess_reports.sections.risk.page_one import group_verdict, how_accurate
from reassess_reports.sections.sample.reoffending import delay_in_brief
from reassess_schema.outputs.cox.questions import Basis
from reassess_schema.outputs.risk.questions import RiskQuestion
from reporting import altered, results_of, shared_of, staff_of, text_of
from support import one_outcome, tiny

RULES = ["first", "latest", "weighted"]


@cache
def results():
    return results_of(1500, rules=RULES)


def answering(**answers):
    table = results().tables["conclusions"]
    given = table["question"].astype(str).map(answers).fillna(table["answer"].astype(str))
    return altered(staff_of(results()), "conclusions", answer=given).lead


def test_untested_advice_says_so_in_its_headline():
    """Only the headline is given for a study's later scales and outcomes."""
    view = staff_of(results_of(25, rules=RULES)).lead
    assert which_score(view).headline == "By default, use a mean that favours recent scores."


def test_a_scale_with_no_clear_link_is_not_condemned():
    answer = which_score(answering(scale_predicts="no clear sign"))
    assert answer.sureness.startswith("This does not show that the scale is useless.")
    assert "If the scale is kept, use " in answer.detail


def test_an_unclear_loss_does_not_read_as_no_loss():
    view = answering(first_score_loses="too imprecise to say", latest_score_loses="clearly")
    assert "The first score could be better or worse." in which_score(view).detail


def test_a_score_is_promised_only_on_pages_that_give_it():
    view = answering(score_to_use="weighted")
    assert "page gives it" in which_score(view).next_step
    assert "page" not in which_score(replace(view, parts=("models",))).next_step
    study, frames = tiny(
        [(i, 0, 400) for i in range(20)],
        [(1, 0, 5), (1, 90, 9)],
        [(1, 200, "general")],
        rules=RULES,
    )
    view = staff_of(reassess.analyse(study, **frames)).lead
    assert "page" not in which_score(view).next_step


@pytest.mark.parametrize(("grade", "joint"), [("weakly", "and"), ("well", "but")])
def test_two_poor_findings_are_not_set_against_each_other(grade, joint):
    view = answering(risk_ranks=grade, scale_adds="no clear sign")
    assert how_accurate(view).headline.startswith(f"The risks rank people {grade}, {joint} “")


def test_one_sound_group_does_not_stand_for_many_unchecked():
    view = staff_of(results()).lead.of_outcome
    answers = ["not clearly off", "cannot tell", "cannot tell"]
    lines = pd.DataFrame({"answer": answers, "group": [*"abc"], "low": 0.8, "high": 1.1}).assign(
        outcome=view.outcome, question=[RiskQuestion.RISK_GROUP_CALIBRATION] * 3, subject="region"
    )
    lines = lines.reindex(columns=view.tables["conclusions"].columns)
    view = replace(view, tables=ExactTables({"conclusions": lines}))
    assert group_verdict(view) == (
        "1 of the 3 groups showed no clear gap in reoffending from others with the same risk, but "
        "one of up to 25% cannot be ruled out. 2 of the 3 groups had too few reoffences to tell: a "
        "gap of 50% or more cannot be ruled out."
    )


def test_page_one_gives_another_outcomes_faults():
    agency = simulate(3000, World(group_ratio=2.5))
    agency.study["analysis"] |= {"rules": ["latest"], "outcomes": ["any", "violent"]}
    view = staff_of(reassess.analyse(agency.study, only="accuracy", **agency.frames)).lead
    answer = how_accurate(view)
    assert "too low for region “South” (“any”, “violent”" in answer.detail
    assert answer.next_step.startswith("Do not approve")


def test_page_one_has_one_figure_for_who_changed_and_the_body_names_the_others_base():
    view = staff_of(results()).lead
    answer, row = who_changed(view), view.row("change_summary", category="improved")
    assert not re.search(r"\d", answer.detail) and not answer.figure
    low, high = (100 * row[f"either_way_{e}"] / row["reassessed"] for e in ("low", "high"))
    said = f"in 100 (likely range {low:.0f} to {high:.0f}) people"
    assert re.search(r"cannot be pinned on any one person, [^.]*" + re.escape(said), text_of(view))


def test_nobody_worse_than_usual_is_said_once():
    nobody = {"compared_with": "usual level", "clear_people": 0, "possible_people": 0}
    view = altered(staff_of(results()), "change_summary", **nobody).lead
    assert "reassessed, none were clearly worse than" in who_changed(view).headline


def test_too_few_reoffences_are_not_worded_as_no_sign():
    view = altered(answering(change_matters="cannot tell"), "change_effects", events_needed=4200.0)
    answer = does_change_matter(view.lead)
    assert "cannot tell" in answer.headline
    assert "about 4,200 reoffences" in answer.sureness


def test_a_forecasts_record_is_given_or_pointed_to():
    missed = answering(back_test_missed="yes", forecast_calibration="not clearly off")
    assert "missed its range once," in what_to_expect(missed).sureness
    assert "no reoffence on record since that supervision began" in what_to_expect(missed).detail
    shared = shared_of(results())
    withheld = altered(shared, "conclusions", answer="cannot tell").lead
    assert what_to_expect(withheld).sureness.endswith("is in the staff report only.")


def test_risks_that_were_not_made_are_not_said_to_allow_for_delay():
    late = {"source": "recorded dates", "median_days": 20, "complete_days": 60}
    with_risks, without = (
        delay_in_brief(altered(staff_of(run), "recording_delay", **late).lead)
        for run in (results(), results_of(300, only="models"))
    )
    assert with_risks == f"{without} Risks and forecasts allow for that."


def test_two_of_three_reoffending_is_too_few_reoffences():
    events = [(i, 50, "general") for i in range(2)]
    study, frames = tiny([(i, 0, 400) for i in range(3)], [(i, 0, i) for i in range(3)], events)
    view = staff_of(reassess.analyse(study, **frames)).lead
    assert how_accurate(view).headline == "Too few people reoffended to tell."


def test_someone_with_a_faulty_score_is_not_called_never_assessed():
    agency = simulate(100, World(visit_days=1e6))
    scored = agency.frames["assessments"]
    frames = agency.frames | {
        "assessments": scored.assign(total=scored["total"].mask(scored.index < 3, -1))
    }
    run = reassess.analyse(one_outcome(agency, rules=["first"]), only="models", **frames)
    finding = build_report(staff_of(run)).sections[1].blocks[0]
    assert "people with no usable score on the scale" in finding.detail
    assert finding.headline.endswith(" people, on the scale “stable”.")


@pytest.mark.parametrize("basis", [Basis.NONE_CLEARLY_BETTER, Basis.CLEARLY_BETTER])
def test_the_grounds_for_advice_name_their_scale(basis):
    sureness = which_score(answering(basis_of_advice=str(basis))).sureness
    assert sureness.startswith("The score advised for “stable” ")
