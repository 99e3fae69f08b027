"""Maximum likelihood for the Ornstein–Uhlenbeck model in `stats.state_space`."""

from dataclasses import replace

import numpy as np
import scipy

from reassess.arrays import Floats, chunks, run_positions, run_starts, weighted_products
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Interval
from reassess.stats.state_space import (
    Drift,
    Observations,
    ScoreSeries,
    Wave,
    in_waves,
    kalman_filter,
)
from reassess_schema.outputs.reasons import Cause

MIN_PEOPLE = 30
MOST_WAVES = 36
"""Error is fitted to this many of each episode's assessments, so that no one history rules it."""
_EPISODES_AT_ONCE = 16_384
"""Few enough for a wave's arrays to stay in cache."""
_STEP = 1e-6
"""The step for numerical derivatives."""
_CANNOT_SEPARATE = "the data cannot separate true drift from rater noise"

_Block = tuple[list[Wave], list[Floats]]
"""Some episodes' waves, and for each wave the constant, the time and the centred score."""


def fit_drift(scores: ScoreSeries, start: Drift | None = None) -> Drift:
    """Estimates the drift model by maximum likelihood, from the Kalman (1960) filter's innovations.

    The mean, the trend and the total variance have closed forms, so the optimiser searches only
    over noise, drift and reversion. Without reversion in the model, high scores that truly fall
    would be taken for rater noise. `start` is an earlier fit to begin the search from.
    """
    panel = _early_waves(scores)
    _check_design(scores, panel)
    # Drift and reversion are counted over a typical gap, so that the search is the same whether
    # people are seen weekly or yearly.
    gap = float(np.median(panel[1].gap))

    centre = float(panel[0].value.mean())
    blocks = [_block(panel, centre, rows) for rows in chunks(len(panel[0].rows), _EPISODES_AT_ONCE)]

    def profile(at: Floats) -> tuple[float, Drift]:
        return _profile_deviance(blocks, centre, at[0] ** 2, at[1] ** 2 / gap, at[2] / gap)

    guess = np.array([0.4, 0.3, 0.0])
    if start:
        shares = np.array([start.noise, start.drift * gap]) / (start.noise + start.between)
        guess = np.append(np.maximum(np.sqrt(shares), 0.05), start.reversion * gap)
    optimum = scipy.optimize.minimize(
        lambda at: profile(at)[0],
        guess,
        method="L-BFGS-B",
        bounds=[(1e-3, 0.9999), (1e-3, 100), (0, 3)],
        options={"ftol": 1e-12, "gtol": 1e-6},
    )
    if not np.isfinite(optimum.fun) or optimum.x[0] < 0.01:
        raise NotEstimableError(Cause.UNKNOWN_ERROR, _CANNOT_SEPARATE)
    return profile(optimum.x)[1]


def _early_waves(scores: ScoreSeries) -> list[Wave]:
    return in_waves(Observations.of(scores, run_positions(scores.episode) < MOST_WAVES))


def _block(panel: list[Wave], centre: float, episodes: slice) -> _Block:
    waves = [wave.of(episodes) for wave in panel if len(wave.rows[episodes])]
    return waves, [np.array([np.ones(len(w.rows)), w.years, w.value - centre]) for w in waves]


def check_scores_vary(scores: ScoreSeries) -> None:
    """Raises unless the changes between successive assessments differ from one another."""
    if not np.diff(scores.value)[~run_starts(scores.episode)[1:]].std() > 1e-9:
        raise NotEstimableError(
            Cause.NO_VARIATION, "scores do not vary from one assessment to the next"
        )


