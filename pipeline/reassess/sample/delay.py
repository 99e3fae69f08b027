"""How late events reach the records."""

from collections.abc import Iterator

import pandas as pd

from reassess.engine.job import Job, JobResult, Note
from reassess.models.recording_delay import COMPLETE, days_to_reach
from reassess_schema.model_file import DelaySource
from reassess_schema.outputs.reasons import Topic


def describe_delay(job: Job) -> JobResult:
    line = {
        "source": job.delay.source,
        "median_days": days_to_reach(job.delay, 0.5),
        "complete_days": days_to_reach(job.delay, COMPLETE),
        "events": int(job.cohort.events.of_types(job.cohort.study.outcomes[job.outcome]).sum()),
    }
    return job.result({"recording_delay": pd.DataFrame([line])}, {}, list(_much_left_out(job)))


def _much_left_out(job: Job) -> Iterator[Note]:
    """Other notes would blame too few events, and hide the cause."""
    days, span = days_to_reach(job.delay, COMPLETE), (job.cohort.last_day or 0) - job.cohort.start
    if job.delay.source is DelaySource.SAG and days > span.max() / 2:
        yield Note(
            Topic.RISK,
            "Events thin out towards the end of these records, which was taken for late recording. "
            "Observed rates and accuracy therefore leave out most of the follow-up. If the records "
            "are complete, set complete_to under [data].",
        )
