"""A hazard's coefficients, shrunk as far as the evidence calls for and held to their directions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import Floats, Mask
from reassess.person_time.landmarks import Landmarks
from reassess.risk.model.inputs import OTHER_OFFENCE
from reassess.risk.model.risk_model import LEADING
from reassess.stats.glm import POISSON, GlmFit, fit_glm
from reassess.stats.shrinkage import constrained, learnt_precision
from reassess_schema.model_file import Input, Role

_TIME_SDS = (0.25, 0.05)
"""Wider priors make the risks of later years noisier. These leave them a few percent low."""
_BORROWED, _BORROWED_SD = 0.85, 0.2
"""The prior for what share of a wider outcome's effects a narrower one has. It is under 1, since
they were fitted to that outcome and carry over only in part."""


@dataclass(frozen=True)
class Response:
    """What came of each landmark."""

    events: Floats
    exposure: Floats
    overlap: float
    """How many landmarks each event is counted at, on average."""

    @classmethod
    def of(cls, marks: Landmarks, events: Floats, exposure: Floats) -> "Response":
        episodes = len(np.unique(marks.episode[events > 0]))
        return cls(events, exposure, float(events.sum() / episodes) if episodes else 1.0)

    def among(self, rows: Mask | bool) -> "Response":
        return replace(self, events=self.events * rows, exposure=self.exposure * rows)

    def levelled(self, coef: Floats, x: Floats, events: float | None = None) -> Floats:
        """With the constant at which as many events are expected as were seen, or as are given."""
        shift = np.log((events or self.events.sum()) / (self.exposure @ np.exp(coef @ x)))
        return np.asarray(coef + shift * np.eye(len(coef))[0])


@dataclass(frozen=True)
class Estimate(GlmFit):
    """Its `loglik` is from before the priors were learnt, so that rival forms can be compared."""

    doubt: Floats
    """The covariance that its priors leave, beside that from chance in the records."""


def estimate(
    inputs: Sequence[Input],
    x: Floats,
    seen: Response,
    rising: Floats,
    start: Floats | None = None,
    wider: Estimate | None = None,
) -> Estimate:
    """A fit under fixed priors gives the likelihood's shape, from which better priors are learnt.

    They are centred on no effect, or on a `wider` outcome's. `rising`·coef is never negative.
    """
    precision = np.array([np.inf, *_TIME_SDS, *(column.prior_sd for column in inputs)]) ** -2.0
    pooled = np.array([False] * LEADING + [_is_pooled(c, borrows=bool(wider)) for c in inputs])
    effects = wider.coef * pooled if wider else np.zeros(len(x))
    mean = (wider.coef if wider else 0) - (1 - _BORROWED) * effects
    start = None if start is None else seen.levelled(start, x)
    penalty = seen.overlap * np.diag(precision)
    first = fit_glm(POISSON, x, seen.events, seen.exposure, penalty, start, mean)
    evidence = (first.information - penalty) / seen.overlap
    pull = first.information @ (first.coef - mean) / seen.overlap
    # One further coefficient makes all the borrowed effects stronger or weaker together.
    each = np.column_stack([np.eye(len(x)), effects * _BORROWED_SD])
    precision, pooled = np.pad(precision, (0, 1), constant_values=1), np.pad(pooled, (0, 1))
    precision = learnt_precision(each.T @ evidence @ each, each.T @ pull, precision, pooled)[:-1]
    together, of_share = precision * effects, _BORROWED_SD**-2 + precision @ effects**2
    prior = np.diag(precision) - np.outer(together, together) / of_share
    bread = np.linalg.inv(evidence + prior)
    doubt = bread @ (prior + (prior @ wider.doubt @ prior if wider else 0)) @ bread
    coef = seen.levelled(constrained(mean + bread @ pull, evidence + prior, rising), x)
    return Estimate(POISSON, coef, first.loglik, seen.overlap * (evidence + prior), doubt)


def _is_pooled(column: Input, *, borrows: bool) -> bool:
    """Lost contact often matters where nothing else does, so the others must not draw it to 0.

    And a wider outcome says nothing about another offence, which ends its own follow-up.
    """
    return column.name != OTHER_OFFENCE and (borrows or column.role is not Role.CONTACT)
