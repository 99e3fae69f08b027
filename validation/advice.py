"""Advice against synthetic truth. See docs/validation-advice.md."""

from dataclasses import replace

import pandas as pd

from reassess.change.conclusions import effects as change
from reassess.change.effects import relate_change
from reassess.cox.conclusions import advice
from reassess.cox.rules.stage import compare_rules
from reassess.engine.evidence import Evidence
from reassess.engine.job import Job
from reassess.ingest.load import load
from reassess.models.measurement.sem import measure
from reassess.simulate import ExportWorld, World, simulate, simulate_export
from reassess.stages import one_blas_thread
from reassess_schema.outputs.change.questions import ChangeMatters, ChangeQuestion
from reassess_schema.outputs.conclusions import Link
from reassess_schema.outputs.cox.questions import CoxQuestion
from reassess_schema.study import parse_study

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
CHANGE_WORLDS = {
    "scores rise after the offence": replace(STILL, **AT_CHARGE),
    "the intake score is less valid": replace(STILL, intake_error=4),
    "both": replace(STILL, intake_error=4, **AT_CHARGE),
    "real change, SD 1.5 a year": replace(STILL, drift=1.5),
    "real change, SD 3 a year": replace(STILL, drift=3),
}


def job_for(source, *, from_data):
    """The stable scale and any offence, in a simulated agency or export."""
    settings = source.study
    settings["analysis"] |= {"outcomes": ["any"], "groups": []}
    cohort = load(parse_study(settings, "."), source.frames).cohort
    return Job(cohort, "stable", "any", measure(cohort, "stable", from_data))


def answers(job, stage, judge):
    with one_blas_thread():
        tables = stage(job).tables
    found = judge(Evidence(tables, job.cohort.study, job.scale, job.outcome))
    return {conclusion.question: conclusion.answer for conclusion in found}, tables


def change_trials(world, seeds, people=2000):
    lines = []
    for seed in seeds:
        job = job_for(simulate_export(people, world, seed), from_data=False)
        found, tables = answers(job, relate_change, change.change_matters)
        lagged = tables["change_effects"].set_index("term").loc["shift_lagged"]
        lines.append(
            {
                "events": tables["change_effects"]["events"].max(),
                "yes_unguarded": found[ChangeQuestion.DIRECTION_ADDS] == Link.YES,
                "yes_lag_only": lagged["p"] < 0.05 and lagged["hr"] > 1,
                "yes": found[ChangeQuestion.CHANGE_MATTERS] == ChangeMatters.YES,
                "just_before": found[ChangeQuestion.CHANGE_MATTERS]
                == ChangeMatters.JUST_BEFORE_EVENT,
            }
        )
    return pd.DataFrame(lines).mean()


def rule_trials(cohort_of, seeds):
    lines = []
    for seed in seeds:
        found, tables = answers(
            job_for(cohort_of(seed), from_data=True), compare_rules, advice.score_to_use
        )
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


def _each_world(trials, worlds, first_seed, cohorts):
    seeds = range(first_seed, first_seed + cohorts)
    table = pd.DataFrame({name: trials(world, seeds) for name, world in worlds.items()})
    return table.T.reset_index(names="world")


def change_matters(cohorts):
    return _each_world(change_trials, CHANGE_WORLDS, 30_000_000, cohorts)


def score_to_use(cohorts):
    return _each_world(rule_trials, RULE_WORLDS, 31_000_000, cohorts)


STUDIES = {"change_matters": change_matters, "score_to_use": score_to_use}
