"""Totals from items."""

import numpy as np
import pytest

from exports import ITEMS, cohort_of, lines, refusal, small
from reassess_schema.study.presets import PRESETS
from reassess_schema.study.scale import Scale

ABC = {"items": ["a", "b", "c"], "item_min": 0, "item_max": 2, "min": -9, "max": 9}
PRORATED = {"max_missing_items": 1}
CONTRADICTED = "used the items' total, which the recorded total contradicts"


def scored(folder, scale, cells, headers="a,b,c,total"):
    text = f"person_id,date,{headers}|1,2020-02-01,{cells}"
    intake = small(folder, scale=scale, assessments=text)
    (line,) = lines(intake, "assessments")
    return intake.cohort.scores["stable"].value.tolist(), line


@pytest.mark.parametrize(
    ("settings", "cells", "total"),
    [
        ({}, "2,1,0", 3),
        ({}, "0,0,0", 0),
        ({"reversed_items": ["c"]}, "2,1,0", 5),
        ({"subtracted_items": ["a"]}, "2,1,0", -1),
        ({"item_ranges": {"a": [-3, 1]}}, "-3,1,0", -2),
        ({"optional_items": ["c"]}, "2,1,N/A", 3),
        ({"optional_items": ["c"], "not_applicable": [8]}, "2,1,8", 3),
        (PRORATED, "2,1,", 4.5),
        (PRORATED | {"missing_items": "zero"}, "2,1,", 3),
        (PRORATED | {"optional_items": ["c"]}, "2,,", 4),
        (PRORATED | {"subtracted_items": ["c"]}, "2,1,", 2.5),
        (PRORATED | {"item_ranges": {"c": [-3, 1]}}, "1,1,", 1),
    ],
)
def test_totals(settings, cells, total, tmp_path):
    assert scored(tmp_path, ABC | settings, cells) == ([total], "used")


@pytest.mark.parametrize(
    ("settings", "cells", "line"),
    [
        ({}, "2,3,0", "b is outside 0 to 2"),
        ({}, "2,x,0", "b is not a number"),
        ({}, "2,,0", "too many items missing"),
        ({}, ",,", "no score"),
        (PRORATED, "2,,", "too many items missing"),
        ({"not_applicable": [8]}, "2,8,0", "too many items missing"),
        ({"max": 5}, "2,2,2", "stable is outside -9 to 5"),
    ],
)
def test_no_total(settings, cells, line, tmp_path):
    assert scored(tmp_path, ABC | settings, cells) == ([], line)


@pytest.mark.parametrize(
    ("cells", "total", "line"),
    [
        ("2,1,0,3", 3, "used"),
        ("2,1,0,", 3, "used"),
        ("2,1,,5", 4.5, "used"),
        ("2,1,0,4", 3, CONTRADICTED),
        (",,,4", 4, "used the recorded total, as no item is filled in"),
        ("2,,,4", 4, "used the recorded total, as too many items are missing"),
        ("2,x,0,3", 3, "used the recorded total, as an item is unreadable or out of range"),
        ("2,9,0,3", 3, "used the recorded total, as an item is unreadable or out of range"),
    ],
)
def test_a_recorded_total_is_checked_against_its_items(cells, total, line, tmp_path):
    assert scored(tmp_path, ABC | PRORATED | {"column": "total"}, cells) == ([total], line)


def test_only_the_third_item_of_stable_may_be_blank_and_it_is_not_prorated(tmp_path):
    scale, headers = {"preset": "STABLE-2007", "items": ITEMS}, ",".join(ITEMS)
    assert scored(tmp_path, scale, "2,2," + ",2" * 10, headers) == ([24], "used")
    assert scored(tmp_path, scale, "2,,2" + ",2" * 10, headers) == ([], "too many items missing")


