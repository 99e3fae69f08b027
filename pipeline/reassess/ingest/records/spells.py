"""Spells with a start and an end: custody, and periods such as a programme or a job."""

from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import NEVER, Ints, day_key, run_starts
from reassess.cohort import Spells
from reassess.ingest.records.dated_rows import Records, as_of_day, role_times, unreadable_end
from reassess.ingest.records.episodes import Episodes
from reassess.ingest.records.ledger import OUTSIDE, Account, Reason, fault, remark
from reassess.ingest.values.dates import Tense
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study import Study

_LONGEST_OVERLAP = 180
"""Days. An order can begin while its person is still held, but seldom this long after admission."""
_RELEASE_ASSUMED = remark(
    LedgerCode.RELEASE_ASSUMED,
    "has no release, and is taken to have ended when later supervision began",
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
    account.mark_repeats(records.person, start.day, np.where(last > as_of_day(study), NEVER, last))
    return SpellRows(records, account, last, np.zeros(0, dtype=int))


def with_assumed_releases(custody: SpellRows, episodes: Episodes) -> SpellRows:
    """A release that was never entered would keep its person out of every later episode."""
    rows = np.flatnonzero(custody.account.open & (custody.end == NEVER))
    if len(rows) and len(rows) == custody.account.open.sum():
        custody.account.notes.append(
            "No custody spell has a release date, so nobody returns to risk. Check the export."
        )
    person, admission = custody.records.person[rows], custody.records.when.day[rows]
    starts = day_key(episodes.person, episodes.start)
    following = np.searchsorted(starts, day_key(person, admission + _LONGEST_OVERLAP), "right")
    own = np.append(episodes.person, -1)[following] == person
    end = custody.end.copy()
    end[rows[own]] = episodes.start[following[own]]
    return replace(custody, end=end, assumed=rows[own])


def by_person(spells: SpellRows) -> Spells:
    """In calendar days, with a person's number in place of an episode's."""
    rows = spells.account.open
    return _merged(spells.records.person[rows], spells.records.when.day[rows], spells.end[rows])


def place_spells(spells: SpellRows, episodes: Episodes, study: Study, history: bool) -> Spells:
    """With `history`, spells that ended before an episode belong to it too."""
    account = spells.account
    row, episode = episodes.pair(account, spells.records.person)
    first, last, start = spells.records.when.day[row], spells.end[row], episodes.start[episode]
    inside = (first <= episodes.end[episode]) & (history | (last >= start))
    account.mark_all_but(row[inside], OUTSIDE)
    account.mark(spells.assumed, _RELEASE_ASSUMED)
    last = np.where(last > min(as_of_day(study), NEVER - 1), NEVER, last - start)
    return _merged(episode[inside], (first - start)[inside], last[inside])


def _merged(owner: Ints, start: Ints, end: Ints) -> Spells:
    """Spells that overlap or touch become one."""
    order = np.argsort(day_key(owner, start), kind="stable")
    owner, start, end = owner[order], start[order], end[order]
    covered = np.maximum.accumulate(day_key(owner, end))
    heads = np.flatnonzero(run_starts(owner) | (day_key(owner, start) > np.roll(covered, 1)))
    return Spells(owner[heads], start[heads], np.maximum.reduceat(end, heads))
