"""From a source in the study file to a sheet, and the hash of what was read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reassess.ingest.sources.column import hashable
from reassess.ingest.sources.files import digest, read_bytes, read_file
from reassess.ingest.sources.sheet import Sheet
from reassess_schema.errors import InputError
from reassess_schema.study import Study
from reassess_schema.study.settings import toml_key
from reassess_schema.study.sources import TABLES, Source

if TYPE_CHECKING:
    from reassess.ingest.sources.database import Fetched

Frames = Mapping[str, pd.DataFrame | Sequence[pd.DataFrame] | Mapping[str, pd.DataFrame]]
"""By table: a DataFrame, a list with one for each source, or for `periods` a dict by name."""
_KEYS = {"answers": "form_id", "merged_ids": "retired"}


class Library:
    """Opens a study's sources. One that serves several tables is read once."""

    def __init__(self, study: Study, frames: Frames | None = None) -> None:
        self.study = study
        self.hashes: dict[str, str] = {}
        self._read: dict[str, Sheet] = {}
        self._fetched: dict[str, Fetched | InputError] = {}
        self._frames: dict[str, pd.DataFrame] = {}
        self.sources: dict[str, dict[str, Source]] = {}
        """By table, and then by a name for each source, such as "events 2" or a period's own."""
        for table in TABLES:
            self._add(table, (frames or {}).get(table))

    def _add(self, table: str, given: Any) -> None:
        sources = self.study.data.sources_of(table)
        own: dict[str, Source]
        if table == "periods":
            own = {f"period {name}": source for name, source in self.study.data.periods.items()}
            frames = {f"period {name}": frame for name, frame in (given or {}).items()}
        else:
            listed = [given] if isinstance(given, pd.DataFrame) else given or []
            if listed and sources not in ([], [Source()]) and len(listed) != len(sources):
                raise InputError(
                    f"The study has {len(sources)} sources of {table}. Give a list with a "
                    "DataFrame for each."
                )
            size = max(len(sources), len(listed))
            names = [table if size == 1 else f"{table} {i + 1}" for i in range(size)]
            own, frames = (
                dict(zip(names, sources, strict=False)),
                dict(zip(names, listed, strict=False)),
            )
        if stray := [name for name in frames if table == "periods" and name not in own]:
            raise InputError(f"The study has no {stray[0]}. Add {heading(stray[0])}.")
        self._frames |= frames
        self.sources[table] = dict.fromkeys(frames, Source()) | own

    def sheet(self, table: str, name: str) -> Sheet:
        source = self.sources[table][name]
        if name not in self._frames:
            return self.open(source, name, _KEYS.get(table, "person_id"))
        frame = self._frames[name]
        first = next(other for other, same in self._frames.items() if same is frame)
        if levels := [level for level in frame.index.names if level and level not in frame]:
            frame = frame.reset_index(levels)
        sheet = Sheet.from_frame(f"the {first} DataFrame", frame, self.study.data.spelled(source))
        self.hashes[name] = _frame_digest(frame) if len(sheet) else digest(b"")
        return self._with_id(sheet)

    def open(self, source: Source, name: str, key: str = "person_id") -> Sheet:
        """`key` is the role by whose header the row of headers is found."""
        source = self.study.data.spelled(source)
        label = label_of(source, name)
        if label not in self._read:
            named = self.study.data.people.columns | source.columns
            hinted = source.model_copy(update={"columns": {"person_id": named.get(key, key)}})
            self._read[label] = self._fetch(label, hinted)
        return self._with_id(replace(self._read[label], source=source))

    def _fetch(self, label: str, source: Source) -> Sheet:
        if source.path:
            content = read_bytes(self.study.locate(source.path), label)
            self.hashes[source.path] = digest(content)
            return read_file(label, content, source)
        from reassess.ingest.sources.database import read_database  # SQLAlchemy is slow to import

        if label not in self._fetched:
            sources = {label: source} | self._in_same_database(source)
            self._fetched |= read_database(sources, self.study)
        if isinstance(fetched := self._fetched.pop(label), InputError):
            raise fetched
        self.hashes[label] = _frame_digest(fetched.frame)
        return Sheet.from_frame(label, fetched.frame, source, zone_unknown=fetched.zone_unknown)

    def _in_same_database(self, source: Source) -> dict[str, Source]:
        """By label, the study's unread sources in that database, to be read in one snapshot."""
        url = os.environ.get(source.url_env or "")
        same = {
            label_of(other, name): self.study.data.spelled(other)
            for sources in self.sources.values()
            for name, other in sources.items()
            if url and os.environ.get(other.url_env or "") == url and name not in self._frames
        }
        return {k: other for k, other in same.items() if k not in self._read | self._fetched}

    def _with_id(self, sheet: Sheet) -> Sheet:
        """A table that does not name its person column may use the people table's name for it."""
        shared = self.study.data.people.header("person_id")
        if "person_id" in sheet.source.columns or not sheet.find(shared):
            return sheet
        columns = {"person_id": shared} | sheet.source.columns
        return replace(sheet, source=sheet.source.model_copy(update={"columns": columns}))


def label_of(source: Source, name: str) -> str:
    if source.path:
        return f"{source.path} (sheet {source.sheet})" if source.sheet else source.path
    if source.url_env:
        return f"{source.table or f'the {name} query'} in {source.url_env}"
    raise InputError(
        f'The study names no file of {name}. Add path = "FILE.csv" under {heading(name)}.'
    )


def heading(name: str) -> str:
    """Where the study file has the source of this name, such as "events 2"."""
    table, _, which = name.partition(" ")
    if table == "period":
        return f"[data.periods.{toml_key(which)}]"
    if table == "answers":
        return "answers, in its source of assessments"
    return f"[[data.{table}]] number {which}" if which else f"[data.{table}]"


def input_files(study: Study) -> list[str]:
    paths = [source.path for _, source in study.data.sources()]
    return sorted({*filter(None, paths), *(norms.path for norms in study.norms)})


def input_hashes(study: Study) -> dict[str, str]:
    """The hashes that a run would record, without parsing any file."""
    library = Library(study)
    for sources in library.sources.values():
        for name, source in sources.items():
            if source.url_env:
                library.open(source, name)
    files = {path: digest(read_bytes(study.locate(path), path)) for path in input_files(study)}
    return library.hashes | files


def _frame_digest(frame: pd.DataFrame) -> str:
    """A hash that ignores the order of rows, since a database may return them in any order."""
    plain = pd.DataFrame({i: hashable(cells).array for i, (_, cells) in enumerate(frame.items())})
    rows = np.sort(pd.util.hash_pandas_object(plain, index=False).to_numpy())
    return digest(repr(list(frame.columns)).encode() + rows.tobytes())
