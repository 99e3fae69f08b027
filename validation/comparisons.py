"""Programmes and offices, in agencies where who leaves, who is chosen and who scores all matter.

True scores drift month by month, and each person has a frailty that no score shows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from reassess.arrays import NEVER
from reassess.cohort import Cohort, Events, Placements, Scores
from reassess.engine.job import Job
from reassess.models.measurement.error import ErrorModel
from reassess.models.measurement.harshness import find_harshness
from reassess.models.measurement.sem import Measurement
from reassess.sample.offices.comparison import compare_reoffending
from reassess.sample.programmes.change import compare_participants
from reassess.sample.programmes.reoffending import compare_starters
from reassess.spells import Spells
from reassess.stats.inference import Interval
from reassess_schema.outputs.change.categories import ErrorSource
from reassess_schema.study import parse_study

PEOPLE, MONTHS, PLANNED_MONTHS, SEM = 2_000, 48, 9, 2.0
_DATA = {"time": "days", "people": "people.csv", "assessments": "a.csv", "events": "e.csv"}
STUDY = parse_study(
    {
        "data": _DATA | {"periods": {"programme": {"path": "p.csv"}}},
        "scales": {"stable": {"min": -20, "max": 40}},
        "outcomes": {"any": ["general"]},
    },
    Path(),
)


@dataclass(frozen=True)
class Agency:
    by_need: float = 0.0
    """The log odds of a place, for each point of true score."""
    by_score: float = 0.0
    """The same, for each point of the latest recorded score."""
    ratio: float = 1.0
    """The hazard ratio once the programme is finished. Those who leave get nothing."""
    for_all: float = 1.0
    """The hazard ratio for every starter, from their first day."""
    change: float = 0.0
    """What the whole programme adds to the true score. Those who leave get their share."""
    exits: bool = True
    needier: float = 0.0
    """The true points by which the first office's people are above the rest."""
    worse: float = 1.0
    harshness: float = 0.0
    movers: float = 0.0
    """The chance that a form is scored in another office than the last."""


