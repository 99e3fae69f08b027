"""A small run of validation/risk.py, and studies that are real or tiny."""

import pytest

from reassess.ingest.load import load
from reassess.simulate import ExportWorld, simulate_export
from reassess_schema.study import load_study
from support import case
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS
from tests.pipeline.risk.helpers import risk_of, risk_stage
from validation import risk

pytestmark = NO_WARNINGS
COHORTS = 20
"""The first of the cohorts behind docs/evidence.md. Fewer say too little about their own error."""


@pytest.mark.slow
@pytest.mark.parametrize("world", ["steep", "all"])
def test_stated_risks_are_true_in_every_band(world):
    """Within a tenth, and three Monte Carlo errors."""
    bands = risk.risks(COHORTS, [world]).query("cohorts >= 15")
    assert {"year 3", "other offence", "reoffended", "Female"} <= {*bands["band"]}
    assert bands.query("abs(ratio - 1) > 0.1 + 3 * mc_error").empty
    for row in risk.forecasts(COHORTS, [world]).itertuples():
        assert row.covered_90 > 0.9 - 3.5 * row.covered_error


@pytest.mark.parametrize("name", ["rossi", "pbc", "compas"])
def test_real_studies_get_risks_of_the_right_size(name):
    study = load_study(case(name) / "study.toml")
    tables, _ = risk_stage(load(study).cohort, next(iter(study.outcomes)))
    figures = tables["risk_accuracy"].drop_duplicates("metric").set_index("metric")
    assert figures.loc["eo", "low"] < 1 < figures.loc["eo", "high"]
    assert figures.loc["auc", "low"] > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_an_agency_of_150_gets_modest_risks(seed):
    export = simulate_export(150, ExportWorld(acute_days=120), seed)
    risks = risk_of(export.study, export.frames)[0]["caseload"]["risk"].dropna()
    assert len(risks) > 20
    assert risks.between(0.001, 0.9).all()
