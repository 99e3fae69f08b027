"""What acting on a cut-off would do. These describe a policy, not the scale and not a person."""

from itertools import pairwise

import numpy as np
import pandas as pd

from reassess.arrays import Floats, mostly_whole
from reassess.stats.accuracy import bands
from reassess.stats.ipcw import Observed
from reassess_schema.outputs.instrument.cutoffs import CUTOFF_COUNTS
from reassess_schema.study.scale import Scale

_LEAST_IN_A_BAND = 20
_BASE_RATES = (0.02, 0.05, 0.1, 0.2, 0.4)
_COSTS = (1, 2, 3, 5, 10, 20, 50)
_COUNTS = [column.name for column in CUTOFF_COUNTS]


def cutoff_tables(
    score: Floats, seen: Observed, scale: Scale, *, details: bool
) -> dict[str, pd.DataFrame]:
    """People at or past a cut-off, on the risky side, are "above" it."""
    riskiness = score * scale.direction
    cuts = bands(riskiness, seen, _LEAST_IN_A_BAND, most=30)[1:]
    if mostly_whole(score):
        cuts = np.ceil(cuts)  # averaged scores are no place for a cut-off
    cuts = np.unique([*cuts, *([] if scale.cutoff is None else [scale.cutoff * scale.direction])])
    table = pd.DataFrame(
        line
        | {"cutoff": cut * scale.direction + 0.0}
        | _counts(seen.where((previous <= riskiness) & (riskiness < cut)), "between")
        for previous, cut in pairwise([-np.inf, *cuts])
        if (line := _line(riskiness >= cut, seen))
    )
    if table.empty or not details:
        return {"cutoffs": table}
    return {
        "cutoffs": table,
        "cutoffs_by_base_rate": by_base_rate(table),
        "net_benefit": net_benefit(table),
    }


def _counts(seen: Observed, side: str) -> dict[str, int]:
    return {f"{name}_{side}": count for name, count in seen.counts().items()}


def _line(above: np.ndarray, seen: Observed) -> dict[str, float]:
    high, low = seen.where(above), seen.where(~above)
    if not (high.weight.any() and low.weight.any()):
        return {}
    share = high.weight.sum() / seen.weight.sum()
    return {
        "share_above": share,
        "rate_above": high.rate,
        "rate_below": low.rate,
        "base_rate": seen.rate,
        "sensitivity": share * high.rate / seen.rate,
        "specificity": (1 - share) * (1 - low.rate) / (1 - seen.rate),
        **_counts(high, "above"),
        **_counts(low, "below"),
    }


def by_base_rate(cutoffs: pd.DataFrame) -> pd.DataFrame:
    """If the scale caught and cleared the same shares where reoffending is rarer or commoner."""
    grid = cutoffs.drop(columns="base_rate").merge(
        pd.Series(_BASE_RATES, name="base_rate"), how="cross"
    )
    caught = grid["base_rate"] * grid["sensitivity"]
    needless = (1 - grid["base_rate"]) * (1 - grid["specificity"])
    return grid[["cutoff", "base_rate", *_COUNTS]].assign(rate_above=caught / (caught + needless))


def net_benefit(cutoffs: pd.DataFrame) -> pd.DataFrame:
    """Reoffenders reached, less needless restrictions at their cost, for each person assessed.

    This is the net benefit of Vickers and Elkin (2006), at a threshold of 1 / (1 + cost).
    """
    grid = cutoffs.merge(pd.Series(_COSTS, name="cost_of_a_miss"), how="cross")
    cost, rate, base_rate = grid["cost_of_a_miss"], grid["rate_above"], grid["base_rate"]
    return grid[["cutoff", "cost_of_a_miss", *_COUNTS]].assign(
        net_benefit=grid["share_above"] * (rate - (1 - rate) / cost),
        restrict_everyone=base_rate - (1 - base_rate) / cost,
    )
