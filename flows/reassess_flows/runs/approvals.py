"""Which model stands, and so which folder pages are made from.

It is that of the latest approval that has not been undone, or else `[schedule] model`.
"""

import hashlib
import json
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from reassess_flows.runs import folders
from reassess_flows.runs.home import replace_text
from reassess_flows.runs.origin import origin_of
from reassess_schema.approval import Approval
from reassess_schema.errors import InputError
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study, load_study


class NotScoredError(InputError):
    """A model is approved, and the standing scoring was not made under that approval."""


def listed(path: Path) -> list[Approval]:
    """Oldest first, with those that were undone."""
    try:
        return [Approval(**each) for each in json.loads(folders.approvals(path).read_bytes())]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, TypeError):  # to pass over it would bring another model into use
        raise InputError(
            f"{folders.approvals(path)} cannot be read. Restore it, or move it away and approve a "
            "model again."
        ) from None


def approved(path: Path, study: Study) -> Approval | None:
    if standing := [each for each in listed(path) if not each.undone_at]:
        return standing[-1]
    return Approval(hash_of(study.locate(study.schedule.model))) if study.schedule.model else None


def model_file(path: Path, study: Study, approval: Approval) -> Path:
    if not approval.at:
        return study.locate(study.schedule.model or "")
    if hash_of(copy := _copy(path, approval)) != approval.sha256:
        raise InputError(
            f"{copy} cannot be read, or has changed since it was approved. Restore it, or approve "
            "a model again."
        )
    return copy


def is_approved(file: Path, approval: Approval) -> bool:
    return hash_of(file) == approval.sha256


def approve(path: Path, by: str, run: Path | None = None) -> Approval:
    """Keeps a copy of the run's model, so that the run's folder may be deleted."""
    content = _model_in(path, folder := run or _standing_run(path))
    new = Approval(hashlib.sha256(content).hexdigest(), folder.resolve().name, by, _now())
    with _lock(path):
        replace_text(_copy(path, new), content)
        now = approved(path, load_study(path))
        if now and now.at and now.sha256 == new.sha256:
            return now
        _save(path, [*listed(path), new])
    return new


def undo(path: Path, by: str, sha256: str | None = None) -> Approval:
    """Withdraws the latest approval. With `sha256`, it must be of that model."""
    study = load_study(path)
    with _lock(path):
        if not ((last := approved(path, study)) and last.at):
            named = " The model in use is the one named under [schedule]." * bool(last)
            raise InputError(f"There is no approval to undo.{named}")
        if sha256 not in (None, last.sha256):
            raise InputError("Another model is the approved one now, so nothing was undone.")
        undone = replace(last, undone_by=by, undone_at=_now())
        _save(path, [undone if each == last else each for each in listed(path)])
        if not approved(path, study):  # or an import would go on taking the withdrawn risks
            folders.clear_standing(path, RunKind.SCORE)
    return undone


def scored(path: Path, approval: Approval) -> Path | None:
    """The standing scoring, if it was made under this approval."""
    folder = folders.standing(path, RunKind.SCORE)
    return folder if folder and origin_of(folder).approval == approval else None


def pages_source(path: Path, study: Study, run: Path | None = None) -> tuple[Path, Approval | None]:
    """The folder to make pages from, and the approval that its risks have, if any."""
    if not (approval := approved(path, study)):
        return run or _standing_run(path), None
    scoring = scored(path, approval)
    if run and not (scoring and scoring.resolve() == run.resolve()):
        return run, None
    if not scoring:
        raise NotScoredError(
            f"The caseload has no scoring by the approved model, {approval.name}. Pages take "
            "their risks from that alone: make one with `reassess score`."
        )
    return scoring, approval


def _standing_run(path: Path) -> Path:
    if folder := folders.standing(path):
        return folder
    raise InputError(
        f"{path} has no complete run yet. Make one with `reassess run`, with no --out or "
        "choices, or name one with --run."
    )


def _model_in(path: Path, folder: Path) -> bytes:
    """A run's model, or a validation's recalibrated one."""
    from reassess.risk.scoring.reading import read_model  # slow, and the server must not wait
    from reassess_flows.runs.journal import earlier_folders
    from reassess_reports.store.reading import StoredRun

    run = StoredRun.open(folder)
    if (kind := RunKind(run.manifest.get("kind", RunKind.RUN))) is RunKind.SCORE:
        raise InputError(f"{folder} is a scoring. Name the run that fitted the model.")
    if folder.resolve() not in earlier_folders(path, kind):
        raise InputError(f"{folder} was not made by {path}. Name one that `reassess runs` lists.")
    file = folder / "restricted" / ("" if kind is RunKind.RUN else "recalibrated") / "model.json"
    if not file.exists():
        raise InputError(f"{folder} has no new risk model. Name a whole run that fitted one.")
    if kind is RunKind.RUN and run.input.get("model") not in (None, hash_of(file)):
        raise InputError(f"{file} has changed since its run. Restore it, or run the study again.")
    read_model(file)
    return file.read_bytes()


def hash_of(file: Path) -> str:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError:  # the reader says what is wrong with a file
        return ""


def _copy(path: Path, approval: Approval) -> Path:
    return folders.approvals(path).with_name(f"model-{approval.sha256[:16]}.json")


def _lock(path: Path) -> FileLock:
    folders.approvals(path).parent.mkdir(exist_ok=True)
    return FileLock(folders.approvals(path).with_name(".lock"))


def _save(path: Path, approvals: list[Approval]) -> None:
    replace_text(folders.approvals(path), json.dumps([*map(asdict, approvals)], indent=1), 0o644)


def _now() -> str:
    return datetime.now(UTC).isoformat()
