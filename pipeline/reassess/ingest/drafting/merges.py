"""The table that says which ids were merged into which."""

import numpy as np

from reassess.ingest.drafting import words
from reassess.ingest.drafting.events import holds_events
from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.ids import distinct_ids, row_ids
from reassess.ingest.drafting.survey import Found
from reassess.ingest.drafting.tables import Table


def find_merges(found: Found, files: list[Found]) -> Table | None:
    """Two columns of people's ids. Without a word for merging, both must join the other files."""
    others = [other for other in files if other is not found]
    known = frozenset[str]().union(*(other.people for other in others))
    bare = len(found.fields) <= 4 and len(found.times) <= 1 and not found.birth
    bare = bare and len(found.sheet) < len(known) / 2 and not holds_events(found)
    for column in found.others:
        if not column.filled.any() or column.distinct < 0.5 * column.filled.sum():
            continue
        # The middle of a chain is in both columns, and perhaps in no other file.
        joins = len(distinct_ids(column) & (known | found.people)) > 0.5 * column.distinct
        if bare:
            merged = words.any_says([found.name, column.name, found.person.name], words.MERGE)
            counter = column.numbers is not None and np.ptp(column.numbers) < 2 * column.distinct
            merged = (merged or joins) and not counter and _alike(column, found.person)
        else:
            merged = joins and column.says(words.MERGE)
        if merged:
            pair = sorted([found.person, column], key=lambda f: _survives(f, others))
            table = Table(found, {"retired": pair[:1], "surviving": pair[1:]}, has_person=False)
            table.checks["retired"] = "each of these ids is replaced, in every file, by the other"
            return table
    return None


def _alike(one: Field, other: Field) -> bool:
    """Ids are of much the same length, and have digits, as names and scores do not."""
    a, b = (row_ids(f)[f.filled] for f in (one, other))
    return bool(
        abs(a.str.len().median() - b.str.len().median()) <= 3 and a.str.contains(r"\d").all()
    )


def _survives(column: Field, files: list[Found]) -> tuple[int, float]:
    """By its header, or else by having the later records."""
    ids = distinct_ids(column)
    days = [
        np.nanmean(own)
        for found in files
        for time in found.times[:1]
        if np.isfinite(own := time.days[row_ids(found.person).isin(ids)]).any()
    ]
    headed = column.says(words.SURVIVING) - column.says(words.RETIRED)
    return headed, float(max(days, default=-np.inf))
