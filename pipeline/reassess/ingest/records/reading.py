"""Reads the values in every table, and gathers every problem before stopping."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from reassess.arrays import NEVER, Ints, Mask
from reassess.ingest.records.assessments import ScaleRows, read_level, read_raters, read_scale
from reassess.ingest.records.dated_rows import Records
from reassess.ingest.records.events import EventRows, check_outcomes, read_events
from reassess.ingest.records.extract_date import extract_day
from reassess.ingest.records.filters import people_filtered_out
from reassess.ingest.records.ledger import LATER, Account
from reassess.ingest.records.merged_ids import read_register
from reassess.ingest.records.opening import Problems, Tables
from reassess.ingest.records.orders import Orders, in_sparse_file, read_orders, unstarted
from reassess.ingest.records.scale_sources import sources_of_scale
from reassess.ingest.records.shapes import event_rows
from reassess.ingest.records.spells import SpellRows, read_spells
from reassess.ingest.records.traits import Traits, read_traits
from reassess.ingest.sources.sheet import Sheet

T = TypeVar("T")


@dataclass(frozen=True)
class Rows:
    """Every table's rows, read but not yet placed in episodes."""

    people: Account | None
    """None where the people table is also the table of orders."""
    unwanted: Mask
    """For each person, whether the people table's `keep` or `drop` leaves them out."""
    orders: Orders
    traits: Traits
    extract_day: int | None
    raters: tuple[str, ...]
    scales: dict[str, list[ScaleRows]]
    events: list[EventRows]
    custody: SpellRows | None
    periods: dict[str, SpellRows]

    @property
    def accounts(self) -> list[Account]:
        scored = [source for sources in self.scales.values() for source in sources]
        spells = [*filter(None, [self.custody]), *self.periods.values()]
        others = (
            [t.account for t in scored]
            + [t.account for t in self.events]
            + [t.account for t in spells]
        )
        return [*filter(None, [self.people]), self.orders.account, *others]


class Reader:
    """A step that fails gives None, and only the steps that need it are skipped."""

    def __init__(self, tables: Tables) -> None:
        self.tables, self.study, self.problems = tables, tables.study, Problems()
        self.register, self.merges = read_register(
            tables.people, tables.merged_ids, self.study.data
        )
        self.unwanted = people_filtered_out(tables.people, self.register)
        self.unstarted: Mask | None = None
        self.starts = self._records(tables.orders, "start")
        if self.starts and tables.is_shared(tables.orders):
            self.starts = in_sparse_file(self.starts)
        self.unstarted = unstarted(self.starts) if self.starts else None

    def _try(self, step: Callable[..., T], *arguments: object) -> T | None:
        with self.problems.gathered():
            return step(*arguments)
        return None

    def _records(self, sheet: Sheet, role: str) -> Records | None:
        return self._try(
            Records.of, sheet, role, self.register, self.study, self.unwanted, self.unstarted
        )

    def read(self) -> Rows:
        tables, study = self.tables, self.study
        assessed = [self._records(sheet, "date") for sheet in tables.assessments]
        dated = [records for sheet in tables.events if (records := self._records(sheet, "date"))]
        held = None if tables.custody is None else self._records(tables.custody, "start")
        past = list(filter(None, [*assessed, *dated, held]))
        orders, last_day = self._try(self._orders, past) or (None, None)
        people = None if tables.supervision is None else self._people()
        traits = self.starts and self._try(read_traits, tables, study, self.starts, people)
        raters, codes = read_raters(tables.assessments)
        scales = {name: self._scale(name, assessed, codes) for name in study.scales}
        for name in tables.levels:
            scales[name] = [
                read_level(records, rater, name, study)
                for records, rater in zip(assessed, codes, strict=True)
                if records and records.sheet.optional(name)
            ]
        events = self._try(self._events, dated, orders) or []
        custody = self._spells(held, "custody")
        periods = {
            name: spells
            for name, sheet in tables.periods.items()
            if (spells := self._spells(self._records(sheet, "start"), name))
        }
        self.problems.stop_if_any()
        assert orders and traits, "a step that gave nothing has raised its problem"
        return Rows(
            people,
            self.unwanted,
            orders,
            traits,
            last_day,
            raters,
            scales,
            events,
            custody,
            periods,
        )

    def _people(self) -> Account:
        person = self.register.look_up(self.tables.people)
        account = Account("people", self.tables.people, person)
        if self.unstarted is not None:
            account.mark(np.append(self.unstarted, False)[person], LATER)
        return account

    def _orders(self, past: list[Records]) -> tuple[Orders, int | None] | None:
        if self.starts is None:
            return None
        last_day = extract_day(self.study, self.tables.sheets, past)
        table = "people" if self.tables.supervision is None else "supervision"
        return read_orders(self.starts, table, self.study, last_day), last_day

    def _scale(
        self, name: str, assessed: list[Records | None], raters: list[Ints]
    ) -> list[ScaleRows]:
        sources = sources_of_scale(name, self.study, self.tables.assessments)
        found = (
            self._try(read_scale, assessed[i], raters[i], name, held, self.study)
            for i, held in sources.items()
            if assessed[i]
        )
        return list(filter(None, found))

    def _events(self, dated: list[Records], orders: Orders | None) -> list[EventRows]:
        study, tables = self.study, self.tables
        read = partial(self._try, read_events)
        found = [read(records, study, tables.is_shared(records.sheet)) for records in dated]
        if columns := study.data.event_columns:
            records = self._records(event_rows(tables.people, columns), "date")
            found += [read(records, study, True, self._ends(records, orders))] if records else []
        events = [source for source in found if isinstance(source, EventRows)]
        if events and len(events) == len(tables.events) + bool(columns):
            check_outcomes(events, study, tables.event_types, tables.needs_outcomes)
        return events

    def _ends(self, records: Records, orders: Orders | None) -> Ints:
        """The end of follow-up for each row of the people table's outcome columns."""
        if orders and self.tables.supervision is None:
            return np.resize(orders.end, len(records.person))
        last = np.full(len(self.register) + 1, -NEVER)
        if orders:
            np.maximum.at(last, orders.person, orders.end)
        return last[records.person]

    def _spells(self, records: Records | None, table: str) -> SpellRows | None:
        if records is None:
            return None
        return self._try(
            read_spells, records, table, self.study, self.tables.is_shared(records.sheet)
        )
