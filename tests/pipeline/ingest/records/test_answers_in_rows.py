"""Long tables of answers, scores in words, and official levels."""

import numpy as np
import pandas as pd
import pytest

import reassess
from exports import ITEMS, agency, cohort_of, lines, refusal, scores, small
from reassess.ingest.load import inspect, load
from reassess_schema.study import load_study, parse_study
from support import case

SCALE = {"items": ["a", "b"], "item_min": 0, "item_max": 2, "min": 0, "max": 4}
FORMS = (
    "form_id,person_id,date,status|1,1,2020-02-01,Final|2,2,2020-02-01,Final|3,2,2020-03-01,Draft"
)
WORDS = {0: "0 - No concern", 1: "Some concern (1)", 2: "Much"}


def joined(folder, answers, forms=FORMS, scale=None, **data):
    (folder / "long.csv").write_text(f"form_id,item,answer|{answers}\n".replace("|", "\n"))
    data["assessments"] = {"answers": "long.csv", "drop": {"status": ["Draft"]}}
    return small(folder, data, SCALE | (scale or {}), assessments=forms)


def scored(export):
    found = vars(load(export.study, export.frames).cohort.scores["stable"])
    return {n: np.nan_to_num(own, nan=-9).tolist() for n, own in found.items() if own is not None}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", ["joined", "with form ids", "by day and rater"])
def test_reshaping_items_to_long_changes_nothing(shape, seed, tmp_path):
    export, rng = agency(tmp_path), np.random.default_rng(seed)
    export.settings["scales"]["stable"] = {
        "preset": "STABLE-2007",
        "items": ITEMS,
        "column": "total",
    }
    export.settings["scales"]["stable"] |= {"max_missing_items": 1, "answer_values": {"much": 2}}
    wide = export.frames["assessments"].drop_duplicates(["person_id", "date", "rater"]).copy()
    wide[ITEMS] = wide[ITEMS].mask(rng.random((len(wide), 13)) < 0.03)
    export.frames["assessments"] = wide
    expected = scored(export)
    forms = wide.assign(form_id=rng.permutation(len(wide)))
    long = forms.melt(forms.columns.difference(ITEMS), var_name="item", value_name="answer")
    long = long[long["answer"].notna() | (rng.random(len(long)) < 0.5)]
    long = pd.concat([long, long[::50]]).sample(frac=1, random_state=seed)
    long["answer"] = long["answer"].map(WORDS)
    if shape == "joined":
        export.data["assessments"] = {"answers": {}}
        export.frames["assessments"] = forms.drop(columns=ITEMS)
        export.frames["answers"] = long[["form_id", "item", "answer"]]
    else:
        export.frames["assessments"] = long.drop(columns=["form_id"] * (shape != "with form ids"))
    assert scored(export) == expected
    assert sum(lines(inspect(export.study, export.frames), "answers").values()) == len(long)


def test_every_answer_is_in_the_ledger(tmp_path):
    answers = (
        "1,a,1|1,A,1 - Some|1,b,2|1,b,|1,note,hello|2,a,0|2,a,2|2,b,1|3,a,0|3,a,1|9,a,1|,a,1|1,,1"
    )
    intake = joined(tmp_path, answers)
    assert scores(intake) == [(0, 31, 3)]
    assert lines(intake, "answers") == {
        "used": 2,
        "repeats an earlier row": 1,
        "no answer": 1,
        "no scale uses its item": 1,
        "its item has another answer on the same form": 2,
        "its assessment is not used": 3,
        "its form is not among the assessments": 1,
        "form_id is blank": 1,
        "its item is blank": 1,
    }
    assert lines(intake, "assessments")["a has conflicting answers"] == 1


def test_answers_are_not_given_to_two_people_who_share_a_form_id(tmp_path):
    intake = joined(tmp_path, "1,a,1|1,b,1", FORMS.replace("|2,2", "|1,2"))
    assert scores(intake) == [] and intake.blocking


def test_an_optional_item_may_not_apply_or_never_be_asked(tmp_path):
    optional = {"optional_items": ["b"]}
    for answers in ("1,a,1|1,b,Not applicable|2,a,2|2,b,N/A", "1,a,1|2,a,2"):
        assert scores(joined(tmp_path, answers, scale=optional)) == [(0, 31, 1), (1, 31, 2)]
    assert "never holds 'b'" in str(refusal(joined, tmp_path, "1,a,1|2,a,2"))


def test_a_form_is_dated_by_its_last_answer(tmp_path):
    text = "form_id,person_id,date,item,answer|7,1,2020-01-09,a,1|7,1,2020-01-11,b,2"
    assert scores(small(tmp_path, scale=SCALE, assessments=text)) == [(0, 10, 3)]


