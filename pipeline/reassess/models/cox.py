"""lifelines' time-varying Cox model, with its sums done in one pass."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from lifelines import CoxTimeVaryingFitter, utils
from scipy import special

from reassess.arrays import Floats, Ints
from reassess.models.encoding import Encoding
from reassess.models.library_fits import fit_lifelines, solution_of
from reassess.models.model_frame import ModelFrame
from reassess.models.model_frame import strata as number_strata
from reassess.stats.accuracy import Metric
from reassess.stats.concordance import concordance_with_influence
from reassess.stats.cox_estimate import CoxEstimate, at_solution, fit
from reassess.stats.design_matrix import DesignMatrix, Regressor
from reassess.stats.newton import TermLabel
from reassess.stats.partial_likelihood import Likelihood
from reassess.stats.risk_sets import RiskSets


def _unsupported(name: str, instead: str) -> Callable[..., NoReturn]:
    def method(self: object, *arguments: object, **options: object) -> NoReturn:
        raise NotImplementedError(
            f"{name} is not supported: lifelines cannot do it for start/stop rows. {instead}"
        )

    return method


class TimeVaryingCox(CoxTimeVaryingFitter):  # type: ignore[misc]
    """A `CoxTimeVaryingFitter` with robust errors and `concordance_index_`.

    `standard_errors_`, and so the summary, are robust. `variance_matrix_` is model-based, as in
    lifelines, and `robust_variance_matrix_` stands beside it. With few clusters, every interval
    and p-value uses the larger of the two errors and Student's t. A run's models keep no id.
    """

    encoding = Encoding()
    """For a model of terms: `encoding.names(term)` gives the names of a term's coefficients."""

    check_assumptions = _unsupported(
        "check_assumptions", "A run's table `proportional` has the test of proportional hazards."
    )
    compute_residuals = _unsupported(
        "compute_residuals", "Export the rows with `reassess intervals`, and use R's survival."
    )
    compute_followup_hazard_ratios = _unsupported(
        "compute_followup_hazard_ratios", "A run's table `hazard_by_period` has ratios over time."
    )
    plot_covariate_groups = _unsupported(
        "plot_covariate_groups", "Use predict_partial_hazard with baseline_survival_."
    )

    def fit(
        self,
        df: pd.DataFrame,
        event_col: str,
        start_col: str = "start",
        stop_col: str = "stop",
        weights_col: str | None = None,
        id_col: str | None = None,
        show_progress: bool = False,
        robust: bool | None = None,
        strata: list[str] | str | None = None,
        initial_point: Floats | None = None,
        formula: str | None = None,
        fit_options: dict[str, Any] | None = None,
    ) -> Self:
        """Fits start/stop rows. The arguments are those of `CoxTimeVaryingFitter.fit`.

        Errors are robust unless `robust=False`, and clustered by `id_col`, or else by row.
        lifelines' solver takes over where `initial_point`, `fit_options` or `show_progress`
        steers it. With weights, a penalizer or fractional times the whole fit is lifelines',
        which has no robust errors and no concordance.
        """
        _check_rows(df, event_col, start_col, stop_col, id_col)
        strata = strata or self.strata
        by = [strata] if isinstance(strata, str) else list(strata or [])
        whole_days = (df[[start_col, stop_col]] % 1 == 0).to_numpy().all()
        ours = whole_days and weights_col is None and not np.any(self.penalizer)
        if robust and not ours:
            raise NotImplementedError(
                "Robust errors need whole days, no weights and no penalizer. Leave out robust=True."
            )
        steered = show_progress or fit_options is not None or initial_point is not None
        if steered or not ours:
            for stale in ("estimate", "robust_variance_matrix_", "concordance_index_"):
                self.__dict__.pop(stale, None)
            point = None if initial_point is None else np.array(initial_point, float)
            columns = (event_col, start_col, stop_col, weights_col, id_col)
            super().fit(df, *columns, show_progress, False, strata, point, formula, fit_options)
            if not ours:
                return self
        terms = df.drop(columns=[event_col, start_col, stop_col, *filter(None, [id_col]), *by])
        regressors = _columns_of(terms, formula)
        who = np.arange(len(df)) if id_col is None else pd.factorize(df[id_col])[0]
        if df[by].isna().to_numpy().any():
            raise ValueError("Each row must have a stratum.")
        stratum, values = number_strata(df, by)
        start, stop = (df[column].to_numpy(np.int32) for column in (start_col, stop_col))
        risk = RiskSets(start, stop, df[event_col].to_numpy(bool), stratum)
        design = _design(regressors.transform_df(terms)["beta_"], risk, who)
        estimate, best = at_solution(design, solution_of(self)) if steered else fit(design)
        self.strata: list[str] | None = by or None
        self._adopt(estimate, best, len(design.cluster), values, robust=robust is not False)
        self.event_col, self.start_col, self.stop_col = event_col, start_col, stop_col
        self.regressors, self.formula, self.id_col = regressors, formula, id_col
        return self

    def _adopt(
        self,
        estimate: CoxEstimate,
        best: Likelihood,
        people: int,
        strata: list[object],
        robust: bool,
    ) -> Metric:
        """Sets lifelines' attributes. Returns the concordance, whose influences are not kept."""
        self.estimate, design = estimate, best.design
        names = pd.Index(design.names, name="covariate")
        self.params_ = pd.Series(estimate.coef, names, name="coef")
        self.variance_matrix_ = pd.DataFrame(estimate.variance, names, names)
        self.robust_variance_matrix_ = pd.DataFrame(estimate.robust_variance, names, names)
        errors = estimate.standard_errors if robust else np.sqrt(np.diag(estimate.variance))
        self.robust, self.standard_errors_ = robust, pd.Series(errors, names, name="se")
        margin, level = self._critical_value * self.standard_errors_, self._level
        self.confidence_intervals_ = pd.DataFrame(
            {
                f"{level} lower-bound": self.params_ - margin,
                f"{level} upper-bound": self.params_ + margin,
            }
        )
        self.log_likelihood_ = estimate.loglik
        cluster = design.cluster[design.episode]
        concordance = concordance_with_influence(design.risk, best.log_risk(), cluster)
        self.concordance_index_ = concordance.value
        self.baseline_cumulative_hazard_ = _baseline(best, strata)
        survival = np.exp(-self.baseline_cumulative_hazard_)
        self.baseline_survival_ = (
            survival if strata else survival.set_axis(["baseline survival"], axis=1)
        )
        self._describe(design, people)
        return concordance

    @property
    def summary(self) -> pd.DataFrame:
        """lifelines' table, whose p-values and ratios' intervals would assume many clusters."""
        table = super().summary
        for end in ("lower", "upper"):
            column = f"{end} {self._level}"
            with np.errstate(over="ignore"):
                table[f"exp(coef) {column}"] = np.exp(table[f"coef {column}"])
        if self.robust:
            table["p"] = self.estimate.p_values
            with np.errstate(divide="ignore"):
                table["-log2(p)"] = -np.log2(table["p"])
        return table

    def plot(self, columns: list[str] | None = None, ax: Any = None, **errorbar_kwargs: Any) -> Any:
        """lifelines' plot, with the intervals of `summary`."""
        shown = copy(self)
        widening = self._critical_value / special.ndtri(1 - self.alpha / 2)
        shown.standard_errors_ = self.standard_errors_ * widening
        return CoxTimeVaryingFitter.plot(shown, columns, ax, **errorbar_kwargs)

    @property
    def _critical_value(self) -> float:
        normal = float(special.ndtri(1 - self.alpha / 2))
        return self.estimate.critical_value(self.alpha) if self.robust else normal

    @property
    def _level(self) -> str:
        return f"{100 * (1 - self.alpha):g}%"

    def _describe(self, design: DesignMatrix, people: int) -> None:
        """What lifelines' summaries and predictions read. It offers no public way to set five."""
        self.weights_col = self.formula = None
        self.event_col, self.start_col, self.stop_col = "event", "start", "stop"
        self.regressors = _columns_of(pd.DataFrame(columns=design.names))
        self.event_observed = pd.Series(np.zeros(len(design.episode), dtype=bool))
        self.event_observed.iloc[design.risk.dead] = True
        self._norm_mean = pd.Series(design.mean, design.names)
        self._log_likelihood_null = self.estimate.null_loglik
        self._n_examples, self._n_unique = len(design.episode), people
        self._time_fit_was_called = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


