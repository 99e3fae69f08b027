"""Refuses to add up items that do not all run the same way."""

import numpy as np

from reassess.arrays import Floats, Mask
from reassess_schema.errors import InputError
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import toml_key

_LEAST_ROWS = 10
_CLEARLY_NEGATIVE = -0.2
_STANDARD_ERRORS = 4


def check_direction(file: str, name: str, scale: Scale, items: Floats, recorded: Floats) -> None:
    """Stops if the recorded totals, or failing them the items' correlations, belie the sum.

    `items` (rows, items) is what each adds to the total, on the rows that lack no required item.
    `recorded` (rows,) is NaN where no total is recorded.
    """
    items, compared = np.nan_to_num(items), np.isfinite(recorded)
    remedy = (
        f"Under [scales.{toml_key(name)}], list the items that are taken off the total as "
        "subtracted_items, or those counted from the other end as reversed_items."
    )
    if compared.sum() >= _LEAST_ROWS:
        if np.isclose(items.sum(axis=1), recorded)[compared].mean() >= 0.5:
            return
        raise InputError(
            f"{file}: on most rows, the items of {name} do not add up to {scale.column!r}. "
            f"{remedy} If none is, check that items is complete, or remove items or column."
        )
    if scale.items_correlate and (against := _against_the_rest(items)).any():
        listed = ", ".join(np.array(scale.items)[against])
        raise InputError(
            f"{file}: some items of {name} fall as the others rise ({listed}). {remedy} If "
            "they are rightly added as they are, set items_correlate = false."
        )


def _against_the_rest(items: Floats) -> Mask:
    """The items that correlate clearly negatively with the sum of the larger camp.

    The camps are the signs of the first principal component. A plain item-rest correlation would
    miss a scale of two equal halves, whose rest cancels out.
    """
    against = np.zeros(items.shape[1], dtype=bool)
    if len(items) < _LEAST_ROWS or (varied := items.std(axis=0) > 0).sum() < 2:
        return against
    correlation = np.corrcoef(items[:, varied], rowvar=False)
    positive = np.linalg.eigh(correlation).eigenvectors[:, -1] > 0
    larger = positive if positive.mean() >= 0.5 else ~positive
    with_camp = correlation @ larger / np.sqrt(larger @ correlation @ larger.astype(float))
    limit = min(_CLEARLY_NEGATIVE, -np.tanh(_STANDARD_ERRORS / np.sqrt(len(items) - 3)))
    against[varied] = ~larger & (with_camp < limit)
    return against
