"""Local levels, percentiles and risk ratios, all from the one stated risk.

The five levels follow Hanson et al. (2017), with their relative bands set on the odds of the risk.
"""

import numpy as np
from scipy import special

from reassess.arrays import Floats, Ints
from reassess.risk.model.sample import cumulative_shape
from reassess_schema.model_file import LevelScale, OutcomeModel
from reassess_schema.study.analysis import Levels

_PERCENTS = np.arange(1, 100)


def set_levels(
    model: OutcomeModel, settings: Levels, supervised: Floats, today: Floats
) -> LevelScale:
    """`supervised` holds the risks at every landmark under supervision, and `today` the
    caseload's."""
    percentiles = np.quantile(supervised, _PERCENTS / 100)
    cuts = settings.cut_points or _default_cuts(model, settings, float(percentiles[49]), today)
    # Rounded, so that no figure in the model is one person's own risk.
    rounded = [float(f"{risk:.4g}") for risk in percentiles]
    return LevelScale(names=settings.names, cut_points=cuts, percentiles=rounded)


def _default_cuts(
    model: OutcomeModel, settings: Levels, median: float, today: Floats
) -> list[float]:
    steps = np.array([-3, -1, 1, 3]) * np.log(settings.odds_ratio)
    second, third, fourth, split = special.expit(special.logit(median) + steps)
    if len(today):
        third = min(third, 0.99 * np.median(today))
    # The thresholds of I and V are for another span, so they are carried over by the time shape.
    own, theirs = cumulative_shape(
        model.time_shape, np.array([model.horizon_days, settings.horizon_days], float)
    )
    lowest, highest = 1 - (1 - np.array([settings.lowest, settings.highest])) ** (own / theirs)
    middle = [third, fourth, split] if settings.split_iv else [third, fourth]
    cuts = [min(lowest, second, third), *middle, max(highest, middle[-1])]
    return [float(f"{cut:.4g}") for cut in cuts]


def level_numbers(scale: LevelScale, risk: Floats) -> Ints:
    """Positions in `scale.names`, or -1 where there is no risk."""
    return np.where(np.isnan(risk), -1, np.searchsorted(scale.cut_points, risk, "right"))


def percentile(scale: LevelScale, risk: Floats) -> Floats:
    """From 1 to 99. A risk that many share gets the middle of their range."""
    below, up_to = (np.searchsorted(scale.percentiles, risk, side) for side in ("left", "right"))
    return np.where(np.isnan(risk), np.nan, np.clip((below + up_to + 1) // 2, 1, 99))


def risk_ratio(scale: LevelScale, risk: Floats) -> Floats:
    return risk / scale.percentiles[49]
