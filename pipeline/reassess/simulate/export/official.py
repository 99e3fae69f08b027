"""The synthetic agency's own levels and overrides, and norms for them. All are invented."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, ndtr

from reassess.arrays import Floats, Ints
from reassess.simulate.export.lives import Lives
from reassess.simulate.export.offending import History, relative_hazard

LEVELS = ("I", "II", "III", "IVa", "IVb")
_CUTS = (2, 4.5, 8, 12)
"""Where levels II to IVb begin, on the static score plus half of the stable one."""
_UPWARD_SHARE = 0.75


def levels(
    lives: Lives, history: History, who: Ints, day: Ints, stable: Ints, rng: Generator
) -> np.ndarray:
    """Each form's calculated level, and its final one. Shape (forms, 2)."""
    calculated = np.digitize(lives.static[who] + stable / 2, _CUTS)
    unseen = _beyond(calculated, np.log(relative_hazard(lives, history.state_on(who, day))))
    insight, share = lives.world.override_insight, lives.world.override_share
    worry = ndtr(insight * unseen + np.sqrt(1 - insight**2) * rng.standard_normal(len(who)))
    up, down = worry > 1 - share * _UPWARD_SHARE, worry < share * (1 - _UPWARD_SHARE)
    final = (calculated + up - down).clip(0, len(LEVELS) - 1)
    return np.array(LEVELS, dtype=object)[np.column_stack([calculated, final])]


def _beyond(level: Ints, log_hazard: Floats) -> Floats:
    """What the level does not show of the log hazard, in SDs."""
    rest = log_hazard - pd.Series(log_hazard).groupby(level).transform("mean").to_numpy()
    return np.asarray(rest / max(rest.std(), 1e-9))


def invented_norms() -> dict[str, pd.DataFrame]:
    """Three-year rates, by the name of their file. They were not worked out from any world."""
    static = np.arange(-3, 13)
    rates = {
        "invented_static_norms": (static, expit(0.25 * static - 3.7).round(3)),
        "invented_level_norms": (LEVELS, [0.07, 0.12, 0.19, 0.29, 0.42]),
    }
    return {name: pd.DataFrame({"score": s, "rate": r}) for name, (s, r) in rates.items()}
