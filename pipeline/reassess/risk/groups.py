"""Accuracy within groups. The risks are the cohort's own: a group never changes anyone's."""

from typing import Any

import numpy as np
import pandas as pd

from reassess.arrays import Ints
from reassess.cohort import NOT_RECORDED, Cohort
from reassess.person_time.landmarks import observe
from reassess.risk.evaluation import Judged
from reassess.stats import accuracy
from reassess.stats.inference import Z95, p_value
from reassess_schema.outputs.reasons import Cause

_LEAST_EVENTS = 20


def by_group(judged: Judged, cohort: Cohort, column: str) -> pd.DataFrame:
    names, code = membership(cohort, column, judged.marks.episode)
    everyone = observe(judged.marks, judged.horizon)
    lines = [
        {"group": names[i]}
        | everyone.where(code == i).counts()
        | _in_group(judged.where(code == i))
        for i in np.unique(code)
    ]
    rated = [line for line in lines if "auc" in line]
    for line in rated:
        # Without Bonferroni's correction, one of many intervals would miss 1 by chance.
        se = np.log(line["eo_high"] / line["eo"]) / Z95
        line["eo_p"] = min(p_value(np.log(line["eo"]) / se) * len(rated), 1.0)
    return pd.DataFrame(lines).assign(column=column, of_raters=cohort.names_raters(column))


def membership(cohort: Cohort, column: str, episode: Ints) -> tuple[list[str], Ints]:
    """The groups' names, and each episode's position among them. A blank is a group too."""
    values = cohort.traits[column].astype("category")
    names = [f"{name:.15g}" if isinstance(name, float) else name for name in values.cat.categories]
    code = values.cat.codes.to_numpy()[episode].astype(np.int32)
    return [*names, NOT_RECORDED], np.where(code < 0, len(names), code)


def _in_group(judged: Judged) -> dict[str, Any]:
    seen = observe(judged.marks, judged.horizon)
    if min(seen.counts().values()) < _LEAST_EVENTS:
        return {"reason": "too few events to tell", "cause": Cause.TOO_FEW_EVENTS}
    auc = accuracy.auc(judged.risk, seen, judged.among).share_interval()
    return accuracy.calibration(judged.risk, seen) | auc.named("auc")
