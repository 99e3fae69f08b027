"""The register of people, in which each retired id stands for the one that replaced it."""

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask
from reassess.ingest.records.dated_rows import A_COHORT
from reassess.ingest.records.ledger import NOT_IN_COHORT, Account, Reason, fault, open_account
from reassess.ingest.sources.sheet import Sheet, name_rows
from reassess.ingest.values.ids import Register, distinct_ids, join_ids, positions, read_ids
from reassess_schema.errors import InputError
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study.sources import Data

_NO_MERGE = Reason(LedgerCode.NO_MERGE, "merges no id into another", listed=False)
_HALF = fault(LedgerCode.BLANK_VALUE, "one of the two ids is blank")


def read_register(
    people: Sheet, merges: Sheet | None, data: Data
) -> tuple[Register, Account | None]:
    """With the account of the table of merged ids, if there is one."""
    listed = distinct_ids(people, "person_id", data).sort_values(ignore_index=True)
    if merges is None:
        return Register(listed, data, _pairs(listed[:0], listed[:0])), None
    written = [_as_listed(merges, role, listed, data) for role in ("retired", "surviving")]
    number, ids = pd.factorize(pd.concat([listed, *written], ignore_index=True))
    old, new = np.split(number[len(listed) :], 2)
    account = open_account("merged_ids", merges, np.full(len(merges), -1))
    # In a column of the people table, most people have no other id.
    half = ((old < 0) | (new < 0)) & (old != new)
    account.mark(half, _NO_MERGE if merges.label == people.label else _HALF)
    account.mark(old == new, _NO_MERGE)
    account.mark_repeats(old, new)
    survivor = pd.Series(ids.take(_survivors(account, old, new, len(ids))))
    kept = survivor[: len(listed)].drop_duplicates().sort_values(ignore_index=True)
    person = positions(survivor, kept)
    account.person = np.append(person, [-1])[new]
    account.mark(account.person < 0, NOT_IN_COHORT)
    retired = np.unique(old[account.open])
    return Register(kept, data, _pairs(pd.Series(ids)[retired], survivor[retired])), account


def _pairs(retired: pd.Series, surviving: pd.Series) -> pd.DataFrame:
    pairs = pd.DataFrame({"retired": retired, "person_id": surviving})
    return pairs.sort_values("retired", ignore_index=True)


def _as_listed(merges: Sheet, role: str, listed: pd.Series, data: Data) -> pd.Series:
    """Each row's id, spelt as the people table has it. NULL must not become everyone's new id."""
    column, at = merges.role(role), join_ids(merges, role, listed, data)
    ids = read_ids(merges, role, data).mask(column.blank(None)).array.take(column.codes)
    return pd.Series(listed.array.take(at, allow_fill=True)).fillna(pd.Series(ids))


def _survivors(account: Account, old: Ints, new: Ints, size: int) -> Ints:
    """For each id, the end of its chain. Each round doubles the length of chain followed."""
    used, last = account.open, np.arange(size)
    last[old[used]] = new[used]
    for _ in range(size.bit_length()):
        last = last[last]

    def refuse(rows: Mask, problem: str) -> None:
        if (rows := rows & used).any():
            raise InputError(f"{account.file}, {name_rows(account.sheet.rows[rows])}: {problem}")

    refuse(
        np.isin(last[new], old[used]),
        "these ids are merged in a loop, so none survives. Remove the row that undoes a merge.",
    )
    refuse(
        np.isin(old, old[used & (last[old] != last[new])]),
        "one id is merged into two different people. Remove the row that is wrong.",
    )
    refuse(
        np.bincount(last)[last[new]] > A_COHORT,
        f'over {A_COHORT} ids are merged into one. If it is a code for "no id", list it under '
        "the table's missing_in.",
    )
    return last
