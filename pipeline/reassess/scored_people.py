"""What people's pages need beside a scoring's risks, made from its records by a run's stages."""

from dataclasses import replace

import pandas as pd

from reassess.change.case_files import describe_episodes, score_today
from reassess.change.describe import describe_change
from reassess.cohort import Cohort
from reassess.engine.job import Job, JobResult
from reassess.engine.tables import ExactTables, arranged
from reassess.ingest.load import Intake
from reassess.ingest.records.coverage import retirements
from reassess.instrument.step_down import list_candidates
from reassess.models.measurement.sem import Measurement, measure
from reassess.models.measurement.steps import restated
from reassess.risk.scoring.standard import on_models_standard
from reassess.sample.cohort import score_summary
from reassess.stats.state_space import Drift
from reassess.threads import one_blas_thread
from reassess_schema.model_file import ModelFile
from reassess_schema.study import Study
from reassess_schema.study.terms import Score, factors

_ABOUT_SCALES = ("measurement", "change_summary")
_NOT_FOR_PAGES = ("change", "raters")


@one_blas_thread()
def describe_people(study: Study, intake: Intake, file: ModelFile) -> JobResult:
    """Scores to use follow the model. Error is measured in these records, as a run would do."""
    scored = _with_own_rules(on_models_standard(intake, file)[0].cohort, study)
    cohort = _with_own_rules(intake.cohort, study)
    cohort = replace(cohort, retired=dict(retirements(cohort)))  # the model's are as at its fit
    measured = {name: measure(cohort, name, not s.static) for name, s in study.scales.items()}
    drift = {name: m.drift for name, m in measured.items()}
    standard = dict(restated(cohort, {name: m.steps for name, m in measured.items()}).scores)
    for model in file.outcomes.values():
        drift |= {name: Drift(**saved.model_dump()) for name, saved in model.drift.items()}
        standard |= {name: scored.scores[name] for name in model.scales}
    fitted = JobResult(ExactTables({"advice": _advice(cohort, file)}), risk_models=file.outcomes)
    job, lead = (
        Job(cohort, "", "", Measurement(), earlier=fitted, drift=drift),
        next(iter(file.outcomes)),
    )
    jobs = {name: replace(job, scale=name, measurement=measured[name]) for name in study.scales}
    on_one_standard = replace(cohort, scores=standard)
    found = JobResult.joined([
        describe_episodes(job),
        list_candidates(replace(job, cohort=scored), lead),
        *(describe_change(jobs[name]) for name in study.dynamic_scales),
        *(score_today(replace(own, cohort=on_one_standard)) for own in jobs.values()),
    ])  # fmt: skip
    tables = {name: found.table(name) for name in _ABOUT_SCALES}
    people = {name: own for name, own in found.restricted.items() if name not in _NOT_FOR_PAGES}
    return JobResult(
        ExactTables(tables | {"scores": score_summary(cohort), "conclusions": _conclusions(file)}),
        ExactTables(people | {"merged_ids": intake.merged_ids}),
    )


def _with_own_rules(cohort: Cohort, study: Study) -> Cohort:
    """Who is overdue and who may step down are the agency's to say, whatever the model."""
    own = study.analysis.model_dump(include={"overdue_days", "seed"})
    analysis = cohort.study.analysis.model_copy(update=own)
    rules = {"analysis": analysis, "step_down": study.step_down}
    return replace(cohort, study=cohort.study.model_copy(update=rules))


def _advice(cohort: Cohort, file: ModelFile) -> pd.DataFrame:
    """The rule by which each scale enters the model, with the first outcome's first."""
    inputs = (column for model in file.outcomes.values() for column in model.inputs)
    terms = (cohort.terms[f.term] for column in inputs for f in column.factors if f.term)
    scores = (f for term in terms for f in factors(term) if isinstance(f, Score) and not f.part)
    return arranged("advice", pd.DataFrame([{"scale": s.scale, "rule": s.rule} for s in scores]))


def _conclusions(file: ModelFile) -> pd.DataFrame:
    """What the run that fitted the model concluded of it."""
    rows = [
        {"outcome": outcome, "question": question, "answer": answer}
        for outcome, card in file.card.outcomes.items()
        for question, answer in card.conclusions.items()
    ]
    return arranged("conclusions", pd.DataFrame(rows))
