"""An analyst, in Chromium, at one real `reassess serve`."""

import base64
import json
import re
import signal
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest
from playwright.sync_api import expect

import reassess
from marked import MARKER, edit, marked_study, pointed_at, with_marker
from processes import DEADLINE, REASSESS, Api, Program, address, until
from reassess_reports.wording import in_100

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("front")]

PATIENCE = DEADLINE * 1000
FELL = "The table people has lost"
LAST_YEAR = "[analysis]\nas_of = 2023-12-31"
"""The study begins as it stood a year before its records end."""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("front")
    far_off = min((datetime.now(UTC) + timedelta(14)).day, 28)
    monthly = {"cron": "0 6 1 1 *", "score_cron": f"0 6 {far_off} * *", "timezone": "UTC"}
    north = marked_study(root / "north", **monthly)
    north.write_text(north.read_text().replace("[analysis]", LAST_YEAR))
    edit(north, "people", lambda people: people.assign(officer=f"{MARKER} " + people["region"]))
    slow = marked_study(root / "slow", settle_seconds=10**6, retries=100)
    with Program([*REASSESS, "serve", north, slow, "--port", 0], root / "home") as serve:
        api = Api(address(serve), root / "home")
        yield SimpleNamespace(home=root / "home", serve=serve, api=api, north=north)
        assert serve.stop(signal.SIGTERM) == 0, serve.output


def opened(browser, site):
    page = browser.new_context(base_url=site.api.root).new_page()
    page.set_default_timeout(PATIENCE)
    return page


def sign_in(page, credential):
    page.get_by_label("Your name").fill("Ana")
    page.get_by_label("Credential").fill(credential)
    press(page, "Sign in")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def ending(page):
    """The run's last state, which its page comes to by itself."""
    badge = page.locator(".about .badge:not(.queued):not(.running)")
    badge.wait_for()
    page.wait_for_load_state()
    return badge.inner_text()


def queued(site, name):
    return [run for run in site.api.runs(name) if not run["auto_scheduled"]]


@pytest.fixture(scope="module")
def page(browser, site):
    page, asked = opened(browser, site), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/")
    sign_in(page, site.api.credential)
    yield page
    assert [url for url in asked if not url.startswith(site.api.root) or MARKER in url] == []


@pytest.fixture(scope="module")
def whole(site, page):
    before = len(queued(site, "north"))
    page.goto("/")
    follow(page, "north")
    follow(page, "Start a run")
    # Both of a double click's requests, whichever of them this browser would have sent.
    form = page.locator("form[action$='/run']")
    sent = form.evaluate("form => new URLSearchParams(new FormData(form)).toString()")
    assert page.request.post(form.get_attribute("action"), data=sent).ok
    with page.expect_navigation():
        page.get_by_role("button", name="Start the analysis").dblclick()
    assert ending(page) == "Complete"
    started = len(queued(site, "north")) - before
    return SimpleNamespace(url=page.url, folder=pointed_at(site.north), started=started)


def test_signing_out_closes_every_page_and_prefects_too(browser, site, whole):
    page, report = opened(browser, site), f"{whole.url}/files/restricted/model-card.html"
    assert page.goto(report).status == 401
    # An earlier release left the credential in the browser's storage.
    encoded = base64.b64encode(site.api.credential.encode()).decode()
    page.evaluate("left => localStorage.setItem('prefect-password', left)", encoded)
    sign_in(page, "reassess:guess")
    expect(page.get_by_role("alert")).to_contain_text("not the credential")
    sign_in(page, site.api.credential)
    assert (page.url, "Limits" in page.content()) == (report, True)
    follow(page, re.compile(r"\d\d:\d\d UTC"))  # the way back from a report
    assert page.url == whole.url

    prefect = page.context.new_page()
    prefect.goto(page.get_by_role("link", name="This run in Prefect").get_attribute("href"))
    prefect.get_by_text(re.compile(r"north \d{4}-")).first.wait_for(timeout=PATIENCE)
    kept = json.dumps(page.context.storage_state()) + page.request.get("/api/admin/settings").text()
    assert (site.api.credential in kept, encoded in kept) == (False, False)
    asking = "fetch('/api/admin/version').then(answer => answer.status)"
    assert prefect.evaluate(asking) == 200
    flow_run = prefect.url

    press(page, "Sign out Ana")
    assert prefect.evaluate(asking) == 401
    page.go_back()
    expect(page.get_by_role("heading")).to_have_text("Sign in")
    for url in ("/", whole.url, report, f"{whole.url}/caseloads", flow_run):
        assert page.goto(url).status == 401
    page.context.close()


def test_a_double_click_starts_one_run_named_for_its_study_and_time(site, page, whole):
    assert whole.started == 1
    run = site.api.get(f"flow_runs/{whole.url.rpartition('/')[2]}")
    assert re.fullmatch(r"north \d{4}-\d\d-\d\d \d\d:\d\d UTC", run["name"])
    page.goto("/")
    north = page.get_by_role("region", name="north")
    expect(north).to_contain_text(re.compile(r"Next analysis\s*\d{4}-01-01 06:00 UTC"))
    assert whole.url.endswith(north.locator("dd a").first.get_attribute("href"))


