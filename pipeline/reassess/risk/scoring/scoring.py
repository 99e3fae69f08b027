"""Applies a saved model to the current caseload."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from reassess.arrays import Ints, earliest
from reassess.cohort import Cohort
from reassess.engine.tables import arranged, checked, stacked
from reassess.ingest.load import Intake
from reassess.models.terms import Histories
from reassess.risk.caseload import caseload_table, horizons_out_of_reach
from reassess.risk.model.risk_model import RiskModel
from reassess.risk.scoring.case_mix import shifts
from reassess.risk.scoring.moves import margin, with_moves
from reassess.risk.scoring.standard import on_models_standard
from reassess_schema.model_file import ModelFile, OutcomeModel
from reassess_schema.outputs.risk.monitoring import Status
from reassess_schema.outputs.risk.scoring import LEVEL_CHANGES, SCORED_CASELOAD, Move
from reassess_schema.study import Study


class EarlierCaseload(NamedTuple):
    caseload: pd.DataFrame
    risk_models: ModelFile | None


@dataclass(frozen=True, repr=False)
class Scoring:
    """All of it is about people, and none of it may be shared."""

    study: Study
    risk_models: ModelFile
    restricted: Mapping[str, pd.DataFrame]
    """`caseload`, `level_changes` and `set_aside`."""
    notes: tuple[str, ...]
    hashes: Mapping[str, str]
    rows: Mapping[str, int]

    @property
    def caseload(self) -> pd.DataFrame:
        return self.restricted["caseload"]


def score_caseload(
    study: Study, intake: Intake, file: ModelFile, earlier: EarlierCaseload | None = None
) -> Scoring:
    intake, _ = on_models_standard(intake, file)
    histories = Histories(intake.cohort)
    parts = ({"all": _scored(histories, outcome, file, earlier)} for outcome in file.outcomes)
    caseload = _with_faults_noted(checked(SCORED_CASELOAD.name, stacked(parts)["all"]), intake)
    movers = caseload.loc[caseload["moved"].isin([Move.UP, Move.DOWN]), LEVEL_CHANGES.layout()]
    restricted = {
        "caseload": caseload,
        LEVEL_CHANGES.name: movers.reset_index(drop=True),
        "set_aside": arranged("set_aside", intake.set_aside),
    }
    notes = dict.fromkeys([*intake.faults, *intake.notes, *_remarks(histories, file)])
    return Scoring(study, file, restricted, tuple(notes), intake.hashes, intake.rows)


def _scored(
    histories: Histories, outcome: str, file: ModelFile, earlier: EarlierCaseload | None
) -> pd.DataFrame:
    model = file.outcomes[outcome]
    now = caseload_table(histories, outcome, RiskModel.among(file.outcomes, outcome))
    if earlier is None:
        return now
    then = earlier.caseload[earlier.caseload["outcome"] == outcome]
    models = earlier.risk_models.outcomes if earlier.risk_models else {}
    same = all(models.get(name) == file.outcomes[name] for name in (outcome, *model.within))
    clear, last_event = margin(file.card.outcomes[outcome]), _last_event(histories.cohort, model)
    return with_moves(now, then, model, clear, last_event, same)


def _last_event(cohort: Cohort, model: OutcomeModel) -> Ints:
    """Its day in the calendar, for everyone under supervision."""
    events = cohort.events.where(cohort.events.of_types(model.event_types))
    latest = -earliest(events.episode, -events.day, len(cohort))
    return np.asarray(cohort.start + latest)[cohort.under_supervision()]


def _with_faults_noted(caseload: pd.DataFrame, intake: Intake) -> pd.DataFrame:
    """A score that was set aside leaves an older one in use, which the officer must be told."""
    notes = caseload["note"].astype("string").fillna("")
    for scale, ids in intake.faulty_scores.items():
        said = f" An assessment on {scale} is faulty, and was not used."
        notes = notes.mask(caseload["person_id"].isin(ids), notes + said)
    return caseload.assign(note=notes.str.strip().astype(object))


def _remarks(histories: Histories, file: ModelFile) -> Iterator[str]:
    for outcome, model in file.outcomes.items():
        yield from horizons_out_of_reach(
            histories.cohort, outcome, RiskModel.among(file.outcomes, outcome)
        )
        for shift in shifts(histories, model, file.card.outcomes[outcome].case_mix).itertuples():
            if shift.status == Status.DRIFTED:
                yield (
                    f"{shift.input} averages {shift.mean_now:.3g}, against {shift.mean_then:.3g} "
                    "when the model was fitted. Check the export, and run `reassess validate`."
                )
