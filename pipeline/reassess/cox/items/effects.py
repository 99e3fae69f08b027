"""Whether each item and domain goes with reoffending: alone, and beyond the rest of its scale.

Every model has the rows and covariates of the scale's own models. Days on which an item has no
value stay in, with terms of their own, so its ratio comes from the days on which it has one.
"""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from reassess.arrays import Floats, Ints, Mask, run_starts
from reassess.cox.items.components import Component, commonest, components
from reassess.engine.job import Job, JobResult
from reassess.models.model_frame import ModelFrame
from reassess.stats.accuracy import Metric
from reassess.stats.concordance import concordance_with_influence
from reassess.stats.cox_estimate import fit
from reassess.stats.design_matrix import DesignMatrix, Regressor
from reassess.stats.errors import MIN_EVENTS, NotEstimableError, check_enough_events
from reassess.stats.inference import Interval
from reassess.stats.newton import TermLabel, aliased, maximise
from reassess.stats.partial_likelihood import Likelihood
from reassess_schema.outputs.cox.items import (
    FALSE_DISCOVERY_RATE,
    ITEM_MODELS,
    Adjustment,
    ItemFinding,
)
from reassess_schema.outputs.reasons import Cause

_ITEM = "the item"


def relate_items(job: Job) -> JobResult:
    models = _Models(job.frame(), job.scale)
    lines = [line for part in components(job.cohort, job.scale) for line in models.lines(part)]
    table = pd.DataFrame(lines).reindex(columns=ITEM_MODELS.layout())
    return job.result({"item_models": judged(table.drop(columns=["scale", "outcome"]))})


def judged(table: pd.DataFrame) -> pd.DataFrame:
    """Adds `q` and `finding`, by Benjamini and Hochberg (1995).

    Each comparison is a family of its own: nearly every item predicts alone, and those discoveries
    would lower the bar for the harder test. A model that failed counts as a test with p = 1.
    """
    families = table["p"].fillna(1).groupby(table["comparison"])
    q = families.transform(lambda p: multipletests(p, method="fdr_bh")[1]).mask(table["p"].isna())
    finding = np.select(
        [q.isna(), q > FALSE_DISCOVERY_RATE, table["hr_sd"] > 1],
        [ItemFinding.CANNOT_TELL, ItemFinding.NO_CLEAR_SIGN, ItemFinding.AS_SCORED],
        ItemFinding.AGAINST,
    )
    return table.assign(q=q, finding=finding)


