"""Checks that stand in for an analyst's eye when nobody is watching."""

import hmac
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from reassess.ingest.extracts.comparison import Comparison, compare, vanished
from reassess.ingest.extracts.snapshot import Snapshot
from reassess.ingest.load import Intake
from reassess.ingest.sources.library import input_files, input_hashes
from reassess_flows.runs.approvals import hash_of
from reassess_flows.runs.cautions import warnings_of, write_warnings
from reassess_flows.runs.failures import DataMovedError
from reassess_flows.runs.folders import standing
from reassess_flows.runs.home import secret
from reassess_flows.runs.journal import earlier_folders
from reassess_flows.runs.origin import Origin
from reassess_flows.runs.request import Request
from reassess_flows.runs.running import Steps
from reassess_reports.store.clearance import Clearance, check_clearance
from reassess_reports.store.reading import StoredRun
from reassess_reports.store.snapshots import read_snapshot, write_snapshot
from reassess_schema.errors import InputError, Problem, SourceUnavailableError
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study

_REMEDY = (
    "Nothing was replaced. Check the export: `reassess check` gives the figures. If the "
    "change is real, press “Accept this change and run” on this run's page, or use "
    "`reassess {command}` once by hand."
)
_NOT_AS_SHOWN = "The data has moved again since the change was shown, so nothing was accepted."
_NOT_COMPARED = "The last run has no readable record of its data, so this data was not checked."
_FAULTS = "Some rows were faulty and were set aside. `reassess check` lists them."


@contextmanager
def settled(study: Study) -> Iterator[None]:
    """Guards against reading an export that is still being written.

    A file that stops at the end of a row looks whole, so the only sign is that it changed recently.
    """
    before = _stamps(study)
    for name, (changed, _) in before.items():
        if 0 <= time.time() - changed < study.schedule.settle_seconds:
            raise SourceUnavailableError(
                f"{name} changed a moment ago and may still be being written."
            )
    try:
        yield
    finally:  # also after an error, which half a file would explain
        for name, stamp in _stamps(study).items():
            if before.get(name) != stamp:
                raise SourceUnavailableError(f"{name} changed while the data was being read.")


def _stamps(study: Study) -> dict[str, tuple[float, int]]:
    stamps = {}
    for name in input_files(study):
        with suppress(OSError):  # the reader says what is wrong with a file
            status = study.locate(name).stat()
            stamps[name] = status.st_mtime, status.st_size
    return stamps


def same_settings(study: Study, earlier: StoredRun, *sections: str) -> bool:
    # The overdue limit bears on no result that two runs are compared by.
    ignored = {"analysis": {"overdue_days"}} if sections else None
    now, then = (each.model_dump(mode="json", exclude=ignored) for each in (study, earlier.study))
    return all(now[key] == then.get(key) for key in sections or now if key != "schedule")


def unchanged(study: Study, earlier: StoredRun) -> bool:
    versions = {name: v for name, v in earlier.manifest["versions"].items() if name != "python"}
    return (
        all(version(name) == then for name, then in versions.items())
        and same_settings(study, earlier)
        and input_hashes(study) == earlier.input["inputs"]
    )


def last_good(request: Request) -> StoredRun | None:
    """The standing run, which a run of the study as written is to replace."""
    with suppress(InputError, OSError, ValueError, KeyError):  # damage must not block new runs
        folder = standing(request.path, request.kind) if request.whole else None
        if folder and (run := StoredRun.open(folder)).input["rows"]:
            return run
    return None


def compare_with(earlier: StoredRun | None, intake: Intake, kind: RunKind) -> Comparison:
    if earlier is None:
        return compare(intake, None, {})
    snapshot, rows = read_snapshot(earlier.folder), earlier.input["rows"]
    return compare(intake, snapshot, rows, caseload=kind is RunKind.SCORE)


def losses(request: Request, intake: Intake) -> list[Problem]:
    """Records that have vanished from under a saved model.

    The standing result of its kind shows them. Before there is one, the study's own runs do: that
    which fitted the model, and the standing one, which may know newer people.
    """
    if request.kind is RunKind.RUN or request.new_people:
        return []
    cohort, last = intake.cohort, standing(request.path, request.kind)
    if last and (earlier := read_snapshot(last)):
        return vanished(cohort, earlier)
    model = hash_of(request.model_path(cohort.study))
    runs = earlier_folders(request.path)
    fitted = [run for run in runs if hash_of(run / "restricted" / "model.json") == model]
    for run in dict.fromkeys([*fitted[-1:], standing(request.path)]):
        if run and (earlier := read_snapshot(run)) and (lost := vanished(cohort, earlier)):
            return lost
    return []


