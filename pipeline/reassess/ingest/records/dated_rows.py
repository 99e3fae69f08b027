"""What orders, assessments, events and spells share: each row has a person and a date."""

from dataclasses import dataclass, fields

import numpy as np

from reassess.arrays import NEVER, Ints, Mask
from reassess.ingest.records.ledger import (
    LATER,
    NOT_IN_COHORT,
    Account,
    Reason,
    fault,
    open_account,
    remark,
)
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.dates import Tense, Times, date_remedy, day_number, read_times
from reassess.ingest.values.ids import Register
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study import Study

_UNKNOWN = fault(
    LedgerCode.UNKNOWN_PERSON,
    "unknown person",
    "Check columns.person_id. Add them to the people table, or retired ids to [data.merged_ids]. "
    'If they are meant to be left out, set unknown_people = "ignore" under [data].',
)
_PERSON_FILTERED_OUT = Reason(LedgerCode.FILTERED_OUT, "its person is filtered out", listed=False)
NO_ID = fault(LedgerCode.NO_PERSON_ID, "no person id", "Fill it in on each row, or remove the row.")
A_COHORT = 20
"""The fewest people for a pattern that holds for all of them to be more than chance."""


def as_of_day(study: Study) -> int:
    return NEVER if study.analysis.as_of is None else day_number(study.analysis.as_of)


def role_times(
    sheet: Sheet, role: str, time: str, tense: Tense = Tense.PAST, after: Times | None = None
) -> tuple[Times, Mask]:
    """One of our date columns, and the rows that took their date from a fallback column.

    Each column is read by itself, since they may be spelt differently.
    """
    times, *others = (
        read_times(sheet, sheet[h], time, tense, after) for h in sheet.source.headers(role)
    )
    first_known = times.known
    for other in others:
        take = (times.blank | times.placeholder) & ~other.blank
        parts = (
            np.where(take, getattr(other, f.name), getattr(times, f.name)) for f in fields(times)
        )
        times = Times(*parts)
    return times, times.known & ~first_known


@dataclass(frozen=True)
class Scope:
    """Whom a study covers. The arrays hold positions in the register."""

    study: Study
    register: Register
    unwanted: Ints
    """The people whom the people table's `keep` or `drop` leaves out."""
    unstarted: Ints
    """The people whose orders all begin after the as-of date."""


@dataclass(eq=False, kw_only=True)
class DatedRows(Account):
    scope: Scope
    role: str
    when: Times
    fell_back: Mask

    @property
    def header(self) -> str:
        return self.sheet.header(self.role)

    @property
    def later(self) -> Mask:
        """The rows that were not yet known on the as-of date."""
        dated_later = self.when.known & (self.when.day > as_of_day(self.scope.study))
        return dated_later | np.isin(self.person, self.scope.unstarted)

    @property
    def lists_everyone(self) -> bool:
        """Whether everyone has a row, as after a left join, so that a blank row records nothing."""
        return len(np.unique(self.person[self.person >= 0])) == len(self.scope.register) >= A_COHORT

    def mark_faults(self) -> None:
        sheet, when, header = self.sheet, self.when, self.header
        self.mark(sheet.role("person_id").empty, NO_ID)
        self.mark(self.person < 0, _UNKNOWN)
        self.mark(when.blank, fault(LedgerCode.BLANK_VALUE, f"{header} is blank"))
        if (self.open & ~when.known).any():
            remedy = date_remedy(sheet, sheet[header], self.scope.study.data.time)
            cells, text = sheet.role(self.role), f"{header} is a placeholder date"
            self.mark(when.placeholder, fault(LedgerCode.PLACEHOLDER_DATE, text, remedy, cells))
            text = f"{' or '.join(sheet.source.headers(self.role))} is unreadable"
            self.mark(when.unreadable, fault(LedgerCode.UNREADABLE_DATE, text, remedy, cells))

    def mark_unreadable_ends(self, end: Times) -> None:
        remedy = 'Correct them. If a word means "still open", list it under the table\'s missing.'
        text, cells = f"{self.sheet.header('end')} is unreadable", self.sheet.role("end")
        self.mark(end.unreadable, fault(LedgerCode.UNREADABLE_DATE, text, remedy, cells))

    def mark_fallbacks(self) -> None:
        text = f"used, dated by another column as {self.header} is blank"
        self.mark(self.fell_back, remark(LedgerCode.FALLBACK_DATE, text))


def read_dated(table: str, sheet: Sheet, role: str, scope: Scope) -> DatedRows:
    """With the rows that are outside the study's scope already marked."""
    account = open_account(table, sheet, scope.register.look_up(sheet))
    when, fell_back = role_times(sheet, role, scope.study.data.time)
    rows = DatedRows(**vars(account), scope=scope, role=role, when=when, fell_back=fell_back)
    rows.mark(np.isin(rows.person, scope.unwanted), _PERSON_FILTERED_OUT)
    rows.mark(rows.later, LATER)
    if scope.study.data.unknown_people == "ignore":
        rows.mark((rows.person < 0) & ~sheet.role("person_id").empty, NOT_IN_COHORT)
    return rows
