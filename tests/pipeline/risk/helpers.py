"""Small inputs for the risk model's tests."""

from functools import cache

from reassess.engine.job import Job
from reassess.models.measurement.sem import Measurement
from reassess.models.recording_delay import estimate_delay
from reassess.risk.fit import model_risk
from reassess.risk.model.risk_model import RiskModel
from reassess.simulate import ExportWorld, simulate_export
from support import intake_of
from validation.first_events import SCENARIOS, draw
from validation.risk import fitted, read

MESSY = ExportWorld(acute_days=120, future_years=3, starting_ratio=4, other_offence_ratio=2)


@cache
def export():
    return simulate_export(2500, MESSY)


@cache
def messy():
    """A cohort from raw records, with reoffenders, custody and a scale that women never get."""
    return read(export()).cohort


def risk_stage(cohort, outcome="any"):
    """The stage's tables, and its model."""
    found = model_risk(
        Job(cohort, "", outcome, Measurement(), delay=estimate_delay(cohort, outcome))
    )
    stored = found.risk_models.get(outcome)
    return {**found.tables, **found.restricted}, stored and RiskModel(stored)


def risk_of(settings, frames):
    return risk_stage(intake_of(settings, frames).cohort)


@cache
def messy_stage(outcome="any"):
    return risk_stage(messy(), outcome)


@cache
def first_events(name, people=20_000):
    """From the second simulator: a cohort, its model, and the function that gives true risks."""
    settings, frames, true_risk = draw(SCENARIOS[name], people, 1)
    cohort = intake_of(settings, frames).cohort
    return cohort, fitted(cohort, "any"), true_risk
