"""A scale has one score to use, whatever the outcome and whichever parts are run."""

from functools import cache

import pandas as pd
import pytest

import reassess
from reassess.simulate import World, simulate
from reassess.stages import STAGES
from reassess_schema.outputs.cox.questions import Basis
from reassess_schema.parts import Part, chosen_parts

AGENCY = simulate(400, World(drift=4, hazard_ratio=1.2))
EVENTS = AGENCY.frames["events"]
FRAMES = AGENCY.frames | {"events": pd.concat([EVENTS, EVENTS[:2].assign(type="arson")])}


def analyse(only, outcomes=("any",), **analysis):
    study = AGENCY.study
    study["outcomes"] |= {"rare": ["arson"]}
    rules = ["first", "latest", "filtered"]
    study["analysis"] |= {"outcomes": [*outcomes], "bootstrap": 10, "rules": rules} | analysis
    return reassess.analyse(study, only=only, **FRAMES)


@cache
def whole():
    return analyse(None)


def test_the_first_outcome_that_can_be_compared_decides_for_all():
    tables = analyse("models", ["rare", "violent", "any"]).tables
    advice = tables["advice"].set_index("outcome")
    assert {*advice["rule"]} == {*analyse("models", ["violent"]).tables["advice"]["rule"]}
    assert {*advice["decided_on"]} == {"violent"}
    assert [*advice["basis"].eq(Basis.OTHER_OUTCOME)] == [True, False, True]
    advised = tables["models"].merge(tables["advice"][["outcome", "rule"]]).dropna(subset="hr")
    assert [*advised["loss"]] == [0, 0]


@pytest.mark.parametrize(
    ("terms", "rule"),
    [
        (["highest(stable)"], "highest"),
        (["static:mean2(stable)"], "mean2"),
        (["first(stable)", "change(stable)"], "latest"),
    ],
)
def test_a_rule_in_risk_terms_is_the_advice_and_is_fitted(terms, rule):
    tables = analyse("models", risk_terms=terms).tables
    assert tables["advice"][["rule", "basis"]].to_numpy().tolist() == [[rule, Basis.NAMED]]
    assert {*tables["cross_check"]["rule"]} == {rule}


def test_everything_uses_the_advised_score():
    tables = {**whole().tables, **whole().restricted}
    assert [*tables["advice"]["rule"]] == ["filtered"]
    for name in ("reassessment_intervals", "proportional", "linearity", "current_scores"):
        assert {*tables[name]["rule"]} == {"filtered"}, name
    assert "filtered(stable)" in {*tables["model_steps"]["term"]}
    quoted = tables["conclusions"].query("question in ('scale_predicts', 'rate_per_step')")
    assert [*quoted["rule"]] == ["filtered"] * 2


def test_the_default_models_exported_rows_have_the_advised_score():
    rows = reassess.intervals(whole().study, outcome="any", model="default", **FRAMES)
    assert {*whole().combined_models["default", "any"].params_.index} <= {*rows}


def test_a_part_brings_every_stage_that_it_builds_on():
    part_of = {stage.name: stage.part for stage in STAGES}
    for stage in (stage for stage in STAGES if stage.builds_on):
        assert part_of[stage.builds_on] in (None, *chosen_parts([stage.part or Part.MODELS]))


@pytest.mark.slow
@pytest.mark.parametrize("part", Part)
def test_choosing_a_part_changes_no_figure(part):
    some, full = analyse(part), {**whole().tables, **whole().restricted}
    for name, table in {**some.tables, **some.restricted}.items():
        if name in ("notes", "conclusions"):
            assert {*table.to_csv(index=False).splitlines()} <= {
                *full[name].to_csv(index=False).splitlines()
            }
        else:
            pd.testing.assert_frame_equal(table, full[name], check_exact=True, obj=name)


@pytest.mark.parametrize("risk_terms", [["stable"], ["filtered(stable)"]])
def test_the_rules_alone_give_the_same_figures_without_measuring_error(risk_terms):
    alone, measured = (
        analyse(only, rules=["first", "latest"], risk_terms=risk_terms).tables
        for only in ("models", "checks")
    )
    for name in {*alone} - {"notes", "conclusions"}:
        pd.testing.assert_frame_equal(alone[name], measured[name], check_exact=True, obj=name)
