"""A published table of rates, against the rate observed here."""

import numpy as np
import pandas as pd

from reassess.arrays import Floats
from reassess.instrument.incidence import incidence
from reassess.person_time.landmarks import Landmarks, observe
from reassess.stats import accuracy
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.reasons import Cause


def published_rates(norms: pd.Series, score: Floats, *, of_levels: bool) -> Floats:
    """NaN outside the table. An averaged score can fall between two lines, but a level cannot."""
    if of_levels:
        return np.asarray(norms.reindex(score))
    return np.asarray(np.interp(score, norms.index, norms, left=np.nan, right=np.nan))


def against_norms(published: Floats, marks: Landmarks, horizon: int) -> dict[str, float]:
    """For the people whose scores the table covers."""
    if not (covered := ~np.isnan(published)).any():
        raise NotEstimableError(Cause.OUT_OF_RANGE, "its scores are not the ones in these data")
    marks, risk = marks.where(covered), published[covered]
    found, seen = incidence(marks, horizon), observe(marks, horizon)
    if np.isnan(found.rate):
        raise NotEstimableError(
            Cause.SHORT_FOLLOW_UP, f"too few people were followed for its {horizon} days"
        )
    brier = accuracy.brier(risk, seen).interval() if seen.usable.any() else accuracy.UNKNOWN
    return {
        "horizon_days": horizon,
        "covers_all_scores": bool(covered.all()),
        "people": found.people,
        "events": found.reoffended,
        "non_events": found.non_events,
        "expected": risk.mean(),
        **found.interval.named("observed"),
        **found.expected_over_observed(risk.mean()).named("eo"),
        **accuracy.calibration_slope(risk, seen).named("slope"),
        **brier.named("brier"),
    }
