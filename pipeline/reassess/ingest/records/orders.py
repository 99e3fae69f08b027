"""Supervision orders: the rows of `[data.supervision]`, or else those of the people table."""

from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import NEVER, Ints, Mask
from reassess.ingest import limits
from reassess.ingest.records.dated_rows import Records, as_of_day, role_times, unreadable_end
from reassess.ingest.records.extract_date import SET_EXTRACT_DATE
from reassess.ingest.records.ledger import Account, Reason, fault
from reassess.ingest.values.dates import Tense
from reassess_schema.errors import InputError
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study import Study

_TOO_LONG = fault(
    LedgerCode.FOLLOW_UP_TOO_LONG, "followed for over 100 years", "Declare placeholders as missing."
)


@dataclass(frozen=True)
class Orders:
    """Each array has a value for every row. The account says which rows are still in use."""

    records: Records
    account: Account
    end: Ints
    """No later than the extract date or the as-of date."""
    stated_end: Ints | None
    """As written, with NEVER for an open order. None if the table has no column for it."""

    @property
    def person(self) -> Ints:
        return self.records.person

    @property
    def start(self) -> Ints:
        return self.records.when.day


def in_sparse_file(starts: Records) -> Records:
    """A file such as REDCap's gives an order once, and then a row to each other record.

    A row with no dates is still a faulty order if its person has no other.
    """
    sheet, empty = starts.sheet, starts.when.blank
    if end := sheet.optional("end"):
        empty = empty & end.blank(sheet.source.missing)[end.codes]
    return replace(starts, elsewhere=empty & np.isin(starts.person, starts.person[~empty]))


def unstarted(starts: Records) -> Mask:
    """For each person, whether they have orders and all of them begin after the as-of date."""
    person, size = starts.person, len(starts.register)
    begun, later = (
        np.bincount(person[rows & (person >= 0)], minlength=size) > 0
        for rows in (~starts.later & ~starts.elsewhere, starts.later)
    )
    return np.asarray(later & ~begun)


def read_orders(starts: Records, table: str, study: Study, extract_day: int | None) -> Orders:
    account, start = starts.account(table), starts.when.day
    starts.mark_faults(account)
    end, stated = _ends(starts, account, study, extract_day)
    if extract_day is not None:
        late = Reason(LedgerCode.STARTS_AFTER_EXTRACT, "starts after the extract date")
        account.mark(start > extract_day, late)
    account.mark(end < start, fault(LedgerCode.ENDS_BEFORE_START, "ends before it starts"))
    account.mark(end - start > limits.FOLLOW_UP_DAYS, _TOO_LONG)
    return Orders(starts, account, np.minimum(end, as_of_day(study)), stated)


def _ends(
    starts: Records, account: Account, study: Study, extract_day: int | None
) -> tuple[Ints, Ints | None]:
    sheet = starts.sheet
    if extract_day is None and study.data.follow_up == "records":
        raise InputError(f'follow_up = "records" runs to the extract date. {SET_EXTRACT_DATE}')
    if (column := sheet.optional("end")) is None:
        if extract_day is None:
            remedy = "Name it under [data.people.columns], or set extract_date under [data]."
            raise InputError(sheet.missing("end", remedy))
        return np.full(len(sheet), extract_day, dtype=np.int32), None
    end, _ = role_times(sheet, "end", study.data.time, Tense.END, starts.when)
    account.mark(end.unreadable, unreadable_end(sheet))
    if extract_day is None:
        # Setting open cases aside would drop the people who are doing well, so the run stops.
        if (open_ended := (end.placeholder | end.future) & account.open).any():
            raise InputError(
                f"{sheet.where(column, open_ended)}: follow-up ends in the future or on a "
                f"placeholder date, which is not time at risk. {SET_EXTRACT_DATE}"
            )
        if account.table == "supervision" and (running := end.blank & account.open).any():
            raise InputError(
                f"{sheet.where(column, running)}: these orders have no end, so they are still "
                f"running. {SET_EXTRACT_DATE}"
            )
        account.mark(
            end.blank, fault(LedgerCode.BLANK_VALUE, f"{column.name} is blank", SET_EXTRACT_DATE)
        )
        return end.day, end.day
    if (end.placeholder & account.open).any():
        account.notes.append(
            "Follow-up that ends on a placeholder date is taken as open until the extract date."
        )
    return np.where(end.known, np.minimum(end.day, extract_day), extract_day), np.where(
        end.known, end.day, NEVER
    )
