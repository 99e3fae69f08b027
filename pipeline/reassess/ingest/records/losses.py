"""Who is left out, and the checks that stop a run when that would lose many events.

Leaving people out is never neutral. A record is often faulty because its person reoffended.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from reassess.arrays import NEVER, Ints, Mask, earliest
from reassess.cohort import Absentees, Cohort
from reassess.ingest.limits import FAULTY_SHARE
from reassess.ingest.records.episodes import Episodes
from reassess.ingest.records.event_timing import REMAND_DAYS
from reassess.ingest.records.events import EventRows
from reassess.ingest.records.ledger import Account, remark
from reassess.ingest.records.orders import Orders
from reassess.spells import Spells
from reassess_schema.errors import Problem
from reassess_schema.outputs.sample.ledger_codes import LedgerCode, LedgerStatus
from reassess_schema.study import Study

_NO_RECORD = (
    LedgerCode.AFTER_AS_OF,
    LedgerCode.FILTERED_OUT,
    LedgerCode.NO_EVENT,
    LedgerCode.DUPLICATE,
)
_FEW_EVENTS = 5
"""In a rare outcome, fewer lost events than this pass 5% by chance."""


def at_fault(account: Account, person: Ints, size: int, rows: Mask | bool = True) -> Mask:
    """For each person, whether any of these rows of theirs is faulty."""
    faulty = account.having(LedgerStatus.FAULT) & rows & (person >= 0)
    return np.asarray(np.bincount(person[faulty], minlength=size) > 0)


def _events_on_record(source: EventRows, types: Sequence[str], since: Ints) -> Mask:
    """The rows that are, or may be, of these types and from each person's `since` day onwards."""
    person, when = source.records.person, source.records.when
    in_time = ~when.known | (when.day >= since[person])
    return source.maybe_of(types) & (person >= 0) & in_time & ~source.account.coded(*_NO_RECORD)


def first_starts(orders: Orders) -> Ints:
    """For each person. If any start cannot be read, or there is none, every event may count."""
    person, when, size = orders.person, orders.records.when, len(orders.records.register)
    day = np.where(when.known, when.day, -NEVER)
    rows = (person >= 0) & ~orders.records.elsewhere
    first = earliest(person[rows], day[rows], size)
    return np.where(first == NEVER, -NEVER, first)


def absentees(who: Mask, sources: Sequence[EventRows], since: Ints, study: Study) -> Absentees:
    events, reoffended = {}, {}
    for outcome, types in study.outcomes.items():
        own = [s.records.person[_events_on_record(s, types, since)] for s in sources]
        person = np.concatenate(own)
        events[outcome], reoffended[outcome] = (
            int(who[person].sum()),
            int(who[np.unique(person)].sum()),
        )
    return Absentees(int(who.sum()), events, reoffended)


def check_events_set_aside(
    cohort: Cohort,
    sources: Sequence[EventRows],
    episodes: Episodes,
    faulty: Mask,
    unknown: Mask,
    since: Ints,
) -> Iterator[Problem]:
    """`faulty` marks the people with a faulty order, and `unknown` those in no model."""
    lost = 0
    for source in sources:
        person, rows = (
            source.records.person,
            _events_on_record(source, cohort.study.outcome_types, since),
        )
        unplaced = episodes.holding(person, source.records.when.day) < 0
        unreadable = source.account.having(LedgerStatus.FAULT)
        lost += int(
            (rows & np.where(unplaced & ~unreadable, faulty[person], unknown[person])).sum()
        )
    events = cohort.events
    kept = int(
        (
            events.of_types(cohort.study.outcome_types) & ~cohort.outcome_unknown[events.episode]
        ).sum()
    )
    if lost > FAULTY_SHARE * (lost + kept):
        yield Problem(
            f"Setting aside the people with faulty rows would remove {lost:,} of {lost + kept:,} "
            f"events ({lost / (lost + kept):.1%}), and more than {FAULTY_SHARE:.0%} stops a run. "
            "Correct these rows."
        )


def check_events_in_custody(cohort: Cohort) -> Iterator[Problem]:
    study = cohort.study
    if study.data.remand_days is not None:
        return
    outcomes = [
        (study.outcome_types, 1),
        *((study.outcomes[o], _FEW_EVENTS) for o in study.modelled),
    ]
    for types, fewest in outcomes:
        day = cohort.first_event({*types} - {*study.analysis.competing})
        episode = np.flatnonzero((day < NEVER) & ~cohort.outcome_unknown)
        lost = int((cohort.custody.began(episode, day[episode]) != NEVER).sum())
        if lost >= fewest and lost > FAULTY_SHARE * len(episode):
            yield Problem(
                f"{lost:,} of {len(episode):,} first events ({lost / len(episode):.1%}) are dated "
                f"more than {REMAND_DAYS} days into custody, and would not count. If these are "
                "charges or convictions for what led to custody, use the offence date, or set "
                "remand_days under [data] to cover them. If they happened in custody, set "
                f"remand_days = {REMAND_DAYS}."
            )
            return


def explain_episodes(cohort: Cohort, account: Account, rows: Ints) -> None:
    """Says on the ledger, against each episode's earliest order, why it adds no time at risk."""
    analysis, size = cohort.study.analysis, len(cohort)
    firsts = [
        earliest(s.episode, s.day, size)
        for name, s in cohort.scores.items()
        if name in cohort.study.dynamic_scales
    ]
    entry = np.maximum(np.min(firsts, axis=0) + analysis.lag_days, 0)
    ended = cohort.first_event([*cohort.study.outcome_types, *analysis.competing])
    leave = np.minimum(ended, cohort.length)
    paused = Spells.union([cohort.custody, cohort.unseen([])])
    paused_throughout = paused.began(np.arange(size), leave) <= entry
    never = remark(LedgerCode.NEVER_ASSESSED, "begins an episode with no assessment", listed=True)
    account.mark(rows[entry >= NEVER], never)
    none = remark(LedgerCode.NO_TIME_AT_RISK, "begins an episode with no time at risk", listed=True)
    account.mark(rows[(leave <= entry) | paused_throughout], none)
