"""Scores and covariates that are not what they were."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Mask, run_starts, sum_by
from reassess.ingest.extracts.pairing import CHANCE, FEWEST, Pairing, share
from reassess.ingest.extracts.snapshot import count_column, mean_column, mean_scores, value_column
from reassess.ingest.extracts.streams import Record, Stream, has_value
from reassess_schema.errors import Problem

_CHANGED = 0.2
"""The share of episodes whose values may be corrected, or moved by a late assessment."""
_ENOUGH = 20


def rescored(pair: Pairing, scale: str) -> Iterator[Problem]:
    """The same assessments have other scores."""
    scores = pair.cohort.scores[scale]
    stream = Stream(Record.ASSESSMENT, scale, scores.episode, scores.day)
    same = stream.counts(pair.seen_until)[pair.kept] == pair.then[count_column(stream)]
    then = pair.then[mean_column(scale)].to_numpy()
    now = mean_scores(pair.cohort, scale, pair.seen_until)[pair.kept]
    both = np.asarray(same) & ~np.isnan(then)
    changed = np.abs(now - then)[both] > 0.05 * pair.earlier.facts.scores[scale].sd + 1e-9
    yield from _if_many(changed, _CHANGED / 2, f"earlier scores on “{scale}”")


def unlike_scores(pair: Pairing, scale: str) -> Iterator[Problem]:
    """The new assessments, against those of the last run's final year."""
    (mean, sd, kurtosis), scores = pair.earlier.facts.scores[scale], pair.cohort.scores[scale]
    new = scores.day > pair.seen_until[scores.episode]
    episode, values = scores.episode[new], scores.value[new]
    if np.count_nonzero(run_starts(episode)) < 2 * FEWEST:
        return
    # One person's scores are alike, so many of them say little more than one does.
    each = sum_by(episode, np.ones(len(episode)))
    size = len(values) ** 2 / float(each @ each)
    ratio = values.var() / sd**2
    seen = f"Mean {values.mean():.3g} and SD {values.std():.3g}, against {mean:.3g} and {sd:.3g}."
    if direction := _shift(values, mean, sd, size, 0.3):
        yield Problem(f"New scores on “{scale}” are much {direction} than earlier ones.", seen)
    elif not 0.25 < ratio < 4 and abs(ratio - 1) > CHANCE * np.sqrt(kurtosis / size) * max(
        ratio, 1
    ):
        yield Problem(f"New scores on “{scale}” are not spread as earlier ones were.", seen)


def _shift(values: Floats, mean: float, sd: float, size: float, allowed: float) -> str:
    """Which way the mean has moved, if by more than `allowed` SDs and chance together."""
    moved = np.clip((values - mean) / sd, -4, 4).mean()
    if abs(moved) <= allowed + CHANCE / np.sqrt(size):
        return ""
    return "higher" if moved > 0 else "lower"


def recoded(pair: Pairing, name: str) -> Iterator[Problem]:
    """The same episodes have other values."""
    then = pair.then[value_column(name)]
    now = pair.cohort.traits[name][pair.kept].reset_index(drop=True)
    both = has_value(then) & has_value(now)
    then, now, what = then[both], now[both], f"values in the column “{name}”"
    if "category" not in (then.dtype.name, now.dtype.name):
        # An age that the export works out afresh moves a little for everyone.
        yield from _if_many(np.asarray((now - then).abs() > 0.5 * then.std()), _CHANGED, what)
    elif not pair.cohort.names_raters(name):  # people change officers all the time
        changed = then.astype(str) != now.astype(str)
        by_value = changed.groupby(then, observed=True).agg(["mean", "size"])
        emptied = ((by_value["mean"] > 0.8) & (by_value["size"] >= _ENOUGH)).any()
        yield from _if_many(changed.to_numpy(), 0 if emptied else _CHANGED, what)


def unlike_newcomers(pair: Pairing, name: str) -> Iterator[Problem]:
    then: pd.Series = pair.earlier.episodes[value_column(name)]
    now = pair.cohort.traits[name][~pair.kept]
    then, now = then[has_value(then)], now[has_value(now)]
    if len(now) < 2 * FEWEST or len(then) < 5 * _ENOUGH or pair.cohort.names_raters(name):
        return
    if "category" in (then.dtype.name, now.dtype.name):
        strange = ~now.astype(str).isin(then.astype(str).unique())
        if strange.mean() > 0.5 and then.nunique() <= _ENOUGH:
            yield Problem(
                f"Most new people have a value in the column “{name}” that nobody had.",
                f"New: {', '.join(now[strange].astype(str).unique()[:10])}.",
            )
    elif then.std() and (
        direction := _shift(now.to_numpy(), then.mean(), then.std(), len(now), 0.5)
    ):
        yield Problem(
            f"New people's values in the column “{name}” are much {direction} than earlier ones.",
            f"Mean {now.mean():.3g}, against {then.mean():.3g}.",
        )


def _if_many(changed: Mask, allowed: float, what: str) -> Iterator[Problem]:
    if (count := int(changed.sum())) >= FEWEST and count > allowed * len(changed):
        yield Problem(
            f"For {share(count, len(changed), len(changed))} of the people in both runs, the "
            f"{what} have changed.",
            f"{count:,} of {len(changed):,} episodes.",
        )
