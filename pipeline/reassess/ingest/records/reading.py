"""Reads the values in every table, and gathers every problem before stopping."""

from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import NEVER, Ints
from reassess.ingest.records.assessments import ScaleRows, read_level, read_raters, read_scale
from reassess.ingest.records.dated_rows import DatedRows, Scope, read_dated
from reassess.ingest.records.events import (
    EventRows,
    check_outcomes,
    read_events,
    read_outcome_columns,
)
from reassess.ingest.records.extract_date import extract_day
from reassess.ingest.records.filters import people_filtered_out
from reassess.ingest.records.ledger import LATER, Account, open_account
from reassess.ingest.records.opening import Problems, Tables
from reassess.ingest.records.orders import Orders, mark_other_records, read_orders, unstarted
from reassess.ingest.records.scale_sources import sources_of_scale
from reassess.ingest.records.spells import SpellRows, read_spells
from reassess.ingest.records.traits import Traits, read_traits
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.ids import Register


@dataclass(frozen=True)
class Rows:
    """Every table's rows, read but not yet placed in episodes."""

    people: Account | None
    """None where the people table is also the table of orders."""
    orders: Orders
    traits: Traits
    raters: tuple[str, ...]
    scales: dict[str, list[ScaleRows]]
    events: list[EventRows]
    custody: SpellRows | None
    periods: dict[str, SpellRows]

    @property
    def accounts(self) -> list[Account]:
        scored = [source for sources in self.scales.values() for source in sources]
        listed = [self.people, self.orders, *scored, *self.events, self.custody]
        return [*filter(None, listed), *self.periods.values()]


def read_rows(tables: Tables, register: Register, problems: Problems, needs_outcomes: bool) -> Rows:
    """A step that fails gives None, and only the steps that need it are skipped."""
    attempt, unwanted = problems.attempt, people_filtered_out(tables.people, register)
    scope = Scope(tables.study, register, unwanted, unstarted=np.zeros(0, dtype=int))
    if starts := attempt(_starts, tables, scope):
        scope = replace(scope, unstarted=unstarted(starts))
    people = None if tables.supervision is None else attempt(_people, tables.people, scope)
    assessed = [attempt(read_dated, "assessments", s, "date", scope) for s in tables.assessments]
    events = [attempt(read_events, s, scope, tables.is_shared(s)) for s in tables.events]

    def spells(name: str, sheet: Sheet) -> SpellRows | None:
        return attempt(read_spells, name, sheet, scope, tables.is_shared(sheet))

    custody = None if tables.custody is None else spells("custody", tables.custody)
    periods = {name: own for name, sheet in tables.periods.items() if (own := spells(name, sheet))}
    past = [*filter(None, [*assessed, *events, custody])]
    orders = attempt(_orders, tables, starts, past) if starts else None
    traits = starts and attempt(read_traits, tables, starts, people)
    raters, codes = read_raters(tables.assessments)
    scales = _scales(tables, assessed, codes, problems)
    if tables.study.data.event_columns:
        events.append(attempt(_outcome_columns, tables, orders, scope) if orders else None)
    read = [*filter(None, events)]
    if read and all(events):
        attempt(check_outcomes, read, tables.study, tables.event_types, needs_outcomes)
    problems.stop_if_any()
    assert orders and traits, "a step that gave nothing has raised its problem"
    return Rows(people, orders, traits, raters, scales, read, custody, periods)


def _starts(tables: Tables, scope: Scope) -> DatedRows:
    table = "people" if tables.supervision is None else "supervision"
    starts = read_dated(table, tables.orders, "start", scope)
    if tables.is_shared(tables.orders):
        mark_other_records(starts)
    return starts


def _people(sheet: Sheet, scope: Scope) -> Account:
    account = open_account("people", sheet, scope.register.look_up(sheet))
    account.mark(np.isin(account.person, scope.unstarted), LATER)
    return account


def _orders(tables: Tables, starts: DatedRows, past: list[DatedRows]) -> Orders:
    return read_orders(starts, extract_day(tables.study, tables.sheets, past))


def _scales(
    tables: Tables, assessed: list[DatedRows | None], raters: list[Ints], problems: Problems
) -> dict[str, list[ScaleRows]]:
    scales = {}
    for name in tables.study.scales:
        found = (
            problems.attempt(read_scale, source, raters[i], name, held)
            for i, held in sources_of_scale(name, tables.study, tables.assessments).items()
            if (source := assessed[i])
        )
        scales[name] = [*filter(None, found)]
    for name in tables.levels:
        scales[name] = [
            read_level(rows, rater, name)
            for rows, rater in zip(assessed, raters, strict=True)
            if rows and rows.sheet.optional(name)
        ]
    return scales


def _outcome_columns(tables: Tables, orders: Orders, scope: Scope) -> EventRows:
    """They are read beside the end of follow-up: of the row's own order, or the person's last."""
    ends = orders.end
    if tables.supervision is not None:
        last = np.full(len(scope.register) + 1, -NEVER)
        np.maximum.at(last, orders.person, orders.end)
        ends = last[scope.register.look_up(tables.people)]
    return read_outcome_columns(tables.people, scope, ends)
