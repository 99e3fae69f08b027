"""How often each kind of record comes, for a comparison in which no episode can be matched."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy import special

from reassess.arrays import Ints, Mask, run_starts
from reassess.cohort import Cohort
from reassess.ingest.extracts.counts import EVENTS, may_go
from reassess.ingest.extracts.pairing import FEWEST
from reassess.ingest.extracts.snapshot import DRY
from reassess.ingest.extracts.streams import Record, Stream, days_to_assess
from reassess_schema.errors import Problem
from reassess_schema.model_card import Rate

_FIRST_BY, _AGAIN_FROM = 60, 180
"""Days of an episode. A caseload of newcomers rightly has few assessments, and no second ones."""
_BY_CHANCE = 1e-4
_ROUNDING = 0.05
"""A stored rate has two figures."""


def rates(cohort: Cohort, stream: Stream, among: Mask, fewest: int) -> Iterator[tuple[str, Rate]]:
    """Of the stream's parts that at least `fewest` people have."""
    for part, counts, exposure in _parts(cohort, stream, among):
        if cohort.count_people(counts > 0) >= fewest:
            rate = counts.sum() / exposure.sum()
            dispersion = max(np.square(counts - rate * exposure).sum() / counts.sum(), 1)
            exact = {"rate": rate, "weight": counts.sum() / dispersion, "dispersion": dispersion}
            yield part.key, Rate(**{name: float(f"{x:.2g}") for name, x in exact.items()})


def too_few(
    cohort: Cohort, stream: Stream, among: Mask, usual: Mapping[str, Rate], share: float
) -> Iterator[Problem]:
    """Under `share` of the usual rate, and fewer than chance explains.

    Counts are taken as overdispersed Poisson. The usual rate is itself an estimate, which makes
    them negative binomial.
    """
    for part, counts, exposure in _parts(cohort, stream, among):
        if was := usual.get(part.key):
            found, expected = counts.sum(), was.rate * exposure.sum()
            odds = expected / was.dispersion / was.weight
            chance = special.betainc(was.weight, found / was.dispersion + 1, 1 / (1 + odds))
            if found < share * expected and chance < _BY_CHANCE:
                few = "hardly any" if found <= DRY * expected else "far too few"
                yield Problem(
                    f"There are {few} {part}, by the rate in the model's records.",
                    f"{found:,}, where about {expected:,.0f} would be usual.",
                )


def fewer_by(
    cohort: Cohort, stream: Stream, day: int, then: Mapping[str, Rate]
) -> Iterator[Problem]:
    """For the very episodes that had these rates on that day, so that chance plays no part."""
    begun = cohort.start <= day
    cut = replace(cohort, length=np.clip(day - cohort.start, 0, cohort.length))
    allowed = cohort.study.schedule.max_row_loss / 2 + _ROUNDING
    for part, counts, exposure in _parts(cut, stream, begun):
        if was := then.get(part.key):
            found, expected = counts.sum(), was.rate * exposure.sum()
            settled = part.counts(np.minimum(day - 365 - cohort.start, cut.length)).sum()
            unsettled = may_go(int(found - settled)) if part.record in EVENTS else 0
            if expected - found > allowed * expected + unsettled + FEWEST:
                yield Problem(
                    f"There are fewer {part} than the model was fitted to, in the same episodes "
                    "over the same days.",
                    f"About {expected:,.0f} then, {found:,} now.",
                )


def _parts(cohort: Cohort, stream: Stream, among: Mask) -> Iterator[tuple[Stream, Ints, Ints]]:
    """With each episode's count and exposure. First and later assessments go missing apart."""
    if stream.record is not Record.ASSESSMENT:
        yield stream, among * stream.counts(cohort.length), among * (cohort.length + 1)
        return
    due = among & (days_to_assess(cohort, cohort.length) >= _FIRST_BY)
    scored = due & (stream.counts(cohort.length) > 0)
    yield replace(stream, record=Record.FIRST), 1 * scored, 1 * due
    if not cohort.study.all_scales[stream.name].static:
        again = ~run_starts(stream.episode) & (stream.day > _AGAIN_FROM)
        later = Stream(Record.LATER, stream.name, stream.episode[again], stream.day[again])
        days = scored * days_to_assess(cohort, cohort.length, _AGAIN_FROM)
        yield later, (days > 0) * later.counts(cohort.length), days
