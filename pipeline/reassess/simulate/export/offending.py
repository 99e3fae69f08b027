"""Offences, violations and what follows from them: custody and further orders.

A person's state is one row of a structured array. Everyone moves forward together, each by a
stretch of at most 30 days over which their hazards are constant. The same step makes the history
and, run again from any day of it, the true risk.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from reassess.arrays import NEVER, YEAR, Floats, Ints, day_key
from reassess.simulate.export.lives import MEAN_ACUTE, MEAN_AGE, Lives, order_lengths
from reassess.simulate.output import EXTRACT_DATE
from reassess.simulate.process import MEAN_STATIC, STEP

NOTHING = -1
_REMAND_DAYS, _BREACH_DAYS = 100, 30
"""Mean lengths of custody."""
_FIELDS = (
    "who",
    "day",  # lived up to and including this day
    "episode_start",
    "episode_end",  # as the orders so far have it
    "admission",  # of the latest spell in custody
    "release",
    "order_start",  # of the next order, or NEVER
    "order_end",
    "event",  # on `day`: an index into the world's rates, one more for a violation, or NOTHING
)


@dataclass(frozen=True, repr=False)
class History:
    """What really happened up to the extract date, whether or not it was recorded."""

    states: np.ndarray
    """Each person's state at the start and after every change, sorted by person and day."""
    orders: pd.DataFrame
    """`who`, `start`, `end`. An end may be after the extract date."""
    episodes: pd.DataFrame
    """`who`, `start`, `end`. An end is never after the extract date."""

    def state_on(self, who: Ints, day: Ints) -> np.ndarray:
        """Each person's state at the close of a day, which must not be before their start."""
        known = day_key(self.states["who"], self.states["day"])
        state = self.states[np.searchsorted(known, day_key(who, day), side="right") - 1]
        state["day"] = day
        return np.asarray(state)


def live(lives: Lives, rng: Generator) -> History:
    state, last_day = _first_states(lives, rng), lives.last_day
    changes, orders = [state.copy()], [np.c_[state["who"], state["day"], state["episode_end"]]]
    while len(state := state[state["day"] < last_day[state["who"]]]):
        until = stretch_end(lives, state, last_day[state["who"]])
        begun = advance(lives, state, daily_hazards(lives, state), until, rng)
        changes.append(state[(state["event"] != NOTHING) | np.isin(state["who"], begun[:, 0])])
        orders.append(begun)
    states = np.concatenate(changes)
    states = states[np.argsort(states["who"], kind="stable")]
    table = pd.DataFrame(np.concatenate(orders), columns=["who", "start", "end"])
    table["end"] = np.minimum(table["end"], lives.death[table["who"]])
    episodes = pd.DataFrame(
        {
            "who": states["who"],
            "start": states["episode_start"],
            "end": np.minimum(states["episode_end"], last_day[states["who"]]),
        }
    ).drop_duplicates(["who", "start"], keep="last", ignore_index=True)
    return History(states, table, episodes)


def _first_states(lives: Lives, rng: Generator) -> np.ndarray:
    world, people = lives.world, len(lives.ids)
    layout = [*((name, np.int32) for name in _FIELDS), ("offended", np.int32, (len(world.rates),))]
    state = np.zeros(people, dtype=layout)
    state["who"], state["episode_end"] = np.arange(people), lives.first_order_end
    state["event"] = NOTHING
    state["offended"] = state["admission"] = state["release"] = -NEVER
    back = lives.first_order_end + rng.integers(60, 900, people)
    state["order_start"] = np.where(rng.random(people) < world.return_share, back, NEVER)
    state["order_end"] = state["order_start"] + order_lengths(world, people, rng)
    return state


def _eve_of_shift(lives: Lives, who: Ints) -> Ints:
    days_ago = (EXTRACT_DATE - np.datetime64(lives.world.shift_date, "D")).astype(int)
    return np.asarray(lives.extract[who] - days_ago - 1)


