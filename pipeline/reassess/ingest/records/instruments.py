"""Sources in which several scales share a column, and another column names them."""

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask, day_key, run_starts
from reassess.ingest.records.dated_rows import A_COHORT, Records
from reassess.ingest.records.items import BLANK, score_columns
from reassess.ingest.records.ledger import (
    OTHER_INSTRUMENT,
    Account,
    fault,
)
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import is_one_of, read_categories
from reassess_schema.errors import InputError, Problem
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import header_key

_SHARING_A_DAY = 0.2
"""Double scoring is seldom done for more than this share of assessments."""
_MOST_INSTRUMENTS = 30


def mark_other_instruments(
    records: Records, name: str, scale: Scale, study: Study, account: Account
) -> None:
    sheet = records.sheet
    column = sheet.role("instrument") if scale.instrument else sheet.optional("instrument")
    if column is None:
        return
    instruments = read_categories(sheet, column)
    seen = f"It holds: {', '.join(instruments.categories[:30])}."
    where = f"{sheet.label}, column {column.name!r}"
    remedy = f"Set instrument under [scales.{name}] to one of its values."
    if scale.instrument is None:
        scored = sheet[score_columns(name, scale)[0]]
        mixed = instruments[~scored.blank(sheet.source.missing)[scored.codes]].dropna().unique()
        if len(mixed) > 1:
            raise InputError(Problem(f"{where}, names several instruments. {remedy}", seen))
        return
    if not (own := _is_instrument(instruments, [scale.instrument])).any():
        raise InputError(Problem(f"{where}, never holds {scale.instrument!r}. {remedy}", seen))
    in_study = _is_instrument(instruments, [s.instrument or "" for s in study.scales.values()])
    account.unused_values += sorted(instruments[~in_study].dropna().unique())
    account.mark(~own & (instruments.codes >= 0), OTHER_INSTRUMENT)
    account.mark(~own & records.when.blank, BLANK)
    account.mark(~own, fault(LedgerCode.BLANK_VALUE, f"{column.name} is blank"))


def _is_instrument(instruments: pd.Categorical, names: list[str]) -> Mask:
    """STABLE-2007 and Stable 2007 are one instrument."""
    keys = {*map(header_key, names)}
    return is_one_of(instruments, [c for c in instruments.categories if header_key(c) in keys])


def check_one_instrument(
    records: Records, rater: Ints, name: str, scale: Scale, rows: Mask
) -> None:
    """Refuses to average a day's scores where some other column tells all of them apart."""
    if scale.instrument:
        return
    sheet, key = records.sheet, day_key(records.person, records.when.day)[rows]
    distinct = run_starts(np.sort(key, kind="stable")).sum()
    if distinct > (1 - _SHARING_A_DAY / 2) * len(key):
        return
    days = pd.DataFrame({"key": key, "rater": rater[rows]})
    if (repeats := days.duplicated().sum()) < max(A_COHORT, _SHARING_A_DAY / 2 * len(key)):
        return
    used = {*map(header_key, score_columns(name, scale))}
    for column in (c for c in sheet.columns if header_key(c.name) not in used):
        values = column.values[np.unique(column.codes[rows])]
        apart = days.assign(by=column.codes[rows]).duplicated().sum() < repeats / 20
        if (
            apart
            and len(values) <= _MOST_INSTRUMENTS
            and _scores_differ(sheet, name, scale, days, rows)
        ):
            raise InputError(
                Problem(
                    f"{sheet.label} has several scores for one person and day, which the column "
                    f"{column.name!r} tells apart. If it names scales, set columns.instrument to "
                    f"it, and instrument under [scales.{name}]. If it names raters, set "
                    "columns.rater to it.",
                    f"It holds: {', '.join(values)}.",
                )
            )


def _scores_differ(sheet: Sheet, name: str, scale: Scale, days: pd.DataFrame, rows: Mask) -> bool:
    """A join to another table repeats the same score, which counts once and does no harm."""
    score = sheet[score_columns(name, scale)[0]].codes[rows]
    return bool(days.assign(score=score).duplicated().sum() < 0.8 * days.duplicated().sum())
