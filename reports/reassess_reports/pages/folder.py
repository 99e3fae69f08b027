"""Writes pages as static files. Each caseload has a folder that holds its own people alone."""

import hashlib
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from reassess_reports.pages.caseload import Caseload
from reassess_reports.pages.site import Pages
from reassess_schema.errors import InputError
from reassess_schema.study.settings import label_key

_MARKER, _INDEX, _PAGE, _PEOPLE = ".reassess-caseloads", "index.html", "caseload.html", "people"
_PERSON_PAGES = f"person-{'[0-9a-f]' * 16}.html"
_FINDER = "Find by id/everyone.html"
"""In a folder of its own, so that the right to read every id can be granted apart."""
_DRAFT = ".reassess-draft-"
_UNSAFE = re.compile(r"[^\w .,'()&-]")
_LONGEST_NAME = 40
"""Windows allows 260 characters for a whole path."""

File = tuple[Path, str]


def write_person(pages: Pages, person_id: str) -> Path:
    page = pages.person_html(person_id)
    path = pages.run.folder / "restricted" / _page_namer(pages)(pages.registered(person_id))
    try:
        _replace_all([(path, page)], 0o700)
    except OSError as error:
        raise InputError(
            f"{path.parent} cannot be written: {error.strerror}. Copy the run folder to one that "
            "can, and name it with --run."
        ) from None
    return path


def write_caseloads(
    pages: Pages, chosen: list[Caseload], out: Path | None = None, study: str = ""
) -> list[Path]:
    """The chosen caseloads' pages, or else everyone's and a list of them. Returns those to open.

    `study` is the study file's path, by which `out` is known as its own: titles are not unique.
    Files are replaced, and never folders, so that a folder keeps who may read it.
    """
    names = folder_names(pages.caseloads())
    folder = (out or pages.run.folder / "restricted" / "caseloads").absolute()
    places = {caseload: folder / names[caseload] for caseload in chosen or names}
    try:
        _check_place(folder)
        earlier = _written_before(folder, study) if out else []
        mode = 0o750 if out and _is_shared(folder) else 0o700
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.mkdir(mode, exist_ok=True)
        if not (folder / _MARKER).exists():
            _replace_all([(folder / _MARKER, study)], mode)
        now = [place.name for place in places.values()]
        index = [] if chosen else _indexes(pages, names, folder)
        written = _replace_all(chain(_caseloads(pages, places, not chosen), index), mode)
        for place in [*places.values(), *([] if chosen else _former(folder, earlier, now))]:
            _remove_others(place, written)
        listed = sorted({*now, *earlier} if chosen else now)
        _replace_all([(folder / _MARKER, "\n".join([study, *listed]))], mode)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written: {error.strerror}. Make room, or close any of its pages "
            "that are open, and try again. Or choose another folder with --out."
        ) from None
    return [place / _PAGE for place in places.values()] if chosen else [folder / _INDEX]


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


def _check_place(folder: Path) -> None:
    real = folder.resolve()
    for run in (real, *real.parents):
        is_run = (run / "manifest.json").is_file() and (run / "restricted").is_dir()
        if is_run and run / "restricted" not in real.parents:
            raise InputError(
                f"{folder} is in a run folder, where only a folder under restricted may hold "
                "pages about people. Choose another with --out."
            )


def _written_before(folder: Path, study: str) -> list[str]:
    """The marker's first line is the study, and the rest are the folders that were written."""
    if (marker := folder / _MARKER).is_file():
        text = marker.read_text(encoding="utf-8-sig", errors="replace")
        owner, *names = text.splitlines() or [""]
        if owner.strip() != study:
            raise InputError(
                f"{folder} holds the pages of “{owner}”. Choose a new or empty folder with --out. "
                f"If they are this study's, make the first line of {marker} read: {study}"
            )
        return [name for name in names if (folder / name).resolve().parent == folder.resolve()]
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(
            f"{folder} holds something other than this study's caseload pages. Choose a new or "
            "empty folder with --out."
        )
    return []


def _is_shared(folder: Path) -> bool:
    """Whether someone has set who may read there: by Windows' inheritance, or a group's folder."""
    nearest = next(above for above in (folder, *folder.parents) if above.exists())
    return os.name == "nt" or bool(nearest.stat().st_mode & stat.S_ISGID)


def _indexes(pages: Pages, names: dict[Caseload, str], folder: Path) -> list[File]:
    name_of = _page_namer(pages)
    finder = pages.finder_html(
        lambda own, person: f"../{quote(names[own])}/{_PEOPLE}/{name_of(person)}", f"../{_INDEX}"
    )
    index = pages.index_html(lambda own: f"{quote(names[own])}/{_PAGE}", quote(_FINDER))
    return [(folder / _FINDER, finder), (folder / _INDEX, index)]


def _caseloads(pages: Pages, places: dict[Caseload, Path], indexed: bool) -> Iterator[File]:
    """People come first, so that no link is in place before its page."""
    name_of, copies = _page_namer(pages), dict[str, list[Path]]()
    for caseload, folder in places.items():
        for person_id in caseload.people:
            copies.setdefault(person_id, []).append(folder / _PEOPLE / name_of(person_id))
    for person_id, page in pages.people_html(copies, f"../{_PAGE}"):
        yield from ((path, page) for path in copies[person_id])
    back = f"../{_INDEX}" if indexed else None
    for caseload, folder in places.items():
        page = pages.caseload_html(caseload, lambda person: f"{_PEOPLE}/{name_of(person)}", back)
        yield folder / _PAGE, page


def _replace_all(files: Iterable[File], mode: int) -> set[Path]:
    """No file is touched until all are written, so a full disk leaves the old ones whole.

    Each is drafted in its own folder, from which it inherits its group or its Windows permissions.
    """
    drafts: dict[Path, Path] = {}
    made: list[Path] = []
    try:
        for path, text in files:
            for place in (path.parent.parent, path.parent):
                if not place.is_dir():
                    place.mkdir(mode)
                    made.append(place)
            drafts[path] = path.with_name(_DRAFT + path.name)
            _write(drafts[path], text, mode)
        for path, draft in drafts.items():
            draft.replace(path)
    except BaseException:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        _remove_empty(reversed(made))
        raise
    return {*drafts}


def _former(folder: Path, earlier: list[str], now: list[str]) -> Iterator[Path]:
    """Where case is ignored, a name that has changed only in that is still the same folder."""
    for place in (folder / name for name in {*earlier} - {*now}):
        if place.is_dir() and not any(place.samefile(folder / name) for name in now):
            yield place


def _remove_others(folder: Path, keep: set[Path]) -> None:
    """A caseload's earlier pages, and any drafts that a killed command left. Other files stay."""
    for pattern in (_PAGE, f"{_PEOPLE}/{_PERSON_PAGES}", f"{_DRAFT}*", f"{_PEOPLE}/{_DRAFT}*"):
        for path in {*folder.glob(pattern)} - keep:
            path.unlink()
    _remove_empty([folder / _PEOPLE, folder])


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _write(path: Path, text: str, mode: int) -> None:
    """With its permissions from the first byte, and never through a link."""
    path.unlink(missing_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode & 0o666)
    with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
        stream.write(text)
