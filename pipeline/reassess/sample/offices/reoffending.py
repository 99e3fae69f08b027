"""Each office's events, against those that its caseload would have in the agency as a whole."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import Floats, run_starts, sum_by
from reassess.cohort import Cohort
from reassess.models.measurement.error import ErrorModel
from reassess.models.model_frame import ModelFrame, ModelSpec
from reassess.models.terms import Histories
from reassess.person_time.counting_process import CountingProcess
from reassess.sample.case_mix import scores_from_entry, static_scales
from reassess.stats import cox_estimate
from reassess.stats.errors import check_enough_events
from reassess_schema.study.terms import Score, Term, Trait

_OFFICE = "(first office)"
_MOST_NOISE = 0.5
"""At most this share of the first scores' variance is put down to error."""


def at_true_scores(cohort: Cohort, errors: Mapping[str, ErrorModel | None]) -> Cohort:
    """With only each episode's first dynamic scores, as estimates of the true ones.

    Known harshness is taken off. Error would flatten the score's slope and leave part of a needy
    caseload unexplained, so each is drawn towards its office's mean by its reliability there.
    """
    firsts = {}
    for scale in cohort.study.dynamic_scales:
        scores = scores_from_entry(cohort, scale)
        scores = scores.where(run_starts(scores.episode))
        if (error := errors.get(scale)) and len(scores):
            value = pd.Series(error.adjusted(cohort, scores))
            office = cohort.first_office.cat.codes.to_numpy()[scores.episode]
            apart = value - value.groupby(office).transform("mean")
            noise = error.sem.value**2 / max(apart.var(), error.sem.value**2 / _MOST_NOISE)
            scores = replace(scores, value=(value - noise * apart).to_numpy())
        firsts[scale] = scores
    # A first score describes the caseload for as long as the person is followed.
    lasting = {
        n: s.model_copy(update={"expires_days": None}) for n, s in cohort.study.scales.items()
    }
    study = cohort.study.model_copy(update={"scales": lasting})
    return replace(cohort, study=study, scores=cohort.scores | firsts, retired={})


def observed_and_expected(
    cohort: Cohort, outcome: str, traits: list[str], scales: Sequence[str] = ()
) -> pd.DataFrame:
    """For each episode at risk, its `event` and what a Cox model of the case mix `expected`.

    Time runs from the start, assessed or not, and a score is used only after its date. With
    dynamic `scales` the slopes come from within offices, where harshness cannot bend them.
    """
    # The study's strata are among the traits. As strata they could be the offices, and hide them.
    settings = {"strata": [_OFFICE] if scales else [], "cluster": None}
    analysis = cohort.study.analysis.model_copy(update=settings)
    study = cohort.study.model_copy(update={"analysis": analysis})
    columns = cohort.traits.assign(**{_OFFICE: cohort.first_office.cat.codes.to_numpy()})
    cohort = replace(cohort, study=study, traits=columns)
    terms: list[Term] = [Score("latest", scale) for scale in (*static_scales(cohort), *scales)]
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
