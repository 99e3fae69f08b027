"""What the reports say of the agency's instrument, and what the shared one keeps back."""

import re

import numpy as np
import pytest

import reassess
from reassess.stages import draw_conclusions
from reassess_reports.disclosure import share
from reassess_reports.report import answers, build_report
from reassess_reports.sections.instrument.words import does_it_hold
from reassess_reports.view import View
from reassess_schema.study import parse_study
from reporting import shared_of, staff_of, text_of
from support import ROOT
from tests.pipeline.instrument.helpers import counted, tables_for, with_norms

HOLDS = "Does our instrument hold here?"


def both(settings, frames):
    study, tables = parse_study(settings, ROOT), dict(tables_for(settings, frames))
    tables["conclusions"] = draw_conclusions(study, tables)
    return View(tables, study), View(share(study, tables), study)


def said(view):
    answer = does_it_hold(view)
    return f"{answer.detail} {answer.sureness}"


def test_norms_on_a_static_scale_lead_page_one(tmp_path):
    settings, frames = counted((1, "a", 200, 20), (2, "a", 200, 40), (3, "a", 200, 80))
    del settings["official"]
    frames["assessments"] = frames["assessments"].drop(columns="final_level").eval("fixed = total")
    settings["scales"]["fixed"] = {"min": 1, "max": 3, "static": True}
    settings, frames = with_norms((settings, frames), tmp_path, "1,0.2 2,0.4 3,0.8", "fixed")
    results = reassess.analyse(settings, only="accuracy", **frames)
    for view in (staff_of(results), shared_of(results)):
        question, answer = next(iter(answers(view.lead).items()))
        assert question == HOLDS
        assert "The published rates for “fixed” were too high." in answer.detail
        assert answer.next_step == "Quote this report's rates, and not the published ones."
        assert "E/O, published ÷ observed, was 2" in text_of(view)
    without = results.study.model_copy(update={"norms": []})
    assert HOLDS not in answers(View(results.tables, without, parts=results.parts).lead)


def test_norms_that_are_right_overall_but_too_steep_are_said_to_be(tmp_path):
    study = counted((1, "a", 400, 100), (2, "a", 400, 120), (3, "a", 400, 140))
    for view in both(*with_norms(study, tmp_path, "low,0.1 medium,0.3 high,0.5")):
        assert "not clearly off overall" in said(view)
        assert "more steeply" in said(view)


def test_uneven_overrides_reach_page_one_and_a_model_of_them_gives_no_second_answer():
    settings, frames = counted((2, "a", 400, 80), (2, "b", 400, 80), (3, "a", 100, 30))
    forms = frames["assessments"]
    raised = forms.index.isin([*range(0, 400, 10), *range(400, 800, 3)])
    forms["calculated_level"] = forms["final_level"]
    forms["final_level"] = forms["final_level"].mask(raised, "high")
    settings["models"] = {"both": {"terms": ["calculated_level", "final_level"]}}
    results = reassess.analyse(settings, only=["accuracy", "combined"], **frames)
    for view in (staff_of(results), shared_of(results)):
        assert "The model “both” is no test of overrides" in text_of(view)
        assert "There is no clear sign that overrides add" in text_of(view)
        assert "moved up was higher for race “b”" in said(view)
        assert "moved up was lower for race “a”" in said(view)
        assert "moved down was" not in said(view)


def test_a_gap_that_is_hidden_for_a_later_outcome_is_said_to_be():
    settings, frames = counted((1, "a", 400, 80), (3, "a", 400, 160), (3, "b", 400, 160))
    frames["events"].loc[:39, "type"] = "rare"
    settings["outcomes"] = {"any": ["general", "rare"], "rare": ["rare"]}
    exact, shared = both(settings, frames)
    assert "staff report only" in said(shared)
    assert "staff report only" not in said(exact)


def test_faults_with_a_later_outcome_reach_page_one():
    cells = (1, "a", 300, 120), (2, "a", 300, 30), (1, "b", 300, 200), (2, "b", 300, 80)
    settings, frames = counted(*cells)
    frames["events"].loc[len(frames["events"])] = 0, 700, "rare"
    settings["outcomes"] = {"rare": ["rare"], "any": ["general"]}
    for view in both(settings, frames):
        assert "clearly less than those just below them (“any”)" in said(view)
        assert "higher for race “b” (“any”)" in said(view)
        assert "ranked people the wrong way (“any”)" in said(view)


