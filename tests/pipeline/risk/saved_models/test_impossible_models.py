"""A damaged model file is refused by name, or else still gives sane risks."""

import json
import random
import shutil
from copy import deepcopy
from functools import cache, reduce
from operator import getitem

import numpy as np
import pytest

from reassess import InputError
from reassess.engine.job import Job, JobResult
from reassess.ingest.load import load
from reassess.models.measurement.sem import Measurement
from reassess.models.terms import Histories
from reassess.risk.caseload import today
from reassess.risk.fit import model_risk
from reassess.risk.model.risk_model import RiskModel
from reassess.risk.scoring.card import model_file
from reassess.risk.scoring.reading import read_model
from reassess.risk.scoring.records import load_caseload
from reassess_schema.model_file import MODEL_FORMAT
from reassess_schema.study import load_study
from support import REFERENCE

SLIPS = [
    *(lambda x, to=to: to for to in (1e6, -1e6, 1e300, 0, -1, float("nan"))),
    *(lambda x, by=by: x * by for by in (100, -1)),
]
LIST_SLIPS = [lambda x: x[:-1], lambda x: x[::-1], lambda x: [], lambda x: x + x[-1:]]


@pytest.fixture(scope="module")
def agency(tmp_path_factory):
    shutil.unpack_archive(REFERENCE / "format-2.zip", folder := tmp_path_factory.mktemp("models"))
    return folder / "agency"


@cache
def stored(agency, version):
    """The released model, or one that is fitted today to the same records."""
    if version == 1:
        return json.loads(next(agency.glob("runs/2*/restricted/model.json")).read_text())
    cohort = load(load_study(agency / "study.toml")).cohort
    found = JobResult.joined(
        model_risk(Job(cohort, "", o, Measurement())) for o in ("any", "violent")
    )
    return model_file(cohort, found.risk_models, found.tables, {}).model_dump(mode="json")


def changed(agency, version, place, slip):
    content = deepcopy(stored(agency, version))
    parent = reduce(getitem, place[:-1], content)
    parent[place[-1]] = slip(parent[place[-1]])
    (path := agency / "model.json").write_text(json.dumps(content))
    return path


@pytest.mark.parametrize("version", [1, MODEL_FORMAT])
@pytest.mark.parametrize(
    ("field", "slip"),
    [
        ("coef", lambda x: x[:-1]),
        ("coef", lambda x: [*x[:-1], 1e6]),
        ("coef", lambda x: [*x[:-1], float("nan")]),
        ("coef", lambda x: [x[0] + 8, *x[1:]]),
        ("variance", lambda x: (-np.array(x)).tolist()),
        ("variance", lambda x: (np.diag(np.diag(x)) + 1 - np.eye(len(x))).tolist()),
        ("levels.cut_points", lambda x: [100 * cut for cut in x]),
        ("levels.cut_points", lambda x: x[::-1]),
        ("levels.cut_points", lambda x: x[1:]),
        ("levels.percentiles", lambda x: [100 * risk for risk in x]),
        ("time_shape.log_hazard", lambda x: np.exp(x).tolist()),
        ("delay.share", lambda x: [100 * share for share in x]),
        ("horizon_days", lambda x: 0),
        ("repeat.coef", lambda x: x[:2]),
    ],
)
def test_an_impossible_number_is_refused_by_name(agency, version, field, slip):
    path = changed(agency, version, ["outcomes", "any", *field.split(".")], slip)
    with pytest.raises(InputError, match=f"damaged at outcomes.any.{field}"):
        read_model(path)


@pytest.mark.parametrize("within", [["violent"], ["no such outcome"]])
def test_an_outcome_lies_only_within_a_wider_one_of_the_file(agency, within):
    assert stored(agency, MODEL_FORMAT)["outcomes"]["violent"]["within"] == ["any"]
    with pytest.raises(InputError, match=r"damaged at outcomes\.any\.within"):
        read_model(changed(agency, MODEL_FORMAT, ["outcomes", "any", "within"], lambda _: within))


def test_a_newer_file_is_told_from_a_damaged_one(agency):
    with pytest.raises(InputError, match="newer reassess"):
        read_model(changed(agency, 1, ["format_version"], lambda _: MODEL_FORMAT + 1))


def numbers_and_lists(value, place):
    if isinstance(value, list) or type(value) in (int, float):
        yield place, LIST_SLIPS if isinstance(value, list) else SLIPS
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield from numbers_and_lists(value[key], [*place, key])


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, MODEL_FORMAT])
def test_every_field_that_is_damaged_gives_a_refusal_or_sane_risks(agency, version):
    good = read_model(changed(agency, version, ["title"], str))
    histories = Histories(load_caseload(load_study(agency / "study.toml"), good).cohort)
    days, rng, fields = today(histories.cohort), random.Random(version), {}
    for place, slips in numbers_and_lists(stored(agency, version)["outcomes"]["any"], []):
        name = *(key for key in place if isinstance(key, str)), len(place)
        fields.setdefault(name, []).append((place, slips))
    passed = 0
    for place, slips in map(rng.choice, fields.values()):
        for slip in slips:
            try:
                file = read_model(changed(agency, version, ["outcomes", "any", *place], slip))
            except InputError as refusal:
                assert "damaged at outcomes." in str(refusal)
                continue
            found, passed = RiskModel(file.outcomes["any"]).predict(histories, days), passed + 1
            assert ((found.risk >= 0) & (found.risk < 1) & np.isfinite(found.se)).all(), place
            assert 1e-4 < np.median(found.risk) < 0.99, place
    assert passed > 20
