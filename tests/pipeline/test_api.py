import pickle

import pytest
from lifelines import CoxTimeVaryingFitter

import reassess
from reassess.simulate import simulate
from support import one_outcome


@pytest.fixture(scope="module")
def agency():
    return simulate(400)


def test_models_are_lifelines_fitters_that_hold_no_ids(agency, capsys):
    results = reassess.analyse(one_outcome(agency), only="models", **agency.frames)
    model = results.models["stable", "any", "latest"]
    assert isinstance(model, CoxTimeVaryingFitter)
    model.print_summary()
    row = results.tables["models"].set_index("rule").loc["latest"]
    assert f"number of events = {row['events']}" in capsys.readouterr().out
    assert model.summary.loc["score", "exp(coef) lower 95%"] == pytest.approx(row["hr_low"])
    assert b"S0000" not in pickle.dumps(model)
    assert "S0000" not in repr(results)


def test_only_limits_the_parts(agency):
    results = reassess.analyse(one_outcome(agency), only=["change"], **agency.frames)
    assert "change_effects" in results.tables
    assert results.parts == ("models", "change")
    assert not {"bootstrap", "model_steps"} & {*results.tables}


def test_mistakes_are_named(agency):
    with pytest.raises(reassess.InputError, match="No part is called 'model'"):
        reassess.analyse(agency.study, only="model", **agency.frames)
    with pytest.raises(TypeError, match="persons"):
        reassess.analyse(agency.study, persons=agency.frames["people"])
    with pytest.raises(reassess.InputError, match="outcomes: any, violent, sexual"):
        reassess.intervals(agency.study, **agency.frames)
