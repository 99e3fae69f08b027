"""What a stage is given, and what it gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from reassess.arrays import Ints
from reassess.cohort import Cohort
from reassess.engine.tables import ExactTables, Tables, empty, stacked
from reassess.models.measurement.error import ErrorModel
from reassess.models.measurement.sem import Measurement
from reassess.models.model_frame import ModelFrame, ModelSpec
from reassess.models.recording_delay import well_recorded
from reassess.models.terms import Histories
from reassess.stats.cox_estimate import CoxEstimate
from reassess.stats.state_space import Drift
from reassess_schema.model_file import OutcomeModel, RecordingDelay
from reassess_schema.outputs.reasons import Cause, Topic
from reassess_schema.outputs.registry import spec_of
from reassess_schema.outputs.spec import UndeclaredError
from reassess_schema.rules import RULES
from reassess_schema.study.scale import Scale

if TYPE_CHECKING:
    from reassess.models.cox import TimeVaryingCox


class Note(NamedTuple):
    """A remark for the report. It holds no count and nothing from a record."""

    topic: Topic
    note: str
    cause: Cause | None = None
    private: bool = False
    """Set where its very presence may tell of a few people. It is then not shared."""


class Folds(NamedTuple):
    """Each person's fold, and by fold the risk model's coefficients when fitted without it."""

    of_person: Ints
    coef: Mapping[int, list[float]]


@dataclass(frozen=True, repr=False)
class JobResult:
    """What one job, or several joined, gave."""

    tables: ExactTables = field(default_factory=ExactTables)
    """Aggregates, exact: not yet fit to share."""
    restricted: ExactTables = field(default_factory=ExactTables)
    """Tables about people or named raters."""
    models: Mapping[tuple[str, str, str], "TimeVaryingCox"] = field(default_factory=dict)
    """By scale, outcome and rule, as are `estimates`."""
    combined_models: Mapping[tuple[str, str], "TimeVaryingCox"] = field(default_factory=dict)
    """By name and outcome."""
    risk_models: Mapping[str, OutcomeModel] = field(default_factory=dict)
    """By outcome, as are `folds`."""
    folds: Mapping[str, Folds] = field(default_factory=dict)
    estimates: Mapping[tuple[str, str, str], CoxEstimate] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Iterable["JobResult"]) -> "JobResult":
        parts = list(parts)
        return cls(
            ExactTables(stacked(part.tables for part in parts)),
            ExactTables(stacked(part.restricted for part in parts)),
            {key: model for part in parts for key, model in part.models.items()},
            {key: model for part in parts for key, model in part.combined_models.items()},
            {key: model for part in parts for key, model in part.risk_models.items()},
            {key: folds for part in parts for key, folds in part.folds.items()},
            {key: estimate for part in parts for key, estimate in part.estimates.items()},
        )

    def for_later_stages(self) -> "JobResult":
        """Without what none of them reads, which would be slow to send to another process."""
        return replace(self, restricted=ExactTables(), models={}, combined_models={})

    def table(self, name: str) -> pd.DataFrame:
        """It has its columns and no rows if it was not made."""
        return self.tables[name] if name in self.tables else empty(name)


@dataclass(frozen=True, repr=False)
class Job:
    """One stage's work on one scale and one outcome. Either is blank if the stage has none."""

    cohort: Cohort
    scale: str
    outcome: str
    measurement: Measurement
    norms: tuple[pd.Series, ...] = ()
    """The tables for `Study.norms`, in order."""
    earlier: JobResult = field(default_factory=JobResult)
    """The results of the stages that this one builds on, for every scale and outcome."""
    drift: Mapping[str, Drift | None] = field(default_factory=dict)
    """Every scale's drift model, for terms that filter another scale."""
    errors: Mapping[str, ErrorModel | None] = field(default_factory=dict)
    """Every scale's error, for stages that have no one scale."""
    delay: RecordingDelay = field(default_factory=RecordingDelay)
    """How late this outcome's events reach the records."""

    def well_recorded(self) -> "Job":
        """Without the last stretch of follow-up, whose events may not be on record yet."""
        return replace(self, cohort=well_recorded(self.cohort, self.delay))

    def earlier_rows(self, name: str) -> pd.DataFrame:
        """This scale's and outcome's rows of a table that an earlier stage made."""
        table = self.earlier.table(name)
        return table[(table["scale"] == self.scale) & (table["outcome"] == self.outcome)]

    def advised(self, scale: str) -> str:
        """The rule that gives a scale's score to use. The stage must build on the advice.

        A static scale, or a study with no outcome, has no advice, and uses the latest score.
        """
        advice = self.earlier.table("advice")
        return str(next(iter(advice.loc[advice["scale"] == scale, "rule"]), "latest"))

    @property
    def definition(self) -> Scale:
        return self.cohort.study.scales[self.scale]

    @property
    def rules(self) -> list[str]:
        return list(self.cohort.study.analysis.rules or self.computable_rules)

    @property
    def computable_rules(self) -> list[str]:
        """The study's rules, less those that need a drift model where there is none."""
        wanted = self.cohort.study.analysis.rules or RULES
        return [
            rule for rule in wanted if self.measurement.drift or not RULES[rule].needs_drift_model
        ]

    def frame(self, extra_lag: int = 0) -> ModelFrame:
        """The people, days, events and covariates that this scale's models share."""
        histories = Histories(
            self.cohort, {self.scale: self.measurement.drift, **self.drift}, extra_lag
        )
        spec = ModelSpec.for_scale(self.cohort, self.scale, self.outcome)
        return ModelFrame.of(spec, histories)

    def result(
        self,
        tables: Tables | None = None,
        restricted: Tables | None = None,
        notes: Iterable[Note] = (),
        models: Mapping[str, "TimeVaryingCox"] | None = None,
    ) -> JobResult:
        """Labels each table with the scale and outcome, and checks it against its declaration."""
        noted = {"notes": pd.DataFrame(notes, columns=Note._fields)}
        keyed = {(self.scale, self.outcome, rule): model for rule, model in (models or {}).items()}
        return JobResult(
            self._labelled({**(tables or {}), **noted}, restricted=False),
            self._labelled(restricted or {}, restricted=True),
            keyed,
            estimates={key: model.estimate for key, model in keyed.items()},
        )

    def _labelled(self, tables: Tables, *, restricted: bool) -> ExactTables:
        labelled = {}
        for name, table in tables.items():
            spec = spec_of(name)
            if spec.restricted != restricted:
                raise UndeclaredError(f"The table {name} is declared restricted={spec.restricted}.")
            if spec.details and not self.cohort.study.analysis.details:
                continue
            # An empty worklist is an answer, so it is kept.
            if len(table) or "person_id" in table:
                labelled[name] = table.copy(deep=False)
                for key, value in (("scale", self.scale), ("outcome", self.outcome)):
                    if key in spec and key not in table:
                        labelled[name][key] = value
        return ExactTables(labelled)
