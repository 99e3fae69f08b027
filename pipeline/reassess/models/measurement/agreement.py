"""Internal consistency among items, and agreement between raters who score on the same day."""

import numpy as np
from scipy import special

from reassess.arrays import Floats, run_starts
from reassess.cohort import Scores
from reassess.stats.inference import Interval

MIN_PEOPLE = 11


def cronbach_alpha(scores: Scores, optional: list[int]) -> tuple[Interval, Interval] | None:
    """Coefficient alpha (Cronbach, 1951) and the SEM that it implies, with 95% intervals.

    With k items, α = k / (k − 1) × (1 − Σ var(item) / var(total)), and SEM = SD × √(1 − α). The
    interval is that of Feldt et al. (1987). `scores.items` has shape (assessments, items), and
    `optional` lists the columns in which a blank counts as 0. Only first assessments with every
    required item are used. Returns None if there are too few, or their totals do not vary.
    """
    items = scores.items[run_starts(scores.episode)].astype(float)
    scored = ~np.isnan(items).all(axis=1)
    items[:, optional] = np.nan_to_num(items[:, optional])
    items = items[scored & ~np.isnan(items).any(axis=1)]
    n, k = items.shape
    if k < 2 or n < MIN_PEOPLE or not (total := items.sum(axis=1).var(ddof=1)) > 1e-9:
        return None
    alpha = min(k / (k - 1) * (1 - items.var(axis=0, ddof=1).sum() / total), 1)
    error = (1 - alpha) * np.array([1, *special.fdtri(n - 1, (n - 1) * (k - 1), [0.975, 0.025])])
    return Interval(*(1 - error).tolist()), Interval(*np.sqrt(total * error[[0, 2, 1]]).tolist())


def intraclass_correlation(scores: Scores) -> tuple[Interval, Interval] | None:
    """ICC(1,1) of Shrout and Fleiss (1979) and the SEM that it implies, with 95% intervals.

    This is the one-way intraclass correlation for a single rater, from each episode's first day
    with two or more named raters. The SEM is the root mean square within those days. Returns None
    if there are too few such days, or no variation within or between them.
    """
    doubled = np.flatnonzero(~np.isnan(scores.disagreement))
    doubled = doubled[run_starts(scores.episode[doubled])]
    if len(doubled) < MIN_PEOPLE:
        return None
    mean, count, n = scores.value[doubled], scores.count[doubled], len(doubled)
    df_within = int(count.sum()) - n
    ms_within = scores.disagreement[doubled] @ (count - 1) / df_within
    ms_between = count @ (mean - np.average(mean, weights=count)) ** 2 / (n - 1)
    if not (ms_within > 0 and ms_between > 0):
        return None
    raters = (count.sum() - (count**2).sum() / count.sum()) / (n - 1)
    f: Floats = (
        ms_between / ms_within / np.array([1, *special.fdtri(n - 1, df_within, [0.975, 0.025])])
    )
    variance = (
        ms_within * df_within / np.array([df_within, *special.chdtri(df_within, [0.025, 0.975])])
    )
    return Interval(*((f - 1) / (f + raters - 1)).tolist()), Interval(*np.sqrt(variance).tolist())
