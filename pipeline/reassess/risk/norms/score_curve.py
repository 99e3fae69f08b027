"""What a score means here: its percentile, its rate of reoffending and its risk level.

These rest on each person once, with the score they had on becoming at risk.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from reassess.arrays import Floats, Ints, mostly_whole
from reassess.person_time.landmarks import (
    Landmarks,
    observe,
)
from reassess.stats.inference import Z95
from reassess.stats.logistic import Logistic, fit_one_term, with_constant
from reassess_schema.study.analysis import Levels
from reassess_schema.study.scale import Scale

LEVELS = ("I", "II", "III", "IV", "V")


@dataclass(frozen=True)
class Curve:
    """The rate of reoffending within a horizon, by score alone."""

    model: Logistic
    ordered: Floats
    median: float

    @classmethod
    def of(cls, entry: Landmarks, score: Floats, horizon: int) -> "Curve":
        model = fit_one_term(score, observe(entry, horizon), "score")
        return cls(model, np.sort(score), float(np.median(score)))

    def rate(self, score: Floats) -> Floats:
        return self.model.risk(with_constant(score))

    @property
    def typical(self) -> float:
        return float(self.rate(np.array([self.median]))[0])

    def describe(self, score: Floats) -> pd.DataFrame:
        x, middle = with_constant(score), with_constant(np.array([self.median]))
        rate, (low, high) = self.rate(score), self.model.risk_interval(x)
        ratio = rate / self.typical
        margin = np.exp(Z95 * self.model.se(x * (1 - rate) - middle * (1 - self.typical)))
        below, up_to = (np.searchsorted(self.ordered, score, side) for side in ("left", "right"))
        return pd.DataFrame({
            "score": score, "people_below": below, "people": up_to - below,
            "percentile": 50 * (below + up_to) / len(self.ordered),
            "rate": rate, "rate_low": low, "rate_high": high, "median_rate": self.typical,
            "risk_ratio": ratio,
            "risk_ratio_low": ratio / margin, "risk_ratio_high": ratio * margin,
        })  # fmt: skip


@dataclass(frozen=True)
class Leveller:
    curve: Curve
    thresholds: Levels

    def level(self, score: Floats) -> Ints:
        """A position in LEVELS. The thresholds of I and V come before the relative ones."""
        rate, limits = self.curve.rate(score), self.thresholds
        distance = (special.logit(rate) - special.logit(self.curve.typical)) / np.log(
            limits.odds_ratio
        )
        cases = [rate < limits.lowest, rate >= limits.highest, distance < -1, distance > 1]
        return np.select(cases, [0, 4, 1, 3], 2)

    def names(self, score: Floats) -> pd.Categorical:
        return pd.Categorical.from_codes(self.level(score), LEVELS)


def score_grid(scale: Scale, scores: Floats) -> Floats:
    """Every whole score of a scale that has them, else 21 even steps."""
    if mostly_whole(scores) and scale.max - scale.min <= 200:
        return _multiples(1.0, scale)
    return np.linspace(scale.min, scale.max, 21).round(10)


def fine_grid(scale: Scale, scores: Floats) -> Floats:
    """Round numbers, close enough together to say where one level ends and the next begins."""
    step = 10 ** np.floor(np.log10((scale.max - scale.min) / 200))
    return _multiples(max(step, 1.0) if mostly_whole(scores) else step, scale)


def _multiples(step: float, scale: Scale) -> Floats:
    steps = np.arange(np.ceil(scale.min / step - 1e-9), scale.max / step + 1e-9)
    return np.asarray((steps * step).round(10) + 0.0)
