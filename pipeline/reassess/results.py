"""Everything that one analysis found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reassess.engine.job import JobResult
from reassess.engine.tables import ExactTables, stacked
from reassess.ingest.load import Intake
from reassess.models.measurement.sem import Measurement
from reassess.risk.scoring.card import model_file
from reassess.sample.records import describe_input
from reassess.stages import draw_conclusions
from reassess_schema.model_file import ModelFile
from reassess_schema.study import Study

if TYPE_CHECKING:
    from reassess.models.cox import TimeVaryingCox


@dataclass(frozen=True)
class Results:
    """Exact, with no disclosure control. Share a run folder's tables, not these."""

    study: Study
    parts: tuple[str, ...]
    tables: ExactTables
    restricted: ExactTables
    models: Mapping[tuple[str, str, str], "TimeVaryingCox"]
    """By scale, outcome and rule."""
    combined_models: Mapping[tuple[str, str], "TimeVaryingCox"]
    """Each one's last step, by name and outcome."""
    risk_models: ModelFile | None
    """What `restricted/model.json` holds. None if no risk model was fitted."""
    hashes: Mapping[str, str]
    rows: Mapping[str, int]

    @classmethod
    def of(
        cls,
        intake: Intake,
        parts: tuple[str, ...],
        computed: JobResult,
        measured: Mapping[str, Measurement],
    ) -> "Results":
        tables = ExactTables(stacked([describe_input(intake), computed.tables]))
        tables = ExactTables(
            {**tables, "conclusions": draw_conclusions(intake.cohort.study, tables)}
        )
        merged = {"merged_ids": intake.merged_ids} if len(intake.merged_ids) else {}
        return cls(
            intake.cohort.study,
            parts,
            tables,
            ExactTables({"set_aside": intake.set_aside, **merged, **computed.restricted}),
            computed.models,
            computed.combined_models,
            model_file(intake.cohort, computed.risk_models, tables, measured)
            if computed.risk_models
            else None,
            intake.hashes,
            intake.rows,
        )

    def __repr__(self) -> str:
        return f"<Results: {len(self.models)} models; tables {', '.join(self.tables)}>"
