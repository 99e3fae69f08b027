"""Answers left as they were on the last form, which make repeated totals look too steady.

One model serves for totals, for items and for an acute scale's swings. It is the drift model with
two more parameters: the share that is carried over, and a lasting level for swings to return to.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from reassess.arrays import Floats, run_positions, run_starts
from reassess.cohort import Scores
from reassess.models.measurement.drift_model import MIN_PEOPLE
from reassess.models.measurement.sampling import at_most
from reassess.stats.inference import Interval
from reassess.stats.state_space import Drift, Observations, Wave, in_waves, kalman_filter

_LEAST_IN_ITEMS, _LEAST_IN_TOTALS = 0.1, 0.2
"""True change can pass for less carry-over than this, which hardly moves the SEM."""
_FROM_CRISES = 0.15
"""Crises can pass for this much more, even once the mean allows for them."""
_SERIOUS = 0.4
"""Carry-over is ruled out where this much clearly fits worse."""
_CLEAR = 3
"""In standard errors."""
_LEAST_SE = 0.02
"""Items are far from normal, so no number of them gives the share more closely than this."""
_FORMS, _MOST_EPISODES = 12, 5_000
_DRIFT_PENALTY = 2
"""On the deviance, for each noise variance of drift in a typical gap. Where gaps hardly vary,
swings with no noise at all fit as well as carry-over does, and no scale is without noise."""
_START = np.array([0.2, 0.75, 0.4, 0.2])
_BOUNDS = [(0, 1 - 1e-3), (0, 3), (0.02, 1)]
"""The level's share of its own variance and the noise's; the SD of drift, in SEMs; and reversion.
A swing that fades faster than this, over a typical gap, is as good as noise."""


@dataclass(frozen=True)
class CarryOver:
    share: float
    """The chance that an item is left as it was, without being scored afresh."""
    se: float
    least: float
    """The share up to which something else may explain it."""

    @property
    def clear(self) -> bool:
        return self.share >= max(self.least, _CLEAR * self.se)

    @property
    def ruled_out(self) -> bool:
        return self.share < self.least and self.share + 2 * self.se < _SERIOUS

    @property
    def judged(self) -> bool:
        return self.clear or self.ruled_out


def carry_over_in_items(scores: Scores) -> CarryOver | None:
    """From each item's distance from its form's mean, which no move in the total can touch."""
    forms = _usable(scores.where(np.isfinite(scores.items).sum(axis=1) >= 3))
    if not len(forms):
        return None
    items = np.nan_to_num(forms.items.T.astype(float))
    return _estimate(forms, items - items.mean(axis=0), _LEAST_IN_ITEMS)


def carry_over_in_totals(scores: Scores, copied: float = 0) -> CarryOver | None:
    """`copied` is the share of forms that are copied whole, which is allowed for apart."""
    if not len(forms := _usable(scores)):
        return None
    least = _LEAST_IN_TOTALS + copied + _FROM_CRISES * _early_visits_differ(forms)
    return _estimate(forms, forms.value[None], least)


def _usable(scores: Scores) -> Scores:
    """It takes three forms to see carry-over wear off."""
    long = np.bincount(scores.episode)[scores.episode] >= 3
    return at_most(scores.where(long & (run_positions(scores.episode) < _FORMS)), _MOST_EPISODES)


def _estimate(forms: Scores, series: Floats, least: float) -> CarryOver | None:
    """Maximum likelihood. Carry-over wears off with each form, and true change grows by the day.

    `series` has the shape (series, assessments), and all share one model. The standard error is
    the one implied by the likelihood ratio against no carry-over or, if there is little, against
    much.
    """
    if (panel := _Panel.of(forms, series)) is None:
        return None
    best, deviance = panel.fit(_START, (0, 0.9))
    other = 0 if best[0] >= least else min(least + _SERIOUS / 2, 0.9)
    worse = panel.fit(best, (other, other))[1] - deviance
    se = abs(best[0] - other) / np.sqrt(max(worse, 1e-6))
    return CarryOver(float(best[0]), float(max(se, _LEAST_SE)), least)


def sem_between_swings(scores: Scores) -> Interval | None:
    """The SEM of fresh forms whose true score swings around a lasting level, with its interval.

    The drift model has no such level, and takes much of each swing for noise. The interval is by
    the delta method, from the curvature of the deviance.
    """
    forms = _usable(scores)
    if (by_day := _Panel.of(forms, forms.value[None])) is None:
        return None
    # Where visits follow events, their number measures time better than the calendar does.
    by_form = replace(by_day, waves=[replace(w, gaps=np.sign(w.gaps)) for w in by_day.waves])
    fits = [(panel, *panel.fit(_START, (0, 0))) for panel in (by_day, by_form)]
    panel, best, _ = min(fits, key=lambda fit: fit[2])

    def slopes(at: Floats) -> Floats:
        """Of the deviance and of the noise variance."""
        return np.asarray(scipy.optimize.approx_fprime(at, lambda x: panel.profile(0, *x), 1e-6))

    curvature = scipy.optimize.approx_fprime(best[1:], lambda at: slopes(at)[0], 1e-4)
    gradient = slopes(best[1:])[1] / (noise := panel.profile(*best)[1])
    variance = 2 / len(forms) + 2 * abs(gradient @ np.linalg.pinv(curvature) @ gradient)
    return Interval.normal(np.log(noise) / 2, np.sqrt(variance) / 2).through(np.exp)


@dataclass(frozen=True)
class _Panel:
    waves: list[Wave]
    """Their gaps are counted in typical gaps."""
    terms: list[Floats]
    """For each wave, the regressors for the mean. The first is the constant."""
    series: list[Floats]

    @classmethod
    def of(cls, forms: Scores, series: Floats) -> "_Panel | None":
        """None unless the scores of enough people move."""
        moved = (series != np.roll(series, 1, axis=1)).any(axis=0) & ~run_starts(forms.episode)
        if run_starts(forms.episode[moved]).sum() < MIN_PEOPLE:
            return None
        waves = in_waves(forms)
        typical = np.median(np.concatenate([wave.gap for wave in waves[1:]]))
        waves = [replace(wave, gaps=wave.gaps / typical) for wave in waves]
        # A crisis brings a visit forward. Its large move after a short gap would look like change
        # that comes by the form, so a score's mean depends on how early it and earlier ones came.
        terms = [np.outer(np.eye(5)[0], np.ones(len(waves[0].rows)))]
        for wave in waves[1:]:
            one, _, before, _, so_far = terms[-1][:, : len(wave.rows)]
            early = np.maximum(1 - wave.gap, 0)
            terms.append(np.array([one, wave.years, early, before, so_far + early]))
        series = series - series.mean(axis=1, keepdims=True)
        return cls(waves, terms, [series[:, wave.rows] for wave in waves])

    def fit(self, start: Floats, shares: tuple[float, float]) -> tuple[Floats, float]:
        """The arguments of `profile` that fit best with a share in this range, and the deviance."""
        size = sum(each.size for each in self.series)
        best = scipy.optimize.minimize(
            lambda at: self.profile(*at)[0] / size,
            np.append(np.clip(start[:1], *shares), start[1:]),
            bounds=[shares, *_BOUNDS],
            options={"ftol": 0.002 / size, "gtol": 1e-5},
        )
        return best.x, best.fun * size

    def profile(
        self, share: float, level: float, drift: float, reversion: float
    ) -> tuple[float, float]:
        """The penalised deviance, up to a constant, and the noise variance that attains it."""
        waves, columns = self.waves[:1], [np.vstack([self.terms[0], self.series[0]])]
        for wave, terms, now, before in zip(
            self.waves[1:], self.terms[1:], self.series[1:], self.series, strict=False
        ):
            waves.append(replace(wave, noise_share=wave.noise_share * (1 + share) / (1 - share)))
            fresh = (now - share * before[:, : len(wave.rows)]) / (1 - share)
            columns.append(np.vstack([terms, fresh]))
        model = Drift(0, 0, drift**2 / (2 * reversion), drift**2, 1, reversion)
        own: Floats = np.zeros(columns[0].shape)
        products: Floats = np.zeros((len(own), len(own)))
        log_variance = 0.0
        for innovation, variance in kalman_filter(waves, model, columns):
            weighted = innovation / variance
            products = products + weighted @ innovation.T
            own[:, : len(variance)] += weighted * innovation[0]
            log_variance += np.log(variance).sum()
        # Each episode's level is a random multiple of the constant, and is integrated out.
        lasting = level / (1 - level)
        products = products - (own * lasting / (1 + lasting * own[0])) @ own.T
        log_variance += np.log1p(lasting * own[0]).sum()
        later = sum(len(wave.rows) for wave in waves[1:])
        log_variance += 2 * later * np.log(1 - share)

        k, count, forms = len(self.terms[0]), len(self.series[0]), later + own.shape[1]
        explained = products[k:, :k] @ np.linalg.pinv(products[:k, :k]) @ products[:k, k:]
        noise = float(max(np.trace(products[k:, k:] - explained) / (count * forms), 1e-12))
        return count * (forms * np.log(noise) + log_variance) + _DRIFT_PENALTY * drift**2, noise


def _early_visits_differ(forms: Scores) -> bool:
    """Whether scores tend to move one way at visits that come early, as they do in a crisis."""
    again = ~run_starts(forms.episode)[1:]
    move, gap = np.diff(forms.value)[again], np.diff(forms.day)[again]
    early = np.maximum(1 - gap / np.median(gap), 0)
    together = (early - early.mean()) * (move - gap * move.sum() / gap.sum())
    return bool(abs(together.sum()) > _CLEAR * np.sqrt(together @ together))


def without_carry_over(scores: Scores, share: float) -> Observations:
    """What each form's freshly scored items say of the total.

    A total is `share` of the one before plus the rest of a new scoring, so that scoring can be
    solved for. Its errors are then independent from form to form, and (1 + share) / (1 − share)
    times as variable as those of a whole fresh form.
    """
    first = run_starts(scores.episode)
    fresh = (scores.value - share * np.roll(scores.value, 1)) / (1 - share)
    worth = np.where(first, 1, (1 - share) / (1 + share))
    value = np.where(first, scores.value, fresh)
    return Observations(scores.episode, scores.day, value, scores.count * worth)
