"""Every coefficient of every rule's model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from reassess.arrays import Mask, is_binary, run_starts
from reassess.models.cox import TimeVaryingCox
from reassess.models.encoding import Feature
from reassess.models.model_frame import ModelFrame
from reassess_schema.study.terms import Trait


def coefficient_lines(
    frame: ModelFrame, models: Mapping[str, TimeVaryingCox]
) -> Iterator[dict[str, object]]:
    covariates = {feature: describe(frame, feature) for feature in frame.encoding.features}
    for rule, model in models.items():
        for feature in model.encoding.features:
            numbers = model.estimate.coefficient(feature.name)
            yield {
                "rule": rule,
                "category": "",
                "term": feature.stem,
                **covariates.get(feature, {}),
                "coef": numbers["coef"],
                "robust_se": numbers["robust_se"],
                **model.estimate.hazard_ratio(feature.name),
            }


def describe(frame: ModelFrame, feature: Feature) -> dict[str, object]:
    """With the people and events on the smaller side of its contrast, for disclosure control."""
    cohort, rows, sides = frame.cohort, frame.rows, _sides(frame, feature)
    traits = [c.variable.name for c in feature.categories if isinstance(c.variable, Trait)]
    return {
        "category": ", ".join(category.name for category in feature.categories),
        "reference": ", ".join(category.reference for category in feature.categories),
        "of_raters": any(map(cohort.names_raters, traits)),
        "fewest_people": min(cohort.count_people(rows.episode[side]) for side in sides),
        "fewest_events": min(cohort.count_people(rows.episode[s & rows.event]) for s in sides),
    }


def _sides(frame: ModelFrame, feature: Feature) -> list[Mask]:
    """The rows that a coefficient rests on: a category and its reference, or the unusual values."""
    values = feature.regressor(frame.histories, frame.rows).on()
    if feature.categories:
        references = (replace(c, name=c.reference) for c in feature.categories)
        return [values != 0, *(c.read(frame.histories).at(frame.rows) == 1 for c in references)]
    if is_binary(values):
        return [values == values.min(), values == values.max()]
    return [values != np.median(values[run_starts(frame.rows.episode)])]
