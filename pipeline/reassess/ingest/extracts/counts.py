"""People and records that have gone, appeared or stopped coming in."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from reassess.arrays import Ints
from reassess.cohort import Cohort
from reassess.ingest.extracts.pairing import CHANCE, FEWEST, Pairing, share
from reassess.ingest.extracts.snapshot import (
    DRY,
    ENOUGH_EXPECTED,
    WINDOWS,
    count_column,
    episodes_by_type,
    recent_column,
)
from reassess.ingest.extracts.streams import Record, Stream, inflow, last_day, types_used
from reassess_schema.errors import Problem

_GAIN = 0.25
_WITHDRAWN = 0.3
"""The share of the last year's events that courts may yet throw out."""
_BY_CHANCE = 1e-4
EVENTS = (Record.EVENT, Record.OFFENCE)


def older_export(pair: Pairing) -> Iterator[Problem]:
    # With extract_date = "latest", one corrected record can move the day back a little.
    if (days := pair.earlier.facts.last_day - last_day(pair.cohort)) > 7:
        yield Problem("The records end earlier than they did.", f"By {days:,} days.")


def fewer_people(pair: Pairing) -> Iterator[Problem]:
    then, now = len(pair.earlier.episodes), len(pair.cohort)
    if then - now > max(pair.limit * then, pair.by_chance(then), FEWEST - 1):
        yield Problem(
            f"The study has lost {share(then - now, then, then)} of its people.",
            f"Episodes: {then:,} then, {now:,} now.",
        )


def more_people(pair: Pairing) -> Iterator[Problem]:
    facts, starts = pair.earlier.facts, pair.earlier.episodes["start"]
    then, now = len(starts), int((pair.cohort.start <= facts.last_day).sum())
    late = (starts > facts.last_day - 90).sum()
    if facts.dates and now - then > _GAIN * then + late + ENOUGH_EXPECTED:
        yield Problem(
            "Many more people have a start in the period that the last run covered.",
            f"Episodes: {then:,} then, {now:,} now.",
        )


def smaller_caseload(pair: Pairing) -> Iterator[Problem]:
    supervised = pair.cohort.under_supervision()
    then, now = int(pair.earlier.episodes["supervised"].sum()), int(supervised.sum())
    joined = (supervised & ~pair.kept).sum()
    if then - now > max(pair.limit * then, CHANCE * np.sqrt(2 * joined), FEWEST - 1):
        yield Problem(
            f"The caseload has lost {share(then - now, then, then)} of its people.",
            f"{then:,} then, {now:,} now.",
        )


def may_go(recent: int) -> float:
    """How many of the last year's records may be withdrawn, with room for chance."""
    return float(_WITHDRAWN * recent + 2 * np.sqrt(_WITHDRAWN * recent))


def _then_and_change(pair: Pairing, stream: Stream) -> tuple[Ints, Ints, int]:
    """In the same episodes over the same days, where growth and chance play no part.

    The third is how many of the earlier records were of the last year.
    """
    then = pair.then[count_column(stream)].to_numpy()
    change = stream.counts(pair.seen_until)[pair.kept] - then
    return then, change, int(pair.then[recent_column(stream)].sum())


def gone(pair: Pairing, stream: Stream) -> Iterator[Problem]:
    then, change, recent = _then_and_change(pair, stream)
    total, lost = int(then.sum()), -int(change[change < 0].sum())
    # An order that had run out may be renewed from a date in the past.
    unsettled = may_go(recent) if stream.record in (*EVENTS, Record.END) else 0
    if lost > pair.limit / 2 * total + unsettled and (change < 0).sum() >= FEWEST:
        yield Problem(
            f"Of the {stream} that the last run had, {share(lost, total, (then > 0).sum())} are "
            "gone, though their people are still in the records.",
            f"{lost:,} of {total:,}.",
        )


def added(pair: Pairing, stream: Stream) -> Iterator[Problem]:
    then, change, recent = _then_and_change(pair, stream)
    total, gained = int(then.sum()), int(change.sum())
    if (
        stream.record is not Record.VALUE
        and gained > _GAIN * total + 2 * recent
        and (change > 0).sum() >= ENOUGH_EXPECTED
    ):
        yield Problem(
            f"There are many more {stream} for people and days that the last run covered.",
            f"{total:,} then, {total + gained:,} now.",
        )


def fewer(pair: Pairing, stream: Stream) -> Iterator[Problem]:
    """In all, which also finds records that went with their people."""
    counts = pair.earlier.episodes[count_column(stream)].to_numpy(dtype=float)
    then, now = int(counts.sum()), int(stream.counts(pair.cohort.length).sum())
    unsettled = may_go(pair.earlier.episodes[recent_column(stream)].sum())
    allowed = pair.limit * then + (unsettled if stream.record in EVENTS else 0)
    # Where few episodes have such a record, the few that leave may happen to be those.
    if then - now > max(allowed, pair.by_chance(counts @ counts) + FEWEST * counts.max()):
        yield Problem(
            f"The study has lost {share(then - now, then, (counts > 0).sum())} of its {stream}.",
            f"{then:,} then, {now:,} now.",
        )


def dried_up(cohort: Cohort, stream: Stream, flowing: list[tuple[str, int]]) -> Iterator[Problem]:
    """A feed that stops, or a code that changes from today on, leaves old records as they were."""
    for days in WINDOWS.get(stream.record, ()):
        if (stream.key, days) in flowing:
            found, expected = inflow(cohort, stream, days)
            if expected >= ENOUGH_EXPECTED and found <= DRY * expected:
                yield Problem(
                    f"New {stream} have all but stopped in the last {days} days of the records.",
                    f"{found:,}, where about {expected:,.0f} would be usual.",
                )


def new_types(pair: Pairing, known: Iterable[str]) -> dict[str, int]:
    """The types that are not `known` or named in the study, with the episodes that have each."""
    known = {*known, *types_used(pair.cohort)}
    return {kind: n for kind, n in episodes_by_type(pair.cohort).items() if kind not in known}


def recoded_events(pair: Pairing) -> Iterator[Problem]:
    """Too many of the events since the census have a type that was not in it.

    The chance of a new type is about the share of events whose type occurs once (Good–Turing).
    """
    census, cohort = pair.earlier.facts.census, pair.cohort
    new, then = new_types(pair, census.episodes), list(census.episodes.values())
    if (novel := sum(new.values())) < 2:
        return
    later = cohort.events.where(
        cohort.start[cohort.events.episode] + cohort.events.day > census.day
    )
    dated_since = sum(episodes_by_type(replace(cohort, events=later)).values())
    since = max(dated_since, sum(episodes_by_type(cohort).values()) - sum(then), novel)
    from scipy.stats import betabinom  # slow to import, and seldom needed

    # The share is itself uncertain, so the count is beta-binomial.
    once = then.count(1) + 1
    chance = betabinom.sf(novel - 1, since, once, sum(then) + 2 - once)
    if novel >= 0.05 * since and chance < _BY_CHANCE:
        yield Problem(
            "Many events have a type that is new, and that no outcome counts.",
            f"New types: {', '.join(list(new)[:20])}.",
        )
