"""The assessment files. Officers score people under supervision who are not in custody."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from reassess.arrays import YEAR, Floats, Ints, waves
from reassess.simulate import process
from reassess.simulate.export import official
from reassess.simulate.export.lives import ACUTE_TOP, Lives
from reassess.simulate.export.offending import History
from reassess.simulate.export.officers import NAMES, PER_OFFICE, Officers, colleague

STABLE_ITEMS = [f"Stable {number}" for number in range(1, 14)]
ACUTE_ITEMS = [f"Acute {number}" for number in range(1, 8)]
EXTRA_TOP = 20


def stable_forms(
    lives: Lives, history: History, officers: Officers, rng: Generator
) -> pd.DataFrame:
    world = lives.world
    who, day, intake = _visits(history, world.stable_days, rng)
    rater = officers.on(who, day)
    twice = np.flatnonzero(rng.random(len(who)) < world.double_share)
    rows = np.r_[np.arange(len(who)), twice]
    first_rater = np.arange(len(rows)) < len(who)
    who, day, intake = who[rows], day[rows], intake[rows]
    rater = np.r_[rater, colleague(rater[twice])]
    harshness = rng.normal(0, world.rater_sd, len(NAMES))
    harshness[:PER_OFFICE] += world.office_bias
    seen = lives.stable[day // process.STEP, who] + harshness[rater]
    seen += intake * rng.normal(0, world.intake_error, len(who))
    if world.rise_after_offence:
        since = day - history.state_on(who, day)["offended"].max(axis=1)
        seen += world.rise_after_offence * (since <= YEAR)
    items = process.items(who, _totals(lives, seen, rng), len(lives.ids), rng)
    _carry_over(items, who[first_rater], world.carry_over, rng)
    table = _form(lives, who, day, rater)
    table[STABLE_ITEMS] = items
    table["Stable Total"] = items.sum(axis=1)
    if world.official_levels:
        # A stream of their own, so that they change no other draw. A second rater sets no level.
        levels = official.levels(lives, history, who, day, items.sum(axis=1), rng.spawn(1)[0])
        levels[~first_rater] = None
        table[["Calculated Level", "Final Level"]] = levels
    if world.useless_scale:
        level = rng.beta(3, 4, len(lives.ids))
        table["Extra Total"] = rng.binomial(EXTRA_TOP, level[who])
    return table.iloc[np.lexsort((day, who))].reset_index(drop=True)


def _totals(lives: Lives, seen: Floats, rng: Generator) -> Floats:
    world = lives.world
    if not world.error_follows_score:
        return process.observed(world, seen, rng)
    # The variance of a count out of 26, scaled so that the error at the mean is `sem`.
    seen = seen.clip(0, process.TOP)
    variance = seen * (process.TOP - seen) / (world.mean * (process.TOP - world.mean))
    return np.asarray(rng.normal(seen, world.sem * np.sqrt(variance)).clip(0, process.TOP).round())


def _carry_over(items: Ints, who: Ints, chance: float, rng: Generator) -> None:
    """Leaves items, in place, as they were on the person's last form. `who` is sorted."""
    for rows in waves(who)[1:] if chance else ():
        left = rng.random((len(rows), items.shape[1])) < chance
        items[rows] = np.where(left, items[rows - 1], items[rows])


def acute_forms(lives: Lives, history: History, officers: Officers, rng: Generator) -> pd.DataFrame:
    who, day, _ = _visits(history, lives.world.acute_days, rng)
    share = lives.acute[day // process.STEP, who] / ACUTE_TOP
    table = _form(lives, who, day, officers.on(who, day))
    total = np.zeros(len(who), dtype=np.int8)
    for item in ACUTE_ITEMS:
        points = (rng.random((3, len(who)), dtype=np.float32) < share).sum(axis=0, dtype=np.int8)
        table[item] = points
        total += points
    return table.assign(**{"Acute Total": total})


def static_forms(lives: Lives, history: History, officers: Officers) -> pd.DataFrame:
    """Scored without error, on the first day of each episode."""
    who, day = history.episodes["who"].to_numpy(), history.episodes["start"].to_numpy()
    scored = ~lives.woman[who] | lives.world.static_for_women
    who, day = who[scored], day[scored]
    table = _form(lives, who, day, officers.on(who, day))
    return table.assign(**{"Static Total": lives.static[who]})


def _visits(history: History, gap: float, rng: Generator) -> tuple[Ints, Ints, np.ndarray]:
    """The person and day of each visit, sorted, and whether it is the episode's intake."""
    owner, start, end = history.episodes[["who", "start", "end"]].to_numpy().T
    episode, day = np.arange(len(owner)), start + rng.integers(0, 15, len(owner))
    episodes, days = [], []
    while len(episode):
        due = day <= end[episode]
        episode, day = episode[due], day[due]
        episodes.append(episode)
        days.append(day)
        day = day + np.maximum(rng.gamma(16, gap / 16, len(day)).round().astype(int), 1)
    order = np.argsort(episode := np.concatenate(episodes), kind="stable")
    who, day, intake = owner[episode[order]], np.concatenate(days)[order], order < len(episodes[0])
    state = history.state_on(who, day)
    free = (day <= state["admission"]) | (day >= state["release"])
    return who[free], day[free], intake[free]


def _form(lives: Lives, who: Ints, day: Ints, rater: Ints) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Client No": lives.ids[who],
            "Assessed On": lives.dates(who, day),
            "Assessed By": NAMES[rater],
        }
    )
