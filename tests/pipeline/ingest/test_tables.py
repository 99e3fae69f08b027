"""Ids, follow-up and episodes, on files small enough to check by eye."""

import pandas as pd
import pytest

import reassess
from exports import YEAR, agency, cohort_of, lines, refusal, scores, small
from support import intake_of, tiny

EXTRACT = {"extract_date": "2020-12-31"}
JOINED = "used, joined to an earlier order's episode"
UNASSESSED = "begins an episode with no assessment"


def with_ids(folder, people, assessed, **data):
    return small(
        folder,
        data,
        people="person_id;start;end" + "".join(f"|{i};2020-01-01;2021-01-01" for i in people),
        assessments="person_id;date;total" + "".join(f"|{i};2020-02-01;5" for i in assessed),
    )


def test_ids_are_text(tmp_path):
    ids = ["-1", "007", "1.10", "1.1", "12", "12,000", "7", "99", "NA", "null"]
    intake = with_ids(tmp_path, ids, ids, missing=[99, -1])
    assert intake.cohort.person_id.tolist() == sorted(ids)
    assert lines(intake, "assessments") == {"used": len(ids)}


def test_ids_join_however_a_program_dressed_them(tmp_path):
    intake = with_ids(tmp_path, ["123", "007", "100000"], ["123.0", '="007"', "1e+05"])
    assert lines(intake, "assessments") == {"used": 3}


@pytest.mark.parametrize(
    ("setting", "ours", "theirs"), [("leading_zeros", "007", "7"), ("id_case", "AB1", "ab1")]
)
def test_ids_that_nearly_join_need_a_decision(setting, ours, theirs, tmp_path):
    error = refusal(with_ids, tmp_path, [ours], [theirs])
    assert f'{setting} = "ignore"' in error.loggable and theirs not in error.loggable
    for choice, line in (("ignore", "used"), ("keep", "unknown person")):
        intake = with_ids(tmp_path, [ours], [theirs], **{setting: choice})
        assert lines(intake, "assessments") == {line: 1}


def test_ids_that_a_spreadsheet_rounded_are_refused(tmp_path):
    assert "lost digits" in str(refusal(with_ids, tmp_path, ["1,23457E+15"], ["1"]))


@pytest.mark.parametrize("end", ["9999-12-31", "1900-01-01", "2090-01-01"])
def test_an_end_that_has_not_happened_is_never_time_at_risk(end, tmp_path):
    people = f"person_id,start,end|1,2020-01-01,2020-01-11|2,2020-01-01,{end}"
    message = str(refusal(small, tmp_path, people=people))
    assert "row 3" in message and "Set extract_date" in message
    assert small(tmp_path, EXTRACT, people=people).cohort.length.tolist() == [10, 365]


def test_one_extract_date_is_everyones_end(tmp_path):
    people = "person_id,start|1,2020-01-01|2,2020-12-01|3,2021-01-01"
    assert "set extract_date" in str(refusal(small, tmp_path, people=people))
    intake = small(tmp_path, EXTRACT, people=people)
    assert intake.cohort.length.tolist() == [365, 30]
    assert lines(intake, "people") == {"used": 2, "starts after the extract date": 1}


def test_the_extract_date_may_be_a_column_with_one_date(tmp_path):
    people = "person_id,start,Extract Date|1,2020-01-01,2020-12-31|2,2020-12-01,2020-12-3"
    assert small(tmp_path, people=people + "1").cohort.length.tolist() == [365, 30]
    assert "must hold one date" in str(refusal(small, tmp_path, people=people + "0"))


def test_a_placeholder_start_is_a_fault(tmp_path):
    intake = small(tmp_path, people=f"person_id,start,end|1,{YEAR}|2,1900-01-01,2021-01-01")
    assert lines(intake, "people") == {"used": 1, "start is a placeholder date": 1}


def test_every_missing_column_is_named_at_once(tmp_path):
    error = refusal(small, tmp_path, people="person_id,begin,end|1,2,3", assessments="SMITH,x|1,2")
    assert len(error.problems) == 4
    assert 'columns = { start = "Your Header" }' in error.loggable
    assert "SMITH" in str(error) and "SMITH" not in error.loggable


def test_two_columns_of_one_name_are_refused(tmp_path):
    text = "person_id,date,total,TOTAL|1,2020-02-01,5,6"
    assert "two columns called 'total'" in str(refusal(small, tmp_path, assessments=text))


@pytest.mark.parametrize(
    ("options", "where"),
    [
        ({"data": {"missing": [5]}}, "column 'total', row 2"),
        (
            {
                "data": {"missing": [-1]},
                "analysis": {"covariates": ["static"]},
                "people": f"person_id,start,end,static|1,{YEAR},-2|2,{YEAR},-1|3,{YEAR},4",
            },
            "column 'static', row 3",
        ),
        (
            {
                "data": {"missing": [99], "time": "days"},
                "people": "person_id,start,end|1,0,400",
                "assessments": "person_id,date,total|1,0,5",
                "custody": "person_id,start,end|1,5,10|1,90,99|1,200,210",
            },
            "column 'end', row 3",
        ),
    ],
)
def test_a_missing_code_never_silently_wipes_out_real_values(options, where, tmp_path):
    message = str(refusal(small, tmp_path, **options))
    assert where in message and "missing_in" in message


