"""`reassess score` and `reassess validate`: their folders, their schedules and their flows."""

import json
import shutil
import signal
import stat
import subprocess
import sys

import pandas as pd
import pytest

import reassess
from marked import MARKER, contents, edit, holds_marker, marked_study
from processes import REASSESS, Api, Program, address
from processes import reassess as in_a_process
from reassess_flows.runs.folders import standing
from reassess_flows.runs.request import Request
from reassess_flows.runs.running import Steps, execute
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import load_study
from support import command

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    study = marked_study(tmp_path_factory.mktemp("approved") / "agency", model="model.json")
    earlier = load_study(study).with_analysis(as_of="2023-06-30")
    model = reassess.analyse(earlier, only="accuracy").risk_models
    study.with_name("model.json").write_text(model.model_dump_json())
    return study


@pytest.fixture
def study(approved, tmp_path):
    return shutil.copytree(approved.parent, tmp_path / "agency") / "study.toml"


def caseload(folder):
    return pd.read_csv(folder / "restricted/caseload.csv", float_precision="round_trip")


def test_scoring_follows_a_run_and_then_itself_and_is_never_the_latest_run(study):
    for table in ("people", "assessments", "events", "custody"):
        edit(study, table, lambda t: t.assign(person_id="=" + t["person_id"]))
    assert command("run", study, "--no-prefect").code == 0
    run = standing(study)
    assert "Limits" in (run / "restricted/model-card.html").read_text()
    study.write_text(study.read_text().replace("model = 'model.json'\n", ""))
    score = ("score", study, "--no-prefect", "--model", run / "restricted/model.json")
    assert command(*score).code == 0
    first = standing(study, RunKind.SCORE)
    assert list(caseload(first))[:8] == list(caseload(run))[:8]
    pd.testing.assert_series_equal(
        caseload(first)["risk"], caseload(run)["risk"], atol=1e-9, rtol=0
    )
    assert {*caseload(first)["moved"].dropna()} == {"same"}

    person = caseload(first).sort_values("risk")["person_id"].iloc[0].removeprefix("'")
    edit(
        study,
        "assessments",
        lambda t: t.assign(total=t["total"].mask(t["person_id"] == person, "26")),
    )
    assert "1 moved up" in command(*score).out
    second = standing(study, RunKind.SCORE)
    (moved,) = pd.read_csv(second / "restricted/level_changes.csv").itertuples()
    assert (moved.person_id, moved.moved_by) == (f"'{person}", "stable")
    assert first.name in (second / "restricted/report.html").read_text()
    assert standing(study) == run
    assert "agency-score" in command("runs").out


@pytest.mark.parametrize("verb", ["score", "validate"])
def test_people_stay_in_an_owner_only_folder_that_is_never_overwritten(study, verb, tmp_path):
    out = tmp_path / "out"
    assert command(verb, study, "--no-prefect", "--out", out).code == 0
    before = contents(out)
    leaking = [name for name, content in before.items() if holds_marker(content)]
    assert {*leaking} <= {"restricted/caseload.csv", "restricted/level_changes.csv"}
    assert not [p for p in (out / "restricted").rglob("*") if stat.S_IMODE(p.stat().st_mode) & 0o77]
    assert command(verb, study, "--no-prefect", "--out", out).code == 2
    assert contents(out) == before
    assert standing(study) is None


def test_the_shared_monitoring_table_has_no_counts(study, tmp_path):
    validate = ("validate", study, "--no-prefect", "--new-people", "--out", tmp_path / "v")
    refused = command(*validate)
    assert (refused.code, "fitted to some or all of these people" in refused.err) == (2, True)
    assert command(*validate, "--accept").code == 0
    shared, exact = (
        pd.read_csv(tmp_path / f"v/{d}tables/monitoring.csv") for d in ("", "restricted/")
    )
    assert {*exact} - {*shared} == {"people", "events", "non_events", "expected"}
    assert shared["status"].tolist() == exact["status"].tolist()
    assert shared["value"][0] == pytest.approx(exact["value"][0], abs=0.02)


