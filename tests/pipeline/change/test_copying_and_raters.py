import numpy as np
import pandas as pd
import pytest

from reassess.models.measurement.copying import find_copying
from reassess.models.measurement.harshness import handover_effects
from reassess.stats.inference import Z95
from reassess_schema.outputs.reasons import Topic
from support import tiny
from tests.pipeline.change.helpers import (
    NO_WARNINGS,
    SIGMAS,
    described,
    job_of,
    scores_of,
    steady,
    study_of,
)

pytestmark = NO_WARNINGS


def copied(value, share):
    value, rng = value.copy(), np.random.default_rng(2)
    for wave in range(1, value.shape[1]):
        lazy = rng.random(len(value)) < share
        value[lazy, wave] = value[lazy, wave - 1]
    return value


def test_repeats_are_within_a_person():
    found = find_copying(scores_of([[3, 3, 5], [5, 6, np.nan]]))
    assert [*found.repeats] == [False, True, False, False, False]
    assert found.repeat_share == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "value",
    [
        steady(2000, 5),
        steady(2000, 5) * 10,
        steady(2000, 5) / 2,
        np.log(steady(2000, 5) + 1),
        steady(2000, 5, mean=2),
        steady(2000, 5, sem=0.6),
        steady(2000, 5) + 0.5 * (np.random.default_rng(3).random((2000, 5)) < 0.3),
    ],
    ids=["ones", "tens", "halves", "logarithms", "floor", "precise", "averaged"],
)
@pytest.mark.parametrize("share", [0, 0.3])
def test_the_share_copied_is_recovered(value, share):
    found = find_copying(scores_of(copied(value, share)))
    # Seen and expected repeats are each about as uncertain as a Poisson count, and at the floor
    # a third of reassessments are far enough from it to be of use.
    error = np.sqrt(2 * found.repeat_share / (found.reassessments / 3))
    assert found.copied_share == pytest.approx(share, abs=SIGMAS * error)
    assert found.corrected == bool(share)


def test_small_cohorts_are_seldom_accused_by_luck():
    accused = [find_copying(scores_of(steady(40, 4, seed))).corrected for seed in range(300)]
    assert np.mean(accused) < 0.05


def test_copies_do_not_shrink_the_sem_and_ids_do_not_matter():
    value = copied(steady(1500, 6), 0.35)
    sem = job_of(*study_of(value)).measurement.data_sem
    assert abs(sem.value - np.sqrt(4 + 1 / 12)) < SIGMAS * (sem.high - sem.low) / 3.92
    assert job_of(*study_of(value[::-1])).measurement.sem == pytest.approx(sem.value, rel=1e-5)


def test_mostly_copied_scores_label_nobody_unless_the_study_gives_an_sem():
    value = copied(steady(40, 8), 0.8)
    found = described(*study_of(value))
    assert {*found.restricted["change"]["category"]} == {"not labelled"}
    assert found.tables["copying"]["copied_share"].item() > 0.5
    given = described(*study_of(value, scale={"sem": 2}))
    assert "not labelled" not in {*given.restricted["change"]["category"]}
    assert Topic.ERROR in {*given.tables["notes"]["topic"]}


def test_raters_by_hand():
    rows = [(1, 0, 5, "Ann"), (1, 9, 5, "Ann"), (1, 19, 9, "Bo"), (2, 0, 9, "Bo"), (2, 9, 7, "Bo")]
    rows = pd.DataFrame([*rows, (2, 19, 1, None)], columns=["person_id", "date", "total", "rater"])
    found = described(*tiny([(1, 0, 99), (2, 0, 99)], rows))
    summary = found.tables["rater_summary"].iloc[0]
    assert [*summary[["raters", "mean_jump_same_rater", "mean_jump_new_rater"]]] == [2, 1, 4]
    named = found.restricted["raters"]
    counts = named[["rater", "assessments", "handovers", "reassessments", "repeated_scores"]]
    assert counts.to_numpy().tolist() == [["Ann", 2, 1, 1, 1], ["Bo", 3, 1, 2, 0]]
    assert named["harshness"].isna().all()
    assert not any("Ann" in table.to_csv() for table in found.tables.values())


def harshness_found(seed, spread, raters=30, people=1500):
    """Each rater's caseload has its own level of risk, which is not harshness."""
    rng = np.random.default_rng(seed)
    true, caseload = rng.normal(0, spread, raters), rng.normal(0, 3, raters)
    rater = rng.integers(raters, size=(people, 1)).repeat(3, axis=1)
    rater[:, 2] = rng.integers(raters, size=people)
    value = rng.normal(10, 2, rater.shape) + caseload[rater[:, :1]] + true[rater] - np.arange(3)
    scores = scores_of(value, rater=rater)
    found = handover_effects(scores, scores.value, scores.rater, raters)
    low, high = found.effect - Z95 * found.se, found.effect + Z95 * found.se
    bounds = {"harshness_low": low, "harshness_high": high}
    return found.sd, pd.DataFrame(bounds | {"true": true - true.mean()})


def test_harshness_is_recovered_with_honest_intervals():
    spreads, tables = zip(*(harshness_found(seed, 1) for seed in range(60)), strict=True)
    variances = np.square(spreads)
    assert variances.mean() == pytest.approx(1, abs=SIGMAS * variances.std() / np.sqrt(60))
    # The error is taken between cohorts, since the raters of one share theirs.
    covered = [t["true"].between(t["harshness_low"], t["harshness_high"]).mean() for t in tables]
    assert np.mean(covered) == pytest.approx(0.95, abs=SIGMAS * np.std(covered) / np.sqrt(60))


def test_a_risky_caseload_is_not_harshness():
    named = pd.concat(harshness_found(seed, 0)[1] for seed in range(20))
    assert ((named["harshness_low"] > 0) | (named["harshness_high"] < 0)).mean() < 0.05
