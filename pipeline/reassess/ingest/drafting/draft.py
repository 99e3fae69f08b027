"""Writes the study file, marking what the files could not settle."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reassess.ingest.drafting import words
from reassess.ingest.drafting.layout import Layout, lay_out
from reassess.ingest.drafting.scale_lines import name_scales, scale_lines, static_scales
from reassess.ingest.drafting.spells import is_open_ended
from reassess.ingest.drafting.survey import survey
from reassess.ingest.drafting.tables import CHECK, Table, checked, text

_LARGEST_DAY_NUMBER = 20_000


def draft_study(paths: Sequence[Path], folder: Path) -> str:
    layout = lay_out(survey(paths, folder))
    scales = name_scales([scale for own in layout.assessments for scale in own.scales])
    static = static_scales(scales)
    if len(layout.assessments) > 1:
        for own in layout.assessments:
            here = [
                n for n, all_ in scales.items() if any(g.found is own.table.found for g in all_)
            ]
            own.table.set("scales", here)
    lines = [
        "# A draft. Settle each line marked CHECK, then run `reassess check` on this file.",
        "",
        'title = "Reassessment study"',
    ]
    for found, reason in layout.unused.items():
        source = found.sheet.source
        lines.append(f"{CHECK} {text(source.sheet or source.path)} is not used: {reason}.")
    lines += ["", "[data]", *_time_lines(layout), *_source_lines(layout)]
    for name, guesses in scales.items():
        lines += scale_lines(name, guesses, name in static)
    if not scales:
        heading = checked("[scales.score]", "no file seems to have both a date and a score")
        lines += ["", heading, '# column = ""', "# min =", "# max ="]
    lines += [*_outcome_lines(layout), *_analysis_lines(layout, static)]
    return "\n".join(lines) + "\n"


def _time_lines(layout: Layout) -> Iterator[str]:
    times = [
        column
        for table in layout.tables
        for role in ("start", "end", "date", "recorded", "birth_date")
        for column in table.roles.get(role, [])
    ]
    numbered = [column for column in times if column.numbers is not None]
    if layout.people.found.day_numbers and numbered:
        if any(c.says(words.LONGER_UNIT) or c.middle_day > _LARGEST_DAY_NUMBER for c in numbered):
            yield f"{CHECK} the times seem to be neither dates nor days. Export them as dates."
        else:
            yield checked('time = "days"', "the times look like day numbers, not dates")
    if any(column.reads_both_ways for column in times):
        yield f'{CHECK} some dates read both ways. Uncomment this, with "dmy" (day first) or "mdy".'
        yield '# date_order = ""'
    starts, ends = layout.orders.roles["start"], layout.orders.roles.get("end")
    from_column = any("extract_date" in table.roles for table in layout.tables)
    if not from_column and (not (starts and ends) or is_open_ended(starts[0], ends[0])):
        question = "open orders are followed to the latest record; or give the extract's date"
        yield checked('extract_date = "latest"', question)


def _source_lines(layout: Layout) -> Iterator[str]:
    yield from layout.people.lines("[data.people]")
    if layout.supervision:
        yield from layout.supervision.lines("[data.supervision]")
    scored = [own.table for own in layout.assessments]
    yield from _one_or_several("assessments", scored or [Table(layout.people.found, {"date": []})])
    yield from _one_or_several("events", layout.event_tables)
    if layout.custody:
        yield from layout.custody.lines("[data.custody]")
    for name, table in layout.periods.items():
        yield from table.lines(f"[data.periods.{name}]")
    for kind, (date, flag) in layout.event_columns.items():
        heading = checked(f"[data.event_columns.{kind}]", "is this an event after the start?")
        yield from ("", heading, f"date = {text(date.name)}")
        if flag:
            yield f"flag = {text(flag.name)}"


def _one_or_several(name: str, tables: list[Table]) -> Iterator[str]:
    for table in tables:
        yield from table.lines(f"[[data.{name}]]" if len(tables) > 1 else f"[data.{name}]")


def _outcome_lines(layout: Layout) -> Iterator[str]:
    types = layout.types
    if not layout.event_tables and not layout.event_columns:
        return
    yield from ("", "[outcomes]")
    if types.offences and not types.unlisted:
        question = "keep only the types that count as reoffending"
        yield checked(f"any = {text(types.offences)}", question)
    else:
        yield checked("any = []", "list the types that count as reoffending")
    if types.others:
        yield f"# Not counted as reoffending: {text(types.others)}"


def _analysis_lines(layout: Layout, static: list[str]) -> Iterator[str]:
    people = layout.people
    yield from ("", "[analysis]")
    if layout.types.deaths:
        question = "events after which nobody can reoffend"
        yield checked(f"competing = {text(layout.types.deaths)}", question)
    if covariates := [*static, *(["age"] if "birth_date" in people.roles else [])]:
        yield checked(f"covariates = {text(covariates)}", "every model adjusts for these")
    else:
        yield "# covariates = []  # to adjust for, such as a static score"
    yield "# groups = []  # to check accuracy by"
    yield "# shareable = []  # columns whose categories the shareable report may name"
    if others := [column.name for column in people.found.others]:
        yield f"# The people table's other columns: {text(others[:30])}"
