"""How the latest score's hazard ratio fades as the score gets older."""

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, run_ends
from reassess.cohort import Scores
from reassess.models.model_frame import ModelFrame, strata
from reassess.person_time.rhythm import HALF_YEAR, frequent_gap
from reassess.person_time.steps import Breaks
from reassess.stats.cox_estimate import fit
from reassess.stats.design_matrix import DesignMatrix, Regressor
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import p_value
from reassess.stats.newton import TermLabel
from reassess.stats.risk_sets import RiskSets
from reassess_schema.outputs.reasons import Cause

_EDGES = (0.5, 1, 2, 4)
"""In usual gaps between assessments, or in half-years for a scale that is not frequent."""
_EVENTS_IN_A_BAND = 25


def by_score_age(frame: ModelFrame, scale: str) -> pd.DataFrame:
    """A Cox model in which the latest score has a coefficient for each band of its age."""
    cohort, scores, rows = frame.cohort, frame.cohort.scores[scale], frame.rows
    readings = frame.histories.readings(scale)
    age = rows.stop - 1 - scores.day[readings.latest(rows)]
    edges = _bands(age[rows.event], frequent_gap(cohort, scale) or HALF_YEAR)
    if len(edges) < 2:
        raise NotEstimableError(
            Cause.TOO_FEW_EVENTS, "too few events after scores of different ages"
        )
    rows = rows.merge([_band_changes(scores, readings.assessments.day, edges)])
    latest = readings.latest(rows)
    band = np.searchsorted(edges, rows.start - scores.day[latest], "right").astype(np.int32) - 1
    names = [f"score in band {i}" for i in range(len(edges))]
    or_zero = np.append(scores.value, [0])
    regressors = [
        Regressor(name, TermLabel(f"the {name}"), or_zero, np.where(band == i, latest, -1))
        for i, name in enumerate(names)
    ]
    regressors += frame.encoding.regressors(frame.histories, rows)
    # Each band is a stratum, since people with old scores differ from those just seen.
    study_stratum, _ = strata(cohort.traits, cohort.study.analysis.strata)
    stratum = band if study_stratum is None else study_stratum[rows.episode] * len(edges) + band
    risk = RiskSets(rows.start, rows.stop, rows.event, stratum)
    estimate, _ = fit(DesignMatrix(risk, rows.episode, regressors, frame.cluster))
    contrast = np.array([(name == names[-1]) - (name == names[0]) for name in estimate.names])
    z = contrast @ estimate.coef / np.sqrt(contrast @ estimate.robust_variance @ contrast)
    table = pd.DataFrame(
        {"from_days": low, "to_days": high, "events": int(rows.event[band == i].sum())}
        | estimate.hazard_ratio(names[i])
        for i, (low, high) in enumerate(zip(edges, [*edges[1:], None], strict=True))
    )
    return table.astype({"to_days": "Int64"}).assign(p_oldest_against_newest=p_value(float(z)))


def _band_changes(scores: Scores, used_from: Ints, edges: list[int]) -> Breaks:
    """The days on which a score that is in use enters an older band. Age counts from its date."""
    replaced = np.where(run_ends(scores.episode), NEVER, np.roll(used_from, -1))
    day = scores.day[:, None] + np.array(edges[1:])
    assessment, edge = np.nonzero((used_from[:, None] < day) & (day < replaced[:, None]))
    return Breaks(scores.episode[assessment], day[assessment, edge])


def _bands(age_at_event: Ints, gap: int) -> list[int]:
    """Where bands of age begin, with thin ones joined to their neighbours."""
    edges = [0]
    for edge in (round(gaps * gap) for gaps in _EDGES):
        before = ((edges[-1] <= age_at_event) & (age_at_event < edge)).sum()
        if min(before, (age_at_event >= edge).sum()) >= _EVENTS_IN_A_BAND:
            edges.append(edge)
    return edges
