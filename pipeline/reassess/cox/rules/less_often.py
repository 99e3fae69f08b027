"""What reassessing less often would lose: the advised rule, refitted with assessments left out."""

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, Mask, Recursion, run_starts
from reassess.cohort import Scores
from reassess.cox.rules.fits import concordance_lost
from reassess.models.cox import CoxFit
from reassess.models.model_frame import ModelFrame
from reassess.models.terms import AnyTerm, Derived
from reassess.person_time.rhythm import usual_gap
from reassess.person_time.rules import FUNCTIONS, ScoreHistory
from reassess.stats.errors import NotEstimableError
from reassess.threads import in_threads
from reassess_schema.outputs.reasons import Cause

_MULTIPLES = (2, 3, 4)
"""Of the usual gap."""


def by_interval(frame: ModelFrame, scale: str, rule: str) -> pd.DataFrame:
    """A row for the present rhythm, for each longer one, and for never reassessing.

    Every row has the same people, days and events, so a score that is kept does not expire.
    """
    scores, gap = frame.cohort.scores[scale], usual_gap(frame.cohort, scale)
    if gap is None:
        raise NotEstimableError(Cause.TOO_FEW_PEOPLE, "too few people are reassessed")
    in_use = np.flatnonzero(np.bincount(frame.histories.readings(scale).latest(frame.rows)))
    kept = schedules(scores, gap, in_use)
    fits = in_threads(lambda mask: _refit(frame, scale, rule, mask), kept.values())
    lines = [
        {"interval_days": days, "share_saved": 1 - mask[in_use].mean(), "rule": rule}
        | {"concordance": fit.concordance.value, **concordance_lost(fits[0], fit)}
        for (days, mask), fit in zip(kept.items(), fits, strict=True)
    ]
    return pd.DataFrame(lines).assign(**frame.sizes)


def schedules(scores: Scores, gap: int, in_use: Ints) -> dict[int | None, Mask]:
    """The assessments that are kept, by the days between them: first as now, and last never."""
    never = thinned(scores, NEVER)
    kept: dict[int | None, Mask] = {gap: np.ones(len(scores), dtype=bool)}
    for multiple in _MULTIPLES:
        # Visits are not punctual, so the one nearest to the day that it falls due stands for it.
        mask = thinned(scores, (multiple - 0.5) * gap)
        if (mask != never)[in_use].any():
            kept[multiple * gap] = mask
    return kept | {None: never}


def thinned(scores: Scores, least_gap: float) -> Mask:
    """Each episode's first assessment, and then each that is this long after the last one kept."""
    last_kept = Recursion.along(scores.episode)(
        lambda last, day: last + (day - last) * (day - last >= least_gap), scores.day, scores.day
    )
    return np.asarray(last_kept == scores.day)


def _refit(frame: ModelFrame, scale: str, rule: str, kept: Mask) -> CoxFit:
    history = frame.histories.history(scale)
    imputed = FUNCTIONS[rule](ScoreHistory(history.scores.where(kept), history.drift))
    standing = np.cumsum(kept) - 1
    terms: dict[AnyTerm, str] = {Derived("score", scale, imputed.value[standing]): "score"}
    # With first scores alone, a second term is a multiple of the first.
    if imputed.second is not None and run_starts(history.scores.episode).sum() < kept.sum():
        terms[Derived("second term", scale, imputed.second[standing])] = "second term"
    return CoxFit.of(frame.with_leading(terms))
