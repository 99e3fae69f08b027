"""A run that differs from an earlier shared one in a few people shares nothing."""

import hashlib
import json
import re
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest

import reassess
from marked import contents, edit, marked_study, shareable
from reassess.ingest.load import load
from reassess.simulate import World, simulate
from reassess_flows.orchestration.summary import summary
from reassess_flows.runs.request import Request
from reassess_flows.runs.running import Steps, execute
from reassess_flows.web.files import files_of
from reassess_reports.disclosure.fingerprints import _hashed, of_cohort
from reassess_reports.store.clearance import check_clearance
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import load_study
from reporting import shareable_text, visible_text
from support import command, intake_of, one_outcome

AGENCY = simulate(400, World(items=True))
FRAMES = AGENCY.frames


def fingerprints(analysis=None, **frames):
    return of_cohort(intake_of(one_outcome(AGENCY, **analysis or {}), FRAMES | frames).cohort)


@cache
def as_given():
    return fingerprints()


def with_offences(events, people):
    offences = people[["person_id"]].assign(date=people["start"], type="violent")
    return pd.concat([events, offences], ignore_index=True)


def first_changed(table, **cells):
    table = FRAMES[table].copy()
    table.loc[table.index[0], list(cells)] = list(cells.values())
    return table


@pytest.mark.parametrize("people", [0, 1, 10, 11])
def test_each_person_with_one_more_offence_is_counted(people):
    events = with_offences(FRAMES["events"], FRAMES["people"].head(people))
    assert fingerprints(events=events).people_differing(as_given()) == people


@pytest.mark.parametrize(
    "frames",
    [
        {"events": first_changed("events", type="sexual")},
        {"people": first_changed("people", region="Elsewhere")},
        {"people": first_changed("people", static=11)},
        {"assessments": first_changed("assessments", rater="Aaron")},
        {"assessments": FRAMES["assessments"].iloc[1:]},
        {"custody": FRAMES["custody"].iloc[1:]},
        {name: t[t["person_id"] != FRAMES["people"]["person_id"][0]] for name, t in FRAMES.items()},
    ],
    ids=["kind", "group", "covariate", "rater", "assessment", "custody", "person"],
)
def test_any_record_counts_though_the_settings_differ(frames):
    other = fingerprints({"groups": ["region"], "covariates": ["static", "region"]}, **frames)
    assert other.people_differing(as_given()) == as_given().people_differing(other) == 1


def test_new_ids_and_another_order_are_the_same_people():
    frames = {n: t.assign(person_id=t["person_id"].str[::-1])[::-1] for n, t in FRAMES.items()}
    assert fingerprints(**frames).people_differing(fingerprints()) == 0


def test_a_subset_and_a_later_day_differ_in_only_those_whom_they_touch():
    people = FRAMES["people"].assign(kept=np.where(np.arange(400) < 3, "no", "yes"))
    subset = fingerprints({"subset": {"kept": ["yes"]}}, people=people)
    assert subset.people_differing(fingerprints()) == 3
    day = FRAMES["assessments"]["date"].sort_values().iloc[1500]
    days = [str((day - pd.Timedelta(back, "D")).date()) for back in (1, 0)]
    before, after = (fingerprints({"as_of": each}) for each in days)
    assert 0 < after.people_differing(before) <= 10


def test_the_hash_that_run_folders_hold_never_changes():
    assert _hashed([1, 2], [0.5, np.nan]).tolist() == [17016233703035538368, 12942640340658939026]


def add_offences(study, people):
    everyone = pd.read_csv(study.with_name("people.csv"))
    edit(study, "events", lambda events: with_offences(events, everyone.iloc[people]))


@pytest.fixture
def study(tmp_path):
    return marked_study(tmp_path / "agency", model="model.json")


def run(study, kind=RunKind.RUN, **more):
    return execute(Request(study, kind=kind, **more), Steps())


def assert_withheld(result, stands):
    assert [path.name for path in shareable(result.folder)] == ["manifest.json"]
    assert {f.name for f in files_of(result.folder) if not f.restricted} == {"manifest.json"}
    (warning,) = result.warnings
    assert str(stands) in warning
    assert "###" not in summary(result.document, [])
    assert str(stands) in visible_text((result.folder / "restricted/report.html").read_text())


@pytest.mark.slow
def test_a_series_of_runs(study, tmp_path):
    first = run(study).folder
    add_offences(study, slice(0, 6))
    assert_withheld(run(study), first)
    # Twelve from the first, and six from a run that shared nothing.
    add_offences(study, slice(6, 12))
    third = run(study).folder
    assert "Compared with the run" not in shareable_text(third)
    assert "Compared with the run" in (third / "restricted/report.html").read_text()
    quick = ("run", study, "--no-prefect", "--only", "models")
    add_offences(study, slice(12, 40))
    assert command(*quick, "--out", tmp_path / "trial").code == 0
    assert (tmp_path / "trial/report.html").exists()
    edit(study, "events", lambda events: events.iloc[:-1])
    done = command(*quick, "--out", tmp_path / "near")
    assert (done.code, "?" in done.out, str(tmp_path / "trial") in done.out) == (0, False, True)
    edit(study, "events", lambda events: events.iloc[:-38])
    intake = load(load_study(study))
    assert check_clearance(intake, [first, third, tmp_path / "trial"]).too_close == (first,)
    shutil.rmtree(first / "restricted")
    unchecked = check_clearance(intake, [first])
    assert (unchecked.shares, unchecked.unreadable) == (True, (first,))


def validated(study, as_of, **more):
    model = reassess.analyse(load_study(study).with_analysis(as_of=as_of), only="accuracy")
    study.with_name("model.json").write_text(model.risk_models.model_dump_json())
    return run(study, RunKind.VALIDATE, **more)


def test_validations_are_guarded_too_and_no_hash_is_shared(study):
    first = validated(study, "2023-06-30").folder
    again = run(study, RunKind.VALIDATE).folder
    assert contents(again / "tables") == contents(first / "tables") != {}
    for folder in (first, run(study, RunKind.SCORE).folder):
        assert not re.search("[0-9a-f]{16}", (folder / "manifest.json").read_text())
        kept = json.loads((folder / "restricted/input.json").read_text())["inputs"]
        events = study.with_name("events.csv").read_bytes()
        assert kept["events.csv"] == hashlib.sha256(events).hexdigest()
    add_offences(study, slice(0, 1))
    assert_withheld(run(study, RunKind.VALIDATE), first)


@pytest.mark.parametrize("case", ["no follow-up", "few events where many were expected"])
def test_a_validation_that_is_hidden_or_untested_is_never_a_pass(study, case):
    result = validated(study, "2024-12-31")
    if case != "no follow-up":
        edit(study, "events", lambda e: e.groupby("type").head(3))
        result = run(study, RunKind.VALIDATE, new_people=True, accept_unlike=True)
        eo = pd.read_csv(result.folder / "restricted/tables/monitoring.csv").iloc[0]
        assert (eo["status"], eo["events"] <= 12, eo["value"] > 3) == ("drifted", True, True)
    pages = [
        visible_text((result.folder / name).read_text())
        for name in ("report.html", "restricted/report.html")
    ]
    options = ["--new-people", "--accept"] * (case[0] == "f")
    terminal = command("validate", study, "--no-prefect", *options).out
    for text in (pages[0], terminal, summary(result.document, result.warnings)):
        assert "Too few people to show whether it has drifted" in text
        assert "No drift" not in text
    assert ("too early to tell" if case == "no follow-up" else "It has drifted") in pages[1]
