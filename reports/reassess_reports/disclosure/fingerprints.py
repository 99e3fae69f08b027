"""Hashes of each person's records, from which two runs can be compared without their data.

There is a column for each kind of record, so that runs with different scales or covariates are
compared on what they have in common. Ids play no part, as an agency may issue new ones with each
export. Nor does the records' last day, which lengthens everyone's follow-up and is nobody's record.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from reassess.arrays import Ints
from reassess.cohort import Cohort
from reassess.ingest.extracts.streams import last_day
from reassess_schema.outputs.change.case_files import Entry
from reassess_schema.study.sources import PeriodKind

Hashes = NDArray[np.uint64]
Records = tuple[str, Ints, Hashes]
"""A kind of record, and for each record its owner and its hash."""

_SEED, _MULTIPLIER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_HALF = np.uint64(32)
_BLANK = -1e300


@dataclass(frozen=True, repr=False)
class Fingerprints:
    people: pd.DataFrame
    """A row for each person, and for each kind of record the sum of their hashes: 0 for none."""
    tallies: Mapping[str, int]
    """Counts that stand in for records which have no hash."""

    def people_differing(self, other: "Fingerprints") -> int:
        """The fewest people who would have to change, come or go to make one run the other."""
        kinds = [kind for kind in self.people if kind in other.people]
        counts = _wholes(self.people, kinds).sub(_wholes(other.people, kinds), fill_value=0)
        if differing := max(counts.clip(lower=0).sum(), -counts.clip(upper=0).sum()):
            return int(differing)
        common = self.tallies.keys() & other.tallies.keys()
        return max((abs(self.tallies[key] - other.tallies[key]) for key in common), default=0)


def _wholes(people: pd.DataFrame, kinds: list[str]) -> pd.Series:
    """How many people have each set of records. Those with none of these kinds are not counted."""
    columns = [people[kind].to_numpy() for kind in kinds]
    hashes = _hashed(*columns)[np.any(columns, axis=0)] if kinds else np.zeros(0, np.uint64)
    distinct, counts = np.unique(hashes, return_counts=True)
    return pd.Series(counts, distinct)


def of_cohort(cohort: Cohort) -> Fingerprints:
    records = ((kind, cohort.person[episode], hashes) for kind, episode, hashes in _records(cohort))
    tallies = {}
    for group, absent in cohort.absentees.items():
        tallies[str(group)] = int(absent.people)
        tallies |= {f"{group}:{outcome}": int(count) for outcome, count in absent.events.items()}
    return Fingerprints(_summed(records, int(cohort.person.max()) + 1), tallies)


def _records(cohort: Cohort) -> Iterator[Records]:
    start, everyone = cohort.start.astype(np.int64), np.arange(len(cohort))

    def ended(episode: Ints, day: Ints) -> ArrayLike:
        calendar = start[episode] + day
        return np.where(calendar < last_day(cohort), calendar, np.nan)

    yield "episodes", everyone, _hashed(start)
    yield "follow-up", everyone, _hashed(ended(everyone, cohort.length), cohort.outcome_unknown)
    if cohort.supervised_days is not None:
        yield "supervision", everyone, _hashed(ended(everyone, cohort.supervised_days))
    events = cohort.events
    offences = _hashed(start[events.episode] + events.day, _named(events.type, events.names))
    yield "charges", events.episode, _hashed(offences, events.recorded)
    once = ~pd.Series(_hashed(offences, events.episode)).duplicated().to_numpy()
    yield "events", events.episode[once], offences[once]
    spell_kinds = {
        f"spells:{name}": s for name, s in {"": cohort.custody, **cohort.periods}.items()
    }
    # These are there even if empty, as a study that gains such a period changes its people's time.
    spell_kinds["at large"] = cohort.spells_of(PeriodKind.ABSCONDED)
    spell_kinds["unseen"] = cohort.unseen(cohort.study.outcome_types)
    for kind, spells in spell_kinds.items():
        days = start[spells.episode] + spells.start, ended(spells.episode, spells.end)
        yield kind, spells.episode, _hashed(*days)
        if (exits := spells.exit) is not None:
            yield (
                f"exits:{kind}",
                spells.episode,
                _hashed(*days, _named(exits.codes, exits.categories)),
            )
    for name, scores in cohort.scores.items():
        totals = _hashed(start[scores.episode] + scores.day, scores.value)
        yield f"scores:{name}", scores.episode, totals
        forms = _hashed(totals, scores.count, _named(scores.rater, cohort.raters), *scores.items.T)
        yield f"forms:{name}", scores.episode, forms
    for name, column in [*cohort.traits.items(), *cohort.assignment.items()]:
        is_text = column.dtype == "category"
        values = _named(column.cat.codes, column.cat.categories) if is_text else column
        yield f"column:{name}", everyone, _hashed(values)


def of_tables(
    episodes: pd.DataFrame, timeline: pd.DataFrame, assessments: pd.DataFrame
) -> pd.DataFrame:
    """As much of `Fingerprints.people` as a run's restricted tables give. Any may be empty."""
    ids = pd.Index([*episodes["person_id"], *assessments["person_id"].unique()]).unique()

    def records(kind: str, table: pd.DataFrame, day: str, *more: ArrayLike) -> Records:
        days = table[day].to_numpy()
        days = days.astype("datetime64[D]").astype(np.int64) if days.dtype.kind == "M" else days
        return kind, ids.get_indexer(table["person_id"]), _hashed(days, *more)

    kinds = [
        records(f"scores:{scale}", rows, "date", rows["score"])
        for scale, rows in assessments.groupby("scale", observed=True)
    ]
    if len(episodes):
        events = timeline[~timeline["entry"].isin([Entry.CUSTODY, Entry.PERIOD])]
        events = events.dropna(subset="episode_start")
        kinds.append(records("episodes", episodes, "episode_start"))
        kinds.append(records("events", events, "start", _named(*events["name"].factorize())))
    return _summed(kinds, len(ids))


def _summed(records: Iterable[Records], people: int) -> pd.DataFrame:
    sums = {}
    for kind, person, hashes in records:
        sums[kind] = np.zeros(people, np.uint32)
        np.add.at(sums[kind], person, (hashes >> _HALF).astype(np.uint32))
    return pd.DataFrame(sums)


def _named(codes: ArrayLike, names: Iterable[object]) -> Hashes:
    """By name, as one more person can renumber the codes. The code -1 is for no name."""
    hashes = pd.util.hash_array(np.array([*map(str, names), ""], dtype=object))
    return np.asarray(hashes[np.asarray(codes)])


def _hashed(*columns: ArrayLike) -> Hashes:
    """One hash for each row. Run folders hold its results, so it must never change."""
    hashes = np.full(np.shape(columns[0]), _SEED)
    for column in map(np.asarray, columns):
        if column.dtype != np.uint64:
            column = np.nan_to_num(column.astype(float) + 0.0, False, _BLANK).view(np.uint64)
        hashes ^= column ^ (column >> _HALF)
        hashes *= _MULTIPLIER
        hashes ^= hashes >> _HALF
    return hashes