@dataclass(frozen=True, repr=False)
class Reviewed:
    """Data that may be analysed, with what should be said about it."""

    intake: Intake
    origin: Origin
    snapshot: Snapshot | None = None
    cautions: tuple[Problem, ...] = ()
    clearance: Clearance = field(default_factory=Clearance)

    def warning(self, *messages: str) -> "Reviewed":
        if not self.clearance.shares:
            for_staff = (*self.clearance.for_staff, *messages)
            return replace(self, clearance=replace(self.clearance, for_staff=for_staff))
        return replace(self, cautions=(*self.cautions, *map(Problem, messages)))

    def write(self, folder: Path) -> None:
        write_warnings([caution.message for caution in self.cautions], folder)
        self.origin.write(folder)
        if self.snapshot:
            write_snapshot(self.snapshot, folder)


def read(
    request: Request,
    study: Study,
    steps: Steps,
    load: Callable[[], Intake],
    earlier: StoredRun | None,
) -> Reviewed | StoredRun:
    """The first step of every kind of run. A scheduled one gets `earlier` if nothing is new.

    So does an acceptance, as a second run of the same data would bury the first one's warnings.
    """

    def attempt() -> Reviewed | StoredRun:
        with settled(study) if request.unattended else nullcontext():
            if (request.scheduled or request.accepts) and earlier and unchanged(study, earlier):
                return earlier
            intake = load()
        return review(request, intake, steps, earlier)

    return steps.call("read the data", attempt, study.schedule if request.unattended else None)


def review(
    request: Request, intake: Intake, steps: Steps, same_model: StoredRun | None = None
) -> Reviewed:
    """Data that has moved stops a run that must hold. Losses, and data unlike its model's, stop
    any scoring or validation."""
    reviewed = Reviewed(intake, Origin(request.by))
    if request.whole:
        earlier = last_good(request)
        comparison = compare_with(earlier, intake, request.kind)
        moved = comparison.moved if request.hold or request.scheduled else ()
        # A difference that was accepted is a warning of the standing result, and stops no more.
        known = warnings_of(same_model.folder) if same_model else ()
        unlike = [problem for problem in intake.unlike_model if problem.message not in known]
        lost = losses(request, intake)
        unlike = [] if request.accept_unlike else [*lost, *unlike]
        if moved or unlike:
            command = f"{request.kind} --accept" if unlike else request.kind
            _stop_unless_accepted(request, steps, [*dict.fromkeys([*moved, *unlike])], command)
        found = dict.fromkeys([*comparison.moved, *lost, *intake.unlike_model])
        cautions = (*found, *comparison.remarks)
        reviewed = replace(reviewed, snapshot=comparison.snapshot, cautions=cautions)
        if not comparison.in_full and standing(request.path, request.kind):
            reviewed = reviewed.warning(_NOT_COMPARED)
    if request.kind is not RunKind.SCORE:
        reviewed = _cleared(reviewed, earlier_folders(request.path, request.kind))
    return reviewed.warning(_FAULTS) if intake.faults else reviewed


def _stop_unless_accepted(
    request: Request, steps: Steps, findings: Sequence[Problem], command: str
) -> None:
    """An acceptance is of these findings and their figures, against the run that stands now.

    The digest has a key because Prefect stores it, and the exact figures could be guessed.
    """
    against = standing(request.path, request.kind)
    found = [request.kind, str(against), [(each.message, each.seen) for each in findings]]
    digest = hmac.digest(secret("link-key").encode(), json.dumps(found).encode(), "sha256").hex()
    if request.accepts == digest:
        return
    if steps.entry:
        steps.entry.save(findings=digest)
    lapsed = [_NOT_AS_SHOWN] if request.accepts else []
    raise DataMovedError(*lapsed, *findings, _REMEDY.format(command=command))


def _cleared(reviewed: Reviewed, earlier: list[Path]) -> Reviewed:
    clearance = check_clearance(reviewed.intake, earlier)
    notices = tuple(map(Problem, clearance.notices))
    if clearance.shares:
        clearance = replace(clearance, for_staff=tuple(own.message for own in reviewed.cautions))
        return replace(reviewed, clearance=clearance, cautions=(*reviewed.cautions, *notices))
    withheld = replace(reviewed, clearance=clearance, cautions=notices)
    return withheld.warning(*(caution.message for caution in reviewed.cautions))
