"""The check of records against a saved model's, on synthetic extracts. See docs/evidence.md."""

from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.arrays import run_ends
from reassess.ingest.load import load
from reassess.models.terms import Histories
from reassess.risk.scoring.case_mix import describe_case_mix
from reassess.risk.scoring.resemblance import differences, with_records
from reassess.simulate import simulate_export
from reassess.spells import Spells
from reassess_schema.study import parse_study
from validation.extracts import WORLD, Agency, only
from validation.monitoring import FITTED_ON, _model

SIZES = (400, 1500)
OTHER = replace(WORLD, stable_days=270, acute_days=180, violation_rate=0.06, remand_share=0.3)


@cache
def _any_model():
    """The check reads no coefficient, so one fit serves every agency."""
    return _model(Agency(1500, 0).cohort)


def _fitted_to(cohort):
    file = _any_model()
    mix = describe_case_mix(Histories(cohort), file.outcomes["any"])
    outcomes = {"any": file.card.outcomes["any"].model_copy(update={"case_mix": mix})}
    card = file.card.model_copy(update={"outcomes": outcomes})
    return with_records(
        file.model_copy(update={"card": card.model_copy(update={"records": None})}), cohort
    )


@cache
def _others():
    export = simulate_export(4000, OTHER, 7)
    return load(parse_study(export.study, Path.cwd()), export.frames).cohort


def _some(cohort, among, size, rng):
    return only(
        cohort, np.isin(np.arange(len(cohort)), rng.permutation(np.flatnonzero(among))[:size])
    )


def _age(cohort, rows):
    return cohort.last_day - cohort.start[rows.episode] - rows.day


def _forms(cohort, keep, scale="stable"):
    own = cohort.scores[scale]
    return replace(cohort, scores=cohort.scores | {scale: own.where(keep(own))})


def _violations(cohort, keep):
    events = cohort.events
    return replace(cohort, events=events.where(~events.of_types(["violation"]) | keep(events)))


def _first(rows):
    return np.arange(len(rows.day)) == 0


def _reversed(cohort):
    own = cohort.scores["stable"]
    return replace(cohort, scores=cohort.scores | {"stable": replace(own, value=26 - own.value)})


def _past_the_records(cohort):
    more = 365 * cohort.under_supervision()
    days = {name: getattr(cohort, name) + more for name in ("length", "supervised_days")}
    return replace(cohort, last_day=cohort.last_day + 365, **days)


FAULTS = {
    "a scale is cut to one row": lambda c: _forms(c, _first),
    "the second scale is": lambda c: _forms(c, _first, "acute"),
    "only each person's latest form": lambda c: _forms(c, lambda s: run_ends(s.episode)),
    "half the forms are gone": lambda c: _forms(c, lambda s: np.arange(len(s)) % 2 == 0),
    "the last six months of forms are gone": lambda c: _forms(c, lambda s: _age(c, s) > 183),
    "a scale is reversed": _reversed,
    "the extract date is a year late": _past_the_records,
    "no violations": lambda c: _violations(c, _first),
    "the last six months of violations are gone": lambda c: _violations(
        c, lambda e: _age(c, e) > 183
    ),
    "events are cut to one row": lambda c: replace(c, events=c.events.where(_first(c.events))),
    "no custody": lambda c: replace(c, custody=Spells()),
}


def _refused(file, cohort, **how):
    return any(differences(cohort, file, **how))


def _trials(people, seed):
    agency, rng = Agency(people, seed), np.random.default_rng(seed)
    then, soon, late = (agency.extract(FITTED_ON + days) for days in (0, 183, 730))
    file = _fitted_to(then)
    score, validate = (partial(_refused, file, whole=whole) for whole in (False, True))
    office = only(late, (late.first_office == late.first_office.mode()[0]).to_numpy())
    for name, cohort in {
        "the fit's": then,
        "six months on": soon,
        "two years on": late,
        "one office": office,
    }.items():
        yield f"sound: {name}", score(cohort), validate(cohort)
    yield "sound: the caseload", score(only(late, late.under_supervision())), np.nan
    yield "sound: 20 people", score(_some(late, late.under_supervision(), 20, rng)), np.nan
    other = _some(_others(), np.ones(len(_others())), people, rng)
    yield "sound: another agency, as new people", np.nan, validate(other, new_people=True)
    yield "its own, as new people", np.nan, validate(late, new_people=True)
    yield "one office, as new people", np.nan, validate(office, new_people=True)
    for name, fault in FAULTS.items():
        yield name, score(spoilt := fault(soon)), validate(spoilt)


def refusals(cohorts):
    """The share of agencies whose records are refused."""
    lines = [
        (people, *trial)
        for people, seed in product(SIZES, range(cohorts))
        for trial in _trials(people, seed)
    ]
    table = pd.DataFrame(lines, columns=["people", "records", "score", "validate"])
    shares = table.set_index(["records", "people"]).astype(float).groupby(level=[0, 1], sort=False)
    return shares.mean().reset_index()


STUDIES = {"first-scoring": refusals}
