"""The assessments table: for each scale, one score for each episode and day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints, Mask, day_key, run_ends, run_starts, sum_by
from reassess.cohort import Scores
from reassess.ingest.records.dated_rows import Records
from reassess.ingest.records.episodes import Episodes
from reassess.ingest.records.instruments import check_repeat_scorings, mark_other_instruments
from reassess.ingest.records.items import BLANK, Totals, read_totals, score_columns
from reassess.ingest.records.ledger import OUTSIDE, REPEAT, Account, Reason, fault, remark
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import read_categories
from reassess.ingest.values.scores import read_words
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import label_key

_EXPIRED = remark(LedgerCode.EXPIRED, "used until it expired, before any later assessment")
_OUTRANKED = Reason(LedgerCode.DUPLICATE, "another level of that day is as high or higher")


@dataclass(frozen=True)
class ScaleRows:
    """One scale in one source."""

    records: Records
    account: Account
    totals: Totals
    rater: Ints


def read_raters(sheets: Sequence[Sheet]) -> tuple[tuple[str, ...], list[Ints]]:
    """Every source's raters in one list, and each row's position in it, or -1."""
    own = [
        read_categories(sheet, sheet.optional("rater") or sheet.constant("")) for sheet in sheets
    ]
    spelling = {label_key(name): name for raters in own[::-1] for name in raters.categories}
    position = {key: i for i, key in enumerate(sorted(spelling))}
    codes = [
        np.array([*(position[label_key(name)] for name in raters.categories), -1], np.int32)[
            raters.codes
        ]
        for raters in own
    ]
    return tuple(spelling[key] for key in position), codes


def read_scale(records: Records, rater: Ints, name: str, held: Scale, study: Study) -> ScaleRows:
    """`held` is the scale, less any total or items that this source lacks."""
    sheet, account = records.sheet, records.account("assessments", name)
    mark_other_instruments(records, name, held, study, account)
    # A row with neither date nor score, as in a flat file, is not a faulty assessment.
    columns = [sheet[header] for header in score_columns(name, held)]
    unscored = np.all([c.blank(sheet.source.missing)[c.codes] for c in columns], axis=0)
    account.mark(unscored & (records.when.blank | records.when.placeholder), BLANK)
    records.mark_faults(account)
    check_repeat_scorings(records, rater, name, held, account.open & ~unscored)
    totals, items = read_totals(sheet, name, held, account), study.scales[name].items
    if not held.items:
        totals = replace(totals, items=np.full((len(sheet), len(items)), np.nan, np.float32))
    return ScaleRows(records, account, totals, rater)


def read_level(records: Records, rater: Ints, name: str, study: Study) -> ScaleRows:
    """An official level's rank, whatever the row's instrument."""
    sheet, account = records.sheet, records.account("assessments", name)
    column = sheet.role(name)
    ranks = read_words(sheet, column, study.level_scales[name].answer_values)
    account.mark(ranks.blank, Reason(LedgerCode.NO_SCORE, "no level", listed=False))
    records.mark_faults(account)
    remedy = "Add it to levels under [official] or, if it is no level, to the table's missing."
    text = f"{column.name} is not an official level"
    account.mark(ranks.unreadable, fault(LedgerCode.OUT_OF_RANGE, text, remedy, column))
    totals = Totals(ranks.value, np.empty((len(sheet), 0), dtype=np.float32))
    return ScaleRows(records, account, totals, rater)


def place_scores(
    sources: Sequence[ScaleRows], name: str, episodes: Episodes, study: Study
) -> Scores:
    scale, is_level = study.all_scales[name], name not in study.scales
    _mark_repeats(sources, is_level)
    parts = [_placed(source, scale, episodes, study) for source in sources]
    scores = _one_a_day(
        *(np.concatenate(arrays) for arrays in zip(*(p[1:] for p in parts), strict=True))
    )
    for source, (row, episode, day, *_) in zip(sources, parts, strict=True):
        if scale.expires_days:
            lapsed = _days_until_replaced(scores, episodes, episode, day) > scale.expires_days
            source.account.mark(row[lapsed], _EXPIRED)
    return scores


def _placed(source: ScaleRows, scale: Scale, episodes: Episodes, study: Study) -> tuple[Any, ...]:
    """For each use of a row in an episode: the row, episode, day, score, rater and items."""
    account, records, totals = source.account, source.records, source.totals
    row, episode = episodes.pair(account, records.person)
    day = records.when.day[row] - episodes.start[episode]
    in_time = records.when.day[row] <= episodes.end[episode]
    inside = in_time & (scale.static | (day >= -study.analysis.lookback_days))
    account.mark_all_but(row[in_time], OUTSIDE)
    account.mark_all_but(
        row[inside], Reason(LedgerCode.BEFORE_LOOKBACK, "older than the look-back")
    )
    for rows, reason in totals.remarks:
        account.mark(rows, reason)
    records.mark_fallbacks(account)
    row = row[inside]
    return (
        row,
        episode[inside],
        day[inside],
        totals.value[row],
        source.rater[row],
        totals.items[row],
    )


def _days_until_replaced(scores: Scores, episodes: Episodes, episode: Ints, day: Ints) -> Ints:
    """From each of these assessments to the episode's next, or to the end of its follow-up."""
    length = (episodes.end - episodes.start)[scores.episode]
    until = np.where(run_ends(scores.episode), length, np.roll(scores.day, -1))
    at = np.searchsorted(day_key(scores.episode, scores.day), day_key(episode, day))
    return until[at] - day


