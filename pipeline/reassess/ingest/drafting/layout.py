"""Decides which table each file is."""

from dataclasses import dataclass, field

from reassess.ingest.drafting import events, words
from reassess.ingest.drafting.assessments import Assessments, find_assessments
from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.merges import find_merges
from reassess.ingest.drafting.questions import UNKNOWN
from reassess.ingest.drafting.spells import (
    CUSTODY,
    SUPERVISION,
    Span,
    add_exit,
    bounds,
    find_span,
    kind_of_spell,
    kinds_of_rows,
)
from reassess.ingest.drafting.survey import Found, first
from reassess.ingest.drafting.tables import Table
from reassess_schema.study.sources import PeriodKind


@dataclass
class Layout:
    people: Table
    supervision: Table | None
    assessments: list[Assessments]
    merged_ids: Table | None
    event_tables: list[Table] = field(default_factory=list)
    event_columns: dict[str, tuple[Field, Field | None]] = field(default_factory=dict)
    types: events.Types = field(default_factory=events.Types)
    custody: Table | None = None
    periods: dict[str, Table] = field(default_factory=dict)
    unused: dict[Found, str] = field(default_factory=dict)
    """Why each file that is left out is."""

    @property
    def orders(self) -> Table:
        """The table that says when supervision starts and ends."""
        return self.supervision or self.people

    @property
    def tables(self) -> list[Table]:
        optional = [table for table in (self.supervision, self.custody) if table]
        scored = [own.table for own in self.assessments]
        return [self.people, *scored, *self.event_tables, *optional, *self.periods.values()]


def lay_out(files: list[Found]) -> Layout:
    merges = next(filter(None, (find_merges(found, files) for found in files)), None)
    if merges and len(merges.found.sheet) < max(len(found.people) for found in files) / 2:
        files = [found for found in files if found is not merges.found]
    joined = [f for f in files if _joins(f, files)] or files
    spans = {found: find_span(found) for found in joined}
    scored = {f: own for f in joined if (own := find_assessments(f, spans[f]))}
    assessed = frozenset[str]().union(*(found.people for found in scored or joined))
    spells = {
        found: kind_of_spell(found, assessed)
        for found, span in spans.items()
        if span and _is_spell(found, span, found in scored)
    }
    supervised = [found for found, kind in spells.items() if kind == SUPERVISION]
    orders = max(supervised, key=lambda f: _as_orders(f, spans[f], f in scored), default=None)
    listing = [
        f for f in joined if f not in scored and f is not orders and _lists_people(f, assessed)
    ]
    listing = [f for f in listing if spells.get(f, SUPERVISION) == SUPERVISION]
    people = max(listing, key=lambda f: (bool(f.birth), len(f.fields)), default=orders or joined[0])
    layout = Layout(Table(people, {}), None, list(scored.values()), merges)
    if orders and orders is not people:
        layout.supervision = Table(orders, {})
    _describe_people(layout, spans[layout.orders.found])
    for found in files:
        if found not in joined:
            layout.unused[found] = "no column of it holds the other files' person ids"
        elif found not in (people, orders, *scored):
            _place(layout, found, spans[found], spells.get(found))
        elif found is orders and (span := spans[found]) and found not in scored:
            _place_spells(layout, found, span, SUPERVISION, is_orders=True)
    _add_events_of_people(layout)
    if endings := events.ending_table(layout.orders, layout.types):
        layout.event_tables.append(endings)
    layout.orders.leave_out()
    return layout


def _joins(found: Found, files: list[Found]) -> bool:
    """A file of ids that match no other's is kept if it has times, for `check` to explain."""
    shared = any(found.people & other.people for other in files if other is not found)
    return shared or bool(found.times)


def _is_spell(found: Found, span: Span, scored: bool) -> bool:
    """Events have dates in order too, and a booking date does not make arrests a spell."""
    if not span.named:
        return not (scored or events.holds_events(found))
    if span.end and not span.end.says(f"{words.END}|{words.RELEASE}") and not scored:
        return not events.holds_events(found)
    return bool(span.end) or scored or not words.says(found.name, words.REOFFENDING)


