"""The record of what a run folder was made from."""

import json
import platform
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from reassess.ingest.sources.files import digest
from reassess_reports.store import files
from reassess_schema.migrations.run_folders import RUN_FORMAT
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study

_PACKAGES = ("reassess", "lifelines", "statsmodels", "numpy", "scipy", "pandas")


class Made(Protocol):
    """An analysis, a scoring or a validation."""

    @property
    def study(self) -> Study: ...
    @property
    def hashes(self) -> Mapping[str, str]: ...
    @property
    def rows(self) -> Mapping[str, int]: ...


def write_manifest(
    made: Made, folder: Path, kind: RunKind, parts: Sequence[str] = (), *, shared: bool = False
) -> None:
    """Writes manifest.json, which follows from no record, and restricted/input.json.

    Hashes are restricted: anyone could test guesses at a small file against its hash.
    """
    settings, model = made.study.model_dump(mode="json"), folder / "restricted" / "model.json"
    restricted = {
        "rows": made.rows,
        "inputs": dict(sorted(made.hashes.items())),
        "model": digest(model.read_bytes()) if model.exists() else None,
        "settings": settings,
    }
    with files.open_private(folder / "restricted" / "input.json") as stream:
        json.dump(restricted, stream, indent=1)
    manifest = {
        "format_version": RUN_FORMAT,
        "kind": kind,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "parts": parts,
        "shared": shared,
        "seed": made.study.analysis.seed,
        "settings": settings | {"data": _without_selections(settings["data"])},
        "versions": {name: version(name) for name in _PACKAGES}
        | {"python": platform.python_version()},
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def _without_selections(settings: Any) -> Any:
    """A source's query and filters may name people, so they are kept out of the manifest."""
    if isinstance(settings, list):
        return [_without_selections(part) for part in settings]
    if not isinstance(settings, dict):
        return settings
    private = ("query", "keep", "drop") if "url_env" in settings else ()
    return {
        key: "(in restricted/input.json)"
        if value and key in private
        else _without_selections(value)
        for key, value in settings.items()
    }
