"""The partial likelihood of Cox (1972), with the correction for tied events of Efron (1977).

The residuals follow Therneau and Grambsch (2000).
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from reassess.arrays import Floats, add_by, expand, sum_by, weighted_products
from reassess.stats.design_matrix import DesignMatrix
from reassess.stats.risk_sets import Chunk


class Likelihood:
    """The log partial likelihood and its derivatives at `beta`, which has the shape (terms,).

    With r = exp(β·x), a time with d events adds Σ β·x over those events, less Σⱼ log(R − j D / d)
    for j = 0, ..., d − 1. R is the sum of r over the risk set, and D over the events. `beta` is for
    the design's standardised terms.

    `copies`, of shape (episodes,), says how many times each episode counts, so that a bootstrap
    copies no rows.
    """

    def __init__(self, design: DesignMatrix, beta: Floats, copies: Floats | None = None) -> None:
        self.design, self.beta, self._copies = design, beta, copies
        self._risks: dict[int, Floats] = {}
        risk, x = design.risk, design.dead_terms
        times = len(risk.day)
        self._dead_copies = (
            np.ones(len(risk.dead)) if copies is None else copies[design.episode[risk.dead]]
        )
        self._dead_risk = np.exp(beta @ x) * self._dead_copies
        self.deaths = sum_by(risk.dead_at, self._dead_copies, times).astype(int)
        self.at_risk = risk.by_time(self._slot_sums())
        dying = [sum_by(risk.dead_at, self._dead_risk * term, times) for term in (1.0, *x)]
        # Of d tied events, the jth sees the risk set less j/d of those who have them.
        self._time, turn = expand(self.deaths)
        self._gone = turn / self.deaths[self._time]
        sums = self.at_risk[:, self._time] - self._gone * np.array(dying)[:, self._time]
        self._total, self._mean = sums[0], sums[1:] / sums[0]
        observed = x @ self._dead_copies
        self.loglik = float(beta @ observed - np.log(self._total).sum())
        self.gradient: Floats = observed - self._mean.sum(axis=1)

    def _blocks(self) -> Iterator[tuple[Chunk, Floats, Floats]]:
        """Each chunk's terms and risks. The risks are kept if the terms are, since exp is slow."""
        for i, (chunk, x) in enumerate(self.design.blocks()):
            if (risk := self._risks.get(i)) is None:
                risk = np.exp(self.beta @ x)
                if self._copies is not None:
                    risk *= self._copies.take(self.design.episode[chunk.rows])
                if self.design.kept:
                    self._risks[i] = risk
            yield chunk, x, risk

    def _slot_sums(self) -> Floats:
        table = np.zeros((len(self.beta) + 1, self.design.risk.slots))
        for chunk, x, risk in self._blocks():
            table[0] += chunk.spread @ risk
            for j, term in enumerate(x, 1):
                table[j] += chunk.spread @ (risk * term)
        return table

    def _hazard(self, weight: Floats | float) -> tuple[Floats, Floats]:
        """Weighted hazard increments: summed by slot, and what each event's own row is spared."""
        risk, steps = self.design.risk, weight / self._total
        spared = sum_by(self._time, steps * self._gone, len(risk.day))
        return risk.by_slot(sum_by(self._time, steps, len(risk.day))), spared[risk.dead_at]

    def weighted_information(self, by_time: Floats) -> Floats:
        """The sum over event times of a weight times the terms' covariance among those at risk.

        Summed by row and not by time, so that nothing of size rows × terms² is ever held.
        """
        weight, dead = by_time[self._time], self.design.dead_terms
        hazard, spared = self._hazard(weight)
        total = -(self._mean * weight) @ self._mean.T - (dead * self._dead_risk * spared) @ dead.T
        for chunk, x, risk in self._blocks():
            total += weighted_products(x, risk * (chunk.cover @ hazard))
        return np.asarray(total)

    @cached_property
    def information(self) -> Floats:
        """The observed information, −∂²ℓ/∂β∂β′. Shape (terms, terms)."""
        return self.weighted_information(np.ones(len(self.deaths)))

    def _mean_at_event(self, values: Floats) -> Floats:
        risk = self.design.risk
        return np.asarray(sum_by(self._time, values, len(risk.day)) / self.deaths)[risk.dead_at]

    def schoenfeld(self) -> Floats:
        """Each event's terms less their mean among those at risk. Shape (terms, events)."""
        return self.design.dead_terms - np.stack([self._mean_at_event(m) for m in self._mean])

    def score_residuals(self) -> Floats:
        """Each episode's share of the gradient. Shape (terms, episodes)."""
        design, size = self.design, len(self.design.cluster)
        hazard, spared = self._hazard(1.0)
        of_means = [self._hazard(mean) for mean in self._mean]
        tie_correction = design.dead_terms * spared - np.array([s for _, s in of_means])
        dead = design.episode[design.risk.dead]
        total = np.array(
            [sum_by(dead, r, size) for r in self.schoenfeld() + self._dead_risk * tie_correction]
        )
        for chunk, x, risk in self._blocks():
            exposure = chunk.cover @ hazard
            for j, (slots, _) in enumerate(of_means):
                expected = risk * (x[j] * exposure - chunk.cover @ slots)
                add_by(total[j], design.episode[chunk.rows], -expected)
        return total

    def influence(self) -> Floats:
        """How much the log-likelihood rises with each episode's weight, less a common part."""
        design = self.design
        hazard, spared = self._hazard(1.0)
        event_terms = self.beta @ design.dead_terms - self._mean_at_event(np.log(self._total))
        dead = design.episode[design.risk.dead]
        total = sum_by(dead, event_terms + self._dead_risk * spared, len(design.cluster))
        for chunk, _, risk in self._blocks():
            add_by(total, design.episode[chunk.rows], -risk * (chunk.cover @ hazard))
        return total

    def log_risk(self) -> Floats:
        """The linear predictor. Shape (rows,)."""
        values = np.empty(len(self.design.episode))
        for chunk, x in self.design.blocks():
            values[chunk.rows] = self.beta @ x
        return values
