"""Where a person stands, and what has happened to them, in words."""

from collections.abc import Iterator
from itertools import groupby

from reassess.cohort import NOT_RECORDED
from reassess.ingest.records.event_timing import REMAND_DAYS
from reassess_reports.pages.records import AWAY, CaseFile, Line, label_of
from reassess_reports.pages.scores import Said
from reassess_reports.wording import capitalised, listed
from reassess_schema.outputs.change.case_files import Entry, Status

_MOST_DATES = 8
_NO_STATUS = (
    "This run was made by an earlier release, and holds no status, offences or custody. Run the "
    "study again to see them."
)


def headline(file: CaseFile) -> str:
    if file.episode is None:
        return "Status not known."
    offences = len({line.start for line in file.entries(Entry.OFFENCE)})
    return f"{_status(file, file.episode)}." + (f" Reoffended {_times(offences)}." * bool(offences))


def _status(file: CaseFile, episode: Line) -> str:
    day = file.records.day
    match status := Status(episode.status):
        case Status.SUPERVISED:
            return "Under supervision"
        case Status.IN_CUSTODY | Status.AT_LARGE | Status.ELSEWHERE:
            return f"{capitalised(status)} since {day(file.spells_away(status)[-1].start)}"
        case Status.DISCHARGED if away := _away_on(file, episode.supervised_to):
            return f"Supervision ended on {day(episode.supervised_to)}, {away}"
        case Status.DISCHARGED:
            return f"Discharged on {day(episode.supervised_to)}"
        case Status.COMPETING_EVENT:
            event = file.entries(Entry.COMPETING_EVENT)[0]
            return f"No longer supervised: {event.name} on {day(event.start)}"
        case Status.UNKNOWN:
            return f"Followed to {day(episode.followed_to)}"


def _away_on(file: CaseFile, day: int) -> Status | None:
    def holds(spell: Line) -> bool:
        return bool(spell.start <= day and (spell.end is None or day < spell.end))

    return next((status for status in AWAY if any(map(holds, file.spells_away(status)))), None)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def official_level(file: CaseFile) -> Said | None:
    """None where the study has no official levels."""
    if (episode := file.episode) is None or not (official := file.records.study.official):
        return None
    if (level := episode.official_level) is None:
        return Said("No official level", "is on record in this episode.")
    detail = f"Set on {file.records.day(episode.official_level_date)}"
    if was := episode.overridden_from:
        up = official.levels.index(level) > official.levels.index(was)
        detail += f", by an override {'up' if up else 'down'} from {was}"
    return Said(
        f"{'Official' if file.on_caseload else 'Last official'} level {level}.", f"{detail}."
    )


def facts(file: CaseFile) -> Iterator[tuple[str, str]]:
    """Each has a label and its text."""
    if (episode := file.episode) is None:
        yield "Episode", f"From {file.records.day(file.start)}"
        return
    yield _dates(file, episode)
    for label, name in (("Officer", episode.officer), ("Office", episode.office)):
        if name not in (None, NOT_RECORDED):
            yield label if file.on_caseload else f"Last {label.lower()}", name
    if late := file.lines("overdue"):
        yield "Overdue on", listed(line.scale for line in late)
    if offences := file.entries(Entry.OFFENCE):
        yield "Offences", _events(file, offences)
    elif file.records.study.outcomes and not episode.faulty_record:
        yield "Offences", "None on record in this episode"
    if others := file.entries(Entry.OTHER_EVENT):
        yield "Other events", _events(file, others)
    if held := file.entries(Entry.CUSTODY):
        yield "Custody", _spells(file, held, "release")
    for name in file.records.study.data.periods:
        if spells := [line for line in file.entries(Entry.PERIOD) if line.name == name]:
            yield label_of(name), _spells(file, spells, "end")
    if earlier := file.records.lines("episodes", file.person_id)[:-1]:
        yield "Earlier episodes", _latest_few([_earlier(file, line) for line in earlier])


def _dates(file: CaseFile, episode: Line) -> tuple[str, str]:
    day = file.records.day
    if episode.status == Status.UNKNOWN:
        return "Follow-up", f"From {day(file.start)} to {day(episode.followed_to)}"
    if episode.supervised_to is None:
        return "Supervision", f"{'Since' if file.on_caseload else 'From'} {day(file.start)}"
    return "Supervision", f"From {day(file.start)} to {day(episode.supervised_to)}"


def _events(file: CaseFile, events: list[Line]) -> str:
    def named(line: Line) -> str:
        return f"{line.name}: {line.disposition}" if line.disposition else str(line.name)

    days = groupby(events, lambda line: line.start)
    return _latest_few(
        [f"{file.records.day(day)} ({listed(map(named, same))})" for day, same in days]
    )


def _spells(file: CaseFile, spells: list[Line], ending: str) -> str:
    day = file.records.day
    return _latest_few([
        f"from {day(spell.start)}, with no {ending} on record"
        if spell.end is None
        else f"{day(spell.start)} to {day(spell.end)}"
        + f" ({spell.disposition})" * bool(spell.disposition)
        for spell in spells
    ])  # fmt: skip


def _earlier(file: CaseFile, episode: Line) -> str:
    day, end = file.records.day, episode.supervised_to
    offences = {
        line.start
        for line in file.records.lines("timeline", file.person_id)
        if line.episode_start == episode.episode_start and line.entry == Entry.OFFENCE
    }
    dates = f"{day(episode.episode_start)} to {day(episode.followed_to if end is None else end)}"
    return dates + f" (reoffended {_times(len(offences))})" * bool(offences)


def _latest_few(parts: list[str]) -> str:
    more = [f"{len(parts) - _MOST_DATES} earlier, then"] * (len(parts) > _MOST_DATES)
    return capitalised(" ".join([*more, "; ".join(parts[-_MOST_DATES:])]))


def cautions(file: CaseFile) -> Iterator[str]:
    """What the facts leave out, or might be misread as saying."""
    if (episode := file.episode) is None:
        yield _NO_STATUS
        return
    study, day = file.records.study, file.records.day
    if episode.faulty_record:
        yield (
            "An event or custody record of this person could not be read, so something may be "
            "missing here. restricted/set_aside.csv lists the faulty rows."
        )
    if episode.status == Status.UNKNOWN:
        yield "The records do not say who is still under supervision."
    if episode.status == Status.DISCHARGED and episode.followed_to < episode.made_on:
        yield f"Nothing that happened after {day(episode.followed_to)} is on this page."
    if episode.offences_from is not None:
        yield f"Offences before {day(episode.offences_from)} may be missing from the records."
    if file.spells_away(Status.AT_LARGE) or file.spells_away(Status.ELSEWHERE):
        yield "Time at large or supervised elsewhere does not count as offence-free."
    if file.entries(Entry.OFFENCE):
        yield "An offence is any event that this study counts as one. It may not be a conviction."
    admissions = {spell.start for spell in file.entries(Entry.CUSTODY)}
    remand = REMAND_DAYS if study.data.remand_days is None else study.data.remand_days
    events = (*file.entries(Entry.OFFENCE), *file.entries(Entry.OTHER_EVENT))
    if remand and any(event.start in admissions for event in events):
        yield f"An event dated up to {remand} days into custody is shown on the day of admission."
