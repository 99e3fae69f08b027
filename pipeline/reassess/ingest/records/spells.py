"""Spells with a start and an end: custody, and periods such as a programme or a job."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, day_key
from reassess.cohort import NOT_RECORDED
from reassess.ingest.records.dated_rows import DatedRows, Scope, as_of_day, read_dated, role_times
from reassess.ingest.records.episodes import Episodes
from reassess.ingest.records.ledger import OUTSIDE, Reason, fault, remark
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import read_categories
from reassess.ingest.values.dates import Tense
from reassess.spells import Spells
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study.sources import Period, PeriodKind

_LONGEST_OVERLAP = 180
"""Days. An order can begin while its person is still held, but seldom this long after admission."""
_RELEASE_ASSUMED = remark(
    LedgerCode.RELEASE_ASSUMED,
    "has no end, and is taken to have ended when later supervision began",
    listed=True,
)


@dataclass(eq=False, kw_only=True)
class SpellRows(DatedRows):
    end: Ints
    """NEVER for a spell that is open."""
    exit: pd.Categorical | None


def read_spells(table: str, sheet: Sheet, scope: Scope, shared: bool) -> SpellRows:
    """`shared` says that the rows also serve another table, so many hold no spell."""
    rows = read_dated(table, sheet, "start", scope)
    start, study = rows.when, scope.study
    end, _ = role_times(sheet, "end", study.data.time, Tense.END, start)
    if shared or rows.lists_everyone:
        nothing = Reason(LedgerCode.NO_SPELL, f"records no {table}", listed=False)
        rows.mark(start.blank & end.blank, nothing)
    rows.mark_faults()
    rows.mark_unreadable_ends(end)
    last = np.where(end.known, end.day, NEVER)
    backwards = "released before admission" if table == "custody" else "ends before it starts"
    rows.mark(last < start.day, fault(LedgerCode.ENDS_BEFORE_START, backwards))
    exits, ended = _exits(sheet), last <= min(as_of_day(study), NEVER - 1)
    how = [] if exits is None else [exits.codes * ended]
    rows.mark_repeats(rows.person, start.day, np.where(ended, last, NEVER), *how)
    return SpellRows(**vars(rows), end=last, exit=exits)


def _exits(sheet: Sheet) -> pd.Categorical | None:
    """A blank is a kind of its own, since those who drop out are often the ones with no entry."""
    is_programme = isinstance(sheet.source, Period) and sheet.source.kind is PeriodKind.PROGRAMME
    if not is_programme or (column := sheet.optional("exit")) is None:
        return None
    kinds = read_categories(sheet, column)
    return kinds.set_categories(sorted({*kinds.categories, NOT_RECORDED})).fillna(NOT_RECORDED)


def assume_ends(spells: SpellRows, episodes: Episodes) -> None:
    """A release or a return that was never entered would keep its person out of later episodes."""
    rows = np.flatnonzero(spells.open & (spells.end == NEVER))
    if spells.table == "custody" and len(rows) and len(rows) == spells.open.sum():
        spells.notes.append(
            "No custody spell has a release date, so nobody returns to risk. Check the export."
        )
    person, admission = spells.person[rows], spells.when.day[rows]
    starts = day_key(episodes.person, episodes.start)
    following = np.searchsorted(starts, day_key(person, admission + _LONGEST_OVERLAP), "right")
    own = np.append(episodes.person, [-1])[following] == person
    spells.end[rows[own]] = episodes.start[following[own]]
    spells.mark(rows[own], _RELEASE_ASSUMED)


def by_person(tables: Iterable[SpellRows]) -> Spells:
    """In calendar days, with a person's number in place of an episode's."""
    return Spells.union(
        Spells.merged(own.person[own.open], own.when.day[own.open], own.end[own.open])
        for own in tables
    )


def place(spells: SpellRows, episodes: Episodes, history: bool) -> Spells:
    """With `history`, spells that ended before an episode belong to it too."""
    row, episode = episodes.pair(spells)
    first, last, start = spells.when.day[row], spells.end[row], episodes.start[episode]
    inside = (first <= episodes.end[episode]) & (history | (last >= start))
    spells.mark_all_but(row[inside], OUTSIDE)
    last = np.where(last > min(as_of_day(spells.scope.study), NEVER - 1), NEVER, last - start)
    exits = None if spells.exit is None else spells.exit[row[inside]]
    return Spells.merged(episode[inside], (first - start)[inside], last[inside], exits)


def outside(spells: SpellRows, episodes: Episodes) -> Spells:
    """Those that `place` left out, each with its person's first episode."""
    rows = spells.coded(OUTSIDE.code)
    episode, last = episodes.first_of(spells.person[rows]), spells.end[rows]
    start = episodes.start[episode]
    last = np.where(last == NEVER, NEVER, last - start)
    return Spells.merged(episode, spells.when.day[rows] - start, last)
