"""Accuracy within groups. The risks are the cohort's own: a group never changes anyone's."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from reassess.arrays import Ints, Mask
from reassess.cohort import NOT_RECORDED, Cohort
from reassess.models.landmark_sample import LandmarkSample, Training
from reassess.person_time.landmarks import (
    observe,
)
from reassess.risk.validation.cross_validation import Performance
from reassess.stats import accuracy
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Z95, Interval, p_value
from reassess_schema.outputs.reasons import Cause

LEAST_EVENTS = 20
_FIGURES = ("observed", "eo", "auc", "slope", "odds_ratio", "interaction")
COLUMNS = [
    "column", "group", "people", "events", "non_events", "expected",
    *(f"{name}{end}" for name in _FIGURES for end in ("", "_low", "_high")),
    "eo_p", "reference", "interaction_p", "overall_interaction_p", "reason", "cause",
]  # fmt: skip


def group_table(data: LandmarkSample, performance: Performance, column: str) -> pd.DataFrame:
    names, code = membership(data.cohort, column, data.marks.episode)
    training = data.training(performance.rule)
    sizes = np.bincount(code)
    lines = {i: _accuracy(data, performance, code == i) for i in np.flatnonzero(sizes)}
    judged = sorted((i for i in lines if not lines[i]["reason"]), key=lambda i: -lines[i]["people"])
    slopes = {}
    for i in judged:
        lines[i]["eo_p"] = miscalibration_p(lines[i], len(judged))
        with suppress(NotEstimableError):
            slopes[i] = _own_slope(data, training, code == i)
            lines[i] |= slopes[i].through(np.exp).named("odds_ratio")
    if len(slopes) > 1:
        for i, found in zip(slopes, _interactions(list(slopes.values())), strict=True):
            lines[i] |= found | {"reference": names[next(iter(slopes))]}
    table = pd.DataFrame(
        [{"column": column, "group": names[i]} | lines[i] for i in lines], columns=COLUMNS
    )
    return table.astype({"reference": object})


def membership(cohort: Cohort, column: str, episode: Ints) -> tuple[list[str], Ints]:
    values = cohort.traits[column].astype("category")
    names = [f"{name:.15g}" if isinstance(name, float) else name for name in values.cat.categories]
    code = values.cat.codes.to_numpy()[episode].astype(np.int32)
    return [*names, NOT_RECORDED], np.where(code < 0, len(names), code)


def miscalibration_p(line: dict[str, Any], groups: int) -> float:
    """Bonferroni's: among many groups, one interval would otherwise miss 1 by chance."""
    se = np.log(line["eo_high"] / line["eo"]) / Z95
    return min(p_value(np.log(line["eo"]) / se) * groups, 1.0)


def _accuracy(data: LandmarkSample, performance: Performance, rows: Mask) -> dict[str, Any]:
    # Groups can be followed for different lengths of time, so each has its own censoring weights.
    seen = observe(data.marks.where(rows), data.horizon)
    counts = data.seen.where(rows).counts()
    if min(seen.counts().values()) < LEAST_EVENTS:
        return {**counts, "reason": "too few events to tell", "cause": Cause.TOO_FEW_EVENTS}
    risk = performance.risk[rows]
    return {
        **accuracy.calibration(risk, seen),
        **counts,
        **accuracy.auc(risk, seen, performance.among[rows]).share_interval().named("auc"),
        **accuracy.calibration_slope(risk, seen).named("slope"),
        "reason": "",
    }


def _own_slope(data: LandmarkSample, training: Training, rows: Mask) -> Interval:
    """The log odds ratio for a point of score, from the risk model fitted to this group alone."""
    seen = observe(data.marks.where(rows), data.horizon)
    return training.where(rows).fit(seen).coefficient(training.score)


def _interactions(slopes: list[Interval]) -> list[dict[str, float]]:
    """Each group's slope against the first's, and Wald's test that all are equal."""
    coef = np.array([slope.value for slope in slopes])
    variance = np.array([((slope.high - slope.value) / Z95) ** 2 for slope in slopes])
    spread = np.sum((coef - np.average(coef, weights=1 / variance)) ** 2 / variance)
    overall = {"overall_interaction_p": float(special.chdtrc(len(coef) - 1, spread))}
    found = [overall]
    for gap, se in zip(coef[1:] - coef[0], np.sqrt(variance[1:] + variance[0]), strict=True):
        ratio = Interval.normal(gap, se).through(np.exp).named("interaction")
        found.append(overall | ratio | {"interaction_p": p_value(gap / se)})
    return found
