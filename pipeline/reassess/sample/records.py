"""What was read: the ledger, the span of the records and each scale's scores."""

import numpy as np
import pandas as pd

from reassess.ingest.load import Intake
from reassess.sample.cohort import score_summary
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.sample.ledger_codes import LedgerStatus


def describe_input(intake: Intake) -> dict[str, pd.DataFrame]:
    topics = [Topic.DATA] * len(intake.notes) + [Topic.SETTINGS] * len(intake.idle_settings)
    notes = {"topic": topics, "note": [*intake.notes, *intake.idle_settings]}
    return {
        "ledger": intake.ledger,
        "scores": score_summary(intake.cohort),
        "records": _records(intake),
        "notes": pd.DataFrame(notes, dtype=object).assign(scale="", outcome=""),
    }


def _records(intake: Intake) -> pd.DataFrame:
    cohort = intake.cohort
    # The ledger has a row's fault once for each scale and table that the row serves.
    faulty = intake.set_aside[intake.set_aside["status"] == LedgerStatus.FAULT]
    ends = np.array([cohort.start.min(), (cohort.start + cohort.length).max()], "datetime64[D]")
    dated = cohort.study.data.time == "dates"
    first, last = pd.DatetimeIndex(ends).year if dated else (None, None)
    day = None if cohort.last_day is None else cohort.last_date
    span = {"first_year": first, "last_year": last, "last_day": day}
    return pd.DataFrame([span | {"faulty_rows": len(faulty.drop_duplicates(["file", "row"]))}])
