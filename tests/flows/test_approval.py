"""From a run, through its approval and a scoring, to people's pages."""

import html
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from marked import MARKER, edit, marked_study, spoil
from reassess_flows.runs import approvals, journal
from reassess_flows.runs.folders import standing
from reassess_flows.runs.origin import account
from reassess_flows.runs.request import Request
from reassess_flows.runs.running import Steps, execute
from reassess_reports.pages.risk import per_100
from reassess_reports.store.reading import StoredRun
from reassess_schema.errors import InputError
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import load_study
from support import command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("approval")]


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    study = marked_study(tmp_path_factory.mktemp("analysed") / "agency")
    study.write_text(study.read_text() + "[step_down]\nclean_days = 200\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REASSESS_HOME", str(study.parent.with_name("home")))
        assert command("run", study, "--no-prefect").code == 0
    return study


@pytest.fixture
def study(analysed, tmp_path):
    return shutil.copytree(analysed.parent, tmp_path / "agency") / "study.toml"


def another_run(study):
    """A copy of the standing run, whose model gives higher risks."""
    folder = shutil.copytree(standing(study), study.parent / "runs/2020-01-01T000000Z")
    model = json.loads((path := folder / "restricted/model.json").read_text())
    model["outcomes"]["any"]["coef"][0] += 1
    path.write_text(json.dumps(model))
    inputs = json.loads((path := folder / "restricted/input.json").read_text())
    path.write_text(json.dumps(inputs | {"model": None}))
    return folder


def caseload(folder):
    return pd.read_csv(folder / "restricted/caseload.csv").set_index("person_id")


def page_of(study, person, *more):
    done = command("person", study, person, *more)
    assert done.code == 0, done.err
    text = Path(done.out.removeprefix("Summary: ").strip()).read_text()
    return " ".join(
        html.unescape(re.sub(r"<style.*?</style>|<.*?>", " ", text, flags=re.S)).split()
    )


def score(study):
    return execute(Request(study, scheduled=True, unattended=True, kind=RunKind.SCORE), Steps())


def test_a_scoring_of_the_runs_records_holds_what_the_run_did_for_pages(study):
    assert command("approve", study).code == 0
    run, scoring = (StoredRun.open(standing(study, kind)) for kind in (RunKind.RUN, RunKind.SCORE))
    for name in ("episodes", "timeline", "assessments", "current_scores", "current_change",
                 "overdue", "step_down_list"):  # fmt: skip
        ran, scored = (
            each.about(name).drop(columns="approval", errors="ignore") for each in (run, scoring)
        )
        assert len(ran), name
        pd.testing.assert_frame_equal(scored, ran, check_categorical=False, obj=name)
    (approval,) = approvals.listed(study)
    assert (approval.by, approval.run) == (account(), run.folder.name)
    for name in ("caseload", "step_down_list"):
        assert {*run.about(name)["approval"]} == {"risks not approved"}
        assert {*scoring.about(name)["approval"]} == {str(approval)}
    assert {entry.by for entry in journal.history(study)} == {account()}


def test_pages_follow_the_approval_as_it_is_made_replaced_and_undone(study):
    first, second = standing(study), another_run(study)
    person = caseload(first)["risk"].idxmax()
    low = f"{per_100(caseload(first)['risk'][person])} in 100"
    assert "not approved" in page_of(study, person)

    old = approvals.approve(study, "Ames")
    assert "reassess score" in command("caseload", study).err  # and never the run's risks
    score(study)
    page = page_of(study, person)
    assert low in page and old.name in page and "Ames" in page and "not approved" not in page
    assert "not approved" in page_of(study, person, "--run", first)

    new = approvals.approve(study, "Bell", second)
    assert approvals.approve(study, "Cole", second) == new
    assert command("person", study, person).code == 2
    risk = caseload(score(study).folder)["risk"][person]
    assert f"{per_100(risk)} in 100" != low
    assert f"{per_100(risk)} in 100" in (page := page_of(study, person)) and new.name in page

    assert command("approve", study, "--undo").code == 0
    assert low in (page := page_of(study, person)) and old.name in page
    with pytest.raises(InputError, match="nothing was undone"):
        approvals.undo(study, "Bell", new.sha256)
    assert command("approve", study, "--undo").code == 0
    assert "not approved" in page_of(study, person)
    assert standing(study, RunKind.SCORE) is None
    assert [(a.by, a.undone_by) for a in approvals.listed(study)] == [
        ("Ames", account()),
        ("Bell", account()),
    ]
    assert command("approve", study, "--undo").code == 2


def test_a_scoring_outlives_the_run_and_its_pages_show_records_that_the_run_never_saw(study):
    approvals.approve(study, "Ames")
    shutil.rmtree(study.with_name("runs"))
    new = f"{MARKER}-new"
    like = pd.read_csv(study.with_name("people.csv"), dtype=str).iloc[0].to_dict()
    for table, row in (
        ("people", like | {"start": "2024-06-03", "end": ""}),
        ("assessments", {"date": "2024-06-10", "total": "17"}),
        ("events", {"date": "2024-11-04", "type": "violent"}),
    ):
        added = pd.DataFrame([row | {"person_id": new}])
        edit(study, table, lambda rows, added=added: pd.concat([rows, added]))
    assert command("score", study, "--no-prefect").code == 0
    page = page_of(study, new)
    assert "10 Jun 2024" in page and "4 Nov 2024" in page


