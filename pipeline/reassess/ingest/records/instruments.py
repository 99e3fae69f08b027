"""Sources in which several scales, sections or items share one column of scores."""

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask, day_key, row_groups, run_starts
from reassess.ingest.records.dated_rows import DatedRows
from reassess.ingest.records.items import BLANK, score_columns
from reassess.ingest.records.ledger import OTHER_INSTRUMENT, fault
from reassess.ingest.sources.column import Column
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import is_one_of, read_categories
from reassess_schema.errors import InputError, Problem
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import header_key, toml_key

_REPEATED_SHARE = 0.1
"""Second opinions seldom make up more than this share of the rows."""
_FEWEST_REPEATS = 10


def mark_other_instruments(rows: DatedRows, scale: Scale) -> None:
    sheet, name, study = rows.sheet, rows.scale, rows.scope.study
    if (column := sheet.optional("instrument")) is None:
        if scale.instrument:
            remedy = f"Set columns.instrument, or remove instrument from the scale {name!r}."
            raise InputError(sheet.missing("instrument", remedy))
        return
    instruments = read_categories(sheet, column)
    seen = f"It holds: {', '.join(instruments.categories[:30])}."
    where = f"{sheet.label}, column {column.name!r}"
    remedy = f"Set instrument under [scales.{toml_key(name)}] to one of its values."
    if scale.instrument is None:
        scored = ~sheet.blank(sheet[score_columns(name, scale)[0]])
        if len(instruments[scored].dropna().unique()) > 1:
            raise InputError(Problem(f"{where}, names several instruments. {remedy}", seen))
        return
    if not (own := _is_instrument(instruments, [scale.instrument])).any():
        raise InputError(Problem(f"{where}, never holds {scale.instrument!r}. {remedy}", seen))
    in_study = _is_instrument(instruments, [s.instrument or "" for s in study.scales.values()])
    rows.unused_values += sorted(instruments[~in_study].dropna().unique())
    rows.mark(~own & (instruments.codes >= 0), OTHER_INSTRUMENT)
    rows.mark(~own & rows.when.blank, BLANK)
    rows.mark(~own, fault(LedgerCode.BLANK_VALUE, f"{column.name} is blank"))


def _is_instrument(instruments: pd.Categorical, names: list[str]) -> Mask:
    """STABLE-2007 and Stable 2007 are one instrument."""
    keys = {*map(header_key, names)}
    return is_one_of(instruments, [c for c in instruments.categories if header_key(c) in keys])


def check_repeat_scorings(source: DatedRows, rater: Ints, scale: Scale, rows: Mask) -> None:
    """Refuses to average a day's rows where they are items, sections or different scales.

    Some column then tells them apart, or there are too many a day to be second opinions. A join to
    another table repeats the same score, which counts once and does no harm.
    """
    sheet, name, key = source.sheet, source.scale, day_key(source.person, source.when.day)[rows]
    fewest = max(_FEWEST_REPEATS, _REPEATED_SHARE * len(key))
    if len(key) - run_starts(np.sort(key, kind="stable")).sum() < fewest:
        return
    scored = [sheet[header] for header in score_columns(name, scale)]
    day = row_groups(key, rater[rows])
    versions = np.unique(row_groups(day, *(c.codes[rows] for c in scored)), return_index=True)[1]
    differing = np.bincount(day[versions]) > 1
    at, day = np.flatnonzero(rows)[differing[day]], day[differing[day]]
    if (repeats := len(at) - differing.sum()) < fewest:
        return
    others = [c.take(at) for c in sheet.columns if all(c is not own for own in scored)]
    # A row's own id or time tells any rows apart, but its values do not recur from day to day.
    apart = [
        (len(at) - row_groups(day, c.codes).max() - 1, values, i)
        for i, c in enumerate(others)
        if 1 < (values := np.count_nonzero(c.frequency())) <= len(at) / 3
    ]
    left, _, best = min(apart, default=(repeats, 0, 0))
    routine = repeats >= 2 * differing.sum() >= 2 * _FEWEST_REPEATS and len(at) > len(key) / 2
    if left < repeats / 20 or routine:
        telling = others[best] if left < repeats / 2 else None
        raise InputError(_not_repeats(sheet, name, scored[0].name, telling))


def _not_repeats(sheet: Sheet, name: str, score: str, telling: Column | None) -> Problem:
    which = f"the column {telling.name!r} tells" if telling else "no one column tells"
    return Problem(
        f"{sheet.label} has several scores for one person and day, which {which} apart. If "
        f"{'it' if telling else 'a column'} names items or sections, set columns.item to it and "
        f"columns.answer to {score!r}, and under [scales.{toml_key(name)}] replace column with "
        "items, item_min and item_max. If it names scales, set columns.instrument to it, and "
        "instrument under the scale. If it names raters, set columns.rater to it. To use only "
        "some rows, such as totals or final forms, set keep.",
        f"It holds: {', '.join(telling.values[telling.frequency() > 0][:30])}." if telling else "",
    )
