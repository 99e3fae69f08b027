"""A rough index of risk, by which to tell whether follow-up depends on risk. It is never shown.

Something that shortens follow-up biases a rate only if it also foretells reoffending. One index
holds all that does (Hansen 2008), and leaves out what does not, such as a newly opened office.
"""

from collections.abc import Iterator

import numpy as np

from reassess.arrays import Floats, Ints, Mask
from reassess.models.terms import Histories
from reassess.person_time.landmarks import Landmarks
from reassess.person_time.steps import Days
from reassess.person_time.time_at_risk import EVENT
from reassess.stats.glm import POISSON, fit_glm
from reassess.stats.kaplan_meier import cumulative_hazard
from reassess_schema.study.terms import Score, Trait, factors

_PRIOR_SD = 0.3
"""Of the log hazard ratio for one SD."""
_LEAST_SHARE = 0.05
"""A rarer category gets no term."""


def prognosis(histories: Histories, days: Days, time: Ints, event: Mask) -> Floats:
    """The log hazard from every latest score and covariate, as known at the end of each day.

    `time` is the days followed from then. Rows with none get an index, but do not shape it.
    """
    if not event.any():
        return np.zeros(len(time))
    varying = (own for own in _columns(histories, days) if np.ptp(own) > 0)
    x = np.array([np.ones(len(time)), *((own - own.mean()) / own.std() for own in varying)])
    penalty = np.diag([0.0, *[_PRIOR_SD**-2] * (len(x) - 1)])
    fit = fit_glm(POISSON, x, event * 1.0, cumulative_hazard(time, event), penalty)
    return np.asarray(fit.coef @ x).round(10)


def prognosis_at(histories: Histories, marks: Landmarks) -> Floats:
    return prognosis(histories, marks.days, marks.time, marks.status == EVENT)


def _columns(histories: Histories, days: Days) -> Iterator[Floats]:
    cohort, analysis = histories.cohort, histories.cohort.study.analysis
    terms = (cohort.terms[text] for text in [*analysis.covariates, *(analysis.risk_terms or ())])
    traits = [factor for term in terms for factor in factors(term) if isinstance(factor, Trait)]
    scores = (Score("latest", scale) for scale in cohort.study.scales)
    variables: list[Score | Trait] = [*scores, *traits, *map(Trait, analysis.strata)]
    for variable in dict.fromkeys(variables):
        values = histories[variable].at(days)
        if isinstance(variable, Trait) and cohort.traits[variable.name].dtype == "category":
            codes, sizes = np.unique(values, return_counts=True)
            yield from (1.0 * (values == c) for c in codes[sizes >= _LEAST_SHARE * len(values)])
        elif not np.isnan(values).all():
            yield np.nan_to_num(values, nan=float(np.nanmean(values)))
