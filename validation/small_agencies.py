"""Each person's stated risk against their true one, in small agencies. See docs/evidence.md.

Offences of three kinds recur, at hazards that follow one scale and five covariates.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.arrays import NEVER
from reassess.cohort import Events
from reassess.ingest.load import load
from reassess.models.terms import Histories
from reassess.risk.caseload import today
from reassess.stats.errors import NotEstimableError
from reassess_schema.study import parse_study
from validation.batches import BATCH, episodes_of, part_of
from validation.risk import fitted

SIZES = (300, 600, 2000)
LAST_DAY, TERM_DAYS, VISIT_DAYS = 2190, 1460, 180
RATES = {"sexual": 0.0105, "violent": 0.025, "general": 0.05}
OUTCOMES = {"any": [*RATES], "violent": ["sexual", "violent"], "sexual": ["sexual"]}
_USUAL = (0.4, -0.25, 0.25, -0.5, -0.2, 0.1)


@dataclass(frozen=True)
class World:
    """Log hazard ratios are for an SD of the score, age and priors, and then for being a woman,
    having a job and living in the north."""

    effects: tuple[float, ...] = _USUAL
    sexual_effects: tuple[float, ...] = (0.5, -0.15, 0.15, -0.8, -0.1, 0)
    stop_rate: float = 0
    """A year. People who stop coming are never scored again."""
    stopped_ratio: float = 2.5
    revocation_rate: float = 0
    """A year, at the mean score. Its log hazard ratio is 0.5 for an SD."""


WORLDS = {
    "usual": World(),
    "unlike": World(sexual_effects=(0.5, 0.2, -0.1, -0.8, 0.2, 0)),
    "no signal": World((0,) * 6, (0,) * 6),
    "strong": World((0.9, -0.2, 0.1, -1.2, 0, 0), (1.1, -0.2, 0, -1.2, 0, 0)),
    "stop coming": World(stop_rate=0.12),
    "stop harmlessly": World(stop_rate=0.12, stopped_ratio=1),
    "revoked": World(revocation_rate=0.15),
}


def _cumulative(day):
    """Years at the long-run hazard. It starts at twice that."""
    return (day - 400 * np.expm1(-day / 400)) / 365


def draw(world, size, seed):
    """Settings, frames, and each person's true one-year risks and day of stopping."""
    rng, ids = np.random.default_rng(seed), np.arange(size)
    start = rng.integers(0, LAST_DAY, size)
    score = rng.normal(9, 4, size).round().clip(0, 26)
    people = pd.DataFrame({
        "person_id": ids, "start": start, "end": start + TERM_DAYS,
        "years": rng.normal(38, 11, size).round().clip(18, 80),
        "priors": rng.poisson(np.exp(0.8 + 0.05 * (score - 9))),
        "sex": rng.choice(["F", "M"], size, p=[0.15, 0.85]),
        "job": rng.choice(["yes", "no"], size, p=[0.45, 0.55]),
        "region": rng.choice(["north", "east", "south", "west"], size, p=[0.2, 0.15, 0.4, 0.25]),
    })  # fmt: skip
    numbers = [(score - 9) / 4, (people["years"] - 38) / 11, (people["priors"] - 2.3) / 1.6]
    marked = [people["sex"] == "F", people["job"] == "yes", people["region"] == "north"]
    x = np.array([*numbers, *marked], float)
    hazards = {
        kind: rate * np.exp((world.sexual_effects if kind == "sexual" else world.effects) @ x)
        for kind, rate in RATES.items()
    }
    leaving = world.revocation_rate * np.exp(0.5 * x[0])
    stop, revoked = (
        np.ceil(365 * rng.standard_exponential(size) / (rate + 1e-4 * (rate == 0) / size))
        for rate in (world.stop_rate, leaving)
    )
    seen = np.minimum(np.minimum(TERM_DAYS, LAST_DAY - start), revoked).astype(int)
    events = [pd.DataFrame({"person_id": ids, "date": start + seen, "type": "revoked"})]
    events[0] = events[0][revoked == seen]
    for kind, hazard in (hazards | {"violation": np.full(size, 0.03)}).items():
        # Events are drawn at the highest rate that a person can have, and then thinned.
        who = np.repeat(ids, rng.poisson(2 * world.stopped_ratio * hazard * seen / 365))
        day = rng.integers(1, seen[who] + 1)
        ratio = (1 + np.exp(-day / 400)) * np.where(day > stop[who], world.stopped_ratio, 1)
        real = rng.random(len(who)) < ratio / (2 * world.stopped_ratio)
        events.append(
            pd.DataFrame({"person_id": who, "date": start[who] + day, "type": kind})[real]
        )
    gaps = rng.normal(VISIT_DAYS, 25, (size, TERM_DAYS // VISIT_DAYS + 2)).round()
    visits = (gaps.cumsum(axis=1) - gaps[:, :1]).astype(int)
    who, number = np.nonzero(visits <= np.minimum(seen, stop)[:, None])
    forms = {"person_id": who, "date": start[who] + visits[who, number], "total": score[who]}
    settings = {
        "data": {"time": "days", "extract_date": LAST_DAY},
        "scales": {"stable": {"column": "total", "min": 0, "max": 26}},
        "outcomes": OUTCOMES,
        "analysis": {"covariates": ["years", "priors", "sex", "job", "region"]}
        | ({"competing": ["revoked"]} if world.revocation_rate else {}),
    }
    now = LAST_DAY - start
    truth = {
        name: _risk(world, sum(hazards[kind] for kind in kinds), leaving, now, stop < now)
        for name, kinds in OUTCOMES.items()
    }
    waited = now - pd.Series(visits[who, number]).groupby(who).max()
    truth = pd.DataFrame(truth).assign(stopped=stop < now, overdue=waited > 365)
    frames = {"people": people, "assessments": pd.DataFrame(forms), "events": pd.concat(events)}
    return settings, frames, truth


def _risk(world, hazard, leaving, day, stopped, steps=24):
    """Follows those who still come and those who have stopped through the year, in short steps."""
    free, risk = np.array([~stopped, stopped], float), 0
    stopping, other = -np.expm1(-world.stop_rate / steps), leaving / steps
    for step in np.diff(_cumulative(day + np.linspace(0, 365, steps + 1)[:, None]), axis=0):
        own = np.outer([1, world.stopped_ratio], hazard * step)
        risk += (free * -np.expm1(-own - other) * own / (own + other)).sum(axis=0)
        free *= np.exp(-own - other)
        free += np.outer([-stopping, stopping], free[0])
    return risk


def agencies(world, people, cohorts):
    """Each cohort, with the truth for each of its episodes."""
    for done in range(0, cohorts, BATCH):
        size = min(BATCH, cohorts - done)
        seed = [list(WORLDS).index(world), people, done]
        settings, frames, truth = draw(WORLDS[world], size * people, seed)
        whole = load(parse_study(settings, Path()), frames).cohort
        truth = truth.iloc[whole.person_id.astype(int)]
        for own in (episodes_of(whole, each * people, people) for each in range(size)):
            yield part_of(whole, own), truth[own]


def with_event(cohort, kind, days_ago=0):
    """Everyone has one more event, which is on record at once."""
    events, episode = cohort.events, np.arange(len(cohort), dtype=np.int32)
    names, day = (*dict.fromkeys([*events.names, kind]),), np.maximum(cohort.length - days_ago, 0)
    new = (episode, day, np.full_like(day, names.index(kind)), day)
    old = (events.episode, events.day, events.type, events.recorded)
    episode, day, number, recorded = map(np.concatenate, zip(old, new, strict=True))
    blank = pd.Categorical.from_codes(np.full(len(day), -1), [])
    return replace(cohort, events=Events(episode, day, number, names, recorded, blank))


def _judged(cohort, truth, outcomes):
    """A line for each outcome that has a model. Accuracy is for people who have not had it."""
    days, models = today(cohort), {}
    histories, after = Histories(cohort), Histories(with_event(cohort, "general"))
    truth, wide = truth.iloc[days.episode], None
    for outcome in outcomes:
        with suppress(NotEstimableError):
            models[outcome] = model = fitted(cohort, outcome, models.values())
            found = model.predict(histories, days, 365)
            risk, free = found.risk, (found.since_event == NEVER) & ~np.isnan(found.risk)
            wide = risk if wide is None else wide
            stated, true = risk[free], truth[outcome].to_numpy()[free]
            error, flat = np.log(stated / true), np.log(stated.mean() / true)
            groups = {
                "all": stated > 0,
                "top": stated >= np.quantile(stated, 0.9),
                "riskiest": true >= np.quantile(true, 0.9),
                **{name: truth[name].to_numpy()[free] for name in ("stopped", "overdue")},
                "women": (cohort.traits["sex"].to_numpy()[days.episode] == "F")[free],
            }
            yield {
                "outcome": outcome,
                "events": (cohort.first_event(OUTCOMES[outcome]) < NEVER).sum(),
                "twofold": np.mean(np.abs(error) > np.log(2)),
                "mean_better": np.mean(flat**2) < np.mean(error**2),
                "ranks": model.stored.ranks_people,
                "spread": np.exp(np.diff(np.quantile(found.effects.sum(axis=0), [0.1, 0.9]))[0]),
                "fell": np.mean(model.predict(after, days, 365).risk < risk * (1 - 1e-12)),
                "above_wider": np.mean((risk > wide) | (np.isnan(wide) & ~np.isnan(risk))),
                **{f"stated_{name}": stated[own].sum() for name, own in groups.items()},
                **{f"true_{name}": true[own].sum() for name, own in groups.items()},
            }


def small_agencies(cohorts, worlds=WORLDS, sizes=SIZES, outcomes=("any", "sexual")):
    """Means over the cohorts, and then each group's stated ÷ true risk, summed over them."""
    lines = pd.DataFrame(
        {"world": world, "people": people} | line
        for world in worlds
        for people in sizes
        for cohort, truth in agencies(world, people, cohorts)
        for line in _judged(cohort, truth, outcomes)
    )
    runs = lines.groupby(["world", "outcome", "people"], sort=False)
    table = runs.mean().assign(cohorts=runs.size())
    for group in [name.removeprefix("stated_") for name in table if name.startswith("stated_")]:
        table[group] = table.pop(f"stated_{group}") / table.pop(f"true_{group}")
    return table.reset_index()


STUDIES = {"small-agencies": small_agencies}
