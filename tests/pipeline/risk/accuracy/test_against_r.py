"""The expected values come from tests/reference/accuracy.R."""

import numpy as np
import pandas as pd
import pytest

from reassess.person_time.landmarks import observe
from reassess.risk.evaluation import Candidate, Judged, _metrics
from reassess.stats import accuracy
from support import REFERENCE
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, marks

HORIZON = 360
pytestmark = [
    NO_WARNINGS,
    pytest.mark.parametrize("case", ["plain", "plain_tied", "competing", "competing_tied"]),
]


def read(name, case):
    table = pd.read_csv(REFERENCE / f"accuracy_{name}.csv").query("case == @case")
    return {column: table[column].to_numpy() for column in table}


def test_auc_brier_skill_and_differences_match_riskregression(case):
    rows, expected = read("rows", case), read("scores", case)
    seen = observe(marks(rows["time"], rows["status"]), HORIZON)
    auc, brier = accuracy.auc(rows["risk"], seen), accuracy.brier(rows["risk"], seen)
    found = {
        "auc": auc,
        "brier": brier,
        "skill": accuracy.skill(brier, seen),
        "auc_gap": accuracy.auc(rows["rival"], seen) - auc,
        "brier_gap": accuracy.brier(rows["rival"], seen) - brier,
    }
    for name, metric in found.items():
        assert metric.value == pytest.approx(expected[name].item(), abs=1e-12), name


def test_each_parts_weights_match_prodlim(case):
    rows = read("rows", case)
    seen = observe(marks(rows["time"], rows["status"], number=rows["part"]), HORIZON)
    np.testing.assert_allclose(seen.weight, rows["part_weight"], atol=1e-12)


def test_weighted_rates_match_aalen_johansen(case):
    rows, expected = read("rows", case), read("incidence", case)
    entry = marks(rows["time"], rows["status"])
    rates = [observe(entry, day).rate for day in expected["day"][1:]]
    np.testing.assert_allclose(rates, expected["reoffended"][1:], atol=1e-12)


def test_the_table_of_accuracy_matches_riskregression(case):
    rows, expected = read("rows", case), read("scores", case)
    entry = marks(rows["time"], rows["status"])
    risks = {Candidate("all inputs"): rows["risk"], Candidate("rival"): rows["rival"]}
    judged = Judged(entry, rows["risk"], entry.number, HORIZON, entry.time > 0)
    table = pd.DataFrame(_metrics(judged, risks, list(risks)))
    values = table.set_index(["model", "metric"])["value"]
    for name in ("auc", "brier", "skill"):
        assert values["all inputs", name] == pytest.approx(expected[name].item(), abs=1e-12)
    assert values["rival", "auc_gain"] == pytest.approx(-expected["auc_gap"].item(), abs=1e-12)
