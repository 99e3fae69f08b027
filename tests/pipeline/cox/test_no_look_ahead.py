"""No kind of term knows on any day what was dated on that day or later."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reassess.models.encoding import Category
from reassess.models.terms import Histories, variables
from reassess.person_time.steps import Days
from reassess.stats.state_space import Drift
from reassess_schema.rules import RULES
from reassess_schema.study.terms import After
from support import intake_of, tiny

PEOPLE, DAYS = 25, 120
TERMS = [
    *(f"{rule}(stable)" for rule in RULES),
    "change(stable)", "mean(stable, 30)", "mean(stable, 90)", "linear(stable.a)", "stable.b",
    "change(stable.both)", "during(job)", "after(job)", "prior(any)", "prior(breach)",
    "spline(mean2(stable))", "during(job):first(stable)",
]  # fmt: skip
EXITS = ["completed", "dropped out"]
EVERY_DAY = Days(np.repeat(np.arange(PEOPLE), DAYS), np.tile(np.arange(DAYS), PEOPLE))


def records(seed):
    rng = np.random.default_rng(seed)

    def dated(size):
        return {"person_id": rng.integers(PEOPLE, size=size), "date": rng.integers(-20, DAYS, size)}

    scored = pd.DataFrame(dated(150)).drop_duplicates()
    scored[["a", "b"]] = rng.integers(0, 3, (len(scored), 2)) * 1.0
    scored["total"] = scored["a"] + scored["b"]
    scored.loc[rng.random(len(scored)) < 0.2, ["a", "b"]] = np.nan
    events = pd.DataFrame(dated(40)).assign(type=rng.choice(["general", "breach"], 40))
    events.loc[:1, ["date", "type"]] = [[-1, "general"], [-1, "breach"]]
    jobs = pd.DataFrame(dated(50)).rename(columns={"date": "start"})
    jobs["exit"] = rng.choice(EXITS, 50)
    return scored, events, jobs.assign(end=jobs["start"] + rng.integers(0, 40, 50))


def values(scored, events, jobs, **analysis):
    """Each variable, at the end of every day of every person."""
    scale = {"items": ["a", "b"], "item_min": 0, "item_max": 2, "domains": {"both": ["a", "b"]}}
    study, frames = tiny(
        [(f"{i:02}", 0, DAYS) for i in range(PEOPLE)],
        scored,
        events,
        scale=scale | {"expires_days": 50},
        **analysis,
    )
    study["data"] |= {"periods": {"job": {}}, "leading_zeros": "keep"}
    study["models"] = {"all": {"terms": TERMS}}
    frames |= {name: padded(frames[name]) for name in ("assessments", "events")}
    cohort = intake_of(study, frames | {"periods": {"job": padded(jobs)}}).cohort
    histories = Histories(cohort, {"stable": Drift(2, -1, 2, 1, 1)})
    exits = {kind: Category(After("job"), kind, "").read(histories).at(EVERY_DAY) for kind in EXITS}
    return exits | {
        str(variable): histories[variable].at(EVERY_DAY)
        for term in cohort.terms.values()
        for variable in variables(term)
    }


def padded(table):
    return table.assign(person_id=table["person_id"].map("{:02}".format))


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.integers(0, DAYS))
def test_no_record_changes_any_term_on_or_before_its_own_date(seed, today):
    scored, events, jobs = records(seed)
    whole, as_of = values(scored, events, jobs), values(scored, events, jobs, as_of=today)
    assert all(whole[kind].any() for kind in EXITS)
    jobs = jobs[jobs["start"] <= today]
    known = values(
        scored[scored["date"] <= today],
        events[events["date"] <= today],
        jobs.assign(
            end=jobs["end"].where(jobs["end"] <= today),
            exit=jobs["exit"].where(jobs["end"] <= today),
        ),
    )
    so_far = EVERY_DAY.day <= today
    for name in whole:
        np.testing.assert_array_equal(known[name][so_far], whole[name][so_far], err_msg=name)
    for name in ("during(job)", "after(job)", *EXITS):
        np.testing.assert_array_equal(as_of[name][so_far], whole[name][so_far], err_msg=name)


@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_windows_and_items_by_hand(seed):
    scored, events, jobs = records(seed)
    found, rows = values(scored, events, jobs), scored.sort_values("date").to_numpy()
    for i, (person, day) in enumerate(zip(EVERY_DAY.episode, EVERY_DAY.day + 1, strict=True)):
        own = [
            (day - date, b, total)
            for who, date, _, b, total in rows
            if who == person and date < day
        ]
        fresh = bool(own) and own[-1][0] <= 50
        expected = {"stable.b": own[-1][1] if fresh else np.nan}
        for days in (30, 90):
            inside = [total for age, _, total in own if age <= days]
            expected[f"mean(stable, {days})"] = np.mean(inside) if inside and fresh else np.nan
        assert {name: found[name][i] for name in expected} == pytest.approx(expected, nan_ok=True)
