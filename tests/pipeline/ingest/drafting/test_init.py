"""`reassess init` drafts a study that reads the files as they were meant."""

import tomllib

import pandas as pd
import pytest

from exports import ITEMS, agency, clean, contents, lines
from reassess.ingest.load import load
from reassess_schema.study import load_study, parse_study
from support import command


def init(folder, *names):
    done = command("init", *(folder / name for name in names), "--out", folder / "study.toml")
    assert done.code == 0, done.err
    return (folder / "study.toml").read_text(encoding="utf-8")


def drafted(folder, text, name="export.csv"):
    (folder / name).write_text(text.replace("|", "\n") + "\n", encoding="utf-8")
    return init(folder, name)


def intake(folder):
    return load(load_study(folder / "study.toml"))


def assert_reads_as_clean(export, draft):
    """With the draft's own [data], and the covariates that only the analyst can choose."""
    settings = export.settings | {"data": tomllib.loads(draft)["data"] | export.data}
    assert contents(load(parse_study(settings, export.folder))) == clean()[1]


def test_a_workbook_with_an_agencys_names(tmp_path):
    export = agency(tmp_path)
    names = {
        "people": ("Clients", {"start": "Supervision Start", "end": "Date Closed"}),
        "assessments": ("STABLE", {"date": "Assessment Date", "rater": "Officer"}),
        "events": ("Charges", {"date": "Offence Date", "type": "Offence Category"}),
        "custody": ("Jail", {"start": "Admitted", "end": "Released"}),
    }
    with pd.ExcelWriter(tmp_path / "all.xlsx") as book:
        pd.DataFrame({"About": ["x"], "By": ["y"]}).to_excel(book, sheet_name="Notes", index=False)
        for table, (sheet, headers) in names.items():
            frame = export.frames[table].rename(columns=headers | {"person_id": "Offender No."})
            frame.to_excel(book, sheet_name=sheet, index=False, startrow=2)
    draft = init(tmp_path, "all.xlsx")
    assert '# CHECK: "Notes" is not used: ' in draft
    assert_reads_as_clean(export, draft)


def test_death_is_a_competing_event_and_no_offence(tmp_path):
    export = agency(tmp_path)
    types = ["Theft", "THEFT", "Deceased", "Assault", "NA"]
    export.frames["events"] = pd.DataFrame({"person_id": 1, "date": "2020-03-31", "type": types})
    export.save_csv()
    settings = tomllib.loads(init(tmp_path, "people.csv", "assessments.csv", "events.csv"))
    assert settings["outcomes"] == {"any": ["assault", "theft"]}
    assert settings["analysis"]["competing"] == ["deceased"]


def test_files_whose_names_say_nothing_are_told_apart_by_their_columns(tmp_path):
    export = agency(tmp_path)
    export.frames["custody"].columns = ["person_id", "admitted", "released"]
    for number, frame in enumerate(reversed(export.frames.values())):
        frame.to_csv(tmp_path / f"{number}.csv", index=False, sep=";", decimal=",")
    assert_reads_as_clean(export, init(tmp_path, *(f"{number}.csv" for number in range(4))))


def test_a_wide_file_with_its_outcome(tmp_path):
    drafted(
        tmp_path,
        "id,start,end,stable_1,date_1,stable_2,date_2,recid,recid_date"
        "|1,2020-01-01,2021-01-01,5,2020-01-02,99,2020-06-01,1,2020-09-01"
        "|2,2020-01-01,2021-01-01,8,2020-01-02,7,2020-06-01,0,",
    )
    cohort = intake(tmp_path).cohort
    assert cohort.scores["stable"].value.tolist() == [5, 8, 7]
    assert cohort.events.day.tolist() == [244]


def test_a_separate_wide_file_joined_by_the_column_that_the_files_share(tmp_path):
    (tmp_path / "clients.csv").write_text("CRN,start,end,age\nA,2020-01-01,2021-01-01,30\n")
    (tmp_path / "waves.csv").write_text(
        "Row ID,CRN,T1_date,T1_stable,T2_date,T2_stable\n1,A,2020-01-02,5,2020-06-01,7\n"
    )
    init(tmp_path, "clients.csv", "waves.csv")
    assert intake(tmp_path).cohort.scores["stable"].value.tolist() == [5, 7]


