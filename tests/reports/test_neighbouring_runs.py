"""Pairs of runs that differ in one person: what is shared must not tell what happened to them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import reassess
from reassess_reports.disclosure import share
from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.spec import Kind
from support import tiny

PEOPLE = 300


def shared(events=(), custody=(), *, target_has_static=True, target_scored=True, others=(41, 41)):
    """Person 0 is the one whom a reader knows about. `others` had a general or a violent event."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"person_id": range(PEOPLE), "start": 0, "end": 800 + np.arange(PEOPLE)})
    people["static"] = rng.integers(10, size=PEOPLE).astype(float)
    people["region"] = np.resize(["North", "South"], PEOPLE)
    scored = pd.DataFrame({"person_id": np.repeat(range(PEOPLE), 2), "date": [0, 90] * PEOPLE})
    scored[["total", "acute"]] = rng.integers(27, size=(2 * PEOPLE, 2)).astype(float)
    if not target_has_static:
        people.loc[0, "static"] = np.nan
    if not target_scored:
        scored.loc[:1, "acute"] = np.nan
    kinds = ["general"] * others[0] + ["violent"] * others[1]
    study, frames = tiny(
        people,
        scored,
        [(i, 110 + 5 * i, kind) for i, kind in enumerate(kinds, 1)] + [(0, *e) for e in events],
        [(i, 700, 720) for i in range(100, 141)] + [(0, *spell) for spell in custody],
        rules=["first", "latest"],
        covariates=["static"],
        groups=["region"],
        shareable=["region"],
    )
    study["scales"]["acute"] = {"column": "acute", "min": 0, "max": 26}
    study["outcomes"] = {"any": ["general", "violent"], "violent": ["violent"]}
    results = reassess.analyse(study, only="models", **frames)
    return share(results.study, results.tables)


def counts(tables):
    """Each count of people, by its table, its row's keys and its column."""
    return {
        (name, *(str(row[key]) for key in spec_of(name).keys), column): row[column]
        for name, table in tables.items()
        for row in table.to_dict("records")
        for column in spec_of(name).of_kind(table, Kind.PEOPLE)
        if pd.notna(row[column])
    }


def lines(tables, *names):
    return {name: tables[name][spec_of(name).keys].to_csv(index=False) for name in names}


HISTORIES = [{}, {"events": [(333, "violent")]}, {"custody": [(200, 260)]}]


def test_one_person_without_a_second_scale_is_not_found_by_subtraction():
    runs = [
        shared(**history, target_scored=False, others=(40, 40))["analysed"] for history in HISTORIES
    ]
    for analysed in runs:
        first, second = (own.drop(columns="scale") for _, own in analysed.groupby("scale"))
        pd.testing.assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True))
        pd.testing.assert_frame_equal(analysed, runs[0])


def test_a_new_offence_between_two_runs_shows_no_type_and_no_date():
    """No count here lies where rounding turns. The last test bounds what one that does can show."""
    before = shared(others=(40, 40))
    for event in [(150, "violent"), (700, "violent"), (333, "general")]:
        after = shared([event], others=(40, 40))
        assert counts(after) == counts(before)
        pd.testing.assert_frame_equal(after["analysed"], before["analysed"])
        assert not {"loglik", "aic", "bic"} & {*after["models"]}


@pytest.mark.parametrize("history", HISTORIES[1:])
def test_no_line_exists_because_of_the_one_person_without_a_covariate(history):
    quiet, eventful = (shared(**own, target_has_static=False) for own in ({}, history))
    names = [name for name in quiet if name != "conclusions"]
    assert [*eventful] == [*quiet]
    assert lines(eventful, *names) == lines(quiet, *names)
    assert "missing" not in quiet["coefficients"].to_csv()


@pytest.mark.slow
@settings(max_examples=8, deadline=None, phases=[Phase.generate])
@given(
    others=st.tuples(st.integers(0, 45), st.integers(0, 45)),
    event=st.tuples(st.integers(1, 900), st.sampled_from(["general", "violent"])),
    has=st.fixed_dictionaries({"target_has_static": st.booleans(), "target_scored": st.booleans()}),
)
def test_one_persons_event_moves_each_count_by_nothing_or_by_five(others, event, has):
    others = (others[0] + 1, others[1] + 1)
    before, after = (counts(shared(e, others=others, **has)) for e in ([], [event]))
    assert all(count > 10 and count % 5 == 0 for count in (before | after).values())
    assert {abs(after[key] - before[key]) for key in before.keys() & after.keys()} <= {0, 5}
