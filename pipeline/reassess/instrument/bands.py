"""Local norms: each score's percentile, and the observed rate in the band of scores around it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import Floats, mostly_whole
from reassess.stats.accuracy import Metric, bands, weighted_mean
from reassess.stats.ipcw import Observed
from reassess_schema.study.scale import Scale

_LEAST_IN_A_BAND, _MOST_BANDS = 20, 10


def norms_table(score: Floats, seen: Observed, scale: Scale) -> pd.DataFrame:
    """A row for each score on the scale's grid.

    Few people have any one score, so neighbouring scores share a rate.
    """
    grid, ordered = _grid(scale, score), np.sort(score)
    # A band begins on the grid, so that its ends are round numbers and never one person's score.
    on_grid = grid[np.maximum(np.searchsorted(grid, score, "right") - 1, 0)]
    edges = bands(on_grid, seen, _LEAST_IN_A_BAND, _MOST_BANDS)[1:]
    band, of_grid = (np.searchsorted(edges, values, "right") for values in (score, grid))
    rates = {
        i: weighted_mean(seen.event, replace(seen, weight=seen.weight * (band == i)))
        for i in np.unique(band[seen.weight > 0])
    }
    median = rates.get(np.searchsorted(edges, np.quantile(score, 0.5, method="lower"), "right"))
    lines = {
        i: {f"band_{name}": size for name, size in seen.where(band == i).counts().items()}
        | {"from_score": grid[of_grid == i][0], "to_score": grid[of_grid == i][-1]}
        | (_figures(rates[i], median) if i in rates else {})
        for i in np.unique(of_grid)
    }
    below, up_to = (np.searchsorted(ordered, grid, side) for side in ("left", "right"))
    return pd.DataFrame([lines[i] for i in of_grid]).assign(
        score=grid,
        people_below=below,
        people=up_to - below,
        percentile=50 * (below + up_to) / len(score),
        total=len(score),
    )


def _figures(rate: Metric, median: Metric | None) -> dict[str, float]:
    figures = rate.share_interval().named("rate")
    if not (median and median.value and rate.value):
        return figures
    ratio = (rate.log() - median.log()).interval().through(np.exp)
    return figures | {"median_rate": median.value} | ratio.named("risk_ratio")


def _grid(scale: Scale, scores: Floats) -> Floats:
    """Every whole score of a scale that has them, else 21 even steps."""
    if mostly_whole(scores) and scale.max - scale.min <= 200:
        return np.arange(np.ceil(scale.min), scale.max + 1e-9) + 0.0
    return np.linspace(scale.min, scale.max, 21).round(10)
