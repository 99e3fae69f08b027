"""What many tests share."""

import contextlib
import io
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from reassess.engine.job import Job
from reassess.ingest.load import load
from reassess.models.measurement.sem import Measurement
from reassess_flows.cli import exit_code
from reassess_schema.study import parse_study

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "tests" / "reference"
CASES = ROOT.parent / "shared" / "cases"


def case(name):
    if not (CASES / name).is_dir():
        pytest.skip("the reference cases are outside data, kept in ../shared/cases")
    return CASES / name


def command(*arguments):
    """The command line, in this process. Anything that starts Prefect needs its own."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = exit_code([str(argument) for argument in arguments])
    return SimpleNamespace(code=code, out=out.getvalue(), err=err.getvalue())


def tiny(people, assessments, events=None, custody=None, scale=None, **analysis):
    """Settings and DataFrames for a study in day numbers, from lists of tuples."""
    given = {
        "people": (people, ["person_id", "start", "end"]),
        "assessments": (assessments, ["person_id", "date", "total"]),
        "events": (events, ["person_id", "date", "type"]),
        "custody": (custody, ["person_id", "start", "end"]),
    }
    frames = {
        name: rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows, columns=columns)
        for name, (rows, columns) in given.items()
        if rows is not None
    }
    settings = {
        "data": {"time": "days"},
        "scales": {"stable": {"column": "total", "min": 0, "max": 26} | (scale or {})},
        "outcomes": {} if events is None else {"any": ["general"]},
        "analysis": analysis,
    }
    return settings, frames


def intake_of(settings, frames):
    return load(parse_study(settings, ROOT), frames)


def job_of(cohort, scale="", outcome=""):
    """For a stage that needs no measurement error."""
    return Job(cohort, scale, outcome, Measurement())


def tables_of(stage, settings, frames, **scope):
    return stage(job_of(intake_of(settings, frames).cohort, **scope)).tables


def one_outcome(agency, **analysis):
    """A simulated agency's settings, for the outcome `any` alone."""
    settings = agency.study
    settings["outcomes"] = {"any": settings["outcomes"]["any"]}
    settings["analysis"] |= analysis
    return settings