@pytest.mark.parametrize(
    ("cells", "line"),
    [
        ("2,5,0,7", "b is outside 0 to 2"),
        ("2,5,0,", "b is outside 0 to 2"),
        ("2,,,", "too many items missing"),
        ("2,,,x", "total is not a number"),
        ("2,,,50", "total is outside -9 to 9"),
    ],
)
def test_a_recorded_total_does_not_stand_in_if_it_is_no_better(cells, line, tmp_path):
    assert scored(tmp_path, ABC | {"column": "total"}, cells) == ([], line)


def forms(risk, protective, loading=1.0, seed=0, size=300):
    """Items of 0 to 2 that follow one trait, the protective ones downwards."""
    rng = np.random.default_rng(seed)
    signs = np.repeat([1, -1], [risk, protective])
    latent = loading * rng.normal(size=(size, 1)) * signs + rng.normal(size=(size, len(signs)))
    items = np.digitize(latent, [-0.5, 0.7])
    return items, items @ signs


def read_forms(folder, items, total, **settings):
    names = [f"q{i}" for i in range(items.shape[1])]
    cells = (",".join(map(str, row)) for row in np.column_stack([items, total]))
    rows = "".join(f"|{i},2020-02-01,{row}" for i, row in enumerate(cells))
    own = {} if "preset" in settings else {"item_min": 0, "item_max": 2, "min": -40, "max": 40}
    intake = small(
        folder,
        scale={"items": names} | own | settings,
        people=cohort_of(len(items)),
        assessments=f"person_id,date,{','.join(names)},total{rows}",
    )
    return sorted(intake.cohort.scores["stable"].value)


PROTECTIVE = [f"q{i}" for i in range(13, 19)]


def test_draor_is_stable_and_acute_less_protective_and_its_order_is_not_guessed(tmp_path):
    items, total = forms(13, 6)
    found = read_forms(tmp_path, items, total, preset="DRAOR", subtracted_items=PROTECTIVE)
    assert found == sorted(total)
    assert "subtracted_items" in str(refusal(read_forms, tmp_path, items, total, preset="DRAOR"))


@pytest.mark.parametrize("settings", [{}, {"column": "total"}])
@pytest.mark.parametrize("counts", [(13, 6), (4, 4), (9, 1)])
def test_items_that_run_the_other_way_stop_a_run(counts, settings, tmp_path):
    message = str(refusal(read_forms, tmp_path, *forms(*counts), **settings))
    assert "subtracted_items" in message and "reversed_items" in message


def test_the_items_that_run_against_the_rest_are_named(tmp_path):
    assert f"({', '.join(PROTECTIVE)})" in str(refusal(read_forms, tmp_path, *forms(13, 6)))


@pytest.mark.parametrize("settings", [{"column": "total"}, {"items_correlate": False}])
def test_a_recorded_total_or_the_study_can_vouch_for_a_plain_sum(settings, tmp_path):
    items, _ = forms(13, 6)
    assert read_forms(tmp_path, items, items.sum(axis=1), **settings) == sorted(items.sum(axis=1))


@pytest.mark.parametrize("size", [12, 40, 300])
def test_unrelated_items_do_not_stop_a_run(size, tmp_path):
    for seed in range(5):
        items, total = forms(10, 0, loading=0, seed=seed, size=size)
        assert read_forms(tmp_path, items, total) == sorted(total)


def test_an_items_raw_score_comes_back_from_what_it_adds():
    scale = Scale(**ABC, reversed_items=["a"], subtracted_items=["b"])
    assert [scale.raw_item(*pair) for pair in [("a", 2), ("b", -1), ("c", 2)]] == [0, 1, 2]


def test_each_presets_range_follows_from_its_items():
    for preset in (p for p in PRESETS.values() if p.item_range):
        top, taken = preset.item_range[1], preset.subtracted_items
        assert preset.total == (-taken * top, (preset.items - taken) * top)
    assert Scale(preset="saprof").direction == -1 and Scale(preset="LS-CMI").max == 43
