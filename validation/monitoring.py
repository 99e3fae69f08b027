"""`reassess validate` against synthetic truth. See docs/scoring.md."""

import datetime as dt
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.arrays import NEVER
from reassess.engine.job import Job
from reassess.ingest.load import load
from reassess.models.measurement.sem import Measurement
from reassess.models.recording_delay import estimate_delay
from reassess.risk.fit import model_risk
from reassess.risk.monitoring.validation import validate_model
from reassess.risk.scoring.card import model_file
from reassess.simulate import ExportWorld, simulate_export
from reassess_schema.study import parse_study
from validation.batches import episodes_of, part_of

PEOPLE = 1500
AT_A_TIME = 20
FITTED_ON = (dt.date(2022, 12, 31) - dt.date(1970, 1, 1)).days
"""The hazard may shift on the next day, and the records run on for two more years."""
USUAL = ExportWorld(
    rates={"sexual": 0.01, "violent": 0.04, "general": 0.06}, acute_days=180, future_years=0.1
)
LATE = replace(USUAL, recording_delay_days=180)


def _intake(world, seed):
    export = simulate_export(PEOPLE * AT_A_TIME, world, seed)
    study = export.study
    study["outcomes"] = {"any": study["outcomes"]["any"]}
    study["analysis"] |= {"folds": 2}
    # Reading is most of the cost, so only totals are read, and no programmes.
    for scale in study["scales"].values():
        scale.pop("items", None)
    del study["data"]["periods"]
    forms = [form.filter(regex="Client|Assessed On|Total") for form in export.frames["assessments"]]
    for source in study["data"]["assessments"]:
        del source["columns"]["rater"]
    return load(
        parse_study(study, Path.cwd()), export.frames | {"assessments": forms, "periods": {}}
    )


def _as_exported(cohort, dated):
    """Without events that were entered later, and if not `dated` without the dates of entry."""
    cohort = cohort.as_recorded()
    undated = replace(cohort.events, recorded=np.full_like(cohort.events.recorded, NEVER))
    return cohort if dated else replace(cohort, events=undated)


def _model(cohort, dated):
    then = _as_exported(cohort.until(FITTED_ON), dated)
    # With nobody supervised on the last day, the stage makes no forecast and no back-tests.
    ended = replace(then, supervised_days=np.minimum(then.supervised_days, then.length - 1))
    found = model_risk(Job(ended, "", "any", Measurement(), delay=estimate_delay(then, "any")))
    return model_file(then, found.risk_models, found.tables)


def _judge(intake, model, dated):
    intake = replace(intake, cohort=_as_exported(intake.cohort, dated))
    table = validate_model(intake.cohort.study, intake, model).monitoring.set_index("metric")
    drifted = table["status"] == "drifted"
    eo = table.loc["eo"]
    return {"events": eo["events"], "mean_eo": eo["value"], "any_row": drifted.any(), **drifted}


def _part(whole, number):
    return part_of(whole, episodes_of(whole, number * PEOPLE, PEOPLE))


def _lines(world, dated, cohorts):
    """One model serves both hazards, which are the same until it is fitted."""
    for seed, first in enumerate(range(0, cohorts, AT_A_TIME)):
        intakes = {r: _intake(replace(world, shift_ratio=r), seed) for r in (1, 1.5)}
        for number in range(min(AT_A_TIME, cohorts - first)):
            parts = {r: replace(i, cohort=_part(i.cohort, number)) for r, i in intakes.items()}
            model = _model(parts[1].cohort, dated)
            yield from ({"hazard": r} | _judge(part, model, dated) for r, part in parts.items())


def drift_found(world, dated, cohorts):
    """The share of cohorts in which each row of `monitoring` says `drifted`."""
    lines = pd.DataFrame(_lines(world, dated, cohorts)).astype(float)
    return lines.groupby("hazard").mean().reset_index()


STUDIES = {
    "monitoring": partial(drift_found, USUAL, True),
    "monitoring-late": partial(drift_found, LATE, False),
}
