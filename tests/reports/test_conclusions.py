"""A shared conclusion is the exact one, or is withheld because its evidence is hidden."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.engine.conclusions import ask
from reassess.engine.stage import once
from reassess.engine.tables import ExactTables
from reassess.simulate import simulate
from reassess.stages import draw_conclusions
from reassess_reports.disclosure import share
from reassess_schema.outputs import columns
from reassess_schema.outputs.conclusions import Conclusion, Question, YesNo
from reassess_schema.outputs.cox.questions import CoxQuestion, Strength
from reassess_schema.outputs.registry import declared_tables
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale
from reporting import QUICK, results_of, shared_of, staff_of, text_of
from support import one_outcome, tiny


def exact_and_shared(results):
    return results.tables["conclusions"], shared_of(results).tables["conclusions"]


def two_outcomes(general, violent):
    """200 people, of whom the first few reoffend."""
    rng = np.random.default_rng(0)
    study, frames = tiny(
        [(i, 0, 800) for i in range(200)],
        [(i, day, rng.integers(27)) for i in range(200) for day in (0, 90)],
        [(i, 100 + i, "general" if i < general else "violent") for i in range(general + violent)],
        **QUICK,
    )
    study["outcomes"] = {"any": ["general", "violent"], "violent": ["violent"]}
    return reassess.analyse(study, **frames)


def test_ten_events_give_conclusions_that_are_not_shared():
    exact, shared = (t[t["outcome"] == "violent"] for t in exact_and_shared(two_outcomes(40, 10)))
    assert exact.set_index("question").loc["score_to_use", "answer"] in QUICK["rules"]
    assert shared.empty


def test_raters_and_rare_groups_are_not_named():
    agency = simulate(600)
    officers, scored = np.resize(["Ms Quill", "Mr Quill"], 600), agency.frames["assessments"]
    people = agency.frames["people"].assign(officer=officers)
    people["region"] = people["region"].mask(people.index < 4, "Tinyville")
    frames = agency.frames | {
        "people": people,
        "assessments": scored.assign(rater=np.resize(officers, len(scored))),
    }
    study = one_outcome(agency, **QUICK, groups=["officer", "region"])
    exact, shared = exact_and_shared(reassess.analyse(study, only="accuracy", **frames))
    for name in ("Quill", "officer", "Tinyville"):
        assert name in exact.to_csv()
        assert name not in shared.to_csv()


STUDY = Study(scales={"s": Scale(min=0, max=26)}).with_analysis(shareable=["region"])
EFFECTS = [
    columns.label("column", "", key=True),
    columns.record_label("group", "", key=True, names_from="column"),
    columns.PEOPLE,
    columns.mean("eo", ""),
    columns.estimate("bic", "", exact_only=True),
]


class Asked(Question):
    FIRST = "first", YesNo
    SECOND = "second", YesNo


def high(question, row, **more):
    return Conclusion(question, YesNo.YES if row.eo > 1 else YesNo.NO, **more)


@pytest.fixture
def shared_by(monkeypatch):
    """What one judge's conclusions share, from a row for each group of (people, E/O)."""
    monkeypatch.setitem(declared_tables(), "new", TableSpec("new", None, "", EFFECTS))

    def shared(judge, **groups):
        judges = [(judge, once)]
        monkeypatch.setattr("reassess.stages.JUDGES", judges)
        rows = [("region", name, *cells, 812.3456) for name, cells in groups.items()]
        tables = {"new": pd.DataFrame(rows, columns=[column.name for column in EFFECTS])}
        return share(STUDY, tables | {"conclusions": ask(judges, STUDY, tables)})["conclusions"]

    return shared


def test_a_small_group_withholds_its_own_answer_and_no_other(shared_by):
    def judge(evidence):
        for row in evidence.rows("new"):
            yield high(Asked.FIRST, row, subject=row.column, group=row.group, value=row.eo)

    shared = shared_by(judge, a=(150, 1.004), b=(5, 3), c=(500, 0.876))
    assert shared[["group", "answer", "value"]].to_numpy().tolist() == [
        ["a", "yes", 1.0],
        ["c", "no", 0.88],
    ]


def test_a_hidden_cell_is_not_told_by_which_questions_follow(shared_by):
    def judge(evidence):
        yield high(Asked.FIRST, evidence.row("new", group="a"))
        if evidence.row("new", group="b").eo > 1:
            yield high(Asked.SECOND, evidence.row("new", group="a"))

    low, above = (shared_by(judge, a=(500, 2), b=(5, eo)) for eo in (0.5, 3))
    assert low.to_csv() == above.to_csv()
    assert list(low["question"]) == ["first"]
    assert list(shared_by(judge, a=(500, 2), b=(50, 3))["question"]) == ["first", "second"]


def test_a_conclusion_is_no_more_precise_than_its_table_and_keeps_exact_only_cells(shared_by):
    def judge(evidence):
        row = evidence.row("new")
        yield high(Asked.FIRST, row, value=row.eo, low=row.people, threshold=row.eo / 3)
        yield high(Asked.SECOND, row, value=row.bic, low=row.bic - 1, threshold=2)

    shared = shared_by(judge, a=(83, 1.2345))[["value", "low", "threshold"]]
    assert shared.fillna(-1).to_numpy().tolist() == [[1.2, 85, 0.41], [-1, -1, 2]]


@pytest.fixture(scope="module")
def checked():
    return results_of(1200, only=["models", "checks"])


def with_tables(results, **tables):
    tables = {**results.tables, **tables}
    tables["conclusions"] = draw_conclusions(results.study, tables)
    return replace(results, tables=ExactTables(tables))


def test_a_margin_that_rounds_onto_its_threshold_keeps_its_verdict(checked):
    verdicts = checked.tables["verdicts"].assign(margin=10.003, verdict=Strength.VERY_STRONG)
    shared = shared_of(with_tables(checked, verdicts=verdicts))
    strength = shared.row("conclusions", question=CoxQuestion.STRENGTH_OF_WINNER)
    assert (strength.answer, strength.value) == (Strength.VERY_STRONG, 10)
    assert shared.row("verdicts").verdict == Strength.VERY_STRONG
    assert Strength.VERY_STRONG in text_of(shared)


@pytest.mark.parametrize(("bound", "days"), [(0.0096, 692), (0.0104, 346)])
def test_both_reports_advise_the_same_interval(checked, bound, days):
    losses = checked.tables["reassessment_intervals"].iloc[[0, 1, 1, 1]]
    losses = losses.assign(
        interval_days=[173, 346, 692, None], loss_low=-0.01, loss_high=[0, 0.004, bound, 0.05]
    )
    results = with_tables(checked, reassessment_intervals=losses)
    for view in (staff_of(results), shared_of(results)):
        assert view.row("conclusions", question=CoxQuestion.LONGER_INTERVAL_LOSES).at == days
        assert f"every {days} days" in text_of(view)
