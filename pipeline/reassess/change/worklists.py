"""Who on the current caseload needs attention."""

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Floats, Ints, run_ends, run_starts
from reassess.change.verdicts import VerdictModel, strength
from reassess.cohort import Cohort
from reassess.person_time.rhythm import overdue_days
from reassess_schema.outputs.change.categories import Baseline, Direction


def days_waiting(cohort: Cohort, name: str) -> Ints:
    """For each episode, the days since its latest assessment, or since its start if it has none."""
    scores, last = cohort.scores[name], run_ends(cohort.scores[name].episode)
    latest = np.zeros(len(cohort), dtype=np.int32)
    latest[scores.episode[last]] = scores.day[last]
    return cohort.length - latest


def overdue(cohort: Cohort, name: str) -> pd.DataFrame:
    """People who have waited too long for an assessment, counted from the start if they had none.

    Nobody is overdue in custody, at large, supervised elsewhere or on a retired scale.
    """
    scores, waited = cohort.scores[name], days_waiting(cohort, name)
    late = (waited > overdue_days(cohort, name)) & (name not in cohort.retired)
    episode = np.flatnonzero(cohort.can_be_assessed() & late)
    table = pd.DataFrame({
        "days_waiting": waited[episode],
        "ever_assessed": np.isin(episode, scores.episode),
        "reoffended": cohort.first_reoffence()[episode] < NEVER,
    })  # fmt: skip
    return cohort.assigned(episode, table).sort_values(
        "days_waiting", ascending=False, kind="stable"
    )


def newly_deteriorated(
    cohort: Cohort, name: str, model: VerdictModel, index: Floats
) -> pd.DataFrame:
    """People whose latest assessment made deterioration possible or clear, or was sharply worse.

    On an acute scale, it is everyone whose latest score is possibly or clearly above their usual
    level. Assessments after a reoffence count here, because the person is still being supervised.
    `index` is each assessment's reliable change index.
    """
    scores = cohort.scores[name]
    first, moves = run_starts(scores.episode), model.moves(scores)
    rows = np.flatnonzero(
        run_ends(scores.episode) & ~first & cohort.under_supervision()[scores.episode]
    )
    latest, before = model.verdicts(moves.at(rows)), np.zeros(len(rows), dtype=int)
    if model.baseline is Baseline.FIRST:
        judged = ~first[rows - 1]
        before[judged] = _deterioration(model.verdicts(moves.at(rows[judged] - 1)))
    new = (_deterioration(latest) > before) | (latest["sharp_move"] * model.scale.direction > 0)
    rows = rows[new]
    episode = scores.episode[rows]
    table = pd.DataFrame({
        "date": cohort.calendar(episode, scores.day[rows]),
        "first": scores.value[np.searchsorted(scores.episode, episode)],
        "previous": scores.value[rows - 1],
        "latest": scores.value[rows],
        "index": index[rows],
    }).join(latest[new].reset_index(drop=True))  # fmt: skip
    return cohort.assigned(episode, table).sort_values("date", ascending=False, kind="stable")


def _deterioration(verdicts: pd.DataFrame) -> Ints:
    worse = verdicts["direction"] == Direction.DETERIORATED
    return strength(np.where(worse, verdicts["probability"], 0))
