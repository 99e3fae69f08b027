"""Several sources, fallback columns, offence codes, filters, the extract date and age."""

import json

import pandas as pd
import pytest

import reassess
from exports import YEAR, cohort_of, lines, refusal, scores, small
from reassess.ingest.load import inspect
from reassess_reports.run_folder import write_run
from reassess_schema.study import parse_study
from reporting import shareable_text, shared_of
from support import intake_of, tiny

RANGE = {"min": 0, "max": 26}


def read(folder, settings, **texts):
    for name, text in texts.items():
        (folder / f"{name}.csv").write_text(text.replace("|", "\n") + "\n")
    return inspect(parse_study(settings, folder))


def events_of(intake):
    cohort, events = intake.cohort, intake.cohort.events
    found = zip(events.episode, events.day.tolist(), events.type, strict=True)
    return sorted((cohort.person_id[e], day, events.names[kind]) for e, day, kind in found)


def test_a_scale_is_read_from_whichever_sources_have_it(tmp_path):
    events = [
        "charges.csv",
        {"path": "p.csv", "event_type": "death", "columns": {"date": "died"}},
    ]
    data = {"time": "days", "people": "p.csv", "assessments": ["old.csv", "new.csv"]}
    intake = read(
        tmp_path,
        {
            "data": data | {"events": events},
            "scales": {"stable": RANGE, "acute": RANGE},
            "outcomes": {"any": ["theft"]},
            "analysis": {"competing": ["death"]},
        },
        p="person_id,start,end,died|a,0,90,|b,0,90,70",
        old="person_id,date,stable|a,1,5|a,20,6",
        new="person_id,date,stable,acute|a,20,6,1|b,3,,2|a,40,7,",
        charges="person_id,date,type|a,50,Theft",
    )
    assert scores(intake) == [(0, 1, 5), (0, 20, 6), (0, 40, 7)]
    assert intake.cohort.scores["stable"].count.tolist() == [1, 1, 1]
    assert intake.cohort.scores["acute"].value.tolist() == [1, 2]
    assert events_of(intake) == [("a", 50, "theft"), ("b", 70, "death")]
    assert not intake.faults
    by_file = intake.ledger.query("scale == 'stable'").groupby("file")["rows"].sum()
    assert by_file.to_dict() == {"new.csv": 3, "old.csv": 2}


def test_the_api_takes_a_dataframe_for_each_source():
    settings, frames = tiny(
        [("a", 0, 90), ("b", 0, 90)],
        [("a", 1, 5), ("b", 2, 6), ("a", 30, 9)],
        [("a", 50, "general"), ("b", 60, "general")],
        rules=["latest"],
    )
    whole = reassess.intervals(settings, **frames)
    split = frames | {t: [frames[t][:1], frames[t][1:]] for t in ("assessments", "events")}
    pd.testing.assert_frame_equal(reassess.intervals(settings, **split), whole)
    settings["data"]["events"] = [{}, {}, {}]
    assert "3 sources of events" in str(refusal(reassess.intervals, settings, **split))
    with pytest.raises(TypeError, match="events"):
        reassess.intervals(settings, **frames | {"events": [frames["events"], "b.csv"]})


def test_the_first_column_that_has_a_value_is_used(tmp_path):
    columns = {"date": ["offence", "charge"], "recorded": "charge", "type": ["final", "laid"]}
    events = (
        "person_id,offence,charge,final,laid|1,2020-01-11,21/01/2020,theft,fraud"
        "|1,,31/01/2020,,theft|2,1900-01-01,15/01/2020,theft,"
    )
    intake = small(tmp_path, {"events": {"columns": columns}}, events=events)
    assert events_of(intake) == [("1", 10, "theft"), ("1", 30, "theft"), ("2", 14, "theft")]
    assert intake.cohort.events.recorded.tolist() == [20, 30, 14]
    fell_back = "used, dated by another column as offence is blank"
    assert lines(intake, "events") == {"used": 1, fell_back: 2}
    assert not intake.cohort.outcome_unknown.any()


def test_an_unreadable_date_does_not_fall_back(tmp_path):
    data = {"events": {"columns": {"date": ["offence", "charge"]}}}
    events = "person_id,offence,charge,type|1,2020-02-02,,theft|2,spring,2020-09-09,theft"
    assert small(tmp_path, data, events=events).cohort.outcome_unknown.tolist() == [False, True]


