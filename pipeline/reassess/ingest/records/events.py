"""Reads the events: their types, and which rows are faulty."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, Mask
from reassess.ingest.records.dated_rows import A_COHORT, DatedRows, Scope, read_dated, role_times
from reassess.ingest.records.ledger import Reason, fault
from reassess.ingest.records.shapes import event_rows, read_flag
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import is_one_of, read_categories
from reassess_schema.errors import InputError, Problem
from reassess_schema.outputs.sample.ledger_codes import LedgerCode, LedgerStatus
from reassess_schema.study import Study
from reassess_schema.study.settings import label_key

_NO_EVENT = Reason(LedgerCode.NO_EVENT, "records no event", listed=False)
_FLAG_SAYS_NO = fault(
    LedgerCode.FLAG_CONTRADICTS_DATE, "the outcome flag says no, but there is a date"
)
_UNREADABLE_FLAG = fault(
    LedgerCode.UNREADABLE_FLAG,
    "the outcome flag is neither yes nor no",
    "Write 1 and 0, or leave flag out if only those with an event have a date.",
)
_SEPARATOR = re.compile("[;|]")
_NONE = ("none", "no", "nil")


@dataclass(eq=False, kw_only=True)
class EventRows(DatedRows):
    """One source of events."""

    type: pd.Categorical
    recorded: Ints
    """The day on which each reached the records, or NEVER where that is not known."""
    disposition: pd.Categorical

    def maybe_of(self, types: Sequence[str]) -> Mask:
        """The rows of these types, and the faulty ones whose type cannot be told."""
        untyped = (self.type.codes < 0) | self.sheet.broken
        return np.asarray(
            is_one_of(self.type, list(types)) | (untyped & self.having(LedgerStatus.FAULT))
        )


def read_events(sheet: Sheet, scope: Scope, shared: bool) -> EventRows:
    """`shared` says that the rows also serve another table, so many hold no event."""
    rows = read_dated("events", sheet, "date", scope)
    kind = _types(read_categories(sheet, sheet.role("type")), sheet.source.types)
    if shared or rows.lists_everyone:
        implied = sheet.source.event_type
        nothing = (kind.codes < 0) | is_one_of(kind, [*_NONE, *filter(None, [implied])])
        rows.mark((rows.when.blank | rows.when.placeholder & bool(implied)) & nothing, _NO_EVENT)
    return _typed(rows, kind)


def read_outcome_columns(people: Sheet, scope: Scope, ends: Ints) -> EventRows:
    """`ends` is the end of follow-up for each row of the people table."""
    types = scope.study.data.event_columns
    rows = read_dated("events", event_rows(people, types), "date", scope)
    kind, when = read_categories(rows.sheet, rows.sheet["type"]), rows.when
    _check_not_censoring_dates(rows, kind, scope.study)
    yes, no, silent = np.hstack([read_flag(people, columns.flag) for columns in types.values()])
    # Research files often hold the last day of follow-up in place of a date that never came.
    at_end = when.known & (when.day >= np.tile(ends, len(types)))
    rows.mark((no | silent) & (when.blank | when.placeholder) | no & at_end, _NO_EVENT)
    rows.mark(no, _FLAG_SAYS_NO)
    rows.mark(~(yes | silent), _UNREADABLE_FLAG)
    return _typed(rows, kind)


def _typed(rows: DatedRows, kind: pd.Categorical) -> EventRows:
    sheet, when, study = rows.sheet, rows.when, rows.scope.study
    rows.mark_faults()
    rows.mark(kind.codes < 0, fault(LedgerCode.BLANK_VALUE, f"{sheet.header('type')} is blank"))
    rows.mark(when.future, fault(LedgerCode.FUTURE_DATE, f"{rows.header} is in the future"))
    recorded = np.full(len(sheet), NEVER)
    if sheet.optional("recorded"):
        entered, _ = role_times(sheet, "recorded", study.data.time)
        recorded = np.where(entered.known & ~entered.future, entered.day, NEVER)
    disposition = read_categories(sheet, sheet.optional("disposition") or sheet.constant(""))
    rows.mark_repeats(rows.person, when.day, kind.codes, recorded, disposition.codes)
    return EventRows(**vars(rows), type=kind, recorded=recorded, disposition=disposition)


def _types(codes: pd.Categorical, types: dict[str, list[str]]) -> pd.Categorical:
    if not types:
        return codes
    position, names = pd.factorize(pd.Index(_types_of(codes.categories, types)))
    return pd.Categorical.from_codes(np.append(position, [-1])[codes.codes], names)


def unmatched_codes(sheet: Sheet) -> list[str]:
    """The codes under `types` that give no row its type."""
    codes = {code: [code] for own in sheet.source.types.values() for code in own}
    matched = {*_types_of(read_categories(sheet, sheet.role("type")).categories, codes)}
    return [code for code in codes if label_key(code) not in matched]


def _types_of(codes: Iterable[str], types: dict[str, list[str]]) -> list[str]:
    """Each offence code's type. A code that is in no list stays a type of its own."""
    patterns = {label_key(code): label_key(name) for name, own in types.items() for code in own}
    prefixes = sorted((p[:-1] for p in patterns if p.endswith("*")), key=len, reverse=True)

    def type_of(key: str) -> str:
        # A cell of several codes must not pass for the first of them.
        matching = [] if _SEPARATOR.search(key) else [p for p in prefixes if key.startswith(p)]
        return patterns.get(key) or (patterns[f"{matching[0]}*"] if matching else key)

    return [type_of(label_key(code)) for code in codes]


