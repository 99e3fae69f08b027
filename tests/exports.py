"""Exports for the tests of reading: a simulated agency to reshape, and small files to misread."""

import copy
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.ingest.load import inspect, load
from reassess.ingest.sources.files import read_file
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.dates import read_times
from reassess.simulate import World, simulate
from reassess_schema.errors import InputError
from reassess_schema.study import parse_study
from reassess_schema.study.sources import Source

YEAR = "2020-01-01,2021-01-01"
ITEMS = [f"item{i}" for i in range(1, 14)]


@dataclass
class Export:
    """Tables and their study, for a test to change before reading them."""

    folder: Path
    frames: dict[str, pd.DataFrame]
    settings: dict[str, Any]

    @property
    def data(self):
        return self.settings["data"]

    @property
    def study(self):
        return parse_study(self.settings, self.folder)

    def save(self, write, suffix):
        for table, frame in self.frames.items():
            write(frame, self.folder / f"{table}{suffix}")
            self.data.setdefault(table, {})["path"] = f"{table}{suffix}"
        return self

    def save_csv(self, **options):
        return self.save(lambda frame, path: frame.to_csv(path, index=False, **options), ".csv")

    def change_cells(self, kind, change):
        for frame in self.frames.values():
            for name in frame.select_dtypes(kind):
                frame[name] = change(frame[name])
        return self


@functools.cache
def _agency():
    agency = simulate(200, World(items=True, double_share=0.03))
    for frame in agency.frames.values():
        # Numbers, so that the formats with types can hold them as numbers.
        frame["person_id"] = frame["person_id"].str.lstrip("S").astype(int)
    people = agency.frames["people"]
    people["static"] = people["static"] * 0.5
    people["region"] = people["region"].replace("West", "Québec, Ouest")
    return agency


def agency(folder):
    settings = {
        "data": {"extract_date": _agency().study["data"]["extract_date"]},
        "scales": {"stable": {"column": "total", "min": 0, "max": 26, "reliability": 0.85}},
        "outcomes": {"any": ["general", "violent", "sexual"]},
        "analysis": {"covariates": ["static", "region"], "rules": ["first", "mean2"]},
    }
    return Export(folder, copy.deepcopy(_agency().frames), settings)


def answers(study, **frames):
    """The models and change tables, to the last digit."""
    results = reassess.analyse(study, only="models,change", **frames)
    models, change = results.tables["models"], results.restricted["change"]
    assert len(models) == 2 and models["coef"].notna().all() and len(change) > 100
    return models.to_csv(), change.to_csv()


def contents(intake):
    """All that the analysis is given, apart from how categories are spelt."""
    cohort, events = intake.cohort, intake.cohort.events
    scores = cohort.scores["stable"]
    arrays = [cohort.person_id, cohort.start, cohort.length, cohort.custody.episode]
    arrays += [cohort.custody.start, cohort.custody.end]
    arrays += [scores.episode, scores.day, scores.value, scores.rater]
    arrays += [cohort.traits["static"], cohort.traits["region"].str.lower()]
    arrays += [events.episode, events.day, np.array(events.names)[events.type]]
    return [np.asarray(array).tolist() for array in arrays], intake.ledger.to_csv()


@functools.cache
def clean():
    """The answers and the contents from the simulator's own DataFrames."""
    export = agency(Path())
    return answers(export.study, **export.frames), contents(load(export.study, export.frames))


def read(content, name="a.csv", **source):
    content = content.encode() if isinstance(content, str) else content
    return read_file(name, content, Source(path=name, **source))


def cells(sheet, name):
    column = sheet[name]
    return column.values.take(column.codes).tolist()


def one_column(values, **source):
    frame = pd.DataFrame({"id": 1, "x": pd.Series(values, dtype=object)})
    sheet = Sheet.from_frame("a.csv", frame, Source(**source), first_row=2)
    return sheet, sheet["x"]


def dates(values, **source):
    """Each value as an ISO date, or as what it was taken for."""
    times = read_times(*one_column(values, **source), "dates")
    kinds = [times.known, times.blank, times.placeholder]
    written = times.day.astype("datetime64[D]").astype(str)
    return np.select(kinds, [written, "blank", "placeholder"], "unreadable").tolist()


def small(folder, data=None, scale=None, analysis=None, outcomes=None, **texts):
    """A study of CSV files that are written with | between their rows."""
    texts = {
        "people": "person_id,start,end|1,2020-01-01,2021-01-01|2,2020-01-01,2021-01-01",
        "assessments": "person_id,date,total|1,2020-02-01,5|2,2020-02-01,6",
    } | texts
    data = dict(data or {})
    for table, text in texts.items():
        (folder / f"{table}.csv").write_text(text.replace("|", "\n") + "\n", encoding="utf-8")
        data[table] = {"path": f"{table}.csv"} | data.get(table, {})
    has_events = "events" in texts or "event_columns" in data
    settings = {
        "data": data,
        "scales": {"stable": scale or {"column": "total", "min": 0, "max": 26}},
        "outcomes": outcomes or ({"any": ["theft"]} if has_events else {}),
        "analysis": analysis or {},
    }
    return inspect(parse_study(settings, folder))


def scores(intake):
    found = intake.cohort.scores["stable"]
    return list(zip(found.episode.tolist(), found.day.tolist(), found.value.tolist(), strict=True))


def cohort_of(size, extra="", cells=lambda i: ""):
    return f"person_id,start,end{extra}" + "".join(f"|{i},{YEAR}{cells(i)}" for i in range(size))


def lines(intake, table):
    """A table's ledger, as the number of rows for each reason."""
    own = intake.ledger[(intake.ledger["table"] == table) & (intake.ledger["rows"] > 0)]
    return dict(zip(own["reason"], own["rows"], strict=True))


def refusal(work, *arguments, **options):
    with pytest.raises(InputError) as caught:
        work(*arguments, **options)
    return caught.value
