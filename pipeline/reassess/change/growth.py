"""How scores move over time: their mean in each period, and the growth models."""

from typing import Any

import numpy as np
import pandas as pd

from reassess.arrays import YEAR, Ints, run_starts
from reassess.cohort import Scores
from reassess.models.measurement.drift_model import check_scores_vary
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Z95, Interval
from reassess.stats.mixed_model import fit_mixed_line
from reassess_schema.outputs.reasons import Cause

MIN_PEOPLE = 30
_PERIODS = 10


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


def growth_table(scores: Scores) -> pd.DataFrame:
    """Linear mixed models of score on time (Laird and Ware, 1982), by maximum likelihood.

    One line is for a random intercept, and one for a random intercept and slope.
    """
    from statsmodels.tools.eval_measures import aic, bic

    if _count_assessed(scores, times=2) < MIN_PEOPLE:
        raise NotEstimableError(
            Cause.TOO_FEW_PEOPLE, f"fewer than {MIN_PEOPLE} people were reassessed"
        )
    check_scores_vary(scores)
    table = pd.DataFrame([_fit(scores, slopes) for slopes in (False, True)])
    if "loglik" not in table:
        raise NotEstimableError(Cause.NO_CONVERGENCE, "the fit did not converge")
    # BIC counts assessments, as lme4 and statsmodels do.
    return table.assign(
        aic=aic(table["loglik"], len(scores), table["k"]),
        bic=bic(table["loglik"], len(scores), table["k"]),
        people=_count_assessed(scores, times=1),
    )


def _count_assessed(scores: Scores, times: int) -> int:
    """The number of episodes with at least `times` assessments."""
    return int((np.bincount(scores.episode) >= times).sum())


def _fit(scores: Scores, slopes: bool) -> dict[str, Any]:
    line: dict[str, Any] = {"model": "random slope" if slopes else "random intercept"}
    if slopes and _count_assessed(scores, times=3) < MIN_PEOPLE:
        return line | {"reason": f"it needs {MIN_PEOPLE} people with three assessments"}
    unit = (scores.day / YEAR).std()
    fit = fit_mixed_line(scores.episode, scores.day / YEAR / unit, scores.value, slopes)
    if not fit.residual > 1e-7 * scores.value.var():
        return line | {"reason": "the scores lie exactly on the lines"}
    change = Interval.normal(fit.coef[1] / unit, np.sqrt(fit.variance[1, 1]) / unit)
    at_zero = np.linalg.eigvalsh(fit.between[: 1 + slopes, : 1 + slopes])[0] < 1e-4 * fit.residual
    return line | {
        **change.named("change_a_year"),
        "level_sd": np.sqrt(fit.between[0, 0]),
        "slope_sd": np.sqrt(fit.between[1, 1]) / unit if slopes else np.nan,
        "residual_sd": np.sqrt(fit.residual),
        "k": 6 if slopes else 4,
        "loglik": fit.loglik,
        "reason": "a variance is at its limit, so the spread is not well estimated" * bool(at_zero),
    }
