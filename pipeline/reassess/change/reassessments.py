"""Change at every reassessment, and the average course of scores."""

import numpy as np
import pandas as pd

from reassess.arrays import Ints, run_heads, run_starts
from reassess.change.indices import CATEGORIES, METHODS, Pairs, flagged_by_chance
from reassess.change.tally import tally, tally_categories
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.error import Error
from reassess.stats.inference import Z95
from reassess_schema.outputs.change.categories import ChangeCategory

_MOST_LOOKS = 10
_PERIODS = 10


def against_first(cohort: Cohort, scores: Scores, error: Error, rows: Ints | slice) -> Pairs:
    """These assessments, each paired with its episode's first, as `error` judges them."""
    heads = run_heads(scores.episode)
    first, (move, sem) = scores.value[heads[rows]], error.moves(cohort, scores, heads)
    return Pairs(first, first + move[rows], sem[rows], np.nan)


def status_so_far(cohort: Cohort, name: str, error: Error) -> tuple[np.ndarray, Ints]:
    """The reliable change index of each assessment against its episode's first, and its category.

    Both have shape (assessments,), and a category is a position in CATEGORIES. The index is always
    that of Jacobson and Truax (1991), because the others use the group's later scores.
    """
    pairs = against_first(cohort, cohort.scores[name], error, slice(None))
    return METHODS["jt"].classify(pairs, cohort.study.scales[name].direction)


def assessment_table(cohort: Cohort, name: str, error: Error | None) -> pd.DataFrame:
    """Every assessment, with its change from the first unless it follows a reoffence."""
    scores, scale = cohort.scores[name], cohort.study.scales[name]
    counts = cohort.counts_as_change(name)
    table = pd.DataFrame(
        {"date": cohort.calendar(scores.episode, scores.day), "score": scores.value}
    )
    index, category = np.full(len(scores), np.nan), np.full(len(scores), -1)
    if error:
        index, category = status_so_far(cohort, name, error)
    judged = counts & ~run_starts(scores.episode)
    table["index"] = np.where(judged, index, np.nan)
    table["category"] = pd.Categorical.from_codes(np.where(judged, category, -1), CATEGORIES)
    table["counts_as_change"] = counts
    for item, values in zip(scale.items, scores.items.T, strict=True):
        table[f"item:{item}"] = scale.raw_item(item, values)
    return cohort.identify(scores.episode, table)


def by_look(scores: Scores, category: Ints, person: Ints) -> pd.DataFrame:
    """Categories at the first, second and later reassessments, beside the rate of false alarms."""
    heads = run_heads(scores.episode)
    look = np.arange(len(scores)) - heads
    flags = np.cumsum(category != CATEGORIES.index(ChangeCategory.UNCHANGED))
    ever, whose = flags > flags[heads], person[scores.episode]
    return pd.DataFrame(
        {"reassessment": n, "episodes": int((look == n).sum())}
        | tally_categories(whose[look == n], category[look == n])
        | tally(whose, {"ever_flagged": ever & (look == n)})
        | {"chance_ever_flagged": flagged_by_chance(n)}
        for n in range(1, min(look.max(initial=0), _MOST_LOOKS) + 1)
    )


def trajectories(scores: Scores, person: Ints) -> pd.DataFrame:
    """The mean score of those assessed in each period, with each episode counted once in it."""
    if not (~run_starts(scores.episode)).any():
        return pd.DataFrame()
    width = 30 * max(int(np.ceil(np.quantile(scores.day, 0.98) / _PERIODS / 30)), 1)
    period = np.maximum(scores.day, 0) // width
    key = scores.episode.astype(np.int64) * (period.max() + 1) + period
    once = run_starts(key) & (period < _PERIODS)
    groups = pd.Series(scores.value[once]).groupby(period[once] * width)
    mean, margin = groups.mean(), Z95 * groups.sem()
    table = pd.DataFrame(
        {"people": groups.size(), "mean": mean, "low": mean - margin, "high": mean + margin}
    )
    whose = pd.Series(person[scores.episode[once]])
    table["distinct_people"] = whose.groupby(period[once] * width).nunique()
    return table.rename_axis("from_day").reset_index().assign(days=width)
