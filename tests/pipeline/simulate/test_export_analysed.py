"""The pipeline, given a raw export, finds the events and hazard ratios that are really there."""

import numpy as np
import pytest

import reassess
from reassess.simulate import ExportWorld, simulate_export

SIGMAS = 3.5


def test_every_dated_first_offence_after_the_first_assessment_is_counted():
    export = simulate_export(3_000, ExportWorld(blank_offence_share=0, acute_days=3000))
    episodes = export.truth.episodes
    forms = export.files["stable"].merge(episodes, left_on="Client No", right_on="person_id")
    history = (forms["Assessed On"] - forms["start"]).dt.days >= -365
    entry = forms[history].groupby(["person_id", "start"])["Assessed On"].min()
    offences = export.truth.offences.query("exported").merge(episodes, on="person_id")
    first = offences.query("start <= date <= end").groupby(["person_id", "start"])["date"].min()
    expected = first[first > entry.reindex(first.index)].reset_index().query("date > start")

    study = export.study
    study["analysis"]["rules"] = ["latest"]
    events = reassess.intervals(study, "stable", "any", **export.frames).query("event == 1")
    days = (expected["date"] - expected["start"]).dt.days
    assert len(expected) > 500
    assert {*zip(events["person_id"], events["stop"], strict=True)} == {
        *zip(expected["person_id"], days, strict=True)
    }


@pytest.mark.slow
def test_with_true_scores_on_the_forms_every_hazard_ratio_is_recovered():
    # Swings in the acute score outpace monthly forms, which would weaken its ratio.
    world = ExportWorld(acute_swing=0, stable_days=90, acute_days=90)
    export = simulate_export(8_000, world)
    study = export.study
    for scale in ("stable", "acute"):
        forms, total = export.files[scale], f"{scale.title()} Total"
        true = export.truth.scores(forms["Client No"], forms["Assessed On"])
        forms[total] = true[scale].to_numpy()
        study["scales"][scale] = {"column": total, "min": -40, "max": 60, "sem": 1}
    # As a static scale it is only a covariate, and is not analysed in its own right.
    study["scales"]["acute"]["static"] = True
    study["analysis"] |= {
        "covariates": ["static", "age", "acute"],
        "rules": ["latest"],
        "outcomes": ["any"],
    }
    fitter = reassess.analyse(study, only="models", **export.frames).models[
        "stable", "any", "latest"
    ]
    found = fitter.summary
    for term, ratio in {
        "score": world.stable_ratio,
        "static": world.static_ratio,
        "acute": world.acute_ratio,
        "age": world.age_ratio,
    }.items():
        error = found.loc[term, "se(coef)"]
        assert found.loc[term, "coef"] == pytest.approx(np.log(ratio), abs=SIGMAS * error)
