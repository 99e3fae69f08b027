"""One run with awkward text in it, in every format."""

import csv
import json
import re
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
    assert {*book.sheetnames} == {path.stem for path in folder.glob("tables/*.csv")}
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
    assert page.evaluate("[...document.links].every(a => document.querySelector(a.hash))")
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
