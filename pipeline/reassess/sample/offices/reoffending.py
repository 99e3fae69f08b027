"""Each office's events, against those that its caseload would have in the agency as a whole."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import Floats, sum_by
from reassess.cohort import Cohort
from reassess.models.model_frame import ModelFrame, ModelSpec
from reassess.models.terms import Histories
from reassess.person_time.counting_process import CountingProcess
from reassess.sample.case_mix import static_scales
from reassess.stats import cox_estimate
from reassess.stats.errors import check_enough_events
from reassess_schema.study.terms import Score, Term, Trait


def observed_and_expected(cohort: Cohort, outcome: str, traits: list[str]) -> pd.DataFrame:
    """For each episode at risk, its `event` and what a Cox model of the case mix `expected`.

    Time runs from the start, assessed or not, and a static score is used only after its date.
    """
    # The strata are among the traits. As strata they could be the offices, and hide them.
    analysis = cohort.study.analysis.model_copy(update={"strata": [], "cluster": None})
    cohort = replace(cohort, study=cohort.study.model_copy(update={"analysis": analysis}))
    terms: list[Term] = [Score("latest", scale) for scale in static_scales(cohort)]
    spec = ModelSpec(outcome, (*terms, *map(Trait, traits)), scales=())
    frame = ModelFrame.of(spec, Histories(cohort))
    rows = frame.rows
    check_enough_events(frame.time.events)
    log_hazard = np.zeros(len(rows))
    if frame.encoding.features:
        estimate, _ = cox_estimate.fit(frame.design())
        log_hazard = estimate.coef @ frame.encoding.matrix(frame.histories, rows)
    expected = _expected(rows, np.exp(log_hazard - log_hazard.mean()))
    return pd.DataFrame({"event": rows.event, "expected": expected}).groupby(rows.episode).sum()


def _expected(rows: CountingProcess, hazard: Floats) -> Floats:
    """Each row's relative hazard times Breslow's (1972) baseline over its days. Shape (rows,)."""
    days = int(rows.stop.max()) + 2
    at_risk = np.cumsum(sum_by(rows.start + 1, hazard, days) - sum_by(rows.stop + 1, hazard, days))
    events = sum_by(rows.stop, rows.event, days)
    baseline = np.cumsum(np.divide(events, at_risk, out=np.zeros(days), where=events > 0))
    return np.asarray(hazard * (baseline[rows.stop] - baseline[rows.start]))
