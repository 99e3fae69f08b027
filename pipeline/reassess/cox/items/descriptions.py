"""Each item's and domain's values, change and agreement between raters."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints, run_ends, run_starts, sum_by
from reassess.cohort import Cohort
from reassess.cox.items.components import Component, commonest, components
from reassess.engine.job import Job, JobResult
from reassess.stats.inference import Interval
from reassess.stats.intraclass import icc_of_pairs
from reassess_schema.outputs.cox.items import ItemKind, ItemStatus

_MOST_BANDS = 12
Cells = dict[str, object]


def describe_items(job: Job) -> JobResult:
    cohort, parts = job.cohort, components(job.cohort, job.scale)
    describers = [_at_first, _agreement, *([] if job.definition.static else [_change])]
    lines = [part.labels for part in parts]
    for line, part in zip(lines, parts, strict=True):
        for describe in describers:
            line.update(describe(cohort, part))
    tables = {"items": pd.DataFrame(lines)}
    if cohort.study.analysis.details:
        tables["item_values"] = pd.DataFrame(
            part.labels | line for part in parts for line in _frequencies(cohort, part)
        )
    return job.result(tables)


def _firsts(cohort: Cohort, part: Component) -> Ints:
    """The position of each person's first assessment."""
    return np.flatnonzero(run_starts(cohort.person[cohort.scores[part.scale].episode]))


def _at_first(cohort: Cohort, part: Component) -> Cells:
    values = part.values[_firsts(cohort, part)]
    values = values[~np.isnan(values)]
    # An item has so few values that its mean and SD give back the number of people at each.
    groups = values.round() if part.kind is ItemKind.ITEM else values == commonest(values)
    return {
        "people": len(values),
        "people_fewest": min(np.unique(groups, return_counts=True)[1], default=0),
        "mean": values.mean() if len(values) else np.nan,
        "sd": values.std(ddof=1) if len(values) > 1 else np.nan,
    }


def _frequencies(cohort: Cohort, part: Component) -> Iterator[Cells]:
    """The bands come from the study file's ranges, so no row's label is anyone's own value."""
    firsts = _firsts(cohort, part)
    values, (low, high) = part.values[firsts], part.limits
    blank = np.isnan(values)
    width = np.ceil((high - low + 1) / _MOST_BANDS)
    # Two raters' mean may lie between two values.
    band = (np.clip(np.round(values[~blank] - low), 0, high - low) // width).astype(int)
    for i, people in enumerate(np.bincount(band, minlength=int((high - low) // width) + 1)):
        yield {"status": ItemStatus.SCORED, "value": low + i * width, "people": people}
    total_only = np.isnan(cohort.scores[part.scale].items[firsts]).all(axis=1)
    blank_status = ItemStatus.NOT_APPLICABLE if part.optional else ItemStatus.MISSING
    for status, who in ((blank_status, blank & ~total_only), (ItemStatus.TOTAL_ONLY, total_only)):
        yield {"status": status, "value": np.nan, "people": int(who.sum())}


def _change(cohort: Cohort, part: Component) -> Cells:
    """An assessment without a value is passed over, so a blank is never taken for a move."""
    used = cohort.counts_as_change(part.scale) & ~np.isnan(part.values)
    episode, values = cohort.scores[part.scale].episode[used], part.values[used]
    first, last = run_starts(episode), run_ends(episode)
    if first.all():
        return {}
    moved = (values != np.roll(values, 1))[~first]
    change = values[last & ~first] - values[first & ~last]
    return {
        "people_reassessed": cohort.count_people(episode[~first]),
        "people_moved": cohort.count_people(episode[~first][moved]),
        "people_still": cohort.count_people(episode[~first][~moved]),
        "moved_share": moved.mean(),
        **_clustered_mean(change, cohort.person[episode[last & ~first]]).named("change"),
    }


def _clustered_mean(values: Floats, person: Ints) -> Interval:
    """A mean, with an interval that allows for a person's having several values."""
    people, mean = len(np.unique(person)), float(values.mean())
    if people < 2:
        return Interval(mean)
    squares = (sum_by(person, values - mean) ** 2).sum() * people / (people - 1)
    return Interval.normal(mean, np.sqrt(squares) / len(values))


def _agreement(cohort: Cohort, part: Component) -> Cells:
    """From each person's first day with two values, so that the pairs are independent."""
    scores, complete = cohort.scores[part.scale], ~np.isnan(part.pairs).any(axis=1)
    person = cohort.person[scores.episode[~np.isnan(scores.disagreement)]][complete]
    pairs = part.pairs[complete][run_starts(person)]
    if not len(pairs):
        return {}
    return {"people_scored_twice": len(pairs), **icc_of_pairs(pairs).named("icc")}