@dataclass(frozen=True)
class _Models:
    """The models of one scale and outcome. Values have an entry for each assessment."""

    frame: ModelFrame
    scale: str
    _baselines: dict[bytes, Metric] = field(default_factory=dict)
    """The C of models without an item, by their columns. Most items share one, when alone."""

    @cached_property
    def latest(self) -> Ints:
        """For each row, the assessment in use."""
        return self.frame.histories.readings(self.scale).latest(self.frame.rows)

    @cached_property
    def covariates(self) -> list[Regressor]:
        return self.frame.encoding.regressors(self.frame.histories, self.frame.rows)

    def lines(self, part: Component) -> list[dict[str, object]]:
        rows, count = self.frame.rows, self.frame.cohort.count_people
        values = part.values[self.latest]
        known = ~np.isnan(values)
        firsts = values[known][run_starts(rows.episode[known])]
        apart = known & (values != commonest(firsts))
        people = count(rows.episode[known])
        support = {
            "people": people,
            "events": int(rows.event[known].sum()),
            "non_events": people - count(rows.episode[known & rows.event]),
            "people_apart": count(rows.episode[apart]),
        }
        lines = []
        for comparison in Adjustment:
            line = part.labels | support | {"comparison": comparison}
            try:
                _check_contrast(rows.event, known, apart)
                # People who all start alike, and part later, have no spread at first.
                sd = firsts.std(ddof=1) if np.ptp(firsts) else values[known].std(ddof=1)
                line |= self._estimates(part, comparison, float(np.median(firsts)), sd)
            except NotEstimableError as error:
                line |= error.columns
            lines.append(line)
        return lines

    def _estimates(
        self, part: Component, comparison: Adjustment, median: float, sd: float
    ) -> dict[str, float]:
        blank = np.isnan(part.values)
        values = np.where(blank, median, part.values)
        total = self.frame.cohort.scores[self.scale].value
        required, optional = [], []
        # With no event on the days without a value, an indicator has no ratio: the median stands.
        events_blank = blank[self.latest[self.frame.rows.event]].sum()
        if events_blank:
            optional.append(self._column("whether it has a value", 1.0 * blank))
        if comparison is Adjustment.BEYOND:
            rest = (total - part.sign * values).round(4)
            required.append(self._column("the rest of the scale", rest))
            # There the total still holds the item, so it need not have the slope of the rest.
            if events_blank >= MIN_EVENTS:
                optional.append(self._column("the total, where it has no value", blank * total))
        given = [*required, *self._not_aliased(optional, [*required, *self.covariates])]
        item = self._column(_ITEM, values)
        estimate, likelihood = fit(self._design([item, *given, *self.covariates]))
        c, per_point = self._concordance(likelihood.log_risk()), estimate.interval(_ITEM)
        step = sd * part.sign * self.frame.cohort.study.scales[self.scale].direction
        ends = sorted(step * end for end in (per_point.low, per_point.high))
        return {
            **estimate.hazard_ratio(_ITEM),
            **Interval(step * per_point.value, *ends).through(np.exp).named("hr_sd"),
            **c.interval().named("concordance"),
            **(c - self._baseline(given, likelihood.beta[1:])).interval().named("gain"),
        }

    def _not_aliased(self, optional: list[Regressor], others: list[Regressor]) -> list[Regressor]:
        """An item that applies to no woman needs no indicator where sex is a covariate."""
        if not optional:
            return []
        design = self._design([*optional, *others])
        information = Likelihood(design, np.zeros(len(design.names))).information
        is_optional = np.arange(len(design.names)) < len(optional)
        return list(compress(optional, ~aliased(information, is_optional)))

    def _baseline(self, given: list[Regressor], start: Floats) -> Metric:
        """The C without the item, which is then not credited with what its blanks predict.

        `start` holds these columns' coefficients beside the item, which are nearly the answer.
        """
        key = hashlib.sha256(b"".join(column.values.tobytes() for column in given)).digest()
        if key not in self._baselines:
            log_risk: Floats = np.zeros(len(self.latest))
            if columns := [*given, *self.covariates]:
                design = self._design(columns)
                at = partial(Likelihood, design)
                log_risk = maximise(at, at(start), design.labels, gain=1e-15).log_risk()
            self._baselines[key] = self._concordance(log_risk)
        return self._baselines[key]

    def _column(self, name: str, values: Floats) -> Regressor:
        return Regressor(name, TermLabel(name), values, self.latest)

    def _design(self, columns: list[Regressor]) -> DesignMatrix:
        frame = self.frame
        return DesignMatrix(frame.risk_sets, frame.rows.episode, columns, frame.cluster)

    def _concordance(self, log_risk: Floats) -> Metric:
        frame = self.frame
        return concordance_with_influence(
            frame.risk_sets, log_risk, frame.cluster[frame.rows.episode]
        )


def _check_contrast(event: Mask, known: Mask, apart: Mask) -> None:
    """The ratio of an item that nearly everyone scores alike rests on the few who do not."""
    check_enough_events(int(event[known].sum()))
    if not apart.any():
        raise NotEstimableError(Cause.NO_VARIATION, "it is the same for everyone analysed")
    if event[apart].sum() < MIN_EVENTS:
        raise NotEstimableError(
            Cause.TOO_FEW_EVENTS, "too few events among people away from its commonest value"
        )
