"""A scale's items and domains, in one form."""

from dataclasses import dataclass

import numpy as np

from reassess.arrays import Floats
from reassess.cohort import Cohort, part_values
from reassess_schema.outputs.cox.items import ItemKind
from reassess_schema.study.scale import Scale


@dataclass(frozen=True)
class Component:
    """An item as it was scored, or what a domain's items add up to. NaN is no value."""

    scale: str
    name: str
    kind: ItemKind
    limits: tuple[float, float]
    sign: int
    """What one more point adds to the scale's total: 1 or -1."""
    optional: bool
    values: Floats
    """With the shape (assessments,)."""
    pairs: Floats
    """Two raters' values, with the shape (double-scored days, 2)."""

    @property
    def labels(self) -> dict[str, object]:
        return {"item": self.name, "kind": self.kind}


def components(cohort: Cohort, scale: str) -> list[Component]:
    """The items in the study file's order, then the domains."""
    definition, scores = cohort.study.scales[scale], cohort.scores[scale]
    pairs = scores.paired_items
    if pairs is None:
        pairs = np.empty((0, 2, len(definition.items)))
    parts = []
    for name in [*definition.items, *definition.domains]:
        turned = (name in definition.reversed_items) != (name in definition.subtracted_items)
        parts.append(
            Component(
                scale,
                name,
                ItemKind.DOMAIN if name in definition.domains else ItemKind.ITEM,
                definition.part_range(name),
                sign=-1 if turned else 1,
                optional=name in definition.optional_items,
                values=_values(definition, name, scores.items),
                pairs=np.column_stack([_values(definition, name, pairs[:, i]) for i in (0, 1)]),
            )
        )
    return parts


def _values(scale: Scale, name: str, added: Floats) -> Floats:
    # Items are stored in single precision, whose error must not look like a change.
    values = part_values(scale, name, added).round(5)
    if name in scale.optional_items:
        # As a 0, "does not apply" would credit the item with the risk of those it applies to.
        values[np.isnan(added[:, scale.items.index(name)])] = np.nan
    return values


def commonest(values: Floats) -> float:
    """The mode, or NaN if there are no values."""
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()]) if len(values) else np.nan
