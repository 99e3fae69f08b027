"""Twelve synthetic agencies of 1,000 together, against the truth. See docs/evidence.md.

Each agency's `change_effects` goes through disclosure control, and is pooled as the command does.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.change.effects import COLUMNS, true_effects
from reassess.engine.evidence import Evidence
from reassess.pooling.agencies import Agency
from reassess.pooling.pool import pool_agencies
from reassess.stages import one_blas_thread
from reassess.stats.meta_analysis import random_effects
from reassess_reports.disclosure import share
from validation.real_change import MATTERS, job_in

AGENCIES = 12
WORLD = replace(MATTERS, people=1000)
ACUTE = {"change_years": 0.17, "visit_days": 45}
WORLDS = {
    "change matters": (WORLD, 0, 1),
    "change does not matter": (replace(WORLD, within=1), 0, 0.5),
    "agencies differ": (WORLD, 0.1, 0.5),
    "little true change": (replace(WORLD, change_sd=1.3), 0, 0.5),
    "acute scale, does not matter": (replace(WORLD, **ACUTE, within=1), 0, 0.15),
}
"""Each world, the SD of its agencies' log ratios, and its share of the repetitions."""


def agency_in(world, seed):
    job = job_in(world, seed)
    exact = pd.DataFrame(true_effects(job, job.frame()), columns=COLUMNS)
    exact = exact.assign(scale=job.scale, outcome=job.outcome)
    study = job.cohort.study.with_analysis(outcomes=[job.outcome])
    return Agency(str(seed), Path(), Evidence(share(study, {"change_effects": exact}), study))


def trial(world, tau, seed):
    """The last ratio drawn is a new agency's."""
    *ratios, new = world.within * np.exp(np.random.default_rng(seed).normal(0, tau, AGENCIES + 1))
    agencies = [agency_in(replace(world, within=r), seed + 1 + at) for at, r in enumerate(ratios)]
    row = pool_agencies(agencies).pooled.query("estimate == 'real_change'").iloc[0]
    own = pd.concat([agency.evidence.tables["change_effects"].iloc[:1] for agency in agencies])
    known = own.dropna(subset="coef")
    naive = random_effects(*known[["coef", "se"]].to_numpy().T).mean if len(known) > 1 else None
    estimable = pd.notna(row["value"])
    return {
        "alone_estimable": len(known) / AGENCIES,
        "alone_yes": (own["hr"].gt(1) & own["p"].lt(0.05)).mean(),
        "estimable": estimable,
        "yes": row["side"] == "above",
        "ratio": np.log(row["value"]),
        "covers": float(row["low"] <= world.within <= row["high"]) if estimable else np.nan,
        "covers_new": row["new_low"] <= new <= row["new_high"],
        "naive_ratio": naive.value if naive else np.nan,
        "naive_covers": bool(naive and naive.low <= np.log(world.within) <= naive.high),
    }


def pooling(cohorts):
    """Ratios are geometric means. `naive` pools the agencies' own ratios by their variances."""
    lines = []
    for at, (name, (world, tau, part)) in enumerate(WORLDS.items()):
        seeds = 40_000_000 + 1_000_000 * at + 100 * np.arange(max(round(cohorts * part), 1))
        with one_blas_thread():
            trials = pd.DataFrame([trial(world, tau, seed) for seed in seeds])
        means = trials.mean()
        means[["ratio", "naive_ratio"]] = np.exp(means[["ratio", "naive_ratio"]])
        lines.append({"world": name, "pools": len(seeds), **means, "se": trials["ratio"].sem()})
    return pd.DataFrame(lines)


STUDIES = {"pooling": pooling}
