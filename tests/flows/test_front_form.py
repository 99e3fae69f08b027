"""What the front page's form offers, refuses and queues."""

import datetime as dt
import shutil

import pytest

from front import Analyst, words
from marked import MARKER, edit, marked_study
from reassess.simulate import simulate_export
from reassess_flows.web.offer import offer_of
from reassess_flows.web.queue import Service
from reassess_schema.run_kinds import RunKind
from support import case

START = "/studies/north/start"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = marked_study(tmp_path_factory.mktemp("form") / "north", model="model.json")
    study.write_text(study.read_text().replace("[outcomes]", '[outcomes]\nviolent = ["violent"]'))

    def described(people):
        row = people.index.to_series()
        return people.assign(
            surname=f"{MARKER} " + row.astype(str),
            officer=f"{MARKER} " + (row % 5).astype(str),
            unit=people["region"].map({"North": "<b>N</b>"}).fillna("S").mask(row < 10, MARKER),
        )

    edit(study, "people", described)
    return study


@pytest.fixture
def study(original, tmp_path):
    return shutil.copytree(original.parent, tmp_path / "north") / "study.toml"


@pytest.fixture
def analyst(study):
    analyst = Analyst(north=study)
    analyst.sign_in()
    return analyst


def test_it_offers_groups_of_people_and_nothing_that_names_one(study, analyst):
    offer = offer_of(study)
    assert set(offer) == {"static", "region", "unit"}
    assert offer["unit"] == ["<b>N</b>", "S"]  # the third has ten people
    assert offer["static"][:3] == ["-2", "-1", "0"]
    page = analyst.get(START).text
    assert MARKER not in page
    assert "<b>N" not in page
    assert str(study.parent) not in page


def test_a_raw_export_offers_its_own_columns_but_no_officer(tmp_path):
    offered = set(offer_of(simulate_export(300).save(tmp_path)))
    assert {"office", "Gender"} <= offered
    assert not [name for name in offered if "officer" in name.lower() or "date" in name.lower()]


def test_left_alone_it_runs_the_whole_study_and_stops_on_moved_data(analyst):
    assert "Queued" in words(analyst.submit(analyst.get(START), "/run"))
    (request,) = analyst.queue.requests.values()
    assert (request.whole, request.hold, request.choices()) == (True, True, {})


def test_choices_reach_the_request_and_nothing_else_does(study, analyst):
    sent = {"outcomes": "violent", "as_of": " 2023-06-30 ", "rules": "latest", "only": "models"}
    stray = {"study": "other.toml", "out": "elsewhere", "model": "other.json", "hold": ""}
    page = analyst.submit(analyst.get(START), "/run", **sent, **stray, **{"subset:unit": "S"})
    (request,) = analyst.queue.requests.values()
    assert (request.path, request.out, request.model, request.hold) == (study, None, None, True)
    assert request.choices() == {
        "outcomes": ["violent"],
        "rules": ["latest"],
        "only": ["models"],
        "subset": {"unit": ["S"]},
        "as_of": "2023-06-30",
    }
    assert "as of: 2023-06-30; unit: S" in words(page)


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        ({"as_of": "31/12/2023"}, "year, month and day"),
        ({"as_of": "2023-W01-1"}, "year, month and day"),
        ({"as_of": "2023-02-30"}, "no such day"),
        ({"as_of": str(dt.date.today() + dt.timedelta(2))}, "in the future"),
        ({"as_of": "2025-01-01"}, "records end on 2024-12-31"),
        ({"as_of": "1923-12-31"}, "too few people, or nobody"),
        ({"outcomes": []}, "Tick at least one"),
        ({"only": []}, "Tick at least one"),
        ({"rules": []}, "Tick at least one"),
        ({"outcomes": "theft"}, "not among the choices"),
        ({"subset:region": "Atlantis"}, "not among the choices"),
        ({"subset:unit": MARKER}, "not among the choices"),
        ({"subset:person_id": f"{MARKER}-S0000001"}, "not among the choices"),
        ({"subset:region": "North", "subset:unit": "S"}, "too few people, or nobody"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_queued(analyst, sent, told):
    page = analyst.submit(analyst.get(START), "/run", **sent)
    assert (page.status_code, words(page).count(told)) == (422, 1)
    assert MARKER not in page.text
    assert analyst.queue.requests == {}


def test_choices_that_leave_nobody_only_together_are_refused(study, analyst):
    def opened_late(people):
        return people.assign(office=(people["start"] > "2022").map({True: "New", False: "Old"}))

    edit(study, "people", opened_late)
    form, new = analyst.get(START), {"subset:office": "New"}
    assert "or nobody" in words(analyst.submit(form, "/run", as_of="2021-12-31", **new))
    own = '[analysis]\nsubset = { office = ["New"] }'
    study.write_text(study.read_text().replace("[analysis]", own))
    assert "or nobody" in words(analyst.submit(form, "/run", as_of="2021-12-31"))
    assert analyst.queue.requests == {}
    assert "Queued" in words(analyst.submit(form, "/run", as_of="2024-06-30"))


def test_a_column_that_has_gone_since_the_form_opened_is_not_dropped_quietly(study, analyst):
    form = analyst.get(START)
    edit(study, "people", lambda people: people.drop(columns="region"))
    assert analyst.submit(form, "/run", **{"subset:region": "North"}).status_code == 422
    assert analyst.queue.requests == {}


def test_a_run_cannot_reach_outside_the_studys_own_subset(study):
    own = '[analysis]\nsubset = { region = ["north"] }'
    study.write_text(study.read_text().replace("[analysis]", own))
    assert offer_of(study)["region"] == ["North"]


def test_a_study_in_day_numbers_takes_a_day_number():
    analyst = Analyst(north=case("pbc") / "study.toml")
    analyst.sign_in()
    form = analyst.get(START)
    assert "counts in days" in words(analyst.submit(form, "/run", as_of="2023-12-31"))
    analyst.submit(form, "/run", as_of="730")
    assert [r.choices() for r in analyst.queue.requests.values()] == [{"as_of_day": 730}]


def test_one_form_sent_twice_is_one_run_unless_its_choices_differ(analyst):
    form = analyst.get(START)
    assert analyst.submit(form, "/run").url == analyst.submit(form, "/run").url
    analyst.submit(form, "/run", as_of="2023-06-30")
    analyst.submit(analyst.get(START), "/run")
    assert len(analyst.queue.requests) == 3


def test_what_could_not_run_is_not_queued(study, analyst):
    form = analyst.get(START)
    assert "model.json" in words(analyst.submit(form, "/score"))
    analyst.queue.served[RunKind.RUN] = Service(paused=True)
    assert "is paused" in words(analyst.submit(form, "/run"))
    analyst.queue.served[RunKind.RUN] = Service()
    study.with_name("events.csv").unlink()
    assert "events.csv" in words(analyst.submit(form, "/run"))
    assert "events.csv" in words(analyst.get(START))
    study.write_text("[data")
    assert "not valid TOML" in words(analyst.get(START))
    assert analyst.queue.requests == {}


def test_a_form_needs_its_token_and_our_own_page(analyst):
    form = analyst.get(START)
    assert analyst.submit(form, "/run", token="").status_code == 403
    for headers in ({"Sec-Fetch-Site": "same-site"}, {"Origin": "http://127.0.0.1:4201"}):
        assert analyst.submit(form, "/run", headers).status_code == 403
    assert analyst.queue.requests == {}
    assert analyst.submit(form, "/run", {"Origin": "http://127.0.0.1:4200"}).status_code == 200
