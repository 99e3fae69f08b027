"""An analyst, in Chromium, at one real `reassess serve`."""

import json
import re
import shutil
import signal
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from marked import MARKER, edit, folders, marked_study, pointed_at, with_marker
from processes import DEADLINE, REASSESS, Api, Program, address, until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("front")]

PATIENCE = DEADLINE * 1000
DOWNLOADS = {"The report for Word": "report.docx", "models.csv": "tables/models.csv"}
NEW_YEAR = {"cron": "0 6 1 1 *", "timezone": "UTC"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("front")
    studies = {
        "north": marked_study(root / "north", model="model.json", **NEW_YEAR),
        "moved": marked_study(root / "moved"),
        "slow": marked_study(root / "slow", settle_seconds=10**6, retries=100),
    }
    edit(
        studies["north"],
        "people",
        lambda t: t.assign(officer=f"{MARKER} " + t["region"], unit="Unit " + t["region"]),
    )
    with Program([*REASSESS, "serve", *studies.values(), "--port", 0], root / "home") as serve:
        api = Api(address(serve), root / "home")
        yield SimpleNamespace(home=root / "home", serve=serve, api=api, **studies)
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


def tick(page, legend, label, on=True):
    for closed in page.locator("details:not([open]) > summary").element_handles():
        closed.click()
    boxes = page.get_by_role("group", name=legend, exact=True).get_by_label(label)
    for box in boxes.all():
        box.set_checked(on)


def ending(page):
    """The run's last state, which its page comes to by itself."""
    badge = page.locator(".about .badge:not(.queued):not(.running)")
    badge.wait_for()
    page.wait_for_load_state()
    return badge.inner_text()


def downloaded(page, name, within):
    with page.expect_download() as download:
        page.get_by_role("region", name=within).get_by_role("link", name=name, exact=True).click()
    return download.value.path()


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


def test_signing_in_and_being_refused_when_signed_out(browser, site, whole):
    page, report = opened(browser, site), f"{whole.url}/files/restricted/model-card.html"
    assert page.goto(report).status == 401
    sign_in(page, "reassess:guess")
    expect(page.get_by_role("alert")).to_contain_text("not the credential")
    sign_in(page, site.api.credential)
    assert (page.url, "Limits" in page.content()) == (report, True)
    page.goto("/")
    press(page, "Sign out Ana")
    page.go_back()
    expect(page.get_by_role("heading")).to_have_text("Sign in")
    for url in ("/", whole.url, report, f"{whole.url}/caseloads", "/studies/north/start"):
        assert page.goto(url).status == 401


def test_a_double_click_starts_one_run_named_for_its_study_and_time(site, page, whole):
    assert whole.started == 1
    run = site.api.get(f"flow_runs/{whole.url.rpartition('/')[2]}")
    assert re.fullmatch(r"north \d{4}-\d\d-\d\d \d\d:\d\d UTC", run["name"])
    page.goto("/")
    north = page.get_by_role("region", name="north")
    expect(north).to_contain_text(re.compile(r"Next analysis\s*\d{4}-01-01 06:00 UTC"))
    assert whole.url.endswith(north.locator("dd a").first.get_attribute("href"))


def test_each_mistake_in_the_form_is_named_and_queues_nothing(site, page):
    before = len(queued(site, "north"))

    def refused(told):
        press(page, "Start the analysis")
        expect(page.locator(".mistake")).to_contain_text([told])
        page.goto("/studies/north/start")

    page.goto("/studies/north/start")
    for day, told in {
        "31/12/2023": "year, month and day",
        "2023-02-30": "no such day",
        "2999-01-01": "in the future",
        "2025-06-30": "records end on 2024-12-31",
        "1923-12-31": "Nobody had begun",
    }.items():
        page.get_by_label("As of").fill(day)
        refused(told)
    for legend in ("Outcomes", "Parts", "Rules to compare"):
        tick(page, legend, re.compile("."), on=False)
        refused("Tick at least one")
    tick(page, "region", "North")
    tick(page, "unit", "Unit South")
    refused("Too few people")
    assert len(queued(site, "north")) == before


def test_the_results_open(site, page, whole):
    for report in ("Open the shareable report", "Open the staff report"):
        page.goto(whole.url)
        follow(page, report)
        expect(page.locator("main")).to_contain_text("should we use today?")
    page.goto(whole.url)
    for within, below in (("For sharing", ""), ("Restricted", "restricted")):
        page.get_by_role("region", name=within).get_by_text("Each table as CSV").click()
        for name, file in (
            ("The report for Word", "report.docx"),
            ("models.csv", "tables/models.csv"),
        ):
            own = whole.folder / below / file
            assert downloaded(page, name, within).read_bytes() == own.read_bytes()


def test_caseloads_and_people_open_and_leave_no_id_behind(site, page, whole):
    page.goto(whole.url)
    follow(page, "Caseloads and people")
    follow(page, f"Officer {MARKER} North")
    person = page.get_by_role("link", name=f"{MARKER}-S").first.inner_text()
    follow(page, person)
    expect(page.get_by_role("heading", level=1)).to_contain_text(person)
    page.goto(f"{whole.url}/caseloads")
    page.get_by_label("A person's id").fill(person)
    press(page, "Open their page")
    expect(page.get_by_role("heading", level=1)).to_contain_text(person)
    seen = json.loads((site.home / "views.jsonl").read_text().splitlines()[-1])
    assert (seen["who"], seen["what"], site.api.root + seen["address"]) == (
        "Ana",
        "a person",
        page.url,
    )
    assert with_marker([*site.home.rglob("*"), site.serve.log]) == []


def test_a_narrowed_run_gives_a_model_to_score_and_validate_with(site, page, whole):
    page.goto("/studies/north/start")
    page.get_by_label("As of").fill("2023-06-30")
    for region in ("North", "South"):
        tick(page, "region", region)
    for part in ("How firm", "Scales and circumstances", "Who has changed"):
        tick(page, "Parts", part, on=False)
    press(page, "Start the analysis")
    assert ending(page) == "Complete"
    settings = json.loads(downloaded(page, "The settings and versions", "For sharing").read_text())
    chosen = settings["settings"]["analysis"]
    assert (chosen["as_of"], chosen["subset"]) == ("2023-06-30", {"region": ["North", "South"]})
    assert pointed_at(site.north) != folders(site.north)[-1]
    shutil.copy(
        downloaded(page, "The risk model", "Restricted"), site.north.with_name("model.json")
    )

    for button, report, holds in (
        ("Score the caseload", "Open the staff report", "level"),
        ("Validate the model", "Open the shareable report", "expected"),
    ):
        page.goto("/studies/north/start")
        press(page, button)
        assert ending(page) == "Complete", page.inner_text("main")
        follow(page, report)
        expect(page.locator("main")).to_contain_text(holds, ignore_case=True)


def test_moved_data_stops_a_run_until_it_is_accepted(site, page, whole):
    shutil.copytree(site.north.with_name("runs"), site.moved.with_name("runs"))
    edit(site.moved, "events", lambda events: events.replace({"type": {"general": "GEN"}}))
    page.goto("/studies/moved/start")
    press(page, "Start the analysis")
    assert ending(page) == "Stopped"
    assert page.inner_text("main").count("events of the type “general”") == 1
    assert pointed_at(site.moved).name == whole.folder.name
    press(page, "Accept this change and run")
    assert ending(page) == "Complete"
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("general")
    assert pointed_at(site.moved).name != whole.folder.name
    assert "Traceback" not in site.serve.output


def test_a_cancelled_run_is_called_cancelled_here_and_in_prefect(site, page):
    def begin():
        page.goto("/studies/slow/start")
        press(page, "Start the analysis")
        return page.url

    running = begin()
    page.get_by_text("Wait for a source").wait_for()
    for url in (begin(), running):  # the second waits in the queue, for the first holds the place
        page.goto(url)
        press(page, "Cancel the run")
        assert ending(page) == "Cancelled"
    until(lambda: {run["state_name"] for run in site.api.runs("slow")} == {"Cancelled"}, "Prefect")
    page.goto("/studies/slow")
    until(lambda: page.reload() and page.locator(".cancelled").count() == 2, "both to be listed")


def test_prefects_pages_are_a_link_away(site, page, whole):
    page.goto(whole.url)
    follow(page, "This run in Prefect")
    page.locator("input[type=password]").fill(site.api.credential)
    page.keyboard.press("Enter")
    page.get_by_text(re.compile(r"north \d{4}-")).first.wait_for()
