"""Row numbers, damaged files and limits."""

import datetime as dt
import io

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from exports import cells, dates, read, refusal
from reassess.ingest import limits
from reassess.ingest.sources.files import read_bytes
from reassess.ingest.values.categories import read_categories
from reassess_schema.errors import SourceUnavailableError
from support import REFERENCE, intake_of, tiny

FRAME = pd.DataFrame({"person_id": range(200), "total": 7.5})
WRITERS = {
    ".xlsx": lambda frame, path: frame.to_excel(path, index=False),
    ".sav": pyreadstat.write_sav,
    ".dta": pyreadstat.write_dta,
    ".xpt": pyreadstat.write_xport,
    ".parquet": pd.DataFrame.to_parquet,
}
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


def written(folder, suffix, frame=FRAME, **options):
    WRITERS[suffix](frame, folder / f"a{suffix}", **options)
    return (folder / f"a{suffix}").read_bytes()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, values in sheets.items():
        sheet = book.create_sheet(name)
        for address, value in values.items():
            sheet[address] = value
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_csv_rows_are_numbered_as_a_spreadsheet_shows_them():
    sheet = read('Title\n\nperson_id,note\n1,"two\nlines"\n\n2\n3,a,b\n,\n4,"say ""no"""\n')
    assert sheet.rows.tolist() == [4, 6, 7, 9]
    assert cells(sheet, "note") == ["two\nlines", "", "a", 'say "no"']
    assert sheet.broken.tolist() == [False, False, True, False]


def test_workbook_rows_are_numbered_as_excel_shows_them():
    sheet = read(workbook(Data={"B3": "person_id", "C3": "x", "B4": 1, "B7": 2}), "a.xlsx")
    assert sheet.rows.tolist() == [4, 7]


def test_a_workbook_with_several_sheets_lists_them():
    content = workbook(One={"A1": "person_id", "A2": 1}, Two={"A1": "person_id", "A2": 2})
    assert "set sheet to one of 'Sheet', 'One', 'Two'" in str(refusal(read, content, "a.xlsx"))
    assert cells(read(content, "a.xlsx", sheet="two"), "person_id") == ["2"]


def test_a_formula_error_is_not_a_blank():
    content = workbook(Data={"A1": "person_id", "B1": "x", "A2": 1, "B2": "#VALUE!"})
    assert cells(read(content, "a.xlsx"), "x") == ["#VALUE!"]


def test_spss_labels_and_declared_missing_values(tmp_path):
    frame = pd.DataFrame({"total": [5.0, 99, 7], "sex": [1, 2, 3]})
    labels = {"sex": {1: "Male", 2: "Female", 3: "Not stated"}}
    options = {"missing_ranges": {"total": [99]}, "variable_value_labels": labels}
    sheet = read(written(tmp_path, ".sav", frame, **options), "a.sav", missing=["not stated"])
    assert cells(sheet, "total") == ["5", "", "7"]
    assert read_categories(sheet, sheet["sex"]).codes.tolist() == [1, 0, -1]


def test_stata_missing_values_and_dates_however_they_are_shown(tmp_path):
    frame = pd.DataFrame({"day": 22005.0, "moment": 22005 * 864e5 + 1000, "total": [5, "a"]})
    formats = {"day": "%tdnn/dd/CCYY", "moment": "%tcDDmonCCYY_HH:MM"}
    options = {"variable_format": formats, "missing_user_values": {"total": ["a"]}}
    sheet = read(written(tmp_path, ".dta", frame, **options), "a.dta")
    assert dates(cells(sheet, "day") + cells(sheet, "moment")) == ["2020-03-31"] * 4
    assert cells(sheet, "total") == ["5", ""]


def test_parquet_keeps_long_ids_and_far_dates(tmp_path):
    ids = pd.array([2**60 + 1, None], dtype="Int64")
    frame = pd.DataFrame({"person_id": ids, "end": dt.date.max, "tags": [[1], [2]]})
    sheet = read(written(tmp_path, ".parquet", frame), "a.parquet")
    assert cells(sheet, "person_id") == [str(2**60 + 1), ""]
    assert cells(sheet, "end") == ["9999-12-31"] * 2


def test_dataframes_may_have_an_index_of_ids_and_columns_of_lists():
    settings, frames = tiny([("a", 0, 9)], [("a", 1, 5)])
    frames["people"] = frames["people"].assign(tags=[["x"]]).set_index("person_id", drop=False)
    frames["assessments"] = frames["assessments"].set_index(["person_id", "date"])
    assert intake_of(settings, frames).cohort.scores["stable"].value.tolist() == [5]


