"""Ids that were merged into others."""

import numpy as np
import pandas as pd
import pytest

from case_files import run_of
from exports import YEAR, agency, clean, contents, lines, refusal, scores, small
from reassess.ingest.load import load

ASSESSED = "person_id,date,total|1,2020-02-01,5|T1,2020-03-01,6|T2,2020-04-01,7"


def merged(folder, pairs, data=None, **texts):
    texts = {"assessments": ASSESSED} | texts
    return small(folder, data, merged_ids=f"retired,surviving|{pairs}", **texts)


def split_over_ids(export, seed):
    """Everyone gets a chain of retired ids, and each row takes any one of its person's ids."""
    rng, people = np.random.default_rng(seed), export.frames["people"]
    ids = people["person_id"].unique().astype(str)
    links = [(f"{'T' * n}{i}", f"{'T' * (n - 1)}{i}") for i in ids for n in (1, 2, 3)]
    export.frames["people"] = pd.concat([people, people.sample(50, random_state=seed)])
    for frame in export.frames.values():
        prefix = rng.choice(["", "T", "TT", "TTT"], len(frame))
        frame["person_id"] = prefix + frame["person_id"].astype(str)
    export.frames["merged_ids"] = pd.DataFrame(
        rng.permutation(links), columns=["retired", "surviving"]
    )
    return export


@pytest.mark.parametrize("seed", range(3))
def test_splitting_people_over_ids_changes_nothing(seed, tmp_path):
    export = split_over_ids(agency(tmp_path), seed)
    assert contents(load(export.study, export.frames))[0] == clean()[1][0]


def test_every_merge_is_in_the_ledger(tmp_path):
    intake = merged(tmp_path, "T2,T1|T1,1|T2,1|T1,1|2,2|8,9|T3,NULL")
    assert scores(intake) == [(0, 31, 5), (0, 60, 6), (0, 91, 7)]
    assert lines(intake, "merged_ids") == {
        "used": 3,
        "repeats an earlier row": 1,
        "merges no id into another": 1,
        "not in the people table": 1,
        "one of the two ids is blank": 1,
    }


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        ("T1,T2|T2,T1", "rows 2, 3: these ids are merged in a loop"),
        ("T1,T2|T2,1|1,T1", "loop"),
        ("T1,1|T1,2", "two different people"),
        ("|".join(f"T{i},0" for i in range(30)), "missing_in"),
    ],
)
def test_merges_that_cannot_be_right_stop_a_run(pairs, cause, tmp_path):
    message = str(refusal(merged, tmp_path, pairs))
    assert cause in message and "T1" not in message


def test_merged_ids_are_spelt_as_elsewhere(tmp_path):
    assert len(scores(merged(tmp_path, "T1,1.0|T2,1"))) == 3
    assert "leading_zeros" in str(refusal(merged, tmp_path, "T1,001|T2,1"))
    assert "id_case" in str(refusal(merged, tmp_path, "t1,1|T2,1"))
    data = {"leading_zeros": "ignore", "id_case": "ignore"}
    assert len(scores(merged(tmp_path, "t1,001|T2,1", data))) == 3


def test_the_surviving_row_wins_and_its_blanks_are_filled(tmp_path):
    intake = merged(
        tmp_path,
        "T1,1|T2,2",
        people="person_id,sex,prior|T1,F,3|1,M,|2,F,1|T2,F,1",
        supervision=f"person_id,start,end|T1,{YEAR}|2,{YEAR}",
        analysis={"covariates": ["sex", "prior"]},
    )
    assert intake.cohort.traits.to_numpy().tolist() == [["M", 3], ["F", 1]]
    assert not intake.faults and intake.ledger.query("code == 'merged_id'")["rows"].sum() == 2


def test_the_merges_may_be_a_column_of_the_people_table(tmp_path):
    source = {"path": "people.csv", "columns": {"retired": "person_id", "surviving": "now"}}
    people = f"person_id,start,end,now|1,{YEAR},NULL|T1,{YEAR},1|T2,{YEAR},"
    intake = small(tmp_path, {"merged_ids": source}, people=people, assessments=ASSESSED)
    assert intake.cohort.person_id.tolist() == ["1", "T2"] and not intake.faults


def test_a_retired_id_finds_its_persons_page(tmp_path):
    export = split_over_ids(agency(tmp_path), 0)
    pages = run_of(tmp_path / "run", export.settings, export.frames, only=("change",))
    assert pages.person_html("TT7") == pages.person_html("7")
