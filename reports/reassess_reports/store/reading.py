"""Reads a run folder back."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet

from reassess.engine.tables import ExactTables, arranged, empty
from reassess_reports.disclosure.protected import mark_protected
from reassess_reports.store.files import as_text, from_text
from reassess_reports.view import View
from reassess_schema.errors import InputError
from reassess_schema.outputs.registry import declared_tables, spec_of
from reassess_schema.outputs.risk.scoring import SCORED_CASELOAD
from reassess_schema.outputs.spec import Type
from reassess_schema.study import Study, parse_study

FORMAT = 2


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "StoredRun":
        try:
            manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
            newer = manifest["format_version"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{folder} is not a run folder that can be read. Make one with `reassess run`."
            ) from None
        if newer:
            raise InputError(f"{folder} was written by a newer reassess. Upgrade to read it.")
        return cls(folder, manifest)

    @cached_property
    def input(self) -> dict[str, Any]:
        """The row counts and the full settings, which are restricted."""
        return dict(
            json.loads((self.folder / "restricted" / "input.json").read_text(encoding="utf-8"))
        )

    @cached_property
    def study(self) -> Study:
        return parse_study(self.input["settings"], self.folder)

    def shared(self, study: Study) -> View:
        tables = _read_all(self.folder / "tables", study, shared=True)
        return View(study, tuple(self.manifest["parts"]), mark_protected(tables))

    def exact(self, study: Study) -> View:
        tables = _read_all(self.folder / "restricted" / "tables", study, shared=False)
        return View(study, tuple(self.manifest["parts"]), ExactTables(tables))

    def exact_table(self, name: str) -> pd.DataFrame:
        """Empty if it was not made."""
        path = self.folder / "restricted" / "tables" / f"{name}.csv"
        return _read(path, self.study) if path.exists() else empty(name)

    def caseload(self, study: Study) -> pd.DataFrame:
        """Of a run or of a scoring."""
        table = _read(self.folder / "restricted" / "caseload.csv", study, SCORED_CASELOAD.name)
        return table.assign(person_id=table["person_id"].map(from_text))

    def about(self, name: str, people: Collection[str] | None = None) -> pd.DataFrame:
        """A restricted table's rows about these people, or everyone. Empty if it was not made."""
        parquet = spec_of(name).parquet
        path = self.folder / "restricted" / f"{name}.{'parquet' if parquet else 'csv'}"
        if not path.exists():
            return empty(name)
        if parquet:
            wanted = None if people is None else [("person_id", "in", people)]
            # By path: Arrow's threads can abort the exit while they hold a Python file object.
            table = pyarrow.parquet.read_table(str(path), filters=wanted).to_pandas()
            return arranged(name, table)
        table = _read(path, self.study)
        table["person_id"] = table["person_id"].map(from_text)
        return table if people is None else table[table["person_id"].isin(people)]


def _read_all(folder: Path, study: Study, *, shared: bool) -> dict[str, pd.DataFrame]:
    """Other files, such as a copy that a user saved there, are no part of the run."""
    paths = (folder / f"{name}.csv" for name in declared_tables())
    return {path.stem: _read(path, study, shared=shared) for path in paths if path.exists()}


def _read(path: Path, study: Study, name: str = "", *, shared: bool = False) -> pd.DataFrame:
    """With the declared types. Columns that are newer than the folder are blank."""
    name = name or path.stem
    columns = spec_of(name).columns
    table = pd.read_csv(
        path,
        dtype={column.name: str for column in columns if column.type in (Type.TEXT, Type.DAY)},
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
        low_memory=False,
    )
    names = {as_text(name): name for name in (*study.scales, *study.outcomes)}
    for key in table.columns.intersection(["scale", "outcome"]):
        table[key] = table[key].map(
            names | {v: v for v in table[key].dropna().unique() if v not in names}
        )
    return arranged(name, table, shared=shared)
