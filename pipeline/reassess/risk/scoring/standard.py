"""Puts scores on the standard that a saved model was fitted to."""

from dataclasses import replace

from reassess.cohort import Cohort
from reassess.ingest.load import Intake
from reassess.models.measurement.step_search import find_steps
from reassess.models.measurement.steps import Steps, restated
from reassess_schema.model_file import ModelFile, ScoringStep

_TOO_LATE_TO_SEE = 180
"""A step this few days before a fit may not have shown yet. The model learnt the older scoring."""


def on_models_standard(intake: Intake, file: ModelFile) -> tuple[Intake, ModelFile]:
    """The records without the model's steps or any new ones, and the model that knows them all.

    A model that was saved without steps keeps its risks, so a new one is only noted.
    """
    cohort, notes = intake.cohort, list(intake.notes)
    same_calendar = file.time == cohort.study.data.time
    known = dict(file.steps or {}) if same_calendar else {}
    used = {name for model in file.outcomes.values() for name in model.scales}

    def without_known() -> Cohort:
        names = used & {*known}
        return restated(cohort, {name: Steps.of(file.scales[name], known[name]) for name in names})

    seen = file.last_day if same_calendar else None
    # The fit has searched these very records, and must give the risks that it gave then.
    searched = file.steps is not None and seen == cohort.last_day
    for name in [] if searched else sorted(used & {*cohort.study.dynamic_scales}):
        for step, *_ in find_steps(without_known(), name):
            later = seen is not None and step.day > seen - _TOO_LATE_TO_SEE
            if file.steps is not None:
                marked = step.model_copy(update={"earlier_is_standard": True}) if later else step
                known[name] = [*known.get(name, []), marked]
            if later:
                notes.append(_note(cohort, name, step, allowed_for=file.steps is not None))
    aware = file if file.steps is None else file.model_copy(update={"steps": known})
    return replace(intake, cohort=without_known(), notes=tuple(notes)), aware


def _note(cohort: Cohort, name: str, step: ScoringStep, *, allowed_for: bool) -> str:
    where = "" if step.office is None else f" in {step.office}"
    return (
        f"People's own scores on {name}{where} {'rose' if step.size > 0 else 'fell'} by about "
        f"{abs(step.size):.2g} points from {cohort.written(step.day)}, as after retraining. "
        + ("That was taken off. " if allowed_for else "This model's risks move with them. ")
        + "Fit a new model."
    )
