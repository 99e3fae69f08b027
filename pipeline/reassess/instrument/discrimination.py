"""How well a level or a score ranks people, in the three measures that the field reports."""

import numpy as np

from reassess.arrays import Floats
from reassess.person_time.landmarks import Landmarks, observe
from reassess.stats import accuracy
from reassess.stats.concordance import concordance_with_influence
from reassess.stats.errors import MIN_EVENTS
from reassess.stats.risk_sets import RiskSets
from reassess_schema.study.scale import Scale


def discrimination(marks: Landmarks, score: Floats, scale: Scale, horizon: int) -> dict[str, float]:
    """Empty if some stratum could not be followed to the horizon."""
    if not (seen := observe(marks, horizon)).usable.any():
        return {}
    line: dict[str, float] = {"horizon_days": horizon, **seen.counts()}
    if min(seen.counts().values()) < MIN_EVENTS:
        return line
    share = np.clip((score - scale.min) / (scale.max - scale.min), 0, 1)
    risk = share if scale.higher_is_riskier else 1 - share
    sets = RiskSets(np.zeros_like(marks.time), np.minimum(marks.time, horizon), seen.event)
    return (
        line
        | accuracy.auc(risk, seen).share_interval().named("auc")
        | concordance_with_influence(sets, risk, marks.person).share_interval().named("harrell_c")
        | accuracy.cohens_d(risk, seen).named("cohens_d")
    )
