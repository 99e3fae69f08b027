"""The accuracy stage, for one scale and outcome."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.cox.rules.ranking import STRONG
from reassess.engine.job import Job, JobResult, Note
from reassess.engine.output import Output
from reassess.models.landmark_sample import LandmarkSample
from reassess.person_time.landmarks import (
    Landmarks,
    reachable_horizon,
)
from reassess.risk.norms.score_curve import Leveller
from reassess.risk.norms.tables import describe_scores
from reassess.risk.validation import calibration
from reassess.risk.validation.cross_validation import (
    Performance,
    assess,
    customary,
    differences,
    metric_table,
)
from reassess.risk.validation.groups import group_table
from reassess.stats.errors import check_enough_events
from reassess_schema.outputs.reasons import Topic

_SHORTEST_HORIZON = 60


def judge_accuracy(job: Job) -> JobResult:
    out = Output()
    with out.attempt(Topic.ACCURACY, "Accuracy could not be estimated"):
        _judge(job.well_recorded(), out)
    return job.result(out.tables, out.restricted, out.notes)


def _judge(job: Job, out: Output) -> None:
    frame, wanted = job.frame(), job.cohort.study.analysis.horizon_days
    check_enough_events(frame.time.events)
    entry = frame.landmarker(job.scale).on_entry()
    if (horizon := reachable_horizon(entry, wanted)) < wanted:
        note = f"Too few were followed for {wanted} days, so no rate is for over {horizon}."
        out.notes.append(Note(Topic.HORIZON, note))
    leveller = describe_scores(job, entry, horizon, out)
    data = LandmarkSample.of(frame, job.scale, horizon)
    if not data.marks.number.any():
        data = _reaching_reassessments(data, out)
    models = job.found("models")
    performance = assess(data, job.rules, {*models["rule"][models["delta_bic"] >= STRONG]})
    _overall(data, performance, entry, out)
    _in_parts(data, performance, leveller, out)


def _reaching_reassessments(data: LandmarkSample, out: Output) -> LandmarkSample:
    """With only the entry landmark, as in terms of one year, every rule is the first score."""
    marks = data.frame.landmarker(data.scale).regular()
    marks = marks.where(marks.number == 1)
    if not (data.frame.histories.history(data.scale).number[marks.assessment] > 1).any():
        return data
    horizon = reachable_horizon(replace(marks, number=marks.number - 1), data.horizon)
    if horizon < _SHORTEST_HORIZON:
        note = "Only the score on entry could be tested; a smaller landmark_days tests later ones."
        out.notes.append(Note(Topic.ENTRY_ONLY, note))
        return data
    note = (
        f"Later scores are first tested on day {data.frame.cohort.study.analysis.landmark_days}. "
        f"Follow-up from then is too short for {data.horizon} days, so accuracy is for {horizon}."
    )
    out.notes.append(Note(Topic.HORIZON, note))
    return LandmarkSample.of(data.frame, data.scale, horizon)


def _overall(data: LandmarkSample, performance: Performance, entry: Landmarks, out: Output) -> None:
    scored = performance.scored
    figures = {rule: dict(own.figures) for rule, own in scored.items()}
    with out.attempt(Topic.ACCURACY, "The first score's customary figures are missing"):
        figures["first"] = figures.get("first", {}) | customary(data, entry)
    out.notes += [
        Note(Topic.ACCURACY, f"{rule} has no accuracy figures: {why}.", why.cause)
        for rule, why in performance.failed.items()
    ]
    summary = {"rule": performance.rule, "horizon_days": data.horizon, "base_rate": data.seen.rate}
    summary |= data.seen.counts() | {"landmarks": len(np.unique(data.marks.number))}
    later = metric_table({rule: own.later for rule, own in scored.items()})
    out.tables |= {
        "accuracy": metric_table(figures),
        "accuracy_summary": pd.DataFrame([summary]),
        "accuracy_later": later.assign(**performance.later_counts),
        "accuracy_differences": differences(scored),
    }


def _in_parts(
    data: LandmarkSample, performance: Performance, leveller: Leveller | None, out: Output
) -> None:
    risk, marks = performance.risk, data.marks
    out.tables["calibration"] = calibration.by_band(risk, marks, data.horizon)
    if leveller:
        level = leveller.level(data.cohort.scores[data.scale].value)[marks.assessment]
        out.tables["calibration_by_level"] = calibration.by_level(risk, marks, data.horizon, level)
    for column in data.cohort.study.analysis.groups:
        of_raters = data.cohort.names_raters(column)
        table = group_table(data, performance, column).assign(of_raters=of_raters)
        if of_raters:
            note = f"The groups of {column} are raters, so their figures are only in restricted/."
            out.notes.append(Note(Topic.ACCURACY, note))
        out.tables["groups"] = pd.concat([out.tables.get("groups"), table])
        if table.loc[table["reason"] == "", "odds_ratio"].isna().any():
            note = (
                f"In some groups of {column}, what a point of score means could not be estimated."
            )
            out.notes.append(Note(Topic.ACCURACY, note))
