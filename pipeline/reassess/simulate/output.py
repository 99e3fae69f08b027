"""How a synthetic agency is written down: ids, names, dates, its study file and its folder."""

import json
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reassess.arrays import Ints
from reassess_schema.errors import InputError

EXTRACT_DATE = np.datetime64("2024-12-31")
MOST_PEOPLE = 5_000_000


def person_ids(people: int) -> np.ndarray:
    if not 10 <= people <= MOST_PEOPLE:
        raise InputError(f"Simulate between 10 and {MOST_PEOPLE:,} people.")
    return ("S" + np.strings.zfill(np.arange(1, people + 1).astype(str), 7)).astype(object)


def officer_names(count: int) -> np.ndarray:
    return np.array([f"Officer {n + 1:02d}" for n in range(count)], dtype=object)


def dated(ids: np.ndarray, start: np.ndarray, table: pd.DataFrame, /, **days: str) -> pd.DataFrame:
    """The table's `who` as ids, and each of these columns of days as dates under a new name."""
    who = table["who"].to_numpy()
    dates = {name: after(start[who], table[column].to_numpy()) for name, column in days.items()}
    return pd.DataFrame({"person_id": ids[who], **dates})


def after(start: np.ndarray, days: Ints) -> np.ndarray:
    return np.asarray(start + days.astype("timedelta64[D]"))


def outcomes_text(kinds: Iterable[str], seen: Collection[str], violent: Collection[str]) -> str:
    """The study file's outcomes, of the kinds of offence that are on record."""
    kinds = [kind for kind in kinds if kind in seen]
    outcomes = {
        "any": kinds,
        "violent": [kind for kind in kinds if kind in violent],
        "sexual": [kind for kind in kinds if kind == "sexual"],
    }
    lines = (f"{name} = {json.dumps(types)}\n" for name, types in outcomes.items() if types)
    return "[outcomes]\n" + "".join(lines)


class SyntheticRecords(ABC):
    """Tables, and a study file that reads them."""

    study_text: str

    @abstractmethod
    def _tables(self) -> Mapping[str, pd.DataFrame]:
        """By the names of their files, without `.csv`."""

    @property
    def study(self) -> dict[str, Any]:
        return tomllib.loads(self.study_text)

    def save(self, folder: Path) -> Path:
        """Writes the files, without overwriting any, and returns the study file's path."""
        names = [*(f"{name}.csv" for name in self._tables()), "study.toml"]
        if taken := [name for name in names if (folder / name).exists()]:
            raise InputError(f"{folder / taken[0]} already exists. Choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in self._tables().items():
            table.to_csv(folder / f"{name}.csv", index=False)
        (folder / "study.toml").write_text(self.study_text, encoding="utf-8")
        return folder / "study.toml"
