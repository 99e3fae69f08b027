"""Each person once: the level or score that they began with, and what came of it."""

from typing import NamedTuple

import numpy as np

from reassess.arrays import NEVER, Floats, run_starts
from reassess.cohort import Cohort
from reassess.models.prognosis import prognosis_at
from reassess.models.terms import Histories
from reassess.person_time.landmarks import Landmarker, Landmarks
from reassess.person_time.steps import Days
from reassess.person_time.time_at_risk import until_first_event


class Entrants(NamedTuple):
    marks: Landmarks
    score: Floats
    """For an official level, its rank from 1."""
    left_out: Landmarks
    """Those whose follow-up stopped on or before the day that their clock would start."""


def on_entry(cohort: Cohort, scale: str, outcome: str) -> Entrants:
    """The score dated last on or before the start, or else the first, in the first scored episode.

    The clock runs from the later of the start and that date. The end of follow-up, an unobserved
    spell and an event dated late in custody censor, and an event wins a tie.
    """
    histories = Histories(cohort)
    entry = histories.entry([scale])
    scored = np.flatnonzero(entry < NEVER).astype(np.int32)
    first = scored[run_starts(cohort.person[scored])]
    time = until_first_event(cohort, outcome, entry)
    everyone = Landmarker(cohort, scale, histories.readings(scale), time).on(
        Days(first, entry[first])
    )
    marks = everyone.where(everyone.time > 0)
    score = marks.predictors[0]
    # An official level's rate is the plain estimate, which an auditor can repeat in any package.
    if scale in cohort.study.scales:
        marks = marks.stratified(score, prognosis_at(histories, marks))
    return Entrants(marks, score, everyone.where(everyone.time == 0))
