"""What the levels mean: how people in each fared, and how risk falls with time offence-free."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reassess.arrays import Floats
from reassess.person_time.steps import Days
from reassess.risk.evaluation import Judged
from reassess.risk.model.levels import level_numbers
from reassess.risk.model.risk_model import RiskModel, with_time
from reassess.risk.model.sample import RiskSample
from reassess_schema.model_file import LevelScale

_SETTLED_DAY = 60
"""A starting level uses what is known by this day, when the first scores are in."""
_MOST_TRACED = 2_000
"""People a level: enough for a mean risk."""


def level_table(levels: LevelScale, judged: Judged, caseload: Floats) -> pd.DataFrame:
    number, now = level_numbers(levels, judged.risk), level_numbers(levels, caseload)
    ends = [0, *levels.cut_points, 1]
    return pd.DataFrame(
        {"level": name, "from_risk": ends[i], "to_risk": ends[i + 1], "caseload": (now == i).sum()}
        | judged.where(number == i).calibration()
        for i, name in enumerate(levels.names)
    ).assign(horizon_days=judged.horizon)


def forecast_by_level(levels: LevelScale, risk: Floats) -> pd.DataFrame:
    """A level that nobody is at has no row."""
    table = (
        pd.Series(risk).groupby(level_numbers(levels, risk)).agg(caseload="size", expected="sum")
    )
    return table.assign(level=[levels.names[at] for at in table.index]).reset_index(drop=True)


def time_free(
    sample: RiskSample, model: RiskModel, levels: LevelScale
) -> Iterator[dict[str, object]]:
    """Only time moves here. Scores stay as they were, though in fact they often improve too."""
    stored, time = model.stored, sample.time
    episode = np.flatnonzero(time.analysed)
    inputs = model.inputs(
        sample.histories, Days(episode, np.maximum(time.entry[episode], _SETTLED_DAY))
    )

    def risk_on(day: int, own: Floats) -> Floats:
        days = np.full(own.shape[1], day)
        return model.first_event(
            with_time(own, days, stored.last_landmark), days, stored.horizon_days
        )

    first = risk_on(0, inputs)
    starting = level_numbers(levels, first)
    days = np.unique(
        [*range(0, stored.last_landmark + 1, 30), *range(0, stored.last_landmark + 1, 365)]
    )
    for number in np.unique(starting):
        members = np.flatnonzero(starting == number)
        # Evenly spaced in order of risk, so that the mean does not depend on the order of ids.
        traced = members[np.argsort(first[members])][:: -(-len(members) // _MOST_TRACED)]
        risk = np.array([risk_on(day, inputs[:, traced]).mean() for day in days])
        level = level_numbers(levels, risk)
        below = days[level < number]
        for at in np.flatnonzero(days % 365 == 0):
            yield {
                "starting_level": levels.names[number],
                "years_free": days[at] // 365,
                "horizon_days": stored.horizon_days,
                "risk": risk[at],
                "level": levels.names[level[at]],
                "days_to_level_below": below[0] if len(below) else None,
                "people": sample.cohort.count_people(episode[members]),
            }
