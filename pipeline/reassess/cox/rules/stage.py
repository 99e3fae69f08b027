"""The models stage: one scale's rules compared on every outcome, and the one rule advised."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from reassess.cox.guard_lag import guard_lag
from reassess.cox.rules.advice import Advice, advise, clearly_beaten, named_rule, unfitted_advice
from reassess.cox.rules.coefficients import coefficient_lines
from reassess.cox.rules.example import example_table
from reassess.cox.rules.fits import RuleFits
from reassess.cox.rules.ranking import verdict
from reassess.engine.job import Job, JobResult, Note
from reassess.models.cox import TimeVaryingCox
from reassess.models.model_frame import ModelFrame
from reassess.stats.cox_estimate import FEW_CLUSTERS
from reassess_schema.outputs.cox.questions import Basis
from reassess_schema.outputs.reasons import Topic
from reassess_schema.study.terms import Change, Score, scales_in

_FEW_CLUSTERS = (
    f"With fewer than {FEW_CLUSTERS} clusters, robust errors run small. Intervals use the larger "
    "of the robust and the model-based error, and Student's t, so they are wide."
)


def compare_rules(job: Job) -> JobResult:
    """One job does all the outcomes, since a person has one score and every risk uses it."""
    jobs = {outcome: replace(job, outcome=outcome) for outcome in job.cohort.study.modelled}
    if not jobs:
        return job.result()
    named = named_rule(job)
    rules = list(dict.fromkeys([*job.rules, *filter(None, [named])]))
    fits, results = dict[str, RuleFits](), []
    for outcome, each in jobs.items():
        fits[outcome], result = _fit(each, rules)
        results.append(result)

    @cache
    def lagged(outcome: str) -> RuleFits:
        return RuleFits.of(jobs[outcome].frame(guard_lag(jobs[outcome])), job.scale, rules)

    advice = Advice(named, Basis.NAMED, named) if named else _decide(jobs, fits, lagged)
    for outcome, each in jobs.items():
        line = asdict(advice.for_outcome(outcome)) | fits[outcome].sizes
        if not fits[outcome].fits:
            line["cause"] = fits[outcome].table["cause"].iloc[0]
        models = _with_losses(fits[outcome], advice.rule, partial(lagged, outcome))
        results.append(each.result({"models": models, "advice": pd.DataFrame([line])}))
    return JobResult.joined(results)


def _fit(job: Job, rules: list[str]) -> tuple[RuleFits, JobResult]:
    """With the tables that need the outcome's rows, which are then let go."""
    frame = job.frame()
    fits = RuleFits.of(frame, job.scale, rules)
    models = {rule: fit.model for rule, fit in fits.fits.items()}
    tables = {
        "verdicts": pd.DataFrame([verdict(fits.table)]),
        "coefficients": pd.DataFrame(coefficient_lines(frame, models)),
        "example": example_table(job),
    }
    if "linear" in models and job.cohort.study.analysis.details:
        tables["linear_range"] = pd.DataFrame([_linear_range(frame, job.scale)])
    return fits, job.result(tables, notes=_notes(frame, job.scale, models), models=models)


def _decide(
    jobs: Mapping[str, Job], fits: Mapping[str, RuleFits], lagged: Callable[[str], RuleFits]
) -> Advice:
    """On the first outcome whose rules differ, or else on the first that has a model."""
    fitted = [outcome for outcome in fits if fits[outcome].fits]
    if not fitted:
        job = next(iter(jobs.values()))
        frame = job.frame()
        changes = frame.histories[Change(job.scale)].at(frame.rows).any()
        return unfitted_advice(job.computable_rules or job.rules, bool(changes))
    outcome = next((outcome for outcome in fitted if fits[outcome].rules_differ), fitted[0])
    advice = advise(fits[outcome].bics, lambda: lagged(outcome).bics)
    lag = None if advice.lagged_lead is None else lagged(outcome).extra_lag
    return replace(advice, decided_on=outcome, lag_days=lag)


def _with_losses(fits: RuleFits, advised: str, lagged: Callable[[], RuleFits]) -> pd.DataFrame:
    """The table of models, with the concordance that each loses against the rule advised."""
    if advised not in fits.fits or not fits.rules_differ:
        return fits.table
    # A rule that leads only with scores that may reflect the offence would be flattered here too.
    at_lag = clearly_beaten(advised, fits.bics) and advised in lagged().fits
    return fits.table.merge((lagged() if at_lag else fits).losses(advised), "left", on="rule")


def _linear_range(frame: ModelFrame, name: str) -> dict[str, float]:
    """The share of days at risk on which the line left the scale, and for how many people."""
    scale = frame.cohort.study.scales[name]
    step = frame.histories.score(Score("linear", name), (-np.inf, np.inf))
    rows = frame.rows.merge([step.breaks] if step.breaks is not None else [])
    beyond = (step.values < scale.min - 1e-9) | (step.values > scale.max + 1e-9)
    outside, days = beyond[step.index(rows)], rows.stop - rows.start
    return {
        "share_of_days": float(days[outside].sum(dtype=np.int64) / days.sum(dtype=np.int64)),
        "people": frame.cohort.count_people(rows.episode[outside]),
    }


def _notes(frame: ModelFrame, scale: str, models: dict[str, TimeVaryingCox]) -> Iterator[Note]:
    if not models:
        return
    yield from (Note(Topic.MODELS, remark, private=True) for remark in frame.encoding.remarks)
    for term in frame.cohort.covariates:
        if scale in scales_in(term):
            yield Note(Topic.MODELS, f"{term} is made from this scale, so it is no covariate here.")
    if frame.one_cluster:
        column = frame.cohort.study.analysis.cluster
        yield Note(
            Topic.CLUSTERS, f"Everyone has the same {column}, so errors are clustered by person."
        )
    model = next(iter(models.values()))
    if model.estimate.clusters < FEW_CLUSTERS:
        yield Note(Topic.CLUSTERS, _FEW_CLUSTERS)
    if frame.time.events < 10 * len(model.params_):
        yield Note(
            Topic.MODELS, "With fewer than ten events for each term, the estimates are fragile."
        )
