"""Person ids: text, joined exactly, with near misses reported instead of guessed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reassess.arrays import Ints, Mask
from reassess.ingest.sources.column import flags, rewrite, without_decimals
from reassess.ingest.sources.sheet import Sheet
from reassess_schema.errors import InputError
from reassess_schema.study.sources import Data

_GROUPED = "[1-9][0-9]{0,2}([,. '\u2019\u00a0\u202f][0-9]{3})+"
_LOOSENINGS: dict[str, tuple[str, Callable[[pd.Series], pd.Series]]] = {
    "leading_zeros": (
        "leading zeros are",
        lambda ids: rewrite(ids, r"^0+(.)", r"\1"),
    ),
    "id_case": ("letter case is", lambda ids: ids.str.upper()),
}


@dataclass(frozen=True)
class Register:
    """Everyone in the people table, in order of id. A position here is a person's number."""

    ids: pd.Series
    data: Data
    merged: pd.DataFrame
    """Each `retired` id, with the `person_id` that it stands for."""

    def __len__(self) -> int:
        return len(self.ids)

    def look_up(self, sheet: Sheet) -> Ints:
        """Each row's person, or -1."""
        survivors = positions(self.merged["person_id"], self.ids)
        return np.concatenate([np.arange(len(self)), survivors, [-1]], dtype=np.int32)[
            self._find(sheet)
        ]

    def is_retired(self, sheet: Sheet) -> Mask:
        return self._find(sheet) >= len(self)

    def _find(self, sheet: Sheet) -> Ints:
        known = pd.concat([self.ids, self.merged["retired"]], ignore_index=True)
        return join_ids(sheet, "person_id", known, self.data)


def positions(ids: pd.Series, known: pd.Series) -> Ints:
    """Where each id is among the known ones, or -1."""
    return np.asarray(pc.index_in(pa.array(ids), pa.array(known)).fill_null(-1))


def distinct_ids(sheet: Sheet, role: str, data: Data) -> pd.Series:
    ids = read_ids(sheet, role, data)
    return ids[ids != ""].drop_duplicates().reset_index(drop=True)


def join_ids(sheet: Sheet, role: str, known: pd.Series, data: Data) -> Ints:
    """The position of each row's id among the known ones, or -1."""
    column, ids = sheet.role(role), read_ids(sheet, role, data)
    found = positions(ids, known)
    if (strangers := (found < 0) & flags(ids != "")).any():
        # 1,023 or 1 023 may be how the agency writes an id, so it is kept, but joins 1023.
        found = np.where(strangers, positions(_ungrouped(ids), _ungrouped(known)), found)
        for setting, (what, loosen) in _LOOSENINGS.items():
            near = strangers & (found < 0) & (positions(loosen(ids), loosen(known)) >= 0)
            if getattr(data, setting) is None and (rows := near[column.codes]).any():
                raise InputError(
                    f"{sheet.where(column, rows)}: these ids join the other tables only if {what} "
                    f'ignored. Under [data], set {setting} = "ignore" if they are the same, or '
                    '"keep" if they are not.'
                )
    return np.asarray(found[column.codes])


def read_ids(sheet: Sheet, role: str, data: Data) -> pd.Series:
    """The distinct values of a column of ids, tidied."""
    column = sheet.role(role)
    # Where every id has a label, the codes are only ranks, which differ from file to file.
    encoded = column.labels and column.values.isin(["", *column.labels]).all()
    # ="007" is how exports stop Excel from dropping the zeros.
    ids = rewrite(column.shown if encoded else column.values, r'^="(.*)"$', r"\1")
    ids = _without_number_format(ids)
    # R writes 100000 as 1e+05, which has lost nothing.
    if (short := flags(ids.str.fullmatch(r"\d(\.\d)?e\+0[5-9]"))).any():
        ids[short] = [f"{float(text):.0f}" for text in ids[short]]
    rounded = flags(ids.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d"))[column.codes]
    if rounded.any():
        raise InputError(
            f"{sheet.where(column, rounded)}: these ids were rounded to numbers like 1.23E+15 and "
            "have lost digits. Export the column as text."
        )
    return _loosened(ids, data)


def _without_number_format(ids: pd.Series) -> pd.Series:
    """Rewrites 1023.0, 1,023.00 and 1.023,00 as 1023."""
    if (decimals := flags(ids.str.fullmatch(rf"{_GROUPED}[.,]00?"))).any():
        ids = ids.mask(decimals, _ungrouped(rewrite(ids, r"[.,]00?$", "")))
    return without_decimals(ids)


def _ungrouped(ids: pd.Series) -> pd.Series:
    return ids.mask(flags(ids.str.fullmatch(_GROUPED)), rewrite(ids, r"\D", ""))


def _loosened(ids: pd.Series, data: Data) -> pd.Series:
    for setting, (_, loosen) in _LOOSENINGS.items():
        if getattr(data, setting) == "ignore":
            ids = loosen(ids)
    return ids


def as_registered(person_id: str, data: Data) -> str:
    """An id as someone types it, in the form that results hold."""
    typed = _without_number_format(pd.Series([person_id], dtype="string[pyarrow]"))
    return str(_loosened(typed, data).iloc[0])
