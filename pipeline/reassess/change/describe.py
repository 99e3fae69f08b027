"""The change stage: everything about one scale that needs no outcome."""

from reassess.change import measurement, sensitivity, summary
from reassess.change.case_files import assessment_table, current_change
from reassess.change.growth import growth_table, trajectories
from reassess.change.indices import status_so_far
from reassess.change.raters import office_table, rater_tables
from reassess.change.rhythm import rhythm_table
from reassess.change.verdicts import VerdictModel
from reassess.change.worklists import newly_deteriorated, overdue
from reassess.engine.job import Job, JobResult, Note
from reassess.engine.output import Output
from reassess.models.measurement.copying import find_copying
from reassess.models.measurement.error import Diagnostics
from reassess_schema.outputs.reasons import Topic


def describe_change(job: Job) -> JobResult:
    error = job.measurement.verdict_error
    model = VerdictModel.of(job.cohort, job.scale, error) if error else None
    return JobResult.joined(
        [_error(job), _who_changed(job, model), _growth(job), _worklists(job, model)]
    )


def _error(job: Job) -> JobResult:
    cohort, scale, measured = job.cohort, job.definition, job.measurement
    scores = cohort.before_reoffence(job.scale)
    copying, diagnostics = (
        find_copying(scores),
        measured.diagnostics or Diagnostics.of(cohort, scores),
    )
    raters, named_raters = rater_tables(cohort, scores, copying, diagnostics.harshness)
    tables = {
        "measurement": measurement.measurement_table(measured, scores, scale),
        "copying": measurement.copying_table(cohort, scores, copying, diagnostics),
    }
    if cohort.study.analysis.details:
        tables["error_by_score"] = measurement.error_by_score(measured, scale)
        tables["drift"] = measurement.drift_table(measured)
    people = cohort.count_people(scores.episode)
    tables = {name: table.assign(people=people) for name, table in tables.items()}
    tables["scoring_steps"] = measurement.step_table(cohort, measured)
    tables["rater_summary"] = raters
    tables["office_harshness"] = office_table(cohort, scores, diagnostics.harshness)
    notes = measurement.error_notes(measured, copying)
    return job.result(tables, {"raters": named_raters}, [Note(Topic.ERROR, n) for n in notes])


def _who_changed(job: Job, model: VerdictModel | None) -> JobResult:
    cohort, name, error = job.cohort, job.scale, job.measurement.label_error
    change = summary.FirstToLast.of(cohort, name, job.measurement)
    people, unlabelled = summary.person_table(cohort, change, model)
    tables = {
        "change_summary": summary.summary_table(people, change, model),
        "change_by_method": sensitivity.by_method(change),
        "rhythm": rhythm_table(cohort, name),
    }
    if cohort.study.analysis.details:
        tables["change_by_reliability"] = sensitivity.by_reliability(change)
        tables["first_against_last"] = sensitivity.first_against_last(change)
        if error:
            category = status_so_far(cohort, name, error)[1][cohort.counts_as_change(name)]
            tables["change_by_look"] = sensitivity.by_look(change.scores, category, cohort.person)
    restricted = {"change": people, "assessments": assessment_table(cohort, name, error)}
    if model:
        restricted["current_change"] = current_change(cohort, name, model)
    return job.result(tables, restricted, [Note(Topic.CHANGE, note) for note in unlabelled])


def _growth(job: Job) -> JobResult:
    scores = job.measurement.steps.restated(job.cohort, job.cohort.before_reoffence(job.scale))
    output = Output()
    output.tables["trajectories"] = trajectories(scores, job.cohort.person)
    with output.attempt(Topic.GROWTH, "No growth model was fitted"):
        output.tables["growth"] = growth_table(scores)
    return job.result(output.tables, notes=output.notes)


def _worklists(job: Job, model: VerdictModel | None) -> JobResult:
    cohort, name, output = job.cohort, job.scale, Output()
    with output.attempt(Topic.WORKLISTS, "There is no caseload and no worklist"):
        cohort.check_caseload_known()
        output.restricted["overdue"] = overdue(cohort, name)
        if name not in cohort.retired and model and (error := job.measurement.label_error):
            index, _ = status_so_far(cohort, name, error)
            output.restricted["newly_deteriorated"] = newly_deteriorated(cohort, name, model, index)
    return job.result(restricted=output.restricted, notes=output.notes)