def test_an_order_ends_on_its_expiry_unless_it_ended_sooner(tmp_path):
    people = "person_id,start,ended,expiry|1,0,40,90|2,0,,90"
    data = {"time": "days", "people": {"columns": {"end": ["ended", "expiry"]}}}
    intake = small(tmp_path, data, people=people, assessments="person_id,date,total|1,0,5")
    assert intake.cohort.length.tolist() == [40, 90]


def test_the_longest_match_gives_a_code_its_type(tmp_path):
    types = {"sexual": ["CC15*", 271], "other": ["CC*", "CC1599"]}
    codes = ["cc151", "CC1599", "CC15991", "CC2", "271", "2710"]
    events = "person_id,date,type" + "".join(
        f"|1,2020-01-0{day + 2},{code}" for day, code in enumerate(codes)
    )
    outcomes = {"any": ["sexual", "other"]}
    intake = small(tmp_path, {"events": {"types": types}}, outcomes=outcomes, events=events)
    expected = ["sexual", "other", "sexual", "other", "sexual", "2710"]
    assert [kind for *_, kind in events_of(intake)] == expected
    assert intake.unused_values == {"events": ["2710"]}


@pytest.mark.parametrize("other", ["CC*", "CC2"])
def test_several_codes_in_one_cell_never_hide_an_offence(other, tmp_path):
    data = {"events": {"types": {"sexual": ["CC151"], "other": [other]}}}
    events = "person_id,date,type|1,2020-03-01,CC151|2,2020-03-01,CC2; CC151"
    error = refusal(small, tmp_path, data, outcomes={"sexual": ["sexual"]}, events=events)
    assert "several event types in one cell" in str(error)


def test_a_blank_date_is_a_fault_in_a_file_that_is_read_twice(tmp_path):
    events = [{"path": "e.csv", "event_type": t, "keep": {"code": [t]}} for t in ("a", "b")]
    intake = read(
        tmp_path,
        {
            "data": {"time": "days", "people": "p.csv", "assessments": "p.csv", "events": events},
            "scales": {"stable": RANGE},
            "outcomes": {"any": ["a", "b"]},
        },
        p="person_id,start,end,date,stable|1,0,90,1,5|2,0,90,1,5",
        e="person_id,date,code|1,9,a|2,,b",
    )
    assert intake.cohort.outcome_unknown.tolist() == [False, True]


def test_running_orders_are_never_set_aside_for_want_of_an_extract_date(tmp_path):
    people = "person_id" + "".join(f"|{i}" for i in range(50))
    error = refusal(small, tmp_path, people=people, supervision=cohort_of(49) + "|49,2020-01-01,")
    assert "row 51" in str(error) and "extract_date" in str(error)


def test_rows_are_kept_or_dropped_by_a_column(tmp_path):
    events = (
        "person_id,date,type,result,state|1,2020-01-02,theft,CONVICTED,|1,2020-01-03,theft,,"
        "|2,never,theft,Withdrawn,|2,2020-01-05,theft,Convicted,draft"
    )
    filters = {"keep": {"result": ["Convicted"]}, "drop": {"state": ["Draft"]}}
    intake = small(tmp_path, {"events": filters}, events=events)
    assert events_of(intake) == [("1", 1, "theft")] and not intake.cohort.outcome_unknown.any()
    assert lines(intake, "events") == {
        "used": 1,
        "its result is blank, so it is not kept": 1,
        "its result is not one to keep": 1,
        "its state is one to drop": 1,
    }
    error = refusal(small, tmp_path, {"events": {"keep": {"result": ["Guilty"]}}}, events=events)
    assert "Withdrawn" in str(error) and "Withdrawn" not in error.loggable


@pytest.mark.parametrize("filters", [{"keep": {"kind": ["real"]}}, {"drop": {"kind": ["test"]}}])
def test_a_person_who_is_filtered_out_takes_their_orders_and_faults_along(filters, tmp_path):
    intake = small(
        tmp_path,
        {"people": filters},
        people="person_id,kind|1,real|2,test|3,test",
        supervision=f"person_id,start,end|1,{YEAR}|2,{YEAR}",
        events="person_id,date,type|1,2020-03-01,theft|2,never,theft",
    )
    assert intake.cohort.person_id.tolist() == ["1"] and not intake.blocking
    for table in ("supervision", "assessments", "events"):
        assert lines(intake, table) == {"used": 1, "its person is filtered out": 1}
    assert not any(group.people for group in intake.cohort.absentees.values())


