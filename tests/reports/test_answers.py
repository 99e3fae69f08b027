"""Page one says what the numbers say, in worlds where the truth is known."""

import re

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.simulate import World, simulate
from reassess_reports import wording
from reassess_reports.report import answers, build_report
from reassess_reports.sections.change.effects import does_change_matter
from reassess_reports.sections.change.page_one import who_changed
from reassess_reports.sections.cox.page_one import which_score
from reassess_schema.outputs.spec import Absent
from reporting import QUICK, fast_drift, no_signal, results_of, staff_of
from support import one_outcome, tiny


def page_one_of(results):
    return list(answers(staff_of(results).lead).values())


def headlines(results):
    return [answer.headline for answer in page_one_of(results)]


def test_fast_drift():
    results = fast_drift()
    score, changed, matters, accuracy, forecast = headlines(results)
    verdicts = results.restricted["change"].query("verdict == 'clear change'")
    moved = verdicts.groupby("direction", observed=True)["person_id"].nunique()
    assert score == "Use the latest score."
    assert changed.endswith(
        f"{moved['improved']} clearly improved and {moved['deteriorated']} clearly got worse."
    )
    assert matters.startswith("Yes")
    view = staff_of(results).lead
    ratio, low, high = view.row("change_effects", term="real_change").with_bounds("hr")
    assert low < 1.2 < high
    assert f"{ratio:.2f} ({low:.2f} to {high:.2f}) times" in does_change_matter(view).detail
    assert accuracy == "The risks rank people well."
    caseload = results.restricted["caseload"].query("not reoffended")["risk"].dropna()
    assert forecast.startswith(f"About {caseload.sum():.0f} of {len(caseload):,} people")


def test_no_signal():
    results = no_signal()
    score, _, matters, accuracy, _ = headlines(results)
    assert score == "The scale does not clearly predict here beyond “static”."
    assert matters == "These data cannot tell whether change matters."
    assert "no clearly better than chance" in accuracy
    assert "the stated risks lie close together" in page_one_of(results)[3].detail


def test_a_scale_gets_no_credit_for_what_the_covariate_does():
    agency = simulate(1500, World(hazard_ratio=1, static_ratio=1.5))
    scored = agency.frames["assessments"]
    shuffled = scored.assign(total=scored["total"].sample(frac=1, random_state=1).to_numpy())
    frames = agency.frames | {"assessments": shuffled}
    results = reassess.analyse(one_outcome(agency, **QUICK), only="accuracy,combined", **frames)
    assert headlines(results)[3].startswith("The risks rank people well, but “stable” adds nothing")


def test_nobody_drifts_so_change_is_not_said_to_matter():
    matters = headlines(
        results_of(6000, world=World(drift=0, trend=0, sem=3.5, bounded=False), only="change")
    )[2]
    assert matters == "These data cannot tell whether change matters."


def test_a_scale_that_runs_the_wrong_way():
    world = World(hazard_ratio=0.85)
    score, _, _, accuracy, _ = page_one_of(results_of(1500, world=world, covariates=[]))
    assert score.headline == "The scale runs the wrong way here."
    assert "no use of what runs the wrong way: “stable”" in accuracy.detail


def test_too_few_events():
    score, _, matters, accuracy = page_one_of(results_of(25))
    assert {matters.headline, accuracy.headline} == {"Too few people reoffended to tell."}
    assert score.sureness.endswith("untested here. Too few people reoffended to tell.")


def test_a_planted_miscalibration_is_named():
    results = results_of(4000, world=World(group_ratio=2), only="accuracy")
    assert "too low for region “South”" in page_one_of(results)[3].detail


def page_one(study, frames, only=None):
    return page_one_of(reassess.analyse(study, only=only, **frames))


def test_the_base_rate_is_what_happened_even_where_risk_falls_with_time():
    """A quarter reoffend in the first year, and nobody in the four after it."""
    events = [(i, 1 + i % 300, "general") for i in range(0, 400, 4)]
    scores = [(i, 0, i * 7 % 19 + 5 * (i % 4 == 0)) for i in range(400)]
    study = tiny([(i, 0, 1825) for i in range(400)], scores, events, rules=["first"])
    detail = page_one(*study, only="models")[0].detail
    assert detail.endswith("Overall, about 25 in 100 people reoffended within a year.")


def test_a_wide_scale_is_read_in_round_steps():
    agency = simulate(1500)
    scored = agency.frames["assessments"]
    frames = agency.frames | {"assessments": scored.assign(total=scored["total"] * 40)}
    study = one_outcome(agency, **QUICK) | {"scales": {"total": {"min": 0, "max": 1040}}}
    results = reassess.analyse(study, only="models", **frames)
    best = results.tables["models"].set_index("rule").loc[results.tables["advice"]["rule"][0]]
    shared = staff_of(results).lead
    assert f"extra 100 points the rate of reoffending was {best['hr'] ** 100 - 1:.0%} higher" in (
        which_score(shared).detail
    )
    assert wording.interval(shared.row("models"), "hr").startswith("1.002")


def test_an_optimistic_reliability_is_not_said_to_flag_5_in_100():
    agency = simulate(2000, World(drift=0, trend=0, bounded=False, hazard_ratio=1))
    study = one_outcome(agency, **QUICK)
    study["scales"]["stable"] |= {"sem": 1.4}
    results = reassess.analyse(study, only="change", **agency.frames)
    counts = results.tables["change_summary"].set_index("category")["people"].iloc[:3]
    flagged = 1 - counts["unchanged"] / counts.sum()  # nobody has changed
    said = re.search(r"flag about (\d+) in 100", who_changed(staff_of(results).lead).sureness)
    assert int(said[1]) / 100 == pytest.approx(flagged, abs=3.5 * np.sqrt(0.15 / counts.sum()))
    assert flagged > 0.12


def test_nearly_everyone_reoffending_is_not_too_few_events():
    events = [(i, 10 + i, "general") for i in range(97)]
    study = tiny([(i, 0, 400) for i in range(100)], [(i, 0, i % 27) for i in range(100)], events)
    assert page_one(*study)[3].headline == "Too few people stayed offence-free to tell."


def test_a_faulty_row_is_counted_once_however_many_scales_it_holds():
    people, scored = [(i, 0, 99) for i in range(40)], [(i, 0, 5) for i in range(41)]
    study, frames = tiny(people, scored)
    study["scales"]["again"] = study["scales"]["stable"]
    document = build_report(staff_of(reassess.analyse(study, **frames)))
    assert document.warnings == ["1 faulty row was set aside: see restricted/set_aside.csv."]


def test_rows_set_aside_are_counted_on_page_one():
    agency = simulate(300)
    scored = agency.frames["assessments"]
    frames = agency.frames | {
        "assessments": scored.assign(total=scored["total"].mask(scored.index < 3, 77))
    }
    document = build_report(
        staff_of(reassess.analyse(one_outcome(agency, **QUICK), only="models", **frames))
    )
    assert any(note.startswith("3 faulty rows were set aside") for note in document.warnings)


@pytest.mark.parametrize(
    ("rate", "said"),
    [(0.001, "fewer than 1 in 100"), (0.124, "about 12 in 100"), (0.999, "more than 99 in 100")],
)
def test_a_rate_is_never_a_certainty(rate, said):
    assert wording.in_100(rate) == said


def test_numbers_read_cleanly():
    assert [
        wording.number(v)
        for v in (-0.001, -1.5, Absent.NOT_ESTIMABLE, pd.Series([None], dtype=float)[0])
    ] == [
        "0.00",
        "−1.50",
        "–",
        "–",
    ]
