"""Why a person's risk is what it is: what the model read, and what it would say otherwise."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import Floats
from reassess.models.terms import Histories
from reassess.person_time.steps import Days
from reassess.risk.model.risk_model import RiskModel
from reassess_schema.model_file import Role
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import label_key


def better_by(scale: Scale) -> float:
    """A tenth of the range, in whole points if that is at least one."""
    tenth = (scale.max - scale.min) / 10
    return round(tenth) or tenth


def what_ifs(histories: Histories, model: RiskModel, days: Days) -> dict[str, Floats]:
    """The model's risks for people who differ in one way. They are associations, not effects."""
    cohort, rated = histories.cohort, np.bincount(days.episode, minlength=len(histories.cohort)) > 0
    scores = {name: own.where(rated[own.episode]) for name, own in cohort.scores.items()}
    for name in cohort.study.dynamic_scales:
        scale, value = cohort.study.scales[name], scores[name].value
        # A score that was restated may lie beyond the scale's end, and must not be made worse.
        limits = np.minimum(value, scale.min), np.maximum(value, scale.max)
        better = np.clip(value - scale.direction * better_by(scale), *limits)
        scores[name] = replace(scores[name], value=better)
    # A wider outcome's hold is a part of its own, so it is left out of the event's.
    alone = RiskModel(model.stored)
    hazard, without = (
        -np.log1p(-own.predict(histories, days).risk)
        for own in (alone, alone.changed(event_types=[]))
    )
    return {
        "event_effect": np.log(hazard / without),
        "risk_if_clean": model.predict(histories, days, clean_days=365).risk,
        "risk_if_better": model.predict(Histories(replace(cohort, scores=scores)), days).risk,
    }


def values_read(histories: Histories, model: RiskModel, days: Days) -> dict[str, Floats]:
    """Each source's first variable, with nothing standing in for a missing one."""
    inputs, values = model.stored.inputs, dict[str, Floats]()
    plain = {"coding": "number", "fill": np.nan}
    firsts = [
        column.model_copy(
            update={"centre": 0, "factors": [column.factors[0].model_copy(update=plain)]}
        )
        for column in inputs
    ]
    for column, own in zip(
        inputs, model.changed(inputs=firsts).inputs(histories, days), strict=True
    ):
        first = values.setdefault(f"value:{column.source}", own.round(6))
        if column.role is Role.CONTACT:
            np.maximum(first, own, out=first)
    for name, known in model.stored.traits.items():
        if known is not None:
            trait, keys = histories.cohort.traits[name].cat, pd.Index(map(label_key, known))
            places = keys.get_indexer(trait.categories.map(label_key))
            values[f"value:{name}"] = places[trait.codes.to_numpy()[days.episode]] * 1.0
    return values
