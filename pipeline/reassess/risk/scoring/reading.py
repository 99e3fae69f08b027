"""Reads a model file, and refuses one that is damaged or from a newer version."""

import json
from collections.abc import Sized
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from reassess.risk.model.risk_model import LEADING
from reassess.risk.scoring.needs import terms_used
from reassess_schema.errors import InputError
from reassess_schema.migrations.saved_model import upgraded_model
from reassess_schema.model_file import MODEL_FORMAT, ModelFile, OutcomeModel
from reassess_schema.rules import RULES

_REMEDY = "Use a restricted/model.json as `reassess run` wrote it."


def read_model(path: str | Path) -> ModelFile:
    try:
        content = json.loads(Path(path).read_bytes())
        newer = content["format_version"] > MODEL_FORMAT
        content = upgraded_model(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {_REMEDY}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path} is not a model file, or is damaged. {_REMEDY}") from None
    if newer:
        raise InputError(f"{path} was written by a newer reassess. Upgrade to use it.")
    try:
        file = ModelFile.model_validate(content)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"][:3]))
        raise InputError(
            f"{path} is not a model file, or is damaged at {where}. {_REMEDY}"
        ) from None
    if not file.outcomes or not all(_whole(file, name, m) for name, m in file.outcomes.items()):
        raise InputError(f"{path} is damaged: its parts do not fit together. {_REMEDY}")
    return file


def _whole(file: ModelFile, outcome: str, model: OutcomeModel) -> bool:
    size, shape, levels, delay = (
        LEADING + len(model.inputs),
        model.time_shape,
        model.levels,
        model.delay,
    )
    by_term: list[Sized] = [
        model.coef,
        model.competing_coef or model.coef,
        model.variance,
        *model.variance,
    ]
    return (
        all(len(numbers) == size for numbers in by_term)
        and outcome in file.card.outcomes
        and outcome in file.card.outcome_types
        and {*model.scales} <= {*file.scales}
        and _filtered_scales(model) <= {*model.drift}
        and model.horizon_days > 0
        and len(shape.days) == len(shape.log_hazard) > 0
        and len(delay.days) == len(delay.share) > 0
        and levels is not None
        and len(levels.names) == len(levels.cut_points) + 1
        and len(levels.percentiles) == 99
        and all(
            (np.diff(x) >= 0).all() for x in (shape.days, levels.cut_points, levels.percentiles)
        )
    )


def _filtered_scales(model: OutcomeModel) -> set[str]:
    rules, terms = [name for name in RULES if RULES[name].needs_drift_model], terms_used(model)
    return {scale for scale in model.scales for rule in rules if f"{rule}({scale})" in terms}
