"""What a model's records looked like, and whether other records are like them or are the same."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pandas as pd

from reassess.arrays import Mask, run_starts
from reassess.cohort import Cohort
from reassess.ingest.extracts.counts import dried_up
from reassess.ingest.extracts.rates import fewer_by, rates, too_few
from reassess.ingest.extracts.snapshot import episode_keys, flowing_windows
from reassess.ingest.extracts.streams import Record, Stream, last_day, streams
from reassess.models.terms import Histories
from reassess.risk.model.inputs import FEWEST_PEOPLE
from reassess.risk.scoring.case_mix import describe_case_mix, reversed_scales
from reassess.risk.scoring.needs import event_types_used, terms_used
from reassess_schema.errors import Problem
from reassess_schema.model_card import Rate, Records
from reassess_schema.model_file import ModelFile
from reassess_schema.study.sources import PeriodKind

_OF_ASSESSMENTS, _OF_OTHERS = 0.6, 0.25
"""The least shares of the usual rates. Offices differ more in their events than in their rhythm."""
_ELSEWHERE = 0.4
"""Another agency need reach only this part of those shares."""
_EARLIER_DAYS = (0, 50, 150, 280)
"""A scale that is scored in rounds is quiet between them, so one day does not show it flowing."""
_FEWER, _MORE = 0.01, 0.05
"""The shares of a model's episodes that corrections may take away, and late entries add."""
_BITS, _SAME_BITS = 512, 307
"""Unrelated records agree in as many bits about four times in a million."""


def with_records(file: ModelFile, cohort: Cohort) -> ModelFile:
    """The model, with these as the records that it has seen last."""
    needed, earlier = list(_needed(cohort, file)), file.card.records or Records()
    caseload, everyone = (
        {key: rate for s in needed for key, rate in rates(cohort, s, among, FEWEST_PEOPLE)}
        for among in (cohort.under_supervision(), np.ones(len(cohort), dtype=bool))
    )
    of_scales = {k: r for k, r in everyone.items() if k.startswith(("FIRST:", "LATER:"))}
    records = Records(
        caseload=caseload or of_scales,
        everyone=everyone,
        flowing=_flowing(cohort, needed, cohort.last_day),
        episodes=5 * round(len(cohort) / 5),
        digests=[*earlier.digests, np.packbits(_digest(cohort, file)).tobytes().hex()],
    )
    return file.model_copy(update={"card": file.card.model_copy(update={"records": records})})


def differences(
    cohort: Cohort, file: ModelFile, *, whole: bool, new_people: bool = False
) -> Iterator[Problem]:
    """At most one for each kind of record. Unless `whole`, only the caseload is compared."""
    needed, among = list(_needed(cohort, file)), cohort.under_supervision() | whole
    if new_people and _were_seen(cohort, file):
        yield Problem(
            "The model was fitted to some or all of these people, so --new-people would judge it "
            "on events that it has seen. Leave that out."
        )
    if among.sum() < FEWEST_PEOPLE:  # a few people may be unusual in any way
        return
    records = file.card.records or _implied(cohort, file, needed)
    usual, quiet = records.everyone if whole else records.caseload, False
    day = None if new_people else _day_if_same_episodes(cohort, file)
    for stream in needed:
        assessed = stream.record is Record.ASSESSMENT
        share = (_OF_ASSESSMENTS if assessed else _OF_OTHERS) * (_ELSEWHERE if new_people else 1)
        # Another agency may assess in yearly rounds, and enter its charges later.
        flowing = [(k, d) for k, d in records.flowing if not new_people or (assessed and d >= 365)]
        stopped = list(dried_up(cohort, stream, flowing)) if cohort.last_day is not None else []
        quiet |= bool(stopped)
        gone = () if day is None else fewer_by(cohort, stream, day, records.everyone)
        yield from islice(chain(stopped, too_few(cohort, stream, among, usual, share), gone), 1)
    if quiet:
        yield Problem("Check that extract_date under [data] is not later than the export.")
    yield from reversed_scales(Histories(cohort), file)


