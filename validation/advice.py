"""Advice against synthetic truth. See docs/evidence.md."""

from dataclasses import replace

import pandas as pd

from reassess.cox.conclusions import advice
from reassess.cox.rules.stage import compare_rules
from reassess.engine.evidence import Evidence
from reassess.engine.job import Job
from reassess.ingest.load import load
from reassess.models.measurement.sem import measure
from reassess.simulate import ExportWorld, World, simulate, simulate_export
from reassess.stages import one_blas_thread
from reassess_schema.outputs.cox.questions import CoxQuestion
from reassess_schema.study import parse_study
from validation import real_change

RECENT_MEANS = ["filtered", "weighted", "mean2"]
STILL = ExportWorld.tidy(
    record_years=6,
    future_years=0.1,
    drift=0,
    trend=0,
    reversion=0,
    rates={"general": 0.08},
    stable_ratio=1.12,
    acute_ratio=1,
    acute_days=20_000,
    violation_rate=0,
    programme_share=0,
)
"""Nobody's true score ever changes."""
AT_CHARGE = {"blank_offence_share": 1, "charge_lag_days": 60, "rise_after_offence": 4}


def job_for(source):
    """The stable scale and any offence, in a simulated agency or export."""
    settings = source.study
    settings["analysis"] |= {"outcomes": ["any"], "groups": []}
    cohort = load(parse_study(settings, "."), source.frames).cohort
    return Job(cohort, "stable", "any", measure(cohort, "stable"))


def answers(job, stage, judge):
    with one_blas_thread():
        tables = stage(job).tables
    found = judge(Evidence(tables, job.cohort.study, job.scale, job.outcome))
    return {conclusion.question: conclusion.answer for conclusion in found}, tables


def rule_trials(cohort_of, seeds):
    lines = []
    for seed in seeds:
        found, tables = answers(job_for(cohort_of(seed)), compare_rules, advice.score_to_use)
        rule, best = found[CoxQuestion.SCORE_TO_USE], tables["verdicts"]["best"].iloc[0]
        lines.append(
            {
                "events": tables["advice"]["events"].iloc[0],
                "recent_mean_best_bic": best in RECENT_MEANS,
                "recent_mean": rule in RECENT_MEANS,
                "departure": rule in ("latest", "filtered_departure"),
                "departure_best_bic": best in ("latest", "filtered_departure"),
            }
        )
    return pd.DataFrame(lines).mean()


RULE_WORLDS = {
    "500 people": lambda seed: simulate(500, World(), seed),
    "500 people, SD 3 a year": lambda seed: simulate(500, World(drift=3), seed),
    "2,000 people, scores rise after the offence": lambda seed: simulate_export(
        2000, replace(STILL, drift=1.5, **AT_CHARGE), seed
    ),
}


def score_to_use(cohorts):
    seeds = range(31_000_000, 31_000_000 + cohorts)
    table = pd.DataFrame({name: rule_trials(world, seeds) for name, world in RULE_WORLDS.items()})
    return table.T.reset_index(names="world")


STUDIES = {"change_matters": real_change.change_matters, "score_to_use": score_to_use}
