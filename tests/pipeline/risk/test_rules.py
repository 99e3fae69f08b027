"""The rules that every stated risk keeps, in small agencies and in worlds that run against them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.engine.job import Job
from reassess.models.measurement.sem import Measurement
from reassess.models.terms import Histories
from reassess.person_time.steps import Days
from reassess.risk.caseload import caseload_table, today
from reassess.risk.fit import fit_within_wider
from reassess.risk.model.risk_model import RiskModel
from reassess.risk.scoring.reading import read_model
from reassess.stats.state_space import Drift
from reassess_schema.model_file import DelaySource, RecordingDelay
from reassess_schema.outputs.risk.forecast import ScoreGap
from support import intake_of
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS
from validation.small_agencies import LAST_DAY, WORLDS, World, draw, with_event

pytestmark = NO_WARNINGS
LATE = RecordingDelay(source=DelaySource.RECORDED, days=[0, 100, 400], share=[0.3, 0.7, 1])
DRIFT = {"stable": Drift(mean=9, trend=0, between=16, drift=1, noise=4, reversion=0)}
BACKWARDS = World((-0.4, 0, 0, 0, 0, 0), (0.3, 0, 0, 0, 0, 0))
WEAK = World((0.05,) * 6, (0,) * 6, stop_rate=0.1, revocation_rate=0.5)
TERMS = [
    None,
    ["spline(stable, 5)", "years"],
    ["filtered_departure(stable)", "sex"],
    ["stable", "region", "stable:region", "spline(stable):priors"],
    ["first(stable)", "change(stable)", "mean(stable, 400)", "prior(violation)"],
]


def at_least(after, before):
    both = ~np.isnan(after + before)
    return both.any() and (after[both] >= before[both] * (1 - 1e-12)).all()


def rescored(cohort, points):
    scores = cohort.scores["stable"]
    worse = scores.value + points * cohort.study.scales["stable"].direction
    return replace(cohort, scores={"stable": replace(scores, value=worse.clip(0, 26))})


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(15))
def test_nothing_worse_lowers_a_risk_and_a_narrower_one_lies_under_a_wider(seed):
    rng, world = np.random.default_rng(seed), (WORLDS["usual"], BACKWARDS, WEAK)[seed % 3]
    settings, frames, _ = draw(world, 700 if world is WEAK else 400, seed)
    settings["analysis"]["risk_terms"] = TERMS[seed % 5]
    settings["scales"]["stable"]["higher_is_riskier"] = bool(seed % 2)
    forms = frames["assessments"]
    forms["total"] = (forms["total"] + rng.integers(-3, 4, len(forms))).clip(0, 26)
    cohort = intake_of(settings, frames).cohort
    job = Job(cohort, "", "violent", Measurement(), drift=DRIFT, delay=LATE)
    narrow, days = fit_within_wider(job)[2], today(cohort)
    (wide,), size = narrow.wider, len(cohort.scores["stable"])
    changed = [rescored(cohort, points) for points in (0.5, 6, rng.integers(0, 2, size))]
    changed += [with_event(cohort, kind) for kind in ("violation", "general", "sexual")]
    changed = [*map(Histories, [*changed, with_event(cohort, "violent", days_ago=500)])]
    for horizon in {30, narrow.stored.horizon_days, narrow.longest_horizon}:
        own, wider = (model.predict(Histories(cohort), days, horizon) for model in (narrow, wide))
        assert all(at_least(wider.bound(z), own.bound(z)) for z in (-2, 0, 2))
        assert np.isnan(own.risk[np.isnan(wider.risk)]).all()
        assert at_least(own.bound(2), own.risk)
        assert at_least(own.risk, own.bound(-2))
        for model, before in ((narrow, own), (wide, wider)):
            after = (model.predict(histories, days, horizon).risk for histories in changed)
            assert not any((risk < before.risk * (1 - 1e-12)).any() for risk in after)


def test_a_new_offence_leaves_no_blank_even_if_nobody_has_had_two_of_its_kind():
    settings, frames, _ = draw(WORLDS["usual"], 600, 0)
    events = frames["events"].sort_values("date")
    second = events.duplicated(["person_id", "type"]) & (events["type"] == "sexual")
    events.loc[second, "type"] = "violent"
    cohort = intake_of(settings, frames | {"events": events}).cohort
    model, days = fit_within_wider(Job(cohort, "", "sexual", Measurement()))[2], today(cohort)
    before, after = (
        model.predict(Histories(records), days).risk
        for records in (cohort, with_event(cohort, "sexual"))
    )
    assert (after >= before * (1 - 1e-12)).all()
    assert after.mean() > before.mean()


@cache
def absconding():
    """Half of those who stop coming are at large, and a fifth of their offences are recorded."""
    settings, frames, truth = draw(WORLDS["stop coming"], 1000, 0)
    last = frames["assessments"].groupby("person_id")["date"].max()
    gone = (last[truth["stopped"]] + 220).iloc[::2]
    events, rng = frames["events"], np.random.default_rng(0)
    hidden = (events["date"] > events["person_id"].map(gone)) & (rng.random(len(events)) < 0.8)
    spells = gone[gone < LAST_DAY].rename("start").reset_index().assign(end=np.nan)
    frames |= {"events": events[~hidden], "periods": {"gone": spells}}
    settings["data"]["periods"] = {"gone": {"kind": "absconded"}}
    settings["analysis"] |= {"rules": ["latest"], "folds": 2, "other_horizons": [90, 730]}
    return settings, frames, reassess.analyse(settings, only="accuracy", **frames)


def test_the_rules_hold_in_a_scoring_from_the_saved_model(tmp_path):
    settings, frames, results = absconding()
    (path := tmp_path / "model.json").write_text(results.risk_models.model_dump_json())

    def scored(**changes):
        table = reassess.score(settings, read_model(path), **frames | changes).caseload
        return table.set_index(["outcome", "person_id"]).sort_index()

    before, forms, people = scored(), frames["assessments"], frames["people"]
    run = results.restricted["caseload"].set_index(["outcome", "person_id"]).sort_index()
    np.testing.assert_allclose(before["risk"], run["risk"])
    new = people.loc[people["end"] >= LAST_DAY, ["person_id"]].assign(date=LAST_DAY, type="violent")
    offended = scored(events=pd.concat([frames["events"], new]))
    worse = scored(assessments=forms.assign(total=(forms["total"] + 2).clip(0, 26)))
    for column in ("risk", "risk:90", "risk:730", "percentile"):
        assert at_least(offended[column].to_numpy(float), before[column].to_numpy(float))
        assert at_least(worse[column].to_numpy(float), before[column].to_numpy(float))
    for table in (before, offended, worse):
        for column in ("risk", "risk_low", "risk_high", "risk:90", "risk:730"):
            risks = table[column].astype(float).unstack("outcome")
            for narrow, wide in (("sexual", "violent"), ("violent", "any")):
                rated = risks.dropna(subset=narrow)
                assert (rated[narrow] <= rated[wide]).all()


def test_unrecorded_offences_at_large_lower_nobodys_risk():
    _, frames, results = absconding()
    ratios = results.tables["risk_terms"].query("outcome == 'any'").set_index("term")["hr"]
    assert ratios["during(gone)"] == 1
    assert ratios["late"] * ratios["overdue"] > 1.5
    table = results.restricted["caseload"].query("outcome == 'any'")
    at_large = table["person_id"].astype(int).isin(frames["periods"]["gone"]["person_id"])
    assert table["risk"][at_large].notna().all()
    assert (table["note"].str.contains("at large") == at_large).all()
    last = frames["assessments"].groupby("person_id")["date"].max()
    stale = LAST_DAY - table["person_id"].astype(int).map(last) > 365
    assert ((table["score_gap"] == ScoreGap.STALE) == stale).all()


def test_nobody_is_out_of_contact_in_custody_or_after_supervision():
    model = RiskModel(absconding()[2].risk_models.outcomes["any"])
    at = [column.name for column in model.stored.inputs].index("overdue")
    settings, frames, _ = draw(WORLDS["usual"], 50, 0)
    frames["people"] = frames["people"].assign(start=0, end=lambda t: 899 + t["person_id"])
    frames["assessments"] = frames["people"][["person_id"]].assign(date=10, total=5)
    frames["events"] = frames["people"][["person_id"]].tail(20).assign(date=1500, type="sexual")
    frames["custody"] = frames["people"][["person_id"]].assign(start=500, end=600)
    frames["periods"] = {"gone": frames["custody"].head(1)}
    settings["data"] |= {"follow_up": "records", "periods": {"gone": {"kind": "absconded"}}}
    histories = Histories(intake_of(settings, frames).cohort)
    end = histories.cohort.supervised_days[1]
    days = np.array([375, 376, 550, end, end + 1])
    overdue = model.inputs(histories, Days(np.ones_like(days), days))[at]
    assert [*overdue + model.stored.inputs[at].centre] == pytest.approx([0, 1, 0, 1, 0])


def test_scores_that_are_missing_together_share_an_indicator_and_the_row_says_so():
    settings, frames, _ = draw(WORLDS["usual"], 600, 0)
    forms, rng = frames["assessments"], np.random.default_rng(0)
    for name in ("mood", "access"):
        settings["scales"][name] = {"column": name, "min": 0, "max": 9}
        forms[name] = np.where(forms["person_id"] % 3, rng.integers(0, 9, len(forms)), np.nan)
    cohort = intake_of(settings, frames).cohort
    model = fit_within_wider(Job(cohort, "", "any", Measurement()))[2]
    names = [column.name for column in model.stored.inputs]
    assert {name.split()[0] for name in names if "missing" in name} == {"missing(mood)"}
    table = caseload_table(Histories(cohort), "any", model).dropna(subset="risk")
    without = table["person_id"].astype(int) % 3 == 0
    assert ((table["score_gap"] == ScoreGap.MISSING) == without).all()


def test_records_of_first_offences_alone_do_not_make_a_narrow_outcome_look_rarer():
    settings, frames, truth = draw(WORLDS["usual"], 12_000, 0)
    offences = frames["events"].query("type != 'violation'").sort_values("date")
    cohort = intake_of(settings, frames | {"events": offences.drop_duplicates("person_id")}).cohort
    model = fit_within_wider(Job(cohort, "", "violent", Measurement()))[2]
    table = caseload_table(Histories(cohort), "violent", model).dropna(subset="risk")
    true = truth["violent"][table["person_id"].astype(int)]
    assert table["risk"].sum() / true.sum() == pytest.approx(1, abs=0.1)


def test_a_narrow_outcome_is_validated_and_recalibrated_as_it_is_stated():
    """Raised far above the wider outcome, it states that outcome's risks however far that is."""
    settings, frames, results = absconding()
    file, found = results.risk_models, []
    for raised in (3, 4):
        coef = np.array(file.outcomes["sexual"].coef)
        coef[0] += raised
        sexual = file.outcomes["sexual"].model_copy(update={"coef": coef.tolist()})
        model = file.model_copy(update={"outcomes": file.outcomes | {"sexual": sexual}})
        found.append(reassess.validate(settings, model, new_people=True, accept=True, **frames))
    less, more = (each.monitoring.query("metric == 'eo'").set_index("outcome") for each in found)
    assert more["expected"].to_numpy() == pytest.approx(less["expected"].to_numpy(), rel=0.01)
    assert more.loc["sexual", "expected"] < 2 * more.loc["violent", "expected"]
