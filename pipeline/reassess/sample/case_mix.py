"""What is known of each episode at its start, for describing and adjusting comparisons."""

import numpy as np
import pandas as pd

from reassess.arrays import Floats, run_ends, run_starts
from reassess.cohort import Cohort, Scores
from reassess_schema.study.terms import Trait


def scores_from_entry(cohort: Cohort, scale: str) -> Scores:
    """Those made before any reoffence, beginning with the one in force at the start, if any is."""
    scores = cohort.before_reoffence(scale)
    replaced = ~run_ends(scores.episode) & (np.roll(scores.day, -1) <= 0)
    return scores.where(~replaced)


def first_scores(cohort: Cohort, scale: str) -> Floats:
    """The first of `scores_from_entry` in each episode, or NaN. Shape (episodes,)."""
    scores, values = scores_from_entry(cohort, scale), np.full(len(cohort), np.nan)
    first = run_starts(scores.episode)
    values[scores.episode[first]] = scores.value[first]
    return values


def static_scales(cohort: Cohort) -> list[str]:
    return [name for name, scale in cohort.study.scales.items() if scale.static]


def fixed_traits(cohort: Cohort) -> list[str]:
    """Age where it is read, the covariates that are columns, and the strata."""
    covariates = [term.name for term in cohort.covariates if isinstance(term, Trait)]
    wanted = {"age", *covariates, *cohort.study.analysis.strata}
    return [name for name in cohort.traits if name in wanted]


def case_mix(cohort: Cohort, traits: list[str]) -> Floats:
    """The static scores and these traits, with the shape (episodes, columns).

    Nobody is left out: a missing number is 0, with an indicator beside it.
    """
    columns = [np.zeros((len(cohort), 0))]
    statics = [pd.Series(first_scores(cohort, scale)) for scale in static_scales(cohort)]
    for values in [*statics, *(cohort.traits[name] for name in traits)]:
        if values.dtype == "category":
            columns.append(pd.get_dummies(values, drop_first=True).to_numpy(float))
        else:
            columns.append(np.column_stack([values.fillna(0), values.isna()]).astype(float))
    return np.hstack(columns)
