"""The assessments table: for each scale, one score for each episode and day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints, Mask, day_key, run_ends, run_starts, sum_by
from reassess.cohort import Scores
from reassess.ingest.records.dated_rows import DatedRows
from reassess.ingest.records.episodes import Episodes
from reassess.ingest.records.instruments import check_repeat_scorings, mark_other_instruments
from reassess.ingest.records.items import BLANK, read_totals, score_columns
from reassess.ingest.records.ledger import OUTSIDE, REPEAT, Reason, fault, remark
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import read_categories
from reassess.ingest.values.scores import read_words
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import label_key

_EXPIRED = remark(LedgerCode.EXPIRED, "used until it expired, before any later assessment")
_OUTRANKED = Reason(LedgerCode.DUPLICATE, "another level of that day is as high or higher")


@dataclass(eq=False, kw_only=True)
class ScaleRows(DatedRows):
    """One scale in one source."""

    value: Floats
    items: Floats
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


def _for_scale(source: DatedRows, name: str) -> DatedRows:
    """A source is dated once, but each of its scales has an account of its own."""
    return replace(source, scale=name, fate=source.fate.copy(), reasons=[*source.reasons])


def read_scale(source: DatedRows, rater: Ints, name: str, held: Scale) -> ScaleRows:
    """`held` is the scale, less any total or items that this source lacks."""
    sheet, rows = source.sheet, _for_scale(source, name)
    mark_other_instruments(rows, held)
    # A row with neither date nor score, as in a flat file, is not a faulty assessment.
    unscored = np.all([sheet.blank(sheet[h]) for h in score_columns(name, held)], axis=0)
    rows.mark(unscored & (rows.when.blank | rows.when.placeholder), BLANK)
    rows.mark_faults()
    check_repeat_scorings(rows, rater, held, rows.open & ~unscored)
    value, items = read_totals(rows, held)
    if not held.items:
        items = np.full((len(sheet), len(rows.scope.study.scales[name].items)), np.nan, np.float32)
    return ScaleRows(**vars(rows), value=value, items=items, rater=rater)


def read_level(source: DatedRows, rater: Ints, name: str) -> ScaleRows:
    """An official level's rank, whatever the row's instrument."""
    rows, column = _for_scale(source, name), source.sheet.role(name)
    ranks = read_words(rows.sheet, column, rows.scope.study.level_scales[name].answer_values)
    rows.mark(ranks.blank, Reason(LedgerCode.NO_SCORE, "no level", listed=False))
    rows.mark_faults()
    remedy = "Add it to levels under [official] or, if it is no level, to the table's missing."
    text = f"{column.name} is not an official level"
    rows.mark(ranks.unreadable, fault(LedgerCode.OUT_OF_RANGE, text, remedy, column))
    items = np.empty((len(rater), 0), dtype=np.float32)
    return ScaleRows(**vars(rows), value=ranks.value, items=items, rater=rater)


def place_scores(
    sources: Sequence[ScaleRows], name: str, episodes: Episodes, study: Study
) -> Scores:
    scale = study.all_scales[name]
    _mark_repeats(sources, is_level=name not in study.scales)
    uses = [(source, *_placed(source, scale, episodes)) for source in sources]
    parts = [(episode, day, s.value[at], s.rater[at], s.items[at]) for s, at, episode, day in uses]
    scores = _one_a_day(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
    for source, row, episode, day in uses:
        if scale.expires_days:
            lapsed = _days_until_replaced(scores, episodes, episode, day) > scale.expires_days
            source.mark(row[lapsed], _EXPIRED)
    return scores


def _placed(source: ScaleRows, scale: Scale, episodes: Episodes) -> tuple[Ints, Ints, Ints]:
    """For each use of a row in an episode: the row, the episode and its day."""
    row, episode = episodes.pair(source)
    day = source.when.day[row] - episodes.start[episode]
    in_time = source.when.day[row] <= episodes.end[episode]
    inside = in_time & (scale.static | (day >= -source.scope.study.analysis.lookback_days))
    source.mark_all_but(row[in_time], OUTSIDE)
    source.mark_all_but(row[inside], Reason(LedgerCode.BEFORE_LOOKBACK, "older than the look-back"))
    source.mark_fallbacks()
    return row[inside], episode[inside], day[inside]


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
    rows = [np.flatnonzero(source.open) for source in sources]
    columns = [
        (day_key(s.person[own], s.when.day[own]), s.rater[own], s.value[own])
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
        source.mark(own[repeated], _OUTRANKED if is_level else REPEAT)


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
