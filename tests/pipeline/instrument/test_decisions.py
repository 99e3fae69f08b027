"""Overrides, stepping down and reassessing less often, by hand and against known truth."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxTimeVaryingFitter

import reassess
from reassess.ingest.load import load
from reassess.instrument.ladder import Ladder
from reassess.instrument.less_often import levels_left
from reassess.instrument.overrides import judge_overrides, override_effect
from reassess.instrument.step_down import step_down
from reassess.person_time.steps import Days
from reassess.risk.fit import model_risk
from reassess_schema.errors import InputError
from reassess_schema.study import load_study
from reporting import QUICK, shared_of, staff_of, text_of
from support import case, intake_of, job_of, tiny
from validation.overrides import answers, world

LEVELS = ["I", "II", "III", "IV"]


def levelled(people, forms, events=(), custody=None, **data):
    """Each form is a person, a day, a calculated level and a final one."""
    forms = pd.DataFrame(forms, columns=["person_id", "date", "calc", "final"]).assign(total=5)
    kinds = ["person_id", "date", "type", "recorded"]
    study, frames = tiny(people, forms, pd.DataFrame(events, columns=kinds), custody)
    columns = {"calculated_level": "calc", "final_level": "final"}
    study["data"] |= {"assessments": {"columns": columns}} | data
    return study | {"official": {"levels": LEVELS}}, frames


def job_on(study, frames, scale=""):
    return job_of(intake_of(study, frames).cohort, scale, "any")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"insight": 0.9}, ("yes", "no clear sign", True)),
        ({"insight": -0.9}, ("no clear sign", "yes", False)),
        ({"share": 0.001}, ("cannot tell", "cannot tell", False)),
    ],
)
def test_only_informed_overrides_add(settings, expected):
    assert answers(intake_of(*world(4000, 0, **settings)).cohort) == expected


def test_the_ratio_is_that_of_lifelines_within_calculated_levels():
    study, frames = world(500, 0, insight=0.7, share=0.4)
    rank = {name: at for at, name in enumerate(study["official"]["levels"])}
    rows = frames["assessments"].merge(frames["people"])
    rows["day"] = rows["person_id"].map(frames["events"].set_index("person_id")["date"])
    rows["stop"] = np.fmin(np.minimum(rows["date"] + 180, rows["end"]), rows["day"])
    rows["shift"] = rows["final"].map(rank) - rows["calculated"].map(rank)
    rows = rows.assign(event=rows["stop"] == rows["day"]).query("date < stop")
    rows = rows[["date", "stop", "event", "shift", "calculated"]]
    theirs = CoxTimeVaryingFitter().fit(rows, "event", "date", "stop", strata="calculated")
    ours = override_effect(intake_of(study, frames).cohort, "any")
    assert np.log(ours["hr"]) == pytest.approx(theirs.params_["shift"], rel=1e-5)


def test_noise_at_the_ends_of_a_curved_scale_fools_only_a_straight_line():
    cohort = intake_of(*world(20_000, 0, ends=True)).cohort
    assert override_effect(cohort, "any")["hr"] == pytest.approx(1, abs=0.1)
    assert answers(cohort)[2]


def test_overrides_by_hand_and_a_blank_final_level_is_none():
    forms = [(0, 0, "II", "III"), (0, 100, "I", None), (1, 0, "II", "I"), (2, 0, "II", None)]
    forms += [(2, 5, None, "III"), (3, 0, "II", "II")]
    people, events = [(i, 0, 900) for i in range(4)], [(0, 200, "general", 200)]
    tables = judge_overrides(job_on(*levelled(people, forms, events))).tables
    assert tables["overrides"][["direction", "assessments", "share"]].to_numpy().tolist() == [
        ["up", 5, 0.4],
        ["down", 5, 0.2],
    ]
    fared = tables["override_outcomes"][["direction", "people", "reoffended"]]
    assert fared.to_numpy().tolist() == [
        ["down", 1, 0],
        ["none", 2, 0],
        ["up", 1, 1],
        ["down", 1, 0],
        ["up", 1, 1],
    ]


def test_those_left_are_weighted_to_the_levels_of_those_moved():
    pairs = [("I", "II"), *[("III", "IV")] * 3, *[("I", "I")] * 4, *[("III", "III")] * 2]
    forms = [(i, 0, *pair) for i, pair in enumerate(pairs)]
    events = [(i, 50, "general", 50) for i in (1, 4, 8)]
    result = judge_overrides(job_on(*levelled([(i, 0, 900) for i in range(10)], forms, events)))
    up = result.tables["override_outcomes"].iloc[-1]
    assert (up["rate"], up["rate_left"]) == pytest.approx((1 / 4, (1 / 4 + 3 / 2) / 4))


def test_the_state_case_has_noise_on_the_rows_of_its_model():
    folder = case("state")
    expected = pd.read_csv(folder / "study-expected_steps.csv").iloc[-1]
    found = override_effect(load(load_study(folder / "study.toml")).cohort, "any")
    assert (found["people"], found["events"]) == (expected["people"], expected["events"])
    assert np.log(found["hr"]) == pytest.approx(expected["coef"], abs=expected["se"] / 4)


def test_who_qualifies_today():
    names = [
        "clean",
        "high",
        "raised",
        "new",
        "violated",
        "long_ago",
        "jailed",
        "fled",
        "away",
        "gone",
        "reoffended",
    ]
    people = [(name, 700 if name == "new" else 0, 2000) for name in names]
    special = {"high": ("III", "III"), "raised": ("II", "III")}
    forms = [(name, start, *special.get(name, ("II", "II"))) for name, start, _ in people]
    events = [("violated", 636, "violation", 636), ("long_ago", 635, "violation", 635)]
    events += [("reoffended", 10, "general", 10)]
    periods = {"fled": {"kind": "absconded"}, "away": {"kind": "unobserved"}}
    study, frames = levelled(
        people, forms, events, [("jailed", 600, 700)], extract_date=1000, periods=periods
    )
    columns = ["person_id", "start", "end"]
    frames["periods"] = {
        "fled": pd.DataFrame([("fled", 600, 700), ("gone", 100, None)], columns=columns),
        "away": pd.DataFrame([("away", 600, 700)], columns=columns),
    }
    result = step_down(job_on(study, frames))
    listed = result.restricted["step_down_list"].set_index("person_id")["clean_days"]
    assert listed.to_dict() == {"clean": 1000, "long_ago": 365}
    assert [*result.tables["step_down"]["today"]] == [2, 8]
    wider = step_down(job_on(study | {"step_down": {"level": "iii", "clean_days": 300}}, frames))
    assert {*names} - {*wider.restricted["step_down_list"]["person_id"]} == {"gone", "reoffended"}


def test_past_qualifiers_are_judged_on_what_was_known_and_censoring_is_no_success():
    ends = [400, 400, *[1000] * 8, 1000, 1000, 1000]
    levels = ["I"] * 11 + ["IV"] * 2
    forms = [(i, 0, level, level) for i, level in enumerate(levels)]
    events = [(2, 300, "general", 380), (3, 500, "general", 500), (4, 731, "general", 731)]
    events += [(10, 300, "general", 310), (11, 400, "general", 400)]
    study, frames = levelled([(i, 0, end) for i, end in enumerate(ends)], forms, events)
    met, rest = step_down(job_on(study, frames)).tables["step_down"].itertuples()
    assert (met.people, met.reoffended, rest.people, rest.rate) == (10, 2, 2, 0.5)
    assert met.rate == pytest.approx(1 - 9 / 10 * 6 / 7)


@pytest.mark.parametrize("change", [{"step_down": {"level": "V"}}, {"outcomes": {}}])
def test_a_rule_that_cannot_apply_is_an_error(change):
    study, frames = levelled([(0, 0, 9)], [(0, 0, "I", "I")])
    with pytest.raises(InputError, match="step_down"):
        intake_of(study | {"step_down": {"clean_days": 90}} | change, frames)


def left_at(paths):
    """The table for people who are assessed every 100 days, and have these levels."""
    forms = [
        (i, 100 * k, LEVELS[at], LEVELS[at])
        for i, own in enumerate(paths)
        for k, at in enumerate(own)
    ]
    people = [(i, 0, 2000) for i in range(len(paths))]
    study, frames = levelled(people, forms, [(0, 1, "general", 1)], extract_date=400)
    table = levels_left(job_on(study, frames, "stable")).tables["reassessment_levels"]
    return table[table["interval_days"] == 200].set_index("level")


def test_reassessing_less_often_by_hand():
    table = left_at([[0, 1, 1, 1]] * 80 + [[2, 2, 2, 1]] * 80)
    assert table[["caseload", "saved", "elsewhere", "too_low"]].T.to_dict("list") == {
        "": [160, 292, 40, 20],
        "I": [40, 73, 20, 20],
        "II": [40, 73, 0, 0],
        "III": [80, 146, 20, 0],
    }


def test_a_local_level_comes_from_the_model_that_left_its_person_out():
    study, frames = world(800, 0)
    job = job_on(study, frames)
    ladder = Ladder.local(replace(job, earlier=model_risk(job)), "any")
    days = Days(np.arange(800), np.zeros(800, dtype=int))
    before, (fold, coefs) = ladder.out_of_sample(job.cohort, days), ladder.folds
    raised = ladder.folds._replace(coef={**coefs, 0: [coefs[0][0] + 2, *coefs[0][1:]]})
    moved = replace(ladder, folds=raised).out_of_sample(job.cohort, days) != before
    assert {*fold[moved]} == {0}
    assert coefs[0] != ladder.model.stored.coef


@pytest.mark.parametrize("official", [True, False])
def test_both_reports_have_it_all(official):
    study, frames = world(1500, 0, insight=-0.9, share=0.4)
    frames["people"]["region"] = np.resize(["north", "south"], 1500)
    analysis = {"rules": ["latest"], "groups": ["region"], "shareable": ["region"]}
    study |= {"analysis": QUICK | analysis, "models": {}}
    if not official:
        del study["official"], study["data"]["assessments"]
    results = reassess.analyse(study, only="accuracy", **frames)
    tables, basis = results.tables, "official" if official else "local"
    assert {*tables["step_down"]["basis"], *tables["reassessment_levels"]["basis"]} == {basis}
    for text in map(text_of, (staff_of(results), shared_of(results))):
        assert ("Overrides go the wrong way" in text) == official
        assert "under present supervision" in text
        assert f"at another {basis} level" in text
    if official:
        assert tables["levels_crossed"]["people"].sum() == 1500
        # No total, less its shared parts, leaves a few people or reoffenders.
        totals = [
            ("levels_crossed", "level"),
            *product(["override_outcomes"], ["level", "direction"]),
        ]
        for (name, total), count in product(totals, ("people", "reoffended")):
            shown = shared_of(results).tables[name].dropna(subset=count).iloc[:, :3]
            parts = tables[name].query("level != ''").merge(shown, "left", indicator=True)
            for _, own in parts.groupby(total):
                hidden = own[own["_merge"] == "left_only"]
                assert len(hidden) in (0, len(own)) or hidden[count].sum() > 12