def test_a_scheduled_scoring_skips_old_news_and_stops_at_moved_data(study):
    def scheduled():
        return execute(Request(study, scheduled=True, unattended=True, kind=RunKind.SCORE), Steps())

    first = scheduled()
    assert (scheduled().document, scheduled().folder) == (None, first.folder)
    model = json.loads(study.with_name("model.json").read_text())
    model["outcomes"]["any"]["coef"][0] += 1
    study.with_name("model.json").write_text(json.dumps(model))
    assert {*caseload(scheduled().folder)["moved_by"].dropna()} == {"a different model"}
    edit(study, "assessments", lambda table: table.assign(total="0"))
    with pytest.raises(reassess.InputError, match=r"(?s)scores on “stable” have.*reassess score"):
        scheduled()
    assert "stop a scheduled score" in command("check", study).out
    edit(study, "assessments", lambda table: table[::2])
    with pytest.raises(reassess.InputError, match="assessments has lost 50%"):
        scheduled()


def test_a_first_scoring_of_records_unlike_the_models_stops_until_that_is_accepted(study):
    def score(*more):
        return command("score", study, "--no-prefect", *more)

    edit(study, "assessments", lambda t: t.sort_values("date").groupby("person_id").tail(1))
    cause, refused = "reassessments on “stable”", score()
    assert (refused.code, cause in refused.err, "score --accept" in refused.err) == (2, True, True)
    assert standing(study, RunKind.SCORE) is None
    assert cause in command("check", study).out
    assert cause in score("--accept").out
    again = score()
    assert (again.code, again.out.count(cause) > 0) == (0, True)
    assert cause in (standing(study, RunKind.SCORE) / "restricted/report.html").read_text()
    edit(study, "assessments", lambda t: t[:1])
    assert score().code == 2


def test_a_schedule_or_a_command_with_no_model_says_where_to_name_it(study):
    study.write_text(study.read_text().replace("model = 'model.json'\n", ""))
    done = command("score", study, "--no-prefect")
    assert (done.code, "under [schedule]" in done.err) == (2, True)
    study.write_text(study.read_text() + 'score_cron = "0 6 1 * *"\ntimezone = "UTC"\n')
    assert command("check", study).code == 0  # a model may be approved before it is due


def test_scoring_imports_nothing_that_fits_or_draws(study):
    script = (
        "import sys; from reassess_flows.cli import exit_code\n"
        f"assert exit_code(['score', {str(study)!r}, '--no-prefect']) == 0; print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = {"lifelines", "matplotlib", "docx", "prefect", "reassess.stages"}
    assert not heavy & {*done.stdout.splitlines()[-1].split()}


@pytest.mark.xdist_group("served")
def test_both_are_served_on_their_schedules_and_can_be_triggered(study, tmp_path):
    study.write_text(study.read_text() + 'score_cron = "0 6 29 2 *"\ntimezone = "UTC"\n')
    home = tmp_path / "home"
    with Program([*REASSESS, "serve", study, "--port", 0], home) as serve:
        api = Api(address(serve), home)
        deployment = api.get("deployments/name/reassess-score/agency-score")
        assert [each["schedule"]["cron"] for each in deployment["schedules"]] == ["0 6 29 2 *"]
        assert {*deployment["parameter_openapi_schema"]["properties"]} == {
            "study",
            "scheduled",
            "hold",
            "by",
            "accepts",
        }
        for arguments in (("trigger", "agency-score"), ("trigger", "agency-validate")):
            code, output = in_a_process(home, *arguments)
            assert code == 0, output
        code, output = in_a_process(home, "score", study)
        assert code == 0, output
        (artifact,) = api.post("artifacts/filter")
        assert "still hold" in artifact["data"]
        assert MARKER not in json.dumps(api.post("logs/filter"))
        assert serve.stop(signal.SIGTERM) == 0, serve.output
    assert len(list(study.parent.glob("scorings/*/restricted/caseload.csv"))) == 2
    assert len(list(study.parent.glob("validations/*/tables/monitoring.csv"))) == 1
    assert not (study.parent / "runs").exists()
