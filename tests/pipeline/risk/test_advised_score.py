"""The risk model uses the advised score, and a saved model carries all that the score needs."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess import InputError
from reassess.risk.model.selection import risk_terms
from reassess_schema.rules import RULES
from support import intake_of
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, agency

pytestmark = NO_WARNINGS


@cache
def run(rule):
    settings, frames = agency(rules=[rule], groups=[], folds=2)
    return reassess.analyse(settings, only="accuracy", **frames)


def saved(results, tmp_path):
    (path := tmp_path / "model.json").write_text(results.risk_models.model_dump_json())
    return path


def risks(caseload):
    return caseload.set_index("person_id")["risk"].dropna()


@pytest.mark.parametrize(
    ("analysis", "expected"),
    [
        ({"covariates": ["static"]}, "static mean2(stable)"),
        ({"covariates": ["first(stable)", "latest(stable)"]}, "mean2(stable)"),
        ({"covariates": ["spline(first(stable))"]}, "spline(mean2(stable))"),
        ({"covariates": ["static:stable"]}, "static:mean2(stable) mean2(stable)"),
        ({"covariates": ["change(stable)"]}, "change(stable) mean2(stable)"),
        ({"risk_terms": ["filtered(stable)"]}, "filtered(stable)"),
        ({"risk_terms": ["stable"]}, "mean2(stable)"),
        ({"risk_terms": ["static"]}, "static"),
    ],
)
def test_only_risk_terms_can_name_another_rule(analysis, expected):
    cohort = intake_of(*agency(200, **analysis)).cohort
    assert " ".join(map(str, risk_terms(cohort, lambda _: "mean2"))) == expected


@pytest.mark.parametrize("rule", ["filtered", "filtered_departure", "linear"])
def test_a_saved_model_gives_the_runs_risks_to_a_few_people_alone(rule, tmp_path):
    """Twelve people are too few for a drift model, so it must come from the file."""
    results, (settings, frames) = run(rule), agency()
    terms = {*results.tables["risk_terms"].query("role == 'scale'")["term"]}
    assert {f"{rule}(stable)"} <= terms
    assert ("departure(stable)" in terms) == bool(RULES[rule].second_term)
    expected = risks(results.restricted["caseload"])[:12]
    frames = {name: t[t["person_id"].isin(expected.index)] for name, t in frames.items()}
    scored = reassess.score(settings, saved(results, tmp_path), **frames)
    pd.testing.assert_series_equal(risks(scored.caseload), expected, rtol=1e-12)


def test_the_risk_rests_on_the_score_that_a_persons_page_shows():
    results = run("filtered")
    model = results.risk_models.outcomes["any"]
    (at,) = [i for i, column in enumerate(model.inputs) if column.source == "stable"]
    rows = results.restricted["caseload"].dropna(subset="risk").query("~reoffended")
    used = rows["effect:stable"] / model.coef[3 + at] + model.inputs[at].centre
    settings, frames = agency(rules=["filtered"], groups=[])
    pages = reassess.analyse(settings, only="change", **frames).restricted["current_scores"]
    shown = pages.groupby("person_id")["score"].last()[rows["person_id"]]
    np.testing.assert_allclose(used, shown, rtol=1e-5)


def test_a_back_test_filters_with_the_drift_model_of_its_day():
    past = run("filtered").tables["back_tests"].iloc[0]
    settings, frames = agency(rules=["filtered"], as_of=pd.Timestamp(past["made_on"]).date())
    then = reassess.analyse(settings, only="accuracy", **frames).tables["forecast"].iloc[0]
    assert past["expected"] == pytest.approx(then["expected"], rel=1e-7)


def test_the_advised_first_and_latest_scores_are_judged_on_the_same_people():
    table = run("filtered").tables["risk_accuracy"].query("model == 'stable' and metric == 'auc'")
    assert table["rule"].tolist() == ["filtered", "first", "latest"]
    assert table["people"].nunique() == 1
    assert table["value"].nunique() == 3


def test_a_saved_model_is_validated_with_its_own_drift_model(tmp_path):
    settings, frames = agency()
    path = saved(run("filtered_departure"), tmp_path)
    checks = reassess.validate(settings, path, new_people=True, accept=True, **frames).monitoring
    assert checks.query("metric == 'eo'")["value"].item() == pytest.approx(1, abs=0.1)


def test_a_model_that_has_lost_its_drift_model_is_refused(tmp_path):
    content = run("filtered").risk_models.model_dump(mode="json")
    content["outcomes"]["any"]["drift"] = {}
    (path := tmp_path / "model.json").write_text(json.dumps(content))
    settings, frames = agency()
    with pytest.raises(InputError, match=r"outcomes\.any\.drift"):
        reassess.score(settings, path, **frames)
