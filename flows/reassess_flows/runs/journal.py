"""The one record of how each run went, kept whether or not Prefect is used.

Prefect holds the queue. Its account of a run that has begun follows this one: see `upkeep`.
"""

import hashlib
import json
import os
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

import psutil
from filelock import BaseFileLock, FileLock

from reassess_flows.runs import folders
from reassess_flows.runs.home import home, replace_text, when_free
from reassess_flows.runs.origin import origin_of
from reassess_flows.runs.request import Request, study_name
from reassess_schema.run_kinds import RunKind

KILLED = "The process was killed, or the machine stopped."
ELSEWHERE = "elsewhere"
"""How a run was started, where only its folder is known."""
CALLED_OFF = "It was cancelled before it ended."


class RunState(StrEnum):
    QUEUED = "queued"
    """In Prefect's queue. A run is entered in the journal when it leaves that."""
    RUNNING = "running"
    COMPLETE = "complete"
    UNCHANGED = "unchanged"
    """A scheduled run found nothing new, so the earlier folder stands."""
    FAILED = "failed"
    CANCELLED = "cancelled"
    CRASHED = "crashed"
    """The process was ended, and not by anyone's cancelling the run."""

    @property
    def ended(self) -> bool:
        return self not in (RunState.QUEUED, RunState.RUNNING)


@dataclass
class Entry:
    """One run, as `reassess runs` and the front page list it."""

    study: str
    name: str
    started: str
    how: str
    state: RunState = RunState.RUNNING
    folder: str = ""
    whole: bool = False
    """Whether it was to stand: a run of the study as written, and no trial."""
    message: str = ""
    process: tuple[int, float] = (0, 0)
    kind: RunKind = RunKind.RUN
    id: str = ""
    """That of Prefect's flow run, if it has one."""
    choices: dict[str, Any] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)
    """What it has begun, in order."""
    failure: str = ""
    """The kind of failure, as `failures` names its state in Prefect."""
    findings: str = ""
    """Where the data had moved, a digest of what was found, by which to accept just that."""
    by: str = ""
    """Who started it, if anyone did and that is known."""

    def save(self, **changes: Any) -> "Entry":
        vars(self).update(changes)
        replace_text(_folder(Path(self.study)) / f"{self.id}.json", json.dumps(asdict(self)))
        return self

    def reach(self, step: str) -> None:
        if self.steps[-1:] != [step]:
            with suppress(OSError):  # a run matters more than the news of its progress
                self.save(steps=[*self.steps, step])

    @property
    def process_lives(self) -> bool:
        try:
            process = psutil.Process(self.process[0])
            # Process numbers are reused. The start time is only good to a second or so.
            return (
                abs(process.create_time() - self.process[1]) < 5
                and process.status() != psutil.STATUS_ZOMBIE
            )
        except psutil.Error:
            return False


def _folder(study: Path) -> Path:
    return home("studies", hashlib.sha256(os.fsencode(study.resolve())).hexdigest()[:16])


def queue(study: Path) -> BaseFileLock:
    """The lock that makes runs of one study take turns. The system frees it if a run dies."""
    return FileLock(_folder(study) / "lock")


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def begin(request: Request, run_id: str | None = None) -> Entry:
    return Entry(
        study=str(request.path.resolve()),
        name=study_name(request.path),
        started=stamp(datetime.now(UTC)),
        how=request.how,
        whole=request.whole and not request.out,
        process=(os.getpid(), psutil.Process().create_time()),
        kind=request.kind,
        by=request.by,
        id=run_id or str(uuid.uuid4()),
    ).save()


def entries(study: Path | None = None) -> list[Entry]:
    """The recorded runs of one study, or of all, oldest first."""
    files = _folder(study).glob("*.json") if study else home("studies").glob("*/*.json")
    return sorted(filter(None, map(_read, files)), key=lambda entry: entry.started)


def find(run_id: uuid.UUID) -> Entry | None:
    return next(map(_read, home("studies").glob(f"*/{run_id}.json")), None)


def _read(file: Path) -> Entry | None:
    """The entry, marked as crashed if it says "running" but its process has gone."""
    entry = _parse(file)
    if entry and entry.state is RunState.RUNNING and not entry.process_lives:
        entry = _parse(file)  # it may have ended well in the meantime
        if entry and entry.state is RunState.RUNNING:
            return replace(entry, state=RunState.CRASHED, message=KILLED)
    return entry


def _parse(file: Path) -> Entry | None:
    try:
        entry = Entry(**{"id": file.stem} | json.loads(when_free(file.read_bytes)))
        return replace(entry, state=RunState(entry.state), kind=RunKind(entry.kind))
    except (OSError, ValueError, TypeError):  # one damaged entry must not stop every run
        return None


def history(study: Path) -> list[Entry]:
    """The study's entries, oldest first, and one for each run folder that has none.

    Such a folder was written by another account, or before the study was moved.
    """
    recorded = entries(study)
    for entry in recorded:  # one folder has many spellings
        entry.folder = entry.folder and str(Path(entry.folder).resolve())
    known = {entry.folder for entry in recorded if entry.state is RunState.COMPLETE}
    others = [
        _entry_for(folder, study, kind)
        for kind in RunKind
        for folder in folders.recorded_beside(study, kind)
        if str(folder) not in known
    ]
    return sorted(recorded + others, key=lambda entry: entry.started)


def _entry_for(folder: Path, study: Path, kind: RunKind) -> Entry:
    standing = folders.standing(study, kind)
    return Entry(
        study=str(study.resolve()),
        name=study_name(study.absolute()),
        started=stamp(datetime.fromtimestamp((folder / "manifest.json").stat().st_mtime, UTC)),
        how=ELSEWHERE,
        state=RunState.COMPLETE,
        folder=str(folder),
        whole=standing is not None and standing.resolve() == folder,
        kind=kind,
        by=origin_of(folder).by,
        id=str(uuid.uuid5(uuid.NAMESPACE_URL, folder.as_uri())),
    )


def earlier_folders(study: Path, kind: RunKind = RunKind.RUN) -> list[Path]:
    """Every folder of that kind that the study has written and that still exists, oldest first.

    Trials are among them, wherever --out put them.
    """
    written = (Path(e.folder) for e in history(study) if e.kind is kind and e.folder)
    return [folder for folder in dict.fromkeys(written) if folders.is_run(folder)]
