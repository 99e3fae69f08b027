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


def _events_on_record(source: EventRows, types: Sequence[str], since: Ints) -> Mask:
    """The rows that are, or may be, of these types and from each person's `since` day onwards."""
    in_time = ~source.when.known | (source.when.day >= since[source.person])
    return source.maybe_of(types) & (source.person >= 0) & in_time & ~source.coded(*_NO_RECORD)


def absentees(who: Mask, sources: Sequence[EventRows], since: Ints, study: Study) -> Absentees:
    events, reoffended = {}, {}
    for outcome, types in study.outcomes.items():
        person = np.concatenate([s.person[_events_on_record(s, types, since)] for s in sources])
        events[outcome] = int(who[person].sum())
        reoffended[outcome] = int(who[np.unique(person)].sum())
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
    types, events, lost = cohort.study.outcome_types, cohort.events, 0
    for source in sources:
        unplaced = episodes.holding(source.person, source.when.day) < 0
        unplaced &= ~source.having(LedgerStatus.FAULT)
        set_aside = np.where(unplaced, faulty[source.person], unknown[source.person])
        lost += int((_events_on_record(source, types, since) & set_aside).sum())
    kept = int((events.of_types(types) & ~cohort.outcome_unknown[events.episode]).sum())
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
