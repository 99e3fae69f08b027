"""Reassessing less often, in people: assessments saved, and people left at another level."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import YEAR, Ints, day_key, run_starts
from reassess.cohort import Cohort
from reassess.cox.rules.less_often import schedules
from reassess.engine.job import Job, JobResult
from reassess.instrument.ladder import Ladder
from reassess.models.terms import Histories
from reassess.person_time.rhythm import usual_gap
from reassess.person_time.steps import Breaks, Days
from reassess.person_time.time_at_risk import outside
from reassess.spells import Spells
from reassess_schema.study.sources import LEVELS, PeriodKind


def levels_left(job: Job) -> JobResult:
    """By the official level if this scale's forms set it, and else by the first outcome's local."""
    cohort, scale = job.cohort, job.scale
    keys = {name: day_key(scores.episode, scores.day) for name, scores in cohort.scores.items()}
    if scale in cohort.retired or not (gap := usual_gap(cohort, scale)):
        return job.result()
    sets_it = any(np.isin(keys[scale], keys[name]).mean() > 0.5 for name in {*LEVELS} & {*keys})
    outcome = next(iter(cohort.study.modelled), "")
    ladder = Ladder.official(job) if sets_it else Ladder.local(job, outcome)
    lines = _lines(cohort, scale, gap, ladder, keys) if ladder else ()
    return job.result({"reassessment_levels": pd.DataFrame(lines)} if ladder else {})


def _lines(
    cohort: Cohort, scale: str, gap: int, ladder: Ladder, keys: dict[str, Ints]
) -> Iterator[dict[str, object]]:
    scores, last = cohort.scores[scale], cohort.length
    if cohort.supervised_days is not None:
        last = np.minimum(last, cohort.supervised_days)
    away = cohort.spells_of(PeriodKind.ABSCONDED, PeriodKind.UNOBSERVED)
    rows = outside(Spells.union([cohort.custody, away]), Histories(cohort).entry([scale]), last)
    rows = rows.merge([assessed := Breaks(scores.episode, scores.day)])
    days, at = Days(rows.episode, rows.start), rows.position(assessed)
    length = (rows.stop - rows.start) * 1.0
    # With no caseload today, the average one over the records stands in.
    span = (cohort.start + last).max() - cohort.start.min()
    each_day = cohort.can_be_assessed().sum() / max(length.sum(), 1) or 1 / span
    masks = schedules(scores, gap, at)
    left_at = {}
    for interval, kept in masks.items():
        names = {*LEVELS} & {*keys}
        fewer = {n: cohort.scores[n].where(~np.isin(keys[n], keys[scale][~kept])) for n in names}
        fewer[scale] = scores.where(kept)
        left_at[interval] = ladder.on(replace(cohort, scores=cohort.scores | fewer), days)
    now = left_at.pop(gap)
    for interval, held in left_at.items():
        skipped, known = ~masks[interval][at], (held >= 0) & (now >= 0)
        figures = pd.DataFrame({
            "caseload": length, "saved": YEAR * (skipped & run_starts(at)),
            "elsewhere": length * (held != now), "too_low": length * (held < now),
        })  # fmt: skip
        levels = {"": known} | {
            ladder.names[i]: known & (held == i) for i in np.unique(held[known])
        }
        for level, own in levels.items():
            sums = (each_day * figures[own].sum()).to_dict()
            line = {"interval_days": interval, "level": level, "basis": ladder.basis}
            yield (
                line
                | {k: np.round(v) for k, v in sums.items()}
                | {"people": cohort.count_people(rows.episode[own])}
            )