def test_no_trial_feeds_pages(study, tmp_path):
    approval, other = approvals.approve(study, "Ames"), another_run(study) / "restricted/model.json"
    stands = score(study).folder
    for trial in (("--out", tmp_path / "trial"), ("--model", other)):
        assert command("score", study, "--no-prefect", *trial).code == 0
    assert approvals.pages_source(study, load_study(study)) == (stands, approval)
    assert {*caseload(tmp_path / "trial")["approval"]} == {"risks not approved"}
    assert command("caseload", study, "--run", tmp_path / "trial").code == 2


def test_an_approval_comes_before_the_study_files_model(study):
    named = another_run(study) / "restricted/model.json"
    study.write_text(study.read_text().replace("[schedule]", f"[schedule]\nmodel = '{named}'"))
    in_use = lambda: Request(study).model_path(load_study(study)).read_bytes()  # noqa: E731
    assert in_use() == named.read_bytes()
    assert "in the study file" in caseload(score(study).folder)["approval"].iloc[0]
    approvals.approve(study, "Ames")
    assert in_use() == (standing(study) / "restricted/model.json").read_bytes()
    assert any("[schedule]" in warning for warning in score(study).warnings)
    approvals.undo(study, "Ames")
    assert in_use() == named.read_bytes()


def test_what_cannot_be_approved_or_used(study, analysed):
    def refusal(*arguments):
        done = command(*arguments)
        assert done.code == 2
        return done.err

    assert "was not made by" in refusal("approve", study, "--run", standing(analysed))
    assert "not a run folder" in refusal("approve", study, "--run", study.parent)
    assert approvals.listed(study) == []
    copy = approvals.model_file(study, load_study(study), approvals.approve(study, "Ames"))
    for file in (copy, model := standing(study) / "restricted/model.json"):
        file.write_text(file.read_text() + " ")
    assert "changed since it was approved" in refusal("score", study, "--no-prefect")
    assert "changed since its run" in refusal("approve", study)
    model.unlink()
    assert "no new risk model" in refusal("approve", study)
    copy.with_name("approvals.json").write_text("[{")
    assert "cannot be read" in refusal("caseload", study)


@pytest.mark.parametrize("size", [1, 12])
def test_an_export_of_a_few_supervised_people_gets_pages_with_the_same_risks(study, size):
    before = caseload(standing(study))["risk"].dropna()[-size:]
    approvals.approve(study, "Ames")
    for table in ("people", "assessments", "events", "custody"):
        edit(study, table, lambda rows: rows[rows["person_id"].isin(before.index)])
    assert (done := command("score", study, "--no-prefect")).code == 0, done.err
    assert f"{per_100(before.iloc[0])} in 100" in page_of(study, before.index[0])
    assert command("caseload", study).code == 0


def keep_first(study, table, share):
    """As an export that was cut short, in order of id."""
    ids = sorted(pd.read_csv(study.with_name("people.csv"))["person_id"])
    edit(study, table, lambda rows: rows[rows["person_id"] < ids[int(share * len(ids))]])


@pytest.mark.parametrize(("table", "share"), [("events", 0.5), ("assessments", 0.7)])
def test_an_export_that_was_cut_short_stops_a_first_scoring_and_a_later_one(study, table, share):
    def refused():
        done = command("score", study, "--no-prefect")
        return done.code == 2 and "the last run had" in done.err and "score --accept" in done.err

    approvals.approve(study, "Ames")
    keep_first(study, table, share)
    assert refused() and standing(study, RunKind.SCORE) is None
    assert "are gone" in command("check", study).out
    assert "are gone" in command("score", study, "--no-prefect", "--accept").out
    assert command("score", study, "--no-prefect").code == 0
    keep_first(study, table, share / 2)
    assert refused()


def test_a_trial_run_that_fitted_the_model_shows_the_loss_too(study):
    approvals.approve(study, "Ames")
    study.with_name("runs").joinpath("latest.txt").unlink()
    keep_first(study, "events", 0.5)
    assert "the last run had" in command("score", study, "--no-prefect").err


@pytest.mark.parametrize(("table", "share"), [("events", 0.5), ("assessments", 0.7)])
def test_a_model_file_alone_shows_that_its_own_records_are_gone(study, table, share):
    approvals.approve(study, "Ames")
    shutil.rmtree(study.with_name("runs"))
    keep_first(study, table, share)
    done = command("score", study, "--no-prefect")
    assert (done.code, "than the model was fitted to" in done.err) == (2, True)


def test_approving_the_same_model_again_says_that_nothing_was_recorded(study):
    said = ["no new approval" in command("approve", study).out for _ in range(2)]
    assert (said, len(approvals.listed(study))) == ([False, True], 1)


def test_an_approval_stands_when_its_scoring_is_refused(study):
    spoil(study)
    done = command("approve", study)
    assert (done.code, "was not scored" in done.out, len(approvals.listed(study))) == (0, True, 1)
    assert "reassess score" in command("caseload", study).err


def test_who_is_overdue_follows_the_study_as_it_is_now(study):
    def overdue(after, setting):
        study.write_text(study.read_text().replace(after, f"{after}\n{setting}"))
        return len(StoredRun.open(score(study).folder).about("overdue"))

    approvals.approve(study, "Ames")
    at_the_fit = len(StoredRun.open(standing(study)).about("overdue"))
    assert overdue("[analysis]", "overdue_days = 30") > at_the_fit > 0
    study.write_text(study.read_text().replace("overdue_days = 30", ""))
    assert overdue("[scales.stable]", "retired = 2024-12-01") == 0
