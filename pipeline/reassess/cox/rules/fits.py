"""A Cox model for each rule, on the same people, days and events."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import pandas as pd

from reassess.cox.rules.advice import Bics
from reassess.cox.rules.ranking import TIED, rank_models
from reassess.models.cox import CoxFit, TimeVaryingCox
from reassess.models.library_fits import fit_lifelines
from reassess.models.model_frame import ModelFrame
from reassess.stats.accuracy import Metric
from reassess.stats.cox_estimate import Estimate
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Interval
from reassess.threads import in_threads
from reassess_schema.study.terms import Score

T = TypeVar("T")
COLUMNS = [
    "rule", "people", "events", "k", "loglik", "aic", "bic", "delta_bic", "coef", "se", "robust_se",
    "hr", "hr_low", "hr_high", "concordance", "p", "akaike_weight", "reason", "cause",
]  # fmt: skip


class Fitted(NamedTuple):
    model: TimeVaryingCox
    concordance: Metric
    """With each cluster's influence, which the model itself must not keep."""


Fit = Fitted | NotEstimableError


@dataclass(frozen=True)
class RuleFits:
    """The rules that could be fitted, and a table of them all. It holds none of their rows."""

    fits: dict[str, Fitted]
    table: pd.DataFrame
    sizes: dict[str, int]
    extra_lag: int

    @classmethod
    def of(cls, frame: ModelFrame, scale: str, rules: list[str]) -> "RuleFits":
        fits = fit_rules(frame, scale, rules)
        fitted = {rule: fit for rule, fit in fits.items() if isinstance(fit, Fitted)}
        sizes = {"people": frame.people, "events": frame.time.events}
        return cls(fitted, model_table(frame, scale, fits), sizes, frame.histories.extra_lag)

    @property
    def bics(self) -> Bics:
        return dict(self.table.set_index("rule")["bic"].dropna())

    @property
    def rules_differ(self) -> bool:
        return bool(self.table["delta_bic"].max() >= TIED)

    def losses(self, advised: str) -> pd.DataFrame:
        reference = self.fits[advised].concordance
        return pd.DataFrame(
            {"rule": rule, "loss_lag_days": self.extra_lag}
            | concordance_lost(reference, fit.concordance, fit.model.estimate)
            for rule, fit in self.fits.items()
        )


def concordance_lost(reference: Metric, other: Metric, estimate: Estimate) -> dict[str, float]:
    """How far a concordance falls short of the reference on the same rows, with a paired interval.

    The estimate says how many clusters there are: with few, the interval uses Student's t.
    """
    loss = reference - other
    return Interval.normal(loss.value, loss.se, estimate.critical_value()).named("loss")


def solve(frame: ModelFrame) -> CoxFit:
    """By the study's solver. Ours always goes first, as it says why a model cannot be fitted."""
    done = CoxFit.of(frame.design())
    if frame.cohort.study.analysis.solver == "lifelines":
        return CoxFit.at(done.point.design, fit_lifelines(frame, done.estimate.coef))
    return done


def with_rule(frame: ModelFrame, scale: str, rule: str) -> ModelFrame:
    return frame.with_leading({Score(rule, scale): "score"})


def fit_rules(frame: ModelFrame, scale: str, rules: list[str]) -> dict[str, Fit]:
    def fit(rule: str) -> Fit:
        try:
            ruled = with_rule(frame, scale, rule)
            done = solve(ruled)
            return Fitted(TimeVaryingCox().fit_frame(ruled, done), done.concordance)
        except NotEstimableError as error:
            return NotEstimableError(*error.args)  # without the traceback, which holds the rows

    return for_each_rule(fit, rules)


def for_each_rule(work: Callable[[str], T], rules: Collection[str]) -> dict[str, T]:
    # The line has several times the rows, so it starts first and the others fill in around it.
    order = sorted(rules, key=lambda rule: rule != "linear")
    results = dict(zip(order, in_threads(work, order), strict=True))
    return {rule: results[rule] for rule in rules}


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
