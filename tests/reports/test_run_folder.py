"""One run with awkward text in it, in every format."""

import base64
import csv
import json
import re
import subprocess
from dataclasses import replace

import docx
import openpyxl
import pandas as pd
import pytest
from PIL import Image

from reassess import InputError
from reassess_reports.run_folder import write_run
from reassess_reports.store.reading import StoredRun
from reassess_reports.store.staging import check_free
from reporting import HOSTILE, hostile_results, shareable_text, visible_text
from support import ROOT

pytestmark = pytest.mark.xdist_group("reports")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place, results = tmp_path_factory.mktemp("reports"), hostile_results()
    Image.effect_noise((2000, 900), 80).save(place / "logo.png")
    study = results.study.model_copy(update={"logo": str(place / "logo.png")})
    write_run(replace(results, study=study), place / "run")
    return place / "run"


def pages(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


def test_nothing_about_a_person_leaves_restricted(folder):
    assert "MARKER" not in shareable_text(folder)
    assert "MARKER" in (folder / "restricted/raters.csv").read_text()
    assert {p.name for p in folder.iterdir()} == {
        "manifest.json",
        "report.docx",
        "report.html",
        "restricted",
        "tables",
        "tables.xlsx",
    }
    assert all(
        p.stat().st_mode & 0o077 == 0
        for p in [folder / "restricted", *folder.glob("restricted/**/*")]
    )


def test_no_csv_cell_is_a_formula(folder):
    cells = {
        cell
        for path in folder.rglob("*.csv")
        for row in csv.reader(path.read_text().splitlines())
        for cell in row
    }
    assert "'=1+1" in cells
    assert not [cell for cell in cells if re.match(r"[=+@]|-(?![\d.])", cell)]


def test_the_workbook_holds_every_table_as_values(folder):
    book = openpyxl.load_workbook(folder / "tables.xlsx")
    assert {*book.sheetnames[1:]} == {path.stem for path in folder.glob("tables/*.csv")}
    assert not [c for sheet in book for row in sheet.iter_rows() for c in row if c.data_type == "f"]
    assert {*HOSTILE} <= {cell for row in book["risk_groups"].values for cell in row}
    sheet, file = (
        pd.read_excel(folder / "tables.xlsx", "models"),
        pd.read_csv(folder / "tables/models.csv"),
    )
    pd.testing.assert_series_equal(sheet["hr"], file["hr"], rtol=1e-14)


def test_the_staff_report_is_exact_and_says_that_it_is_restricted(folder):
    models = hostile_results().tables["models"]
    sheet = pd.read_excel(folder / "restricted/report.xlsx", "models")
    pd.testing.assert_frame_equal(sheet[["events", "bic"]], models[["events", "bic"]], rtol=1e-14)
    word = docx.Document(folder / "restricted/report.docx")
    for text in (
        visible_text((folder / "restricted/report.html").read_text()),
        " ".join(paragraph.text for paragraph in word.paragraphs),
    ):
        assert "These figures are exact" in text
        assert f"{hostile_results().tables['analysed']['reoffended'][0]:,}" in text


def test_word_has_real_tables_and_text_alternatives(folder):
    file = docx.Document(folder / "report.docx")
    cells = {cell.text for table in file.tables for row in table.rows for cell in row.cells}
    assert {f"region: {name}" for name in HOSTILE} <= cells
    assert len(file.inline_shapes) == (folder / "report.html").read_text().count("<img") > 2
    assert all(shape._inline.docPr.get("descr") for shape in file.inline_shapes)


@pytest.mark.parametrize("name", ["tables.xlsx", "restricted/report.xlsx"])
def test_a_workbook_opens_on_an_index_of_its_sheets(folder, name):
    book = openpyxl.load_workbook(folder / name)
    lines = list(book.active.iter_rows(min_row=2))
    assert [table.value for table, _, _ in lines] == sorted(book.sheetnames[1:])
    for table, holds, rows in lines:
        assert table.hyperlink.location == f"'{table.value}'!A1"
        assert holds.value and rows.value == book[table.value].max_row - 1


@pytest.mark.parametrize("place", ["", "restricted"])
def test_word_has_a_footer_and_links_that_lead_somewhere(folder, place):
    file = docx.Document(folder / place / "report.docx")
    (footer,) = file.sections[0].footer.paragraphs
    assert ("Restricted" in footer.text) == bool(place) and " PAGE " in footer._p.xml
    links = [link for paragraph in file.paragraphs for link in paragraph.hyperlinks]
    beside = [link.address for link in links if link.address]
    assert beside and all((folder / place / name).is_file() for name in beside)
    headings = {
        p._p.xpath("w:bookmarkStart/@w:name")[0]: p.text
        for p in file.paragraphs
        if p.style.name == "Heading 1"
    }
    assert {link.fragment: link.text for link in links if link.fragment} == headings
    assert file.element.xpath("//w:instrText/text()") == [r' TOC \o "1-1" \h ']


def test_each_figure_of_the_staff_report_is_a_file(folder):
    page = (folder / "restricted/report.html").read_text()
    drawn = sorted(map(base64.b64decode, re.findall(r'svg\+xml;base64,([^"]+)', page)))
    files = list(folder.glob("restricted/figures/*.svg"))
    assert drawn and sorted(path.read_bytes() for path in files) == drawn
    for path in files:
        with Image.open(path.with_suffix(".png")) as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)


