"""Whether change matters, and what simpler practice loses, on hand-made evidence."""

import pytest

from reassess.change.conclusions import effects as change
from reassess.cox.conclusions import advice
from reassess_schema.outputs.change.effects import Effect
from tests.pipeline.conclusions.helpers import RISK, STRENGTHS, answer, drawn, ratio

BASE = [{"base_rate": 0.36, "base_days": 365}]


def effects(hr=1.1, **changed):
    """Every term is clear unless it is given another p-value, or a ratio and a p-value."""
    given = {term: changed.get(term.name.lower(), 0.001) for term in Effect}
    return [
        ratio(*(each if isinstance(each, tuple) else (hr, each)), term=term, extra_lag_days=0)
        for term, each in given.items()
    ]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"shift_lagged": 0.0499, "shift_after_intake_lagged": 0.0999}, "yes"),
        ({"given_mean": 0.5}, "yes"),
        ({"shift_after_intake_lagged": 0.1}, "no clear sign"),
        ({"shift_after_intake_lagged": (0.9, 0.001)}, "no clear sign"),
        ({"shift_after_intake_lagged": None}, "cannot tell"),
        ({"shift_lagged": 0.05}, "only just before the event"),
        ({"shift_lagged": 0.05, "shift_after_intake": 0.1}, "no clear sign"),
        ({"shift_lagged": 0.05, "given_mean": 0.05}, "no clear sign"),
        ({"shift_lagged": None}, "cannot tell"),
        ({"given_first": (None, None)}, "cannot tell"),
    ],
)
def test_change_matters_only_at_a_lag_and_after_intake(changed, expected):
    tables = {"change_effects": effects(**changed), "analysed": BASE}
    assert answer(change.change_matters, "change_matters", **tables) == expected
    for question in ("rate_after_change", "change_carried_by"):
        assert bool(drawn(change.change_matters, question, **tables)) == (expected == "yes")


@pytest.mark.parametrize(
    ("hr", "scale", "expected"),
    [
        (0.9, STRENGTHS, ["yes", "yes"]),
        (0.9, RISK, ["no clear sign", "the wrong way"]),
        (1.0, RISK, ["cannot tell", "cannot tell"]),
    ],
)
def test_change_must_go_the_scales_way(hr, scale, expected):
    found = [
        answer(change.change_matters, question, scale, change_effects=effects(hr))
        for question in ("change_matters", "direction_adds")
    ]
    assert found == expected


@pytest.mark.parametrize(
    ("better", "worse", "carrier", "rates"),
    [
        (0.0999, 0.0999, "both", [1 - 0.8, 1 - 0.4096]),
        (0.0999, 0.1, "improvement", [1 - 0.8, None]),
        (0.1, 0.0999, "deterioration", [None, 1 - 0.4096]),
    ],
)
def test_rates_are_quoted_only_for_a_direction_that_was_found(better, worse, carrier, rates):
    ratios = {"improved_lagged": (0.5, 0.0499), "deteriorated_lagged": (2, 0.0499)}
    found = effects(shift_better_lagged=better, shift_worse_lagged=worse, **ratios)
    tables = {"change_effects": found, "analysed": BASE}
    assert answer(change.change_matters, "change_carried_by", **tables) == carrier
    quoted = drawn(change.change_matters, "rate_after_change", **tables)
    assert [each.value for each in quoted] == pytest.approx(rates)


def loss(low, high, **more):
    return {"loss": (low + high) / 2, "loss_low": low, "loss_high": high, "rule": "filtered"} | more


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (-0.02, -0.001, "it gains"),
        (0.001, 0.0099, "little or nothing"),
        (0.001, 0.0101, "clearly"),
        (0, 0.0101, "too imprecise to say"),
    ],
)
def test_a_loss_is_little_only_if_its_interval_says_so(low, high, expected):
    losses = [loss(low, high, rule="latest")]
    assert answer(advice.simpler_rules, "latest_score_loses", models=losses) == expected


@pytest.mark.parametrize(("high", "expected"), [(0.009, "mean2"), (0.03, "mean3")])
def test_the_simpler_mean_is_named_if_it_will_do(high, expected):
    losses = [loss(0, high, rule="mean2"), loss(-0.01, 0.005, rule="mean3")]
    (found,) = drawn(advice.simpler_rules, "hand_mean_loses", models=losses)
    assert found.rule == expected


@pytest.mark.parametrize(
    ("highs", "expected"),
    [
        ((0.005, 0.005, 0.005, 0.005), (None, "little or nothing")),
        ((0.005, 0.005, 0.005, 0.02), (120, "little or nothing")),
        ((0.005, 0.009, 0.02, 0), (90, "little or nothing")),
        ((0.005, 0.02, 0.009, 0), (60, "little or nothing")),
        ((0.02, 0.005, 0.005, 0), (60, "clearly")),
    ],
)
def test_the_longest_interval_that_is_harmless_as_all_shorter_ones_are(highs, expected):
    now = loss(0, 0, interval_days=30, share_saved=0)
    longer = [
        loss(0.001, high, interval_days=days, share_saved=0.5)
        for days, high in zip((60, 90, 120, None), highs, strict=True)
    ]
    tables = {"reassessment_intervals": [now, *longer]}
    (found,) = drawn(advice.reassessing_less_often, "longer_interval_loses", **tables)
    assert (found.at, found.answer) == expected
