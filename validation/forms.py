"""Synthetic forms of 13 items, scored item by item. No method in reassess assumes this process.

Each item is Binomial(2, p), where the logit of p is the person's level plus their leaning to that
item, plus the harshness of the rater and the office. The true score is the total that an average
rater would give on average, today.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from reassess.arrays import YEAR
from reassess.cohort import Cohort, Events, Placements, Scores
from reassess.spells import Spells
from reassess_schema.study import parse_study

ITEMS, OFFICES, DESKS = 13, 4, 8


@dataclass(frozen=True)
class Forms:
    """Levels are logits. Near the usual mean, 1 is about 4.5 points."""

    mean: float = -0.9
    sd: float = 1.0
    drift: float = 0.0
    """The SD of a year's change in level. Each leaning drifts by as much again."""
    leap_share: float = 0.0
    """The share of people whose level moves by 1.3 at one moment, two thirds of them downwards."""
    swing: float = 0.0
    """The SD of swings around the level, correlated 0.6 from one form to the next."""
    gap_days: float = 180
    most_forms: int = 8
    carry_over: float = 0.0
    rater_sd: float = 0.0
    """Each form has a 35% chance of a new rater."""
    office_bias: float = 0.0
    """What the first office adds. Each form has a 10% chance of a move between offices."""
    crisis: float = 0.0
    """How much sooner a visit comes after a rise in level: a log rate, a logit."""
    step: float = 0.0
    """What retraining adds to every item from one day on. People are admitted one a day."""
    doubles: int = 0
    """The number of people whose first form a second rater scores too."""
    items: bool = True
    """Whether the records hold the items, or only their total."""


def draw(world, people, seed):
    """A cohort with no events, and the true score at each of its assessments."""
    rng, shape = np.random.default_rng(seed), (people, world.most_forms)
    gap = rng.gamma(16, world.gap_days / 16, shape).round().astype(int) + 1
    gap[:, 0] = 0
    logit = _true_logits(world, gap, rng)
    office, desk = _staff(rng, shape, OFFICES, 0.1), _staff(rng, shape, DESKS, 0.35)
    rater = office * DESKS + desk
    harshness = rng.normal(0, world.rater_sd, OFFICES * DESKS)
    harshness[:DESKS] += world.office_bias
    harshness -= harshness.mean()
    rise = np.diff(logit.mean(axis=2), prepend=np.inf).clip(0)
    day = np.ceil(gap * np.exp(-world.crisis * rise)).astype(int).cumsum(axis=1)
    retrained = day + np.arange(people)[:, None] >= people
    items = _scored(logit + (harshness[rater] + world.step * retrained)[..., None], rng)
    for form in range(1, world.most_forms):
        left = rng.random((people, ITEMS)) < world.carry_over
        items[:, form] = np.where(left, items[:, form - 1], items[:, form])

    total, count, spread = items.sum(axis=2), np.ones(shape, int), np.full(shape, np.nan)
    twice = np.s_[: world.doubles, 0]
    colleague = office[twice] * DESKS + (desk[twice] + 1) % DESKS
    second = _scored(logit[twice] + harshness[colleague][:, None], rng).sum(axis=1)
    spread[twice] = (total[twice] - second) ** 2 / 2
    total[twice], count[twice], rater[twice] = (total[twice] + second) / 2, 2, -1

    episode, form = np.indices(shape)
    seen = form < rng.integers(2, world.most_forms + 1, (people, 1))
    columns = (episode, day, total, count, rater, spread)
    scores = Scores(*(c[seen] for c in columns), items[seen][:, : ITEMS * world.items])
    placements = Placements(scores.episode, scores.day, office[seen], tuple("ABCD"))
    return _cohort(scores, placements, people), 2 * expit(logit[seen] + world.step).sum(axis=1)


def _true_logits(world, gap, rng):
    """Shape (people, forms, items)."""
    people, forms = gap.shape
    logit = rng.normal(world.mean, world.sd, (people, 1, 1)) + np.zeros((1, forms, 1))
    logit = logit + rng.normal(0, 0.8, (people, 1, ITEMS))
    if world.drift:
        steps = rng.normal(-0.15, 1, (people, forms, 1)) + rng.normal(size=logit.shape)
        logit += (world.drift * steps * np.sqrt(gap / YEAR)[..., None]).cumsum(axis=1)
    leap = 1.3 * rng.choice([-1, -1, 1], people) * (rng.random(people) < world.leap_share)
    logit += (leap[:, None] * (np.arange(forms) >= rng.integers(1, 4, (people, 1))))[..., None]
    swing = rng.normal(0, world.swing, (people, forms))
    for form in range(1, forms):
        swing[:, form] = 0.6 * swing[:, form - 1] + 0.8 * swing[:, form]
    return logit + swing[..., None]


def _staff(rng, shape, size, chance):
    steps = rng.integers(1, size, shape) * (rng.random(shape) < chance)
    return (rng.integers(size, size=(shape[0], 1)) + steps.cumsum(axis=1)) % size


def _scored(logit, rng):
    return (rng.random((2, *logit.shape)) < expit(logit)).sum(axis=0, dtype=float)


@cache
def _study(items):
    tables = {"time": "days", "people": "people.csv", "assessments": "assessments.csv"}
    scale = {"min": 0, "max": 2 * ITEMS, "item_min": 0, "item_max": 2}
    scale["items"] = [f"item {number}" for number in range(items)]
    return parse_study({"data": tables, "scales": {"stable": scale}}, Path())


def _cohort(scores, placements, people):
    nothing, index = np.zeros(0, np.int32), pd.RangeIndex(people)
    return Cohort(
        study=_study(scores.items.shape[1]),
        person_id=pd.Series(index.astype(str)),
        person=np.arange(people),
        start=np.arange(people),
        length=5_000 - np.arange(people),
        traits=pd.DataFrame(index=index),
        scores={"stable": scores},
        raters=tuple(map(str, range(OFFICES * DESKS))),
        events=Events(nothing, nothing, nothing, (), nothing, pd.Categorical([])),
        custody=Spells(nothing, nothing, nothing),
        last_day=5_000,
        supervised_days=np.full(people, 5_000),
        assignment=pd.DataFrame(index=index, columns=["officer", "office"], dtype="category"),
        first_office=pd.Series(index=index, dtype="category"),
        periods={},
        terms={},
        outcome_unknown=np.zeros(people, dtype=bool),
        absentees={},
        placements=placements,
    )
