"""A run's warnings. They hold no count and nothing from a record, so they may be shown anywhere."""

import json
from collections.abc import Sequence
from pathlib import Path

_FILE = Path("restricted", "warnings.json")


def write_warnings(warnings: Sequence[str], folder: Path) -> None:
    from reassess_reports.store.files import open_private  # reading them needs no pandas

    with open_private(folder / _FILE) as stream:
        json.dump(list(warnings), stream, indent=1)


def warnings_of(folder: Path) -> tuple[str, ...]:
    try:
        return tuple(map(str, json.loads((folder / _FILE).read_text(encoding="utf-8"))))
    except (OSError, ValueError, TypeError):
        return ()
