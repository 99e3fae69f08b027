"""Accuracy within groups. The risks are the cohort's own: a group never changes anyone's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from reassess.arrays import Floats, Ints, Mask, run_ends
from reassess.cohort import NOT_RECORDED, Cohort
from reassess.person_time.time_at_risk import EVENT
from reassess.risk.evaluation import Judged
from reassess.risk.model.levels import level_numbers
from reassess.stats import accuracy
from reassess.stats.rate_ratio import compare_groups
from reassess_schema.model_file import LevelScale
from reassess_schema.outputs.reasons import Cause

_LEAST_EVENTS = 20
_BANDS = 20
"""Of stated risk. Groups are compared within one band, at one landmark."""


def by_group(judged: Judged, cohort: Cohort, column: str) -> pd.DataFrame:
    marks, risk = judged.marks, judged.risk
    names, code = membership(cohort, column, marks.episode)
    band = np.searchsorted(np.quantile(risk, np.arange(1, _BANDS) / _BANDS), risk)
    band += _BANDS * marks.number.astype(int)
    event, expected = _until_the_next_landmark(judged)
    gaps, lines = compare_groups(code, band, event, expected, marks.person), []
    for i in np.unique(code):
        own = code == i
        line = (
            {"group": names[i]} | _in_group(judged.where(own)) | judged.ranked.where(own).counts()
        )
        if gap := gaps.get(i):
            fewest = min(cohort.count_people(marks.episode[event & side]) for side in (own, ~own))
            line |= gap.ratio.named("rate_ratio") | {"p": gap.p, "fewest_events": fewest}
        lines.append(line)
    return pd.DataFrame(lines).assign(column=column, of_raters=cohort.names_raters(column))


def _until_the_next_landmark(judged: Judged) -> tuple[Mask, Floats]:
    """The events, and those expected. So all follow-up counts, and none of it twice."""
    marks = judged.marks
    gap = np.where(run_ends(marks.episode), judged.horizon, np.roll(marks.day, -1) - marks.day)
    days = np.minimum(marks.time, np.minimum(gap, judged.horizon))
    event = (marks.status == EVENT) & (marks.time == days)
    return event, -np.log1p(-judged.risk) * days / judged.horizon


def levels_by_group(
    judged: Judged, levels: LevelScale, cohort: Cohort, column: str
) -> Iterator[dict[str, object]]:
    episode, level = judged.marks.episode, level_numbers(levels, judged.risk)
    names, code = membership(cohort, column, episode)
    for i in np.unique(code):
        own, at = episode[code == i], level[code == i]
        whole = {"group_people": cohort.count_people(own), "of_raters": cohort.names_raters(column)}
        for number, name in enumerate(levels.names):
            part = {
                "people": cohort.count_people(own[at == number]),
                "share": np.mean(at == number),
            }
            yield {"column": column, "group": names[i], "level": name} | part | whole


def membership(cohort: Cohort, column: str, episode: Ints) -> tuple[list[str], Ints]:
    """The groups' names, and each episode's position among them. A blank is a group too."""
    values = cohort.traits[column].astype("category")
    names = [f"{name:.15g}" if isinstance(name, float) else name for name in values.cat.categories]
    code = values.cat.codes.to_numpy()[episode].astype(np.int32)
    return [*names, NOT_RECORDED], np.where(code < 0, len(names), code)


def _in_group(judged: Judged) -> dict[str, Any]:
    if min(judged.ranked.counts().values()) < _LEAST_EVENTS:
        return {"reason": "too few events to tell", "cause": Cause.TOO_FEW_EVENTS}
    auc = accuracy.auc(judged.risk, judged.ranked, judged.among).share_interval().named("auc")
    return auc | (
        judged.calibration() if min(judged.seen.counts().values()) >= _LEAST_EVENTS else {}
    )
