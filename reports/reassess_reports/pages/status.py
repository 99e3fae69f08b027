"""Where a person stands, and what has happened to them, in words."""

from collections.abc import Iterator

from reassess.cohort import NOT_RECORDED
from reassess_reports.pages.records import AWAY, CaseFile, Line, label_of
from reassess_reports.pages.scores import Said
from reassess_reports.wording import capitalised, listed
from reassess_schema.outputs.change.case_files import Entry, Status

OFFENCES = "Charges or offences"
"""An event that an outcome lists may be a charge that was dropped, so no page says "reoffended"."""
_NO_STATUS = (
    "This run was made by an earlier release, and holds no status, offences or custody. Run the "
    "study again to see them."
)


def headline(file: CaseFile) -> str:
    if file.episode is None:
        return "Status not known."
    record = sorted({named(line) for line in file.entries(Entry.OFFENCE)})
    said = f" {OFFENCES} in this episode: {listed(record)}." * bool(record)
    return f"{whereabouts(file, file.episode)}.{said}"


def whereabouts(file: CaseFile, episode: Line) -> str:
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


def named(event: Line) -> str:
    return f"{event.name} ({event.disposition})" if event.disposition else str(event.name)


def day_of(line: Line) -> int:
    """As the records give it. An older run has only the day that the analysis used."""
    return int(line.start if line.dated is None else line.dated)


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
        yield OFFENCES, _dated(file, offences)
    elif file.records.study.outcomes and not episode.faulty_record:
        yield OFFENCES, "None on record in this episode"
    for label, entry in (("Other events", Entry.OTHER_EVENT), ("Custody", Entry.CUSTODY)):
        if lines := file.entries(entry):
            yield label, _dated(file, lines)
    for name in file.records.study.data.periods:
        if spells := [line for line in file.entries(Entry.PERIOD) if line.name == name]:
            yield label_of(name), _dated(file, spells)
    if earlier := file.records.lines("episodes", file.person_id)[:-1]:
        yield "Earlier episodes", "; ".join(_dates(file, line)[1] for line in earlier)


def beyond_the_episode(file: CaseFile) -> Iterator[tuple[str, str]]:
    """The rest of their events and custody, under a label for where each falls."""
    first = min(
        (own.episode_start for own in file.records.lines("episodes", file.person_id)),
        default=file.start,
    )
    # A spell of custody can run from one episode into the next, and is then in both.
    shown = {line.start for line in file.entries(Entry.CUSTODY)}
    places: dict[str, list[Line]] = {}
    for line in sorted(file.records.lines("timeline", file.person_id), key=day_of):
        repeated = line.entry == Entry.CUSTODY and line.start in shown
        if line.episode_start == file.start or line.entry == Entry.PERIOD or repeated:
            continue
        if line.episode_start is not None:
            place = "In earlier episodes"
        elif first <= line.start <= file.start:
            place = "Between orders"
        else:
            place = "Before the first order" if line.start < first else "After the last order"
        places.setdefault(place, []).append(line)
    return ((place, _dated(file, lines, custody="custody ")) for place, lines in places.items())


def _dates(file: CaseFile, episode: Line) -> tuple[str, str]:
    day, start = file.records.day, episode.episode_start
    if episode.status == Status.UNKNOWN:
        return "Follow-up", f"From {day(start)} to {day(episode.followed_to)}"
    if episode.supervised_to is None:
        return "Supervision", f"{'Since' if file.on_caseload else 'From'} {day(start)}"
    return "Supervision", f"From {day(start)} to {day(episode.supervised_to)}"


def _dated(file: CaseFile, lines: list[Line], custody: str = "") -> str:
    """Every one of these events and spells, however many there are."""
    day = file.records.day

    def said(line: Line) -> str:
        if line.entry not in (Entry.CUSTODY, Entry.PERIOD):
            return f"{day(day_of(line))}, {named(line)}"
        kind, ending = (custody, "release") if line.entry == Entry.CUSTODY else ("", "end")
        if line.end is None:
            return f"{kind}from {day(line.start)}, with no {ending} on record"
        how = f" ({line.disposition})" * bool(line.disposition)
        return f"{kind}{day(line.start)} to {day(line.end)}{how}"

    return capitalised("; ".join(dict.fromkeys(map(said, lines))))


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
    if not file.records.has_whole_record:
        yield (
            "This run kept nothing from outside supervision, and shows an event dated in remand on "
            "the day of admission. Run the study again for the whole record."
        )
    if any(
        source.keep or source.drop for table, source in study.data.sources() if table == "events"
    ):
        yield "The study's settings leave out some rows of events, and those are not shown."
    if episode.offences_from is not None:
        yield f"Offences before {day(episode.offences_from)} may be missing from the records."
    if file.spells_away(Status.AT_LARGE) or file.spells_away(Status.ELSEWHERE):
        yield "Time at large or supervised elsewhere does not count as offence-free."
    if file.entries(Entry.OFFENCE):
        yield (
            "A charge is not a conviction. The study counts each one in this episode as an "
            "offence, in the local risk too, whatever became of it."
        )
