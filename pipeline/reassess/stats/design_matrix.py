"""The design matrix of a Cox model, built a block of rows at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reassess.arrays import Floats, Ints, chunks
from reassess.stats.newton import TermLabel
from reassess.stats.risk_sets import Chunk, RiskSets

_KEEP_CELLS = 30_000_000
"""Up to this size the matrix is held whole. Past it, each block is built when needed."""


@dataclass(frozen=True)
class Regressor:
    """One column. Row i has the value `values[index[i]]`, so that repeats take no memory."""

    name: str
    label: TermLabel
    values: Floats
    index: Ints | None = None
    """None where `values` has an entry for each row."""

    def on(self, rows: slice | Ints = slice(None)) -> Floats:
        return self.values[rows] if self.index is None else self.values.take(self.index[rows])


class DesignMatrix:
    """Regressors that are centred and scaled, with the shape (regressors, rows).

    `episode` has an entry for each row, and `cluster` one for each episode.
    """

    def __init__(
        self, risk: RiskSets, episode: Ints, regressors: Sequence[Regressor], cluster: Ints
    ) -> None:
        self.risk, self.episode, self.cluster = risk, episode, cluster
        self._regressors = regressors
        self.names = [regressor.name for regressor in regressors]
        self.labels = [regressor.label for regressor in regressors]
        self.mean, sd = np.array([_mean_and_sd(each, len(episode)) for each in regressors]).T
        # What is left of a constant after centring is rounding error, and must not be blown up.
        self.sd = np.where(sd > 1e-10 * np.abs(self.mean), sd, 1 + np.abs(self.mean))

    def terms(self, rows: slice | Ints) -> Floats:
        """(x − mean) / SD on these rows, with the shape (regressors, rows)."""
        x = np.empty((len(self.names), len(self.episode[rows])))
        for j, regressor in enumerate(self._regressors):
            np.subtract(regressor.on(rows), self.mean[j], out=x[j])
            x[j] *= 1 / self.sd[j]
        return x

    @cached_property
    def dead_terms(self) -> Floats:
        """The rows that end in an event, with the shape (regressors, events)."""
        return self.terms(self.risk.dead)

    @cached_property
    def kept(self) -> list[Floats] | None:
        if len(self.episode) * len(self.names) > _KEEP_CELLS:
            return None
        return [self.terms(chunk.rows) for chunk in self.risk.chunks]

    def blocks(self) -> Iterator[tuple[Chunk, Floats]]:
        """Each chunk of rows with its `terms`."""
        for i, chunk in enumerate(self.risk.chunks):
            yield chunk, self.kept[i] if self.kept else self.terms(chunk.rows)


def _mean_and_sd(regressor: Regressor, rows: int) -> tuple[float, float]:
    parts = [_moments(regressor.on(chunk)) for chunk in chunks(rows)]
    size, mean, squares = np.array(parts).T
    overall = size @ mean / rows
    return overall, np.sqrt((squares.sum() + size @ (mean - overall) ** 2) / rows)


def _moments(values: Floats) -> tuple[float, float, float]:
    apart = values - (mean := values.mean())
    return len(values), mean, apart @ apart
