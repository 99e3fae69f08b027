"""Combined models against synthetic truth. See docs/evidence.md."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.cox.combined.linearity import check_linearity
from reassess.cox.combined.stage import combine
from reassess.engine.job import Job
from reassess.models.measurement.sem import Measurement
from reassess.simulate import ExportWorld, simulate_export
from validation.batches import BATCH, episodes_of, part_of, read_totals

PEOPLE = 1500
NOTHING = ExportWorld(useless_scale=True, acute_days=365, future_years=0.1)
"""A realistic export, with a sham programme and a scale that is related to nothing."""
REAL = ExportWorld(
    during_programme_ratio=0.5,
    after_programme_ratio=0.7,
    sem=0.3,
    rater_sd=0,
    stable_days=60,
    acute_ratio=1,
    programme_days=270,
    acute_days=365,
    future_years=0.1,
)
"""Scores are nearly exact here, so that their hazard ratio is not attenuated."""


def _jobs(world, seed, terms, cohorts):
    for done in range(0, cohorts, BATCH):
        size = min(BATCH, cohorts - done)
        export = simulate_export(size * PEOPLE, world, seed + done)
        study = export.study | {"models": {"default": {"terms": terms}}}
        study["analysis"] |= {"outcomes": ["any"], "covariates": []}
        whole = read_totals(study, export.frames).cohort
        for each in range(size):
            cohort = part_of(whole, episodes_of(whole, each * PEOPLE, PEOPLE))
            yield Job(cohort, "", "any", Measurement())


def false_findings(cohorts):
    terms = ["static", "stable", "extra", "during(programme)", "after(programme)"]
    lines = []
    for job in _jobs(NOTHING, 20_000_000, terms, cohorts):
        lines.append(combine(job).tables["model_steps"].iloc[2:][["term", "coef", "p", "lr_p"]])
        linear = check_linearity(replace(job, scale="extra")).tables["linearity"]
        lines.append(linear.assign(term="a curve in extra", lr_p=linear["p"])[["term", "lr_p"]])
    table = pd.concat(lines).groupby("term", sort=False)
    return table.agg(
        hazard_ratio=("coef", lambda coef: np.exp(coef.mean())),
        wald_found=("p", lambda p: (p.dropna() < 0.05).mean()),
        lr_found=("lr_p", lambda p: (p.dropna() < 0.05).mean()),
    ).reset_index()


def true_effects(cohorts):
    truth = {
        "age": REAL.age_ratio,
        "static": REAL.static_ratio,
        "stable": REAL.stable_ratio,
        "during(programme)": REAL.during_programme_ratio,
        "after(programme)": REAL.after_programme_ratio,
    }
    jobs = _jobs(REAL, 21_000_000, list(truth), cohorts)
    table = pd.concat(combine(job).tables["model_terms"] for job in jobs)
    table = table.assign(true=table["term"].map(truth)).dropna(subset="true")
    table["covered"] = table["true"].between(table["hr_low"], table["hr_high"])
    return (
        table.groupby("term", sort=False)
        .agg(
            true=("true", "first"),
            estimate=("coef", lambda coef: np.exp(coef.mean())),
            coverage=("covered", "mean"),
            found=("p", lambda p: (p < 0.05).mean()),
        )
        .reset_index()
    )


STUDIES = {"false_findings": false_findings, "true_effects": true_effects}
