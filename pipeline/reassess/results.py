"""Everything that one analysis found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reassess.cohort import Cohort
from reassess.engine.job import JobResult
from reassess.engine.tables import ExactTables, stacked
from reassess.ingest.load import Intake
from reassess.risk.scoring.card import model_file
from reassess.stages import draw_conclusions
from reassess_schema.model_file import ModelFile
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.sample.ledger_codes import LedgerStatus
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
    def of(cls, intake: Intake, parts: tuple[str, ...], found: JobResult) -> "Results":
        data_notes = pd.DataFrame(
            {"scale": "", "outcome": "", "topic": Topic.DATA, "note": list(intake.notes)}
        )
        about_input = {
            "ledger": intake.ledger,
            "faults": _faults(intake.set_aside),
            "scores": _score_summary(intake),
            "period": _period(intake.cohort),
            "notes": data_notes,
        }
        tables = ExactTables(stacked([about_input, found.tables]))
        conclusions = draw_conclusions(intake.cohort.study, tables)
        return cls(
            intake.cohort.study,
            parts,
            ExactTables({**tables, "conclusions": conclusions}),
            ExactTables({"set_aside": intake.set_aside, **found.restricted}),
            found.models,
            found.combined_models,
            model_file(intake.cohort, found.risk_models, tables) if found.risk_models else None,
            intake.hashes,
            intake.rows,
        )

    def __repr__(self) -> str:
        return f"<Results: {len(self.models)} models; tables {', '.join(self.tables)}>"


def _faults(set_aside: pd.DataFrame) -> pd.DataFrame:
    """The ledger has a row's fault once for each scale and table that the row serves."""
    faulty = set_aside[set_aside["status"] == LedgerStatus.FAULT]
    return faulty.groupby("file")["row"].nunique().rename("rows").reset_index()


def _period(cohort: Cohort) -> pd.DataFrame:
    ends = np.array([cohort.start.min(), (cohort.start + cohort.length).max()], "datetime64[D]")
    dated = cohort.study.data.time == "dates"
    first, last = pd.DatetimeIndex(ends).year if dated else (None, None)
    day = None if cohort.last_day is None else cohort.last_date
    return pd.DataFrame([{"first_year": first, "last_year": last, "last_day": day}])


def _score_summary(intake: Intake) -> pd.DataFrame:
    cohort = intake.cohort
    return pd.DataFrame(
        {
            "scale": name,
            "people": cohort.count_people(scores.episode),
            "assessments": len(scores),
            "several_episodes": bool(cohort.person[-1] + 1 < len(cohort)),
            **pd.Series(scores.value).agg(["mean", "std"]).rename({"std": "sd"}),
        }
        for name, scores in cohort.scores.items()
    )
