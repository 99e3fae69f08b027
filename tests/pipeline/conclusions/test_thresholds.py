"""Each question, on hand-made evidence from both sides of its threshold."""

import pandas as pd
import pytest

from reassess.change.conclusions import measurement
from reassess.cox.conclusions import combined, rules
from reassess.cox.rules.ranking import verdict
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.conclusions import Conclusion
from reassess_schema.outputs.reasons import Cause
from reassess_schema.outputs.spec import UndeclaredError
from reassess_schema.study.scale import Scale
from tests.pipeline.conclusions.helpers import RISK, STRENGTHS, answer, drawn, ratio


def race(lead=20, hr=1.2, p=0.001, first_p=0.5, best="latest"):
    """Two rules, of which `first` is behind by `lead`."""
    models = [
        ratio(hr, p, rule=best, bic=100, delta_bic=0),
        ratio(1.1, first_p, rule="first", bic=100 + lead, delta_bic=lead),
    ]
    return {
        "models": models,
        "verdicts": [verdict(pd.DataFrame(models))],
        "advice": [{"rule": best}],
    }


def test_a_question_takes_only_its_own_answers():
    with pytest.raises(ValueError, match="too high"):
        Conclusion(ChangeQuestion.CHANGE_MATTERS, "too high")


def test_a_renamed_column_raises():
    with pytest.raises(UndeclaredError, match="copied_share"):
        drawn(measurement.scores_copied, "scores_copied", copying=[{"items_carried": 0}])


@pytest.mark.parametrize(
    ("lead", "strength"),
    [
        (1.99, "no clear winner"),
        (2, "positive"),
        (5.99, "positive"),
        (6, "strong"),
        (9.99, "strong"),
        (10, "very strong"),
    ],
)
def test_the_lead(lead, strength):
    assert answer(rules.compare_rules, "strength_of_winner", **race(lead)) == strength


def test_no_model_means_no_winner():
    verdicts = [{"verdict": "not estimable", "cause": Cause.SEPARATION}]
    (found,) = drawn(rules.compare_rules, "strength_of_winner", verdicts=verdicts)
    assert (found.answer, found.cause) == ("not estimable", Cause.SEPARATION)


@pytest.mark.parametrize(
    ("evidence", "scale", "expected", "rule"),
    [
        (race(p=0.0499), RISK, "yes", "latest"),
        (race(p=0.05, first_p=0.0001), RISK, "no clear sign", "latest"),
        (race(hr=0.99), RISK, "the wrong way", "latest"),
        (race(hr=0.99), STRENGTHS, "yes", "latest"),
        (race(hr=1.01), STRENGTHS, "the wrong way", "latest"),
    ],
)
def test_whether_the_scale_predicts(evidence, scale, expected, rule):
    (found,) = drawn(rules.compare_rules, "scale_predicts", scale, **evidence)
    assert (found.answer, found.rule, found.threshold) == (expected, rule, 0.05)


@pytest.mark.parametrize(
    ("p", "expected"), [(0.0499, "only by the second term"), (0.05, "no clear sign")]
)
def test_a_second_term(p, expected):
    tables = race(p=0.3, best="filtered_departure")
    tables["coefficients"] = [{"rule": "filtered_departure", "term": "departure", "p": p}]
    assert answer(rules.compare_rules, "scale_predicts", **tables) == expected


@pytest.mark.parametrize(
    ("top", "hr", "p", "expected"),
    [
        (99, 1.1, 0.0099, ("higher", 1, 1.1)),
        (100, 1.1, 0.0099, ("higher", 10, 2.593742)),
        (5, 0.9, 0.0099, ("lower", 1, 0.9)),
        (26, 1.1, 0.05, ("no clear difference", 1, 1.1)),
    ],
)
def test_the_rate_for_a_step(top, hr, p, expected):
    (found,) = drawn(rules.compare_rules, "rate_per_step", Scale(min=0, max=top), **race(9, hr, p))
    assert (found.answer, found.at, round(found.value, 6)) == expected


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({}, "yes"),
        ({"lr_p": 0.05, "p": 0.001}, "no clear sign"),
        ({"gain": 0.0199}, "a little"),
        ({"hr": 0.99}, "the wrong way"),
        ({"hr": 0.99, "lr_df": 2}, "yes"),
        ({"hr": None}, "cannot tell"),
    ],
)
def test_a_scale_adds_by_its_likelihood_ratio_test(changed, expected):
    step = ratio(1.1, 0.5, hr_low=0.9, hr_high=1.2, model="default", of_scale="s", lr_p=0.0499)
    step |= {"lr_df": 1, "gain": 0.02, "gain_low": 0, "gain_high": 0.04} | changed
    assert answer(combined.scale_adds, "scale_adds", model_steps=[step]) == expected


@pytest.mark.parametrize(("p", "expected"), [(0.0499, "yes"), (0.05, "no clear sign")])
def test_proportional_hazards(p, expected):
    test = [{"rule": "latest", "chisq": 3.8, "p": p}, {"rule": "latest", "chisq": 30, "p": 0}]
    assert answer(rules.hazard_ratio_changes, "hazard_ratio_changes", proportional=test) == expected


@pytest.mark.parametrize(
    ("given", "floor", "expected"),
    [
        (1.79, True, "too low"),
        (1.8, False, "not clearly off"),
        (2.2, False, "not clearly off"),
        (2.21, False, "too high"),
        (2.21, True, "cannot tell"),
        (None, False, "cannot tell"),
    ],
)
def test_the_studys_sem(given, floor, expected):
    data = {"source": "data", "sem": 2, "sem_low": 1.8, "sem_high": 2.2, "best": True}
    table = [{"source": "study", "sem": given}, data | {"floor": floor}]
    assert answer(measurement.study_sem, "study_sem", measurement=table) == expected


@pytest.mark.parametrize(
    ("totals", "items", "expected"),
    [
        (0.0199, 0, "no clear sign"),
        (0.02, None, "yes"),
        (0, 0.3, "yes"),
        (None, None, "cannot tell"),
    ],
)
def test_copying(totals, items, expected):
    copying = [{"copied_share": totals, "items_carried": items}]
    assert answer(measurement.scores_copied, "scores_copied", copying=copying) == expected


@pytest.mark.parametrize(
    ("spread", "expected"), [(1, "no clear sign"), (1.01, "yes"), (None, "cannot tell")]
)
def test_rater_spread(spread, expected):
    tables = {
        "rater_summary": [{"harshness_sd": spread}],
        "measurement": [{"used": False, "sem": 30}, {"used": True, "sem": 3}],
    }
    assert answer(measurement.raters_differ, "raters_differ", **tables) == expected


def test_the_best_growth_model():
    growth = [{"model": name, "bic": bic} for name, bic in (("a", None), ("b", 9), ("c", 8))]
    assert answer(measurement.best_growth_model, "best_growth_model", growth=growth) == "c"
