"""What every section of the study file has in common."""

import datetime as dt
import json
import re
import unicodedata
from functools import lru_cache
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StrictInt

Day = StrictInt | dt.date
Share = Annotated[float, Field(gt=0, lt=1)]
Label = Annotated[str, Field(coerce_numbers_to_str=True)]
"""Offence codes are typed without quotes."""
Days = Annotated[int, Field(ge=0, le=36_500)]
Span = Annotated[int, Field(ge=1, le=36_500)]


class Settings(BaseModel):
    """Unknown keys are errors, because a misspelt setting must not be silently ignored."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )


def header_key(name: str) -> str:
    """Headers match whatever their case, spaces, hyphens and underscores."""
    return re.sub(
        r"[\s_\-\ufeff\u200b\u200e\u200f]+", "", unicodedata.normalize("NFC", name)
    ).casefold()


@lru_cache(maxsize=4096)  # each category's column looks through all of the categories
def label_key(label: str) -> str:
    """Event types and categories match whatever their case and spacing, and a closing full stop."""
    words = unicodedata.normalize("NFKC", label).replace("\0", " ").replace("’", "'").split()
    return " ".join(words).lower().removesuffix(".")


def toml_key(name: str) -> str:
    """A name as a study file must write it, for a remedy that is to be copied."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def names_staff(header: str) -> bool:
    """Whether a column's header says that it holds officers or raters."""
    roles = ("officer", "rater", "assessor", "supervisor", "caseworker", "casemanager")
    return header_key(header).removesuffix("name").removesuffix("id").endswith(roles)