def test_a_flag_is_found_beside_a_date_of_another_name(tmp_path):
    draft = drafted(
        tmp_path, "id,start,end,date,score,Recidivism,Recid or Censor Date|1,0,9,1,5,0,9"
    )
    (columns,) = tomllib.loads(draft)["data"]["event_columns"].values()
    assert columns == {"date": "Recid or Censor Date", "flag": "Recidivism"}


def test_a_flat_file_in_day_numbers(tmp_path):
    drafted(
        tmp_path,
        "id,start,end,date,score,arrest_date|1,0,400,10,5,300|1,0,400,190,7,300|2,0,400,10,9,",
    )
    cohort = intake(tmp_path).cohort
    assert cohort.scores["score"].day.tolist() == [10, 190, 10]
    assert (len(cohort), cohort.events.day.tolist()) == (2, [300])


def test_items_without_a_total(tmp_path):
    export = agency(tmp_path)
    totals = export.frames["assessments"].pop("total")
    export.save_csv()
    init(tmp_path, "people.csv", "assessments.csv")
    cohort = intake(tmp_path).cohort
    assert cohort.study.scales["total"].items == ITEMS
    assert cohort.scores["total"].value @ cohort.scores["total"].count == totals.sum()


def test_a_scale_for_each_instrument_and_no_code_that_is_one_of_their_scores(tmp_path):
    scores = [("STABLE-2007", s) for s in (-1, 4, 9)] + [("Static-99R", s) for s in (-1, 2, 99)]
    rows = "".join(f"|{i},0,400,10,{tool},{score}" for i, (tool, score) in enumerate(scores))
    settings = tomllib.loads(drafted(tmp_path, "id,start,end,date,tool,score" + rows))
    assert [scale["preset"] for scale in settings["scales"].values()] == [
        "STABLE-2007",
        "Static-99R",
    ]
    assert settings["data"]["assessments"]["missing_in"] == {"score": [99]}


def test_what_the_files_cannot_settle_is_marked_and_never_guessed(tmp_path):
    draft = drafted(
        tmp_path,
        "id,start,end,date,score|1,01/02/2020,9999-12-31,03/04/2020,5|2,01/02/2020,,03/04/2020,6",
    )
    assert '# date_order = ""' in draft and 'extract_date = "latest"' in draft
    assert command("check", tmp_path / "study.toml").code == 2
    draft = draft.replace('# date_order = ""', 'date_order = "dmy"')
    draft = draft.replace('extract_date = "latest"', "extract_date = 2020-12-31")
    (tmp_path / "study.toml").write_text(draft, encoding="utf-8")
    assert lines(intake(tmp_path), "assessments") == {"used": 2}


def test_free_text_is_not_copied_into_the_study_file(tmp_path):
    export = agency(tmp_path)
    stories = [f"SECRET story {i}" for i in range(100)]
    export.frames["events"] = pd.DataFrame({"person_id": 1, "date": "2020-03-31", "type": stories})
    export.save_csv()
    draft = init(tmp_path, "people.csv", "assessments.csv", "events.csv")
    assert "secret" not in draft.lower() and "any = []" in draft
    assert command("check", tmp_path / "study.toml").code == 2


@pytest.mark.parametrize(
    "text", ['id,"a ""score""\\\n[x]"|1,5|2,6', "name,town|a,b", "1,2|3,4", "id,点数|1,5|2,6"]
)
def test_any_table_gives_valid_toml_that_check_can_explain(text, tmp_path):
    assert "scales" in tomllib.loads(drafted(tmp_path, text))
    assert command("check", tmp_path / "study.toml").code == 2


def test_a_study_file_is_never_overwritten(tmp_path):
    draft = drafted(tmp_path, "id,score|1,5|2,6")
    done = command("init", tmp_path / "export.csv", "--out", tmp_path / "study.toml")
    assert done.code == 2 and (tmp_path / "study.toml").read_text(encoding="utf-8") == draft
