"""From rows to the cohort: joins orders into episodes, and places every other record in them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, Mask, run_starts
from reassess.cohort import NOT_RECORDED, Cohort, Placements
from reassess.ingest.records import losses, spells
from reassess.ingest.records.assessments import place_scores
from reassess.ingest.records.coverage import with_coverage
from reassess.ingest.records.dated_rows import A_COHORT, as_of_day
from reassess.ingest.records.episodes import Episodes, join_orders
from reassess.ingest.records.event_timing import place_events
from reassess.ingest.records.ledger import Reason, describe_faults, remark
from reassess.ingest.records.opening import Tables
from reassess.ingest.records.orders import Orders, first_starts
from reassess.ingest.records.reading import Rows
from reassess.ingest.records.spells import SpellRows
from reassess.ingest.records.traits import ASSIGNMENT, check_fixed, for_episodes, in_subset
from reassess.spells import Spells
from reassess_schema.errors import Problem
from reassess_schema.outputs.sample.groups import SampleGroup
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study.sources import PeriodKind

_JOINED = remark(LedgerCode.JOINED_ORDER, "used, joined to an earlier order's episode")
_OUTSIDE_SUBSET = Reason(LedgerCode.OUTSIDE_SUBSET, "outside the subset", listed=False)
_NO_ORDER = Reason(LedgerCode.NO_ORDER, "has no order that can be used")


def assemble(tables: Tables, rows: Rows) -> tuple[Cohort, list[Problem]]:
    """The cohort, and any reasons why it must not be analysed."""
    study, orders, register = tables.study, rows.orders, rows.orders.scope.register
    wanted, everyone = in_subset(rows.traits, tables), np.arange(len(register))
    everyones = _episodes(tables, rows)
    episodes = _chosen(everyones, orders, wanted)
    custody, unobserved = [*filter(None, [rows.custody])], _periods(rows, PeriodKind.UNOBSERVED)
    pauses = [*custody, *unobserved]
    for table in (*pauses, *_periods(rows, PeriodKind.ABSCONDED)):
        spells.assume_ends(table, everyones)
    unknown = _outcome_unknown(rows, episodes, pauses)
    held, away = spells.by_person(custody), spells.by_person(unobserved)
    events, outside = place_events(rows.events, episodes, held, away, tables.event_types, unknown)
    faulty, since = orders.at_fault(len(register), wanted), first_starts(orders)
    unlisted = ~np.isin(everyone, orders.person) & ~np.isin(everyone, orders.scope.unwanted)
    absent = {
        SampleGroup.FAULTY_RECORD: unknown | (faulty & ~np.isin(everyone, episodes.person)),
        SampleGroup.NO_ORDER: unlisted & (not study.analysis.subset),
    }
    staff = rows.traits.labels.reindex(columns=ASSIGNMENT).astype("category")
    cohort = Cohort(
        study=study,
        person_id=register.ids.take(episodes.person).reset_index(drop=True),
        person=np.cumsum(run_starts(episodes.person), dtype=np.int32) - 1,
        start=episodes.start,
        length=(episodes.end - episodes.start).astype(np.int32),
        traits=for_episodes(rows.traits.values, episodes.earliest_row),
        scores={
            name: place_scores(own, name, episodes, study) for name, own in rows.scales.items()
        },
        raters=rows.raters,
        events=events,
        custody=spells.place(custody[0], episodes, history=False) if custody else Spells(),
        last_day=_last_day(orders.extract_day, episodes, as_of_day(study), study.data.time),
        supervised_days=episodes.supervised_until - episodes.start,
        assignment=for_episodes(staff, episodes.latest_row),
        first_office=for_episodes(staff, episodes.earliest_row)["office"],
        periods={n: spells.place(own, episodes, history=True) for n, own in rows.periods.items()},
        terms=tables.terms,
        outcome_unknown=unknown[episodes.person],
        absentees={
            group: losses.absentees(who, rows.events, since, study) for group, who in absent.items()
        },
        placements=_placements(orders, episodes, staff["office"]),
        events_outside=outside,
        custody_outside=spells.outside(custody[0], episodes) if custody else Spells(),
    )
    if not _says_when_supervision_ends(cohort, rows, episodes):
        cohort = replace(cohort, supervised_days=None)
    cohort = with_coverage(cohort, rows, episodes)
    _explain(cohort, tables, rows, episodes)
    lost = [*losses.check_events_set_aside(cohort, rows.events, episodes, faulty, unknown, since)]
    for account in (orders, *rows.events, *pauses) if lost else ():
        lost += describe_faults(account, "  ")
    return cohort, [*lost, *losses.check_events_in_custody(cohort)]


def _periods(rows: Rows, kind: PeriodKind) -> list[SpellRows]:
    periods = rows.orders.scope.study.data.periods
    return [own for name, own in rows.periods.items() if periods[name].kind is kind]


def _placements(orders: Orders, episodes: Episodes, office: pd.Series) -> Placements:
    codes, names = office.cat.codes.to_numpy(), tuple(map(str, office.cat.categories))
    rows = np.flatnonzero(orders.open & (codes >= 0) & (office != NOT_RECORDED).to_numpy())
    episode = episodes.holding(orders.person[rows], orders.start[rows])
    rows, episode = rows[episode >= 0], episode[episode >= 0]
    start = orders.start[rows] - episodes.start[episode]
    order = np.lexsort((codes[rows], orders.end[rows], start, episode))
    return Placements(episode[order], start[order], codes[rows][order], names)


def _episodes(tables: Tables, rows: Rows) -> Episodes:
    study, orders, traits = tables.study, rows.orders, rows.traits
    modelled = traits.values[list(dict.fromkeys([*tables.term_columns, *study.analysis.strata]))]
    check_fixed(orders, modelled)
    details = pd.concat([traits.values, traits.labels], axis=1)
    episodes = join_orders(orders, details, study.data.gap_days)
    if study.data.follow_up == "records" and orders.extract_day is not None:
        return episodes.followed_to(min(orders.extract_day, as_of_day(study)))
    return episodes


def _chosen(episodes: Episodes, orders: Orders, wanted: Mask) -> Episodes:
    """The subset is of whole episodes, so that a move to another office cuts nobody's short."""
    chosen = episodes.where(wanted[episodes.earliest_row])
    orders.mark(chosen.holding(orders.person, orders.start) < 0, _OUTSIDE_SUBSET)
    return chosen


