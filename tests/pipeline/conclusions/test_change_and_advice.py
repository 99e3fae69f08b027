"""Whether change matters, and what simpler practice loses, on hand-made evidence."""

import pytest

from reassess.change.conclusions import effects as change
from reassess.cox.conclusions import advice
from reassess_schema.outputs.change.effects import Effect
from tests.pipeline.conclusions.helpers import RISK, STRENGTHS, answer, drawn, ratio


@pytest.mark.parametrize(
    ("within", "between", "expected"),
    [
        ((1.1, 1.001, 1.2, 0.049), (1.1, 0.001), "yes"),
        ((1.03, 1.01, 1.05, 0.003), (1.1, 0.001), "yes"),
        ((1.1, 1.001, 1.2, 0.049), (1.0, 0.9), "yes"),
        ((1.02, 0.95, 1.099, 0.5), (1.1, 0.001), "no clear sign"),
        ((0.9, 0.85, 0.95, 0.001), (1.1, 0.001), "no clear sign"),
        ((1.02, 0.95, 1.101, 0.5), (1.1, 0.001), "cannot tell"),
        ((1.02, 0.95, 1.099, 0.5), (1.1, 0.05), "cannot tell"),
        ((0.8, 0.75, 0.85, 0.001), (0.9, 0.001), "cannot tell"),
        ((None, None, None, None), (1.1, 0.001), "cannot tell"),
    ],
)
@pytest.mark.parametrize(("scale", "power"), [(RISK, 1), (STRENGTHS, -1)])
def test_the_interval_for_real_change_decides(within, between, expected, scale, power):
    hr, low, high = (each and each**power for each in within[:3])
    low, high = (low, high)[::power]
    rows = [
        ratio(hr, within[3], term=Effect.REAL_CHANGE, hr_low=low, hr_high=high, extra_lag_days=120),
        ratio(between[0] ** power, between[1], term=Effect.BETWEEN),
    ]
    assert answer(change.change_matters, "change_matters", scale, change_effects=rows) == expected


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
