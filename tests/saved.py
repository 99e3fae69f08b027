"""A synthetic agency with a saved risk model, for the tests of scoring and validation."""

import datetime as dt
from functools import cache

from reassess.engine.job import Job
from reassess.ingest.load import load
from reassess.models.measurement.sem import Measurement
from reassess.models.recording_delay import estimate_delay
from reassess.results import Results
from reassess.risk.fit import model_risk
from reassess.simulate import ExportWorld, simulate_export
from reassess_schema.study import parse_study
from support import ROOT

FITTED_ON = dt.date(2022, 12, 31)
RATES = {"sexual": 0.01, "violent": 0.04, "general": 0.06}


@cache
def export(shift_ratio=1.0, seed=1):
    return simulate_export(2500, ExportWorld(rates=RATES, shift_ratio=shift_ratio), seed)


def settings(**analysis):
    study = export().study
    study["analysis"] |= {"covariates": ["static", "age", "Gender"], "outcomes": ["violent"]}
    study["analysis"] |= analysis
    return study


@cache
def fitted(as_of=None):
    return risk_stage(load(parse_study(settings(as_of=as_of), ROOT), export().frames))


def risk_stage(intake):
    """A run with no other stage."""
    delay = estimate_delay(intake.cohort, "violent")
    job = Job(intake.cohort, "", "violent", Measurement(), delay=delay)
    return Results.of(intake, (), model_risk(job), {})


def frames(**changes):
    """The export's tables, with each named file passed through a function."""
    whole = export()
    files = whole.files | {name: f(whole.files[name].copy()) for name, f in changes.items()}
    return type(whole)(files, whole.truth, whole.study_text).frames