def _check_not_censoring_dates(rows: DatedRows, kind: pd.Categorical, study: Study) -> None:
    """Research files often hold one date: of the event, or else of the end of follow-up."""
    for name, columns in study.data.event_columns.items():
        dated = (rows.when.known & ~rows.when.future)[is_one_of(kind, [name])]
        if columns.flag is None and len(dated) >= A_COHORT and dated.mean() > 0.95:
            raise InputError(
                f"{rows.sheet.label}, column {columns.date!r}, has a date for nearly everyone, "
                f"so all would count as reoffending. Under [data.event_columns.{name}], set flag "
                "to the column that says who did."
            )


def check_outcomes(
    sources: Sequence[EventRows], study: Study, listed: Sequence[str], needed: bool
) -> None:
    """Refuses a `needed` outcome that matches nothing. Notes `listed` types that never occur."""
    names = [name for source in sources for name in source.type.categories]
    keys = {*map(label_key, names)}
    seen = f"Types seen: {', '.join(names[:40]) or 'none'}."
    file = " or ".join(dict.fromkeys(source.file for source in sources))
    if not study.outcomes:
        example = 'such as any = ["general", "violent"]'
        raise InputError(
            Problem(f"Say under [outcomes] which types in {file} count, {example}.", seen)
        )
    problems = [
        Problem(
            f"Outcome {name!r} matches no event type in {file}. Correct it under [outcomes].", seen
        )
        for name, types in study.outcomes.items()
        if needed and not {label_key(kind) for kind in types} & keys
    ]
    if problems := problems or [p for s in sources for p in _joined_types(s, listed)]:
        raise InputError(*problems)
    sources[0].notes += [
        f"No event has the type “{kind}”, which the study lists. Check its spelling."
        for kind in dict.fromkeys(listed)
        if label_key(kind) not in keys
    ]


def _joined_types(events: EventRows, types: Sequence[str]) -> list[Problem]:
    """Left in no outcome, "theft; assault" would turn two offences into a success."""
    listed, codes = {*map(label_key, types)}, events.sheet.source.types
    joined = [
        name
        for name in map(label_key, events.type.categories)
        if name not in listed
        and len(parts := _SEPARATOR.split(name)) > 1
        and listed & {*_types_of(parts, codes)}
    ]
    if not joined:
        return []
    problem = (
        f"{events.file} has rows with several event types in one cell. Give each type its "
        "own row, or list the combinations under [outcomes]."
    )
    return [Problem(problem, f"They are: {', '.join(map(repr, joined[:40]))}.")]