@pytest.mark.parametrize(
    ("written", "score"),
    [
        *((text, 1) for text in ("1 - Some", "1=Some", "1. Some", "(1) Some", "1: Some", "low")),
        *((text, None) for text in ("1-2 times", "1 or more", "1+", "1 - 2", "Some")),
    ],
)
def test_a_total_in_words(written, score, tmp_path):
    scale = {"column": "total", "min": 0, "max": 3, "answer_values": {"LOW": 1}}
    intake = small(
        tmp_path, scale=scale, assessments=f"person_id,date,total|1,2020-01-01,{written}"
    )
    assert scores(intake) == ([(0, 0, score)] if score else [])
    assert bool(intake.faults) == (score is None)


@pytest.mark.parametrize("parts", [2, 6, 54])
@pytest.mark.parametrize("instrument", [None, "X"])
def test_a_row_for_each_part_is_never_averaged(parts, instrument, tmp_path):
    rows = (
        f"|{i}-{p},{i},2020-02-01,X,s{p},{(i + p) % 3}" for i in range(30) for p in range(parts)
    )
    error = refusal(
        small,
        tmp_path,
        scale={"column": "total", "min": 0, "max": 26, "instrument": instrument},
        people=cohort_of(30),
        assessments="row,person_id,date,instrument,section,total" + "".join(rows),
    )
    assert "the column 'section' tells apart" in error.loggable and "s1" not in error.loggable


def test_second_opinions_are_averaged_though_each_row_has_an_id(tmp_path):
    rows = "".join(f"|{i}-{n},{i},2020-02-01,{4 + 2 * n}" for i in range(30) for n in (0, 1))
    intake = small(tmp_path, people=cohort_of(30), assessments="row,person_id,date,total" + rows)
    assert {score for *_, score in scores(intake)} == {5}


def with_levels(folder, levels, **settings):
    rows = [("a", 1, "X", 5, levels[1]), ("a", 9, "Y", "", levels[0]), ("a", 20, "X", 6, "")]
    frames = {
        "people": pd.DataFrame({"person_id": ["a"], "start": 0, "end": 90}),
        "assessments": pd.DataFrame(
            [*rows, ("a", 30, "X", 6, 1)],
            columns=["person_id", "date", "instrument", "total", "Final Level"],
        ),
    }
    settings |= {"data": {"time": "days"}, "official": {"levels": levels}}
    settings["scales"] = {"total": {"min": 0, "max": 9, "instrument": "X"}}
    return inspect(parse_study(settings, folder), frames)


@pytest.mark.parametrize("levels", [["Low", "High"], [4, 2]])
def test_a_level_is_its_rank_whatever_the_instrument(levels, tmp_path):
    intake = with_levels(tmp_path, levels)
    found = intake.cohort.scores["final_level"]
    assert (found.day.tolist(), found.value.tolist()) == ([1, 9], [2, 1])
    assert ["not an official level" in fault for fault in intake.faults] == [True]


def levelled(tmp_path, levels):
    export = agency(tmp_path)
    forms = export.frames["assessments"]
    export.frames["assessments"] = pd.concat([forms.assign(final_level=own) for own in levels])
    export.settings["official"] = {"levels": ["Low", "Mid", "High"]}
    return load(export.study, export.frames).cohort.scores["final_level"]


@pytest.mark.parametrize("levels", [["Low", "High"], ["High", "Low"]])
def test_of_two_levels_on_one_day_the_higher_stands(levels, tmp_path):
    assert {*levelled(tmp_path, levels).value} == {3}


def test_an_emptied_column_of_levels_stops_the_run(tmp_path):
    assert "no level in any row" in str(refusal(levelled, tmp_path, [""]))


def test_a_level_that_no_source_has_is_no_term(tmp_path):
    analysis = {"covariates": ["calculated_level"]}
    error = refusal(with_levels, tmp_path, ["Low", "High"], analysis=analysis)
    assert 'calculated_level = "Your Header"' in str(error)


def test_the_states_norms_are_by_rank():
    norms = load(load_study(case("state") / "study.toml")).norms[1]
    assert norms.to_dict() == {1: 0.08, 2: 0.13, 3: 0.2, 4: 0.3, 5: 0.45}


def test_levels_enter_a_risk_model_only_when_named(tmp_path):
    export = agency(tmp_path)
    assessed = export.frames["assessments"]
    assessed["final_level"] = np.where(assessed["total"] > 8, "High", "Low")
    export.settings["official"] = {"levels": ["Low", "High"]}
    for covariates in ([], ["final_level"]):
        export.settings["analysis"] |= {"covariates": covariates, "bootstrap": 0, "folds": 2}
        results = reassess.analyse(export.study, **export.frames)
        assert {*results.risk_models.outcomes["any"].scales} == {"stable", *covariates}
        assert {*results.tables["models"]["scale"], *results.restricted["change"]["scale"]} == {
            "stable"
        }
        assert ("final_level" in {*results.tables["model_steps"]["term"]}) == bool(covariates)