def draw(world, seed, people=PEOPLE):
    """The cohort, and the share of its starters who left early."""
    rng, month, everyone = np.random.default_rng(seed), np.arange(MONTHS), np.arange(people)
    office, frailty = rng.integers(4, size=people), rng.normal(0, 0.6, (people, 1))
    true = rng.normal(world.needier * (office[:, None] == 0), 4)
    true = true + rng.normal(0, 0.45, (people, MONTHS)).cumsum(axis=1)
    noise, due = rng.normal(0, SEM, (people, MONTHS // 6)), rng.integers(1, 18, people)
    latest = true[everyone, due // 6 * 6] + noise[everyone, due // 6]
    odds = -0.6 + world.by_need * true[everyone, due] + world.by_score * latest
    offered = rng.random(people) < expit(odds)
    badly = 0.11 * true + frailty
    inside = offered[:, None] & (month >= due[:, None]) & (month < due[:, None] + PLANNED_MONTHS)
    stays = np.cumsum(inside & (rng.random(true.shape) < 0.012 * np.exp(1.8 * badly)), axis=1) == 0
    had = (inside & stays).cumsum(axis=1) / PLANNED_MONTHS
    true += world.change * had
    hazard = 0.008 * np.exp(0.11 * true + frailty - 0.015 * month)
    hazard *= np.where(had == 1, world.ratio, 1) * np.where(office == 0, world.worse, 1)[:, None]
    hazard *= np.where(inside.cumsum(axis=1) > 0, world.for_all, 1)
    offends = rng.random(true.shape) < hazard
    event = np.where(offends.any(axis=1), 30 * offends.argmax(axis=1), 9_999)
    event += rng.integers(1, 31, people)
    length = rng.integers(540, 30 * MONTHS, people)

    who = np.flatnonzero(offered & (30 * due < np.minimum(event, length)))
    start, planned = 30 * due[who], 30 * PLANNED_MONTHS
    days = np.minimum((had[who, -1] * planned).round().astype(int), event[who] - start)
    exits = pd.Categorical(np.where(days < planned, "left", "finished")) if world.exits else None
    steps = rng.integers(1, 4, noise.shape) * (rng.random(noise.shape) < world.movers)
    scorer = (office[:, None] + steps.cumsum(axis=1) - steps[:, :1]) % 4
    value = (true[:, ::6] + noise + world.harshness * (scorer == 0)).round()
    spells = Spells(who, start, start + days, exits)
    return _cohort(value, scorer, event, length, spells), np.mean(days < planned)


def _cohort(value, scorer, event, length, spells):
    episode, form = np.nonzero(180 * np.arange(value.shape[1]) < length[:, None])
    ones, index, who = (
        np.ones_like(form),
        pd.RangeIndex(len(event)),
        np.flatnonzero(event <= length),
    )
    blank = np.full(len(form), np.nan), np.empty((len(form), 0))
    unknown = np.full(len(who), NEVER), pd.Categorical([None] * len(who))
    return Cohort(
        study=STUDY,
        person_id=pd.Series(index),
        person=index.to_numpy(),
        start=np.zeros_like(length),
        length=length,
        traits=pd.DataFrame(index=index),
        scores={"stable": Scores(episode, 180 * form, value[episode, form], ones, -ones, *blank)},
        raters=(),
        events=Events(who, event[who], 0 * who, ("general",), *unknown),
        custody=Spells(),
        last_day=None,
        supervised_days=None,
        assignment=pd.DataFrame(index=index),
        first_office=pd.Series(pd.Categorical.from_codes(scorer[:, 0], [*"ABCD"])),
        periods={"programme": spells},
        terms={},
        outcome_unknown=np.zeros(len(event), dtype=bool),
        absentees={},
        placements=Placements(episode, 180 * form, scorer[episode, form], tuple("ABCD")),
    )


PROGRAMMES = {
    "sham": Agency(),
    "sham, chosen by need, no exits": Agency(by_need=0.2, exits=False),
    "sham, chosen by score": Agency(by_score=0.3),
    "halves the rate": Agency(for_all=0.5),
    "halves it, chosen by need, no exits": Agency(for_all=0.5, by_need=0.2, exits=False),
    "halves it only for finishers": Agency(ratio=0.5),
    "lowers scores by 3": Agency(change=-3),
}
_WORSE, _NEEDIER = Agency(worse=1.8), Agency(needier=4)
OFFICES = {
    "needier": _NEEDIER,
    "worse": _WORSE,
    "lenient": Agency(harshness=-3),
    "worse and harsh": replace(_WORSE, harshness=3),
    "worse and harsh, with transfers": replace(_WORSE, harshness=3, movers=0.03),
    "needier and lenient": replace(_NEEDIER, harshness=-3),
    "needier and lenient, with transfers": replace(_NEEDIER, harshness=-3, movers=0.03),
}


def programme_trial(world, seed, people=PEOPLE):
    cohort, left = draw(world, seed, people)
    job = Job(cohort, "stable", "any", Measurement())
    rate = compare_starters(job).tables["programme_reoffending"].iloc[0]
    change = compare_participants(job).tables["programme_change"].iloc[0]
    return {
        "hr": rate["hr"],
        "lower": rate["hr_high"] < 1,
        "higher": rate["hr_low"] > 1,
        "scores_lower": change["standing"] == "lower",
        "scores_higher": change["standing"] == "higher",
        **change[["difference", "plain", "period_days", "share_left_early"]],
        "truly_left": left,
    }


def office_trial(world, seed, people=PEOPLE):
    """The SEM is taken as known, and harshness is estimated."""
    cohort, _ = draw(world, seed, people)
    scores = cohort.before_reoffence("stable")
    error = ErrorModel(
        Interval(SEM), ErrorSource.DATA, find_harshness(cohort, scores, scores.value)
    )
    office = compare_reoffending(cohort, {"stable": error}, "any", []).iloc[0]
    called = {each: office["standing"] == each for each in ("higher", "cannot tell", "lower")}
    return {**office[["shrunken", "given_scores"]], **called}


def _means(trial, worlds, cohorts):
    lines = [
        {"world": name} | trial(world, [at, number])
        for at, (name, world) in enumerate(worlds.items())
        for number in range(cohorts)
    ]
    return pd.DataFrame(lines).groupby("world", sort=False).mean().reset_index()


STUDIES: dict[str, Callable[[int], pd.DataFrame]] = {
    "programmes": lambda cohorts: _means(programme_trial, PROGRAMMES, cohorts),
    "offices": lambda cohorts: _means(office_trial, OFFICES, cohorts),
}
