"""What the front page shows of studies and runs, and to whom."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from front import Analyst, words
from marked import MARKER, edit, folders, marked_study, pointed_at, spoil, with_marker
from reassess.risk.scoring.reading import read_model
from reassess_flows.runs import analysing, approvals, journal
from reassess_flows.runs.failures import DataMovedError, RunError
from reassess_flows.runs.folders import standing
from reassess_flows.runs.home import credential, home
from reassess_flows.runs.request import Request
from reassess_flows.runs.running import Steps, execute
from reassess_flows.web import access, results, trends
from reassess_flows.web.app import PAGES
from reassess_flows.web.queue import Service
from reassess_schema.run_kinds import RunKind
from support import command

pytestmark = pytest.mark.slow

PERSON = f"{MARKER}-S0000001"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("pages")
    study = marked_study(root / "north", timezone="Asia/Kolkata")
    edit(study, "people", lambda t: t.assign(officer=f"{MARKER} " + t["region"]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REASSESS_HOME", str(root / "home"))
        assert command("run", study, "--no-prefect").code == 0
    return study


@pytest.fixture
def study(original, tmp_path):
    """Its run is in no journal here, as when a study has been moved."""
    return shutil.copytree(original.parent, tmp_path / "north") / "study.toml"


@pytest.fixture
def analyst(study):
    analyst = Analyst(north=study)
    analyst.sign_in()
    return analyst


@pytest.fixture
def run(analyst):
    return analyst.follow(analyst.get("/"), r"\d{4}-\d\d-\d\d \d\d:\d\d IST")


def views():
    log = home() / "views.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def attempt(study, monkeypatch=None, error=None, **options):
    """The address of a run that is made here, or that meets with the error."""

    def fail(*_):
        raise error

    if error:
        monkeypatch.setattr(analysing, "work", fail)
    with suppress(BaseException):
        execute(Request(study, **options), Steps())
    return f"/studies/north/runs/{journal.entries(study)[-1].id}"


def test_every_page_is_refused_when_signed_out(analyst, run):
    cookies = dict(analyst.cookies)
    analyst.submit(run, "/sign-out")
    analyst.cookies.update(cookies)
    parts = {"study": "north", "run": run.url.path.rpartition("/")[2], "name:path": "report.html"}
    for method, path, _ in PAGES:
        page = analyst.request(method, re.sub("{(.*?)}", lambda m: parts.get(m[1], "run"), path))
        assert (page.status_code, "<h1>Sign in</h1>" in page.text) == (401, True), path
    assert (analyst.queue.requests, views()) == ({}, [])


def test_signing_in_needs_the_credential_and_a_name_and_stays_on_this_site(study):
    analyst = Analyst(north=study)
    for wrong in ({"credential": "reassess:é"}, {"credential": ""}, {"who": " "}):
        assert analyst.sign_in(**wrong).status_code == 401
    assert analyst.sign_in(then="/studies/north").url.path == "/studies/north"
    (signed,) = analyst.sign_in(then="//elsewhere.invalid").history
    assert signed.headers["location"] == "/"
    assert {"HttpOnly", "SameSite=strict"} <= {*signed.headers["set-cookie"].split("; ")}


def test_a_session_ends_when_idle_or_old():
    now = [0]
    sessions = access.Sessions(lambda: now[0])
    idle, busy = (sessions.sign_in("Ana", credential()) for _ in range(2))
    while now[0] < access.LONGEST_SECONDS:
        now[0] += access.IDLE_SECONDS
        assert sessions.find(busy)
        if now[0] == 2 * access.IDLE_SECONDS:
            assert not sessions.find(idle)
    now[0] += 1
    assert not sessions.find(busy)


def test_every_file_of_a_run_is_offered_and_restricted_ones_are_logged(study, analyst, run):
    folder, fetched = pointed_at(study), set()
    for address, name in re.findall(r'href="([^"]*/files/([^"]*))"', run.text):
        if name.endswith(".html"):
            shown = analyst.get(address)
            assert f'href="{run.url.path}"' in shown.text  # the way back
            address = re.search(r'href="([^"]*)">Download', shown.text)[1]
        before, file = len(views()), analyst.get(address)
        assert file.content == (folder / name).read_bytes()
        assert file.headers["cache-control"] == "no-store"
        restricted = name.startswith("restricted/")
        assert [(v["who"], v["what"]) for v in views()[before:]] == [("Ana", name)] * restricted
        assert ("RESTRICTED" in file.headers["content-disposition"]) == restricted
        fetched.add(folder / name)
    for_people = (".html", ".docx", ".xlsx", ".csv")
    assert {path for path in folder.rglob("*") if path.suffix in for_people} <= fetched


@pytest.mark.parametrize("name", ["report.html", "restricted/report.html"])
def test_page_ones_links_work_when_it_is_served(analyst, run, name):
    report = analyst.get(f"{run.url}/files/{name}")
    links = re.findall(r'href="([\w-]+\.\w+)"', report.text)
    assert links and all(analyst.get(str(report.url.join(to))).status_code == 200 for to in links)


def test_only_a_runs_own_files_can_be_fetched(study, analyst, run):
    folder = pointed_at(study)
    (folder / "tables" / "mine.csv").write_text("saved here by somebody")
    (folder / "tables" / "models.csv").unlink()
    (folder / "tables" / "models.csv").symlink_to(folder / "restricted" / "caseload.csv")
    names = ["tables/mine.csv", "tables/models.csv", "restricted/input.json", "tables"]
    for name in (*names, "..%2F..%2Fpeople.csv", study.with_name("people.csv")):
        assert analyst.get(f"{run.url}/files/{name}").status_code == 404, name
    assert analyst.get(str(run.url).replace("north", "south")).status_code == 404


def test_a_run_belongs_to_its_own_study_alone(study, original):
    address = attempt(study, only=["models"])
    analyst = Analyst(north=study, south=original)
    analyst.sign_in()
    assert analyst.get(f"{address}/files/report.html").status_code == 200
    assert analyst.get(f"{address}/files/report.html".replace("north", "south")).status_code == 404


def test_people_are_reached_and_logged_with_no_id_or_name_in_an_address(analyst, run):
    listed = analyst.follow(run, "Caseloads and people")
    caseload = analyst.follow(listed, f"Officer {MARKER} North")
    person = analyst.follow(caseload, MARKER)
    found = analyst.submit(listed, "/people", person=f" {PERSON} ")
    assert (person.status_code, PERSON in words(found)) == (200, True)
    pages = (listed, caseload, person, found)
    assert [(view["what"], view["address"]) for view in views()] == [
        (what, page.url.path)
        for what, page in zip(
            ("the list of caseloads", "a caseload", "a person", "a person"), pages, strict=True
        )
    ]
    for page in pages:
        assert page.headers["cache-control"] == "no-store"
        assert MARKER not in "".join(re.findall(r'href="[^"]*"|<title>.*</title>', page.text))
    assert with_marker(home().rglob("*")) == []
    assert analyst.get(f"{run.url}/people/{PERSON}").status_code == 404
    nobody = analyst.submit(listed, "/people", person="nobody-at-all")
    assert (nobody.status_code, "nobody-at-all" in nobody.text) == (422, False)


def test_an_address_in_the_log_opens_the_same_person_after_a_restart(study, analyst, run):
    analyst.submit(analyst.follow(run, "Caseloads and people"), "/people", person=PERSON)
    auditor = Analyst(north=study)
    auditor.sign_in()
    assert PERSON in words(auditor.get(views()[-1]["address"]))


def test_what_cannot_be_logged_is_not_shown(analyst, run):
    (home() / "views.jsonl").mkdir()
    for below in ("files/restricted/caseload.csv", "caseloads"):
        page = analyst.get(f"{run.url}/{below}")
        assert (page.status_code, MARKER in page.text) == (503, False)


def test_a_study_shows_its_next_time_and_what_is_wrong(study, analyst):
    assert "Next analysis Not scheduled" in words(analyst.get("/"))
    study.write_text(study.read_text() + 'cron = "15 6 1 1 *"\n')
    assert "not on the schedule that the study file gives" in words(analyst.get("/"))
    analyst.queue.served[RunKind.RUN] = Service(False, "15 6 1 1 *", "Asia/Kolkata")
    page = words(analyst.get("/"))
    assert re.search(r"Next analysis \d{4}-01-01 06:15 IST", page)
    assert "not on the schedule" not in page
    analyst.queue.served[RunKind.RUN] = Service(True, "15 6 1 1 *", "Asia/Kolkata")
    assert re.search("is paused.*Not scheduled", words(analyst.get("/")))
    study.write_text("[data")
    assert re.search("not valid TOML.*Open the results", words(analyst.get("/")))


def test_finished_runs_open_while_prefect_is_out_of_reach(analyst):
    def gone(study):
        raise RunError("Prefect's server did not answer.")

    analyst.queue.services = gone
    page = analyst.get("/")
    assert "did not answer" in words(page)
    assert (
        analyst.follow(analyst.follow(page, "Open the results"), "Open the sh").status_code == 200
    )


def test_a_failure_is_told_once_and_the_last_good_run_stands(study, analyst, run, monkeypatch):
    spoil(study)
    address = attempt(study)
    cause = journal.entries(study)[-1].message.splitlines()[0].replace("`", "")
    attempt(study, monkeypatch, KeyboardInterrupt())  # a cancelled run does not hide it
    page = analyst.follow(analyst.get("/"), "See why")
    assert (page.url.path, words(page).count(cause)) == (address, 1)
    assert MARKER not in page.text
    assert "Accept" not in words(page)
    assert analyst.follow(page, "that of").url == run.url
    checked = words(analyst.follow(page, "Check the records"))
    assert (cause in checked, "people: 300 rows" in checked) == (True, True)
    assert [view["what"] for view in views()] == ["the check of the records"]


@pytest.mark.parametrize(
    ("error", "state", "told"),
    [
        (KeyError(PERSON), "Failed", "a fault in reassess"),
        (KeyboardInterrupt(), "Cancelled", "It was cancelled"),
        (SystemExit(), "Crashed", "was killed"),
    ],
)
def test_each_ending_has_its_own_name_and_no_traceback(
    study, analyst, monkeypatch, error, state, told
):
    page = words(analyst.get(attempt(study, monkeypatch, error)))
    assert (f"{state} By hand" in page, told in page) == (True, True)
    assert (".py" in page, MARKER in page) == (False, False)
    assert f"by hand    {state.lower()}" in command("runs", study).out


def test_a_fault_in_a_page_quotes_no_record(analyst, run, monkeypatch, capsys):
    monkeypatch.setattr(results, "files_of", lambda _: {}[PERSON])
    page = analyst.get(run.url)
    assert (page.status_code, "Unexpected KeyError" in page.text) == (500, True)
    assert MARKER not in page.text + capsys.readouterr().err


def test_moved_data_can_be_accepted_until_there_is_another_run(study, analyst, monkeypatch):
    address = attempt(study, monkeypatch, DataMovedError("<Events> fell.\nUse `reassess check`."))
    assert "stopped, because the data has changed" in words(analyst.get("/"))
    page = analyst.get(address)
    assert "<p>&lt;Events&gt; fell.</p>" in page.text
    assert '<p>Use <a href="/studies/north/check">“Check the records”</a>.</p>' in page.text
    analyst.submit(page, "/accept")
    analyst.submit(analyst.get(address), "/accept")  # as from a second tab
    assert [(r.whole, r.by) for r in analyst.queue.requests.values()] == [(True, "Ana")]
    attempt(study, monkeypatch, DataMovedError("People fell too."))
    assert "/accept" not in analyst.get(address).text
    assert analyst.submit(page, "/accept").status_code == 422


def test_accepting_takes_only_what_was_shown_and_only_once(study, analyst):
    def accepted(page):
        analyst.submit(page, "/accept")
        return analyst.get(analyst.queue.work())

    earlier = pointed_at(study)
    edit(study, "events", lambda events: events.replace({"general": "GEN"}))
    shown = analyst.get(attempt(study, hold=True))
    edit(study, "people", lambda people: people.assign(static=people["static"] + "0"))
    again = accepted(shown)
    assert ("static" in words(shown), "“static”" in words(again)) == (False, True)
    assert ("Stopped" in words(again), pointed_at(study)) == (True, earlier)
    edit(study, "events", lambda events: events.replace({"GEN": "general"}))
    page = accepted(accepted(again))  # the first press finds that the events were mended
    assert re.search("Complete Started by Ana.*Warning.*“static”", words(page))
    later = pointed_at(study)
    replayed = execute([*analyst.queue.requests.values()][-1], Steps())
    assert (replayed.document, pointed_at(study)) == (None, later)


def test_findings_are_charted_over_whole_runs_from_the_shareable_tables(study, analyst):
    attempt(study, only=["models"], subset={"region": ["North"]})
    for table in ("people", "assessments", "events", "custody"):
        edit(study, table, lambda t: t[t["person_id"] < f"{MARKER}-S0000200"])
    attempt(study)

    def charted():
        alts = re.findall(r'<img [^>]*alt="([^"]*)"', analyst.get("/").text)
        return [re.findall(r"\d: (?:about )?([\d.]+|not shown)", alt) for alt in alts]

    first, _, last = folders(study)
    shared = [pd.read_csv(run / "tables/analysed.csv").iloc[0] for run in (first, last)]
    assert charted()[:2] == [
        [f"{row[key]:.0f}" for row in shared] for key in ("people", "reoffended")
    ]
    assert ([len(chart) for chart in charted()], views()) == ([2] * 4, [])
    shutil.rmtree(last / "tables")  # as in a run that was too like the one before to be shared
    trends._findings.cache_clear()
    assert [chart[-1] for chart in charted()] == ["not shown"] * 4
    shutil.rmtree(first)
    assert charted() == []


def test_studies_with_one_title_are_told_apart(study, tmp_path):
    study.write_text('title = "Adults"\n' + study.read_text())
    twin = shutil.copytree(study.parent, tmp_path / "south") / "study.toml"
    analyst = Analyst(north=study, south=twin)
    analyst.sign_in()
    for name in ("north", "south"):
        run = analyst.follow(analyst.get(f"/studies/{name}"), "Open the results")
        for page in (analyst.get("/"), run, analyst.follow(run, "Open the shareable")):
            assert f"Adults ({name})" in words(page)


def test_an_approval_decides_what_every_address_shows_until_it_is_undone(study, analyst, run):
    person = analyst.submit(analyst.follow(run, "Caseloads and people"), "/people", person=PERSON)
    assert "/start/score" not in analyst.get("/").text
    assert "Queued" in words(analyst.submit(run, "/approve"))
    analyst.submit(run, "/approve")
    (approval,) = approvals.listed(study)
    assert (approval.by, approval.run) == ("Ana", pointed_at(study).name)
    assert [request.kind for request in analyst.queue.requests.values()] == [RunKind.SCORE]
    assert "/approve" not in analyst.get(run.url).text
    waiting = analyst.get(person.url)
    assert "/start/score" in analyst.follow(waiting, "“Score the caseload”").text

    before = analyst.get("/studies/north")
    assert re.search(f"{approval.name}.*Ana.*Undone by Ana", words(analyst.submit(before, "/undo")))
    assert analyst.submit(before, "/undo").status_code == 422
    assert "not approved" in words(analyst.get(person.url))


def test_a_validations_recalibrated_model_is_approved_from_its_page(study, analyst):
    model = json.loads((pointed_at(study) / "restricted/model.json").read_text())
    model["last_day"] -= 1500  # so that the last years are new to it
    model["outcomes"]["any"]["coef"][0] += 0.5
    study.with_name("model.json").write_text(json.dumps(model))
    study.write_text(study.read_text() + "model = 'model.json'\n")
    analyst.submit(analyst.get("/"), "/validate")
    validation = analyst.get(analyst.queue.work())
    card = analyst.follow(validation, "Open the model card")
    assert (card.status_code, "/recalibrated/" in card.url.path) == (200, True)
    analyst.submit(validation, "/approve")
    listed = analyst.follow(analyst.get(analyst.queue.work()), "Caseloads and people")
    (approval,) = approvals.listed(study)
    assert f"Model {approval.name} was approved by Ana" in words(listed)
    made = standing(study, RunKind.VALIDATE) / "restricted/recalibrated/model.json"
    used = standing(study, RunKind.SCORE) / "restricted/model.json"
    assert read_model(used) == read_model(made) != read_model(study.with_name("model.json"))


def test_an_unchanged_run_links_to_the_one_that_stands(study, analyst, run):
    page = analyst.get(attempt(study, scheduled=True))
    assert "Unchanged Scheduled" in words(page)
    assert analyst.follow(page, "the analysis of").url == run.url


def test_a_running_run_shows_its_steps_and_keeps_itself_up_to_date(study, analyst):
    entry = journal.begin(Request(study, unattended=True))
    entry.reach("read the data")
    entry.reach("estimate rater noise")
    page = analyst.follow(analyst.get("/"), "Analysis of")
    assert '<li aria-current="step">Estimate rater noise' in page.text
    assert 'http-equiv="refresh"' in page.text


def test_a_deleted_folder_is_said_to_be_gone(study, analyst):
    address = attempt(study, only=["models"])
    shutil.rmtree(Path(journal.entries(study)[-1].folder))
    assert "moved or deleted" in words(analyst.get(address))
