"""What the people look like to a model, and how far that has shifted since it was fitted."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Mask
from reassess.cohort import Cohort
from reassess.models.terms import Histories
from reassess.person_time.steps import Days
from reassess.risk.caseload import today, why_no_risk
from reassess.risk.model.inputs import FEWEST_PEOPLE
from reassess.risk.model.risk_model import LEADING, RiskModel
from reassess.stats.inference import Interval
from reassess_schema.errors import Problem
from reassess_schema.model_card import CaseMix, Spread
from reassess_schema.model_file import ModelFile, OutcomeModel, Role
from reassess_schema.outputs.risk.monitoring import Status
from reassess_schema.study.settings import label_key

SHIFT_THAT_MATTERS = 0.2
"""In SDs. Any large caseload differs a little from last year's."""
_REVERSED, _RESCALED = 1, 2
_FEWEST_TO_JUDGE = 100


def describe_case_mix(histories: Histories, model: OutcomeModel) -> CaseMix:
    of_caseload = _has_caseload(histories, model)
    days, cohort = _snapshot(histories, model, of_caseload), histories.cohort
    inputs = {
        name: Spread(mean=rounded(values.mean()), sd=rounded(values.std()))
        for name, values in _plain_inputs(histories, model, days)
        if _fewest(values) >= FEWEST_PEOPLE
    }
    shares = {}
    for name, known in model.traits.items():
        strange = unfamiliar(cohort, name, known)
        among = (strange, strange[cohort.under_supervision()])
        shares[name] = float(np.ceil(100 * max(own.mean() for own in among if len(own))) / 100)
    return CaseMix(
        of_caseload=of_caseload, people=in_fives(len(days.day)), inputs=inputs, unfamiliar=shares
    )


def shifts(histories: Histories, model: OutcomeModel, then: CaseMix) -> pd.DataFrame:
    """Standardised mean differences. One has drifted if its whole interval is of a size that
    matters."""
    days, lines = _snapshot(histories, model, then.of_caseload), []
    for name, values in _plain_inputs(histories, model, days) if len(days.day) else ():
        if (was := then.inputs.get(name)) is None:
            continue
        sd = np.sqrt((was.sd**2 + values.var()) / 2)
        se = np.sqrt(was.sd**2 / then.people + max(values.var(), was.sd**2) / len(values))
        shift = Interval.normal((values.mean() - was.mean) / sd, se / sd)
        quiet = Status.OK if len(values) >= _FEWEST_TO_JUDGE else Status.TOO_EARLY
        drifted = max(shift.low, -shift.high) > SHIFT_THAT_MATTERS
        source, _, category = name.removesuffix("]").partition("[")
        lines.append(
            {"input": source, "category": category}
            | {"mean_then": was.mean, "mean_now": values.mean(), **vars(shift)}
            | {"status": Status.DRIFTED if drifted else quiet}
            | {"people": len(values), "fewest_people": _fewest(values)}
        )
    return pd.DataFrame(lines)


def reversed_scales(histories: Histories, file: ModelFile) -> Iterator[Problem]:
    """Means that have moved too far for any caseload. Less will do if a reversal explains it."""
    for outcome, model in file.outcomes.items():
        scores = {
            column.name: file.scales[column.source]
            for column in model.inputs
            if column.role is Role.SCALE and column.factors[0].coding == "number"
        }
        for row in shifts(histories, model, file.card.outcomes[outcome].case_mix).to_dict(
            "records"
        ):
            if scale := scores.get(row["input"]):
                then, now = row["mean_then"], row["mean_now"]
                mirrored = abs(scale.min + scale.max - now - then) < abs(now - then)
                if max(row["low"], -row["high"]) > (_REVERSED if mirrored else _RESCALED):
                    yield Problem(
                        f"{row['input']} is far {'higher' if now > then else 'lower'} than in the "
                        "model's records, as if the scale were reversed or in other units.",
                        f"Mean {now:.3g}, against {then:.3g}.",
                    )


def scoring_error(histories: Histories, model: OutcomeModel, sems: Mapping[str, float]) -> float:
    """The SD of the change in the log hazard when every score is given one more error."""
    cohort, scores = histories.cohort, dict(histories.cohort.scores)
    rng = np.random.default_rng(cohort.study.analysis.seed)
    for name, sem in sems.items():
        error = rng.normal(0, sem, len(scores[name]))
        scores[name] = replace(scores[name], value=scores[name].value + error)
    days = _snapshot(histories, model, _has_caseload(histories, model))
    inputs = RiskModel(model).inputs
    change = inputs(Histories(replace(cohort, scores=scores)), days) - inputs(histories, days)
    return rounded(float(np.std(model.coef[LEADING:] @ change)))


def unfamiliar(cohort: Cohort, name: str, known: list[str] | None) -> Mask:
    """The episodes with no value for a number, or with a category that the model does not name."""
    column = cohort.traits[name]
    if known is None:
        return np.asarray(column.isna())
    keys = {*map(label_key, known)}
    return np.asarray(~column.isin([c for c in column.cat.categories if label_key(c) in keys]))


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def in_fives(count: float) -> int:
    return 5 * round(count / 5)


def _has_caseload(histories: Histories, model: OutcomeModel) -> bool:
    return len(_snapshot(histories, model, True).day) >= _FEWEST_TO_JUDGE


def _snapshot(histories: Histories, model: OutcomeModel, of_caseload: bool) -> Days:
    if of_caseload:
        days = today(histories.cohort)
        return days.where(why_no_risk(histories, days, model.scales) == "")
    entry = histories.entry(model.scales)
    episode = np.flatnonzero(entry <= histories.cohort.length)
    return Days(episode, entry[episode])


def _plain_inputs(
    histories: Histories, model: OutcomeModel, days: Days
) -> Iterator[tuple[str, Floats]]:
    """Scores and covariates in their own units, without products, curves or earlier events."""
    for column, values in zip(model.inputs, RiskModel(model).inputs(histories, days), strict=True):
        simple = len(column.factors) == 1 and column.factors[0].coding != "curve"
        if simple and column.role is not Role.HISTORY:
            yield column.name, values + column.centre


def _fewest(values: Floats) -> int:
    """How many people differ from the lowest value, or from the highest if those are fewer."""
    return int(min((values > values.min()).sum(), (values < values.max()).sum()))
