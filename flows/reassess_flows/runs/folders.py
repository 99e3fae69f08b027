"""A study's run folders, and which of each kind stands.

All of it is kept beside the study, so it holds when the study is moved or copied with its runs.
"""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from reassess_flows.runs.home import replace_text
from reassess_schema.run_kinds import RunKind

_STAMP, _STAMP_PATTERN = "%Y-%m-%dT%H%M%SZ", r"\d{4}-\d\d-\d\dT\d{6}Z"


def _suffix(study: Path) -> str:
    """What keeps apart the studies that share a folder."""
    return "" if study.stem == "study" else f"-{study.stem}"


def new_folder(study: Path, kind: RunKind) -> Path:
    name = datetime.now(UTC).strftime(_STAMP) + _suffix(study)
    folder, copy = study.parent / kind.folder / name, 1
    while folder.exists():
        copy += 1
        folder = folder.with_name(f"{name}-{copy}")
    return folder


def _pointer(study: Path, kind: RunKind) -> Path:
    return study.parent / kind.folder / f"latest{_suffix(study)}.txt"


def standing(study: Path, kind: RunKind = RunKind.RUN) -> Path | None:
    """The folder that the pointer names. If it has been deleted, no other stands in for it."""
    pointer = _pointer(study, kind)
    return next((pointer.parent / name for name in _lines(pointer)), None)


def make_standing(study: Path, kind: RunKind, folder: Path) -> None:
    replace_text(_pointer(study, kind), f"{folder.name}\n", 0o644)


def clear_standing(study: Path, kind: RunKind) -> None:
    _pointer(study, kind).unlink(missing_ok=True)


def approvals(study: Path) -> Path:
    return study.parent / "approvals" / f"approvals{_suffix(study)}.json"


def _list_of_others(study: Path, kind: RunKind) -> Path:
    return study.parent / kind.folder / f"elsewhere{_suffix(study)}.txt"


def remember(study: Path, kind: RunKind, folder: Path) -> None:
    """Lists a folder that --out named, by two paths: it may move with the study, or stay behind."""
    listing, paths = _list_of_others(study, kind), [str(folder.resolve())]
    with suppress(ValueError):  # on Windows, there is no path from one drive to another
        paths.insert(0, os.path.relpath(folder.resolve(), listing.parent.resolve()))
    with suppress(OSError):  # the study's folder may be read-only, and the journal has the run
        listing.parent.mkdir(exist_ok=True)
        replace_text(listing, "\n".join([*_lines(listing), "\t".join(paths), ""]), 0o644)


def recorded_beside(study: Path, kind: RunKind) -> list[Path]:
    """The folders of that kind that can be found from the study's own, and still exist."""
    parent = study.parent / kind.folder
    name = re.compile(rf"{_STAMP_PATTERN}{re.escape(_suffix(study))}(-\d+)?")
    places = [[folder] for folder in sorted(parent.glob("*")) if name.fullmatch(folder.name)]
    for line in _lines(_pointer(study, kind)) + _lines(_list_of_others(study, kind)):
        places.append([parent / path for path in line.split("\t")])
    existing = (next(filter(is_run, paths), None) for paths in places)
    return list(dict.fromkeys(folder.resolve() for folder in existing if folder))


def is_run(folder: Path) -> bool:
    with suppress(OSError):  # it may be in another account's folder
        return (folder / "manifest.json").is_file()
    return False


def _lines(file: Path) -> list[str]:
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [line.strip() for line in text.splitlines() if line.strip()]