def test_the_shared_ledger_does_not_count_a_few_people_who_were_filtered_out():
    sex = ["woman"] * 3 + ["man"] * 60
    people = pd.DataFrame({"person_id": range(63), "start": 0, "end": 90, "sex": sex})
    settings, frames = tiny(people, [(i, d, i % 9) for i in range(63) for d in (1, 40)])
    settings["data"]["people"] = {"keep": {"sex": ["man"]}}
    results = reassess.analyse(settings, **frames)
    assert (results.tables["ledger"]["code"] == "filtered_out").sum() == 2
    assert shared_of(results).rows("ledger", code="filtered_out") == []


def test_filters_and_queries_stay_in_the_restricted_folder(tmp_path):
    people = pd.DataFrame({"person_id": range(30), "start": 0, "end": 90, "unit": "MARKER unit"})
    settings, frames = tiny(people, [(i, d, i % 9) for i in range(30) for d in (1, 40)])
    query = {"url_env": "UNREAD", "query": "select * from scores where id <> 'MARKER id'"}
    settings["data"] |= {
        "people": {"keep": {"unit": ["MARKER unit"]}},
        "assessments": [query | {"drop": {"person_id": ["MARKER person"]}}],
    }
    write_run(reassess.analyse(settings, **frames), tmp_path / "run")
    assert "marker" not in shareable_text(tmp_path / "run").lower()
    kept = json.loads((tmp_path / "run/restricted/input.json").read_text())
    assert json.dumps(kept["settings"]).count("MARKER") == 3


def open_cases(folder, data, extra="", **texts):
    """Thirty open cases, assessed on the first thirty days of June."""
    assessed = "".join(f"|{i},2020-06-{i + 1:02},5" for i in range(30))
    return small(
        folder,
        data,
        people=cohort_of(30).replace("2021-01-01", ""),
        assessments="person_id,date,total" + assessed + extra,
        **texts,
    ).cohort


def test_the_extract_date_can_follow_the_latest_record(tmp_path):
    latest = {"extract_date": "latest"}
    assert open_cases(tmp_path, latest).last_date == "2020-06-30"
    events = "person_id,date,type|1,2020-07-09,theft"
    cohort = open_cases(tmp_path, latest, events=events)
    assert cohort.last_date == "2020-07-09" and cohort.under_supervision().all()
    assert cohort.first_reoffence()[1] == cohort.length[1] == 190


@pytest.mark.parametrize("slip", ["2022-06-15", "2202-06-15"])
def test_one_mistyped_year_does_not_move_the_latest_record(slip, tmp_path):
    cohort = open_cases(tmp_path, {"extract_date": "latest"}, f"|1,{slip},5")
    assert cohort.last_date == "2020-06-30"


def test_the_extract_date_can_be_a_column_of_any_table(tmp_path):
    events = "person_id,date,type,extract_date|1,2020-07-09,theft,2020-08-31"
    assert open_cases(tmp_path, {}, events=events).last_date == "2020-08-31"
    custody = "person_id,start,end,taken|1,2020-02-01,2020-02-09,2020-08-15"
    data = {"custody": {"columns": {"extract_date": "taken"}}}
    assert open_cases(tmp_path, data, events=events, custody=custody).last_date == "2020-08-15"


def test_age_is_taken_at_the_start_of_each_episode(tmp_path):
    cohort = small(
        tmp_path,
        analysis={"covariates": ["age"]},
        people="person_id,birth_date|1,1980-01-01|2,|3,1900-01-01|4,2019-05-05",
        supervision="person_id,start,end|1,2000-01-01,2001-01-01"
        + "".join(f"|{i},{YEAR}" for i in range(1, 5)),
    ).cohort
    assert cohort.traits["age"].fillna(0).tolist() == [20, 40, 0, 0, 0]


def test_a_static_score_is_never_too_old():
    scored = pd.DataFrame({"person_id": "a", "date": [-2000, 1], "total": 5, "static": [3, None]})
    settings, frames = tiny([("a", 0, 90)], scored)
    settings["scales"]["static"] = RANGE | {"static": True}
    cohort = intake_of(settings, frames).cohort
    assert (cohort.scores["static"].day.tolist(), len(cohort.scores["stable"])) == ([-2000], 1)
    assert {*reassess.analyse(settings, **frames).restricted["change"]["scale"]} == {"stable"}
