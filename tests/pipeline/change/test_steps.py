"""Steps in scoring: finding them, and taking them off everywhere at once."""

import datetime as dt
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.models.measurement.sem import measure
from reassess.models.measurement.step_search import find_steps, restated_afresh
from reassess.models.measurement.steps import Steps, restated
from reassess.simulate import ExportWorld, simulate, simulate_export
from reassess.spells import Spells
from reassess_reports.disclosure import share
from reassess_schema.model_file import ScoringStep
from support import intake_of, one_outcome, tiny
from tests.pipeline.change.helpers import NO_WARNINGS, SIGMAS
from validation.forms import Forms, draw
from validation.steps import STEPS, WORLD, agency, shifted

pytestmark = NO_WARNINGS
AGENCY = simulate(900, replace(WORLD, mean=12), 1)
LAST = AGENCY.frames["people"]["end"].max()
DAY = LAST - pd.Timedelta(400, "D")


@pytest.mark.parametrize("world", STEPS)
def test_steps_are_found_and_nothing_else_is(world):
    cohort, (added, days) = agency(1), STEPS[world]
    found = find_steps(shifted(cohort, added), "stable")
    assert [cohort.last_day - each.step.day for each in found] == pytest.approx(days, abs=30)
    offices = {each.step.office for each in found}
    assert offices <= {"A" if "office" in world else None}
    for (step, size, _), ago in zip(found, days, strict=True):
        true = added(ago, 0, 0) - added(ago + 1, 0, 0)
        assert step.size == pytest.approx(true, abs=SIGMAS * (size.high - size.low) / 3.92)


def test_a_run_of_luck_among_a_few_dozen_people_in_one_office_is_no_step():
    export = simulate_export(500, ExportWorld(acute_days=40, programme_change=-3))
    assert not find_steps(intake_of(export.study, export.frames).cohort, "stable")


@pytest.mark.parametrize("left", [True, False])
def test_an_offices_standard_is_the_side_that_agrees_with_the_rest(left):
    cohort = shifted(agency(1), lambda ago, who, day: 3 * ((ago <= 365) == left) * (who % 4 == 0))
    ((step, *_),) = find_steps(cohort, "stable")
    assert step.earlier_is_standard == left


def test_a_jump_is_no_step_if_everyone_started_together_or_began_a_programme_then():
    cohort = shifted(agency(1), lambda ago, who, day: -3 * (day > 200))
    assert not find_steps(replace(cohort, start=0 * cohort.start), "stable")
    cohort, episode = shifted(agency(1), STEPS["down 2"][0]), np.arange(600)
    began = cohort.last_day - 366 - cohort.start
    assert not find_steps(
        replace(cohort, periods={"p": Spells(episode, began, began + 9)}), "stable"
    )


def test_a_step_comes_in_slowly_on_prefilled_forms():
    cohort, _ = draw(Forms(step=0.45, carry_over=0.5, items=False), 1_500, 1)
    measured = measure(cohort, "stable")
    (step,) = measured.steps.each
    assert (step.size, step.carried) == (pytest.approx(2.1, abs=0.5), pytest.approx(0.5, abs=0.15))


def test_restating_by_hand():
    rows = [(1, 0, 25), (1, 99, 10), (1, 100, 10), (1, 200, 10), (2, 150, 5)]
    cohort = intake_of(*tiny([(1, 0, 300), (2, 150, 300)], rows)).cohort
    for options, expected in [
        ({}, [26, 12, 10, 10, 5]),
        ({"carried": 0.5}, [26, 12, 11, 10.5, 5]),
        ({"earlier_is_standard": True}, [25, 10, 8, 8, 3]),
        ({"office": "elsewhere"}, [25, 10, 10, 10, 5]),
    ]:
        steps = {"stable": Steps((ScoringStep(day=100, size=2, **options),), (0, 26))}
        scores = restated(restated(cohort, steps), steps).scores["stable"]
        assert [*scores.value] == expected
        assert [*scores.as_recorded().value] == [25, 10, 10, 10, 5]


def test_a_back_test_sees_only_the_steps_of_its_day():
    cohort = shifted(agency(1), STEPS["up 2, then down 2"][0])
    today = restated(cohort, {"stable": measure(cohort, "stable").steps})
    for ago, most in ((500, 2), (950, 0)):
        scores = restated_afresh(today.until(cohort.last_day - ago)).scores["stable"]
        added = scores.value - scores.as_recorded().value
        assert (added.min(), added.max()) == (0, pytest.approx(most, abs=0.5))


def frames(points):
    forms = AGENCY.frames["assessments"]
    total = (forms["total"] + points * (forms["date"] >= DAY)).clip(0, 26)
    return AGENCY.frames | {"assessments": forms.assign(total=total)}


def study(**analysis):
    return one_outcome(AGENCY, rules=["latest", "weighted"], groups=[], **analysis)


@cache
def analysed(points, as_of=None):
    parts = ["models", "accuracy", "change"]
    return reassess.analyse(study(as_of=as_of), only=parts, **frames(points))


def risks(found):
    return found.restricted["caseload"].set_index("person_id")["risk"].dropna()


def test_a_run_names_the_step_and_takes_it_off_verdicts_scores_to_use_and_risks():
    plain, stepped = analysed(0), analysed(2)
    assert "scoring_steps" not in plain.tables
    (step,) = share(stepped.study, stepped.tables)["scoring_steps"].itertuples()
    assert abs(pd.Timestamp(step.date) - DAY).days < 15
    assert step.step_low < 2 < step.step_high
    assert (risks(stepped) / risks(plain)).between(0.85, 1.15).mean() > 0.95
    one, other = (found.restricted["current_change"] for found in (plain, stepped))
    assert (one["verdict"] == other["verdict"]).mean() > 0.95
    one, other = (found.restricted["current_scores"] for found in (plain, stepped))
    assert (other["score"] - one["score"]).between(1.5, 2.5).mean() > 0.95
    recorded = frames(2)["assessments"].groupby("person_id")["total"].last()
    assert [*other["latest"]] == [*recorded[other["person_id"]]]


def test_the_rules_are_compared_on_recorded_scores():
    assert (reassess.intervals(study(), **frames(2))["latest"] % 1 == 0).all()


def test_a_saved_model_knows_its_step():
    scored = reassess.score(study(), analysed(2).risk_models, **frames(2))
    assert [*risks(scored)] == pytest.approx([*risks(analysed(2))])


def test_a_step_after_the_fit_is_taken_off_and_an_older_format_only_tells_of_it():
    earlier = analysed(2, DAY.date() - dt.timedelta(days=1))
    assert "scoring_steps" not in earlier.tables
    old = earlier.risk_models.model_copy(update={"steps": None})
    plain = risks(reassess.score(study(), earlier.risk_models, **frames(0))).mean()
    for model, moved in ((earlier.risk_models, False), (old, True)):
        scored = reassess.score(study(), model, **frames(2))
        assert (abs(risks(scored).mean() / plain - 1) > 0.04) == moved
        assert any("retraining" in note for note in scored.notes)
    offer = reassess.validate(study(), earlier.risk_models, **frames(2)).recalibrated
    assert [step.earlier_is_standard for step in offer.steps["stable"]] == [True]
