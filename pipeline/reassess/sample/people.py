"""A paper's first table. Each person counts once, however many episodes they have."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from reassess.arrays import YEAR, Mask, day_key, run_starts, sum_by
from reassess.cohort import Cohort
from reassess.engine.job import Job, JobResult
from reassess.models.terms import Histories
from reassess.person_time.time_at_risk import until_first_event
from reassess.sample.case_mix import first_scores
from reassess_schema.outputs.sample.people import Characteristic, Subsample

Columns = dict[tuple[Characteristic, str], pd.Series]
"""By what it is and its name, a value for each person."""


def describe_people(job: Job) -> JobResult:
    cohort = job.cohort
    columns, episodes = _by_person(cohort), np.bincount(cohort.person)
    lines = [
        {"outcome": outcome, "subsample": subsample, "name": "", "category": ""} | line
        for outcome, subsample, who in _subsamples(cohort)
        if who.any()
        for line in _lines(columns, who, int(episodes[who].sum()))
    ]
    return job.result({"sample": pd.DataFrame(lines)})


def _reoffenders(cohort: Cohort, outcome: str) -> Mask:
    """For each person, whether an event counted, or came before the records begin."""
    rows = until_first_event(cohort, outcome, Histories(cohort).entry([])).rows
    types = cohort.study.outcomes[outcome]
    had = (
        cohort.start + cohort.first_event(types) < cohort.first_day(types)
    ) & ~cohort.outcome_unknown
    had[rows.episode[rows.event]] = True
    return sum_by(cohort.person, had) > 0


def _subsamples(cohort: Cohort) -> Iterator[tuple[str, Subsample, Mask]]:
    known = sum_by(cohort.person, cohort.outcome_unknown) == 0
    yield "", Subsample.EVERYONE, known
    for outcome in cohort.study.modelled:
        reoffended = _reoffenders(cohort, outcome)
        yield outcome, Subsample.REOFFENDED, reoffended
        yield outcome, Subsample.DID_NOT, known & ~reoffended


def _by_person(cohort: Cohort) -> Columns:
    """Traits and first scores are from the first episode. The rest is summed over all of them."""
    first, size = run_starts(cohort.person), cohort.person[-1] + 1
    columns: dict[tuple[Characteristic, str], Any] = {
        (Characteristic.YEARS, ""): sum_by(cohort.person, cohort.length) / YEAR
    }
    for name in _described_traits(cohort):
        trait = cohort.traits[name]
        kind = Characteristic.CATEGORY if trait.dtype == "category" else Characteristic.NUMBER
        columns[kind, name] = trait.array[first]
    for name in cohort.study.scales:
        scores = cohort.scores[name]
        columns[Characteristic.FIRST_SCORE, name] = first_scores(cohort, name)[first]
        # One assessment can be history for two episodes.
        made = np.unique(
            day_key(cohort.person[scores.episode], cohort.start[scores.episode] + scores.day),
            return_index=True,
        )[1]
        assessed = cohort.person[scores.episode[made]]
        columns[Characteristic.ASSESSMENTS, name] = np.bincount(assessed, minlength=size)
    for name, spells in cohort.periods.items():
        inside = (spells.end >= 0) & (spells.start <= cohort.length[spells.episode])
        took_part = sum_by(cohort.person[spells.episode], inside, size) > 0
        columns[Characteristic.PERIOD, name] = took_part
    return {key: pd.Series(values) for key, values in columns.items()}


def _described_traits(cohort: Cohort) -> list[str]:
    """Not a column of staff names, nor one that is read only to cluster by."""
    analysis = cohort.study.analysis
    only_cluster = {analysis.cluster} - {*analysis.covariates, *analysis.groups}
    return [n for n in cohort.traits if n not in only_cluster and not cohort.names_raters(n)]


def _lines(columns: Columns, who: Mask, episodes: int) -> Iterator[dict[str, Any]]:
    size = int(who.sum())
    yield {"characteristic": Characteristic.PEOPLE, "people": size}
    yield {"characteristic": Characteristic.EPISODES, "people": size, "episodes": episodes}
    for (kind, name), everyones in columns.items():
        values, line = everyones[who], {"characteristic": kind, "name": name}
        if kind is Characteristic.CATEGORY:
            for category, people in values.value_counts(sort=False).items():
                # An empty row would name a rare category with no small count to hide it by.
                if people:
                    yield line | {"category": category} | _share(people, size)
        elif kind is Characteristic.PERIOD:
            yield line | _share(int(values.sum()), size)
        else:
            yield line | {"people": values.count(), "mean": values.mean(), "sd": values.std()}


def _share(people: int, size: int) -> dict[str, float]:
    return {"people": people, "others": size - people, "share": people / size}
