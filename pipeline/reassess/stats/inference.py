"""Wald intervals and p-values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

Z95 = float(special.ndtri(0.975))


@dataclass(frozen=True)
class Interval:
    """An estimate and its confidence limits, which are NaN where there are none."""

    value: float
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def normal(cls, value: float, se: float, z: float = Z95) -> "Interval":
        """The Wald interval, value ± z × se. It is a 95% interval by default."""
        return cls(float(value), float(value - z * se), float(value + z * se))

    @classmethod
    def of_share(cls, share: float, se: float) -> "Interval":
        """The 95% interval of a proportion p, made on the logit scale to stay between 0 and 1.

        By the delta method, logit(p) has the standard error se / (p (1 − p)). At 0 or 1 there are
        no limits.
        """
        if not 1e-12 < share < 1 - 1e-12:
            return cls(float(np.round(share)))
        return cls.normal(special.logit(share), se / (share * (1 - share))).through(special.expit)

    @property
    def log_se(self) -> float:
        """The standard error of the estimate's log, read from its 95% limits."""
        return float(np.log(self.high / self.low) / 2 / Z95)

    def through(self, function: Callable[[float], float]) -> "Interval":
        """The estimate and its limits passed through an increasing function, such as exp."""
        with np.errstate(over="ignore"):
            return Interval(*(float(function(end)) for end in (self.value, self.low, self.high)))

    def named(self, name: str) -> dict[str, float]:
        """The table columns NAME, NAME_low and NAME_high."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def p_value(z: float) -> float:
    """The two-sided p-value of a standard normal statistic."""
    return float(2 * special.ndtr(-abs(z)))


def likelihood_ratio_test(loglik: float, nested_loglik: float, freedom: int) -> tuple[float, float]:
    """The statistic 2(ℓ₁ − ℓ₀), and its p-value against χ² (Wilks 1938).

    Both models must have the same rows, and events must be independent. `freedom` is the number of
    coefficients that the nested model lacks. If that is none, the p-value is NaN.
    """
    chisq = max(2 * (loglik - nested_loglik), 0)
    return chisq, special.chdtrc(freedom, chisq) if freedom > 0 else np.nan


def fieller_interval(a: float, a_se: float, b: float, b_se: float, z: float = Z95) -> Interval:
    """The ratio a / b of independent normal estimates, with the limits of Fieller (1954).

    They are the roots in r of (a − rb)² = z² (a_se² + r² b_se²), and need |b| > z × b_se.
    """
    lead = b**2 - (z * b_se) ** 2
    margin = z * np.sqrt(lead * a_se**2 + (a * b_se) ** 2)
    return Interval(float(a / b), float((a * b - margin) / lead), float((a * b + margin) / lead))
