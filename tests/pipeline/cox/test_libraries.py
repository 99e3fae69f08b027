"""What lifelines and statsmodels do in a run: the cross-check, and the stock solver."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxTimeVaryingFitter

import reassess
from reassess.cox import cross_check
from reassess.models import cox
from reassess.simulate import simulate
from reassess.stats.risk_sets import RiskSets
from reassess_reports.disclosure import share
from reassess_schema.errors import CrossCheckError
from support import one_outcome, tiny

AGENCY = simulate(300)


def analyse(frames=None, **analysis):
    study = one_outcome(AGENCY, **{"rules": ["first", "latest"]} | analysis)
    return reassess.analyse(study, only="models", **AGENCY.frames | (frames or {}))


def agreed(results):
    table = results.tables["cross_check"]
    for name in ("coef", "loglik", "aic"):
        np.testing.assert_allclose(table[name], table[f"our_{name}"], rtol=1e-6)
    return table


def test_both_libraries_give_the_published_model_and_no_count_is_shared():
    results = analyse(strata=["region"])
    table, models = agreed(results), results.tables["models"].set_index("rule")
    assert [*table["library"]] == ["lifelines", "statsmodels"]
    for name in ("coef", "loglik", "aic", "people", "events"):
        np.testing.assert_allclose(table[name], models.loc[table["rule"], name].astype(float))
    shared = share(results.study, results.tables)["cross_check"]
    assert [*shared.select_dtypes("number")] == ["coef", "our_coef"]


def test_a_large_cohort_is_sampled_even_if_that_empties_a_category(monkeypatch):
    monkeypatch.setattr(cross_check, "_MOST_ROWS", 300)
    monkeypatch.setattr(cross_check, "_FEWEST_EVENTS", 25)
    people = AGENCY.frames["people"]
    results = analyse(
        {"people": people.assign(ward=[*"abcdefghijklmno"] * 20)}, covariates=["ward"]
    )
    table = agreed(results)
    assert table["sampled"].all() and (table["people"] < 150).all()


@pytest.mark.parametrize("seed", range(12))
def test_awkward_cohorts_raise_no_false_alarm(seed):
    """Tiny, with heavy ties, late entry, strata of one, and scores that all but separate."""
    rng, size = np.random.default_rng(seed), 40
    score = rng.permutation(size) / size * 26
    order = np.argsort(np.argsort(-score + rng.normal(0, [20, 2, 0.5][seed % 3], size)))
    day = 10 + order // [1, 4][seed % 2] * 5
    ward = np.r_[["x", "y"], rng.choice(["a", "b"], size - 2)]
    people = pd.DataFrame({"person_id": range(size), "start": 0, "end": 400, "ward": ward})
    scored = list(zip(range(size), rng.integers(day // 2), score, strict=True))
    events = [(i, day[i], "general") for i in range(1, size) if order[i] < 30]
    study, frames = tiny(people, scored, events, rules=["latest"], strata=["ward"] * (seed > 5))
    results = reassess.analyse(study, only="models", **frames)
    assert results.tables["models"]["coef"].notna().all()
    assert "lifelines" in {*agreed(results)["library"]}


@pytest.mark.parametrize("fault", ["coef", "variance", "loglik"])
def test_a_slightly_wrong_answer_stops_the_run(fault, monkeypatch):
    def wrong(design, fit=cox.fit):
        estimate, point = fit(design)
        return replace(estimate, **{fault: getattr(estimate, fault) * 1.001}), point

    monkeypatch.setattr(cox, "fit", wrong)
    with pytest.raises(CrossCheckError, match='solver = "lifelines"'):
        analyse()


def test_wrong_risk_sets_stop_the_run_and_the_remedy_works(monkeypatch):
    right, build = analyse().tables["models"], RiskSets.__init__
    monkeypatch.setattr(
        RiskSets, "__init__", lambda self, start, *rest: build(self, start - 3, *rest)
    )
    with pytest.raises(CrossCheckError):
        analyse()
    columns = ["coef", "se", "loglik"]
    stock = analyse(solver="lifelines").tables["models"]
    np.testing.assert_allclose(stock[columns], right[columns], rtol=1e-6)


def test_the_stock_solver_fits_every_rule_and_gives_the_same_table(monkeypatch):
    options = {"rules": ["first", "linear", "filtered_departure"], "strata": ["region"]}
    ours, calls, fit = analyse(**options).tables["models"], [], CoxTimeVaryingFitter.fit

    def counted(self, *arguments, **named):
        calls.append(type(self))
        return fit(self, *arguments, **named)

    monkeypatch.setattr(CoxTimeVaryingFitter, "fit", counted)
    stock = analyse(solver="lifelines", **options).tables["models"]
    assert calls.count(CoxTimeVaryingFitter) > len(options["rules"])
    pd.testing.assert_frame_equal(stock, ours, rtol=1e-6)
