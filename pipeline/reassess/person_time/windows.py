"""The mean of the scores from a window of days."""

import numpy as np

from reassess.arrays import day_key
from reassess.person_time.readings import Readings
from reassess.person_time.rules import ScoreHistory
from reassess.person_time.steps import Breaks, StepFunction


def window_mean(history: ScoreHistory, readings: Readings, days: int) -> StepFunction:
    """Each score counts on the `days` days after its date. With none, there is no value."""
    used, life = readings.assessments, np.minimum(readings.life, days)
    key = day_key(used.episode, used.day)
    keys, first = np.unique([key, key + life, key + days], return_index=True)
    episode = np.tile(used.episode, 3)[first]
    day = (keys - day_key(episode, np.zeros_like(episode))).astype(np.int32)
    newest = np.searchsorted(key, keys, "right") - 1
    oldest = np.minimum(np.searchsorted(key, keys - days, "right"), newest)
    value = history.scores.value
    total = history.running_sum(value)
    mean = (total[newest] - total[oldest] + value[oldest]) / (newest - oldest + 1)
    mean[day - used.day[newest] >= life[newest]] = np.nan
    return StepFunction(np.append(mean, np.nan), Breaks(episode, day))
