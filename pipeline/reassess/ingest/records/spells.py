"""Spells with a start and an end: custody, and periods such as a programme or a job."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, day_key
from reassess.cohort import NOT_RECORDED
from reassess.ingest.records.dated_rows import Records, as_of_day, role_times, unreadable_end
from reassess.ingest.records.episodes import Episodes
from reassess.ingest.records.ledger import OUTSIDE, Account, Reason, fault, remark
from reassess.ingest.values.categories import read_categories
from reassess.ingest.values.dates import Tense
from reassess.spells import Spells
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study import Study
from reassess_schema.study.sources import Period, PeriodKind

_LONGEST_OVERLAP = 180
"""Days. An order can begin while its person is still held, but seldom this long after admission."""
_RELEASE_ASSUMED = remark(
    LedgerCode.RELEASE_ASSUMED,
    "has no end, and is taken to have ended when later supervision began",
    listed=True,
)


@dataclass(frozen=True)
class SpellRows:
    records: Records
    account: Account
    end: Ints
    """NEVER for a spell that is open."""
    assumed: Ints
    """The rows whose end was not recorded, but follows from the orders."""
    exit: pd.Categorical | None


def read_spells(records: Records, table: str, study: Study, shared: bool) -> SpellRows:
    """`shared` says that the rows also serve another table, so many hold no spell."""
    sheet, start, account = records.sheet, records.when, records.account(table)
    end, _ = role_times(sheet, "end", study.data.time, Tense.END, start)
    if shared or records.lists_everyone:
        nothing = Reason(LedgerCode.NO_SPELL, f"records no {table}", listed=False)
        account.mark(start.blank & end.blank, nothing)
    records.mark_faults(account)
    account.mark(end.unreadable, unreadable_end(sheet))
    last = np.where(end.known, end.day, NEVER)
    backwards = "released before admission" if table == "custody" else "ends before it starts"
    account.mark(last < start.day, fault(LedgerCode.ENDS_BEFORE_START, backwards))
    exits, ended = _exits(records), last <= min(as_of_day(study), NEVER - 1)
    how = [] if exits is None else [exits.codes * ended]
    account.mark_repeats(records.person, start.day, np.where(ended, last, NEVER), *how)
    return SpellRows(records, account, last, np.zeros(0, dtype=int), exits)


def _exits(records: Records) -> pd.Categorical | None:
    """A blank is a kind of its own, since those who drop out are often the ones with no entry."""
    sheet = records.sheet
    is_programme = isinstance(sheet.source, Period) and sheet.source.kind is PeriodKind.PROGRAMME
    if not is_programme or (column := sheet.optional("exit")) is None:
        return None
    kinds = read_categories(sheet, column)
    return kinds.set_categories(sorted({*kinds.categories, NOT_RECORDED})).fillna(NOT_RECORDED)


def with_assumed_ends(spells: SpellRows, episodes: Episodes) -> SpellRows:
    """A release or a return that was never entered would keep its person out of later episodes."""
    rows = np.flatnonzero(spells.account.open & (spells.end == NEVER))
    if spells.account.table == "custody" and len(rows) and len(rows) == spells.account.open.sum():
        spells.account.notes.append(
            "No custody spell has a release date, so nobody returns to risk. Check the export."
        )
    person, admission = spells.records.person[rows], spells.records.when.day[rows]
    starts = day_key(episodes.person, episodes.start)
    following = np.searchsorted(starts, day_key(person, admission + _LONGEST_OVERLAP), "right")
    own = np.append(episodes.person, -1)[following] == person
    end = spells.end.copy()
    end[rows[own]] = episodes.start[following[own]]
    return replace(spells, end=end, assumed=rows[own])


def by_person(spells: SpellRows) -> Spells:
    """In calendar days, with a person's number in place of an episode's."""
    rows = spells.account.open
    return Spells.merged(
        spells.records.person[rows], spells.records.when.day[rows], spells.end[rows]
    )


def place_spells(spells: SpellRows, episodes: Episodes, study: Study, history: bool) -> Spells:
    """With `history`, spells that ended before an episode belong to it too."""
    account = spells.account
    row, episode = episodes.pair(account, spells.records.person)
    first, last, start = spells.records.when.day[row], spells.end[row], episodes.start[episode]
    inside = (first <= episodes.end[episode]) & (history | (last >= start))
    account.mark_all_but(row[inside], OUTSIDE)
    account.mark(spells.assumed, _RELEASE_ASSUMED)
    last = np.where(last > min(as_of_day(study), NEVER - 1), NEVER, last - start)
    exits = None if spells.exit is None else spells.exit[row[inside]]
    return Spells.merged(episode[inside], (first - start)[inside], last[inside], exits)


def spells_outside(spells: SpellRows, episodes: Episodes) -> Spells:
    """Those that `place_spells` left out, each with its person's first episode."""
    rows = spells.account.coded(OUTSIDE.code)
    episode, last = episodes.first_of(spells.records.person[rows]), spells.end[rows]
    start = episodes.start[episode]
    last = np.where(last == NEVER, NEVER, last - start)
    return Spells.merged(episode, spells.records.when.day[rows] - start, last)
