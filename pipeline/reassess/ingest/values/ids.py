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

    @classmethod
    def of(cls, people: Sheet, data: Data) -> "Register":
        ids = _read_ids(people, data)
        return cls(ids[ids != ""].drop_duplicates().sort_values(ignore_index=True), data)

    def __len__(self) -> int:
        return len(self.ids)

    def look_up(self, sheet: Sheet) -> Ints:
        """Each row's person, or -1."""
        column = sheet.role("person_id")
        ids = _read_ids(sheet, self.data)
        found = pc.index_in(pa.array(ids), pa.array(self.ids)).fill_null(-1)
        person = np.asarray(found)
        if (strangers := (person < 0) & flags(ids != "")).any():
            # 1,023 or 1 023 may be how the agency writes an id, so it is kept, but joins 1023.
            ungrouped = pc.index_in(pa.array(_ungrouped(ids)), pa.array(_ungrouped(self.ids)))
            person = np.where(strangers, np.asarray(ungrouped.fill_null(-1)), person)
            self._check_near_misses(sheet, ids, strangers & (person < 0))
        return np.asarray(person[column.codes])

    def _check_near_misses(self, sheet: Sheet, ids: pd.Series, strangers: Mask) -> None:
        column = sheet.role("person_id")
        for setting, (what, loosen) in _LOOSENINGS.items():
            if getattr(self.data, setting) is not None:
                continue
            near = pc.is_in(pa.array(loosen(ids)), pa.array(loosen(self.ids)))
            if (rows := (strangers & np.asarray(near))[column.codes]).any():
                raise InputError(
                    f"{sheet.where(column, rows)}: these ids join the people table only if {what} "
                    f'ignored. Under [data], set {setting} = "ignore" if they are the same '
                    'people, or "keep" if they are not.'
                )


def _read_ids(sheet: Sheet, data: Data) -> pd.Series:
    """The distinct values of the id column, tidied."""
    column = sheet.role("person_id")
    # ="007" is how exports stop Excel from dropping the zeros.
    ids = _without_number_format(rewrite(column.values, r'^="(.*)"$', r"\1"))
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
