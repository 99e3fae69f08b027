"""Upgrades the contents of a `model.json` to today's format. No upgrade may change a risk."""

from typing import Any

from reassess_schema.model_file import MODEL_FORMAT

Content = dict[str, Any]


def upgraded_model(content: Content) -> Content:
    for version in range(content["format_version"], MODEL_FORMAT):
        content = _UPGRADES[version](content) | {"format_version": version + 1}
    return content


def _from_1(content: Content) -> Content:
    """Format 1 had no filtered score, and held no risk above or below another."""
    return content | {"outcomes": {name: _outcome_2(m) for name, m in content["outcomes"].items()}}


def _outcome_2(model: Content) -> Content:
    repeat, bands = model.get("repeat"), model.get("later_bands", [])
    return model | {
        "drift": {},
        "repeat": repeat and repeat | {"time_shape": model["time_shape"], "floor": 0},
        "later_bands": [band | {"unrecorded_slope": 1} for band in bands],
    }


_UPGRADES = {1: _from_1}
