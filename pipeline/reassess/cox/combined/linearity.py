"""Whether the log hazard is a straight line in a scale's advised score."""

import numpy as np
import pandas as pd

from reassess.arrays import Floats, mostly_whole
from reassess.cox.rules.fits import with_rule
from reassess.engine.job import Job, JobResult
from reassess.models.model_frame import ModelFrame, ModelSpec
from reassess.stats.cox_estimate import CoxEstimate, fit
from reassess.stats.errors import NotEstimableError, check_enough_events
from reassess.stats.inference import likelihood_ratio_test
from reassess.stats.splines import nonlinear_basis
from reassess_schema.outputs.reasons import Cause
from reassess_schema.rules import RULES
from reassess_schema.study.terms import Score, Spline

_POINTS = 21


def check_linearity(job: Job) -> JobResult:
    advised = job.advised(job.scale)
    score = Score(RULES[advised].first_term or advised, job.scale)
    frame = with_rule(job.frame(), job.scale, score.rule)
    sizes = {"rule": score.rule, **frame.sizes}
    try:
        test, curve = _compare(frame, score, job)
    except NotEstimableError as error:
        test, curve = error.columns, pd.DataFrame()
    return job.result(
        {"linearity": pd.DataFrame([sizes | test]), "score_curve": curve.assign(**sizes)}
    )


def _compare(frame: ModelFrame, score: Score, job: Job) -> tuple[dict[str, object], pd.DataFrame]:
    check_enough_events(frame.time.events)
    covariates = ModelSpec.for_scale(job.cohort, job.scale, job.outcome).terms
    straight, curved = (frame.with_terms([term, *covariates]) for term in (score, Spline(score)))
    bends = [c for f in curved.encoding.features for c in f.curves if c.variable == score]
    if not bends:
        raise NotEstimableError(Cause.NO_VARIATION, "the score has too few values to curve")
    line, spline = (fit(each.design())[0] for each in (straight, curved))
    chisq, p = likelihood_ratio_test(spline.loglik, line.loglik, len(bends))
    test: dict[str, object] = {"lr_chisq": chisq, "lr_df": len(bends), "p": p}
    if not job.cohort.study.analysis.details:
        return test, pd.DataFrame()
    grid, middle = _grid(frame.histories[score].at(frame.rows))
    columns = [grid, *(nonlinear_basis(grid, bend.knots, bend.position) for bend in bends)]
    contrast = np.array([column - column[middle] for column in columns])
    slope = line.coefficient(straight.encoding.name(score))["coef"]
    table = _ratios(spline, curved.encoding.names(Spline(score)), contrast)
    return test, table.assign(score=grid, linear_hr=np.exp(slope * (grid - grid[middle])))


def _grid(values: Floats) -> tuple[Floats, int]:
    """Round scores over the middle 95%, which are nobody's own, and which is nearest the median."""
    low, median, high = np.quantile(values, [0.025, 0.5, 0.975])
    step = 10 ** np.floor(np.log10((high - low) / _POINTS))
    step *= np.ceil((high - low) / _POINTS / step)
    step = np.ceil(step) if mostly_whole(values) else step
    grid = (np.arange(np.ceil(low / step), high / step + 1e-9) * step).round(10) + 0.0
    return grid, int(np.abs(grid - median).argmin())


def _ratios(estimate: CoxEstimate, names: list[str], contrast: Floats) -> pd.DataFrame:
    """`contrast` has the shape (names, points)."""
    at = [estimate.names.index(name) for name in names]
    log_ratio = estimate.coef[at] @ contrast
    variance = np.einsum(
        "ip,ij,jp->p", contrast, estimate.robust_variance[np.ix_(at, at)], contrast
    )
    margin = estimate.critical_value() * np.sqrt(np.maximum(variance, 0))
    ends = {"hr": log_ratio, "hr_low": log_ratio - margin, "hr_high": log_ratio + margin}
    return pd.DataFrame({name: np.exp(value) for name, value in ends.items()})
