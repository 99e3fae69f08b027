"""Writes the study file, marking what the files could not settle."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reassess.ingest.drafting import words
from reassess.ingest.drafting.assessments import Assessments
from reassess.ingest.drafting.layout import Layout, lay_out
from reassess.ingest.drafting.scale_lines import name_scales, scale_lines, static_scales
from reassess.ingest.drafting.spells import is_open_ended
from reassess.ingest.drafting.survey import survey
from reassess.ingest.drafting.tables import CHECK, Table, checked
from reassess.ingest.drafting.words import quoted
from reassess_schema.study.sources import LEVELS

_LARGEST_DAY_NUMBER = 20_000


def draft_study(paths: Sequence[Path], folder: Path) -> str:
    files = survey(paths, folder)
    layout = lay_out(files)
    scales = name_scales([scale for own in layout.assessments for scale in own.scales])
    static = static_scales(scales)
    if len(layout.assessments) > 1:
        for own in layout.assessments:
            here = [n for n, all_ in scales.items() if {*all_} & {*own.scales}]
            own.table.set("scales", here)
    lines = [
        "# A draft. Settle each line marked CHECK, then run `reassess check` on this file.",
        "",
        'title = "Reassessment study"',
    ]
    for found, reason in layout.unused.items():
        source = found.sheet.source
        lines.append(
            f"{CHECK} {quoted(found.form or source.sheet or source.path)} is not used: {reason}."
        )
    read = [line for own in layout.assessments for line in own.table.settings]
    for source in (found.answers.item.sheet.source for found in files if found.answers):
        if f"answers.path = {quoted(source.path)}" not in read:
            name = quoted(source.sheet or source.path)
            lines.append(f"{CHECK} {name} is not used: its answers add up to no scale's total.")
    official = [*_official_lines(layout)]
    lines += ["", "[data]", *_time_lines(layout), *_source_lines(layout)]
    for name, guesses in scales.items():
        lines += scale_lines(name, guesses, name in static)
    if not scales:
        heading = checked("[scales.score]", "no file seems to have both a date and a score")
        lines += ["", heading, '# column = ""', "# min =", "# max ="]
    lines += [*official, *_outcome_lines(layout), *_analysis_lines(layout, static)]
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
    if layout.merged_ids:
        yield from layout.merged_ids.lines("[data.merged_ids]")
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
        yield from ("", heading, f"date = {quoted(date.name)}")
        if flag:
            yield f"flag = {quoted(flag.name)}"


def _one_or_several(name: str, tables: list[Table]) -> Iterator[str]:
    for table in tables:
        yield from table.lines(f"[[data.{name}]]" if len(tables) > 1 else f"[data.{name}]")


def _official_lines(layout: Layout) -> Iterator[str]:
    """A study has one set of levels. Those of another tool, under other headers, are left out."""

    def headers(own: Assessments) -> list[str]:
        return [f.name for role in LEVELS for f in own.table.roles.get(role, [])]

    if not (graded := [own for own in layout.assessments if own.levels]):
        return
    main = max(graded, key=lambda own: (len(headers(own)), len(own.table.found.sheet)))
    for own in graded:
        if headers(own) != headers(main) or not {*own.levels} <= {*main.levels}:
            own.table.roles = {k: v for k, v in own.table.roles.items() if k not in LEVELS}
    question = f"are these the agency's levels in {quoted(headers(main))}, lowest first?"
    yield from ("", "[official]", checked(f"levels = {quoted(main.levels)}", question))


def _outcome_lines(layout: Layout) -> Iterator[str]:
    types = layout.types
    if not layout.event_tables and not layout.event_columns:
        return
    yield from ("", "[outcomes]")
    if types.offences and not types.unlisted:
        question = "keep only the types that count as reoffending"
        yield checked(f"any = {quoted(types.offences)}", question)
    else:
        yield checked("any = []", "list the types that count as reoffending")
    if types.others:
        yield f"# Not counted as reoffending: {quoted(types.others)}"


def _analysis_lines(layout: Layout, static: list[str]) -> Iterator[str]:
    people = layout.people
    yield from ("", "[analysis]")
    if layout.types.competing:
        question = "events after which nobody can reoffend"
        yield checked(f"competing = {quoted(layout.types.competing)}", question)
    if covariates := [*static, *(["age"] if "birth_date" in people.roles else [])]:
        yield checked(f"covariates = {quoted(covariates)}", "every model adjusts for these")
    else:
        yield "# covariates = []  # to adjust for, such as a static score"
    yield "# groups = []  # to check accuracy by"
    yield "# shareable = []  # columns whose categories the shareable report may name"
    if others := [column.name for column in people.found.others]:
        yield f"# The people table's other columns: {quoted(others[:30])}"
