"""Caseloads' pages: who is on them, their folders, and the commands that write them."""

import os
import re
import shutil
import stat
import subprocess
from urllib.parse import unquote

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_files import AWKWARD, run_of, stored, words, written_pages
from reassess.simulate import simulate
from reassess_reports.pages import Caseload, Group, Pages
from reassess_reports.pages.folder import folder_names, write_caseloads
from support import command, tiny

pytestmark = pytest.mark.xdist_group("pages")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return written_pages(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def site(pages):
    return write_caseloads(pages, [])[0].parent


def links(path):
    return [
        path.parent / unquote(href) for href in re.findall('<a href="([^#].*?)"', path.read_text())
    ]


def test_everyone_supervised_is_on_one_officers_page_and_one_offices(pages):
    supervised = sorted(stored(pages, "caseload")["person_id"].str.removeprefix("'"))
    for group in (Group.OFFICER, Group.OFFICE):
        own = (caseload for caseload in pages.caseloads() if caseload.group is group)
        assert sorted(who for caseload in own for who in caseload.people) == supervised
    assert pages.caseload(Group.OFFICER, "(not recorded)").people == ("faulty",)


def test_a_caseload_says_who_needs_attention(pages):
    ames = pages.caseload(Group.OFFICER, " AMES")
    assert (ames.people, ames.overdue) == (("held", "once", "worse"), 1)
    text = words(pages.caseload_html(ames, str))
    first = text.partition("See first 2")[2].partition("Could step down")[0]
    assert re.findall(r"\b(held|once|worse)\b", first) == ["once", "worse"]
    assert "20 Dec 2024. Curfew 8 Jun 2023. Last assessed 572 days ago: overdue on stable" in first
    assert "1 Dec 2024. Clear deterioration on stable" in first
    assert "stable: clear deterioration (first 3; 24 on 1 Dec 2024)" in text
    assert "stable: assessed once (9 on 8 Jun 2023)" in text
    assert re.search("In custody 1 .* held .* offence: 10 Nov 2024, violent", text)


def test_a_caseload_runs_from_the_highest_risk_down(pages):
    html = pages.caseload_html(pages.caseload(Group.OFFICE, "North"), str)
    table = html.partition('id="by-risk')[2].partition("</table>")[0]
    risks = stored(pages, "caseload").query("office == 'North'").set_index("person_id")["risk"]
    shown = risks[re.findall('href="([^#].*?)"', table)]
    assert shown.tolist() == sorted(risks.dropna(), reverse=True)


def test_each_folder_holds_its_own_people_and_no_others(pages, site):
    everyone = {who for caseload in pages.caseloads() for who in caseload.people}
    for caseload, page in zip(pages.caseloads(), links(site / "index.html")[1:], strict=True):
        files = {path for path in page.parent.rglob("*") if path.is_file()}
        assert {*links(page)} == files - {page} | {page.parent / "../index.html"}
        headings = (re.search(r"Person (\S+)", words(path.read_text())) for path in files - {page})
        assert sorted(found[1] for found in headings) == sorted(caseload.people)
        seen = {word for path in files for word in re.findall(r"S\d{7}", path.read_text())}
        assert seen == {who for who in caseload.people if who.startswith("S")}
    public = (site / "index.html").read_text() + " ".join(map(str, site.rglob("*")))
    assert not [who for who in everyone if who.startswith("S") and who in public]
    assert (site / "Officer Ames/caseload.html").is_file()
    assert not [path for path in (site, *site.rglob("*")) if path.stat().st_mode & 0o77]


def test_anyone_is_found_by_id(pages, site):
    finder = links(site / "index.html")[0]
    found = [re.search(r"Person (\S+)", words(path.read_text()))[1] for path in links(finder)[1:]]
    assert found == sorted({who for caseload in pages.caseloads() for who in caseload.people})
    assert finder.parent != site


@given(
    st.lists(
        st.text('aAßsS ./\\:*?"<>|\0é', min_size=1, max_size=4)
        | st.sampled_from(["CON", "nul.txt", "..", "Officer a", "x" * 300, "x" * 301]),
        unique=True,
    )
)
def test_folder_names_suit_windows_and_never_collide(officers):
    names = folder_names([Caseload(Group.OFFICER, name, (), 0) for name in officers]).values()
    assert len({name.upper() for name in names}) == len(officers)
    for name in names:
        assert not re.search(r'[<>:"/\\|?*\x00-\x1f]|[. ]$', name)
        assert len(name) < 60 and name.upper().partition(".")[0].rstrip() not in ("CON", "NUL")


def test_a_folder_is_the_same_officers_whoever_else_is_on_the_staff():
    one, other = (Caseload(Group.OFFICER, name, (), 0) for name in ("A/B", "A-B"))
    assert folder_names([one]) | folder_names([other]) == folder_names([one, other])


def test_writing_again_removes_whoever_has_moved_and_nothing_else(pages, tmp_path):
    out = tmp_path / "drive"
    write_caseloads(pages, [pages.caseload(Group.OFFICER, n) for n in ("Ames", "Officer 1")], out)
    (out / "Officer Ames/notes.txt").write_text("mine")
    (out / "Officer 1").chmod(0o770)
    shutil.copytree(pages.run.folder, later := tmp_path / "later")
    episodes = pd.read_parquet(path := later / "restricted/episodes.parquet")
    moves = {"Ames": "Officer 2", "Officer 1": "Officer 3", "Officer 3": "Officer 1"}
    episodes["officer"] = episodes["officer"].astype(str).replace(moves)
    episodes.to_parquet(path)
    write_caseloads(moved := Pages.open(later), [], out)
    assert [path.name for path in (out / "Officer Ames").iterdir()] == ["notes.txt"]
    held = " ".join(path.read_text() for path in (out / "Officer 1").rglob("*.html"))
    assert {*re.findall(r"S\d{7}", held)} == {*moved.caseload(Group.OFFICER, "Officer 1").people}
    assert stat.S_IMODE((out / "Officer 1").stat().st_mode) == 0o770


@pytest.mark.parametrize(("parent", "page"), [(0o755, 0o600), (0o2770, 0o640)])
def test_only_a_groups_folder_opens_pages_to_the_group(pages, tmp_path, parent, page):
    tmp_path.chmod(parent)
    before = os.umask(0o022)
    try:
        (path,) = write_caseloads(pages, [pages.caseload(Group.OFFICER, "Ames")], tmp_path / "new")
    finally:
        os.umask(before)
    assert stat.S_IMODE(path.stat().st_mode) == page


def test_the_commands(pages, tmp_path):
    study = simulate(20).save(tmp_path / "agency")
    caseload = ("caseload", study, "--run", pages.run.folder)
    done = command(*caseload, "--officer", "ames", "--office", "South", "--out", tmp_path / "out")
    assert done.code == 0, done.err
    written = sorted(path.parent.name for path in (tmp_path / "out").glob("*/caseload.html"))
    assert written == ["Office South", "Officer Ames"]
    for arguments, cause in (
        (("--officer", "Nobody"), "No officer of that name"),
        (("--out", study.parent), "new or empty folder"),
        (("--out", study), "new or empty folder"),
        (("--out", study / "below"), "cannot be written"),
        (("--out", pages.run.folder / "tables" / "pages"), "under restricted"),
    ):
        done = command(*caseload, *arguments)
        assert (done.code, cause in done.err) == (2, True), done.err
    assert "no complete run" in command("caseload", study).err
    done = command("person", study, "worse", "--run", pages.run.folder)
    (page,) = pages.run.folder.glob("restricted/person-*.html")
    assert str(page) in done.out and "worse" not in page.name
    assert "Person worse" in words(page.read_text())


def test_with_no_officers_or_risks_one_page_holds_everyone(tmp_path):
    people = [(1, 0, None), (2, 50, None), (3, 20, 90)]
    study, frames = tiny(people, [(1, 0, 9), (2, 60, 4)], [(2, 480, "general")])
    study["data"]["extract_date"] = 500
    pages = run_of(tmp_path / "run", study, frames, only="change")
    _, page = links(write_caseloads(pages, [])[0])
    text = words(page.read_text())
    assert "2 people under supervision" in text and "day 480. Charge or offence: general" in text
    assert "step down" not in text
    assert "this run left out the accuracy part" in text


def test_a_supervisor_finds_a_person_on_a_phone_and_every_sheet_is_marked(site, browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((site / "index.html").as_uri())
    for name in (f"Officer {AWKWARD}", "All caseloads", "Officer Ames", "worse"):
        page.get_by_role("link", name=name, exact=True).first.click()
        page.wait_for_load_state()
        boxes = "[...document.querySelectorAll('main *')].map(e => e.getBoundingClientRect())"
        assert page.evaluate(f"{boxes}.every(box => box.left >= 0 && box.right <= 390)")
    (chart,) = page.locator("svg:visible").all()
    assert "24" in chart.locator("text").all_text_contents()
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    for address in (page.url, (site / "Office North/caseload.html").as_uri()):
        page.goto(address)
        pdf = page.pdf(format="Letter")
        read = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
        *sheets, _ = read.stdout.decode().split("\f")
        assert len(sheets) > 1 and all("RESTRICTED" in sheet for sheet in sheets)
