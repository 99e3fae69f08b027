"""Files in the shapes that other programs give them."""

import io
import tomllib

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

import reassess
from exports import YEAR, cells, dates, lines, read, refusal, small
from reassess.ingest.values.ids import read_ids
from reassess.ingest.values.scores import read_scores
from reassess_schema.study import parse_study
from reassess_schema.study.sources import Data
from support import case


def latest(study):
    model = reassess.analyse(study, only="models").tables["models"].iloc[0]
    return model["events"], round(model["coef"], 6)


@pytest.mark.parametrize(
    ("name", "events", "coef"),
    [
        ("labelled-scores", 70, 0.194924),
        ("merged-cells", 73, 0.107435),
        ("merged-ids", 73, 0.221018),
        ("r-row-names", 76, 0.144635),
        ("narrow-space-time", 72, 0.234945),
        ("null-word", 61, 0.182133),
        ("redcap-repeats", 72, 0.184731),
    ],
)
def test_an_awkward_shape_gives_the_right_answer(name, events, coef):
    assert latest(case(f"as-exported/{name}") / "study.toml") == (events, coef)


def test_a_row_for_each_item_stops_until_it_is_read_as_answers():
    folder = case("as-exported/row-per-item")
    assert "'question' tells apart" in refusal(latest, folder / "study.toml").loggable
    settings = tomllib.loads((folder / "study.toml").read_text())
    settings["data"]["assessments"]["columns"] = {"item": "question", "answer": "score"}
    settings["scales"]["risk"] = {
        "preset": "STABLE-2007",
        "items": [f"q{i + 1}" for i in range(13)],
    }
    assert latest(parse_study(settings, folder)) == (21, 0.147089)


@pytest.mark.parametrize("suffix", [".xlsx", ".xls"])
def test_a_merged_cell_stands_for_all_that_it_covers(suffix):
    blocks = [(0, 0, 0, 2, "Title"), (2, 3, 0, 0, "a"), (2, 2, 1, 2, 5), (3, 3, 1, 1, 6)]
    blocks += [(1, 1, i, i, name) for i, name in enumerate(["person_id", "x", "y"])]
    book = xlwt.Workbook() if suffix == ".xls" else openpyxl.Workbook()
    page = book.add_sheet("Data") if suffix == ".xls" else book.active
    for top, bottom, left, right, value in blocks:
        if suffix == ".xls":
            page.write_merge(top, bottom, left, right, value)
        else:
            page.cell(top + 1, left + 1, value)
            page.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(stream := io.BytesIO())
    sheet = read(stream.getvalue(), f"a{suffix}")
    assert [cells(sheet, name) for name in ("person_id", "x", "y")] == [
        ["a", "a"],
        ["5", "6"],
        ["5", ""],
    ]


def labelled(folder, write, labels):
    path = folder / f"a.{write.__name__[-3:]}"
    write(pd.DataFrame({"x": list(labels)}), path, variable_value_labels={"x": labels})
    return read(path.read_bytes(), path.name)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
@pytest.mark.parametrize(
    ("labels", "meant"),
    [
        ({1: "0", 2: "10", 3: "2"}, [0, 10, 2]),
        ({1: "0 - None", 2: "1 - Some", 3: "2 - Much"}, [0, 1, 2]),
        ({1: "High", 2: "Low", 3: "Mod"}, [2, 0, 1]),
        ({0: "0", 1: "1-2 arrests", 2: "3 or more"}, [0, 1, 2]),
    ],
)
def test_codes_that_are_only_ranks_are_not_scores(write, labels, meant, tmp_path):
    sheet = labelled(tmp_path, write, labels)
    words = {"LOW": 0, "MOD": 1, "HIGH": 2}
    assert read_scores(sheet, sheet["x"], (0, 10), words).value.tolist() == meant


def test_encoded_ids_and_dates_go_by_their_labels(tmp_path):
    sheet = labelled(tmp_path, pyreadstat.write_dta, {1: "A7", 2: "B3"})
    assert read_ids(sheet, "x", Data()).tolist() == ["A7", "B3"]
    sheet = labelled(tmp_path, pyreadstat.write_dta, {1: "2020-03-31", 2: "2021-01-05"})
    assert cells(sheet, "x") == ["2020-03-31", "2021-01-05"]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_row_names_do_not_shift_the_columns(separator):
    text = '"person_id"|"x"\n"1"|7|"a b"\n"3"|7|NA\n"2"|8|"c"\n'.replace("|", separator)
    assert (cells(read(text), "person_id"), cells(read(text), "x")) == (
        ["7", "7", "8"],
        ["a b", "NA", "c"],
    )


def test_a_separator_at_the_end_of_each_row_is_no_row_name():
    assert cells(read("person_id,x\n1,5,\n2,6,\n3,7,\n"), "person_id") == ["1", "2", "3"]


def test_odd_spaces_and_unseen_marks_change_no_date():
    written = ["3/31/2020 9:15\u202fPM", "31\u00a0Mar\u20092020", "\u200e3/\u200e31/\u200e2020"]
    assert dates([*written, "(null)", "\\N"]) == ["2020-03-31"] * 3 + ["blank"] * 2


def test_a_sparse_file_loses_no_order_and_no_covariate(tmp_path):
    text = "person_id,sex,start,end,date,total|1,F,,,,|1,,2020-01-01,2021-01-01,,|1,,,,2020-02-01,5"
    text += f"|2,M,,,,|2,,{YEAR},,|3,M,,,,"
    same = {"path": "people.csv"}
    data = {"supervision": same, "assessments": same}
    intake = small(tmp_path, data, analysis={"covariates": ["sex"]}, people=text)
    assert intake.cohort.traits["sex"].tolist() == ["F", "M"]
    found = lines(intake, "supervision")
    assert (found["holds another table's record"], found["start is blank"]) == (3, 1)
