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
from reassess_schema.migrations.run_folders import (
    RUN_FORMAT,
    upgraded_input,
    upgraded_manifest,
    upgraded_table,
)
from reassess_schema.outputs.registry import declared_tables, spec_of
from reassess_schema.outputs.risk.scoring import SCORED_CASELOAD
from reassess_schema.outputs.spec import TableSpec, Type
from reassess_schema.study import Study, parse_study


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "StoredRun":
        try:
            manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
            newer = manifest["format_version"] > RUN_FORMAT
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{folder} is not a run folder that can be read. Make one with `reassess run`."
            ) from None
        if newer:
            raise InputError(f"{folder} was written by a newer reassess. Upgrade to read it.")
        return cls(folder, upgraded_manifest(manifest))

    @cached_property
    def input(self) -> dict[str, Any]:
        """The row counts, the hashes and the full settings, which are restricted."""
        text = (self.folder / "restricted" / "input.json").read_text(encoding="utf-8")
        return upgraded_input(json.loads(text), self.manifest)

    @cached_property
    def study(self) -> Study:
        return parse_study(self.input["settings"], self.folder)

    def shared(self, study: Study, only: Collection[str] = ()) -> View:
        tables = self._read_all("tables", study, only, shared=True)
        return View(mark_protected(tables), study, parts=tuple(self.manifest["parts"]))

    def exact(self, study: Study) -> View:
        tables = self._read_all("restricted/tables", study, shared=False)
        return View(ExactTables(tables), study, parts=tuple(self.manifest["parts"]))

    def exact_table(self, name: str) -> pd.DataFrame:
        """Empty if it was not made."""
        table = self._read("restricted/tables", name, self.study)
        return _as_declared(name, table)

    def caseload(self, study: Study) -> pd.DataFrame:
        """Of a run or of a scoring."""
        if (table := self._read("restricted", "caseload", study)) is None:
            raise InputError(f"{self.folder} has no caseload.")
        return _as_declared(SCORED_CASELOAD.name, table)

    def about(self, name: str, people: Collection[str] | None = None) -> pd.DataFrame:
        """A restricted table's rows about these people, or everyone. Empty if it was not made."""
        return _as_declared(name, self._read("restricted", name, self.study, people))

    def _read_all(
        self, place: str, study: Study, only: Collection[str] = (), *, shared: bool
    ) -> dict[str, pd.DataFrame]:
        """Other files, such as a copy that a user saved there, are no part of the run."""
        return {
            name: _as_declared(name, table, shared=shared)
            for name in only or declared_tables()
            if (table := self._read(place, name, study)) is not None
        }

    def _read(
        self, place: str, name: str, study: Study, people: Collection[str] | None = None
    ) -> pd.DataFrame | None:
        def stored(source: str) -> pd.DataFrame | None:
            if (path := self.folder / place / f"{source}.parquet").exists():
                wanted = None if people is None else [("person_id", "in", people)]
                # By path: Arrow's threads can abort the exit while they hold a Python file object.
                return pyarrow.parquet.read_table(str(path), filters=wanted).to_pandas()
            if not (path := path.with_suffix(".csv")).exists():
                return None
            table = _read_csv(path, spec_of(name), study)
            return table if people is None else table[table["person_id"].isin(people)]

        return upgraded_table(name, self.manifest["format_version"], stored)


def _as_declared(name: str, table: pd.DataFrame | None, *, shared: bool = False) -> pd.DataFrame:
    """Without the columns that are no longer declared. Any newer than the folder are blank."""
    if table is None:
        return empty(name, shared=shared)
    declared = [column for column in table if column in spec_of(name)]
    return arranged(name, table[declared], shared=shared)


def _read_csv(path: Path, spec: TableSpec, study: Study) -> pd.DataFrame:
    """Text stays text, and names lose the apostrophe that kept them safe in a spreadsheet."""
    text = [column.name for column in spec.columns if column.type in (Type.TEXT, Type.DAY)]
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys([*text, "scale", "outcome"], str),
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
    if "person_id" in table:
        table["person_id"] = table["person_id"].map(from_text)
    return table