def standing_scoring(site):
    scorings = site.north.with_name("scorings")
    return scorings / (scorings / "latest.txt").read_text().strip()


def fall_due(site, deployment):
    """Stands in for the clock: the next run that the schedule has made is due now."""
    runs = until(
        lambda: [r for r in site.api.runs(deployment) if r["auto_scheduled"]], "a schedule"
    )
    run = min(runs, key=lambda run: run["expected_start_time"])
    due = {"type": "SCHEDULED", "state_details": {"scheduled_time": datetime.now(UTC).isoformat()}}
    site.api.post(f"flow_runs/{run['id']}/set_state", state=due, force=True)
    return run["id"]


@pytest.fixture(scope="module")
def approved(site, page, whole):
    """The address of an officer's page from before the approval, and the model's name."""
    page.goto(whole.url)
    follow(page, "Caseloads and people")
    follow(page, f"Officer {MARKER} North")
    expect(page.locator("main")).to_contain_text("not approved")
    bookmark = page.url
    page.goto(whole.url)
    follow(page, "Open the model card")
    page.go_back()
    press(page, "Approve this model")
    assert ending(page) == "Complete", page.inner_text("main")
    page.goto("/studies/north")
    name = re.search(r"Model (\w+) was approved by Ana", page.inner_text("main"))[1]
    return SimpleNamespace(bookmark=bookmark, name=name)


def test_from_a_run_through_approval_to_an_officers_page(site, page, whole, approved):
    site.north.write_text(site.north.read_text().replace(LAST_YEAR, "[analysis]"))  # a year passes
    page.goto(f"/studies/north/runs/{fall_due(site, 'north-score')}")
    assert ending(page) == "Complete", page.inner_text("main")
    expect(page.locator(".about")).to_contain_text("Scheduled")

    page.goto("/studies/north")
    press(page, "Validate the model")
    assert ending(page) == "Complete", page.inner_text("main")
    expect(page.locator(".about")).to_contain_text("Started by Ana")
    follow(page, "Open the shareable report")
    expect(page.locator("main")).to_contain_text("expected", ignore_case=True)

    # The run's own model, applied apart from the server, says what the pages must show.
    model = whole.folder / "restricted" / "model.json"
    now = reassess.score(site.north, model).caseload.set_index("person_id")["risk"].dropna()
    then = pd.read_csv(whole.folder / "restricted/caseload.csv", index_col="person_id")["risk"]
    north = pd.read_csv(site.north.with_name("people.csv")).query("region == 'North'")["person_id"]
    person = (now - then).abs().reindex(north).idxmax()
    assert in_100(now[person]) != in_100(then[person])

    follow(page, "north")
    follow(page, "Caseloads and people")
    follow(page, f"Officer {MARKER} North")
    for officers in (page.url, approved.bookmark):
        page.goto(officers)
        expect(page.locator("main")).to_contain_text(
            re.compile(f"{approved.name}.*approved by Ana")
        )
        row = page.get_by_role("row").filter(has_text=person).last
        expect(row).to_contain_text(f"{now[person] * 100:.0f} in 100")
    follow(page, person)
    expect(page.locator("main")).to_contain_text(in_100(now[person]), ignore_case=True)
    seen = json.loads((site.home / "views.jsonl").read_text().splitlines()[-1])
    assert (seen["who"], seen["run"]) == ("Ana", str(standing_scoring(site)))
    assert site.api.root + seen["address"] == page.url
    assert with_marker([*site.home.rglob("*"), site.serve.log]) == []


def test_moved_data_stops_a_run_until_it_is_accepted(site, page, approved):
    earlier = standing_scoring(site)
    for table in ("people", "assessments", "events", "custody"):
        edit(site.north, table, lambda rows: rows[rows["person_id"].str[-1] < "6"])
    page.goto("/studies/north")
    press(page, "Score the caseload")
    assert ending(page) == "Stopped", page.inner_text("main")
    assert page.inner_text("main").count(FELL) == 1
    # The remedy must not lead to the button that has just stopped.
    assert page.get_by_role("alert").get_by_role("link").all_inner_texts() == [
        "“Check the records”"
    ]
    assert standing_scoring(site) == earlier
    press(page, "Accept this change and run")
    assert ending(page) == "Complete", page.inner_text("main")
    expect(page.get_by_role("list", name="Warnings")).to_contain_text(FELL)
    assert standing_scoring(site) != earlier
    assert "Traceback" not in site.serve.output


def test_a_cancelled_run_is_called_cancelled_here_and_in_prefect(site, page):
    def begin():
        page.goto("/studies/slow/start")
        page.get_by_label("As of").fill("2023-06-30")
        press(page, "Start the analysis")
        return page.url

    running = begin()
    page.get_by_text("Wait for a source").wait_for()
    for url in (begin(), running):  # the second waits in the queue, for the first holds the place
        page.goto(url)
        press(page, "Cancel the run")
        assert ending(page) == "Cancelled"
    until(lambda: {run["state_name"] for run in site.api.runs("slow")} == {"Cancelled"}, "Prefect")
    assert {run["parameters"]["as_of"] for run in site.api.runs("slow")} == {"2023-06-30"}
    page.goto("/studies/slow")
    until(lambda: page.reload() and page.locator(".cancelled").count() == 2, "both to be listed")
