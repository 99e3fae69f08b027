"""Where the records begin, and where a scale's use ends: as the study says, or as they show.

An export that is cut at a date looks like years in which nobody left or reoffended. A day that is
found is put forward to the next month, so that it is nobody's own date.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reassess.arrays import NEVER, Ints, Mask, run_starts
from reassess.cohort import Cohort
from reassess.ingest.records.dated_rows import A_COHORT
from reassess.ingest.records.episodes import Episodes
from reassess.ingest.records.events import EventRows
from reassess.ingest.records.ledger import Reason, remark
from reassess.ingest.records.reading import Rows
from reassess.ingest.values.dates import day_number
from reassess.stats.truncation import first_covered_day
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study.settings import label_key

_HALF_YEAR = 180
_OVERRULE = "If that is wrong, set records_begin under [data] to the first day that they cover."


def with_coverage(cohort: Cohort, rows: Rows, episodes: Episodes) -> Cohort:
    """It also says on the ledger, and in notes, what was taken."""
    begins: dict[str, int] = {}
    for source in rows.events:
        types = _fed_by(source, cohort)
        day = _events_begin(cohort, source, types)
        begins |= {kind: max(day, begins.get(kind, day)) for kind in types}
    cohort = replace(
        cohort,
        records_begin=_records_begin(cohort, rows),
        events_begin=begins,
        retired=dict(_retired(cohort, rows)),
    )
    if (first := cohort.first_day(cohort.study.outcome_types)) > -NEVER:
        text = f"used, at risk only from {cohort.written(first)}, where the records begin"
        early = episodes.earliest_row[cohort.start < first]
        rows.orders.mark(early, remark(LedgerCode.ENTERS_LATE, text))
    before = Reason(
        LedgerCode.BEFORE_RECORDS, "dated before the records begin, so it does not count"
    )
    for source in rows.events:
        firsts = np.array([*(cohort.first_day([kind]) for kind in source.type.categories), -NEVER])
        source.mark(source.when.day < firsts[source.type.codes], before)
    return cohort


def _records_begin(cohort: Cohort, rows: Rows) -> int:
    data, notes = cohort.study.data, rows.orders.notes
    given = [data.records_begin, *(s.records_begin for t, s in data.sources() if t != "events")]
    days = [day_number(day) for day in given if day is not None]
    if max(days, default=-NEVER) > cohort.start.min(initial=NEVER):
        notes.append(f"The records begin on {_said(cohort, max(days))}. No earlier day is at risk.")
    unstated = data.records_begin is None and rows.orders.sheet.source.records_begin is None
    if unstated and (cut := _orders_cut(cohort)) > max(days, default=-NEVER):
        days.append(cut)
        notes.append(
            f"Supervision hardly ever ends before {_said(cohort, cut)}, though it often should "
            "have. The records seem to hold only people who were still supervised then, so no "
            f"earlier day is at risk. {_OVERRULE}"
        )
    return max(days, default=-NEVER)


def _orders_cut(cohort: Cohort) -> int:
    """Ends that all come after the last intake are when a researcher looked, and are no cut."""
    if cohort.supervised_days is None or not len(cohort):
        return -NEVER
    ends = cohort.start + cohort.supervised_days
    last = ends.max() if cohort.last_day is None else cohort.last_day
    # A day on which very many orders end is the day of an export, written in for the open ones.
    _, day, sharing = np.unique(ends, return_inverse=True, return_counts=True)
    ended = (ends < last) & (sharing[day] < max(A_COHORT, len(ends) / 20))
    cut = _cut(cohort, cohort.supervised_days, ended)
    goes_on = (cohort.start >= cut).sum() >= A_COHORT and cut + _HALF_YEAR // 2 < last
    return cut if goes_on else -NEVER


def _fed_by(source: EventRows, cohort: Cohort) -> set[str]:
    """The outcomes' types that a source declares or holds."""
    held = source.type[~source.coded(LedgerCode.FILTERED_OUT)].dropna().unique()
    given = source.sheet.source
    own = [*held, *given.types, *filter(None, [given.event_type])]
    return {*map(label_key, own)} & {*map(label_key, cohort.study.outcome_types)}


