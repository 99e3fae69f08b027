"""Reads a model file, and refuses one that is damaged or from a newer version."""

import json
from pathlib import Path

from pydantic import ValidationError

from reassess.risk.scoring.soundness import faults
from reassess_schema.errors import InputError
from reassess_schema.migrations.saved_model import upgraded_model
from reassess_schema.model_file import MODEL_FORMAT, ModelFile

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
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(
            f"{path} is not a model file, or is damaged at {where}. {_REMEDY}"
        ) from None
    if fault := next(faults(file), None):
        raise InputError(f"{path} is damaged at {fault}. {_REMEDY}")
    return file
