"""How a served study stands: its runs, its next times, and anything wrong."""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reassess_flows.runs import approvals, journal
from reassess_flows.runs.cautions import warnings_of
from reassess_flows.runs.failures import DATA_MOVED, RunError
from reassess_flows.runs.folders import is_run, standing
from reassess_flows.runs.journal import ELSEWHERE, Entry, RunState
from reassess_flows.runs.request import ServedStudy, local_time
from reassess_flows.web import wording
from reassess_flows.web.queue import Queue, Service
from reassess_schema.approval import Approval
from reassess_schema.errors import InputError
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study, load_study
from reassess_schema.study.cron import next_times
from reassess_schema.study.schedule import CRON_SETTINGS

if TYPE_CHECKING:
    from reassess_flows.web.trends import Trend


@dataclass(frozen=True)
class Trouble:
    text: str
    entry: Entry | None = None
    """The run whose page says more."""


class History:
    def __init__(self, served: ServedStudy, queue: Queue) -> None:
        self.served, self._queue = served, queue
        self.study: Study | None = None
        self.approvals: list[Approval] = []
        self.approval: Approval | None = None
        """That of the model in use."""
        self._unreadable: list[Trouble] = []
        try:
            self.study = load_study(served.path)
            self.approvals = approvals.listed(served.path)
            self.approval = approvals.approved(served.path, self.study)
        except InputError as error:
            self._unreadable = [Trouble(line) for line in error.loggable.splitlines()]

    @property
    def title(self) -> str:
        """With the name that it is served under, which no other study has."""
        if self.study and "title" in self.study.model_fields_set:
            return f"{self.study.title} ({self.served.name})"
        return self.served.name

    def time(self, moment: str | datetime) -> str:
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        return local_time(moment, self.study.schedule.timezone if self.study else None)

    @cached_property
    def begun(self) -> list[Entry]:
        """Newest first."""
        return journal.history(self.served.path)[::-1]

    @cached_property
    def _from_prefect(self) -> tuple[dict[RunKind, Service], list[Entry], list[Trouble]]:
        """Finished runs can still be opened while Prefect is out of reach."""
        try:
            return self._queue.services(self.served), self._queue.waiting(self.served), []
        except RunError as error:
            return {}, [], [Trouble(str(error))]

    @property
    def services(self) -> dict[RunKind, Service]:
        return self._from_prefect[0]

    @cached_property
    def runs(self) -> list[Entry]:
        """Newest first, with those that are queued."""
        waiting = self._from_prefect[1]  # first, or one that began meanwhile would be in neither
        begun = {entry.id for entry in self.begun}
        return [*(entry for entry in waiting if entry.id not in begun), *self.begun]

    @property
    def under_way(self) -> list[Entry]:
        return [entry for entry in self.runs if not entry.state.ended]

    @property
    def kinds(self) -> list[RunKind]:
        """Those that the study is set up for, or has had."""
        if self.approval:
            return list(RunKind)
        return [kind for kind in RunKind if kind is RunKind.RUN or self.last_good(kind)]

    def find(self, run_id: str) -> Entry | None:
        if entry := next((entry for entry in self.begun if entry.id == run_id), None):
            return entry
        try:
            key = uuid.UUID(run_id)
        except ValueError:
            return None
        queued = self._queue.find(self.served, key)
        return queued and (journal.find(key) or queued)  # it may have begun meanwhile

    def writer_of(self, folder: str | Path | None) -> Entry | None:
        complete = (entry for entry in self.begun if entry.state is RunState.COMPLETE)
        return next((entry for entry in complete if entry.folder == str(folder)), None)

    def last_good(self, kind: RunKind) -> Entry | None:
        folder = standing(self.served.path, kind)
        return self.writer_of(folder.resolve()) if folder and is_run(folder) else None

    @property
    def awaits_scoring(self) -> bool:
        return bool(self.approval and not approvals.scored(self.served.path, self.approval))

    def origin(self, approval: Approval) -> Entry | None:
        """The run whose model it is."""
        complete = (entry for entry in self.begun if entry.state is RunState.COMPLETE)
        return next((entry for entry in complete if Path(entry.folder).name == approval.run), None)

    def trends(self) -> "list[Trend]":
        from reassess_flows.web.trends import trends  # slow to import, and the server must not wait

        # A study that was moved has its runs, and only their settings tell which were trials.
        runs = [
            e for e in self.begun[::-1] if e.kind is RunKind.RUN and (e.whole or e.how == ELSEWHERE)
        ]
        good = self.last_good(RunKind.RUN)
        runs = [e for e in runs if e.state is RunState.COMPLETE and e != good]
        return (
            trends({Path(e.folder): self.time(e.started)[:10] for e in [*runs, good]})
            if good and runs
            else []
        )

    def last_tried(self, kind: RunKind) -> Entry | None:
        """Cancelling a run settles nothing, so it does not hide a failure before it."""
        tried = [e for e in self.begun if e.kind is kind and e.whole and e.state.ended]
        return next((e for e in tried if e.state is not RunState.CANCELLED), None)

    def may_accept(self, entry: Entry) -> bool:
        return entry.failure == DATA_MOVED and entry == self.last_tried(entry.kind)

    def next_time(self, kind: RunKind) -> datetime | None:
        service = self.services.get(kind)
        if service and service.cron and not service.paused:
            with suppress(ValueError):  # Prefect's pages accept lines that a study file may not
                return next_times(service.cron, service.timezone or "UTC", 1)[0]
        return None

    def why_not(self, kind: RunKind) -> str | None:
        """What stands in the way of starting this kind of run."""
        if self._from_prefect[2] or not self.study:
            return " ".join(trouble.text for trouble in self._unreadable + self._from_prefect[2])
        if kind is not RunKind.RUN and not self.approval:
            return wording.NO_MODEL
        if kind not in self.services:
            return f"The {wording.NOUN[kind]} is not being served. Restart `reassess serve`."
        if self.services[kind].paused:
            return f"The {wording.NOUN[kind]} is paused. Resume it in Prefect, under Deployments."
        return None

    @cached_property
    def troubles(self) -> list[Trouble]:
        troubles = [*self._unreadable, *self._from_prefect[2]]
        if self.awaits_scoring:
            troubles.append(Trouble(wording.NOT_SCORED))
        for kind in self.kinds:
            noun, tried, good = wording.NOUN[kind], self.last_tried(kind), self.last_good(kind)
            if tried and tried.state in (RunState.FAILED, RunState.CRASHED):
                troubles.append(Trouble(f"The last {noun} {wording.what_befell(tried)}.", tried))
            if good and (count := len(warnings_of(Path(good.folder)))):
                has = "a warning" if count == 1 else f"{count} warnings"
                troubles.append(Trouble(f"The last good {noun} has {has}.", good))
            if self.study and not self._from_prefect[2]:
                troubles += map(Trouble, self._not_as_written(self.study, kind))
        return troubles

    def _not_as_written(self, study: Study, kind: RunKind) -> list[str]:
        if hindrance := self.why_not(kind):
            return [] if hindrance == wording.NO_MODEL else [hindrance]
        cron, service = getattr(study.schedule, CRON_SETTINGS[kind]), self.services[kind]
        if cron != service.cron or (cron and study.schedule.timezone != service.timezone):
            return [
                f"The {wording.NOUN[kind]} is not on the schedule that the study file gives. "
                "Restart `reassess serve`."
            ]
        return []
