"""What orders, assessments, events and spells share: each row has a person and a date."""

from dataclasses import dataclass, fields

import numpy as np

from reassess.arrays import NEVER, Ints, Mask
from reassess.ingest.records.ledger import LATER, NOT_IN_COHORT, Account, Reason, fault, remark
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
_OTHER_TABLE = Reason(LedgerCode.OTHER_TABLE, "holds another table's record", listed=False)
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


def unreadable_end(sheet: Sheet) -> Reason:
    remedy = 'Correct them. If a word means "still open", list it under the table\'s missing.'
    text = f"{sheet.header('end')} is unreadable"
    return fault(LedgerCode.UNREADABLE_DATE, text, remedy, sheet.role("end"))


@dataclass(frozen=True)
class Records:
    sheet: Sheet
    role: str
    register: Register
    person: Ints
    """Each row's position in the register, or -1."""
    when: Times
    fell_back: Mask
    later: Mask
    """The rows that were not yet known on the as-of date."""
    unwanted: Mask
    """The rows of people whom the people table's `keep` or `drop` leaves out."""
    elsewhere: Mask
    """In one file for several tables, the rows that hold only the others' records."""

    @classmethod
    def of(
        cls,
        sheet: Sheet,
        role: str,
        register: Register,
        study: Study,
        unwanted: Mask,
        unstarted: Mask | None = None,
    ) -> "Records":
        """`unwanted` marks the people who are filtered out, and `unstarted` those whose orders all
        begin after the as-of date."""
        person = register.look_up(sheet)
        when, fell_back = role_times(sheet, role, study.data.time)
        later = when.known & (when.day > as_of_day(study))
        if unstarted is not None:
            later |= np.append(unstarted, False)[person]
        unwanted = np.append(unwanted, False)[person]
        return cls(
            sheet, role, register, person, when, fell_back, later, unwanted, np.zeros_like(later)
        )

    @property
    def header(self) -> str:
        return self.sheet.header(self.role)

    def account(self, table: str, scale: str = "") -> Account:
        account = Account(table, self.sheet, self.person, scale)
        account.mark(self.unwanted, _PERSON_FILTERED_OUT)
        account.mark(self.later, LATER)
        account.mark(self.elsewhere, _OTHER_TABLE)
        if self.register.data.unknown_people == "ignore":
            account.mark((self.person < 0) & ~self.sheet.role("person_id").empty, NOT_IN_COHORT)
        return account

    @property
    def lists_everyone(self) -> bool:
        """Whether everyone has a row, as after a left join, so that a blank row records nothing."""
        return len(np.unique(self.person[self.person >= 0])) == len(self.register) >= A_COHORT

    def mark_faults(self, account: Account) -> None:
        when, header = self.when, self.header
        account.mark(self.sheet.role("person_id").empty, NO_ID)
        account.mark(self.person < 0, _UNKNOWN)
        account.mark(when.blank, fault(LedgerCode.BLANK_VALUE, f"{header} is blank"))
        if (account.open & ~when.known).any():
            remedy = date_remedy(self.sheet, self.sheet[header], self.register.data.time)
            cells = self.sheet.role(self.role)
            placeholder = f"{header} is a placeholder date"
            account.mark(
                when.placeholder, fault(LedgerCode.PLACEHOLDER_DATE, placeholder, remedy, cells)
            )
            unreadable = f"{' or '.join(self.sheet.source.headers(self.role))} is unreadable"
            account.mark(
                when.unreadable, fault(LedgerCode.UNREADABLE_DATE, unreadable, remedy, cells)
            )

    def mark_fallbacks(self, account: Account) -> None:
        text = f"used, dated by another column as {self.header} is blank"
        account.mark(self.fell_back, remark(LedgerCode.FALLBACK_DATE, text))