def stretch_end(lives: Lives, state: np.ndarray, stop: Ints) -> Ints:
    """The last day, up to `stop`, on which tomorrow's hazards still hold if nothing happens."""
    who, day = state["who"], state["day"]
    programme = lives.programme_start[who]
    until = np.minimum(stop, (day // STEP + 1) * STEP)
    for edge in (
        programme,
        programme + lives.world.programme_days,
        _eve_of_shift(lives, who),
        state["release"] - 1,
        state["episode_end"],
        state["order_start"],
    ):
        until = np.where(edge > day, np.minimum(until, edge), until)
    return np.asarray(until)


def daily_hazards(lives: Lives, state: np.ndarray) -> Floats:
    """Tomorrow's hazard of each kind of offence, and last of a violation. (rows, kinds + 1)."""
    world, day, start = lives.world, state["day"], state["episode_start"][:, None]
    relative = relative_hazard(lives, state) * (day >= state["release"] - 1) / YEAR
    mid_period = (day // STEP * STEP + STEP / 2)[:, None]
    years_free = np.maximum(mid_period - np.maximum(state["offended"], start), 0) / YEAR
    ratio = 1 + (world.starting_ratio - 1) * np.exp2(-years_free / world.half_life_years)
    in_episode = state["offended"] >= start
    ratio[in_episode.sum(axis=1, keepdims=True) > in_episode] *= world.other_offence_ratio
    ratio[day >= _eve_of_shift(lives, state["who"])] *= world.shift_ratio
    violations = world.violation_rate * (day < state["episode_end"])
    rates = np.column_stack([ratio * list(world.rates.values()), violations])
    return np.asarray(rates * relative[:, None])


def relative_hazard(lives: Lives, state: np.ndarray) -> Floats:
    world, who, day = lives.world, state["who"], state["day"]
    in_programme = day - lives.programme_start[who]
    after = in_programme >= world.programme_days
    terms = (
        (world.static_ratio, lives.static[who] - MEAN_STATIC),
        (world.stable_ratio, lives.stable[day // STEP, who] - world.mean),
        (world.acute_ratio, lives.acute[day // STEP, who] - MEAN_ACUTE),
        (world.age_ratio, (state["episode_start"] - lives.birth[who]) / YEAR - MEAN_AGE),
        (world.group_ratio, lives.group[who] == 1),
        (world.during_programme_ratio, (in_programme >= 0) & ~after),
        (world.after_programme_ratio, after),
    )
    return np.asarray(np.exp(sum(np.log(ratio) * value for ratio, value in terms)))


def advance(lives: Lives, state: np.ndarray, hazards: Floats, until: Ints, rng: Generator) -> Ints:
    """Moves each state, in place, to its next event or to `until`.

    Returns the orders that begin on the day reached, as rows of person, start and end.
    """
    total = hazards.sum(axis=1)
    with np.errstate(divide="ignore"):
        next_event = state["day"] + np.floor(rng.standard_exponential(len(state)) / total) + 1
    hit = np.flatnonzero(next_event <= until)
    state["day"], state["event"] = np.minimum(next_event, until), NOTHING
    begun = _begin_orders(state)
    drawn = rng.random(len(hit)) * total[hit]
    state["event"][hit] = (hazards[hit].cumsum(axis=1)[:, :-1] <= drawn[:, None]).sum(axis=1)
    state[hit] = _consequences(lives, state[hit], rng)
    return begun


def _begin_orders(state: np.ndarray) -> Ints:
    due = np.flatnonzero(state["order_start"] == state["day"])
    day, end, so_far = state["day"][due], state["order_end"][due], state["episode_end"][due]
    state["episode_start"][due] = np.where(day > so_far + 1, day, state["episode_start"][due])
    state["episode_end"][due] = np.maximum(so_far, end)
    state["order_start"][due] = NEVER
    return np.column_stack([state["who"][due], day, end])


def _consequences(lives: Lives, state: np.ndarray, rng: Generator) -> np.ndarray:
    """The states of people who have just offended or violated, once the courts have answered."""
    world, day, count = lives.world, state["day"], len(state)
    offence = state["event"] < len(world.rates)
    state["offended"][offence, state["event"][offence]] = day[offence]
    held = rng.random(count) < np.where(offence, world.remand_share, world.breach_share)
    admission = day + rng.integers(0, 3, count)
    release = admission + 1 + rng.geometric(1 / np.where(offence, _REMAND_DAYS, _BREACH_DAYS))
    state["admission"][held], state["release"][held] = admission[held], release[held]
    sentenced = np.where(held, release, day + rng.integers(60, 240, count))
    ordered = offence & (rng.random(count) < world.further_order_share)
    # An order that is already on its way covers this offence too.
    ordered &= sentenced < state["order_start"]
    state["order_start"][ordered] = sentenced[ordered]
    state["order_end"][ordered] = (sentenced + order_lengths(world, count, rng))[ordered]
    return state
