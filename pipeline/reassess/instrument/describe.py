"""The norms stage. Each person counts once, with the score that they had on becoming at risk."""

import pandas as pd

from reassess.arrays import Floats
from reassess.engine.job import Job, JobResult, Note
from reassess.engine.output import Output
from reassess.instrument.bands import norms_table
from reassess.instrument.cutoffs import cutoff_tables
from reassess.instrument.published import against_norms
from reassess.models.prognosis import prognosis_at
from reassess.person_time.landmarks import Landmarks, observe, reachable_horizon
from reassess.stats.accuracy import check_enough_outcomes
from reassess_schema.outputs.reasons import Topic


def describe_instrument(job: Job) -> JobResult:
    job, out = job.well_recorded(), Output()
    frame = job.frame()
    entry = frame.landmarker(job.scale).on_entry()
    score = job.cohort.scores[job.scale].value[entry.assessment]
    entry = entry.stratified(score, prognosis_at(frame.histories, entry))
    with out.attempt(Topic.NORMS, "No local norms were made"):
        _local(job, entry, score, out)
    _published(job, entry, score, out)
    return job.result(out.tables, notes=out.notes)


def _local(job: Job, entry: Landmarks, score: Floats, out: Output) -> None:
    analysis = job.cohort.study.analysis
    horizon = reachable_horizon(entry, analysis.horizon_days)
    seen = observe(entry, horizon)
    check_enough_outcomes(seen)
    if horizon < analysis.horizon_days:
        said = (
            f"Too few people at some level of risk were followed for {analysis.horizon_days} days"
        )
        out.notes.append(Note(Topic.NORMS, f"{said}, so rates are for {horizon}."))
    out.tables["norms"] = norms_table(score, seen, job.definition).assign(horizon_days=horizon)
    out.tables |= cutoff_tables(score, seen, job.definition, details=analysis.details)


def _published(job: Job, entry: Landmarks, score: Floats, out: Output) -> None:
    for given, rates in zip(job.cohort.study.norms, job.norms, strict=True):
        if (given.scale, given.outcome) != (job.scale, job.outcome):
            continue
        with out.attempt(Topic.PUBLISHED, f"The norms in {given.path} were not checked"):
            tables = against_norms(rates, entry, score, given.horizon_days)
            for name, table in zip(("published_norms", "published_bands"), tables, strict=True):
                out.tables[name] = pd.concat([out.tables.get(name), table.assign(norms=given.path)])
