"""The pages of people who are at large or supervised elsewhere; exits, and official levels."""

import pandas as pd
import pytest

from case_files import run_of, stored, words
from reassess.simulate import simulate
from reassess_reports.pages import Group
from support import one_outcome

pytestmark = pytest.mark.xdist_group("away")
PEOPLE = ["gone", "abroad", "back", "lapsed", "home"]


def table(*rows, columns=("start", "end")):
    frame = pd.DataFrame(rows, columns=["person_id", *columns])
    return frame.assign(
        **{c: pd.to_datetime(frame[c]) for c in {"start", "end", "date"} & {*frame}}
    )


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    agency = simulate(300)
    study = one_outcome(agency, bootstrap=0, folds=2, groups=[], rules=["latest"])
    orders = table(
        *((who, "2022-01-03", "2023-09-01" if who == "lapsed" else None) for who in PEOPLE)
    )
    added = {
        "people": orders.assign(officer="Ames", office="South", static=3),
        "assessments": table(
            ("gone", "2022-01-10", 9, "Max", "Min"),
            ("abroad", "2022-01-10", 9, None, None),
            ("back", "2022-01-10", 9, "Min", "Max"),
            ("back", "2022-02-10", 9, "Med", None),
            ("lapsed", "2022-01-10", 9, "Med", "Med"),
            ("home", "2022-01-10", 9, "Min", "Med"),
            columns=("date", "total", "calculated_level", "final_level"),
        ),
        "events": table(
            ("back", "2022-05-02", "general", "<b>Dismissed"),
            columns=("date", "type", "disposition"),
        ),
    }
    frames = agency.frames | {n: pd.concat([agency.frames[n], own]) for n, own in added.items()}
    frames["periods"] = {
        "absconded": table(
            ("gone", "2023-02-01", None),
            ("back", "2022-03-01", "2022-06-01"),
            ("lapsed", "2023-02-01", None),
        ),
        "out_of_state": table(("abroad", "2023-08-02", None)),
        "course": table(
            ("home", "2022-02-01", "2022-08-01", "Completed"), columns=("start", "end", "exit")
        ),
    }
    kinds = {"absconded": "absconded", "out_of_state": "unobserved", "course": "programme"}
    study["data"]["periods"] = {name: {"kind": kind} for name, kind in kinds.items()}
    study["official"] = {"levels": ["Min", "Med", "Max"]}
    return run_of(tmp_path_factory.mktemp("away") / "run", study, frames)


@pytest.mark.parametrize(
    ("who", "said"),
    [
        ("gone", ["At large since 1 Feb 2023.", "Offences at large often go unrecorded"]),
        ("abroad", ["Supervised elsewhere since 2 Aug 2023.", "stated: supervised elsewhere."]),
        ("lapsed", ["Supervision ended on 1 Sep 2023, at large."]),
        ("back", ["in this episode: general (<b>Dismissed).", "2 May 2022, general (<b>Dism"]),
        ("home", ["Under supervision.", "1 Feb 2022 to 1 Aug 2022 (Completed)"]),
    ],
)
def test_a_page_says_where_the_person_is(pages, who, said):
    html = pages.person_html(who)
    text = words(html)
    assert [phrase for phrase in said if phrase not in text] == []
    assert ("does not count as offence-free" in text) == (who != "home")
    assert ("Overdue" in text) == (who in ("back", "home"))
    assert "<b>Dismissed" not in html
    assert ("Out of state" in text) == (who == "abroad") and "of_state" not in html


@pytest.mark.parametrize(
    ("who", "said", "row"),
    [
        (
            "home",
            "level Med. Set on 10 Jan 2022, by an override up from Min.",
            "Med 2022-01-10 Min",
        ),
        (
            "gone",
            "level Min. Set on 10 Jan 2022, by an override down from Max.",
            "Min 2022-01-10 Max",
        ),
        ("back", "Official level Med. Set on 10 Feb 2022.", "Med 2022-02-10"),
        ("abroad", "No official level", ""),
    ],
)
def test_the_official_level_comes_before_the_local_one(pages, who, said, row):
    assert said in words(pages.person_html(who)).partition("Local risk")[0]
    assert said in words(pages.caseload_html(pages.caseload(Group.OFFICER, "Ames"), str))
    line = stored(pages, "caseload").set_index("person_id").loc[who]
    cells = line[["official_level", "official_level_date", "overridden_from"]].dropna()
    assert " ".join(str(cell)[:10] for cell in cells) == row


def test_those_away_are_listed_apart_and_are_not_overdue(pages):
    text = words(pages.caseload_html(pages.caseload(Group.OFFICER, "Ames"), str))
    first, _, apart = text.partition("At large 1")
    assert "See first 2" in first and "gone" not in first and "abroad" not in first
    assert "At large since 1 Feb 2023" in apart and "Supervised elsewhere 1" in apart
    assert (first.count("overdue on"), apart.count("overdue on")) == (2, 0)
    risk = stored(pages, "caseload").set_index("person_id")["risk"]
    assert risk[["gone", "abroad", "home"]].isna().tolist() == [False, True, False]
