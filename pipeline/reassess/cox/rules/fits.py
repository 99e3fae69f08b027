"""The models stage: a Cox model for each rule, and their comparison."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from reassess.cox.guard_lag import guard_lag
from reassess.cox.rules.advice import Bics, advise, unfitted_advice
from reassess.cox.rules.coefficients import coefficient_lines
from reassess.cox.rules.example import example_table
from reassess.cox.rules.losses import loss_against
from reassess.cox.rules.ranking import rank_models, verdict
from reassess.engine.job import Job, JobResult, Note
from reassess.models.cox import CoxFit, TimeVaryingCox
from reassess.models.model_frame import ModelFrame
from reassess.stats.accuracy import Metric
from reassess.stats.cox_estimate import FEW_CLUSTERS
from reassess.stats.errors import NotEstimableError
from reassess.threads import in_threads
from reassess_schema.outputs.cox.questions import Basis
from reassess_schema.outputs.reasons import Topic
from reassess_schema.study.terms import Change, Score, scales_in

T = TypeVar("T")
COLUMNS = [
    "rule", "people", "events", "k", "loglik", "aic", "bic", "delta_bic", "coef", "se", "robust_se",
    "hr", "hr_low", "hr_high", "concordance", "p", "akaike_weight", "reason", "cause",
]  # fmt: skip
_FEW_CLUSTERS = (
    f"With fewer than {FEW_CLUSTERS} clusters, robust errors run small. Intervals use the larger "
    "of the robust and the model-based error, and Student's t, so they are wide."
)


class Fitted(NamedTuple):
    model: TimeVaryingCox
    concordance: Metric
    """With each cluster's influence, which the model itself must not keep."""


Fit = Fitted | NotEstimableError


@dataclass(frozen=True)
class Comparison:
    """Every rule's model, on one set of rows."""

    frame: ModelFrame
    fits: dict[str, Fitted]
    table: pd.DataFrame

    @classmethod
    def of(cls, job: Job, extra_lag: int = 0) -> "Comparison":
        frame = job.frame(extra_lag)
        fits = fit_rules(frame, job.scale, job.rules)
        fitted = {rule: fit for rule, fit in fits.items() if isinstance(fit, Fitted)}
        return cls(frame, fitted, model_table(frame, job.scale, fits))

    @property
    def bics(self) -> Bics:
        return dict(self.table.set_index("rule")["bic"].dropna())

    @property
    def sizes(self) -> dict[str, int]:
        return {"people": self.frame.people, "events": self.frame.time.events}

    def losses(self, advised: str) -> pd.DataFrame:
        lines = [
            {"rule": rule, "extra_lag_days": self.frame.histories.extra_lag, **self.sizes}
            | loss_against(self.fits[advised].concordance, fit.concordance, fit.model.estimate)
            for rule, fit in self.fits.items()
        ]
        return pd.DataFrame(lines)


def compare_rules(job: Job) -> JobResult:
    compared = Comparison.of(job)
    frame, table = compared.frame, compared.table
    models = {rule: fit.model for rule, fit in compared.fits.items()}
    return job.result(
        tables={
            "models": table,
            "verdicts": pd.DataFrame([verdict(table)]),
            "coefficients": pd.DataFrame(coefficient_lines(frame, models)),
            "linear_range": pd.DataFrame(
                [_linear_range(frame, job.scale)] if "linear" in models else []
            ),
            "example": example_table(job),
            **_advice_tables(job, compared),
        },
        notes=_notes(frame, job.scale, models),
        models=models,
    )


def _advice_tables(job: Job, compared: Comparison) -> dict[str, pd.DataFrame]:
    if not compared.fits:
        changes = compared.frame.histories[Change(job.scale)].at(compared.frame.rows).any()
        advice = unfitted_advice(job.computable_rules or job.rules, bool(changes))
        why = {"cause": compared.table["cause"].iloc[0]}
        return {"advice": pd.DataFrame([asdict(advice) | compared.sizes | why])}
    lag = guard_lag(job)
    lagged = cache(lambda: Comparison.of(job, lag))
    advice = advise(compared.bics, lambda: lagged().bics)
    checked = {"lag_days": None if advice.lagged_lead is None else lag}
    tables = {"advice": pd.DataFrame([asdict(advice) | compared.sizes | checked])}
    if advice.rival:
        # Scores that may reflect the offence would flatter the latest score here too.
        fair = lagged() if advice.basis is Basis.LEAD_JUST_BEFORE_EVENT else compared
        tables["rule_losses"] = fair.losses(advice.rule)
    return tables


def with_rule(frame: ModelFrame, scale: str, rule: str) -> ModelFrame:
    return frame.with_leading({Score(rule, scale): "score"})


def fit_rules(frame: ModelFrame, scale: str, rules: list[str]) -> dict[str, Fit]:
    def fit(rule: str) -> Fit:
        try:
            own = with_rule(frame, scale, rule)
            design, terms = own.design(), replace(frame, encoding=own.encoding)
            del own  # a line's rows are many, and the design has all that the fit needs of them
            done = CoxFit.of(design)
            return Fitted(TimeVaryingCox().fit_frame(terms, done), done.concordance)
        except NotEstimableError as error:
            return NotEstimableError(*error.args)  # without the traceback, which holds the rows

    return for_each_rule(fit, rules)


def for_each_rule(work: Callable[[str], T], rules: Collection[str]) -> dict[str, T]:
    # The line has several times the rows, so it starts first and the others fill in around it.
    order = sorted(rules, key=lambda rule: rule != "linear")
    found = dict(zip(order, in_threads(work, order), strict=True))
    return {rule: found[rule] for rule in rules}


def model_table(frame: ModelFrame, scale: str, fits: dict[str, Fit]) -> pd.DataFrame:
    lines = [{"rule": rule} | _summary(fit, Score(rule, scale)) for rule, fit in fits.items()]
    table = pd.DataFrame(lines).assign(people=frame.people, events=frame.time.events)
    return rank_models(table.reindex(columns=COLUMNS)).astype({"k": "Int64"})


def _summary(fit: Fit, score: Score) -> dict[str, object]:
    if isinstance(fit, NotEstimableError):
        return {"reason": str(fit), "cause": fit.cause}
    model, name = fit.model, fit.model.encoding.name(score)
    return {
        "k": len(model.params_),
        "loglik": model.log_likelihood_,
        **model.estimate.coefficient(name),
        **model.estimate.hazard_ratio(name),
        "concordance": model.concordance_index_,
        "reason": "",
    }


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
