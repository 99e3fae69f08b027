"""Discrimination and calibration of predicted risks, allowing for censoring.

Censoring is handled by inverse probability of censoring weights (IPCW), which `seen` holds. There
is a row for each person at each landmark: `risk` and the arrays in `seen` have shape (rows,).
Standard errors come from the influence function, summed over each person's rows, with the weights
treated as known.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import special

from reassess.arrays import Floats, Ints, run_starts, sum_by
from reassess.stats.errors import MIN_EVENTS, NotEstimableError
from reassess.stats.glm import BINOMIAL, fit_glm
from reassess.stats.inference import Interval
from reassess.stats.ipcw import Observed
from reassess_schema.outputs.reasons import Cause

UNKNOWN = Interval(np.nan)


@dataclass(frozen=True)
class Metric:
    """An estimate and each person's influence on it, shape (people,).

    Subtracting two metrics of the same people gives their difference with a paired standard error.
    """

    value: float
    influence: Floats

    def __sub__(self, other: "Metric") -> "Metric":
        return Metric(self.value - other.value, self.influence - other.influence)

    def log(self) -> "Metric":
        """The logarithm of a positive estimate, by the delta method."""
        return Metric(float(np.log(self.value)), self.influence / self.value)

    @property
    def se(self) -> float:
        return float(np.sqrt(self.influence @ self.influence))

    def interval(self) -> Interval:
        """The 95% Wald interval."""
        return Interval.normal(self.value, self.se)

    def share_interval(self) -> Interval:
        """The 95% interval of a proportion."""
        return Interval.of_share(self.value, self.se)


def check_enough_outcomes(seen: Observed) -> None:
    """Raises unless enough people had an event, and enough are known to have had none."""
    if min(seen.counts().values()) <= MIN_EVENTS:
        raise NotEstimableError(Cause.TOO_FEW_EVENTS, "too few people with, or without, an event")


def auc(risk: Floats, seen: Observed, among: Ints | int = 0) -> Metric:
    """The IPCW cumulative/dynamic AUC at the horizon, following Blanche et al. (2013).

    It estimates the chance that someone with an event had a higher risk than someone without, with
    ties counting a half. Someone with a competing event is a person without the event. Pairs are
    formed only within one value of `among`, shape (rows,).
    """
    tiers, tier = _unique_inverse(np.round(risk, 10) + 2.0 * among)
    tier_group = (tiers / 2).astype(np.int32)
    del tiers
    cases, controls = (sum_by(tier, seen.weight * side) for side in (seen.event, ~seen.event))
    all_cases, all_controls = sum_by(tier_group, cases), sum_by(tier_group, controls)
    pairs = all_cases @ all_controls
    if not pairs:
        return Metric(np.nan, sum_by(seen.person, np.zeros(len(risk))))
    controls_below = (
        np.cumsum(controls) - controls / 2 - (np.cumsum(all_controls) - all_controls)[tier_group]
    )
    cases_above = np.cumsum(all_cases)[tier_group] - np.cumsum(cases) + cases / 2
    value = cases @ controls_below / pairs
    controls_below -= value * all_controls[tier_group]
    cases_above -= value * all_cases[tier_group]
    influence = cases_above[tier]
    influence[seen.event] = controls_below[tier[seen.event]]
    influence *= seen.weight
    return Metric(float(value), sum_by(seen.person, influence) / pairs)


def _unique_inverse(values: Floats) -> tuple[Floats, Ints]:
    """`np.unique(values, return_inverse=True)`, in less memory."""
    order = np.argsort(values)
    values = values[order]
    starts = run_starts(values)  # type: ignore[arg-type]
    tier = np.empty(len(values), dtype=np.int32)
    tier[order] = np.cumsum(starts, dtype=np.int32) - 1
    return values[starts], tier


def cohens_d(values: Floats, seen: Observed) -> Interval:
    """The mean of those with an event less that of the others, over their pooled SD (Cohen 1988).

    Means and variances are weighted, and there must be one row for each person. The variance of d
    is 1/n₁ + 1/n₀ + d² / (2 (n₁ + n₀)), with Kish's effective sizes (Σw)² / Σw².
    """
    weight = np.array([seen.weight * seen.event, seen.weight * ~seen.event])
    totals = weight.sum(axis=1)
    means, sizes = weight @ values / totals, totals**2 / (weight**2).sum(axis=1)
    variance = (weight * (values - means[:, None]) ** 2).sum() / totals.sum()
    if variance < 1e-20:
        return UNKNOWN
    d = (means[0] - means[1]) / np.sqrt(variance * sizes.sum() / (sizes.sum() - 2))
    return Interval.normal(d, np.sqrt((1 / sizes).sum() + d**2 / (2 * sizes.sum())))


def weighted_mean(values: Floats | np.ndarray, seen: Observed) -> Metric:
    """The IPCW mean of `values`, shape (rows,): m = Σ w v / Σ w.

    A person's influence is Σ w (v − m) over their rows, divided by the sum of all weights.
    """
    total = seen.weight.sum()
    mean = seen.weight @ values / total
    return Metric(float(mean), sum_by(seen.person, seen.weight * (values - mean)) / total)


def brier(risk: Floats | float, seen: Observed) -> Metric:
    """The IPCW Brier score, or mean squared error of the risks (Gerds and Schumacher, 2006).

    It is Σ w (y − risk)² / Σ w, where y is 1 for an event within the horizon. A single `risk`
    stands for every row.
    """
    return weighted_mean((seen.event - risk) ** 2, seen)


def skill(score: Metric, seen: Observed) -> Metric:
    """The Brier skill score: 1 − `score` / the Brier score of giving everyone the base rate.

    It is the index of prediction accuracy of Kattan and Gerds (2018), with influences by the delta
    method. `score` must be from the same `seen`, in which some have an event and some do not.
    """
    base = brier(seen.rate, seen)
    ratio = score.value / base.value
    return Metric(1 - ratio, (ratio * base.influence - score.influence) / base.value)


def brier_parts(risk: Floats, seen: Observed) -> dict[str, float]:
    """The Brier decomposition: score = reliability − resolution + uncertainty.

    Risks are recalibrated by isotonic regression, as in Dimitriadis et al. (2021), so the parts add
    up exactly and depend on no choice of bins.
    """
    known = seen.weight > 0
    _, tier = _unique_inverse(risk[known].round(10))
    weight = sum_by(tier, seen.weight[known])
    rate = sum_by(tier, (seen.weight * seen.event)[known]) / weight
    recalibrated = scipy.optimize.isotonic_regression(rate, weights=weight).x
    recalibrated_brier = float(weight @ (recalibrated * (1 - recalibrated)) / weight.sum())
    uncertainty = seen.rate * (1 - seen.rate)
    return {
        "reliability": brier(risk, seen).value - recalibrated_brier,
        "resolution": uncertainty - recalibrated_brier,
        "uncertainty": uncertainty,
    }


def expected_over_observed(risk: Floats, seen: Observed) -> Interval:
    """The E/O index of Hanson (2017): expected events over IPCW observed events.

    Its interval is the Poisson one, E/O × exp(±1.96/√O), widened where weights or overlapping
    landmarks count an event more than once. The risks are taken as fixed.
    """
    counted = sum_by(seen.person, seen.weight * seen.event)
    if not counted.sum():
        return UNKNOWN
    ratio = risk[seen.usable].sum() / counted.sum()
    variance = counted @ counted / counted.sum() ** 2
    return Interval.normal(np.log(ratio), np.sqrt(variance)).through(np.exp)


def calibration_slope(risk: Floats, seen: Observed) -> Interval:
    """The slope in an IPCW logistic regression of the outcome on the log odds of the risk.

    It is 1 for calibrated risks, and below 1 for risks that are too extreme (Cox 1958). It is
    unknown if there are too few events, or if the risks do not vary.
    """
    log_odds = special.logit(np.clip(risk, 1e-12, 1 - 1e-12))
    x, events = np.vstack([np.ones(len(risk)), log_odds]), seen.weight * seen.event
    try:
        check_enough_outcomes(seen)
        if np.ptp(log_odds[seen.weight > 0]) < 1e-9:
            return UNKNOWN
        fit = fit_glm(BINOMIAL, x, events, seen.weight, np.zeros((2, 2)))
    except NotEstimableError:
        return UNKNOWN
    variance = fit.sandwich(x, events, seen.weight, seen.person)
    return Interval.normal(fit.coef[1], np.sqrt(variance[1, 1]))


def calibration(risk: Floats, seen: Observed) -> dict[str, float]:
    """One line of a calibration table: counts, mean risk, observed rate and the E/O index.

    The intervals come from how people differ, so there are none for a handful, or if all are alike.
    """
    rate, eo = weighted_mean(seen.event, seen), expected_over_observed(risk, seen)
    observed = rate.share_interval()
    if seen.counts()["people"] < MIN_EVENTS or rate.se < 1e-9:
        observed, eo = Interval(observed.value), Interval(eo.value)
    expected = {"expected": float(risk[seen.usable].mean())}
    return seen.counts() | expected | observed.named("observed") | eo.named("eo")


def bands(values: Floats, seen: Observed, least: int, most: int) -> Floats:
    """Cuts `values`, shape (rows,), into at most `most` bands, and returns the lowest of each.

    Bands start at quantiles, and are merged until each has `least` rows with an event and `least`
    without.
    """
    ordered = np.sort(values[seen.usable])
    starts = ordered[run_starts(ordered)]  # type: ignore[arg-type]
    if len(starts) > most:
        starts = np.unique(ordered[np.arange(most) * len(ordered) // most])
    band = np.searchsorted(starts, values, "right") - 1
    sides = (seen.event, ~seen.event & (seen.weight > 0))
    below = np.array([np.cumsum(np.bincount(band[side], minlength=len(starts))) for side in sides])
    kept, used = [0], np.zeros(2)
    for i in range(1, len(starts)):
        if min(*(below[:, i - 1] - used), *(below[:, -1] - below[:, i - 1])) >= least:
            kept.append(i)
            used = below[:, i - 1]
    return np.asarray(starts[kept])
