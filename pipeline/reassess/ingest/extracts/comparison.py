"""What has moved since the last good run. docs/data-checks.md gives the limits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice

from reassess.cohort import Cohort
from reassess.ingest.extracts import counts, values
from reassess.ingest.extracts.pairing import Pairing, share
from reassess.ingest.extracts.snapshot import Census, Snapshot, count_column, snapshot, value_column
from reassess.ingest.extracts.streams import Record, last_day, streams
from reassess.ingest.load import Intake
from reassess_schema.errors import Problem


@dataclass(frozen=True, repr=False)
class Comparison:
    """A message holds no count and nothing from a record. Its `seen` has the exact figures."""

    snapshot: Snapshot
    """Of this extract, for the next to be compared with."""
    moved: tuple[Problem, ...] = ()
    """Reasons to stop."""
    remarks: tuple[Problem, ...] = ()
    """Worth a look, but common enough in good data."""
    in_full: bool = True
    """False where there was no earlier snapshot, and at most the rows could be counted."""


def compare(
    intake: Intake, earlier: Snapshot | None, rows: Mapping[str, int], *, caseload: bool = False
) -> Comparison:
    """`rows` are the earlier run's. Records read for a `caseload` may drop those who have left."""
    if earlier is None:
        return Comparison(
            snapshot(intake.cohort), tuple(_rows_lost(intake, rows, None)), in_full=False
        )
    pair = Pairing(intake.cohort, earlier)
    fewer_people = list(counts.fewer_people(pair))
    moved = [*counts.older_export(pair), *_rows_lost(intake, rows, pair), *fewer_people]
    moved += counts.more_people(pair)
    moved += counts.smaller_caseload(pair) if caseload and not fewer_people else ()
    records, dry = _records(pair, in_all=not fewer_people)
    moved += [*records, *(recode := list(counts.recoded_events(pair))), *_values(pair)]
    remarks = [*(() if recode else _new_types(pair))]
    remarks += () if caseload or fewer_people else _people_gone(pair)
    flowing = [(key, days) for key, days in earlier.facts.flowing if key not in dry]
    census = None if recode else _open_census(pair)
    return Comparison(snapshot(intake.cohort, flowing, census), tuple(moved), tuple(remarks))


def vanished(cohort: Cohort, earlier: Snapshot) -> list[Problem]:
    """The losses that make people's risks and pages wrong, which no choice of people explains.

    Only the episodes in both are compared, so `earlier` may be a whole study's and `cohort` one
    caseload's. A study may go without events altogether, and without a scale that it has retired.
    """
    pair, study = Pairing(cohort, earlier), cohort.study
    kinds = (Record.ADMISSION, Record.SPELL, *(counts.EVENTS if study.outcomes else ()))
    return [
        problem
        for s in streams(cohort)
        if s.record in kinds
        or (s.record is Record.ASSESSMENT and study.all_scales[s.name].retired is None)
        if count_column(s) in pair.then
        for problem in counts.gone(pair, s)
    ]


def _open_census(pair: Pairing) -> Census | None:
    """A new type stays new for a year, since a small agency has too few events to tell sooner."""
    census = pair.earlier.facts.census
    fresh = last_day(pair.cohort) - census.day < 365
    return census if fresh and counts.new_types(pair, census.episodes) else None


def _rows_lost(
    intake: Intake, before: Mapping[str, int], pair: Pairing | None
) -> Iterator[Problem]:
    for table, then in before.items():
        lost = then - intake.rows.get(table, then)
        people = len(pair.earlier.episodes) if pair else len(intake.cohort)
        # One person may have many rows, and rare rows come in bunches.
        chance = pair.by_chance(then * (3 + 2 * then / people)) if pair else 0
        if lost > max(intake.cohort.study.schedule.max_row_loss * then, chance):
            yield Problem(
                f"The table {table} has lost {share(lost, then, min(then, people))} of its rows.",
                f"{then:,} then, {then - lost:,} now.",
            )


def _records(pair: Pairing, *, in_all: bool) -> tuple[list[Problem], set[str]]:
    """At most one problem for each kind of record, and the keys of the streams that dried up."""
    found: dict[tuple[Record, str], Problem] = {}
    dry: set[str] = set()
    for stream in (s for s in streams(pair.cohort) if count_column(s) in pair.then):
        if stopped := list(counts.dried_up(pair.cohort, stream, pair.earlier.facts.flowing)):
            dry.add(stream.key)
        said = (stream.record is Record.OFFENCE and any(r is Record.EVENT for r, _ in found)) or (
            stream.record is Record.ITEMS and (Record.ASSESSMENT, stream.name) in found
        )
        total = counts.fewer(pair, stream) if in_all else ()
        rewritten = chain(counts.gone(pair, stream), counts.added(pair, stream))
        problem = next(chain(rewritten, total, stopped), None)
        if problem and not said:
            found[stream.record, stream.name] = problem
    return list(found.values()), dry


def _values(pair: Pairing) -> Iterator[Problem]:
    for scale in (name for name in pair.cohort.scores if name in pair.earlier.facts.scores):
        yield from islice(chain(values.rescored(pair, scale), values.unlike_scores(pair, scale)), 1)
    for name in (name for name in pair.cohort.traits if value_column(name) in pair.then):
        yield from islice(chain(values.recoded(pair, name), values.unlike_newcomers(pair, name)), 1)


def _new_types(pair: Pairing) -> Iterator[Problem]:
    if new := counts.new_types(pair, pair.earlier.facts.types):
        yield Problem(
            "A type of event is new since the last run, and no outcome counts it.",
            f"New types: {', '.join(list(new)[:20])}.",
        )


def _people_gone(pair: Pairing) -> Iterator[Problem]:
    then = len(pair.earlier.episodes)
    if (gone := then - len(pair.then)) > max(0.05 * then, 10):
        yield Problem(
            "Some of the last run's people are no longer in the records under the same id and "
            "start. If who is dropped goes with reoffending, the rates are wrong.",
            f"{gone:,} of {then:,} episodes.",
        )
