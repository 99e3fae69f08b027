"""No adverse row of `conclusions` goes unworded, whatever its scale and outcome."""

from dataclasses import replace
from enum import StrEnum

import pandas as pd
import pytest

from reassess.engine.tables import ExactTables
from reassess_reports.report import build_report
from reassess_schema.outputs.change.questions import ChangeQuestion
from reassess_schema.outputs.cox.questions import CoxQuestion
from reassess_schema.outputs.instrument.questions import InstrumentQuestion
from reassess_schema.outputs.risk.questions import RiskQuestion
from reporting import altered, hostile_results, staff_of, text_of

# What is not adverse is listed, so that a new question or answer fails here until it is worded.
NEVER_ADVERSE = {
    "cannot tell",
    "not clearly off",
    "not clearly out of order",
    "in order",
    "too imprecise to grade",
    "too imprecise to say",
    "well",
    "moderately well",
    "better than chance",
    "little or nothing",
    "it gains",
}
NOT_ADVERSE_HERE = {
    "scale_predicts": {"yes"},
    "scale_adds": {"yes", "a little"},
    "rate_with_period": {"lower", "no clear difference"},
    "step_down_rate": {"lower"},
    "basis_of_advice": {
        "no rule is clearly better",
        "clearly better than the default",
        "scores never change",
        "only one rule",
        "rules could not be compared",
        "decided on another outcome",
        "named in risk_terms",
    },
}
NOTHING_FOUND = {"no clear sign", "no clear difference"}
# Any answer to these is given, for every scale and outcome, in the section that asks them.
IN_THEIR_SECTIONS = {
    "change_matters",
    "first_score_loses",
    "longer_interval_loses",
    "strength_of_winner",
    "overrides_add",
    "back_test_missed",
    "rate_per_step",
}
ADVERSE = [
    (question, answer)
    for topic in (ChangeQuestion, CoxQuestion, InstrumentQuestion, RiskQuestion)
    for question in topic
    if issubclass(question.answers, StrEnum) and question not in IN_THEIR_SECTIONS
    for answer in question.answers
    if answer not in NEVER_ADVERSE | NOT_ADVERSE_HERE.get(question, NOTHING_FOUND)
]


@pytest.mark.parametrize(("question", "answer"), ADVERSE)
def test_an_adverse_answer_for_the_last_outcome_is_stated_with_its_evidence(question, answer):
    view = staff_of(hostile_results())
    row = {"scale": "stable", "outcome": "sexual", "question": question, "answer": answer}
    row |= {"subject": "region", "group": "North", "rule": "latest"}
    row |= {"statistic": "hr", "value": 5.8, "low": 1.7, "high": 24.4}
    table = pd.DataFrame([row]).reindex(columns=view.tables["conclusions"].columns)
    only = replace(view, tables=ExactTables({"conclusions": table}))
    (said,) = build_report(only).sections[0].blocks[1].items
    assert said.endswith("[sexual: hazard ratio 5.80 (1.70 to 24.40)].") and "{" not in said


def test_a_large_ratio_for_a_later_outcome_is_shown_though_its_answer_is_the_same():
    view = staff_of(hostile_results())
    effects = view.tables["change_effects"]
    last = (effects["outcome"] == "sexual") & (effects["term"] == "real_change")
    figures = {"hr": 5.8, "hr_low": 0.7, "hr_high": 24.4, "reason": None}
    view = altered(
        view, "change_effects", **{k: effects[k].mask(last, v) for k, v in figures.items()}
    )
    assert "stable, sexual 5.80 (0.70 to 24.40)" in text_of(view)
