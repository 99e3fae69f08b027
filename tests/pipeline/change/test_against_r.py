"""Against psych, lme4 and survival, on the synthetic data of tests/reference/change.R."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reassess.change.measurement import measurement_table
from reassess.cox.combined.stage import combine
from reassess.models.measurement.agreement import cronbach_alpha, intraclass_correlation
from reassess.stats.inference import Z95
from reassess_schema.outputs.change.effects import Effect
from support import REFERENCE, tiny
from tests.pipeline.change.helpers import NO_WARNINGS, described, job_of, related

pytestmark = NO_WARNINGS
ITEMS = [f"item.{i}" for i in range(1, 7)]
PEOPLE = [(i, 0, 100) for i in range(60)]


def read(name):
    return pd.read_csv(REFERENCE / f"change_{name}.csv")


def expected(name):
    lines = read("expected").set_index("name")["value"].items()
    return {key.split()[1]: value for key, value in lines if key.split()[0] == name}


def cohort_study():
    frames = [read(name) for name in ("people", "assessments", "events")]
    return tiny(*frames, scale={"sem": 1.2}, covariates=["age"])


def item_job(assessments, **scale):
    scale |= {"column": None, "items": ITEMS, "item_min": 0, "item_max": 2}
    return job_of(*tiny(PEOPLE, assessments, scale=scale))


def test_alpha_comes_from_first_assessments():
    first = read("agreement")[ITEMS].assign(person_id=range(60), date=0)
    later = first.assign(date=50, **dict.fromkeys(ITEMS[:3], 0))
    alpha, _ = cronbach_alpha(item_job(pd.concat([later, first])).cohort.scores["stable"], [])
    assert vars(alpha) == pytest.approx(expected("alpha"), rel=1e-8)


def test_alphas_sem_uses_the_sd_of_these_totals_and_not_the_studys():
    items = read("agreement")[ITEMS]
    job = item_job(items.assign(person_id=range(60), date=0), sd=9, reliability=0.9)
    table = measurement_table(job.measurement, job.cohort.scores["stable"], job.definition)
    alpha = expected("alpha")
    sems = items.sum(axis=1).std() * np.sqrt([1 - alpha[k] for k in ("value", "high", "low")])
    line = table.set_index("source").loc["alpha"]
    assert [*line[["sem", "sem_low", "sem_high"]]] == pytest.approx(sems)
    assert [*table.loc[table["used"], "source"]] == ["study"]


@pytest.mark.parametrize("raters", [2, 3])
def test_icc(raters):
    wide = read("agreement").assign(person_id=range(60), date=0)
    columns = [f"total.{i + 1}" for i in range(raters)]
    long = wide.melt(["person_id", "date"], columns, "rater", "total")
    icc, sem = intraclass_correlation(job_of(*tiny(PEOPLE, long)).cohort.scores["stable"])
    assert vars(icc) | {"sem": sem.value} == pytest.approx(expected(f"icc{raters}"), rel=1e-8)
    assert sem.low < sem.value < sem.high
    unnamed = job_of(*tiny(PEOPLE, long[:120].drop(columns="rater")))
    assert intraclass_correlation(unnamed.cohort.scores["stable"]) is None


def test_growth():
    table = described(*cohort_study()).tables["growth"].set_index("model")
    for model in ("intercept", "slope"):
        line, lme4 = table.loc[f"random {model}"], expected(model)
        se = (line["change_a_year_high"] - line["change_a_year"]) / Z95
        assert se == pytest.approx(lme4.pop("se"), rel=1e-3)
        assert line["loglik"] == pytest.approx(lme4["loglik"], abs=1e-4)
        assert line["bic"] == pytest.approx(lme4["bic"], abs=1e-3)
        assert dict(line[[*lme4]]) == pytest.approx(lme4, rel=1e-3, nan_ok=True)
        assert line["reason"] == ""


def test_change_effects():
    table = related(*cohort_study())
    assert {*table.index} == {*Effect}
    table = table.drop([Effect.REAL_CHANGE, Effect.BETWEEN])
    for term, line in table.iterrows():
        # With under ten events the interval is wider than R's robust one, by design.
        columns = ["hr", "hr_low", "hr_high", "p"] if line["events"] >= 10 else ["hr"]
        assert [*line[columns]] == pytest.approx([expected(term)[c] for c in columns]), term
        assert line["hr_high"] >= expected(term)["hr_high"] * (1 - 1e-6)
    assert dict(table["events"][:2]) == expected("events")
    assert table.loc["improved", "given"] == "first score, age"


@pytest.mark.parametrize(
    ("name", "given"), [("first", "first"), ("latest", "latest"), ("mean", "cumulative")]
)
def test_change_in_points_is_a_term_of_a_named_model(name, given):
    settings, frames = cohort_study()
    settings["models"] = {"own": {"terms": ["age", f"{given}(stable)", "change(stable)"]}}
    job = replace(job_of(settings, frames), scale="", outcome="any")
    steps = combine(job).tables["model_steps"].query("model == 'own'")
    figures = expected(f"change_given_{name}")
    assert dict(steps.iloc[-1][[*figures]]) == pytest.approx(figures)