def _check_design(scores: ScoreSeries, panel: list[Wave]) -> None:
    """Raises unless there are enough reassessments, at such gaps, to tell drift from noise."""
    if len(panel) < 2 or len(panel[1].rows) < MIN_PEOPLE:
        raise NotEstimableError(
            Cause.TOO_FEW_PEOPLE, f"fewer than {MIN_PEOPLE} people were reassessed"
        )
    check_scores_vary(scores)
    # Drift grows with the gap and noise does not, so it takes gaps of different lengths.
    short, long = np.quantile(panel[1].gap, [0.25, 0.75])
    if (len(panel) < 3 or len(panel[2].rows) < MIN_PEOPLE) and long < 2 * short:
        raise NotEstimableError(
            Cause.UNKNOWN_ERROR,
            f"{_CANNOT_SEPARATE}; that takes three assessments a person, or gaps that vary widely",
        )


def _profile_deviance(
    blocks: list[_Block], centre: float, noise: float, drift: float, reversion: float
) -> tuple[float, Drift]:
    """The profile deviance per assessment, up to a constant, and the model that attains it.

    `noise` and `drift` are given as shares of the total variance of a first score.
    """
    shares = Drift(0, 0, 1 - noise, drift, noise, reversion)
    sums = [_sums(*block, shares) for block in blocks]
    products, log_variance, n = (np.sum(each, axis=0) for each in zip(*sums, strict=True))
    mean, trend = np.linalg.solve(products[:2, :2], products[:2, 2])
    total_variance = (products[2, 2] - mean * products[0, 2] - trend * products[1, 2]) / n
    model = Drift(
        centre + mean,
        trend,
        total_variance * (1 - noise),
        total_variance * drift,
        total_variance * noise,
        reversion,
    )
    return float(np.log(total_variance) + log_variance / n), model


def _sums(panel: list[Wave], series: list[Floats], shares: Drift) -> tuple[Floats, float, int]:
    """The innovations' weighted products, the sum of their log variances, and their number."""
    products, log_variance, n = np.zeros((3, 3)), 0.0, 0
    for innovation, variance in kalman_filter(panel, shares, series):
        products += weighted_products(innovation, 1 / variance)
        log_variance += np.log(variance).sum()
        n += len(variance)
    return products, log_variance, n


def sem_interval(scores: ScoreSeries, model: Drift) -> Interval:
    """The standard error of measurement (SEM) of a fitted model, with its 95% interval.

    Real scores are skewed and bounded, not normal, so the interval uses the sandwich variance of
    White (1982), clustered by episode.
    """
    panel = _early_waves(scores)
    gap = float(np.median(panel[1].gap))
    # Derivatives are taken in these units, so that the scale's own cannot upset the inverse.
    units = {
        "noise": model.noise,
        "between": model.between + model.noise,
        "drift": model.noise / gap,
        "reversion": 1 / gap,
    }
    perturbed = [replace(model, **{k: getattr(model, k) + _STEP * u}) for k, u in units.items()]
    gradient_by_episode, information = np.zeros((4, len(panel[0].rows))), np.zeros((4, 4))
    runs = [kalman_filter(panel, each) for each in (model, *perturbed)]
    for (innovation, variance), *shifted in zip(*runs, strict=True):
        d_innovation = np.array([s[0] - innovation for s in shifted]) / _STEP
        d_variance = np.array([s[1] - variance for s in shifted]) / _STEP
        of_variance = d_variance / variance * (innovation**2 / variance - 1) / 2
        gradient_by_episode[:, : len(innovation)] += (
            of_variance - d_innovation * innovation / variance
        )
        information += (d_variance / variance**2) @ d_variance.T / 2
        information += (d_innovation / variance) @ d_innovation.T
    influence = model.noise * np.linalg.pinv(information)[0] @ gradient_by_episode
    noise = Interval.normal(model.noise, float(np.sqrt(influence @ influence)))
    # Past this, the smallest reliable change is too uncertain to label anyone by.
    if not noise.low > 0.4 * model.noise:
        raise NotEstimableError(Cause.UNKNOWN_ERROR, f"{_CANNOT_SEPARATE} with any precision")
    return noise.through(np.sqrt)
