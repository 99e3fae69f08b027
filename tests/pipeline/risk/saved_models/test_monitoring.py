import datetime as dt
from functools import cache

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess import InputError
from reassess_schema.model_card import Records
from reassess_schema.model_file import TimeShape
from saved import FITTED_ON, export, fitted, frames, settings
from support import tiny

pytestmark = pytest.mark.slow


def model():
    return fitted(FITTED_ON).risk_models


@cache
def validated(shift_ratio=1.0):
    return reassess.validate(settings(), model(), **export(shift_ratio).frames)


def line(validation, metric):
    return validation.monitoring.set_index("metric").loc[metric]


def test_expected_events_are_the_hazard_over_the_new_days_at_risk():
    """By hand: at 0.01 a day, with the model's last day 100 and the records' 300."""
    people = [("early", 0, 90), ("failed", 0, 300), ("carried", 0, 300), ("later", 50, 250)]
    people += [("new", 200, 300), ("also", 10, 300)]
    scores = [(who, start, 5) for who, start, _ in people]
    events = [("failed", 100, "violent"), ("later", 150, "violent")]
    study, given = tiny(people, scores, events)
    study["data"]["extract_date"], study["outcomes"] = 300, {}
    own = model().outcomes["violent"]
    size = len(own.coef) - len(own.inputs)
    flat = own.model_copy(
        update={
            "inputs": [], "traits": {}, "scales": ["stable"], "horizon_days": 60, "repeat": None,
            "coef": [0.0] * size, "variance": np.zeros((size, size)).tolist(),
            "competing_coef": None, "delay": type(own.delay)(),
            "time_shape": TimeShape(days=[0], log_hazard=[np.log(0.01)]),
        }
    )  # fmt: skip
    card = model().card.model_copy(
        update={
            "outcome_types": {"violent": own.event_types},
            "event_types": {},
            "records": Records(),
        }
    )
    file = model().model_copy(
        update={"time": "days", "last_day": 100, "outcomes": {"violent": flat}, "card": card}
    )
    eo = line(reassess.validate(study, file, **given), "eo")
    assert (eo["people"], eo["events"], eo["status"]) == (4, 1, "too early")
    assert eo["expected"] == pytest.approx(0.01 * (200 + 50 + 100 + 200))
    everyone = line(reassess.validate(study, file, new_people=True, **given), "eo")
    assert everyone["expected"] == pytest.approx(0.01 * (90 + 100 + 300 + 100 + 100 + 290))


def test_a_sound_model_is_ok_and_its_parts_add_up():
    found, eo = validated(), line(validated(), "eo")
    assert list(found.monitoring)[:6] == ["outcome", "metric", "value", "low", "high", "status"]
    assert {line(found, metric)["status"] for metric in ("eo", "slope", "auc")} == {"ok"}
    assert "drifted" not in {*found.monitoring["status"]}
    genders = found.tables["monitoring_groups"].query("column == 'Gender'")
    for parts in (genders, found.tables["monitoring_periods"]):
        assert parts["events"].sum() == eo["events"]
        assert parts["expected"].sum() == pytest.approx(eo["expected"], rel=0.01)


def test_on_its_own_records_a_model_expects_what_happened():
    file = fitted().risk_models
    found = reassess.validate(settings(), file, new_people=True, accept=True, **frames())
    assert line(found, "eo")["value"] == pytest.approx(1, abs=0.05)
    assert line(found, "slope")["value"] == pytest.approx(1, abs=0.15)


def test_the_records_that_it_was_fitted_to_are_no_evidence():
    found = reassess.validate(settings(), fitted().risk_models, **frames())
    assert {*found.monitoring["status"]} == {"too early"}
    assert (line(found, "eo")["events"], found.recalibrated) == (0, None)
    soon = reassess.validate(settings(as_of=FITTED_ON + dt.timedelta(60)), model(), **frames())
    assert (line(soon, "eo")["status"], soon.recalibrated) == ("too early", None)


def test_a_doubled_hazard_is_found_and_recalibration_removes_it(tmp_path):
    found, given = validated(2.0), export(2.0).frames
    eo = line(found, "eo")
    assert (eo["status"], eo["low"] < 0.5 < eo["high"]) == ("drifted", True)
    (path := tmp_path / "model.json").write_text(found.recalibrated.model_dump_json())
    old, new = (reassess.score(settings(), m, **given).caseload for m in (model(), path))
    ratio = (np.log1p(-new["risk"]) / np.log1p(-old["risk"])).dropna()
    np.testing.assert_allclose(ratio, 1 / eo["value"], rtol=0.05)
    assert "recalibrated" in found.recalibrated.card.recalibrations[0]
    assert line(reassess.validate(settings(), path, **given), "eo")["status"] == "too early"
    rewound = found.recalibrated.model_copy(update={"last_day": model().last_day})
    again = reassess.validate(settings(), rewound, **given)
    assert line(again, "eo")["value"] == pytest.approx(1)


def test_a_group_has_drifted_only_if_it_differs_from_the_others():
    assert "drifted" not in {*validated(2.0).tables["monitoring_groups"]["status"]}
    clients = export().files["clients"]
    largest = clients["Ethnicity"].mode()[0]
    unseen = clients.loc[clients["Ethnicity"] == largest, "Client No"].sample(
        frac=0.7, random_state=1
    )
    given = frames(charges=lambda charges: charges[~charges["Client No"].isin(unseen)])
    judged = reassess.validate(settings(), model(), accept=True, **given)  # old charges went too
    groups = judged.tables["monitoring_groups"]
    drifted = groups[groups["status"] == "drifted"]
    assert {*drifted["column"]} == {"Ethnicity"} and largest in {*drifted["group"]}


def test_scores_that_no_longer_rank_people_are_found():
    def shuffled(forms):
        """Each person's forms keep their dates, and take other people's answers."""
        answers = forms.columns.difference(["Client No", "Assessed On", "Assessed By"])
        others = forms[answers].sample(frac=1, random_state=1)
        return forms.assign(**others.set_axis(forms.index))

    given = frames(stable=shuffled, acute=shuffled, static=shuffled)
    found = reassess.validate(settings(), model(), **given)
    assert line(found, "auc")["status"] == "drifted"
    assert line(found, "slope")["value"] < line(validated(), "slope")["low"]


def test_a_shift_in_scores_is_named():
    total = "Static Total"
    given = frames(
        static=lambda t: t.assign(**{total: (pd.to_numeric(t[total]) + 2).clip(upper=12)})
    )
    found = reassess.validate(settings(), model(), **given)
    mix = found.tables["monitoring_case_mix"]
    assert mix.loc[mix["status"] == "drifted", "input"].tolist() == ["static"]
    assert line(found, "case_mix")["status"] == "drifted"


def test_a_model_with_no_last_day_is_judged_only_on_new_people():
    with pytest.raises(InputError, match="--new-people"):
        reassess.validate(settings(), model().model_copy(update={"last_day": None}), **frames())
