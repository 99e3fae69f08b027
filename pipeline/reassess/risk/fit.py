"""The risk stage: one outcome's model, its accuracy and levels, the caseload and the forecast."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Floats
from reassess.engine.job import Folds, Job, JobResult, Note
from reassess.engine.output import Output
from reassess.models.recording_delay import estimate_delay
from reassess.models.terms import Histories
from reassess.risk.caseload import caseload_table, horizons_out_of_reach
from reassess.risk.evaluation import Judged, by_year, cross_validate
from reassess.risk.forecast import Forecast, back_tests
from reassess.risk.groups import by_group, levels_by_group
from reassess.risk.level_tables import forecast_by_level, level_table, time_free
from reassess.risk.model.fitting import Training, borrowed_repeat, fit_risk_model
from reassess.risk.model.levels import set_levels
from reassess.risk.model.risk_model import LEADING, RiskModel
from reassess.risk.model.sample import RiskSample, wider_outcomes
from reassess.risk.model.selection import choose_terms, risk_terms, scales_of
from reassess.stats.inference import Interval
from reassess_schema.model_file import LevelScale, OutcomeModel, Role
from reassess_schema.outputs.reasons import Topic
from reassess_schema.study.terms import Term


def model_risk(job: Job) -> JobResult:
    out, histories, model = Output(), Histories(job.cohort, job.drift), None
    folds: dict[str, Folds] = {}
    with out.attempt(Topic.RISK, "No risk model was fitted"):
        model, folds = _fit_and_judge(job, histories, out)
    with out.attempt(Topic.FORECAST, "There is no caseload"):
        job.cohort.check_caseload_known()
        out.restricted["caseload"] = caseload_table(histories, job.outcome, model)
    result = job.result(out.tables, out.restricted, out.notes)
    return replace(result, risk_models={job.outcome: model.stored} if model else {}, folds=folds)


def _fit_and_judge(
    job: Job, histories: Histories, out: Output
) -> tuple[RiskModel, dict[str, Folds]]:
    cohort, folds = job.cohort, {}
    training, terms, model = fit_within_wider(job)
    sample = training.sample
    horizon = model.stored.horizon_days
    out.notes += [Note(Topic.RISK, said) for said in _remarks(training.sample, model)]
    now = caseload_table(histories, job.outcome, model)["risk"].dropna().to_numpy()
    scale = _levels(training, model, now)
    model = model.changed(levels=scale)
    out.tables |= {
        "risk_summary": pd.DataFrame([_summary(training.sample, model, scale)]),
        "risk_terms": pd.DataFrame(_terms(training, model)),
        "time_free": pd.DataFrame(time_free(sample, model, scale)),
    }
    with out.attempt(Topic.RISK, "The risk model's accuracy could not be estimated"):
        out.tables["risk_accuracy"], judged = cross_validate(training, model, job.advised)
        out.tables.update(_accuracy_tables(job, judged, scale, now))
        folds = {job.outcome: judged.folds} if judged.folds else {}
    del training  # each back-test builds columns of its own
    if cohort.last_day is not None and cohort.supervised_days is not None:
        with out.attempt(Topic.FORECAST, "No forecast was made"):
            made = Forecast.of(histories, model)
            out.tables["forecast"] = pd.DataFrame(
                [{"made_on": cohort.last_date, "horizon_days": horizon} | made.count()]
            )
            out.tables["forecast_levels"] = forecast_by_level(scale, made.risk)
            out.tables["back_tests"] = pd.DataFrame(back_tests(cohort, sample, terms, horizon))
    return model, folds


def fit_within_wider(job: Job) -> tuple[Training, list[Term], RiskModel]:
    """The wider outcomes' models are fitted again here, so that no job waits for another."""
    cohort, study, terms = job.cohort, job.cohort.study, risk_terms(job.cohort, job.advised)
    models: dict[str, OutcomeModel] = {}
    for outcome in [*wider_outcomes(study, job.outcome, study.modelled), job.outcome]:
        within = wider_outcomes(study, outcome, models)
        delay = job.delay if outcome == job.outcome else estimate_delay(cohort, outcome)
        sample = RiskSample.of(cohort, outcome, scales_of(terms), delay, job.drift)
        longest = min((models[name].horizon_days for name in within), default=NEVER)
        training, chosen = choose_terms(sample, terms, longest)
        own = fit_risk_model(training)
        repeat = own.stored.repeat or borrowed_repeat(own.stored, [models[name] for name in within])
        models[outcome] = own.changed(within=within, repeat=repeat).stored
    return training, chosen, RiskModel.among(models, job.outcome)


