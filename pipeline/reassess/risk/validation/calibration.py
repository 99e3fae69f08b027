"""Expected against observed rates: by band of risk, by level, and for published norms."""

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints
from reassess.person_time.landmarks import (
    Landmarks,
    observe,
    reachable_horizon,
)
from reassess.risk.norms.score_curve import LEVELS
from reassess.stats import accuracy
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.reasons import Cause

_LEAST_IN_A_BAND = 30


def by_band(risk: Floats, marks: Landmarks, horizon: int) -> pd.DataFrame:
    lowest = accuracy.bands(risk, observe(marks, horizon), _LEAST_IN_A_BAND, most=10)
    lines = _by(np.searchsorted(lowest, risk, "right"), risk, marks, horizon)
    return pd.DataFrame({"band": i} | line for i, line in lines.items())


def by_level(risk: Floats, marks: Landmarks, horizon: int, level: Ints) -> pd.DataFrame:
    lines = _by(level, risk, marks, horizon)
    return pd.DataFrame({"level": LEVELS[i]} | line for i, line in lines.items())


def _by(key: Ints, risk: Floats, marks: Landmarks, horizon: int) -> dict[int, dict[str, float]]:
    seen = observe(marks.stratified(key), horizon)
    present = np.flatnonzero(np.bincount(key[seen.weight > 0]))
    return {int(i): accuracy.calibration(risk[key == i], seen.where(key == i)) for i in present}


def against_norms(
    norms: pd.Series, entry: Landmarks, score: Floats, horizon: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Overall and by band, for the people whose scores the table covers."""
    covered = (norms.index.min() <= score) & (score <= norms.index.max())
    entry = entry.where(covered)
    if not len(entry):
        raise NotEstimableError(Cause.OUT_OF_RANGE, "its scores are not the ones in these data")
    if reachable_horizon(entry, horizon) < horizon:
        raise NotEstimableError(
            Cause.SHORT_FOLLOW_UP, f"too few people were followed for its {horizon} days"
        )
    # A score averaged over two raters can fall between two lines of the table.
    risk, seen = np.interp(score[covered], norms.index, norms), observe(entry, horizon)
    overall = accuracy.calibration(risk, seen) | accuracy.calibration_slope(risk, seen).named(
        "slope"
    )
    overall |= accuracy.brier(risk, seen).interval().named("brier")
    scope = {"horizon_days": horizon, "covers_all_scores": bool(covered.all())}
    return pd.DataFrame([scope | overall]), by_band(risk, entry, horizon)
