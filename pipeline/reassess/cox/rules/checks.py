"""The checks stage: how firm the ranking of rules is, and how the advised score holds up."""

import numpy as np
import pandas as pd

from reassess.cox.rules.bootstrap import contenders, win_shares
from reassess.cox.rules.fits import with_rule
from reassess.cox.rules.less_often import by_interval
from reassess.cox.rules.score_age import by_score_age
from reassess.engine.job import Job, JobResult
from reassess.engine.output import Output
from reassess.models.model_frame import ModelFrame
from reassess.stats.cox_estimate import CoxEstimate
from reassess.stats.partial_likelihood import Likelihood
from reassess.stats.proportional_hazards import (
    kaplan_meier_scale,
    proportional_test,
    ratio_by_period,
)
from reassess_schema.outputs.reasons import Topic
from reassess_schema.study.terms import Score


def check_models(job: Job) -> JobResult:
    models = job.earlier_rows("models").dropna(subset="bic")
    if models.empty:
        return job.result()
    estimates = {
        rule: job.earlier.estimates[job.scale, job.outcome, rule] for rule in models["rule"]
    }
    frame, advised, output = job.frame(), job.advised(job.scale), Output()
    analysis, tables = job.cohort.study.analysis, output.tables
    if advised in estimates:
        ruled = with_rule(frame, job.scale, advised)
        tables |= _proportional(ruled, Score(advised, job.scale), estimates[advised])
        with output.attempt(Topic.REASSESSMENT, "Longer gaps could not be tried"):
            tables["reassessment_intervals"] = by_interval(frame, job.scale, advised)
    if analysis.details:
        with output.attempt(Topic.REASSESSMENT, "Old scores could not be compared with new ones"):
            tables["fading"] = by_score_age(frame, job.scale)
    if analysis.bootstrap and len(models) > 1:
        tables["bootstrap"] = _bootstrap(frame, job.scale, models, estimates)
    return job.result(tables, notes=output.notes)


def _proportional(
    frame: ModelFrame, score: Score, estimate: CoxEstimate
) -> dict[str, pd.DataFrame]:
    rows, terms = frame.rows, dict[str, list[str]]()
    for feature in frame.encoding.features:
        terms.setdefault(feature.stem, []).append(feature.name)
    point = _at_estimate(frame, estimate)
    test = proportional_test(point, kaplan_meier_scale(rows.start, rows.stop, rows.event), terms)
    tables = {"proportional": test}
    if frame.cohort.study.analysis.details:
        tables["hazard_by_period"] = ratio_by_period(point, frame.encoding.name(score))
    return {name: table.assign(rule=score.rule) for name, table in tables.items()}


def _at_estimate(frame: ModelFrame, estimate: CoxEstimate) -> Likelihood:
    design = frame.design()
    return Likelihood(design, estimate.coef * design.sd)


def _bootstrap(
    frame: ModelFrame, scale: str, models: pd.DataFrame, estimates: dict[str, CoxEstimate]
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
