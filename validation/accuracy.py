"""Accuracy and groups against synthetic truth. See docs/validation-accuracy.md."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.engine.job import Job
from reassess.ingest.load import load
from reassess.models.measurement.sem import Measurement
from reassess.models.recording_delay import estimate_delay
from reassess.risk.fit import model_risk
from reassess.simulate import World, simulate
from reassess.simulate.agency import EXTRACT_DATE
from reassess_schema.study import parse_study

TODAY = pd.Timestamp(EXTRACT_DATE) - pd.Timedelta(days=365)
"""The analysis stops here."""
TERM_DAYS = 1826
POPULATION = 300_000
# Nobody is lost in this world. Follow-up is cut afterwards.
WORLD = World(follow_years=9, early_end_rate=0)


@dataclass(frozen=True)
class Scenario:
    seed: int
    people: int = 2000
    outcome: str = "any"
    hazard_ratio: float = WORLD.hazard_ratio
    static_ratio: float = WORLD.static_ratio
    group_ratio: float = 1.0
    groups: str = "region"


PLAIN = Scenario(seed=1)
NO_SIGNAL = Scenario(seed=2, hazard_ratio=1, static_ratio=1, groups="office")
PLANTED = Scenario(seed=3, group_ratio=1.5)
RARE = Scenario(seed=4, outcome="sexual")


def _analysed(scenario, number):
    """The tables for one cohort."""
    ratios = ("hazard_ratio", "static_ratio", "group_ratio")
    world = replace(WORLD, **{name: getattr(scenario, name) for name in ratios})
    seed = 1_000_000 * scenario.seed + number
    agency = simulate(scenario.people, world, seed)
    study, types = agency.study, agency.study["outcomes"][scenario.outcome]
    study["outcomes"] = {scenario.outcome: types}
    study["analysis"] |= {
        "risk_terms": ["static", "mean2(stable)"],
        "as_of": TODAY.date(),
        "groups": [scenario.groups],
    }
    people = _supervised(agency.frames, np.random.default_rng([seed, 1]))
    cohort = load(parse_study(study, Path()), agency.frames | {"people": people}).cohort
    job = Job(
        cohort, "", scenario.outcome, Measurement(), delay=estimate_delay(cohort, scenario.outcome)
    )
    return model_risk(job).tables


def _supervised(frames, rng):
    people = frames["people"]
    days = np.minimum(np.ceil(rng.exponential(365 / 0.03, len(people))), TERM_DAYS)
    return people.assign(
        end=np.minimum(people["end"], people["start"] + pd.to_timedelta(days, "D")),
        office=rng.choice(list("ABCDEFGH"), len(people)),
    )


@cache
def _runs(scenario, cohorts):
    """Each table, stacked over the cohorts."""
    stacks = {}
    for number in range(cohorts):
        for name, table in _analysed(scenario, number).items():
            stacks.setdefault(name, []).append(table.assign(cohort=number))
    return {name: pd.concat(parts, ignore_index=True) for name, parts in stacks.items()}


def _metric(tables, metric):
    return tables["risk_accuracy"].query("metric == @metric and model == 'all inputs'")


def _line(name, rows, truth, column="value"):
    low, high = ("low", "high") if column == "value" else (f"{column}_low", f"{column}_high")
    return {
        "figure": name,
        "truth": truth,
        "mean": rows[column].mean(),
        "mc_error": rows[column].sem(),
        "covered_95": ((rows[low] <= truth) & (truth <= rows[high])).mean(),
        "wholly_above": (rows[low] > truth).mean(),
    }


def no_signal(cohorts):
    runs = _runs(NO_SIGNAL, cohorts)
    return pd.DataFrame([_line("AUC", _metric(runs, "auc"), 0.5)])


@cache
def _population():
    return _analysed(replace(PLAIN, people=POPULATION, seed=0), 0)


def _against_population(runs):
    return pd.DataFrame(
        _line(metric, _metric(runs, metric), _metric(_population(), metric)["value"].item())
        for metric in ("auc", "brier", "skill")
    )


def intervals(cohorts):
    """The truth is the same figure in one very large cohort."""
    return _against_population(_runs(PLAIN, cohorts))


def group_line(scenario, cohorts):
    table = _runs(scenario, cohorts)["risk_groups"]
    flagged, south = table["eo_p"] < 0.05, table["group"] == "South"
    return {
        "groups_judged": table["auc"].notna().sum() / cohorts,
        "south_eo": table.loc[south, "eo"].mean(),
        "south_flagged": (flagged & (table["eo"] < 1))[south].mean(),
        "any_flagged": flagged.groupby(table["cohort"]).any().mean(),
    }


def groups(cohorts):
    scenarios = {
        "3 regions alike": PLAIN,
        "3 regions alike, rare outcome": RARE,
        "8 offices alike, no signal": NO_SIGNAL,
        "South's hazard x 1.5": PLANTED,
    }
    return pd.DataFrame(
        {"scenario": name} | group_line(scenario, cohorts) for name, scenario in scenarios.items()
    )


STUDIES = {
    "no-signal": no_signal,
    "accuracy-intervals": intervals,
    "groups": groups,
}
