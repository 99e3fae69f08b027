"""Which column of each file identifies the person: the one that joins the other files."""

import math
from collections.abc import Sequence

import pandas as pd

from reassess.ingest.drafting import words
from reassess.ingest.drafting.fields import Field
from reassess.ingest.sources.column import rewrite, without_decimals
from reassess_schema.study.settings import header_key


def row_ids(field: Field) -> pd.Series:
    """Each row's value, without the differences of spelling that `check` will ask about."""
    bare = rewrite(without_decimals(field.column.values), r'^="|"$|,|\.00$', "")
    return rewrite(bare, r"^0+(.)", r"\1").str.upper().take(field.column.codes)


def distinct_ids(field: Field) -> frozenset[str]:
    return frozenset(row_ids(field)[field.filled].unique().tolist())


def find_ids(files: Sequence[Sequence[Field]]) -> list[Field]:
    """The id column of each file, given each file's columns."""
    options = [[f for f in own if _could_be_id(f)] or [own[0]] for own in files]
    values = {field: distinct_ids(field) for own in options for field in own}

    def fit(anchor: Field, field: Field) -> float:
        if field is anchor:
            return _header_points(field)
        shared = len(values[anchor] & values[field])
        overlap = shared / max(len(values[anchor]) + len(values[field]) - shared, 1)
        same_header = shared > 0 and header_key(anchor.name) == header_key(field.name)
        # Items and offices overlap between files too, but they have few values to share.
        return overlap * math.log1p(shared) + same_header + _header_points(field) * (shared > 0)

    def joined_to(anchor: Field) -> list[Field]:
        return [
            anchor if anchor in own else max(own, key=lambda f: (fit(anchor, f), _header_points(f)))
            for own in options
        ]

    anchor = max(values, key=lambda a: sum(fit(a, field) for field in joined_to(a)))
    return joined_to(anchor)


def _could_be_id(field: Field) -> bool:
    if field.says(words.PERSON_ID):
        return True
    return field.filled.mean() > 0.8 and (field.says(words.ANY_ID) or field.dates is None)


def _header_points(field: Field) -> float:
    if field.says(words.PERSON_ID):
        return 4
    if field.says(f"{words.RATER}|{words.PRIVATE}|{words.TOTAL}"):
        return -3
    return float(field.says(words.ANY_ID))