def _accuracy_tables(
    job: Job, judged: Judged, scale: LevelScale, now: Floats
) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "risk_calibration", by_year(judged)
    yield "risk_levels", level_table(scale, judged, now)
    if columns := job.cohort.study.analysis.groups:
        yield "risk_groups", pd.concat(by_group(judged, job.cohort, c) for c in columns)
        shares = (line for c in columns for line in levels_by_group(judged, scale, job.cohort, c))
        yield "risk_group_levels", pd.DataFrame(shares)


def _remarks(sample: RiskSample, model: RiskModel) -> Iterator[str]:
    horizon, wanted = model.stored.horizon_days, sample.cohort.study.analysis.horizon_days
    if horizon < wanted:
        yield (
            f"Too few people at some level of risk were followed for {wanted} days, so risks are "
            f"for {horizon}."
        )
    yield from horizons_out_of_reach(sample.cohort, sample.outcome, model)
    counted = {
        column.source
        for column, coef in zip(model.stored.inputs, model.stored.coef[LEADING:], strict=True)
        if coef and column.factors[0].coding != "missing"
    }
    for scale in (name for name in model.stored.scales if name not in counted):
        yield (
            f"Beside the other inputs, worse scores on {scale} did not go with more of "
            f"{sample.outcome}, so they add nothing to that risk."
        )
    if ratio := _trend_ratio(sample):
        yield (
            f"Among similar people, the rate of {sample.outcome} is now about {ratio:.2f} times "
            "its mean over these records. Risks are stated at today's rate."
        )


def _levels(training: Training, model: RiskModel, now: Floats) -> LevelScale:
    cohort, marks = training.sample.cohort, training.sample.marks
    risk = model.first_event(training.x, training.sample.free(marks), model.stored.horizon_days)
    if (
        cohort.supervised_days is not None
        and (inside := marks.day <= cohort.supervised_days[marks.episode]).any()
    ):
        risk = risk[inside]
    return set_levels(model.stored, cohort.study.levels(training.sample.outcome), risk, now)


def _summary(sample: RiskSample, model: RiskModel, scale: LevelScale) -> dict[str, object]:
    return {
        "horizon_days": model.stored.horizon_days,
        "longest_horizon_days": model.longest_horizon,
        "people": sample.cohort.count_people(sample.time.analysed),
        "events": sample.time.events,
        "median_risk": float(np.median(scale.percentiles)),
        "ranks_people": model.stored.ranks_people,
        "covers_reoffenders": model.stored.repeat is not None,
        "trend_ratio": _trend_ratio(sample),
    }


def _trend_ratio(sample: RiskSample) -> float | None:
    if not sample.trend:
        return None
    return float(1 / np.mean(sample.trend.ratio(sample.age(sample.marks))))


def _terms(training: Training, model: RiskModel) -> Iterator[dict[str, object]]:
    stored, cohort, episode = model.stored, training.sample.cohort, training.sample.marks.episode
    for at, column in enumerate(stored.inputs, LEADING):
        values = training.x[at]
        sides = [values > values.min(), values < values.max()]
        category = ", ".join(factor.category for factor in column.factors if factor.category)
        ratio = Interval.normal(stored.coef[at], np.sqrt(stored.variance[at][at])).through(np.exp)
        earlier = column.role is Role.HISTORY
        yield {
            "term": "earlier event" if earlier else column.source if category else column.name,
            "category": ", ".join(column.factors[0].event_types or []) if earlier else category,
            "role": column.role,
            **ratio.named("hr"),
            "fewest_people": min(cohort.count_people(episode[side]) for side in sides),
            "fewest_events": min(
                cohort.count_people(episode[side & (training.events > 0)]) for side in sides
            ),
        }
