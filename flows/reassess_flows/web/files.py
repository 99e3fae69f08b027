"""The files of a run that may be fetched: those that reassess writes, and nothing else."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from reassess_schema.migrations.run_folders import RELEASED_TABLES, holds_hashes
from reassess_schema.outputs.registry import declared_tables

_REPORTS = {
    "report.html": "The report",
    "report.docx": "The report for Word",
    "report.xlsx": "All the tables for Excel",
    "tables.xlsx": "All the tables for Excel",
}
_MODEL = {"model-card.html": "The model card", "model.json": "The risk model"}


@dataclass(frozen=True)
class RunFile:
    name: str
    """Its path inside the run's folder."""
    holds: str

    @property
    def restricted(self) -> bool:
        return self.name.startswith("restricted/")

    @property
    def is_table(self) -> bool:
        return self.name.endswith(".csv")

    @property
    def basename(self) -> str:
        return self.name.rpartition("/")[2]


@cache
def _written() -> list[RunFile]:
    holds = dict.fromkeys(RELEASED_TABLES, "a table of an earlier release")
    holds |= {name: spec.holds for name, spec in declared_tables().items()}
    tables = {f"{name}.csv": holds[name] for name in sorted(holds)}
    recalibrated = {name: f"{holds}, recalibrated" for name, holds in _MODEL.items()}
    places = {
        "": _REPORTS | {"manifest.json": "The settings and versions"},
        "tables/": tables,
        "restricted/": _REPORTS | _MODEL | tables,
        "restricted/recalibrated/": recalibrated,
        "restricted/tables/": tables,
    }
    return [RunFile(at + name, holds) for at in places for name, holds in places[at].items()]


def files_of(folder: Path) -> list[RunFile]:
    return [file for file in _written() if _is_inside(folder, file)]


def find_file(folder: Path, name: str) -> RunFile | None:
    return next(
        (file for file in _written() if file.name == name and _is_inside(folder, file)), None
    )


def _is_inside(folder: Path, file: RunFile) -> bool:
    """A link is not, as it could lead out of the folder, or into its restricted part.

    Nor is an old manifest offered, against whose hashes a reader could test guesses.
    """
    path = folder / file.name
    try:
        if path.name == "manifest.json" and holds_hashes(json.loads(path.read_bytes())):
            return False
        return path.is_file() and path.resolve() == folder.resolve() / file.name
    except (OSError, ValueError):  # such as another account's restricted/
        return False
