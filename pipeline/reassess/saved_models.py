"""The functions that apply a saved model. Apart from `api`, so that they import no fitter."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from reassess.arguments import StudyLike, as_frames, as_study
from reassess.ingest.load import Intake
from reassess.risk.monitoring.validation import Validation, validate_model
from reassess.risk.scoring.reading import read_model
from reassess.risk.scoring.records import load_caseload, load_follow_up
from reassess.risk.scoring.scoring import EarlierCaseload, Scoring, score_caseload
from reassess_schema.errors import InputError
from reassess_schema.model_file import ModelFile

if TYPE_CHECKING:
    from reassess.results import Results

ModelLike = str | Path | ModelFile


def score(
    study: StudyLike,
    model: ModelLike,
    *,
    previous: "Scoring | Results | None" = None,
    accept: bool = False,
    **frames: Any,
) -> Scoring:
    """Give everyone under supervision a risk and a level from a saved model. Nothing is written.

    `previous` is an earlier scoring or analysis, against which to say who has moved level.
    With `accept`, records that are unlike the model's give a note and not an error.
    """
    study, file, earlier = as_study(study), _as_model(model), None
    if previous is not None and "caseload" in previous.restricted:
        earlier = EarlierCaseload(previous.restricted["caseload"], previous.risk_models)
    intake = _accepted(load_caseload(study, file, as_frames(frames)), accept)
    return score_caseload(study, intake, file, earlier)


def validate(
    study: StudyLike,
    model: ModelLike,
    *,
    new_people: bool = False,
    accept: bool = False,
    **frames: Any,
) -> Validation:
    """Judge a saved model on follow-up after the last day that it saw. Nothing is written.

    With `new_people`, it was fitted to none of these people, so all their follow-up counts.
    """
    study, file = as_study(study), _as_model(model)
    intake = load_follow_up(study, file, as_frames(frames), new_people=new_people)
    return validate_model(study, _accepted(intake, accept), file, new_people)


def _accepted(intake: Intake, accept: bool) -> Intake:
    if intake.unlike_model and not accept:
        raise InputError(
            *intake.unlike_model, "Check the export. If it is right, pass accept=True."
        )
    return intake


def _as_model(model: ModelLike | None) -> ModelFile:
    if model is None:
        raise InputError("There is no model. An analysis fits one in its part `accuracy`.")
    return model if isinstance(model, ModelFile) else read_model(model)
