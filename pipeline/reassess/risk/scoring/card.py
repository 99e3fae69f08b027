"""Puts a study's risk models into one file, with the card that describes them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reassess.cohort import Cohort
from reassess.engine.tables import Tables
from reassess.ingest.records.event_timing import REMAND_DAYS
from reassess.models.measurement.sem import Measurement
from reassess.models.measurement.steps import restated
from reassess.models.terms import Histories
from reassess.risk.model.inputs import FEWEST_PEOPLE
from reassess.risk.model.risk_model import LEADING
from reassess.risk.scoring.case_mix import describe_case_mix, in_fives, rounded, scoring_error
from reassess.risk.scoring.needs import event_types_used
from reassess.risk.scoring.resemblance import with_records
from reassess.stats.inference import Interval
from reassess_schema.model_card import Estimate, GroupAccuracy, ModelCard, OutcomeCard
from reassess_schema.model_file import ModelFile, OutcomeModel
from reassess_schema.outputs.risk.model import FULL_MODEL
from reassess_schema.outputs.risk.questions import RiskQuestion
from reassess_schema.study.scale import Scale

_LIMITS = [
    "A risk is the rate of recorded reoffending among similar people. It does not say what one "
    "person will do, and offences that never reach the records are not in it.",
    "Hazard ratios are associations. Changing an input need not change anyone's behaviour.",
    "It describes one agency's people, supervision and policing over one span of years. Check it "
    "with `reassess validate` every year, and before any use elsewhere.",
    "Accuracy is given only for groups that the study named and that had enough events.",
]
_FEW_EVENTS = 100
_CAUTIONED = (RiskQuestion.RISK_RANKS, RiskQuestion.RISK_CALIBRATION, RiskQuestion.RISK_SPREAD)


def model_file(
    cohort: Cohort,
    models: Mapping[str, OutcomeModel],
    tables: Tables,
    measured: Mapping[str, Measurement],
) -> ModelFile:
    steps = {name: m.steps for name, m in measured.items() if m.steps}
    study, histories = cohort.study, Histories(restated(cohort, steps))
    sems = {name: error.sem.value for name, m in measured.items() if (error := m.verdict_error)}
    cards = {name: _card(histories, name, model, tables, sems) for name, model in models.items()}
    used = {kind for model in models.values() for kind in event_types_used(model, study.outcomes)}
    types = _event_types(cohort, used)
    used_scales = [name for model in models.values() for name in model.scales]
    card = ModelCard(
        data=_data(cohort),
        outcome_types=study.outcomes,
        event_types=types,
        rare_types=not cohort.events.of_types(types).all(),
        outcomes=cards,
        limits=[*_LIMITS, *(text for o in models for text in _limits(o, models[o], cards[o]))],
    )
    file = ModelFile(
        title=study.title,
        card=card,
        time=study.data.time,
        last_day=cohort.last_day,
        scales={name: _as_fitted(cohort, name) for name in [*study.scales, *used_scales]},
        steps={name: list(own.each) for name, own in steps.items()},
        competing=study.analysis.competing,
        lag_days=study.analysis.lag_days,
        lookback_days=study.analysis.lookback_days,
        gap_days=study.data.gap_days,
        remand_days=REMAND_DAYS if study.data.remand_days is None else study.data.remand_days,
        follow_up=study.data.follow_up,
        outcomes=dict(models),
    )
    return with_records(file, cohort)


def _as_fitted(cohort: Cohort, name: str) -> Scale:
    """With the day of its retirement, even if the study left that to be found."""
    day = cohort.retired.get(name)
    dated = day is not None and cohort.study.data.time == "dates"
    retired = np.datetime64(day or 0, "D").item() if dated else day
    return cohort.study.all_scales[name].model_copy(update={"retired": retired})


def _data(cohort: Cohort) -> str:
    study = cohort.study
    text = f"Fitted to the records of about {in_fives(cohort.person[-1] + 1):,} people"
    if study.data.time == "dates":  # the year alone, since the earliest start is one person's
        text += f", supervised from {np.datetime64(int(cohort.start.min()), 'D').item().year} on"
    if study.analysis.subset:
        text += f", chosen by {', '.join(study.analysis.subset)}"
    if cohort.last_day is not None:
        text += f". The records end on {cohort.last_date}"
    beyond = study.data.follow_up == "records"
    return f"{text}. Follow-up {'runs on after' if beyond else 'ends with'} supervision."


def _event_types(cohort: Cohort, used: set[str]) -> dict[str, float]:
    events, supervised, shares = cohort.events, cohort.under_supervision(), {}
    named = events.of_types([*used, *cohort.study.outcome_types, *cohort.study.analysis.competing])
    for number, name in enumerate(events.names):
        own = events.type == number
        episode = events.episode[own]
        if named[own].any() or cohort.count_people(episode) >= FEWEST_PEOPLE:
            now = cohort.count_people(episode[supervised[episode]])
            shares[name] = rounded(now / supervised.sum()) if now >= FEWEST_PEOPLE else 0.0
    return shares


def _card(
    histories: Histories,
    outcome: str,
    model: OutcomeModel,
    tables: Tables,
    sems: Mapping[str, float],
) -> OutcomeCard:
    def rows(name: str) -> list[dict[Any, Any]]:
        found = tables[name].to_dict("records") if name in tables else []
        return [row for row in found if row["outcome"] == outcome]

    (summary,) = rows("risk_summary")
    accuracy = {
        r["metric"]: _estimate(r) for r in rows("risk_accuracy") if r["model"] == FULL_MODEL
    }
    return OutcomeCard(
        people=in_fives(summary["people"]),
        events=in_fives(summary["events"]),
        hazard_ratios=dict(_hazard_ratios(model)),
        accuracy={metric: found for metric, found in accuracy.items() if found},
        groups=[
            GroupAccuracy(column=row["column"], group=row["group"], eo=eo, auc=auc)
            for row in rows("risk_groups")
            if not row["of_raters"]
            if (eo := _estimate(row, "eo")) and (auc := _estimate(row, "auc"))
        ],
        case_mix=describe_case_mix(histories, model),
        levels=histories.cohort.study.levels(outcome),
        scoring_error=scoring_error(histories, model, sems),
        conclusions={
            row["question"]: row["answer"]
            for row in rows("conclusions")
            if row["question"] in _CAUTIONED
        },
    )


def _hazard_ratios(model: OutcomeModel) -> Iterator[tuple[str, Estimate]]:
    for at, column in enumerate(model.inputs, LEADING):
        ratio = Interval.normal(model.coef[at], np.sqrt(model.variance[at][at])).through(np.exp)
        if found := _estimate(vars(ratio)):
            yield column.name, found


def _estimate(row: Mapping[str, float], name: str = "") -> Estimate | None:
    keys = (name, f"{name}_low", f"{name}_high") if name else ("value", "low", "high")
    value, low, high = (float(f"{row[key]:.4g}") for key in keys)
    return Estimate(value=value, low=low, high=high) if np.isfinite(value + low + high) else None


def _limits(outcome: str, model: OutcomeModel, card: OutcomeCard) -> Iterator[str]:
    if card.events < _FEW_EVENTS:
        yield f"The model of {outcome} rests on under {_FEW_EVENTS} events, so it is imprecise."
    if not card.accuracy:
        yield f"The accuracy of the model of {outcome} could not be estimated."
    if model.repeat is None:
        yield f"The model of {outcome} gives no risk to people who have had that outcome already."
