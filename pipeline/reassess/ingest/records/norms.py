"""A user's table of published rates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.ingest.sources.column import flags
from reassess.ingest.sources.library import Library
from reassess.ingest.sources.sheet import name_rows
from reassess.ingest.sources.workbooks import SheetChoiceError
from reassess.ingest.values.numbers import read_numbers
from reassess.ingest.values.scores import read_scores, read_words
from reassess_schema.errors import InputError
from reassess_schema.study.analysis import Norms
from reassess_schema.study.sources import Source


def read_norms(library: Library, norms: Norms) -> pd.Series:
    """Expected rates, by score. An official level's score is its rank."""
    try:
        sheet = library.open(Source(path=norms.path, missing=[]), "norms", key="score")
    except SheetChoiceError:
        raise InputError(
            f"{norms.path} has several sheets. Save the norms by themselves."
        ) from None
    if lacking := [name for name in ("score", "rate") if not sheet.find(name)]:
        raise InputError(*(sheet.missing(name, "Give one that header.") for name in lacking))
    column, scale = sheet["rate"], library.study.all_scales[norms.scale]
    percent = flags(column.values.str.endswith("%"))[column.codes]
    bare = replace(column, values=column.values.str.rstrip("% "))
    rate = read_numbers(sheet, bare).value / np.where(percent, 100, 1)
    if norms.scale in library.study.level_scales:
        what, score = "official level", read_words(sheet, sheet["score"], scale.answer_values).value
    else:
        words = {} if scale.items else scale.answer_values
        what, score = "score", read_scores(sheet, sheet["score"], None, words).value
    bad = ~((rate > 0) & (rate < 1)) | np.isnan(score) | pd.Index(score).duplicated()
    if bad.any() or not len(sheet):
        raise InputError(
            f"{sheet.label}, {name_rows(sheet.rows[bad])}: give each {what} once, with a rate "
            "above 0 and below 1, written as 0.12 or 12%."
        )
    return pd.Series(rate, index=score).sort_index()
