"""Recalibration in the large: every hazard of an outcome is multiplied by one number."""

from collections.abc import Mapping

import numpy as np

from reassess.cohort import Cohort
from reassess.models.terms import Histories
from reassess.risk.caseload import caseload_table
from reassess.risk.model.levels import set_levels
from reassess.risk.model.risk_model import RiskModel
from reassess.risk.monitoring.follow_up import FollowUp
from reassess.risk.scoring.case_mix import describe_case_mix, in_fives
from reassess.risk.scoring.resemblance import with_records
from reassess_schema.model_file import ModelFile, OutcomeModel
from reassess_schema.study.analysis import Levels


def recalibrated(file: ModelFile, cohort: Cohort, judged: Mapping[str, FollowUp]) -> ModelFile:
    """With the `judged` outcomes recalibrated. It has now seen all of these records."""
    models = file.outcomes | {outcome: _scaled(new) for outcome, new in judged.items()}
    cards, said = dict(file.card.outcomes), []
    histories = Histories(cohort)
    until = "" if cohort.last_day is None else f", in records that end on {cohort.last_date}"
    for outcome, new in judged.items():
        tally = new.tally()
        ratio = tally.events.sum() / tally.expected.sum()
        scaled = RiskModel.among(models, outcome)
        models[outcome] = _with_levels(new, scaled, histories, cards[outcome].levels)
        mix = describe_case_mix(histories, models[outcome])
        cards[outcome] = cards[outcome].model_copy(update={"case_mix": mix})
        said.append(
            f"The model of {outcome} was recalibrated to about {in_fives(tally.events.sum())} new "
            f"events{until}: every hazard was multiplied by "
            f"{ratio:.2f}, and the levels were set again. The accuracy here is from the fit."
        )
    history = [*file.card.recalibrations, *said]
    card = file.card.model_copy(update={"outcomes": cards, "recalibrations": history})
    time, last_day = cohort.study.data.time, cohort.last_day
    if time == file.time and last_day is not None:
        last_day = max(last_day, file.last_day or last_day)
    changes = {"outcomes": models, "card": card, "time": time, "last_day": last_day}
    return with_records(file.model_copy(update=changes), cohort)


def _scaled(new: FollowUp) -> OutcomeModel:
    model, tally = new.model, new.tally()
    shift = float(np.log(tally.events.sum() / tally.expected.sum()))
    # The mean log hazard of these people now rests on the new events, and not on the old fit.
    contrast = np.eye(len(model.coef))
    contrast[0] -= new.x @ tally.expected / tally.expected.sum()
    variance = contrast @ model.variance @ contrast.T
    variance[0, 0] += 1 / tally.events.sum()
    repeat = model.repeat and model.repeat.model_copy(
        update={"coef": [model.repeat.coef[0] + shift, *model.repeat.coef[1:]]}
    )
    bands = [b.model_copy(update={"intercept": b.intercept + shift}) for b in model.later_bands]
    return model.model_copy(
        update={
            "coef": [model.coef[0] + shift, *model.coef[1:]],
            "variance": variance.tolist(),
            "later_bands": bands,
            "repeat": repeat,
            "delay": new.sample.delay,
        }
    )


def _with_levels(
    new: FollowUp, model: RiskModel, histories: Histories, settings: Levels
) -> OutcomeModel:
    risk, ends = new.risk(model), histories.cohort.supervised_days
    if ends is not None and (inside := new.marks.day <= ends[new.marks.episode]).any():
        risk = risk[inside]
    now = caseload_table(histories, new.sample.outcome, model)["risk"].dropna()
    return model.changed(levels=set_levels(model.stored, settings, risk, now.to_numpy())).stored
