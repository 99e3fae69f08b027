"""How error depends on the score. Near an end of a scale there is less room for it."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from reassess.arrays import Floats, mostly_whole, run_positions
from reassess.cohort import Scores
from reassess.models.measurement.drift_model import MOST_WAVES
from reassess_schema.study.scale import Scale

_PRIOR_POWER, _PRIOR_SD = 0.5, 0.5
"""A small cohort leans towards a curve halfway between even error and that of a count."""


@dataclass(frozen=True)
class ErrorCurve:
    """Error variance at a score, as a multiple of the cohort's average. The default is even."""

    scores: tuple[float, ...] = (0.0,)
    multiples: tuple[float, ...] = (1.0,)

    def at(self, score: Floats) -> Floats:
        return np.asarray(np.interp(score, self.scores, self.multiples))


def fit_error_curve(scores: Scores, scale: Scale) -> ErrorCurve:
    """A variance function, pᵃ(1 − p)ᵇ, where p is a score's place in the scale's range.

    Even error has a = b = 0, and a count of items a = b = 1. The powers come from a gamma
    regression of each squared move between successive scores on the midpoint of the two, which,
    unlike either score, does not depend on which way the error fell. Beyond the middle 99% of
    midpoints the curve is flat.
    """
    scores, bottom, top = _with_ends(scores, scale)
    position = run_positions(scores.episode)
    rows = np.flatnonzero((position > 0) & (position < MOST_WAVES))
    middle = (scores.value[rows] + scores.value[rows - 1]) / 2
    # Two scores on the same end cannot differ, and say nothing of the curve.
    inside, moves = (bottom < middle) & (middle < top), len(rows)
    rows, middle = rows[inside], middle[inside]
    squared = (scores.value[rows] - scores.value[rows - 1]) ** 2
    if not squared.any():
        return ErrorCurve()
    low, high = np.quantile(middle, [0.005, 0.995])
    grid = np.linspace(low, high, 201)
    levels, level = np.unique(middle.clip(low, high), return_inverse=True)
    pairs, sums = np.bincount(level), np.bincount(level, squared)

    def logs(score: Floats) -> Floats:
        place = (score - bottom) / (top - bottom)
        return np.asarray(np.log(np.column_stack([place, 1 - place])))

    terms = logs(levels)

    def deviance(powers: Floats) -> float:
        shape = terms @ powers
        fit = len(rows) * np.log(sums @ np.exp(-shape)) + pairs @ shape
        return float(fit + ((powers - _PRIOR_POWER) ** 2).sum() / _PRIOR_SD**2) / len(rows)

    powers = scipy.optimize.minimize(deviance, np.full(2, _PRIOR_POWER), bounds=[(0, 3)] * 2).x
    average = pairs @ np.exp(terms @ powers) / moves
    return ErrorCurve(tuple(grid), tuple(np.exp(logs(grid) @ powers) / average))


def _with_ends(scores: Scores, scale: Scale) -> tuple[Scores, float, float]:
    """A step in scoring may move the ends at which scores pile up, and leave some just inside."""
    if scores.recorded is None:
        return scores, scale.min, scale.max
    value = scores.value.round() if mostly_whole(scores.recorded) else scores.value
    added, (low, high) = value - scores.recorded, np.quantile(value, [0.005, 0.995])
    bottom, top = min(low, scale.min + added.max()), max(high, scale.max + added.min())
    return replace(scores, value=value), bottom, top
