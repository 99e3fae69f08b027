"""An officer's or an office's people, as the rows of their page."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from reassess.cohort import NOT_RECORDED
from reassess_reports.pages.records import AWAY, CaseFile, Line, Records
from reassess_reports.pages.risk import caveats, per_100, why_none
from reassess_reports.pages.scores import Said, deteriorated, points, verdict_name, waiting
from reassess_reports.pages.status import official_level
from reassess_reports.wording import local_level, score
from reassess_schema.outputs.change.case_files import Entry, Status
from reassess_schema.outputs.change.categories import Baseline
from reassess_schema.outputs.risk.forecast import NoRisk

RECENT_DAYS = 90


class Group(StrEnum):
    OFFICE = "office"
    OFFICER = "officer"
    EVERYONE = "everyone"
    """Where the records name no officer and no office."""


@dataclass(frozen=True)
class Caseload:
    group: Group
    name: str
    people: tuple[str, ...]
    overdue: int

    @property
    def title(self) -> str:
        if self.group is Group.EVERYONE:
            return "Everyone under supervision"
        if self.name == NOT_RECORDED:
            return f"No {self.group} recorded"
        titled = self.group in self.name.lower().split()
        return self.name if titled else f"{self.group.capitalize()} {self.name}"


@dataclass(frozen=True)
class Member:
    """One person's row."""

    person_id: str
    officer: str | None
    status: Status
    reoffended: str
    """The day of their latest offence in this episode."""
    reoffended_lately: bool
    newly_deteriorated: bool
    lead: Line | None
    """Their row of the caseload table for the outcome that the page is sorted by."""
    official: Said | None
    risks: list[Said]
    changes: list[Said]
    overdue: list[str]

    @classmethod
    def of(cls, file: CaseFile, episode: Line) -> "Member":
        records, offences = file.records, file.entries(Entry.OFFENCE)
        lines = [line for name in records.outcomes for line in file.lines("caseload", outcome=name)]
        new = {line.scale for line in file.lines("newly_deteriorated")}
        return cls(
            file.person_id,
            None if episode.officer == NOT_RECORDED else episode.officer,
            Status(episode.status),
            records.day(offences[-1].start) if offences else "",
            bool(offences) and episode.made_on - offences[-1].start <= RECENT_DAYS,
            bool(new),
            lines[0] if lines else None,
            official_level(file),
            list(_risks(file, lines)) or [Said("", why_none(file))] * bool(records.outcomes),
            list(_changes(file, new)),
            [f"{line.scale}: {waiting(line)}" for line in file.lines("overdue")],
        )

    @property
    def risk(self) -> float | None:
        return self.lead.risk if self.lead else None


def _risks(file: CaseFile, lines: list[Line]) -> Iterator[Said]:
    """The first outcome's needs no name. Another's is left out if it says nothing of them."""
    first = caveats(file, lines[0]) if lines and lines[0].risk is not None else []
    for line in lines:
        name = "" if line is lines[0] else f"{line.outcome}: "
        if line.risk is not None:
            rate = f"{per_100(line.risk)}\u00a0in\u00a0100"
            # A gap in the scores is the same for every outcome, so it is said once.
            said = [c for c in caveats(file, line) if not name or c not in first]
            rate += f" ({'; '.join(said)})" * bool(said)
            yield Said(f"{name}{local_level(line.level)},", rate)
        elif not name or line.reason not in (lines[0].reason, NoRisk.NO_MODEL):
            yield Said("", f"{name}{line.reason}")


def _changes(file: CaseFile, new: set[str]) -> Iterator[Said]:
    for name in file.records.study.dynamic_scales:
        if name in file.records.retired:
            continue
        if (now := file.line("current_scores", scale=name)) is None:
            yield Said(f"{name}: not assessed")
            continue
        latest = f"{score(now.latest)} on {file.records.day(now.date)}"
        if (verdict := file.line("current_change", scale=name)) is None:
            why = "assessed once" if now.assessments == 1 else "no verdict"
            yield Said(f"{name}: {why}", f"({latest})")
            continue
        was = "usually" if verdict.compared_with == Baseline.USUAL else "first"
        yield Said(
            f"{name}: {verdict_name(verdict)}{', new' * (name in new)}",
            f"({was} {points(verdict.baseline)}; {latest})",
            deteriorated(verdict, file.records.study.scales[name]),
        )


def tables(members: list[Member]) -> dict[str, list[Member]]:
    """By heading. People with no risk come first, so that nobody takes them for the lowest."""
    free = [member for member in members if member.status is Status.SUPERVISED]
    rated = [member for member in free if member.risk is not None]
    away = {status: [member for member in members if member.status is status] for status in AWAY}
    parts = {
        "At large": away[Status.AT_LARGE],
        "No risk is stated": [member for member in free if member.risk is None],
        "By risk, highest first": sorted(rated, key=lambda member: -(member.risk or 0)),
        "Supervised elsewhere": away[Status.ELSEWHERE],
        "In custody": away[Status.IN_CUSTODY],
    }
    return {heading: part for heading, part in parts.items() if part}


def to_look_at(members: list[Member], records: Records) -> dict[str, list[Member]]:
    """By heading, each in the order given. One that the run cannot answer is left out."""
    lists = {}
    if records.study.outcomes:
        lately = [member for member in members if member.reoffended_lately]
        lists[f"Offence on record in the last {RECENT_DAYS} days"] = lately
    if records.has_verdicts:
        worse = [member for member in members if member.newly_deteriorated]
        lists["New deterioration: clear, possible or sharp"] = worse
    return lists | {"Overdue": [member for member in members if member.overdue]}
