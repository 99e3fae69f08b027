"""Writes pages as static files. Each caseload has a folder that holds its own people alone."""

import hashlib
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import quote

from reassess_reports.pages.caseload import Caseload, Group
from reassess_reports.pages.site import Pages
from reassess_schema.errors import InputError
from reassess_schema.study.settings import label_key

_MARKER, _INDEX, _PAGE, _PEOPLE = ".reassess-caseloads", "index.html", "caseload.html", "people"
_PERSON_PAGES = f"person-{'[0-9a-f]' * 16}.html"
_UNSAFE = re.compile(r"[^\w .,'()&-]")
_LONGEST_NAME = 40
"""Windows allows 260 characters for a whole path."""


def write_person(pages: Pages, person_id: str) -> Path:
    page = pages.person_html(person_id)
    path = pages.run.folder / "restricted" / _page_namer(pages)(pages.registered(person_id))
    try:
        _write(path, page, 0o600)
    except OSError as error:
        raise InputError(
            f"{path.parent} cannot be written: {error.strerror}. Copy the run folder to one that "
            "can, and name it with --run."
        ) from None
    return path


def write_caseloads(pages: Pages, chosen: list[Caseload], out: Path | None = None) -> list[Path]:
    """The chosen caseloads' pages, or else everyone's and a list of them. Returns those to open.

    Pages written there before are replaced in place, so that a folder keeps who may read it.
    """
    names = folder_names(pages.caseloads())
    folder = (out or pages.run.folder / "restricted" / "caseloads").absolute()
    try:
        _check_place(folder, pages.run.study.title)
        mode = 0o750 if out and _is_shared(folder) else 0o700
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.mkdir(mode, exist_ok=True)
        _write(folder / _MARKER, pages.run.study.title, mode)
        places = {caseload: folder / names[caseload] for caseload in chosen or names}
        _write_folders(pages, places, None if chosen else f"../{_INDEX}", mode)
        if chosen:
            return [place / _PAGE for place in places.values()]
        _remove_former(folder, {label_key(name) for name in names.values()})
        _write(folder / _INDEX, pages.index_html(lambda c: f"{quote(names[c])}/{_PAGE}"), mode)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written: {error.strerror}. Close any of its pages that are open "
            "and try again, or choose another folder with --out."
        ) from None
    return [folder / _INDEX]


def folder_names(caseloads: Iterable[Caseload]) -> dict[Caseload, str]:
    """Safe on Windows, and different even where case is ignored.

    A name that had to be altered gains a digest of itself, never a serial number. Access is granted
    by folder, so next month the same folder must not be someone else's.
    """
    wanted = {caseload: _readable(caseload) for caseload in caseloads}
    uses = Counter(label_key(name.upper()) for name in map(_prefixed, wanted))
    return {
        caseload: name
        if name == _prefixed(caseload) and uses[label_key(name.upper())] == 1
        else f"{name} [{_digest(caseload.name.encode(errors='replace'))[:8]}]"
        for caseload, name in wanted.items()
    }


def _prefixed(caseload: Caseload) -> str:
    """The word in front also keeps it from being a name that Windows reserves, such as CON."""
    if caseload.name.lower().startswith(f"{caseload.group} "):
        return caseload.name
    return f"{caseload.group.capitalize()} {caseload.name}".removesuffix(" ")


def _readable(caseload: Caseload) -> str:
    return _UNSAFE.sub("-", _prefixed(caseload))[:_LONGEST_NAME].rstrip(". ")


def _page_namer(pages: Pages) -> Callable[[str], str]:
    """File names turn up in logs and histories, so a name must not reveal the id."""
    salt = (pages.run.folder / "restricted" / "input.json").read_bytes()
    return lambda person_id: f"person-{_digest(salt + person_id.encode())[:16]}.html"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _check_place(folder: Path, title: str) -> None:
    real = folder.resolve()
    for run in (real, *real.parents):
        is_run = (run / "manifest.json").is_file() and (run / "restricted").is_dir()
        if is_run and run / "restricted" not in real.parents:
            raise InputError(
                f"{folder} is in a run folder, where only a folder under restricted may hold "
                "pages about people. Choose another with --out."
            )
    marker = folder / _MARKER
    ours = marker.is_file() and marker.read_bytes() == title.encode()
    if folder.exists() and not ours and (folder.is_file() or any(folder.iterdir())):
        raise InputError(
            f"{folder} holds something other than this study's caseload pages. Choose a new or "
            "empty folder with --out."
        )


def _is_shared(folder: Path) -> bool:
    """Whether someone has set who may read there: by Windows' inheritance, or a group's folder."""
    nearest = next(above for above in (folder, *folder.parents) if above.exists())
    return os.name == "nt" or bool(nearest.stat().st_mode & stat.S_ISGID)


def _write_folders(pages: Pages, places: dict[Caseload, Path], back: str | None, mode: int) -> None:
    name_of, copies = _page_namer(pages), dict[str, list[Path]]()
    for caseload, folder in places.items():
        for place in (folder, folder / _PEOPLE):
            place.mkdir(mode, exist_ok=True)
        paths = {person_id: folder / _PEOPLE / name_of(person_id) for person_id in caseload.people}
        _remove({*(folder / _PEOPLE).glob(_PERSON_PAGES)} - {*paths.values()})
        for person_id, path in paths.items():
            copies.setdefault(person_id, []).append(path)
    for person_id, page in pages.people_html(copies, f"../{_PAGE}"):
        for path in copies[person_id]:
            _write(path, page, mode)
    for caseload, folder in places.items():
        page = pages.caseload_html(caseload, lambda person: f"{_PEOPLE}/{name_of(person)}", back)
        _write(folder / _PAGE, page, mode)


def _remove_former(folder: Path, current: set[str]) -> None:
    """The pages of officers and offices that have nobody now. Any other file stays."""
    for page in list(folder.glob(f"*/{_PAGE}")):
        former, name = page.parent, label_key(page.parent.name)
        if name not in current and name.split()[0] in {*Group}:
            _remove([page, *(former / _PEOPLE).glob(_PERSON_PAGES)])
            for place in (former / _PEOPLE, former):
                if place.is_dir() and not any(place.iterdir()):
                    place.rmdir()


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink()


def _write(path: Path, text: str, mode: int) -> None:
    """With its permissions from the first byte, and never through a link."""
    path.unlink(missing_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode & 0o666)
    with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
        stream.write(text)
