"""What the front page needs of Prefect: the runs that have not begun, and a way to add to them."""

from dataclasses import dataclass
from typing import Protocol
from uuid import UUID

from reassess_flows.runs.journal import Entry
from reassess_flows.runs.request import Request, ServedStudy
from reassess_schema.run_kinds import RunKind


@dataclass(frozen=True)
class Service:
    """How one kind of run is being served."""

    paused: bool = False
    cron: str | None = None
    timezone: str | None = None


class Queue(Protocol):
    def services(self, study: ServedStudy) -> dict[RunKind, Service]: ...

    def waiting(self, study: ServedStudy) -> list[Entry]:
        """The runs that are due, and have not begun."""

    def find(self, study: ServedStudy, run_id: UUID) -> Entry | None: ...

    def start(self, study: ServedStudy, request: Request, key: str) -> str:
        """Gives the run's id. The same key gives the same run."""

    def cancel(self, run_id: UUID) -> None: ...

    def address(self, run_id: str | None = None) -> str:
        """Of Prefect's pages, or its page about one run."""