def _day_if_same_episodes(cohort: Cohort, file: ModelFile) -> int | None:
    """The model's last day, if these records reach it and hold its episodes and hardly any others.

    Closed cases have more than their share of events, so rates cannot be matched once some go.
    """
    day, then = file.last_day, file.card.records and file.card.records.episodes
    if day is None or not then or file.time != cohort.study.data.time or last_day(cohort) < day:
        return None
    more = np.count_nonzero(cohort.start <= day) - then
    return day if -2 - _FEWER * then <= more <= _MORE * then and _were_seen(cohort, file) else None


def _were_seen(cohort: Cohort, file: ModelFile) -> bool:
    """Whether the model was fitted to a good part of these episodes."""
    if file.card.records is None:  # only the very same records can be told
        name, model = next(iter(file.outcomes.items()))
        then = file.card.outcomes[name].case_mix.inputs
        return bool(then) and describe_case_mix(Histories(cohort), model).inputs == then
    seen = (np.frombuffer(bytes.fromhex(text), np.uint8) for text in file.card.records.digests)
    now = _digest(cohort, file)
    return any((np.unpackbits(then) == now).sum() >= _SAME_BITS for then in seen)


def _needed(cohort: Cohort, file: ModelFile) -> Iterator[Stream]:
    """The records that bear on a risk. A scale counts until the model or the study retires it."""
    models, study = file.outcomes.values(), cohort.study
    types = [kind for m in models for kind in event_types_used(m, file.card.outcome_types)]
    terms = " ".join(term for model in models for term in terms_used(model))
    away = (PeriodKind.ABSCONDED, PeriodKind.UNOBSERVED)
    used = {
        Record.ASSESSMENT: {
            name
            for name in chain.from_iterable(model.scales for model in models)
            if file.scales[name].retired is None
            if study.all_scales[name].retired is None or name not in cohort.retired
        },
        Record.SPELL: {n for n, p in study.data.periods.items() if p.kind in away or n in terms},
        Record.EVENT: {*file.card.event_types} if study.outcomes else (),
        Record.OFFENCE: {""} if study.outcomes else (),
        Record.ADMISSION: {""},
    }
    return (s for s in streams(cohort, types) if s.name in used.get(s.record, ()))


def _flowing(cohort: Cohort, needed: list[Stream], day: int | None) -> list[tuple[str, int]]:
    if day is None:
        return []
    then = [replace(cohort, last_day=day - back) for back in _EARLIER_DAYS]
    steady = {s.key: set.intersection(*({*flowing_windows(c, s)} for c in then)) for s in needed}
    return sorted((key, days) for key, windows in steady.items() for days in windows)


def _implied(cohort: Cohort, file: ModelFile, needed: list[Stream]) -> Records:
    """For a model that holds no rates: low ones that its card implies, and what these records
    show was coming in when it was fitted."""
    inputs = [column for model in file.outcomes.values() for column in model.inputs]
    missing = max((c.centre for c in inputs if c.factors[0].coding == "missing"), default=0)
    least = {f"FIRST:{name}": (1 - missing) / 4 for name in file.scales}
    least |= {f"EVENT:{kind}": share / 1500 for kind, share in file.card.event_types.items()}
    usual = {k: Rate(rate=rate, weight=50, dispersion=1) for k, rate in least.items() if rate > 0}
    day = file.last_day if file.time == cohort.study.data.time else None
    return Records(caseload=usual, everyone=usual, flowing=_flowing(cohort, needed, day))


def _digest(cohort: Cohort, file: ModelFile) -> Mask:
    """A SimHash (Charikar 2002) of the episodes begun by the model's last day.

    Each bit is the majority of a bit of every episode's hash, so sets that overlap agree in more
    than half, and no episode can be read from it. The first score is hashed with the id and start,
    since two agencies may both number their people from 1 and their days from 0.
    """
    scores = cohort.scores[next(iter(file.outcomes.values())).scales[0]]
    first = run_starts(scores.episode)
    keys = episode_keys(cohort)[scores.episode[first]] ^ pd.util.hash_array(scores.value[first])
    if file.last_day is not None and file.time == cohort.study.data.time:
        keys = keys[cohort.start[scores.episode[first]] <= file.last_day]
    words = [pd.util.hash_array(keys + np.uint64(salt)) for salt in range(_BITS // 64)]
    bits = np.unpackbits(np.column_stack(words).astype("<u8").view(np.uint8), axis=1)
    return np.asarray(2 * bits.sum(axis=0) > len(keys))
