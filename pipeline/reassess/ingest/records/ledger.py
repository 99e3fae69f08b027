"""What became of every input row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask
from reassess.ingest.limits import FAULTY_SHARE
from reassess.ingest.records.filters import filtered_out
from reassess.ingest.sources.column import Column
from reassess.ingest.sources.sheet import Sheet, name_rows
from reassess_schema.errors import COMMONEST, Problem
from reassess_schema.outputs.sample.ledger_codes import LedgerCode, LedgerStatus


@dataclass(frozen=True)
class Reason:
    """One line of the ledger: a code for programs, and a sentence for people."""

    code: LedgerCode
    text: str
    status: LedgerStatus = LedgerStatus.NOT_USED
    remedy: str = ""
    listed: bool = True
    """Whether its rows are listed one by one in set_aside.csv."""
    cells: Column | None = field(default=None, compare=False)
    """The column at fault, whose commonest faulty value is shown at the terminal."""


def fault(
    code: LedgerCode,
    text: str,
    remedy: str = "Correct or remove these rows.",
    cells: Column | None = None,
) -> Reason:
    return Reason(code, text, LedgerStatus.FAULT, remedy, cells=cells)


def remark(code: LedgerCode, text: str, listed: bool = False) -> Reason:
    """A line for rows that are used, though not quite as they were written."""
    return Reason(code, text, LedgerStatus.USED, listed=listed)


USED = Reason(LedgerCode.USED, "used", LedgerStatus.USED, listed=False)
LATER = Reason(
    LedgerCode.AFTER_AS_OF, "dated after the as-of date", LedgerStatus.LATER, listed=False
)
REPEAT = Reason(LedgerCode.DUPLICATE, "repeats an earlier row")
OUTSIDE = Reason(LedgerCode.OUTSIDE_FOLLOW_UP, "outside follow-up")
PERSON_LEFT_OUT = Reason(LedgerCode.PERSON_LEFT_OUT, "its person is left out")
OTHER_INSTRUMENT = Reason(LedgerCode.OTHER_INSTRUMENT, "another instrument", listed=False)
NOT_IN_COHORT = Reason(LedgerCode.NOT_IN_PEOPLE_TABLE, "not in the people table", listed=False)
BROKEN = fault(
    LedgerCode.EXTRA_CELLS,
    "more cells than headers",
    "Put quotes around values that hold the separator.",
)


@dataclass(eq=False)
class Account:
    """The fate of each row of one table, or of the assessments for one scale.

    A row has one fate, so the lines always add up to the input. It is the first reason given for
    not using the row, or failing that the first remark.
    """

    table: str
    sheet: Sheet
    person: Ints
    """Each row's position in the register, or -1."""
    fate: Ints
    """Each row's position in `reasons`."""
    reasons: list[Reason]
    notes: list[str]
    """For the report, so they hold no count and no cell's value."""
    unused_values: list[str] = field(default_factory=list)
    """Labels that no setting names. They are cells' values, so only `check` prints them."""
    scale: str = ""

    @property
    def file(self) -> str:
        return self.sheet.label

    @property
    def open(self) -> Mask:
        """The rows that are still in use."""
        return self.having(LedgerStatus.USED)

    def mark(self, rows: Mask | Ints, reason: Reason) -> None:
        """Records the reason against those of these rows that are still in use."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        is_remark = reason.status == LedgerStatus.USED
        yields = [r == USED if is_remark else r.status == LedgerStatus.USED for r in self.reasons]
        if len(rows := rows[np.array(yields)[self.fate[rows]]]):
            if reason not in self.reasons:
                self.reasons.append(reason)
            self.fate[rows] = self.reasons.index(reason)

    def mark_repeats(self, *columns: Ints) -> None:
        """Marks as duplicates the rows in use that match an earlier one in all these columns."""
        rows = np.flatnonzero(self.open)
        same = pd.DataFrame(dict(enumerate(columns))).iloc[rows].duplicated()
        self.mark(rows[same.to_numpy()], REPEAT)

    def mark_all_but(self, rows: Ints, reason: Reason) -> None:
        self.mark(np.bincount(rows, minlength=len(self.fate)) == 0, reason)

    def coded(self, *codes: LedgerCode) -> Mask:
        return np.array([reason.code in codes for reason in self.reasons])[self.fate]

    def having(self, *statuses: LedgerStatus) -> Mask:
        return np.array([reason.status in statuses for reason in self.reasons])[self.fate]

    def lines(self) -> list[tuple[Reason, Mask]]:
        """Each reason with its rows. The line of used rows is there even if it has none."""
        lines = [(reason, self.fate == i) for i, reason in enumerate(self.reasons)]
        return [(reason, rows) for reason, rows in lines if reason == USED or rows.any()]

    def people(self, rows: Mask) -> int:
        """How many people these rows are about. Those not known are one each."""
        person = self.person[rows]
        return int(np.count_nonzero(np.bincount(person[person >= 0])) + (person < 0).sum())

    def at_fault(self, size: int, rows: Mask | bool = True) -> Mask:
        """For each of `size` people, whether any of these rows of theirs is faulty."""
        return np.isin(np.arange(size), self.person[self.having(LedgerStatus.FAULT) & rows])


def open_account(table: str, sheet: Sheet, person: Ints) -> Account:
    """With the rows that are broken, or that `keep` and `drop` leave out, already marked."""
    fate = np.zeros(len(sheet), dtype=np.int16)
    account = Account(table, sheet, person, fate, reasons=[USED], notes=[*sheet.notes])
    account.mark(sheet.broken, BROKEN)
    for rows, why in filtered_out(sheet):
        account.mark(rows, Reason(LedgerCode.FILTERED_OUT, why, listed=False))
    return account


def ledger_table(accounts: Sequence[Account]) -> pd.DataFrame:
    several = {
        a.table for a in accounts for b in accounts if a.table == b.table and a.file != b.file
    }
    return pd.DataFrame(
        {
            "table": a.table,
            "scale": a.scale,
            "status": str(reason.status),
            "reason": reason.text,
            "rows": int(rows.sum()),
            "code": str(reason.code),
            "file": a.file * (a.table in several),
            "people": a.people(rows),
        }
        for a in accounts
        for reason, rows in a.lines()
    )


def set_aside_table(accounts: Sequence[Account]) -> pd.DataFrame:
    parts = [
        pd.DataFrame({"file": a.file, "row": a.sheet.rows[rows], "reason": reason.text}).assign(
            table=a.table, scale=a.scale, status=str(reason.status)
        )
        for a in accounts
        for reason, rows in a.lines()
        if reason.listed
    ]
    if not parts:
        return pd.DataFrame(columns=["file", "row", "reason", "table", "scale", "status"])
    return pd.concat(parts).sort_values(["file", "row"], kind="stable", ignore_index=True)


def describe_faults(account: Account, indent: str = "") -> list[Problem]:
    return [
        Problem(
            f"{indent}{account.file}, {name_rows(account.sheet.rows[rows])}: {reason.text}. "
            f"{reason.remedy}",
            _commonest(reason.cells.take(rows)) if reason.cells else "",
        )
        for reason, rows in account.lines()
        if reason.status == LedgerStatus.FAULT
    ]


def _commonest(cells: Column) -> str:
    """A sentence for the terminal alone, since it quotes a cell."""
    return f"{COMMONEST} {cells.values.iloc[cells.frequency().argmax()][:60]!r}."


def too_many_faults(accounts: Sequence[Account]) -> list[Problem]:
    """A problem for each source, or each scale's share of one, that is past the limit."""
    problems = []
    # Not by name, since one file can be several sources.
    for table, sheet in dict.fromkeys((a.table, id(a.sheet)) for a in accounts):
        own = [a for a in accounts if (a.table, id(a.sheet)) == (table, sheet)]
        bad, size = max(_fault_counts(own), key=lambda count: count[0] / max(count[1], 1))
        if bad > FAULTY_SHARE * size:
            problems.append(
                Problem(
                    f"{own[0].file}: {bad:,} of {size:,} rows of {table} ({bad / size:.1%}) are "
                    f"faulty, and more than {FAULTY_SHARE:.0%} stops a run."
                )
            )
            problems += [problem for a in own for problem in describe_faults(a, "  ")]
    return problems


def _fault_counts(accounts: Sequence[Account]) -> Iterator[tuple[int, int]]:
    """The faulty rows, and all rows: of each of a source's scales, and then of the whole source."""
    others = (LATER.code, OTHER_INSTRUMENT.code, NOT_IN_COHORT.code, LedgerCode.FILTERED_OUT)
    for account in accounts:
        yield int(account.having(LedgerStatus.FAULT).sum()), int((~account.coded(*others)).sum())
    first, faulty = accounts[0], np.any([a.having(LedgerStatus.FAULT) for a in accounts], axis=0)
    current = ~first.having(LedgerStatus.LATER)
    yield int(faulty.sum()), int(current.sum())
    if first.table == "events":
        # One row can hold several outcome columns. Counting each would dilute the faults in one.
        yield len(pd.unique(first.sheet.rows[faulty])), len(pd.unique(first.sheet.rows[current]))
