"""What became of every input row."""

from collections.abc import Sequence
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


class Account:
    """The fate of each row of one table, or of the assessments for one scale.

    A row keeps the first reason that it is given, so the lines always add up to the input.
    """

    def __init__(self, table: str, sheet: Sheet, person: Ints, scale: str = "") -> None:
        """`person` numbers each row's person, with -1 where that is not known."""
        self.person = person
        self.table, self.scale, self.file, self.rows = table, scale, sheet.label, sheet.rows
        self.sheet = id(sheet)
        """Tells sources apart, since one file can be several."""
        self.notes = list(sheet.notes)
        """For the report, so they hold no count and no cell's value."""
        self.unused_values: list[str] = []
        """Labels that no setting names. They are cells' values, so only `check` prints them."""
        self._reasons = [USED]
        self._fate = np.zeros(len(sheet), dtype=np.int16)
        self.mark(sheet.broken, BROKEN)
        for rows, why in filtered_out(sheet):
            self.mark(rows, Reason(LedgerCode.FILTERED_OUT, why, listed=False))

    @property
    def open(self) -> Mask:
        """The rows that are still in use, because no reason has been recorded against them."""
        return np.asarray(self._fate == 0)

    def mark(self, rows: Mask | Ints, reason: Reason) -> None:
        """Records the reason against those of these rows that are still in use."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        if len(rows := rows[self._fate[rows] == 0]):
            if reason not in self._reasons:
                self._reasons.append(reason)
            self._fate[rows] = self._reasons.index(reason)

    def mark_repeats(self, *columns: Ints) -> None:
        """Marks as duplicates the rows in use that match an earlier one in all these columns."""
        rows = np.flatnonzero(self.open)
        same = pd.DataFrame(dict(enumerate(columns))).iloc[rows].duplicated()
        self.mark(rows[same.to_numpy()], REPEAT)

    def mark_all_but(self, rows: Ints, reason: Reason) -> None:
        self.mark(np.bincount(rows, minlength=len(self.rows)) == 0, reason)

    def coded(self, *codes: LedgerCode) -> Mask:
        return np.array([reason.code in codes for reason in self._reasons])[self._fate]

    def having(self, *statuses: LedgerStatus) -> Mask:
        return np.array([reason.status in statuses for reason in self._reasons])[self._fate]

    def fates(self) -> list[tuple[Reason, Ints]]:
        """Each reason with its spreadsheet rows."""
        return [(reason, self.rows[self._fate == i]) for i, reason in enumerate(self._reasons)]

    def people(self, reason: Reason) -> int:
        """How many people the rows with this reason are about. Those not known are one each."""
        person = self.person[self._fate == self._reasons.index(reason)]
        return int(np.count_nonzero(np.bincount(person[person >= 0])) + (person < 0).sum())

    def commonest(self, reason: Reason) -> str:
        """A sentence for the terminal alone, since it quotes a cell."""
        if reason.cells is None:
            return ""
        count = reason.cells.take(self._fate == self._reasons.index(reason)).frequency()
        return f"{COMMONEST} {reason.cells.values.iloc[count.argmax()][:60]!r}."

    def size(self) -> int:
        """The number of rows, less those after the as-of date or about other scales or people."""
        others = (LATER.code, OTHER_INSTRUMENT.code, NOT_IN_COHORT.code, LedgerCode.FILTERED_OUT)
        return int((~self.coded(*others)).sum())


def ledger_table(accounts: Sequence[Account]) -> pd.DataFrame:
    several = {
        a.table for a in accounts for b in accounts if a.table == b.table and a.file != b.file
    }
    lines = [
        (
            a.table,
            a.scale,
            str(reason.status),
            reason.text,
            len(rows),
            str(reason.code),
            a.file * (a.table in several),
            a.people(reason),
        )
        for a in accounts
        for reason, rows in a.fates()
    ]
    return pd.DataFrame(
        lines, columns=["table", "scale", "status", "reason", "rows", "code", "file", "people"]
    )


def set_aside_table(accounts: Sequence[Account]) -> pd.DataFrame:
    parts = [
        pd.DataFrame({"file": a.file, "row": rows, "reason": reason.text}).assign(
            table=a.table, scale=a.scale, status=str(reason.status)
        )
        for a in accounts
        for reason, rows in a.fates()
        if reason.listed
    ]
    if not parts:
        return pd.DataFrame(columns=["file", "row", "reason", "table", "scale", "status"])
    return pd.concat(parts).sort_values(["file", "row"], kind="stable", ignore_index=True)


def describe_faults(account: Account, indent: str = "") -> list[Problem]:
    return [
        Problem(
            f"{indent}{account.file}, {name_rows(rows)}: {reason.text}. {reason.remedy}",
            account.commonest(reason),
        )
        for reason, rows in account.fates()
        if reason.status == LedgerStatus.FAULT
    ]


def _faulty_lines(account: Account) -> tuple[int, int]:
    """The numbers of faulty and of all spreadsheet rows.

    One row can hold several outcome columns. Counting each would dilute the faults in one of them.
    """
    faulty, current = account.having(LedgerStatus.FAULT), ~account.having(LedgerStatus.LATER)
    return len(pd.unique(account.rows[faulty])), len(pd.unique(account.rows[current]))


def too_many_faults(accounts: Sequence[Account]) -> list[Problem]:
    """A problem for each table, or each scale's share of one, that is past the limit."""
    problems = []
    for table, sheet in dict.fromkeys((account.table, account.sheet) for account in accounts):
        own = [a for a in accounts if (a.table, a.sheet) == (table, sheet)]
        faulty = [account.having(LedgerStatus.FAULT) for account in own]
        counts = [(int(f.sum()), a.size()) for f, a in zip(faulty, own, strict=True)]
        counts.append(
            (int(np.any(faulty, axis=0).sum()), int((~own[0].having(LedgerStatus.LATER)).sum()))
        )
        if table == "events":
            counts.append(_faulty_lines(own[0]))
        bad, size = max(counts, key=lambda count: count[0] / max(count[1], 1))
        if bad > FAULTY_SHARE * size:
            problems.append(
                Problem(
                    f"{own[0].file}: {bad:,} of {size:,} rows of {table} ({bad / size:.1%}) are "
                    f"faulty, and more than {FAULTY_SHARE:.0%} stops a run."
                )
            )
            problems += [problem for a in own for problem in describe_faults(a, "  ")]
    return problems
