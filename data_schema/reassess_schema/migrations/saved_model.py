"""Upgrades the contents of a `model.json` to today's format. No upgrade may change a risk."""

from typing import Any

from reassess_schema.model_file import MODEL_FORMAT

Content = dict[str, Any]


def upgraded_model(content: Content) -> Content:
    for version in range(content["format_version"], MODEL_FORMAT):
        content = _UPGRADES[version](content) | {"format_version": version + 1}
    return content


def _from_1(content: Content) -> Content:
    """Format 1 never used a filtered score, so it needs no drift model."""
    outcomes = {name: model | {"drift": {}} for name, model in content["outcomes"].items()}
    return content | {"outcomes": outcomes}


_UPGRADES = {1: _from_1}