def test_levels_are_compared_across_one_that_nobody_has():
    exact, shared = both(*counted((1, "a", 300, 120), (3, "a", 300, 30)))
    assert "out of order" in said(exact)
    assert re.search(r"any: high [^a-z]*(to [^a-z]*)*lower: out of order", text_of(exact))
    assert shared.tables["official_levels"]["step"].isna().all()


def test_an_uncertain_or_hidden_gap_is_never_worded_as_none():
    exact, shared = both(*counted((1, "a", 300, 30), (3, "a", 300, 90), (3, "b", 30, 9)))
    assert "too uncertain to judge" in said(exact)
    assert "staff report only" in said(shared)
    assert "no gap" not in said(exact) + said(shared)


@pytest.mark.parametrize("seed", range(8))
def test_the_groups_that_are_hidden_never_add_up_to_a_few(seed):
    rng = np.random.default_rng(seed)
    sizes = [(rank, group, rng.choice([4, 30, 90, 200])) for rank in (1, 2, 3) for group in "abcd"]
    exact, shared = both(*counted(*((*cell, rng.binomial(cell[2], 0.3)) for cell in sizes)))
    keys = ["level", "horizon_days", "group"]
    truth, shown = (
        v.tables["official_levels"].dropna(subset="group").set_index(keys) for v in (exact, shared)
    )
    shown = shown.reindex(truth.index)
    assert shown["reoffended"].notna().any()
    for count, told_by in (("people", ["share", "rate"]), ("reoffended", ["rate", "rate_high"])):
        hidden = shown[[count, *told_by]].isna().all(axis=1)
        for _, cell in hidden.groupby(keys[:2]):
            assert cell.all() or not cell.any() or truth[count][cell.index[cell]].sum() > 12


def test_a_few_overrides_cannot_be_counted_from_the_two_bases():
    tables = []
    for moved in (0, 1, 2):
        settings, frames = counted((1, "a", 200, 40), (2, "a", 200, 60))
        forms = frames["assessments"]
        forms["calculated_level"] = forms["final_level"].mask(forms.index < moved, "medium")
        tables.append(both(settings, frames)[1].tables["official_levels"])
    for table in tables[1:]:
        columns = ["people", "reoffended", "rate", "share"]
        assert table[columns].equals(tables[0][columns])


def test_a_backwards_instrument_is_called_so_though_no_one_step_is_clear():
    exact, _ = both(*counted((1, "a", 150, 57), (2, "a", 150, 45), (3, "a", 150, 33)))
    assert does_it_hold(exact).headline == "The final level ranks people the wrong way."
    assert "lower: out of order" not in text_of(exact) and "may be chance" not in said(exact)


def test_a_fall_that_the_shared_table_shows_is_worded_whatever_else_is_hidden():
    settings, frames = counted((1, "a", 300, 120), (2, "a", 300, 30), (3, "a", 20, 3))
    assert all("out of order" in said(view) for view in both(settings, frames))


def test_hidden_norms_are_not_said_to_be_beyond_judging(tmp_path):
    study = counted((1, "a", 400, 4), (2, "a", 400, 4), (3, "a", 400, 4))
    exact, shared = both(*with_norms(study, tmp_path, "low,0.1 medium,0.3 high,0.5"))
    assert "were too high" in said(exact) and "cannot be judged" not in said(shared)


def test_a_later_run_says_which_adverse_findings_are_new():
    sound, _ = both(*counted((1, "a", 300, 30), (3, "a", 300, 120)))
    spoilt, _ = both(*counted((1, "a", 300, 120), (3, "a", 300, 30)))
    _, news, table = build_report(spoilt, earlier=(sound, "before")).sections[0].blocks
    assert any(line.startswith("New: The final level is out of order") for line in news.items)
    # By hand: 0.8 × 0.6 of pairs are ranked rightly, and 0.44 are tied.
    assert ["0.70", "0.30"] in [[was[:4], now[:4]] for _, was, now in table.rows]
