"""Random-effects meta-analysis."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from statsmodels.stats.meta_analysis import combine_effects

from reassess.arrays import Floats
from reassess.stats.inference import Z95, Interval, fieller_interval

_MOST_STEPS = 50


@dataclass(frozen=True)
class RandomEffects:
    mean: Interval
    se: float
    prediction: Interval
    """For a new study. It has no limits with fewer than three."""
    tau: float
    i2: float
    weights: Floats
    """They add up to 1."""


def random_effects(effect: Floats, se: Floats) -> RandomEffects:
    """The mean μ of k ≥ 2 independent estimates, each taken to be N(μ, se² + τ²).

    τ² is that of Paule and Mandel (1982). The interval is that of Hartung and Knapp (2001), or the
    normal one if that is wider, since studies that agree by luck would make theirs too narrow.
    The prediction interval is μ ± t(k − 1) √(τ² + se(μ)²), and I² is 1 − (k − 1) / Q.
    """
    with np.errstate(divide="ignore", invalid="ignore"):  # Q is 0 if all agree exactly
        fit = combine_effects(effect, se**2, method_re="pm")
    mean, error, t = fit.mean_effect_re, fit.sd_eff_w_re, special.stdtrit(len(effect) - 1, 0.975)
    spread = np.sqrt(fit.tau2 + error**2) if len(effect) > 2 else np.nan
    return RandomEffects(
        Interval.normal(mean, error, max(t * fit.sd_eff_w_re_hksj / error, Z95)),
        float(error),
        Interval.normal(mean, spread, t),
        float(np.sqrt(fit.tau2)),
        float(fit.i2) if fit.q > len(effect) - 1 else 0.0,
        fit.weights_rel_re,
    )


def random_effects_ratio(
    a: Floats, a_se: Floats, b: Floats, b_se: Floats, least_f: float
) -> RandomEffects | None:
    """The ratio r = Σwa / Σwb of independent estimates, at which the mean of a − rb is zero.

    A study's own a / b has a standard error that grows with it, so weighting those ratios draws
    their mean towards zero. Here the weights are those of `random_effects` on a − rb, and the
    limits are Fieller's (1954). It is None unless Σwb is positive, with F of at least `least_f`.
    """
    ratio = 0.0
    for _ in range(_MOST_STEPS):
        fit = random_effects(a - ratio * b, np.hypot(a_se, ratio * b_se))
        below, below_se = float(fit.weights @ b), float(np.linalg.norm(fit.weights * b_se))
        if not below > np.sqrt(least_f) * below_se:
            return None
        ratio += fit.mean.value / below
        if abs(fit.mean.value) < 1e-8 * fit.se:
            break
    critical = (fit.mean.high - fit.mean.value) / fit.se
    if not below > critical * below_se:
        return None
    above_se = np.sqrt(fit.se**2 - (ratio * below_se) ** 2)
    mean = fieller_interval(ratio * below, above_se, below, below_se, critical)
    new = fit.prediction.through(lambda residual: ratio + residual / below)
    # Fieller's limits are lopsided, and a new study is never known better than the mean.
    new = Interval(ratio, np.minimum(new.low, mean.low), np.maximum(new.high, mean.high))
    return RandomEffects(mean, fit.se / below, new, fit.tau / below, fit.i2, fit.weights)


def mean_difference_in_fit(differences: Floats) -> Interval:
    """The mean of k ≥ 2 studies' differences in BIC between two models, with a t interval.

    A difference has no standard error of its own, so the studies are the sample. A few may agree
    by luck. Twice the log-likelihood ratio of a true model to a near one has a variance of four
    times its mean, so the interval is never narrower than the normal one with that variance.
    """
    mean, k = differences.mean(), len(differences)
    between = special.stdtrit(k - 1, 0.975) * differences.std(ddof=1)
    return Interval.normal(mean, max(between, Z95 * 2 * np.sqrt(abs(mean))) / np.sqrt(k), 1)
