"""Every row is accounted for, and `reassess check` shows how."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exports import small
from reassess.ingest.load import inspect
from reassess_schema.outputs.sample.ledger_codes import LedgerCode, LedgerStatus
from reassess_schema.study import parse_study
from support import ROOT, command, tiny

IDS = st.sampled_from(["a", "b", "c", "d", "NA", ""])
DAYS = st.sampled_from([0, 0, 5, 10, 20, 20, 30, -400, "", "soon", 2.5])
SCORES = st.sampled_from([0, 5, 26, 7.5, 27, "", "NA", "high"])
TYPES = st.sampled_from(["general", "GENERAL", "other", ""])


def rows(*cells):
    return st.lists(st.tuples(*cells).filter(lambda row: row != ("", "", "")), max_size=12)


@given(
    rows(IDS, DAYS, DAYS),
    rows(IDS, DAYS, SCORES),
    rows(IDS, DAYS, TYPES),
    rows(IDS, DAYS, DAYS),
    st.sampled_from([None, 10]),
)
def test_the_ledger_adds_up_to_the_input(people, assessments, events, custody, as_of):
    people, assessments = [*people, ("z", 0, 30)], [*assessments, ("z", 1, 5)]
    settings, frames = tiny(people, assessments, [*events, ("z", 3, "general")], custody)
    settings["analysis"]["as_of"] = as_of
    intake = inspect(parse_study(settings, ROOT), frames)
    used = {}
    for table, frame in frames.items():
        ledger = intake.ledger[intake.ledger["table"] == table]
        assert ledger["rows"].sum() == len(frame)
        listed = intake.set_aside[intake.set_aside["table"] == table]
        assert listed["row"].is_unique and listed["row"].between(1, len(frame)).all()
        unused = ledger["rows"][ledger["status"].isin(["fault", "not used"])].sum()
        assert (listed["status"] != "used").sum() == unused
        used[table] = ledger["rows"][ledger["status"] == "used"].sum()
    cohort, lines = intake.cohort, intake.ledger.groupby("code")["rows"].sum()
    assert used["people"] - lines.get(LedgerCode.JOINED_ORDER, 0) == len(cohort)
    counted = cohort.events.of_types(["general"]) & ~cohort.outcome_unknown[cohort.events.episode]
    assert used["events"] + lines.get(LedgerCode.EVENT_IN_CUSTODY, 0) == counted.sum()
    # An assessment can also be history for a later episode.
    scorings = cohort.scores["stable"].count.sum()
    one_each = cohort.person_id.is_unique
    assert used["assessments"] == scorings if one_each else used["assessments"] <= scorings


@pytest.mark.parametrize(("bad", "stops"), [(5, False), (6, True)])
def test_more_than_one_row_in_twenty_at_fault_stops_a_run(bad, stops, tmp_path):
    text = "person_id,date,total" + "|1,2020-02-01,77" * bad + "|1,2020-02-01,5" * (100 - bad)
    assert bool(small(tmp_path, assessments=text).blocking) == stops


def test_blanks_repeats_and_rows_outside_follow_up_are_not_faults(tmp_path):
    text = "person_id,date,total|1,2020-02-01,5|1,2020-02-01,5|1,2020-03-01,|1,2022-01-01,5"
    intake = small(tmp_path, assessments=text + "|1,2015-01-01,5")
    assert not intake.blocking and not intake.faults
    listed = intake.set_aside.query("table == 'assessments'")
    assert listed[["row", "reason"]].to_numpy().tolist() == [
        [3, "repeats an earlier row"],
        [4, "no score"],
        [5, "outside follow-up"],
        [6, "older than the look-back"],
    ]


def test_a_bad_score_drops_the_assessment_for_that_scale_only():
    scored = pd.DataFrame({"person_id": "a", "date": [1, 2], "total": [5, 77], "acute": [1, 2]})
    settings, frames = tiny([("a", 0, 9)], scored)
    settings["scales"]["acute"] = {"min": 0, "max": 14}
    scores = inspect(parse_study(settings, ROOT), frames).cohort.scores
    assert (len(scores["stable"]), len(scores["acute"])) == (1, 2)


def test_nothing_left_stops_a_run(tmp_path):
    intake = small(tmp_path, assessments="person_id,date,total|1,2020-02-01,")
    assert "No assessment is left" in intake.blocking[0].message


def check(folder, people, assessments):
    (folder / "p.csv").write_text(people.replace("|", "\n"))
    (folder / "a.csv").write_text(assessments.replace("|", "\n"))
    (folder / "study.toml").write_text(
        '[data]\npeople = "p.csv"\nassessments = "a.csv"\n[scales.total]\nmin = 0\nmax = 26\n'
    )
    return command("check", folder / "study.toml")


def test_check_prints_the_ledger_and_every_fault_by_row_without_an_id(tmp_path):
    done = check(
        tmp_path,
        "Title||person_id,start,end|X1,2020-01-01,2021-01-01|X2,2021-01-01,2020-01-01",
        "person_id,date,total|X1,2020-02-01,5||X1,SECRET,5|X1,2020-03-01,4321|X9,2020-03-01,5",
    )
    assert done.code == 2 and "assessments (total): 4 rows" in done.out
    for fault in (
        "p.csv, row 5: ends before it starts",
        "a.csv, row 4: date is unreadable",
        "a.csv, row 5: total is outside 0 to 26",
        "a.csv, row 6: unknown person",
    ):
        assert fault in done.err
    assert not any(value in done.out + done.err for value in ("X1", "X9"))


def test_check_reports_the_doubts_about_every_table_at_once(tmp_path):
    done = check(
        tmp_path,
        "person_id,start,end|007,01/02/2020,2021-01-01",
        "person_id,date,total|7,2020-02-01,5",
    )
    assert done.code == 2 and "date_order" in done.err and "leading_zeros" in done.err


def test_lines_that_differ_only_in_their_column_share_a_code(tmp_path):
    people = "person_id,start,end|1,2020-01-01,2021-01-01|2,soon,2021-01-01"
    text = "person_id,date,total|1,2020-02-01,5|1,never,5|1,2020-03-01,77"
    ledger = small(tmp_path, people=people, assessments=text).ledger
    faults = ledger[ledger["status"] == LedgerStatus.FAULT]
    assert dict(zip(faults["reason"], faults["code"], strict=True)) == {
        "start is unreadable": LedgerCode.UNREADABLE_DATE,
        "date is unreadable": LedgerCode.UNREADABLE_DATE,
        "total is outside 0 to 26": LedgerCode.OUT_OF_RANGE,
    }