def test_a_code_for_one_column_leaves_the_others_alone(tmp_path):
    data = {"time": "days", "assessments": {"missing_in": {"Total": [9]}}}
    texts = {"people": "person_id,start,end|9,0,50"}
    texts["assessments"] = "person_id,date,total|9,9,5|9,20,9"
    assert scores(small(tmp_path, data, **texts)) == [(0, 9, 5)]
    data["assessments"] = {"missing_in": {"totl": [9]}}
    assert "no column 'totl'" in str(refusal(small, tmp_path, data, **texts))


def test_a_column_of_names_is_not_a_group(tmp_path):
    people = "person_id,start,end,name" + "".join(f"|{i},{YEAR},n{i}" for i in range(101))
    error = refusal(small, tmp_path, people=people, analysis={"groups": ["name"]})
    assert "more than 100 categories" in str(error)


def test_a_smaller_cohort_may_ignore_everyone_else(tmp_path):
    text = "person_id,date,total|1,2020-02-01,5|8,2020-02-01,5|,2020-02-01,5"
    assert any("unknown_people" in fault for fault in small(tmp_path, assessments=text).faults)
    found = lines(small(tmp_path, {"unknown_people": "ignore"}, assessments=text), "assessments")
    assert found == {"used": 1, "not in the people table": 1, "no person id": 1}


def test_an_undeclared_code_does_not_enter_a_model(tmp_path):
    people = cohort_of(9, ",age", lambda i: f",{999 if i == 3 else 30 + i}")
    options = {"people": people, "analysis": {"covariates": ["age"]}}
    assert "column 'age', row 5" in str(refusal(small, tmp_path, **options))
    declared = small(tmp_path, {"people": {"missing_in": {"age": [999]}}}, **options).cohort
    assert declared.traits["age"].isna().tolist() == [i == 3 for i in range(9)]
    assert small(tmp_path, {"not_missing": [999]}, **options).cohort.traits["age"].max() == 999


def test_the_records_end_on_the_day_that_open_cases_share(tmp_path):
    def last_day(ends):
        people = "person_id,start,end" + "".join(f"|{i},2020-01-01,{e}" for i, e in enumerate(ends))
        cohort = small(tmp_path, people=people).cohort
        return cohort.last_day and (cohort.last_date, cohort.under_supervision().sum())

    assert last_day(["2020-05-05", *["2021-06-30"] * 9, "2021-07-01"]) == ("2021-06-30", 10)
    assert last_day([f"2021-06-{day}" for day in range(10, 30)]) is None


def test_each_episode_has_its_own_clock_and_first_event():
    people = [("a", 1000, 1500), ("a", 0, 500)]
    events = [("a", day, "general") for day in (300, 400, 700, 1200)]
    intake = intake_of(*tiny(people, [("a", 10, 5), ("a", 990, 8)], events))
    assert intake.cohort.person.tolist() == [0, 0]
    assert intake.cohort.first_event(["general"]).tolist() == [300, 200]
    assert scores(intake) == [(0, 10, 5), (1, -10, 8)]
    assert lines(intake, "events") == {"used": 3, "outside follow-up": 1}


def test_an_event_on_the_day_between_two_orders_counts_once():
    intake = intake_of(*tiny([("a", 0, 9), ("a", 9, 20)], [("a", 1, 5)], [("a", 9, "general")]))
    assert intake.cohort.events.day.tolist() == [9]


def test_overlapping_orders_are_one_episode(tmp_path):
    people = "person_id,start,end|1,0,100|1,10,20|1,50,60|1,100,200|2,0,9|2,0,9"
    assessed = "person_id,date,total|1,0,5"
    intake = small(tmp_path, {"time": "days"}, people=people, assessments=assessed)
    expected = {"used": 1, UNASSESSED: 1, "repeats an earlier row": 1, JOINED: 3}
    assert lines(intake, "people") == expected
    assert intake.cohort.length.tolist() == [200, 9]


def test_a_subset_takes_whole_episodes_by_their_earliest_order(tmp_path):
    people = (
        "person_id,start,end,region|1,2020-01-01,2020-06-01,N|1,2020-06-02,2021-01-01,S"
        "|2,2020-01-01,2020-06-01,S|2,2020-06-02,2021-01-01,N"
    )
    intake = small(tmp_path, people=people, analysis={"subset": {"region": ["n"]}})
    assert lines(intake, "people") == {"used": 1, JOINED: 1, "outside the subset": 2}
    assert (intake.cohort.person_id.tolist(), intake.cohort.length.tolist()) == (["1"], [366])


def test_errors_are_clustered_by_person_not_episode(tmp_path):
    """A copy of everyone's episode adds no information if it is theirs, and does if it is not."""
    export = agency(tmp_path)
    frames = {table: export.frames[table] for table in ("people", "assessments", "events")}

    def robust_error(id_step):
        doubled = {}
        for table, frame in frames.items():
            later = frame.assign(person_id=frame["person_id"] + id_step)
            later[later.select_dtypes("datetime").columns] -= pd.Timedelta(4000, "D")
            doubled[table] = pd.concat([frame, later])
        results = reassess.analyse(export.study, only="models", **doubled)
        return results.tables["models"]["robust_se"].to_numpy()

    assert robust_error(0) == pytest.approx(robust_error(1000) * 2**0.5, rel=1e-6)
