"""The Python API gives conclusions that are true of simulated worlds."""

import pytest

from reporting import fast_drift, no_signal, results_of

pytestmark = pytest.mark.xdist_group("reports")


def answers(results):
    table = results.tables["conclusions"]
    return table.drop_duplicates("question").set_index("question")


def test_scores_that_drift_fast():
    results = fast_drift()
    found = answers(results)
    assert list(results.tables["conclusions"])[:4] == ["scale", "outcome", "question", "answer"]
    assert found.loc["score_to_use", "answer"] == "latest"
    for question in ("scale_predicts", "change_matters"):
        assert found.loc[question, "answer"] == "yes", question
    assert found.loc["risk_ranks", "answer"] == "well"
    latest = results.tables["models"].set_index("rule").loc["latest"]
    evidence = found.loc["scale_predicts", ["value", "low", "high", "p", "threshold"]]
    assert list(evidence) == pytest.approx([*latest[["hr", "hr_low", "hr_high", "p"]], 0.05])


def test_scores_that_say_nothing():
    found = answers(no_signal())["answer"]
    assert [*found[["scale_predicts", "change_matters"]]] == ["no clear sign", "cannot tell"]
    assert found["risk_ranks"] == "no better than chance"


def test_too_few_events():
    found = answers(results_of(25)).loc[["basis_of_advice", "change_matters", "risk_ranks"]]
    assert [*found["answer"]] == ["rules could not be compared", "cannot tell", "cannot tell"]
    assert set(found["cause"]) == {"too few events"}


@pytest.mark.parametrize(
    ("part", "asked", "not_asked"),
    [("models", "score_to_use", "change_matters"), ("change", "change_matters", "scale_adds")],
)
def test_a_part_that_was_left_out_has_no_rows(part, asked, not_asked):
    questions = answers(results_of(400, only=part)).index
    assert asked in questions
    assert not_asked not in questions
