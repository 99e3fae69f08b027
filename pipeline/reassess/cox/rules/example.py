"""One made-up person, to show what each rule does."""

import numpy as np
import pandas as pd

from reassess.cohort import Scores
from reassess.engine.job import Job
from reassess.person_time.readings import Readings
from reassess.person_time.rules import FUNCTIONS, ScoreHistory
from reassess.person_time.steps import Breaks, Days

_DAYS = np.array([0, 180, 360, 540, 720])
_ALONG_THE_RANGE = np.array([0.5, 0.65, 0.35, 0.42, 0.2])


def example_table(job: Job) -> pd.DataFrame:
    scale, days = job.definition, np.arange(0, 901, 30)
    value = scale.min + _ALONG_THE_RANGE * (scale.max - scale.min)
    if scale.max - scale.min >= 10:
        value = value.round()
    zeros = np.zeros(len(_DAYS), dtype=int)
    scores = Scores(zeros, _DAYS, value, zeros + 1, zeros - 1, value * np.nan, np.empty((5, 0)))
    history, moments = ScoreHistory(scores, job.measurement.drift), Days(np.zeros_like(days), days)
    readings = Readings.of(Breaks(zeros, _DAYS))
    table = pd.DataFrame({"day": days, "assessed": pd.Series(value, _DAYS).reindex(days).array})
    for name in job.computable_rules:
        rule = FUNCTIONS[name](history)
        table[name] = readings.imputed(rule, days[-1:], (scale.min, scale.max)).at(moments)
    return table