@dataclass(frozen=True)
class CoxFit:
    """A model, and its concordance with each cluster's influence. It keeps none of the rows."""

    model: TimeVaryingCox
    concordance: Metric

    @classmethod
    def of(cls, frame: ModelFrame, solver: str = "reassess") -> "CoxFit":
        """Fits a frame's terms, with the study's strata and clusters.

        Our solver always goes first, as it says why a model cannot be fitted.
        """
        estimate, best = fit(frame.design())
        if solver == "lifelines":
            estimate, best = at_solution(best.design, fit_lifelines(frame, estimate.coef))
        model, strata = TimeVaryingCox(), frame.cohort.study.analysis.strata
        model.encoding, model.strata = frame.encoding, strata or None
        _, values = number_strata(frame.cohort.traits, strata)
        return cls(model, model._adopt(estimate, best, frame.people, values, robust=True))

    @property
    def estimate(self) -> CoxEstimate:
        return self.model.estimate


def _columns_of(terms: pd.DataFrame, formula: str | None = None) -> Any:
    """lifelines' map from a table to a model's columns. A formula comes only from calling code."""
    return utils.CovariateParameterMappings({"beta_": formula}, terms, force_no_intercept=True)


def _design(columns: pd.DataFrame, risk: RiskSets, who: Ints) -> DesignMatrix:
    if len(columns) < len(who) or columns.isna().to_numpy().any():
        raise ValueError("A term must not have missing values.")
    regressors = [
        Regressor(str(name), TermLabel(f"the {name}"), column.to_numpy(float))
        for name, column in columns.items()
    ]
    return DesignMatrix(risk, who, regressors, np.arange(who.max() + 1))


def _baseline(best: Likelihood, strata: list[object]) -> pd.DataFrame:
    """Breslow's (1974) cumulative hazard at the terms' means over all rows, as in lifelines.

    It has a row for each event day, and a column for each stratum, named by its value.
    """
    risk = best.design.risk
    steps = pd.Series(best.deaths / best.at_risk[0], [risk.day, risk.stratum])
    names = strata or ["baseline hazard"]
    table = steps.unstack(fill_value=0).reindex(columns=range(len(names)), fill_value=0.0)
    return table.cumsum().set_axis(names, axis=1)


def _check_rows(df: pd.DataFrame, event: str, start: str, stop: str, person: str | None) -> None:
    """Refuses what lifelines would misread."""
    if not df[event].isin([0, 1]).all():
        raise ValueError("Events must be 0 or 1.")
    if not (df[start] < df[stop]).all():
        raise ValueError("Each row must have a start before its stop.")
    if person is None:
        return
    who, low, high = pd.factorize(df[person])[0], df[start].to_numpy(), df[stop].to_numpy()
    order = np.lexsort((low, who))
    overlaps = (np.diff(who[order]) == 0) & (low[order][1:] < high[order][:-1])
    if overlaps.any() or (who < 0).any():
        raise ValueError("Each row must have an id, and a person's rows must not overlap.")
