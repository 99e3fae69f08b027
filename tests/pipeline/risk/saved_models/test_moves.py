"""Moves of level, on caseloads written out by hand."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reassess.engine.tables import arranged
from reassess.risk.scoring.moves import with_moves
from reassess_schema.model_file import LevelScale

FIVE = ["I", "II", "III", "IV", "V"]
CLEAR = 1.15
CUT = 0.1
"""The cumulative hazard at which level III begins. Each level spans a doubling."""


def scale(names=FIVE, cuts=(0.5, 1, 2, 4)):
    risks = (-np.expm1(-CUT * np.array(cuts))).tolist()
    return LevelScale(names=names, cut_points=risks, percentiles=[])


def row(month, stable=0.0, acute=0.0, time=0.0, event=None, at_large=0, levels=None):
    """The effects are log hazard ratios against the start of level III."""
    levels, risk = levels or scale(), -np.expm1(-CUT * np.exp(stable + acute + time))
    level = None if np.isnan(risk) else levels.names[np.searchsorted(levels.cut_points, risk)]
    return {
        "person_id": "a", "episode_start": 0, "made_on": str(30 * month), "risk": risk,
        "level": level, "effect:stable": stable, "effect:acute": acute, "last_event": event or 0,
        "reoffended": event is not None, "days_offence_free": 30 * month - (event or 0) - at_large,
        "levels": levels,
    }  # fmt: skip


def scored(first, *rows, slope=1):
    earlier, found = pd.DataFrame([first]).drop(columns=["levels", "last_event"]), []
    for before, own in pairwise([first, *rows]):
        now = pd.DataFrame([own]).drop(columns="levels")
        last, same = now.pop("last_event").to_numpy(), before["levels"] == own["levels"]
        model = SimpleNamespace(
            levels=own["levels"], repeat=SimpleNamespace(coef=[0, slope], floor=1)
        )
        earlier = arranged("scored_caseload", with_moves(now, earlier, model, CLEAR, last, same))
        found.append(earlier)
    return pd.concat(table.astype(object) for table in found)


def said(*rows):
    return [f"{r.moved} {r.moved_by}".strip() for r in scored(*rows).itertuples()]


def test_small_steps_add_up_to_one_move_whose_cause_is_not_the_last_straw():
    steps = [(-0.05, 0), (0.02, 0), (0.07, 0), (0.12, 0), (0.12, 0.03), (0.12, 0.2)]
    rows = [row(month, *step) for month, step in enumerate(steps)]
    assert said(*rows) == ["same", "same", "same", "up stable", "same"]
    move = scored(*rows).iloc[3]
    assert (move["previous_level"], move["level"], move["previous_made_on"]) == ("II", "III", "0")
    assert move["previous_risk"] == rows[0]["risk"]


def test_a_move_across_a_spell_with_no_level_is_counted():
    rows = row(0, -0.3), row(1, np.nan, np.nan), row(2, np.nan, np.nan), row(3, -0.3, 0.6)
    assert said(*rows) == ["", "", "up acute"]
    assert said(*rows[1:]) == ["", "new"]


@pytest.mark.parametrize(
    ("then", "now", "move"),
    [
        (row(9, -0.1), row(10, -0.1, time=0.5, event=290), "up a new event"),
        (row(9, -0.1, event=20), row(10, -0.1, time=0.5, event=200), "up a new event"),
        (row(9, -0.1), row(10, 0.5, time=-0.01, event=290), "up stable"),
        (row(9, 0.1), row(10, -0.5, time=0.1, event=290), "down stable"),
        (row(9, -0.1, event=20), row(10, 0.5, event=20, at_large=25), "up stable"),
        (row(9, time=0.3, event=20), row(10, time=-0.3), "down an event taken off the records"),
        (row(9, time=0.1), row(20, time=-0.2, event=290), "down time offence-free"),
        (row(9, time=0.1), row(20, -0.1, time=-0.2), "down time offence-free"),
    ],
)
def test_an_event_is_the_cause_only_when_it_is(then, now, move):
    assert said(then, now) == [move]


def test_an_input_that_only_weighs_less_after_an_event_has_moved_nobody():
    then, now = row(9, 1.0, time=-0.9), row(10, 0.5, -0.2, time=-0.6, event=290)
    assert scored(then, now, slope=0.5)["moved_by"].item() == "acute"


def test_a_new_model_answers_for_its_own_part_of_a_move():
    def later(cut, stable):
        other = scale(cuts=(0.5, cut, 2, 4))
        return said(row(0, -0.1), row(1, -0.1, levels=other), row(2, stable, levels=other))

    assert later(0.7, -0.1) == ["up a different model", "same"]
    assert later(0.8, -0.05) == ["same", "up a different model"]
    assert later(0.88, 0.3) == ["same", "up stable"]


def test_dividing_level_iv_moves_nobody():
    six = scale([*FIVE[:3], "IVa", "IVb", "V"], (0.5, 1, 2, 2.8, 4))
    assert said(row(0, 1.3), row(1, 1.3, levels=six), row(2, 1.3)) == ["same", "same"]


def test_a_move_that_an_earlier_release_counted_is_not_counted_again():
    stored = row(1, 0.01) | {"moved": "up", "previous_level": "II", "previous_risk": 0.09}
    assert said(stored, row(2, 0.3), row(3, -0.1), row(4, -0.2)) == ["same", "same", "down stable"]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1.2, 1.7).map(lambda x: round(x, 2) + 1e-4), min_size=2, max_size=7))
def test_moves_are_those_of_a_plain_reading_of_the_rule(path):
    edges, expected = np.log([1e-9, 0.5, 1, 2, 4, 1e9]), []
    held = np.searchsorted(edges, path[0]) - 1
    for value in path[1:]:
        up, down = value > edges[held + 1] + np.log(CLEAR), value < edges[held] - np.log(CLEAR)
        expected.append("up stable" if up else "down stable" if down else "same")
        held = np.searchsorted(edges, value) - 1 if up or down else held
    assert said(*(row(month, value) for month, value in enumerate(path))) == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("earlier", [[], [row(0) | {"level": None}], [row(0) | {"person_id": "b"}]])
def test_with_no_earlier_level_a_person_is_new(earlier):
    now, model = pd.DataFrame([row(1)]), SimpleNamespace(levels=scale(), repeat=None)
    then = pd.DataFrame(earlier, columns=now.columns).drop(columns=["levels", "last_event"])
    found = with_moves(now, then, model, CLEAR, np.zeros(1), False).iloc[0]
    assert (found["moved"], found["moved_by"], pd.isna(found["previous_risk"])) == ("new", "", True)
