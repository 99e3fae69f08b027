"""`reassess validate` and `reassess score` against synthetic truth. See docs/evidence.md."""

import datetime as dt
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from reassess.arrays import NEVER
from reassess.engine.job import Job
from reassess.models.measurement.sem import Measurement, measure
from reassess.models.recording_delay import estimate_delay
from reassess.risk.fit import model_risk
from reassess.risk.monitoring.validation import validate_model
from reassess.risk.scoring.card import model_file
from reassess.risk.scoring.moves import margin
from reassess.risk.scoring.scoring import EarlierCaseload, score_caseload
from reassess.simulate import ExportWorld, simulate_export
from validation.batches import BATCH, episodes_of, part_of, read_totals

FITTED_ON = (dt.date(2022, 12, 31) - dt.date(1970, 1, 1)).days
"""The hazard may shift on the next day, and the records run on for two more years."""
USUAL = ExportWorld(
    official_levels=False,
    rates={"sexual": 0.01, "violent": 0.04, "general": 0.06},
    acute_days=180,
    future_years=0.1,
)
LATE = replace(USUAL, recording_delay_days=180)
CHANGING = replace(USUAL, starting_ratio=1, violation_rate=0)
STILL = replace(CHANGING, drift=0, trend=0, reversion=0, acute_swing=0)


def _intakes(world, people, cohorts, terms=None):
    for first in range(0, cohorts, BATCH):
        export = simulate_export(people * BATCH, world, people + first)
        study, frames = export.study, export.frames | {"periods": {}}
        study["outcomes"] = {"any": study["outcomes"]["any"]}
        study["analysis"] |= {"folds": 2, "risk_terms": terms}
        del study["data"]["periods"]
        whole = read_totals(study, frames)
        for number in range(min(BATCH, cohorts - first)):
            own = episodes_of(whole.cohort, number * people, people)
            yield replace(whole, cohort=part_of(whole.cohort, own))


def _as_exported(cohort, dated=True):
    """Without events that were entered later, and if not `dated` without the dates of entry."""
    cohort = cohort.as_recorded()
    undated = replace(cohort.events, recorded=np.full_like(cohort.events.recorded, NEVER))
    return cohort if dated else replace(cohort, events=undated)


def _model(cohort, dated=True, measured=()):
    then = _as_exported(cohort.until(FITTED_ON), dated)
    # With nobody supervised on the last day, the stage makes no forecast and no back-tests.
    ended = replace(then, supervised_days=np.minimum(then.supervised_days, then.length - 1))
    found = model_risk(Job(ended, "", "any", Measurement(), delay=estimate_delay(then, "any")))
    return model_file(
        then, found.risk_models, found.tables, {s: measure(then, s) for s in measured}
    )


def _judge(intake, model, dated):
    intake = replace(intake, cohort=_as_exported(intake.cohort, dated))
    table = validate_model(intake.cohort.study, intake, model).monitoring.set_index("metric")
    drifted = table["status"] == "drifted"
    eo = table.loc["eo"]
    return {"events": eo["events"], "mean_eo": eo["value"], "any_row": drifted.any(), **drifted}


def _halved_in_one_group(intake):
    """The new events of every other person in the largest group go unrecorded."""
    cohort, events = intake.cohort, intake.cohort.events
    group = cohort.traits["Ethnicity"]
    unseen = (group == group.mode()[0]).to_numpy() & (cohort.person % 2 == 0)
    lost = unseen[events.episode] & (cohort.start[events.episode] + events.day > FITTED_ON)
    return replace(intake, cohort=replace(cohort, events=events.where(~lost)))


def _alarms(world, dated, people, cohorts):
    """Power needs less precision than false alarms, so it has a fifth of the cohorts.

    One model serves all three records, which are the same until it is fitted.
    """
    shifted = _intakes(replace(world, shift_ratio=1.5), people, -(-cohorts // 5))
    for intake in _intakes(world, people, cohorts):
        model, records = _model(intake.cohort, dated), {"as before": intake}
        if higher := next(shifted, None):
            records |= {"1.5 times": higher, "halved in a group": _halved_in_one_group(intake)}
        for hazard, own in records.items():
            yield {"people": people, "hazard": hazard} | _judge(own, model, dated)


def drift_found(world, dated, sizes, cohorts):
    """The share of cohorts in which each row of `monitoring` says `drifted`."""
    lines = pd.DataFrame(line for size in sizes for line in _alarms(world, dated, size, cohorts))
    alike = lines.set_index(["people", "hazard"]).astype(float).fillna(0).groupby(level=[0, 1])
    return alike.mean().assign(cohorts=alike.size()).reset_index()


def _moves(intake, scales):
    """Of the people with no offence, when a frozen model scores them again after six months."""
    model, earlier = _model(intake.cohort, measured=scales), None
    for day in (FITTED_ON, FITTED_ON + 183):
        then = replace(intake, cohort=_as_exported(intake.cohort.until(day)))
        now = score_caseload(then.cohort.study, then, model, earlier).caseload
        earlier = EarlierCaseload(now, model)
    both = now[~now["reoffended"] & now["moved"].isin(["up", "down", "same"])]
    return {
        "margin": margin(model.card.outcomes["any"]),
        "crossed": (both["level"] != both["previous_level"]).mean(),
        "moved": (both["moved"] != "same").mean(),
    }


def moves(cohorts, people=600, rule="weighted", scales=("stable",)):
    """The share who cross a cut-point, and the share whose move is counted."""
    terms = ["age", "static", *(f"{rule}({scale})" for scale in scales)]
    lines = pd.DataFrame(
        {"world": name} | _moves(intake, scales)
        for name, world in {"nobody changes": STILL, "people change": CHANGING}.items()
        for intake in _intakes(world, people, cohorts, terms)
    )
    worlds = lines.groupby("world")
    return worlds.mean().assign(moved_error=worlds["moved"].sem()).reset_index()


STUDIES = {
    "monitoring": partial(drift_found, USUAL, True, (400, 1500)),
    "monitoring-late": partial(drift_found, LATE, False, (1500,)),
    "moves": moves,
    "moves-latest": partial(moves, rule="latest", scales=("stable", "acute")),
}
