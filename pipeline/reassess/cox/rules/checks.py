"""The checks stage: how firm the winner is, and how its hazard ratio holds up."""

from functools import partial

import numpy as np
import pandas as pd

from reassess.cox.rules.bootstrap import contenders, win_shares
from reassess.cox.rules.fits import for_each_rule, with_rule
from reassess.cox.rules.less_often import by_interval
from reassess.cox.rules.ranking import best_rule, rank_models, verdict
from reassess.cox.rules.score_age import by_score_age
from reassess.engine.job import Job, JobResult
from reassess.engine.output import Output
from reassess.models.model_frame import ModelFrame
from reassess.stats.cox_estimate import Estimate
from reassess.stats.errors import NotEstimableError
from reassess.stats.newton import maximise
from reassess.stats.partial_likelihood import Likelihood
from reassess.stats.proportional_hazards import (
    kaplan_meier_scale,
    proportional_test,
    ratio_by_period,
)
from reassess_schema.outputs.reasons import Topic
from reassess_schema.study.terms import Score

LAG_DAYS = 30


def check_models(job: Job) -> JobResult:
    models = job.found("models").dropna(subset="bic")
    if models.empty:
        return job.result()
    estimates = {
        rule: job.earlier.models[job.scale, job.outcome, rule].estimate for rule in models["rule"]
    }
    frame = job.frame()
    best = best_rule(models)
    tables = _proportional(
        with_rule(frame, job.scale, best), Score(best, job.scale), estimates[best]
    )
    output, advised = Output(tables), job.found("advice")["rule"].iloc[0]
    with output.attempt(Topic.REASSESSMENT, "Old scores could not be compared with new ones"):
        tables["fading"] = by_score_age(frame, job.scale)
    with output.attempt(Topic.REASSESSMENT, "Longer gaps between assessments could not be tried"):
        tables["reassessment_intervals"] = by_interval(frame, job.scale, advised)
    if job.cohort.study.analysis.bootstrap and len(models) > 1:
        tables["bootstrap"] = _bootstrap(frame, job.scale, models, estimates)
    del frame  # the lagged rows are as many again
    tables["lag"] = _with_lag(job.frame(LAG_DAYS), job.scale, estimates)
    return job.result(tables, notes=output.notes)


def _proportional(frame: ModelFrame, score: Score, estimate: Estimate) -> dict[str, pd.DataFrame]:
    rows, terms = frame.rows, dict[str, list[str]]()
    for feature in frame.encoding.features:
        terms.setdefault(feature.stem, []).append(feature.name)
    point = _at_estimate(frame, estimate)
    test = proportional_test(point, kaplan_meier_scale(rows.start, rows.stop, rows.event), terms)
    periods = ratio_by_period(point, frame.encoding.name(score))
    return {
        "proportional": test.assign(rule=score.rule),
        "hazard_by_period": periods.assign(rule=score.rule),
    }


def _at_estimate(frame: ModelFrame, estimate: Estimate) -> Likelihood:
    design = frame.design()
    return Likelihood(design, estimate.coef * design.sd)


def _bootstrap(
    frame: ModelFrame, scale: str, models: pd.DataFrame, estimates: dict[str, Estimate]
) -> pd.DataFrame:
    person, analysis = frame.cohort.person, frame.cohort.study.analysis
    bics = dict(zip(models["rule"], models["bic"], strict=True))
    points = contenders(
        lambda rule: _at_estimate(with_rule(frame, scale, rule), estimates[rule]), bics, person
    )
    analysed = np.flatnonzero(frame.time.analysed)
    shares = win_shares(points, person, analysed, analysis.bootstrap, analysis.seed)
    return pd.DataFrame(
        [(rule, shares.get(rule, 0.0), analysis.bootstrap, rule in shares) for rule in bics],
        columns=["rule", "win_share", "samples", "contender"],
    )


def _with_lag(frame: ModelFrame, scale: str, estimates: dict[str, Estimate]) -> pd.DataFrame:
    """The verdict when scores made just before an event, perhaps knowing of it, are not used."""

    def refit(rule: str) -> dict[str, object]:
        try:
            design = with_rule(frame, scale, rule).design()
            unlagged = dict(zip(estimates[rule].names, estimates[rule].coef, strict=True))
            start = design.sd * [unlagged.get(name, 0.0) for name in design.names]
            evaluate = partial(Likelihood, design)
            best = maximise(evaluate, evaluate(start), design.labels, gain=1e-10)
        except NotEstimableError as error:
            why = {"reason": str(error), "cause": error.cause}
            return {"rule": rule, "k": np.nan, "loglik": np.nan, **why}
        return {"rule": rule, "k": len(best.beta), "loglik": best.loglik}

    table = pd.DataFrame(for_each_rule(refit, estimates).values()).assign(events=frame.time.events)
    return pd.DataFrame([{"extra_lag_days": LAG_DAYS} | verdict(rank_models(table))])
