import numpy as np
import pandas as pd
import pytest

from reassess.change.describe import describe_change
from reassess.change.effects import relate_change
from reassess.cohort import Scores
from reassess.engine.job import Job, JobResult
from reassess.models.measurement.sem import measure
from support import intake_of, tiny

NO_WARNINGS = pytest.mark.filterwarnings("error::RuntimeWarning", "error::FutureWarning")
SIGMAS = 3.5
"""Monte Carlo checks allow this many standard errors: a right answer fails 1 time in 2,000."""


def share_is_near(share, truth, trials):
    return abs(share - truth) < SIGMAS * np.sqrt(truth * (1 - truth) / trials)


def scores_of(value, day=None, count=1, rater=-1):
    """From arrays of people by assessments. NaN is no assessment."""
    value = np.asarray(value, dtype=float)
    episode, wave = np.indices(value.shape)
    seen = ~np.isnan(value)
    day, count, rater = (
        np.broadcast_to(each, value.shape)[seen]
        for each in (180 * wave if day is None else day, count, rater)
    )
    n = len(day)
    return Scores(
        episode[seen], day, value[seen], count, rater, np.full(n, np.nan), np.empty((n, 0))
    )


def steady(people, waves, seed=1, mean=13, sem=2):
    """Whole scores of people who never change."""
    rng = np.random.default_rng(seed)
    true = rng.normal(mean, 4, (people, 1))
    return np.clip(true + rng.normal(0, sem, (people, waves)), 0, 26).round()


def study_of(value, day=None, events=None, **settings):
    scores = scores_of(value, day)
    assessments = pd.DataFrame(
        {"person_id": scores.episode, "date": scores.day, "total": scores.value}
    )
    return tiny([(i, 0, 2000) for i in range(len(value))], assessments, events, **settings)


def job_of(settings, frames, scale="stable"):
    cohort = intake_of(settings, frames).cohort
    return Job(cohort, scale, "", measure(cohort, scale))


def described(settings, frames):
    return describe_change(job_of(settings, frames))


def related(settings, frames):
    job = job_of(settings, frames)
    found = relate_change(Job(job.cohort, job.scale, "any", job.measurement))
    return found.tables["change_effects"].set_index("term")


def notes(found: JobResult):
    return " ".join(found.table("notes").get("note", []))
