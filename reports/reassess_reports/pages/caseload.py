"""An officer's or an office's people, as the rows of their page."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

from reassess.cohort import NOT_RECORDED
from reassess_reports.pages.records import AWAY, CaseFile, Line, Records
from reassess_reports.pages.risk import caveats, doubts, key_to_levels, per_100, reason, why_none
from reassess_reports.pages.scores import Said, deteriorated, points, scored, verdict_name, waiting
from reassess_reports.pages.status import day_of, named, official_level, whereabouts
from reassess_reports.wording import capitalised, listed, local_level, span
from reassess_schema.outputs.change.case_files import Entry, Status
from reassess_schema.outputs.change.categories import Baseline, Direction
from reassess_schema.outputs.risk.forecast import NoRisk
from reassess_schema.parts import Part

RECENT_DAYS, RELEASE_DAYS = 90, 30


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


class Urgency(IntEnum):
    """The reasons to see someone, with the most pressing first."""

    OFFENCE = auto()
    RELEASE = auto()
    OTHER_EVENT = auto()
    DETERIORATION = auto()
    OVERDUE = auto()


class Reason(NamedTuple):
    urgency: Urgency
    date: str
    text: str


@dataclass(frozen=True)
class Member:
    """One person's row."""

    person_id: str
    officer: str
    status: Status
    notes: list[str]
    """Where they are if away, and their latest charge or offence, in any episode or none."""
    reasons: list[Reason]
    lead: Line | None
    """Their row of the caseload table for the outcome that the page is sorted by."""
    level: str | None
    """The official one if the study has such levels, or else the local one."""
    official: Said | None
    risks: list[Said]
    changes: list[Said]
    step_down: Line | None

    @classmethod
    def of(cls, file: CaseFile, episode: Line) -> "Member":
        records, status = file.records, Status(episode.status)
        lines = [line for name in records.outcomes for line in file.lines("caseload", outcome=name)]
        lead = lines[0] if lines else None
        return cls(
            file.person_id,
            episode.officer or NOT_RECORDED,
            status,
            [whereabouts(file, episode)] * (status in AWAY) + _latest_offence(file),
            sorted(_reasons(file, episode.made_on), key=lambda reason: reason.urgency),
            lead,
            episode.official_level if records.study.official else lead.level if lead else None,
            official_level(file),
            list(_risks(file, lines)) or [Said("", why_none(file))] * bool(records.outcomes),
            list(_changes(file)),
            file.line("step_down_list"),
        )

    @property
    def risk(self) -> float | None:
        return self.lead.risk if self.lead else None


def _latest_offence(file: CaseFile) -> list[str]:
    lines = file.records.lines("timeline", file.person_id)
    if not (offences := [line for line in lines if line.entry == Entry.OFFENCE]):
        return []
    day = max(map(day_of, offences))
    latest = [line for line in offences if day_of(line) == day]
    where = ", outside this episode" * (latest[0].episode_start != file.start)
    return [
        f"Latest charge or offence{where}: {file.records.day(day)}, {listed(map(named, latest))}"
    ]


def _reasons(file: CaseFile, today: int) -> Iterator[Reason]:
    """An event that was entered lately is news, however long ago it is dated."""
    day = file.records.day
    for entry, lead in ((Entry.OFFENCE, "Charge or offence: "), (Entry.OTHER_EVENT, "")):
        for line in file.entries(entry):
            old = today - day_of(line) > RECENT_DAYS
            if not old or (line.entered is not None and today - line.entered <= RELEASE_DAYS):
                text = lead + named(line) + (f", entered on {day(line.entered)}" if old else "")
                yield Reason(Urgency[entry.name], day(day_of(line)), capitalised(text))
    for spell in file.entries(Entry.CUSTODY):
        if spell.end is not None and today - spell.end <= RELEASE_DAYS:
            yield Reason(Urgency.RELEASE, day(spell.end), "Released from custody")
    for line in file.lines("newly_deteriorated"):
        if today - line.date <= RECENT_DAYS:
            # A sharp step for the worse can leave someone still better than they began.
            what = (
                verdict_name(line) if line.direction == Direction.DETERIORATED else "sharply worse"
            )
            text = f"{what.capitalize()} on {line.scale}"
            yield Reason(Urgency.DETERIORATION, day(line.date), text)
    for line in file.lines("overdue"):
        text = f"{waiting(line).capitalize()}: overdue on {line.scale}"
        yield Reason(Urgency.OVERDUE, day(today - line.days_waiting), text)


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
            yield Said("", f"{name}{reason(line)}")


def _changes(file: CaseFile) -> Iterator[Said]:
    for name in file.records.study.dynamic_scales:
        if name in file.records.retired:
            continue
        if (now := file.line("current_scores", scale=name)) is None:
            yield Said(f"{name}: not assessed")
            continue
        latest = f"{scored(now.latest, now)} on {file.records.day(now.date)}"
        if (verdict := file.line("current_change", scale=name)) is None:
            why = "assessed once" if now.assessments == 1 else "no verdict"
            yield Said(f"{name}: {why}", f"({latest})")
            continue
        was = "usually" if verdict.compared_with == Baseline.USUAL else "first"
        yield Said(
            f"{name}: {verdict_name(verdict)}",
            f"({was} {points(verdict.baseline)}; {latest})",
            deteriorated(verdict, file.records.study.scales[name]),
        )


def _tables(members: list[Member]) -> dict[str, list[Member]]:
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


def see_first(members: list[Member]) -> list[Member]:
    """By their most pressing reason, then by risk. No stated risk is not taken for a low one."""
    due = (member for member in members if member.reasons and member.status is Status.SUPERVISED)
    return sorted(due, key=lambda member: (member.reasons[0].urgency, -(member.risk or 1)))


def content(records: Records, caseload: Caseload) -> dict[str, object]:
    """What a caseload's template is given."""
    files = (CaseFile.of(records, person_id) for person_id in caseload.people)
    members = [Member.of(file, file.episode) for file in files if file and file.episode]
    lead = next((member.lead for member in members if member.risk is not None), None)
    study, local = records.study, records.levels[lead.outcome] if lead else None
    levels = study.official.levels if study.official else local.names if local else []
    has_rule = levels and records.outcomes and Part.ACCURACY in records.run.manifest["parts"]
    return {
        "caseload": caseload,
        "members": members,
        "tables": _tables(members),
        "see_first": see_first(members),
        "days": {
            "recent": RECENT_DAYS,
            "release": RELEASE_DAYS,
            "clean": study.step_down.clean_days,
        },
        "basis": "official" if study.official else "local",
        "levels": levels,
        "step_down_level": levels[study.step_down.highest(levels)] if has_rule else None,
        "has_verdicts": records.has_verdicts,
        "outcome": lead and lead.outcome,
        "horizon": lead and span(lead.horizon_days),
        "key": local and key_to_levels(local),
        "doubts": {name: doubts(records, name) for name in records.levels},
    }
