"""Reliable change, first assessment against last."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reassess.arrays import Ints, mostly_whole, run_ends, run_starts
from reassess.change.indices import CATEGORIES, METHODS, Pairs
from reassess.change.reassessments import against_first
from reassess.change.tally import tally_categories
from reassess.change.verdicts import Judge
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.sem import Measurement
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Z95
from reassess_schema.outputs.change.categories import ChangeCategory
from reassess_schema.study.scale import Scale

_ALL_CATEGORIES = [
    *CATEGORIES,
    ChangeCategory.NOT_LABELLED.value,
    ChangeCategory.NOT_REASSESSED.value,
]
_RELIABILITIES = (0.7, 0.75, 0.8, 0.85, 0.9, 0.95)


@dataclass(frozen=True)
class Change:
    """Each episode's first and last assessments on one scale."""

    scores: Scores
    scale: Scale
    measurement: Measurement
    first: Ints
    """For each assessed episode, the position of its first assessment."""
    last: Ints
    person: Ints
    """For each reassessed episode, its person."""
    judged: Pairs | None
    """The reassessed episodes' scores and error, as they are labelled. None if error is unknown."""

    @classmethod
    def of(cls, cohort: Cohort, name: str, measurement: Measurement) -> "Change":
        scores, judged = cohort.before_reoffence(name), None
        first, last = (np.flatnonzero(edge(scores.episode)) for edge in (run_starts, run_ends))
        again = last[last > first]
        if error := measurement.label_error:
            reliability = measurement.reliability(error.sem.value)
            judged = replace(against_first(cohort, scores, error, again), reliability=reliability)
        person = cohort.person[scores.episode[again]]
        return cls(scores, cohort.study.scales[name], measurement, first, last, person, judged)

    def pairs(self, sem: float) -> Pairs:
        """The scores as they were given, with an even error."""
        again, value = self.last > self.first, self.scores.value
        reliability = self.measurement.reliability(sem)
        return Pairs(value[self.first[again]], value[self.last[again]], sem, reliability)


def person_table(
    cohort: Cohort, change: Change, judge: Judge | None
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each assessed episode, and notes on why nobody is labelled if that is so."""
    scores, again = change.scores, change.last > change.first
    first, last = scores.value[change.first], scores.value[change.last]
    episode = scores.episode[change.first]
    table = pd.DataFrame({"first": first, "last": np.where(again, last, np.nan), "index": np.nan})
    category, notes = np.where(again, len(CATEGORIES), len(CATEGORIES) + 1), []
    if change.judged and again.any():
        name = change.scale.change_method
        try:
            found = METHODS[name].classify(change.judged, change.scale.direction)
            table.loc[again, "index"], category[again] = found
        except NotEstimableError as error:
            notes.append(f"Nobody is labelled, because the {name} index is undefined: {error}.")
    table["category"] = pd.Categorical.from_codes(category, _ALL_CATEGORIES)
    table["reliability_needed"] = _reliability_needed(last - first, change.measurement.sd)
    if change.scale.cutoff is not None:
        table["clinical"] = _clinical(table, change.scale, change.scale.cutoff)
    if judge:
        verdicts = judge.verdicts(judge.latest).join(judge.odds(last[again]))
        table = table.join(verdicts.set_axis(np.flatnonzero(again)))
    table["assessments"] = change.last - change.first + 1
    table["first_date"] = cohort.calendar(episode, scores.day[change.first])
    table["last_date"] = cohort.calendar(episode, scores.day[change.last])
    return cohort.identify(episode, table), notes


def _reliability_needed(change: np.ndarray, sd: float) -> np.ndarray:
    """The reliability above which each change is reliable by Jacobson and Truax (1991)."""
    if not sd > 0:
        return np.full(len(change), np.nan)
    return np.where(change == 0, np.nan, np.maximum(1 - (change / (Z95 * sd)) ** 2 / 2, 0))


def _clinical(table: pd.DataFrame, scale: Scale, cutoff: float) -> pd.Categorical:
    """Clinically significant change (Jacobson and Truax, 1991): reliable, and past a cut-off."""
    was, now = ((table[end] - cutoff) * scale.direction >= 0 for end in ("first", "last"))
    crossed = [
        (table["category"] == ChangeCategory.IMPROVED) & was & ~now,
        (table["category"] == ChangeCategory.DETERIORATED) & ~was & now,
    ]
    return pd.Categorical.from_codes(
        np.select(crossed, [0, 1], -1), ["left the risky side", "entered the risky side"]
    )


def summary_table(people: pd.DataFrame) -> pd.DataFrame:
    """The number of episodes, and of different people, in each category of change."""
    counts = people["category"].value_counts(sort=False)
    unlabelled = counts[ChangeCategory.NOT_LABELLED] > 0 or not counts[list(CATEGORIES)].any()
    counts = counts.drop(list(CATEGORIES) if unlabelled else [ChangeCategory.NOT_LABELLED])
    table = pd.DataFrame({"category": counts.index.astype(str), "people": counts.to_numpy()})
    table["distinct_people"] = table["category"].map(_ids_by_category(people).nunique())
    if "clinical" in people and not unlabelled:
        crossed = _ids_by_category(people[people["clinical"].notna()])
        for name, counts in (("", crossed.size()), ("distinct_", crossed.nunique())):
            moved = counts[[ChangeCategory.IMPROVED, ChangeCategory.DETERIORATED]]
            table[f"{name}crossed_cutoff"] = table["category"].map(moved)
    return table


def _ids_by_category(people: pd.DataFrame) -> Any:
    return people.groupby("category", observed=False)["person_id"]


def by_method(change: Change) -> pd.DataFrame:
    """The number in each category under every reliable change index."""
    if not (pairs := change.judged):
        return pd.DataFrame()
    lines = [{"method": name} | line for name in METHODS for line in _counts(change, name, pairs)]
    return pd.DataFrame(lines)


def by_reliability(change: Change) -> pd.DataFrame:
    """The number in each category if the scale's reliability were each of several values."""
    sd, lines = change.measurement.sd, []
    for reliability in _RELIABILITIES if sd > 0 else ():
        sem = sd * np.sqrt(1 - reliability)
        pairs = replace(change.pairs(sem), reliability=reliability)
        lines += [
            {"reliability": reliability, "sem": sem} | line
            for line in _counts(change, change.scale.change_method, pairs)
        ]
    return pd.DataFrame(lines)


def _counts(change: Change, method: str, pairs: Pairs) -> Iterator[dict[str, int]]:
    """The counts by category under one index, or nothing where that index is undefined."""
    with suppress(NotEstimableError):
        if len(pairs.first):
            _, category = METHODS[method].classify(pairs, change.scale.direction)
            yield tally_categories(change.person, category)


def binned_pairs(change: Change) -> pd.DataFrame:
    """First against last scores on a grid, coarser for fewer people."""
    pairs, scale = change.pairs(1.0), change.scale
    if not len(pairs.first):
        return pd.DataFrame()
    bins = int(np.clip(np.sqrt(len(pairs.first) / 15), 2, 14))
    low, high = scale.min, scale.max
    if mostly_whole(pairs.first):
        # Whole scores need bins of whole width, or some would hold more values than others.
        low, width = low - 0.5, np.ceil((high - low + 1) / bins)
    else:
        width = (high - low) / bins * (1 + 1e-12)
    corners = [low + (scores - low) // width * width for scores in (pairs.first, pairs.last)]
    cells = pd.Series(change.person).groupby(corners).agg(people="size", distinct_people="nunique")
    table = cells.rename_axis(["first_from", "last_from"]).reset_index()
    table.insert(2, "width", width)
    return table
