"""The change stage: everything about one scale that needs no outcome."""

from reassess.change import first_to_last, reassessments, sem_tables, worklists
from reassess.change.case_files import current_change
from reassess.change.growth import growth_table
from reassess.change.raters import office_table, rater_tables
from reassess.change.verdicts import Judge, real_change_table
from reassess.engine.job import Job, JobResult, Note
from reassess.models.measurement.copying import find_copying
from reassess.models.measurement.error import Findings
from reassess.person_time.gaps import is_acute
from reassess.person_time.rhythm import rhythm_table
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.reasons import Topic


def describe_change(job: Job) -> JobResult:
    return JobResult.joined([_describe_error(job), _describe_change(job)])


def _describe_error(job: Job) -> JobResult:
    cohort, scale, measurement = job.cohort, job.definition, job.measurement
    scores = cohort.before_reoffence(job.scale)
    copying, found = find_copying(scores), measurement.findings or Findings.of(cohort, scores)
    raters, named_raters = rater_tables(cohort, scores, copying, found.harshness)
    tables = {
        "measurement": sem_tables.measurement_table(measurement, scores, scale),
        "error_by_score": sem_tables.error_by_score(measurement, scale),
        "drift": sem_tables.drift_table(measurement),
        "copying": sem_tables.copying_table(cohort, scores, copying, found),
    }
    people = cohort.count_people(scores.episode)
    tables = {name: table.assign(people=people) for name, table in tables.items()}
    tables["rater_summary"] = raters
    tables["office_harshness"] = office_table(cohort, scores, found.harshness)
    notes = sem_tables.error_notes(measurement, copying, is_acute(cohort, job.scale))
    return job.result(tables, {"raters": named_raters}, [Note(Topic.ERROR, n) for n in notes])


def _describe_change(job: Job) -> JobResult:
    cohort, name, measurement = job.cohort, job.scale, job.measurement
    change, error = first_to_last.Change.of(cohort, name, measurement), measurement.label_error
    judge = Judge.of(cohort, name, found) if (found := measurement.verdict_error) else None
    scores, (people, unlabelled) = change.scores, first_to_last.person_table(cohort, change, judge)
    notes = [Note(Topic.CHANGE, note) for note in unlabelled]
    tables = {
        "change_summary": first_to_last.summary_table(people),
        "change_by_method": first_to_last.by_method(change),
        "change_by_reliability": first_to_last.by_reliability(change),
        "first_against_last": first_to_last.binned_pairs(change),
        "trajectories": reassessments.trajectories(scores, cohort.person),
        "rhythm": rhythm_table(cohort, job.scale),
    }
    if error and judge:
        index, category = reassessments.status_so_far(cohort, name, error)
        counted = category[cohort.counts_as_change(name)]
        tables["change_by_look"] = reassessments.by_look(scores, counted, cohort.person)
        by_chance = sem_tables.share_flagged_by_noise(measurement, job.definition)
        labels = people["category"][people["last"].notna()]
        tables["real_change"] = real_change_table(judge, labels, by_chance)
    try:
        tables["growth"] = growth_table(scores)
    except NotEstimableError as why:
        notes.append(Note(Topic.GROWTH, f"No growth model was fitted: {why}.", why.cause))
    restricted = {
        "change": people,
        "assessments": reassessments.assessment_table(cohort, name, error),
    }
    if judge:
        restricted["current_change"] = current_change(cohort, name, judge)
    try:
        cohort.check_caseload_known()
        restricted["overdue"] = worklists.overdue(cohort, job.scale)
        if judge:
            restricted["newly_deteriorated"] = worklists.newly_deteriorated(
                cohort, name, judge, index
            )
    except NotEstimableError as why:
        notes.append(
            Note(Topic.WORKLISTS, f"There is no caseload and no worklist: {why}.", why.cause)
        )
    return job.result(tables, restricted, notes)