def _as_orders(found: Found, span: Span | None, scored: bool) -> tuple[int, ...]:
    ended, history = bool(span and span.end), kinds_of_rows(found, SUPERVISION)
    return ended, not scored, not history, found.named(words.SUPERVISION), len(found.sheet)


def _lists_people(found: Found, assessed: frozenset[str]) -> bool:
    covers = len(found.people & assessed) > 0.8 * len(assessed)
    dated = [f for f in found.times if f.share_dated > 0.9]
    return found.one_row_each and covers and (bool(found.birth) or not dated)


def _describe_people(layout: Layout, span: Span | None) -> None:
    orders, found = layout.orders, layout.orders.found
    orders.roles["start"] = [span.start] if span else []
    orders.checks["start"] = "does time at risk in the community begin on this day?"
    if span and span.end:
        orders.roles["end"] = [span.end]
        if len(bounds(found)) > 2:
            orders.checks["end"] = "is this the day supervision really ended?"
    elif len(bounds(found)) > 1:
        orders.roles["end"] = []
    if layout.supervision:
        orders.offer("officer", first(found.others, words.OFFICER))
        orders.offer("office", first(found.others, words.OFFICE))
    layout.people.offer("birth_date", layout.people.found.birth)
    holder = layout.people if layout.people.found.extract else orders
    holder.offer("extract_date", holder.found.extract)


def _place(layout: Layout, found: Found, span: Span | None, spell: str | None) -> None:
    """Adds a file that is not people, orders or assessments."""
    if not found.times:
        layout.unused[found] = "it has no dates, and is not the table of people"
    elif span and spell:
        _place_spells(layout, found, span, spell)
    elif events.holds_events(found):
        layout.event_tables.append(events.event_table(found, layout.types))
    else:
        table = Table(found, {"date": [found.times[0]], "type": []})
        table.doubt = "if these are events, uncomment this. If not, delete this table"
        layout.event_tables.append(table)


def _place_spells(
    layout: Layout, found: Found, span: Span, kind: str, is_orders: bool = False
) -> None:
    """Adds a table for each kind of spell in the file."""
    question = kinds_of_rows(found, kind)
    kinds = [*dict.fromkeys(question.meaning.values())] if question else [kind]
    if question or is_orders:
        kinds = [own for own in kinds if own != SUPERVISION]
    for at, own in enumerate(kinds):
        table = Table(found, {"start": [span.start], "end": [span.end] if span.end else []})
        if question:
            table.choose("keep", question, own, ask=not at)
        elif own in (CUSTODY, PeriodKind.ABSCONDED, PeriodKind.UNOBSERVED):
            table.checks["start"] = f"are these spells all of one kind, {own}?"
        table.leave_out()
        if own == CUSTODY and layout.custody is None:
            layout.custody = table
            continue
        if own in (CUSTODY, SUPERVISION, UNKNOWN):
            table.doubt = (
                "uncomment this if these spells are neither custody nor supervision, and give "
                "their kind. Custody and supervision must each be one file"
            )
        table.set("kind", PeriodKind.OTHER if table.doubt else own)
        if own == PeriodKind.PROGRAMME:
            add_exit(table)
        names = [] if question else [found.name, *(column.name for column in found.others)]
        named = (n for n in names if words.says(n, f"{words.PROGRAMME}|{words.CIRCUMSTANCE}"))
        name = next(named, found.name if table.doubt else own)
        layout.periods[words.unused_key(name, layout.periods)] = table


def _add_events_of_people(layout: Layout) -> None:
    """Events held beside the person: deaths, and reoffences too if no file lists them."""
    holders = [table.found for table in (layout.people, layout.supervision) if table]
    listed = bool(layout.event_tables)
    if not layout.types.offences and not layout.types.unlisted:
        columns = events.outcome_columns(layout.people.found)
        for kind, (date, flag) in columns.items():
            if not (listed and date.says(words.DEATH)):
                layout.event_columns[kind] = date, flag
                layout.types.add(kind)
    deaths = (events.death_table(found, layout.types) for found in holders)
    if listed and (table := next(filter(None, deaths), None)):
        layout.event_tables.append(table)
