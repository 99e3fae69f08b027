"""The questions about a risk model, on hand-made evidence from both sides of each threshold."""

import pandas as pd
import pytest

from reassess.stages import draw_conclusions
from reassess_schema.outputs.reasons import Cause, Topic
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale

STUDY = Study(scales={"s": Scale(min=0, max=9)}, outcomes={"o": ["offence"]})
BLANK = (None, None, None)


def drawn(**tables):
    frames = {name: pd.DataFrame(rows).assign(outcome="o") for name, rows in tables.items()}
    return draw_conclusions(STUDY, frames).set_index("question")


def accuracy(metric, figures, model="all inputs"):
    line = dict(zip(("value", "low", "high"), figures, strict=True))
    return drawn(risk_accuracy=[line | {"model": model, "metric": metric}])


@pytest.mark.parametrize(
    ("metric", "figures", "question", "expected"),
    [
        ("auc", (0.706, 0.64, 0.77), "risk_ranks", "well"),
        ("auc", (0.704, 0.64, 0.77), "risk_ranks", "moderately well"),
        ("auc", (0.636, 0.6, 0.7), "risk_ranks", "moderately well"),
        ("auc", (0.634, 0.6, 0.7), "risk_ranks", "weakly"),
        ("auc", (0.85, 0.72, 0.93), "risk_ranks", "well"),
        ("auc", (0.556, 0.501, 0.6), "risk_ranks", "weakly"),
        ("auc", (0.554, 0.501, 0.6), "risk_ranks", "only slightly"),
        ("auc", (0.6, 0.5, 0.709), "risk_ranks", "no better than chance"),
        ("auc", (0.6, 0.5, 0.71), "risk_ranks", "too imprecise to grade"),
        ("auc", (1.0, None, None), "risk_ranks", "too imprecise to grade"),
        ("auc", (0.72, 0.61, 0.8), "risk_ranks", "better than chance"),
        ("auc", (0.52, 0.47, 0.57), "risk_ranks", "no better than chance"),
        ("auc", BLANK, "risk_ranks", "cannot tell"),
        ("eo", (1.2, 1.01, 1.4), "risk_calibration", "too high"),
        ("eo", (0.8, 0.6, 0.99), "risk_calibration", "too low"),
        ("eo", (0.8, 0.6, 1), "risk_calibration", "not clearly off"),
        ("eo", BLANK, "risk_calibration", "cannot tell"),
        ("slope", (0.6, 0.3, 0.99), "risk_spread", "too wide"),
        ("slope", (1.3, 1.01, 1.6), "risk_spread", "too narrow"),
        ("slope", (1.3, 1, 1.6), "risk_spread", "not clearly off"),
        ("slope", BLANK, "risk_spread", "cannot tell"),
    ],
)
def test_the_whole_model(metric, figures, question, expected):
    assert accuracy(metric, figures)["answer"].to_dict() == {question: expected}
    assert accuracy(metric, figures, "covariates alone").empty


def test_a_model_that_was_not_judged_gives_the_cause():
    notes = [{"topic": Topic.RISK, "cause": cause} for cause in (Cause.TOO_FEW_EVENTS, None)]
    found = drawn(notes=notes).loc["risk_ranks"]
    assert (found["answer"], found["cause"]) == ("cannot tell", Cause.TOO_FEW_EVENTS)


@pytest.mark.parametrize(("ranks", "expected"), [(True, "too wide"), (False, "cannot tell")])
def test_the_spread_of_risks_that_rank_nobody_is_not_judged(ranks, expected):
    slope = {"model": "all inputs", "metric": "slope", "value": -1, "low": -2, "high": 0}
    found = drawn(risk_accuracy=[slope], risk_summary=[{"ranks_people": ranks}])
    assert found.loc["risk_spread", "answer"] == expected


@pytest.mark.parametrize(
    ("ratio", "p", "expected"),
    [
        ((0.8, 0.7, 0.9), 0.0499, "too high"),
        ((2.0, 1.1, 3.6), 0.0499, "too low"),
        ((1.0, 0.67, 1.49), 0.05, "not clearly off"),
        ((0.9, 0.66, 1.2), 0.5, "cannot tell"),
        ((1.2, 0.9, 1.5), 0.5, "cannot tell"),
        ((None, None, None), None, "cannot tell"),
    ],
)
def test_a_group(ratio, p, expected):
    line = dict(zip(("rate_ratio", "rate_ratio_low", "rate_ratio_high"), ratio, strict=True))
    found = drawn(risk_groups=[line | {"column": "sex", "group": "f", "p": p, "cause": None}])
    assert found.loc["risk_group_calibration", "answer"] == expected


@pytest.mark.parametrize(
    ("high", "expected"), [(0.649, "yes"), (0.65, "no clear sign"), (None, "cannot tell")]
)
def test_a_group_that_is_ranked_less_well(high, expected):
    whole = {"model": "all inputs", "metric": "auc", "value": 0.7, "low": 0.65, "high": 0.75}
    line = {"column": "sex", "group": "f", "auc": 0.5, "auc_low": 0.4, "auc_high": high}
    found = drawn(risk_accuracy=[whole], risk_groups=[line | dict.fromkeys(("p", "cause"))])
    assert found.loc["risk_group_ranks_worse", "answer"] == expected


@pytest.mark.parametrize(
    ("observed", "missed", "verdict"),
    [
        ([50, 55, 45], "no", "not clearly off"),
        ([50, 55, 30], "yes", "not clearly off"),
        ([50, 30, 30], "yes", "too high"),
        ([70, 70, None], "yes", "too low"),
        ([50, 30, 70], "yes", "off"),
        ([50, 30, None], "yes", "cannot tell"),
        ([50, 50, None], "cannot tell", "cannot tell"),
        ([50], "no", "cannot tell"),
    ],
)
def test_back_tests(observed, missed, verdict):
    tests = [{"expected": 50, "observed": n, "covered": n and 40 <= n <= 60} for n in observed]
    found = drawn(back_tests=tests)["answer"]
    assert found.to_dict() == {"back_test_missed": missed, "forecast_calibration": verdict}


@pytest.mark.parametrize(
    ("eo", "expected"),
    [((1.2, 1.001, 1.4), "too high"), ((0.8, 0.6, 1), "not clearly off"), (BLANK, "cannot tell")],
)
def test_published_norms(eo, expected):
    line = dict(zip(("eo", "eo_low", "eo_high"), eo, strict=True), norms="manual", scale="s")
    line |= dict.fromkeys(("slope", "slope_low", "slope_high"))
    assert drawn(published_norms=[line]).loc["published_norms", "answer"] == expected
