"""The first stage: who is at risk of an outcome, and the base rate that ratios are read against."""

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, YEAR
from reassess.cohort import Cohort
from reassess.engine.job import Job, JobResult
from reassess.person_time.time_at_risk import TimeAtRisk
from reassess_schema.outputs.sample.groups import SampleGroup


def describe_sample(job: Job) -> JobResult:
    frame = job.frame()
    line = _sizes(job.cohort, frame.time) | _base_rate(job)
    return job.result({"analysed": pd.DataFrame([line]), "left_out": _left_out(job, frame.time)})


def score_summary(cohort: Cohort) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "scale": name,
            "people": cohort.count_people(scores.episode),
            "assessments": len(scores),
            "several_episodes": bool(cohort.person[-1] + 1 < len(cohort)),
            "retired": cohort.written(cohort.retired[name]) if name in cohort.retired else None,
            **pd.Series(scores.value).agg(["mean", "std"]).rename({"std": "sd"}),
        }
        for name, scores in cohort.scores.items()
        if name in cohort.study.scales
    )


def _sizes(cohort: Cohort, time: TimeAtRisk) -> dict[str, float]:
    rows = time.rows
    everyone = cohort.count_people(~cohort.outcome_unknown)
    assessed = cohort.count_people(time.entry < NEVER)
    people = cohort.count_people(time.analysed)
    days = np.bincount(rows.episode, rows.stop - rows.start)
    reoffended = cohort.count_people(rows.episode[rows.event])
    return {
        "cohort": everyone,
        "not_assessed": everyone - assessed,
        "no_time_at_risk": assessed - people,
        "people": people,
        "events": time.events,
        "episodes": int(time.analysed.sum()),
        "reoffended": reoffended,
        "non_events": people - reoffended,
        "years_at_risk": days.sum() / YEAR,
        "median_days": np.median(days[days > 0]) if people else np.nan,
    }


def _left_out(job: Job, time: TimeAtRisk) -> pd.DataFrame:
    """Each person is in one group. Events count whether or not they fell on a day at risk."""
    cohort, events = job.cohort, job.cohort.events
    of_outcome = events.of_types(cohort.study.outcomes[job.outcome])
    count = np.bincount(cohort.person[events.episode[of_outcome]], minlength=cohort.person[-1] + 1)
    analysed, assessed, known = (
        np.bincount(cohort.person, episodes) > 0
        for episodes in (time.analysed, time.entry < NEVER, ~cohort.outcome_unknown)
    )
    groups = {
        SampleGroup.ANALYSED: analysed,
        SampleGroup.NOT_ASSESSED: known & ~assessed,
        SampleGroup.NO_TIME_AT_RISK: assessed & ~analysed,
    }
    lines = [(g, who.sum(), (count[who] > 0).sum(), count[who].sum()) for g, who in groups.items()]
    lines += [
        (group, absent.people, absent.reoffended[job.outcome], absent.events[job.outcome])
        for group, absent in cohort.absentees.items()
    ]
    table = pd.DataFrame(lines, columns=["group", "people", "reoffended", "events"])
    return table.assign(non_events=table["people"] - table["reoffended"]).query("people > 0")


def _base_rate(job: Job) -> dict[str, float]:
    """The row of `cumulative_reoffending` that hazard ratios are read against."""
    rows = job.earlier.table("cumulative_reoffending").to_dict("records")
    found = (own for own in rows if own["outcome"] == job.outcome and own["base"])
    row: dict[str, float] = next(found, {})
    days = row.get("horizon_days", 0)
    counts = {f"base_{key}": row.get(key, 0) for key in ("people", "events", "non_events")}
    return {"base_days": days, "base_rate": row.get("reoffended", np.nan), **counts}
