"""Visits, offences and custody in the one stretch of follow-up that tidy tables record.

Nothing here follows from an offence, so everyone's are drawn at once. That is what makes a million
people quick, and lets the scores that raters gave bear on the hazard.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator

from reassess.arrays import YEAR, Floats, Ints, day_key, expand, matches, run_heads
from reassess.simulate.process import STEP, observed
from reassess.simulate.world import World
from reassess.stats.inference import Z95


def visits(world: World, truth: Floats, length: Ints, rng: Generator) -> pd.DataFrame:
    people = len(length)
    until = np.minimum(length, rng.uniform(0.4, 1.6, people) * world.assessed_years * YEAR)
    harshness = rng.normal(0, world.rater_sd, world.raters)
    who, day = np.arange(people), np.maximum(rng.integers(-15, 22, people), 0)
    rater, last = rng.integers(world.raters, size=people), np.full(people, np.nan)
    waves = []
    while len(who := who[day[who] <= until[who]]):
        true = truth[day[who] // STEP, who]
        moved = who[rng.random(len(who)) < 0.2]
        rater[moved] = rng.integers(world.raters, size=len(moved))
        score = _totals(world, true + harshness[rater[who]], rng)
        copied = (rng.random(len(who)) < world.copy_share) & ~np.isnan(last[who])
        last[who] = np.where(copied, last[who], score)
        wave = pd.DataFrame({"who": who, "day": day[who], "rater": rater[who], "true": true})
        waves.append(wave.assign(total=last[who]))
        again = wave[rng.random(len(who)) < world.double_share]
        second = (again["rater"].to_numpy() + 1) % world.raters
        total = _totals(world, again["true"].to_numpy() + harshness[second], rng)
        waves.append(again.assign(rater=second, total=total))
        gap = rng.gamma(8, world.visit_days / 8, len(who))
        ahead = truth[np.minimum((day[who] + gap) // STEP, len(truth) - 1).astype(int), who]
        gap *= np.exp(-world.crisis_visits * np.maximum(ahead - truth[0, who], 0))
        day[who] += np.maximum(gap, 1).astype(int)
    scored = pd.concat(waves).sort_values(["who", "day"], kind="stable", ignore_index=True)
    return scored.assign(harshness=harshness[scored["rater"]])


def _totals(world: World, seen: Floats, rng: Generator) -> Floats:
    if world.bounded:
        return observed(world, seen, rng)
    return (seen + rng.normal(0, world.sem, len(seen))).round(3)


def offences(
    world: World, truth: Floats, log_risk: Floats, scored: pd.DataFrame, rng: Generator
) -> pd.DataFrame:
    """A Poisson process, drawn at the highest rate it can have and thinned to the real one."""
    rates = np.array(list(world.rates.values()))
    most = max(world.improved_ratio, 1)
    drawn = []
    for step, true in enumerate(truth):
        risk = np.exp(np.log(world.hazard_ratio) * (true - world.mean) + log_risk)
        who, _ = expand(rng.poisson(risk * rates.sum() * most * STEP / YEAR))
        day = step * STEP + rng.integers(1, STEP + 1, len(who))
        drawn.append(pd.DataFrame({"who": who, "day": day}))
    table = pd.concat(drawn, ignore_index=True)
    ratio = np.where(_improved(world, scored, table), world.improved_ratio, 1)
    table = table[rng.random(len(table)) < ratio / most]
    return table.assign(type=rng.choice(list(world.rates), len(table), p=rates / rates.sum()))


def _improved(world: World, scored: pd.DataFrame, when: pd.DataFrame) -> np.ndarray:
    who, total = scored["who"].to_numpy(), scored["total"].to_numpy()
    improved = total - total[run_heads(who)] < -Z95 * np.sqrt(2) * world.sem
    asked = day_key(when["who"].to_numpy(), when["day"].to_numpy())
    latest = np.searchsorted(day_key(who, scored["day"].to_numpy()), asked) - 1
    return np.asarray(improved[latest] & (who[latest] == when["who"].to_numpy()))


def custody(world: World, length: Ints, rng: Generator) -> pd.DataFrame:
    who, _ = expand(rng.poisson(world.custody_rate * length / YEAR))
    start = (rng.random(len(who)) * length[who]).astype(int)
    return pd.DataFrame(
        {"who": who, "start": start, "end": start + rng.geometric(1 / 60, len(who))}
    )


def recordable(events: pd.DataFrame, spells: pd.DataFrame, length: Ints) -> pd.DataFrame:
    """Offences during follow-up and outside custody."""
    who, day = events["who"].to_numpy(), events["day"].to_numpy()
    row, spell = matches(who, spells["who"].to_numpy())
    inside = (spells["start"].to_numpy()[spell] < day[row]) & (
        day[row] < spells["end"].to_numpy()[spell]
    )
    keep = day <= length[who]
    keep[row[inside]] = False
    return events[keep]