@pytest.mark.parametrize("place", ["", "restricted"])
def test_every_printed_page_has_its_number_and_audience(folder, browser, place, tmp_path):
    page = browser.new_page()
    page.goto((folder / place / "report.html").as_uri(), timeout=120_000)
    page.pdf(path=tmp_path / "report.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], encoding="utf-8")
    sheets = text.split("\f")[:-1]
    assert len(sheets) > 5
    for number, sheet in enumerate(sheets, 1):
        assert f"Page {number} of {len(sheets)}" in sheet
        assert ("Restricted: exact figures" in sheet) == bool(place)


def test_the_report_is_small_enough_to_send(folder):
    page = (folder / "report.html").read_text()
    assert len(page.encode()) < 3_000_000


def test_every_table_is_in_the_manual(folder):
    manual = (ROOT / "docs/outputs.md").read_text()
    names = {p.name for p in [*folder.glob("tables/*"), *folder.glob("restricted/*.*")]}
    assert not [
        name for name in names if not re.search(rf"`{name}`|### {name.split('.')[0]}\n", manual)
    ]


@pytest.mark.parametrize("width", [1100, 360])
def test_in_a_browser(folder, browser, width):
    page, requests, dialogs = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: (dialogs.append(dialog), dialog.dismiss()))
    page.goto(address := (folder / "report.html").as_uri(), timeout=120_000)
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert (dialogs, page.locator("script").count()) == ([], 0)
    assert page.locator("article").count() == 5
    assert HOSTILE[0] in page.inner_text("body")
    assert page.evaluate("[...document.images].every(i => i.naturalWidth > 0 && i.alt)")
    assert page.evaluate(
        "[...document.links].every(a => !a.hash || document.querySelector(a.hash))"
    )
    assert page.evaluate(
        "[...document.querySelectorAll('section')].every(s => s.children.length > 1)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not re.search(r"\b(nan|None|Absent|inf)\b", page.inner_text("body"))


def test_page_one_prints_on_one_page(folder, browser):
    page = browser.new_page()
    page.goto((folder / "report.html").as_uri(), timeout=120_000)
    page.evaluate("document.querySelectorAll('nav, section').forEach(e => e.remove())")
    assert pages(page.pdf(format="Letter")) == 1


def test_a_run_never_overwrites(folder):
    with pytest.raises(InputError, match="never overwrites"):
        write_run(hostile_results(), folder)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="newer"):
        StoredRun.open(tmp_path)


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(tmp_path, monkeypatch):
    check_free(tmp_path / "new" / "run")
    assert not list(tmp_path.iterdir())

    def denied(path, *_):
        raise PermissionError(13, "Permission denied", path)

    # Permissions themselves do not bind an administrator, as whom tests may run.
    monkeypatch.setattr("os.mkdir", denied)
    with pytest.raises(InputError, match="cannot be written: Permission denied"):
        check_free(tmp_path / "new" / "run")