def _mark_repeats(sources: Sequence[ScaleRows], is_level: bool) -> None:
    """Rows with the same person, day, rater and score count once, whichever source they are in.

    A mean of two official levels is no level, so only a day's highest stands.
    """
    rows = [np.flatnonzero(source.account.open) for source in sources]
    columns = [
        (day_key(s.records.person[own], s.records.when.day[own]), s.rater[own], s.totals.value[own])
        for s, own in zip(sources, rows, strict=True)
    ]
    key, rater, value = (np.concatenate(arrays) for arrays in zip(*columns, strict=True))
    order = np.argsort(key, kind="stable")
    crowded = order[~(run_starts(key[order]) & run_ends(key[order]))]
    same = np.zeros(len(key), dtype=bool)
    crowded = crowded[np.lexsort((rater[crowded], -value[crowded]))]
    alike = (key,) if is_level else (key, rater, value)
    same[crowded] = pd.DataFrame({at: own[crowded] for at, own in enumerate(alike)}).duplicated()
    for source, own, repeated in zip(
        sources, rows, np.split(same, np.cumsum([*map(len, rows)])), strict=False
    ):
        source.account.mark(own[repeated], _OUTRANKED if is_level else REPEAT)


def _one_a_day(episode: Ints, day: Ints, value: Floats, rater: Ints, items: Floats) -> Scores:
    key = day_key(episode, day)
    order = np.argsort(key, kind="stable")
    key = key[order]
    first, last = run_starts(key), run_ends(key)
    heads, several = order[first], ~last[first]
    scores = Scores(
        episode=episode[heads].astype(np.int32, copy=False),
        day=day[heads].astype(np.int32, copy=False),
        value=value[heads].astype(float, copy=False),
        count=np.ones(len(heads), dtype=np.int32),
        rater=rater[heads].astype(np.int32, copy=False),
        disagreement=np.full(len(heads), np.nan),
        items=items[heads],
        paired_items=items[np.zeros((0, 2), dtype=int)],
    )
    crowded = ~(first & last)
    rows = order[crowded]
    averaged, paired = _averaged(first[crowded], value[rows], rater[rows], items[rows])
    for name, values in averaged.items():
        getattr(scores, name)[several] = values
    if not len(rows):
        return scores
    starts = np.flatnonzero(first)
    ends = [each.reduceat(value[order], starts) for each in (np.minimum, np.maximum)]
    return replace(scores, paired_items=paired, extremes=np.array(ends, np.float32).T)


def _averaged(
    first: Mask, value: Floats, rater: Ints, items: Floats
) -> tuple[dict[str, Floats | Ints], Floats]:
    """The columns for days with several scorings, and the items of those with two raters."""
    heads, occasion = np.flatnonzero(first), np.cumsum(first) - 1
    count = np.diff(heads, append=len(first))
    mean = sum_by(occasion, value) / count
    lowest, highest = np.minimum.reduceat(rater, heads), np.maximum.reduceat(rater, heads)
    spread = sum_by(occasion, (value - mean[occasion]) ** 2) / (count - 1)
    doubled = (lowest >= 0) & (lowest != highest)
    by_rater = np.lexsort((rater, occasion))
    return {
        # Rounded so that the order of the rows cannot change the last digit.
        "value": mean.round(12),
        "count": count,
        "rater": np.where(lowest == highest, lowest, -1),
        "disagreement": np.where(doubled, spread, np.nan),
        "items": _mean_where_scored(items, heads),
    }, items[by_rater[np.column_stack([heads, heads + count - 1])[doubled]]]


def _mean_where_scored(items: Floats, heads: Ints) -> Floats:
    """One rater's blank, or a copy that holds only the total, must not erase another's item."""
    scorings = np.add.reduceat(~np.isnan(items), heads, dtype=np.float32)
    total = np.add.reduceat(np.nan_to_num(items), heads)
    return np.asarray(total / np.where(scorings > 0, scorings, np.nan))