def _outcome_unknown(rows: Rows, episodes: Episodes, pauses: list[SpellRows]) -> Mask:
    """For each person. A fault in a row that no outcome could use costs nobody their place."""
    study, size = rows.orders.scope.study, len(rows.orders.scope.register)
    ending = [*study.outcome_types, *study.analysis.competing]
    faults = [(s.table, s.at_fault(size, s.maybe_of(ending))) for s in rows.events]
    unknown = np.zeros(size, dtype=bool)
    for table, own in [*faults, *((s.table, s.at_fault(size)) for s in pauses)]:
        unknown[episodes.person] |= own[episodes.person]
        text = f"has a faulty row in {table}, so is in no model"
        reason = remark(LedgerCode.FAULT_IN_OTHER_TABLE, text, listed=True)
        rows.orders.mark(episodes.earliest_row[own[episodes.person]], reason)
    return unknown


def _explain(cohort: Cohort, tables: Tables, rows: Rows, episodes: Episodes) -> None:
    account, first = rows.orders, episodes.earliest_row
    account.mark_all_but(first, _JOINED)
    losses.explain_episodes(cohort, account, first)
    for name in tables.term_columns:
        missing = (cohort.traits[name].isna() | cohort.traits[name].isin([NOT_RECORDED])).to_numpy()
        text = f"used, with no value for {name}"
        account.mark(first[missing], remark(LedgerCode.MISSING_COVARIATE, text, listed=True))
    account.mark_fallbacks()
    if rows.people:
        person = rows.people.person
        left_out = ~np.isin(person, episodes.person)
        outside = rows.orders.person[account.coded(LedgerCode.OUTSIDE_SUBSET)]
        rows.people.mark(left_out & np.isin(person, outside), _OUTSIDE_SUBSET)
        rows.people.mark(left_out, _NO_ORDER)


def _last_day(extract_day: int | None, episodes: Episodes, as_of: int, time: str) -> int | None:
    if extract_day is not None:
        return min(extract_day, as_of)
    # Day numbers that all start alike count from each person's own start, with no common last day.
    if len(np.unique(episodes.start)) < (1 if time == "dates" else 2):
        return None
    # Open cases all end on the day of the export. The very latest end may be one person's.
    days, counts = np.unique(
        episodes.end[episodes.end > episodes.end.max() - 31], return_counts=True
    )
    shared_by_many = counts.max() >= max(2, len(episodes) / 100)
    return int(days[counts == counts.max()][-1]) if shared_by_many else None


def _says_when_supervision_ends(cohort: Cohort, rows: Rows, episodes: Episodes) -> bool:
    """Not if `end` is only the end of the records: one day for everyone who had no event."""
    if rows.orders.stated_end is None:
        return False
    uneventful = cohort.first_event(cohort.events.names) == NEVER
    ends: Ints = rows.orders.stated_end[episodes.latest_row[uneventful]]
    return not (len(ends) >= A_COHORT and ends[0] != NEVER and (ends == ends[0]).all())
