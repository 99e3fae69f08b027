"""Published instruments: item count, range and direction only.

Item wording, coding rules and norms belong to each instrument's authors.

docs/data.md says how sure each range is. Static-99R's follows from Static-99's 0 to 12 and the
revised age item's -3 to 1. DRAOR's formula, stable (6 items) + acute (7) - protective (6), is in
the Risk Management Authority's directory. A public presentation shows its stable items scoring 0
to 2, and the same is assumed for the rest.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """`None` stands for a figure that the study must state itself."""

    items: int | None
    total: tuple[float, float] | None
    item_range: tuple[float, float] | None = None
    optional_items: tuple[int, ...] = ()
    subtracted_items: int = 0
    """How many items are taken off the total. Exports differ in order, so the study names them."""
    higher_is_riskier: bool = True
    items_correlate: bool = True
    """False where items were chosen to predict, and need not rise together."""


PRESETS = {
    "STABLE-2007": Preset(13, (0, 26), (0, 2), optional_items=(3,)),
    "ACUTE-2007": Preset(7, None),
    "DRAOR": Preset(19, (-12, 26), (0, 2), subtracted_items=6),
    "LSI-R": Preset(54, (0, 54), (0, 1)),
    "Static-99R": Preset(10, (-3, 12), items_correlate=False),
    "SOTIPS": Preset(16, (0, 48), (0, 3)),
    "VRS-SO": Preset(24, (0, 72), (0, 3), items_correlate=False),
    "VRS-SO dynamic": Preset(17, (0, 51), (0, 3)),
    "SAPROF": Preset(17, (0, 34), (0, 2), higher_is_riskier=False),
    "LS/CMI": Preset(43, (0, 43), (0, 1)),
    "YLS/CMI": Preset(42, (0, 42), (0, 1)),
}
