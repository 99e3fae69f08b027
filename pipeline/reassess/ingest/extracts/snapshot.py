"""What a run analysed, in just the detail that the next extract is checked against."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from reassess.arrays import Floats, Ints, sum_by
from reassess.cohort import Cohort
from reassess.ingest.extracts.streams import Record, Stream, inflow, last_day, streams, types_used

_EVENT_WINDOWS = (180, 365)
"""Charges are entered months late, so a shorter window is thin in any extract."""
WINDOWS = {
    Record.EVENT: _EVENT_WINDOWS,
    Record.OFFENCE: _EVENT_WINDOWS,
    Record.ADMISSION: _EVENT_WINDOWS,
    Record.ASSESSMENT: (60, 180, 365),
    Record.ITEMS: (60, 180, 365),
    Record.VALUE: (60, 180, 365),
}
"""The days over which each must keep coming in. A programme may end, so spells have none."""
DRY, _FLOWING = 0.1, 0.5
"""Shares of a stream's usual rate. The gap keeps chance from carrying it from one to the other."""
ENOUGH_EXPECTED = 20


class Spread(NamedTuple):
    mean: float
    sd: float
    kurtosis: float


class Census(NamedTuple):
    """For every type of event, the episodes that had one by a day."""

    day: int
    episodes: dict[str, int]


class Facts(BaseModel):
    """The part of a snapshot that is not by episode."""

    last_day: int
    dates: bool
    flowing: list[tuple[str, int]]
    """The streams and windows that were coming in, so that their drying up would be news."""
    types: list[str]
    """Of event."""
    census: Census
    scores: dict[str, Spread]
    """Of each scale's scores of the last year."""


@dataclass(frozen=True, repr=False)
class Snapshot:
    """It is about people, though it holds no id."""

    facts: Facts
    episodes: pd.DataFrame
    """A row for each: `key`, `start`, `length`, `supervised`, and the columns that the functions
    below name."""


def count_column(stream: Stream) -> str:
    return f"count:{stream.key}"


def recent_column(stream: Stream) -> str:
    """Records of the last year, which may yet be withdrawn or joined by late ones."""
    return f"recent:{stream.key}"


def mean_column(scale: str) -> str:
    return f"mean:{scale}"


def value_column(name: str) -> str:
    return f"value:{name}"


def episode_keys(cohort: Cohort) -> Ints:
    both = pd.DataFrame(
        {"id": cohort.person_id.to_numpy(object), "start": cohort.start.astype(int)}
    )
    return np.asarray(pd.util.hash_pandas_object(both, index=False, categorize=False))


def mean_scores(cohort: Cohort, scale: str, until: Ints) -> Floats:
    """Each episode's mean score up to that day of it, or NaN."""
    scores = cohort.scores[scale]
    keep = scores.day <= until[scores.episode]
    counts = np.bincount(scores.episode[keep], minlength=len(cohort))
    totals = sum_by(scores.episode[keep], scores.value[keep], len(cohort))
    return totals / np.where(counts > 0, counts, np.nan)


def episodes_by_type(cohort: Cohort) -> dict[str, int]:
    events = cohort.events
    pairs = np.unique(events.type.astype(np.int64) * len(cohort) + events.episode)
    counts = np.bincount(pairs // len(cohort), minlength=len(events.names))
    found = {name: int(count) for name, count in zip(events.names, counts, strict=True) if count}
    return dict.fromkeys(types_used(cohort), 0) | found


def snapshot(
    cohort: Cohort, flowing: Iterable[tuple[str, int]] = (), census: Census | None = None
) -> Snapshot:
    """`flowing` and `census` come from earlier runs, so that a slow change still adds up."""
    end, dates = last_day(cohort), cohort.study.data.time == "dates"
    year_ago = np.minimum(end - 365 - cohort.start, cohort.length)
    episodes = {
        "key": episode_keys(cohort),
        "start": cohort.start,
        "length": cohort.length,
        "supervised": cohort.under_supervision(),
        **{mean_column(s): mean_scores(cohort, s, cohort.length) for s in cohort.scores},
        **{value_column(name): column.array for name, column in cohort.traits.items()},
    }
    coming = set(flowing)
    for stream in streams(cohort):
        counts = stream.counts(cohort.length).astype(np.int32)
        episodes[count_column(stream)] = counts
        episodes[recent_column(stream)] = counts - stream.counts(year_ago).astype(np.int32)
        coming.update((stream.key, days) for days in flowing_windows(cohort, stream) if dates)
    facts = Facts(
        last_day=end,
        dates=dates,
        flowing=sorted(coming),
        types=list(types := episodes_by_type(cohort)),
        census=census or Census(end, types),
        scores=_recent_scores(cohort, end - 365),
    )
    return Snapshot(facts, pd.DataFrame(episodes))


def flowing_windows(cohort: Cohort, stream: Stream) -> Iterator[int]:
    for days in WINDOWS.get(stream.record, ()):
        found, expected = inflow(cohort, stream, days)
        if found <= DRY * expected and expected >= ENOUGH_EXPECTED:
            return  # or each longer window in turn would stop a run for the same cause
        if found >= _FLOWING * expected > 0:
            yield days


def _recent_scores(cohort: Cohort, since: int) -> dict[str, Spread]:
    found = {}
    for name, scores in cohort.scores.items():
        recent = cohort.start[scores.episode] + scores.day > since
        values = scores.value[recent] if recent.sum() >= 100 else scores.value
        if len(values) > 1 and (sd := float(values.std())):
            mean = float(values.mean())
            found[name] = Spread(
                mean, sd, float(np.mean(np.square(np.square((values - mean) / sd))))
            )
    return found
