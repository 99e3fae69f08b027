"""The vectorised timeline against a reading of the rules one person and one day at a time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reassess
from reassess.cox.intervals import rule_intervals
from reassess.engine.job import Job
from reassess.models.measurement.sem import Measurement
from reassess.person_time.rules import FUNCTIONS
from reassess.person_time.time_at_risk import through_every_event
from reassess.stats.state_space import Drift
from reassess_schema.rules import RULES
from support import intake_of, tiny

LOOKBACK = 15
DRIFT = Drift(mean=8, trend=-1, between=20, drift=4, noise=3)
days, kinds = st.integers(-20, 75), st.sampled_from(["general", "breach", "death"])
person = st.fixed_dictionaries({
    "end": st.integers(0, 70),
    "scores": st.lists(st.tuples(days, st.integers(0, 26)), max_size=6),
    "events": st.lists(st.tuples(days, kinds), max_size=2),
    "custody": st.lists(st.tuples(days, st.none() | st.integers(0, 15)), max_size=3),
})  # fmt: skip
cohorts = st.lists(person, min_size=1, max_size=4)
ANCHOR = {"end": 5, "scores": [(0, 1)], "events": [(5, "general")], "custody": []}


def study_of(people, lag):
    people = list(enumerate([*people, ANCHOR]))
    return tiny(
        [(i, 0, p["end"]) for i, p in people],
        [(i, *score) for i, p in people for score in p["scores"]],
        [(i, *event) for i, p in people for event in p["events"]],
        [(i, a, None if n is None else a + n) for i, p in people for a, n in p["custody"]],
        lag_days=lag,
        remand_days=0,
        lookback_days=LOOKBACK,
        competing=["death"],
    )


def daily(people, lag, rules):
    settings, frames = study_of(people, lag)
    settings["analysis"]["rules"] = rules
    cohort = intake_of(settings, frames).cohort
    rows = rule_intervals(Job(cohort, "stable", "any", Measurement(drift=DRIFT)))
    return {
        (int(row["person_id"]), day): row | {"event": row["event"] * (day == row["stop"])}
        for row in rows.to_dict("records")
        for day in range(row["start"] + 1, row["stop"] + 1)
    }


def in_custody(p, day):
    spells = [(a, 999 if n is None else a + n) for a, n in p["custody"]]
    return all(any(a <= moment <= b for a, b in spells) for moment in (day - 0.5, day + 0.5))


def by_hand(p, lag, day):
    def first(kind):
        return min((d for d, k in p["events"] if k == kind and 0 <= d <= p["end"]), default=999)

    known = {(d, s) for d, s in p["scores"] if d >= -LOOKBACK and d + lag < day}
    if not known or day > min(first("general"), first("death"), p["end"]) or in_custody(p, day):
        return None
    t = np.array(sorted({d for d, _ in known}))
    y = np.array([np.mean([s for d, s in known if d == when]) for when in t])
    read_on = t[-1] + (day - 1 - lag - t[-1]) // 30 * 30
    return {
        "event": int(day == first("general")),
        "first": y[0],
        "latest": y[-1],
        "mean2": y[-2:].mean(),
        "mean3": y[-3:].mean(),
        "cumulative": y.mean(),
        "weighted": np.average(y, weights=0.5 ** ((day - t) / 180)),
        "highest": y.max(),
        "lowest": y.min(),
        "linear": np.clip(np.polyval(np.polyfit(t, y, min(len(t) - 1, 1)), read_on), 0, 26)
        if len(t) > 1
        else y[0],
    }


@settings(max_examples=60)
@given(cohorts | st.lists(person, min_size=6, max_size=8), st.sampled_from([0, 0, 7]))
def test_every_day_of_every_person(people, lag):
    found = daily(people, lag, [rule for rule in RULES if "filtered" not in rule])
    for i, p in enumerate(people):
        for day in range(1, 77):
            expected = by_hand(p, lag, day)
            assert ((i, day) in found) == (expected is not None)
            if expected:
                assert {key: found[i, day][key] for key in expected} == pytest.approx(
                    expected, abs=1e-8
                )


@given(cohorts, st.integers(0, 70), st.integers(0, 26))
def test_no_assessment_changes_any_value_on_or_before_its_own_date(people, date, score):
    more = [p | {"scores": [*p["scores"], (date, score)]} for p in people]
    before, after = (
        {
            key: {name: value for name, value in row.items() if name not in ("start", "stop")}
            for key, row in daily(cohort, 0, list(RULES)).items()
            if key[1] <= date
        }
        for cohort in (people, more)
    )
    assert before == after


def test_each_episode_has_its_own_clock_and_first_event():
    study, frames = tiny(
        [("a", 0, 100), ("a", 500, 600)],
        [("a", 0, 4), ("a", 480, 9)],
        [("a", 50, "general"), ("a", 520, "general")],
        rules=["first"],
    )
    rows = reassess.intervals(study, **frames)
    expected = pd.DataFrame({"start": 0, "stop": [50, 20], "event": 1, "first": [4.0, 9.0]})
    pd.testing.assert_frame_equal(rows[expected.columns], expected, check_dtype=False)


def test_every_listed_rule_has_its_function():
    assert {*FUNCTIONS} == {*RULES}


@given(cohorts)
def test_every_event_counts_once_a_day_and_ends_nothing(people):
    cohort = intake_of(*study_of(people, 0)).cohort
    rows = through_every_event(cohort, "any", np.zeros(len(cohort), dtype=int)).rows
    found = {
        (int(cohort.person_id[episode]), day): event and day == stop
        for episode, start, stop, event in zip(
            rows.episode, rows.start, rows.stop, rows.event, strict=True
        )
        for day in range(start + 1, stop + 1)
    }
    expected = {
        (i, day): (day, "general") in p["events"]
        for i, p in enumerate([*people, ANCHOR])
        for day in range(1, p["end"] + 1)
        if not in_custody(p, day) and not any(k == "death" and 0 <= d < day for d, k in p["events"])
    }
    assert found == expected
