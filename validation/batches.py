"""People are independent, so many cohorts are simulated and read as one, and then cut apart."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.ingest.load import load
from reassess_schema.study import parse_study

BATCH = 20
"""Cohorts that are simulated at a time."""


def read_totals(study, frames):
    """An export's intake from its forms' totals, which is quicker and gives the same scores."""
    for scale in study["scales"].values():
        for key in ("items", "item_min", "item_max"):
            scale.pop(key, None)
    totals = [scale["column"] for scale in study["scales"].values()]
    used = ["Client No", "Assessed On", "Assessed By", "Calculated Level", "Final Level", *totals]
    forms = [form.filter(used) for form in frames["assessments"]]
    return load(parse_study(study, Path()), frames | {"assessments": forms})


def episodes_of(whole, first, people):
    """The episodes of this many people, from the person with this number."""
    return slice(*map(int, np.searchsorted(whole.person, [first, first + people])))


def part_of(whole, episodes):
    """These episodes, as a cohort of their own."""

    def own(table):
        rows = (episodes.start <= table.episode) & (table.episode < episodes.stop)
        cut = {n: v[rows] for n, v in vars(table).items() if _has_rows(v, len(rows))}
        return replace(table, **cut | {"episode": cut["episode"] - episodes.start})

    def rows(values):
        part = values[episodes]
        return part if isinstance(part, np.ndarray) else part.reset_index(drop=True)

    by_episode = {n: rows(v) for n, v in vars(whole).items() if _has_rows(v, len(whole))}
    return replace(
        whole,
        **by_episode | {"person": by_episode["person"] - whole.person[episodes.start]},
        scores={name: own(scores) for name, scores in whole.scores.items()},
        periods={name: own(spells) for name, spells in whole.periods.items()},
        events=own(whole.events),
        custody=own(whole.custody),
    )


def _has_rows(values, size):
    return (
        isinstance(values, np.ndarray | pd.Series | pd.DataFrame | pd.Categorical)
        and len(values) == size
    )
