"""Who is in each risk level, how they fared, and how people move between levels."""

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints, run_ends, run_starts
from reassess.cohort import Scores
from reassess.person_time.landmarks import (
    Landmarks,
    observe,
)
from reassess.person_time.time_at_risk import CENSORED, EVENT
from reassess.risk.norms.score_curve import LEVELS, Leveller
from reassess.stats import accuracy, kaplan_meier

_CURVE_POINTS = 6


def level_table(leveller: Leveller, entry: Landmarks, score: Floats, grid: Floats) -> pd.DataFrame:
    level, on_grid, lines = leveller.level(score), leveller.level(grid), []
    days = leveller.thresholds.horizon_days
    everyone = observe(entry, days)
    for i, name in enumerate(LEVELS):
        own = observe(entry.where(level == i).pooled(), days)
        covered = pd.Series(grid[on_grid == i])
        line = {"level": name, "lowest_score": covered.min(), "highest_score": covered.max()}
        line |= everyone.where(level == i).counts()
        if own.weight.any():
            line |= accuracy.weighted_mean(own.event, own).share_interval().named("rate")
        lines.append(line)
    table = pd.DataFrame(lines)
    columns = dict.fromkeys([*table, "rate", "rate_low", "rate_high"])
    return table.reindex(columns=columns).assign(horizon_days=days)


def moves(leveller: Leveller, scores: Scores, person: Ints) -> pd.DataFrame:
    """From the first assessment's level to the last, in each person's first episode with two."""
    starts, ends = run_starts(scores.episode), run_ends(scores.episode)
    once = run_starts(person[scores.episode[starts & ~ends]])
    first, last = (
        leveller.names(scores.value[rows][once]) for rows in (starts & ~ends, ends & ~starts)
    )
    counts = pd.DataFrame({"from_level": first, "to_level": last}).groupby(
        ["from_level", "to_level"], observed=True
    )
    return counts.size().rename("people").reset_index().astype({"from_level": str, "to_level": str})


def cumulative_incidence(entry: Landmarks, level: Ints) -> pd.DataFrame:
    """Aalen–Johansen curves from entry, read on a few days."""
    longest = np.quantile(entry.time, 0.9)
    unit = next((u for u in (365, 180, 90, 30) if longest >= 3.9 * u), 1)
    step = unit * int(np.ceil(longest / unit / _CURVE_POINTS))
    days = np.arange(0, longest + 1, step).astype(int)
    return pd.concat(
        _curve(entry.where(level == i), days).assign(level=LEVELS[i]) for i in np.unique(level)
    )


def _curve(marks: Landmarks, days: Ints) -> pd.DataFrame:
    leaving, ending, events = (
        np.bincount(marks.time[rows], minlength=max(days[-1], marks.time.max()) + 1)
        for rows in (slice(None), marks.status != CENSORED, marks.status == EVENT)
    )
    at_risk = kaplan_meier.at_risk(leaving)
    incidence = kaplan_meier.cumulative_incidence(events, ending, at_risk)
    curve = {"at_risk": at_risk, "events": events.cumsum(), "reoffended": incidence}
    return pd.DataFrame(
        {"day": days, "people": len(marks)} | {name: values[days] for name, values in curve.items()}
    )
