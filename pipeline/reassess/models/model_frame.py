"""A model as a list of terms, and the rows that it is fitted to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from reassess.arrays import Ints
from reassess.cohort import Cohort
from reassess.models.encoder import learn_encoding
from reassess.models.encoding import Encoding
from reassess.models.terms import AnyTerm, Histories, variables
from reassess.person_time.counting_process import CountingProcess
from reassess.person_time.time_at_risk import TimeAtRisk, through_every_event, until_first_event
from reassess.stats.design_matrix import DesignMatrix
from reassess.stats.errors import MIN_EVENTS, check_enough_events
from reassess.stats.newton import aliased
from reassess.stats.partial_likelihood import Likelihood
from reassess.stats.risk_sets import RiskSets
from reassess_schema.study.terms import Score, Term, scales_in


@dataclass(frozen=True)
class ModelSpec:
    outcome: str
    terms: tuple[Term, ...]
    scales: tuple[str, ...]
    """A person enters the risk set at their first assessment on any of these."""
    every_event: bool = False
    """Whether follow-up goes on after an event, as in the Andersen–Gill model."""
    required: tuple[Term, ...] = ()
    """Days on which any of these has no value are not at risk."""

    @classmethod
    def for_scale(cls, cohort: Cohort, scale: str, outcome: str) -> "ModelSpec":
        """What all the models of one scale share: its time at risk, and the covariates.

        A covariate that is made from this scale would be compared with itself, so it is left out.
        """
        terms = tuple(term for term in cohort.covariates if scale not in scales_in(term))
        expires = cohort.study.all_scales[scale].expires_days or scale in cohort.retired
        return cls(outcome, terms, (scale,), required=(Score("latest", scale),) if expires else ())

    def time_at_risk(self, histories: Histories) -> TimeAtRisk:
        """With its rows cut at every assessment, and wherever a term changes."""
        follow = through_every_event if self.every_event else until_first_event
        time = follow(histories.cohort, self.outcome, histories.entry(self.scales))
        assessed = [histories.readings(scale).breaks for scale in self.scales]
        rows = time.rows.merge([*assessed, *histories.breaks([*self.terms, *self.required])])
        for variable in (variable for term in self.required for variable in variables(term)):
            rows = rows.where(histories.has_value(variable, rows))
        return replace(time, rows=rows)


@dataclass(frozen=True)
class ModelFrame:
    """People, days and events, with the encoding of the terms on them."""

    histories: Histories
    time: TimeAtRisk
    encoding: Encoding
    same_rows: "ModelFrame | None" = None
    """A frame whose risk sets serve for this one too."""

    @classmethod
    def of(cls, spec: ModelSpec, histories: Histories) -> "ModelFrame":
        return cls(histories, spec.time_at_risk(histories), Encoding()).with_terms(spec.terms)

    def with_terms(self, terms: Iterable[Term]) -> "ModelFrame":
        """The same rows, with these terms in place of its own. The rows must be cut for them."""
        encoding = learn_encoding(terms, self.histories, self.rows)
        frame = replace(self, encoding=encoding, same_rows=self.same_rows or self)
        return replace(frame, encoding=frame._without_redundant_indicators())

    def _without_redundant_indicators(self) -> Encoding:
        """A score that no woman has needs no indicator where sex is a term or a stratum."""
        features = self.encoding.features
        if self.time.events < MIN_EVENTS or not any(f.is_indicator for f in features):
            return self.encoding
        information = Likelihood(self.design(), np.zeros(len(features))).information
        redundant = aliased(information, np.array([f.is_indicator for f in features]))
        return replace(self.encoding, features=tuple(compress(features, ~redundant)))

    @property
    def cohort(self) -> Cohort:
        return self.histories.cohort

    @property
    def rows(self) -> CountingProcess:
        return self.time.rows

    @cached_property
    def people(self) -> int:
        return self.cohort.count_people(self.time.analysed)

    @property
    def sizes(self) -> dict[str, int]:
        """The columns that disclosure control judges a model's figures by."""
        return {"people": self.people, "events": self.time.events}

    @cached_property
    def one_cluster(self) -> bool:
        """Whether the study's `cluster` puts everyone together, and so can give no error."""
        column = self.cohort.study.analysis.cluster
        return column is not None and self.cohort.traits[column][self.time.analysed].nunique() == 1

    @property
    def cluster(self) -> Ints:
        """For each episode, the cluster that robust errors are summed within."""
        column = self.cohort.study.analysis.cluster
        if column is None or self.one_cluster:
            return self.cohort.person
        return np.asarray(pd.factorize(self.cohort.traits[column], sort=True)[0])

    @cached_property
    def risk_sets(self) -> RiskSets:
        if self.same_rows:
            return self.same_rows.risk_sets
        return RiskSets(self.rows.start, self.rows.stop, self.rows.event, self.stratum)

    @property
    def stratum(self) -> Ints | None:
        """For each row, if the study has strata."""
        stratum, _ = strata(self.cohort.traits, self.cohort.study.analysis.strata)
        return None if stratum is None else stratum[self.rows.episode]

    def with_leading(self, terms: Mapping[AnyTerm, str]) -> "ModelFrame":
        """The same people, days and events, with these terms first, under the names given."""
        histories = self.histories.scratch()
        rows = self.rows.merge(histories.breaks(terms))
        same = self if len(rows) == len(self.rows) else None
        return ModelFrame(
            histories, replace(self.time, rows=rows), self.encoding.after(terms), same
        )

    def design(self) -> DesignMatrix:
        check_enough_events(self.time.events)
        regressors = self.encoding.regressors(self.histories, self.rows)
        return DesignMatrix(self.risk_sets, self.rows.episode, regressors, self.cluster)


def strata(table: pd.DataFrame, columns: list[str]) -> tuple[Ints | None, list[object]]:
    """Each row's stratum, and each stratum's value: a tuple, if there are several columns."""
    if not columns:
        return None, []
    groups = table.groupby(columns, observed=True)
    return groups.ngroup().to_numpy(), groups.size().index.tolist()
