"""Supervision orders: the rows of `[data.supervision]`, or else those of the people table."""

from dataclasses import dataclass

import numpy as np

from reassess.arrays import NEVER, Ints, Mask, earliest
from reassess.ingest import limits
from reassess.ingest.records.dated_rows import DatedRows, as_of_day, role_times
from reassess.ingest.records.extract_date import SET_EXTRACT_DATE
from reassess.ingest.records.ledger import Reason, fault
from reassess.ingest.values.dates import Tense
from reassess_schema.errors import InputError
from reassess_schema.outputs.sample.ledger_codes import LedgerCode, LedgerStatus

_TOO_LONG = fault(
    LedgerCode.FOLLOW_UP_TOO_LONG, "followed for over 100 years", "Declare placeholders as missing."
)
_OTHER_TABLE = Reason(LedgerCode.OTHER_TABLE, "holds another table's record", listed=False)


@dataclass(eq=False, kw_only=True)
class Orders(DatedRows):
    end: Ints
    """No later than the extract date or the as-of date."""
    stated_end: Ints | None
    """As written, with NEVER for an open order. None if the table has no column for it."""
    extract_day: int | None

    @property
    def start(self) -> Ints:
        return self.when.day


def mark_other_records(starts: DatedRows) -> None:
    """A file such as REDCap's gives an order once, and then a row to each other record.

    A row with no dates is still a faulty order if its person has no other.
    """
    sheet, empty = starts.sheet, starts.when.blank
    if end := sheet.optional("end"):
        empty = empty & sheet.blank(end)
    starts.mark(empty & np.isin(starts.person, starts.person[~empty]), _OTHER_TABLE)


def unstarted(starts: DatedRows) -> Ints:
    """The people who have orders, all of which begin after the as-of date."""
    later = starts.later & (starts.person >= 0)
    begun = starts.person[~later & _hold_orders(starts)]
    return starts.person[later & ~np.isin(starts.person, begun)]


def first_starts(orders: Orders) -> Ints:
    """For each person. If any start cannot be read, or there is none, every event may count."""
    day, rows = np.where(orders.when.known, orders.start, -NEVER), _hold_orders(orders)
    first = earliest(orders.person[rows], day[rows], len(orders.scope.register))
    return np.where(first == NEVER, -NEVER, first)


def _hold_orders(rows: DatedRows) -> Mask:
    """A known person's rows, less those that have no start and are no fault for it."""
    return (rows.person >= 0) & ~(rows.when.blank & rows.having(LedgerStatus.NOT_USED))


def read_orders(rows: DatedRows, extract_day: int | None) -> Orders:
    rows.mark_faults()
    start, (end, stated) = rows.when.day, _ends(rows, extract_day)
    if extract_day is not None:
        late = Reason(LedgerCode.STARTS_AFTER_EXTRACT, "starts after the extract date")
        rows.mark(start > extract_day, late)
    rows.mark(end < start, fault(LedgerCode.ENDS_BEFORE_START, "ends before it starts"))
    rows.mark(end - start > limits.FOLLOW_UP_DAYS, _TOO_LONG)
    end = np.minimum(end, as_of_day(rows.scope.study))
    return Orders(**vars(rows), end=end, stated_end=stated, extract_day=extract_day)


def _ends(rows: DatedRows, extract_day: int | None) -> tuple[Ints, Ints | None]:
    sheet, study = rows.sheet, rows.scope.study
    if extract_day is None and study.data.follow_up == "records":
        raise InputError(f'follow_up = "records" runs to the extract date. {SET_EXTRACT_DATE}')
    if (column := sheet.optional("end")) is None:
        if extract_day is None:
            remedy = "Name it under [data.people.columns], or set extract_date under [data]."
            raise InputError(sheet.missing("end", remedy))
        return np.full(len(sheet), extract_day, dtype=np.int32), None
    end, _ = role_times(sheet, "end", study.data.time, Tense.END, rows.when)
    rows.mark_unreadable_ends(end)
    if extract_day is None:
        # Setting open cases aside would drop the people who are doing well, so the run stops.
        if (open_ended := (end.placeholder | end.future) & rows.open).any():
            raise InputError(
                f"{sheet.where(column, open_ended)}: follow-up ends in the future or on a "
                f"placeholder date, which is not time at risk. {SET_EXTRACT_DATE}"
            )
        if rows.table == "supervision" and (running := end.blank & rows.open).any():
            raise InputError(
                f"{sheet.where(column, running)}: these orders have no end, so they are still "
                f"running. {SET_EXTRACT_DATE}"
            )
        rows.mark(
            end.blank, fault(LedgerCode.BLANK_VALUE, f"{column.name} is blank", SET_EXTRACT_DATE)
        )
        return end.day, end.day
    if (end.placeholder & rows.open).any():
        rows.notes.append(
            "Follow-up that ends on a placeholder date is taken as open until the extract date."
        )
    stated = np.where(end.known, end.day, NEVER)
    return np.minimum(stated, extract_day), stated
