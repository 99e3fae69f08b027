"""A first scoring has no earlier export, so its records are held against the model's."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import reassess
from reassess import InputError
from reassess.ingest.extracts.rates import rates, too_few
from reassess.ingest.extracts.streams import Record, Stream
from reassess.ingest.load import load
from reassess_reports.saved_models.folders import write_scoring
from reassess_schema.model_card import Rate
from reassess_schema.outputs.risk.forecast import NoRisk
from reassess_schema.study import parse_study
from saved import FITTED_ON, export, fitted, frames, settings
from support import ROOT, tiny

pytestmark = pytest.mark.slow

ID, DAY = "Client No", "Assessed On"


def model(old=False, as_of=None):
    file = fitted(as_of).risk_models
    card = file.card.model_copy(update={"records": None})
    return file.model_copy(update={"card": card}) if old else file


def only(people):
    return dict.fromkeys(export().files, lambda table: table[table[ID].isin(people)])


def reverse(forms):
    items = settings()["scales"]["stable"]["items"]
    return forms.assign(
        **(2 - forms[items].apply(pd.to_numeric)),
        **{"Stable Total": 26 - pd.to_numeric(forms["Stable Total"])},
    )


def latest(forms):
    return forms.sort_values(DAY).groupby(ID).tail(1)


def stopped(forms):
    return forms[pd.to_datetime(forms[DAY]) < "2024-07-01"]


@pytest.mark.parametrize(
    ("changes", "words", "old"),
    [
        ({"stable": lambda t: t[:1]}, "hardly any people with a score on “stable”", False),
        ({"acute": lambda t: t[:1]}, "hardly any people with a score on “acute”", True),
        ({"stable": latest}, "hardly any reassessments on “stable”", False),
        ({"stable": lambda t: t[::2]}, "far too few reassessments on “stable”", False),
        ({"stable": stopped}, "assessments on “stable” have all but stopped", True),
        ({"stable": reverse}, "stable.* far higher.*reversed", True),
        ({"violations": lambda t: t[:0]}, "hardly any events of the type “violation”", True),
        ({"charges": lambda t: t[:1]}, "hardly any events of any outcome", False),
        ({"custody": lambda t: t[:0]}, "hardly any admissions to custody", False),
    ],
)
def test_a_faulty_export_is_refused_with_its_cause(changes, words, old):
    """Those marked `old` are found even by a model that holds no rates."""
    with pytest.raises(InputError, match=words):
        reassess.score(settings(), model(old, FITTED_ON), **frames(**changes))


def test_a_validation_is_refused_too_and_a_real_change_can_be_accepted():
    given = frames(stable=latest)
    with pytest.raises(InputError, match="reassessments on “stable”"):
        reassess.validate(settings(), model(as_of=FITTED_ON), **given)
    found = reassess.score(settings(), model(), accept=True, **given)
    assert "reassessments on “stable”" in " ".join(found.notes)


def test_an_extract_date_past_the_records_is_refused():
    study = settings()
    study["data"]["extract_date"] = dt.date(2025, 12, 31)
    with pytest.raises(InputError, match="extract_date"):
        reassess.score(study, model(), **frames())


def test_a_scale_that_the_study_retires_may_stop():
    study = settings()
    study["scales"]["stable"]["retired"] = dt.date(2024, 7, 1)
    found = reassess.score(study, model(), **frames(stable=stopped))
    assert "now retired" in " ".join(found.notes)


def test_even_a_small_caseload_needs_a_table_of_custody():
    study, given = settings(), frames(**only(fitted().restricted["caseload"]["person_id"][:5]))
    del study["data"]["custody"], given["custody"]
    with pytest.raises(InputError, match="Add custody"):
        reassess.score(study, model(), **given)


def test_the_models_time_rules_stand_whatever_the_study_says():
    study = settings()
    study["data"] |= {"gap_days": 900, "remand_days": 0, "follow_up": "records"}
    then = fitted().restricted["caseload"]["risk"]
    unruled = model().model_copy(update=dict.fromkeys(["gap_days", "remand_days", "follow_up"]))
    kept, lost = (reassess.score(study, m, **frames()).caseload["risk"] for m in (model(), unruled))
    np.testing.assert_allclose(kept, then, atol=1e-9)
    assert (abs(lost - then) > 0.01).any()


@pytest.mark.parametrize("old", [False, True])
def test_the_models_own_people_are_not_new(old):
    office = settings(subset={"office": ["Harbour"]})
    study, file = (settings(), model(old)) if old else (office, model(as_of=FITTED_ON))
    with pytest.raises(InputError, match="fitted to some or all of these people"):
        reassess.validate(study, file, new_people=True, **frames())


def test_another_agency_with_the_same_ids_is_new():
    found = reassess.validate(settings(), model(), new_people=True, **export(seed=2).frames)
    assert found.monitoring.set_index("metric").loc["eo", "status"] == "ok"


@pytest.mark.parametrize("previous", [None, fitted])
@pytest.mark.parametrize("reason", [NoRisk.IN_CUSTODY, NoRisk.NOT_ASSESSED])
def test_a_caseload_in_which_nobody_has_a_risk_gets_its_reasons(reason, previous, tmp_path):
    caseload, study = fitted().restricted["caseload"], settings()
    study["data"]["unknown_people"] = "ignore"
    changes = only(caseload.loc[caseload["reason"] == reason, "person_id"])
    if reason is NoRisk.NOT_ASSESSED:
        people = caseload.loc[caseload["reason"] == "", "person_id"][:3]
        others = dict.fromkeys(study["scales"], lambda t: t[~t[ID].isin(people)][:20])
        changes = only(people) | others
    found = reassess.score(study, model(), previous=previous and previous(), **frames(**changes))
    assert {*found.caseload["reason"]} == {reason} and found.caseload["risk"].isna().all()
    (answer,) = write_scoring(found, tmp_path / "scored").answers.values()
    assert answer.headline.startswith("0 of")


def cohort_of(people):
    study, given = tiny(
        [(f"p{n}", 0, 99) for n in range(people)], [("p0", 0, 5)], [("p0", 50, "violent")]
    )
    study["outcomes"] = {"any": ["violent"]}
    return load(parse_study(study, ROOT), given).cohort


def test_a_rate_by_hand_and_none_for_few_people():
    """Eleven of 22 people have four admissions each, in 100 days."""
    cohort, episode = cohort_of(22), np.repeat(np.arange(11), 4)
    stream, among = Stream(Record.ADMISSION, "", episode, 0 * episode), np.ones(22, dtype=bool)
    expected = {"ADMISSION:": Rate(rate=0.02, weight=22, dispersion=2)}
    assert dict(rates(cohort, stream, among, 11)) == expected
    assert not dict(rates(cohort, replace(stream, episode=episode // 2), among, 11))


def test_too_few_is_a_negative_binomial_tail():
    cohort, usual = cohort_of(40), {"ADMISSION:": Rate(rate=0.01, weight=30, dispersion=1)}
    counts = np.arange(40)
    each = (Stream(Record.ADMISSION, "", counts[:n], 0 * counts[:n]) for n in counts)
    refused = [any(too_few(cohort, stream, counts >= 0, usual, 1)) for stream in each]
    assert refused == list(stats.nbinom.cdf(counts, 30, 30 / 70) < 1e-4) and any(refused)
