"""Whether a hazard ratio holds over follow-up (Grambsch and Therneau 1994)."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import special

from reassess.arrays import Floats, Ints, Mask
from reassess.stats import kaplan_meier
from reassess.stats.inference import Interval
from reassess.stats.partial_likelihood import Likelihood

_EVENTS_IN_A_PERIOD = 25
_MOST_PERIODS = 8


def proportional_test(
    point: Likelihood, time_scale: Floats, terms: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """The score test of R's `cox.zph`: a line for each term, and one for all of them.

    It tests θ = 0 in β(t) = β + θ g(t), by U′V⁻¹U against χ². U = Σ g(t) r(t) over the Schoenfeld
    residuals r, and V is its variance given that β was estimated. It assumes independent events,
    and has little power against a change that does not follow g.

    `point` is the likelihood at the estimate. `time_scale` is g, with the shape (days,). `terms`
    gives the names of each term's regressors.
    """
    design = point.design
    g = time_scale[design.risk.day]
    g -= g[design.risk.dead_at].mean()
    score = point.schoenfeld() @ g[design.risk.dead_at]
    cross = point.weighted_information(g)
    variance = point.weighted_information(g * g) - cross @ np.linalg.solve(point.information, cross)
    lines = []
    for term, names in (*terms.items(), ("all terms", design.names)):
        tested = np.isin(design.names, names)
        chisq = score[tested] @ np.linalg.pinv(variance[np.ix_(tested, tested)]) @ score[tested]
        lines.append((term, chisq, tested.sum(), special.chdtrc(tested.sum(), chisq)))
    return pd.DataFrame(lines, columns=["term", "chisq", "df", "p"])


def kaplan_meier_scale(start: Ints, stop: Ints, event: Mask) -> Floats:
    """One less the survival curve just before each day, which spreads the events evenly.

    The arguments have the shape (rows,), and the result (days,).
    """
    size = int(stop.max()) + 1
    present = kaplan_meier.at_risk(np.bincount(stop) - np.bincount(start, minlength=size))
    return 1 - kaplan_meier.survival_before(np.bincount(stop[event], minlength=size), present)


def scaled_schoenfeld(point: Likelihood, name: str) -> Floats:
    """At each event, a noisy estimate of one regressor's coefficient then. Shape (events,).

    It is β + d I⁻¹ r, for d events, the information I and the Schoenfeld residual r (Grambsch and
    Therneau 1994). That assumes that the terms' covariance among those at risk is steady over time.
    """
    at, events = point.design.names.index(name), len(point.design.risk.dead)
    scaled = events * np.linalg.inv(point.information)[at] @ point.schoenfeld() + point.beta[at]
    return np.asarray(scaled / point.design.sd[at])


def ratio_by_period(point: Likelihood, name: str) -> pd.DataFrame:
    """One regressor's hazard ratio over time: scaled Schoenfeld residuals, averaged in periods.

    A plot of the residuals themselves would show one point for each person who reoffended.
    """
    risk = point.design.risk
    day, scaled = risk.day[risk.dead_at], scaled_schoenfeld(point, name)
    periods = min(len(day) // _EVENTS_IN_A_PERIOD, _MOST_PERIODS)
    if periods < 2:
        return pd.DataFrame()
    edges = np.quantile(day, np.linspace(0, 1, periods + 1)[1:-1])
    lines = [
        {"mean_day": round(float(part["day"].mean())), "events": len(part)}
        | Interval.normal(part["b"].mean(), part["b"].sem()).through(np.exp).named("hr")
        for _, part in pd.DataFrame({"day": day, "b": scaled}).groupby(np.searchsorted(edges, day))
    ]
    return pd.DataFrame(lines)