def _events_begin(cohort: Cohort, source: EventRows, types: set[str]) -> int:
    """Other sources' events of its types count too, since one system may have replaced another."""
    stated = source.sheet.source.records_begin
    if stated is None and (everywhere := cohort.study.data.records_begin) is not None:
        return day_number(everywhere)
    event = cohort.first_event(types)
    leave = np.minimum(event, cohort.length)
    day = _cut(cohort, leave, event < NEVER) if stated is None else day_number(stated)
    if types and day > cohort.start.min(initial=NEVER):
        file, when = source.file, _said(cohort, day)
        found = f"Hardly any offence in {file} is dated before {when}, though many should be."
        source.notes.append(
            f"{found if stated is None else f'{file} begins on {when}.'} No earlier day is at "
            "risk of those offences. Someone who reoffended before then looks offence-free, so "
            f"long-term rates may run a little high. {_OVERRULE * (stated is None)}".strip()
        )
    return day


def _cut(cohort: Cohort, days: Ints, happened: Mask) -> int:
    day = first_covered_day(cohort.start, days, happened)
    return -NEVER if day is None else _next_month(cohort, day)


def _next_month(cohort: Cohort, day: int) -> int:
    """The first of a month, or a multiple of 30, on or after the day."""
    if cohort.study.data.time != "dates":
        return -(-day // 30) * 30
    month = np.datetime64(day - 1, "D").astype("datetime64[M]") + np.timedelta64(1, "M")
    return int(month.astype("datetime64[D]").astype(int))


def _said(cohort: Cohort, day: int) -> str:
    return f"{'day ' * (cohort.study.data.time != 'dates')}{cohort.written(day)}"


def retirements(cohort: Cohort) -> Iterator[tuple[str, int]]:
    """Each scale that is no longer used, with the first day on which it was not."""
    last = (cohort.start + cohort.length).max(initial=-NEVER)
    for name, scale in cohort.study.scales.items():
        day = _fell_out_of_use(cohort, name) if scale.retired is None else day_number(scale.retired)
        if day <= last:
            yield name, day


def _retired(cohort: Cohort, rows: Rows) -> Iterator[tuple[str, int]]:
    for name, day in retirements(cohort):
        yield name, day
        found = cohort.study.scales[name].retired is None
        why = ", as its use stopped while other assessments went on" * found
        rows.orders.notes.append(
            f"The scale “{name}” is retired from {_said(cohort, day)}{why}. Nobody is overdue "
            "on it, and its models cover only the time before then."
        )


def _fell_out_of_use(cohort: Cohort, name: str) -> int:
    """NEVER, unless it has long been quiet while many people began another dynamic scale.

    A scale that is scored in a yearly round has been quiet before. One that is scored only at
    intake is quiet once intake ends, but nobody then begins another.
    """
    dynamic = {n: cohort.scores[n] for n in cohort.study.dynamic_scales if len(cohort.scores[n])}
    if name not in dynamic or len(dynamic) < 2 or not np.ptp(cohort.start):
        return NEVER
    dated = {n: cohort.start[scores.episode] + scores.day for n, scores in dynamic.items()}
    days = np.sort(dated.pop(name))
    today = max(own.max() for own in dated.values())
    # A few old forms turn up after any change, so the last in a hundred may be strays.
    tail = days[-1 - len(days) // 100 :]
    last = int(tail[np.argmax(np.diff(tail, append=NEVER) > 30)])
    lately, quiet = days[(last - 730 < days) & (days <= last)], today - last
    expected = (lately > last - 365).sum() * quiet / 365
    began = sum(
        (own[run_starts(dynamic[n].episode)] > last + _HALF_YEAR // 2).sum()
        for n, own in dated.items()
    )
    long_quiet = quiet >= max(_HALF_YEAR, 2 * np.diff(lately).max(initial=0))
    stopped = long_quiet and expected >= A_COHORT * (1 + (days > last).sum())
    return _next_month(cohort, last + 1) if stopped and began >= A_COHORT else NEVER
