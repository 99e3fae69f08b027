"""Data that support little or nothing get a reason, never a number."""

import numpy as np
import pytest

from reassess.change import growth
from reassess.change.describe import describe_change
from reassess.change.effects import relate_change
from reassess.engine.job import Job
from reassess.stats.inference import Z95
from tests.pipeline.change.helpers import (
    NO_WARNINGS,
    described,
    job_of,
    notes,
    related,
    scores_of,
    steady,
    study_of,
)

pytestmark = NO_WARNINGS
EVENTS = [(i, 400 + 9 * i, "general") for i in range(20)]


@pytest.mark.parametrize(
    ("value", "scale", "reason"),
    [
        (steady(20, 3), {}, "fewer than 30"),
        (np.full((40, 3), 7.1), {"reliability": 0.8}, "do not vary"),
        (steady(40, 1).repeat(3, axis=1), {}, "copied forward"),
        (steady(40, 2), {}, "three assessments"),
        (steady(40, 3) > 13, {"max": 1}, "only two values"),
    ],
    ids=["tiny", "constant", "never moving", "two waves", "yes or no"],
)
def test_nobody_is_labelled(value, scale, reason):
    study = study_of(value, events=EVENTS, scale=scale)
    found = described(*study)
    assert {*found.restricted["change"]["category"]} == {"not labelled"}
    assert found.restricted["assessments"]["index"].isna().all()
    assert "measurement" not in found.tables
    assert reason in notes(found)
    effects = related(*study)
    assert effects["hr"][["real_change", "improved", "deteriorated"]].isna().all()
    assert [*effects["hr"].isna()] == [*(effects["reason"] != "")]


def test_repeats_of_yes_or_no_are_not_called_copies():
    assert "copying" not in described(*study_of(steady(20, 3) > 13, scale={"max": 1})).tables


def test_nobody_reassessed():
    study = study_of(steady(40, 1), events=EVENTS, scale={"sem": 2, "cutoff": 12}, details=True)
    assert {*described(*study).restricted["change"]["category"]} == {"not reassessed"}
    assert {*related(*study)["cause"]} == {"no variation"}


def test_a_scale_with_no_scores():
    settings, frames = study_of(steady(40, 3), events=EVENTS)
    settings["scales"]["other"] = {"min": 0, "max": 5, "sem": 1, "cutoff": 2}
    frames["assessments"] = frames["assessments"].assign(other=np.nan, rater="Ann")
    job = job_of(settings, frames, "other")
    found = describe_change(job)
    assert found.restricted["change"].empty
    assert not found.tables["change_summary"]["people"].any()
    effects = relate_change(Job(job.cohort, "other", "any", job.measurement))
    assert effects.tables["change_effects"]["hr"].isna().all()


@pytest.mark.parametrize(("method", "label"), [("jt", "unchanged"), ("gln", "not labelled")])
def test_an_sem_above_the_sd(method, label):
    found = described(*study_of(steady(20, 2), scale={"sem": 9, "change_method": method}))
    assert {*found.restricted["change"]["category"]} == {label}
    assert found.tables["measurement"]["reliability"].isna().all()
    assert "no smaller than the SD" in notes(found)


@pytest.mark.parametrize(("sem", "note"), [(1, "is below the one"), (3, "is above the one")])
def test_the_datas_figure_stands_beside_the_studys(sem, note):
    value = steady(60, 6)
    found = described(*study_of(value, scale={"sem": sem, "sd": 20}))
    table = found.tables["measurement"].set_index("source")
    assert dict(table["used"]) == {"study": True, "data": False}
    own = 1 - table.loc["data", "sem"] ** 2 / value[:, 0].var(ddof=1)
    assert [*table["reliability"]] == pytest.approx([1 - (sem / 20) ** 2, own])
    assert note in notes(found)


def test_a_category_of_one_person_is_not_made_certain_by_robust_errors():
    value = steady(60, 1, mean=15).repeat(2, axis=1)
    value[5] = 20, 2
    effects = related(*study_of(value, events=EVENTS, scale={"sem": 2}))
    line = effects.loc["improved"]
    # One event gives at most one unit of information.
    assert line["events"] == 1
    assert np.log(line["hr_high"] / line["hr"]) / Z95 >= 1
    assert effects.loc["deteriorated", "reason"] == "too few events"


def test_a_score_from_the_day_of_the_event_is_not_change_before_it():
    value, day = steady(60, 1).repeat(2, axis=1), np.tile([0, 1000], (60, 1))
    value[:20, 1], day[:20, 1] = 26, [when for _, when, _ in EVENTS]
    same_day = related(*study_of(value, day, EVENTS, scale={"sem": 1}))
    assert same_day.loc["deteriorated", "events"] == 0
    day[:20, 1] -= 1
    day_before = related(*study_of(value, day, EVENTS, scale={"sem": 1}))
    assert day_before.loc["deteriorated", "events"] == 20


def test_growth_uses_everyone_whatever_their_ids():
    value = steady(400, 2) + np.random.default_rng(1).random((400, 2))
    table, renamed = (growth.growth_table(scores_of(v)) for v in (value, value[::-1]))
    assert table["people"][0] == 400
    assert table["loglik"][0] == pytest.approx(renamed["loglik"][0])
    assert "three assessments" in table["reason"][1]


def test_slopes_need_some_people_with_three_assessments_not_most():
    value = steady(90, 4) + np.outer(np.arange(90) % 5, np.arange(4))
    value[30:, 1:] = np.nan
    assert growth.growth_table(scores_of(value))["bic"].idxmin() == 1