def test_another_encoding_can_be_named():
    assert cells(read("person_id\nŁódź\n".encode("cp1250"), encoding="cp1250"), "person_id") == [
        "Łódź"
    ]
    assert "set encoding" in str(refusal(read, "person_id\né\n", encoding="ascii"))


@pytest.mark.parametrize("header", ["PARENT_ID", "OFFENDR_ENCRYPTED"])
def test_a_header_is_not_mistaken_for_a_password(header):
    assert cells(read(f"{header},person_id\n1,2\n"), "person_id") == ["2"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"\xef\xbb\xbf \r\n", "is empty"),
        ("a.xlsx", workbook(), "is empty"),
        ("a.csv", b"person_id,date,total\n1,2020-01-01,5\n2,2020-0", "cut off"),
        ("a.csv", b'person_id,note\n1,"SECRET\n2,b\n', "never closed"),
        ("a.csv", b'person_id,note\n1,"SECRET\n2,"b"\n', "never closed"),
        ("a.csv", b'person_id,date,type\n1,5,"\n2,6,SECRET\n3,7,"\n', "row 2: a stray quotation"),
        ("a.xlsx", OLE + "EncryptedPackage".encode("utf-16-le"), "password-protected"),
        ("a.sav", b"\x1c" + bytes(7) + b"ENCRYPTEDSAV\x15" + bytes(99), "password-protected"),
        ("a.parquet", b"PARE" + bytes(99) + b"PARE", "password-protected"),
        ("a.csv", workbook(), "not what its extension says: it is a .xlsx"),
        ("a.xls", b"<html><table>", "not what its extension says: it is a .html"),
        ("a.xlsx", b"person_id,SECRET\n", "not what its extension says: it is plain text"),
        ("a.xls", OLE, "damaged"),
        ("a.docx", b"PK\x03\x04", "not a kind of file that is read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(name, content, cause):
    message = str(refusal(read, content, name))
    assert message.startswith(name) and cause in message and "SECRET" not in message


@pytest.mark.parametrize("suffix", [*WRITERS, ".sas7bdat"])
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_file_that_is_cut_off_is_refused(suffix, share, tmp_path):
    sas = REFERENCE / "sas_flat.sas7bdat"
    content = written(tmp_path, suffix) if suffix in WRITERS else sas.read_bytes()
    assert "cut off" in str(refusal(read, content[: int(share * len(content)) | 1], f"a{suffix}"))


def test_a_missing_file_may_turn_up_later(tmp_path):
    assert isinstance(refusal(read_bytes, tmp_path / "a.csv", "a.csv"), SourceUnavailableError)


def test_a_huge_file_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    (path := tmp_path / "a.csv").write_bytes(bytes(11))
    monkeypatch.setattr(type(path), "read_bytes", None)
    assert "limit of 10 bytes" in str(refusal(read_bytes, path, "a.csv"))


@pytest.mark.parametrize("suffix", WRITERS)
def test_too_many_rows_are_refused(suffix, tmp_path, monkeypatch):
    content = written(tmp_path, suffix)
    monkeypatch.setattr(limits, "ROWS", 100)
    assert "limit of 100 rows" in str(refusal(read, content, f"a{suffix}"))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_too_many_rows_of_text_are_refused_unread(ending, tmp_path, monkeypatch):
    FRAME.to_csv(path := tmp_path / "a.csv", lineterminator=ending)
    monkeypatch.setattr(limits, "ROWS", len(FRAME))
    assert read_bytes(path, "a.csv")
    monkeypatch.setattr(limits, "ROWS", len(FRAME) - 1)
    monkeypatch.setattr(type(path), "read_bytes", None)
    assert "limit of 199 rows" in str(refusal(read_bytes, path, "a.csv"))


def test_too_many_columns_are_refused():
    assert "5,000 columns" in str(refusal(read, "person_id" + ",x" * 5000 + "\n1\n"))
    stray = workbook(Data={"A1": "person_id", "XFD9": 1})
    assert "5,000 columns" in str(refusal(read, stray, "a.xlsx"))


def test_a_workbook_is_judged_by_its_unpacked_size(tmp_path, monkeypatch):
    content = written(tmp_path, ".xlsx")
    monkeypatch.setattr(limits, "FILE_BYTES", len(content))
    assert "past the limit" in str(refusal(read, content, "a.xlsx"))
