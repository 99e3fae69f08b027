"""A published table of rates, against the rates observed here."""

import numpy as np
import pandas as pd

from reassess.arrays import Floats
from reassess.person_time.landmarks import Landmarks, observe, reachable_horizon
from reassess.stats import accuracy
from reassess.stats.errors import NotEstimableError
from reassess.stats.ipcw import Observed
from reassess_schema.outputs.reasons import Cause

_LEAST_IN_A_BAND = 30


def against_norms(
    norms: pd.Series, entry: Landmarks, score: Floats, horizon: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Overall and by band, for the people whose scores the table covers."""
    covered = (norms.index.min() <= score) & (score <= norms.index.max())
    entry = entry.where(covered)
    if not len(entry) and len(score):
        raise NotEstimableError(Cause.OUT_OF_RANGE, "its scores are not the ones in these data")
    if not len(entry) or reachable_horizon(entry, horizon) < horizon:
        raise NotEstimableError(
            Cause.SHORT_FOLLOW_UP, f"too few people were followed for its {horizon} days"
        )
    # A score averaged over two raters can fall between two lines of the table.
    risk, seen = np.interp(score[covered], norms.index, norms), observe(entry, horizon)
    accuracy.check_enough_outcomes(seen)
    overall = accuracy.calibration(risk, seen) | accuracy.calibration_slope(risk, seen).named(
        "slope"
    )
    overall |= accuracy.brier(risk, seen).interval().named("brier")
    scope = {"horizon_days": horizon, "covers_all_scores": bool(covered.all())}
    return pd.DataFrame([scope | overall]), _by_band(risk, seen)


def _by_band(risk: Floats, seen: Observed) -> pd.DataFrame:
    band = np.searchsorted(accuracy.bands(risk, seen, _LEAST_IN_A_BAND, most=10), risk, "right")
    return pd.DataFrame(
        {"band": i} | accuracy.calibration(risk[band == i], seen.where(band == i))
        for i in np.unique(band[seen.weight > 0])
    )
