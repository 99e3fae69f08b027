"""Bands of a scale's scores. Official levels are a scale whose bands are never merged."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints, mostly_whole
from reassess.instrument.entry import Entrants
from reassess.person_time.time_at_risk import CENSORED, EVENT
from reassess.stats.accuracy import bands
from reassess.stats.ipcw import Observed
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale

_LEAST_IN_A_BAND = 13
"""People with an event, and people without: the fewest whose rate may be shared."""
_MOST_BANDS = 10
_MOST_UNMERGED = 7
"""A scale with so few scores is a set of levels already."""


class Bands(NamedTuple):
    labels: list[Mapping[str, object]]
    """The columns that name each band, from the least risky."""
    band: Ints
    """Each person's position in `labels`."""
    point: Ints
    """Each person's position on the scale's grid, which no merging has coarsened."""


def bands_of(study: Study, name: str, people: Entrants, horizon: int) -> Bands:
    scale = study.all_scales[name]
    if name in study.level_scales:
        basis, rank = name.removesuffix("_level"), people.score.astype(np.int32) - 1
        return Bands([{"basis": basis, "level": own} for own in scale.answer_values], rank, rank)
    # A band begins on the grid, so that its ends are round numbers and never one person's score.
    grid = _grid(scale, people.score)
    point = np.maximum(np.searchsorted(grid, people.score, "right") - 1, 0)
    edges = np.arange(1.0, len(grid))
    if len(grid) > _MOST_UNMERGED:
        marks = people.marks
        known = (marks.status != CENSORED) | (marks.time >= horizon)
        event = (marks.status == EVENT) & (marks.time <= horizon)
        seen = Observed(event, 1.0 * known, np.ones_like(known), marks.person)
        edges = bands(1.0 * point, seen, _LEAST_IN_A_BAND, _MOST_BANDS)[1:]
    parts, band = np.split(grid, edges.astype(int)), np.searchsorted(edges, point, "right")
    if not scale.higher_is_riskier:
        parts, band = parts[::-1], len(edges) - band
    return Bands([{"from_score": own[0], "to_score": own[-1]} for own in parts], band, point)


def percentiles(score: Floats, scale: Scale) -> pd.DataFrame:
    """Midrank percentiles: 100 × (people below + half of those equal) / people."""
    grid, ordered = _grid(scale, score), np.sort(score)
    below, up_to = (np.searchsorted(ordered, grid, side) for side in ("left", "right"))
    table = pd.DataFrame({"score": grid, "people_below": below, "people": up_to - below})
    return table.assign(percentile=50 * (below + up_to) / len(score), total=len(score))


def _grid(scale: Scale, scores: Floats) -> Floats:
    """Every whole score of a scale that has them, else 21 even steps."""
    if mostly_whole(scores) and scale.max - scale.min <= 200:
        return np.arange(np.ceil(scale.min), scale.max + 1e-9) + 0.0
    return np.linspace(scale.min, scale.max, 21).round(10)
