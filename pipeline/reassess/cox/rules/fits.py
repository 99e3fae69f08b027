"""A Cox model for each rule, on the same people, days and events."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from reassess.cox.rules.advice import Bics
from reassess.cox.rules.ranking import TIED, rank_models
from reassess.models.cox import CoxFit
from reassess.models.model_frame import ModelFrame
from reassess.stats.errors import NotEstimableError, result_or_error
from reassess.stats.inference import Interval
from reassess.threads import in_threads
from reassess_schema.study.terms import Score

T = TypeVar("T")
COLUMNS = [
    "rule", "people", "events", "k", "loglik", "aic", "bic", "delta_bic", "coef", "se", "robust_se",
    "hr", "hr_low", "hr_high", "concordance", "p", "akaike_weight", "reason", "cause",
]  # fmt: skip


@dataclass(frozen=True)
class RuleFits:
    """The rules that could be fitted, and a table of them all. It holds none of their rows."""

    fits: dict[str, CoxFit]
    table: pd.DataFrame
    sizes: dict[str, int]
    extra_lag: int

    @classmethod
    def of(cls, frame: ModelFrame, scale: str, rules: list[str]) -> "RuleFits":
        fits = for_each_rule(
            lambda rule: result_or_error(lambda: solve(with_rule(frame, scale, rule))), rules
        )
        lines = [{"rule": rule} | _summary(fit, Score(rule, scale)) for rule, fit in fits.items()]
        table = rank_models(pd.DataFrame(lines).assign(**frame.sizes).reindex(columns=COLUMNS))
        fitted = {rule: fit for rule, fit in fits.items() if isinstance(fit, CoxFit)}
        return cls(fitted, table.astype({"k": "Int64"}), frame.sizes, frame.histories.extra_lag)

    @property
    def bics(self) -> Bics:
        return dict(self.table.set_index("rule")["bic"].dropna())

    @property
    def rules_differ(self) -> bool:
        return bool(self.table["delta_bic"].max() >= TIED)

    def losses(self, advised: str) -> pd.DataFrame:
        return pd.DataFrame(
            {"rule": rule, "loss_lag_days": self.extra_lag}
            | concordance_lost(self.fits[advised], fit)
            for rule, fit in self.fits.items()
        )


def concordance_lost(reference: CoxFit, other: CoxFit) -> dict[str, float]:
    """How far a concordance falls short of the reference on the same rows, with a paired interval.

    With few clusters, the interval uses Student's t.
    """
    loss = reference.concordance - other.concordance
    return Interval.normal(loss.value, loss.se, other.estimate.critical_value()).named("loss")


def solve(frame: ModelFrame) -> CoxFit:
    """By the study's solver, which only the comparison of rules and its cross-check use."""
    return CoxFit.of(frame, frame.cohort.study.analysis.solver)


def with_rule(frame: ModelFrame, scale: str, rule: str) -> ModelFrame:
    return frame.with_leading({Score(rule, scale): "score"})


def for_each_rule(work: Callable[[str], T], rules: Collection[str]) -> dict[str, T]:
    # The line has several times the rows, so it starts first and the others fill in around it.
    order = sorted(rules, key=lambda rule: rule != "linear")
    results = dict(zip(order, in_threads(work, order), strict=True))
    return {rule: results[rule] for rule in rules}


def _summary(fit: CoxFit | NotEstimableError, score: Score) -> dict[str, object]:
    if isinstance(fit, NotEstimableError):
        return fit.columns
    model, name = fit.model, fit.model.encoding.name(score)
    return {
        "k": len(model.params_),
        "loglik": model.log_likelihood_,
        **model.estimate.coefficient(name),
        **model.estimate.hazard_ratio(name),
        "concordance": model.concordance_index_,
        "reason": "",
    }
