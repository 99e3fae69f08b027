"""Cut exports and retired scales, in simulated agencies whose whole records are known."""

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.arrays import NEVER
from reassess.ingest.load import load
from reassess.models.terms import Histories
from reassess.person_time.steps import Days
from reassess.risk.scoring.records import load_caseload
from reassess.sample.reoffending import TimeToEvent
from reassess_reports.view import View
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study import load_study, parse_study
from reassess_schema.study.terms import Score
from support import ROOT, case, intake_of, job_of, tiny

pytestmark = pytest.mark.slow

LAST, CUT = 3600, 2520


def agency(seed, people=600, rate=0.25, term=None, growth=1, opened=0, batch=1, earlier=1.0):
    """Orders and offences. People differ in risk, and half the offences end the order."""
    rng = np.random.default_rng(seed)
    start = (opened + (LAST - opened) * rng.random(people) ** (1 / growth)).astype(int)
    end = start + (term or rng.integers(180, 1460, people))
    end = np.minimum(-(-end // batch) * batch, LAST)
    who = np.repeat(
        np.arange(people), rng.poisson(rng.gamma(2, rate / 2, people) * (end - start) / 365)
    )
    date = rng.integers(start[who] + 1, end[who] + 1)
    kept = (date >= CUT) | (rng.random(len(who)) < earlier)
    revoked = kept & (rng.random(len(who)) < 0.5) & (batch == 1) & (term is None)
    np.minimum.at(end, who[revoked], date[revoked])
    kept &= date <= end[who]
    orders = pd.DataFrame({"person_id": np.arange(people), "start": start, "end": end})
    return orders, pd.DataFrame({"person_id": who, "date": date, "type": "general"})[kept]


def read(orders, events, **data):
    scores = pd.DataFrame({"person_id": orders["person_id"], "date": orders["start"], "total": 5})
    study, frames = tiny(orders, scores, events)
    study["data"] |= {"extract_date": LAST} | data
    return intake_of(study, frames)


def active_lately(orders, events):
    orders = orders[orders["end"] >= CUT]
    return orders, events[events["person_id"].isin(orders["person_id"])]


def recent_offences(orders, events):
    return orders, events[events["date"] >= CUT]


def charged_lately(orders, events):
    """One in a hundred of the earlier offences was charged after the cut."""
    return orders, events[(events["date"] >= CUT) | (np.arange(len(events)) % 100 == 0)]


def rate(intake, horizon=365):
    return TimeToEvent.of(intake.cohort, "any").incidence(horizon)["reoffended"]


@pytest.mark.parametrize("cut", [active_lately, recent_offences, charged_lately])
def test_a_cut_is_found_and_the_rate_is_that_of_the_whole_records(cut):
    whole = agency(1, people=30_000)
    found = read(*cut(*whole))
    assert CUT <= found.cohort.first_day(["general"]) <= CUT + 30
    assert rate(found) == pytest.approx(rate(read(*whole)), rel=0.05)
    assert rate(read(*cut(*whole), records_begin=0)) < 0.9 * rate(found)
    assert LedgerCode.ENTERS_LATE in {*found.ledger["code"]} and len(found.notes) == 1


@pytest.mark.parametrize("cut", [active_lately, recent_offences])
@pytest.mark.parametrize("seed", range(3))
def test_a_cut_is_found_in_a_small_agency(cut, seed):
    assert CUT <= read(*cut(*agency(seed))).cohort.first_day(["general"]) <= CUT + 120


WORLDS = {
    "plain": {},
    "a new agency": {"opened": CUT},
    "fixed terms": {"term": 730, "people": 20_000},
    "a new agency with fixed terms": {"opened": CUT, "term": 730},
    "few events": {"rate": 0.005},
    "a growing intake": {"growth": 3},
    "orders that close at the end of a year": {"batch": 360, "people": 20_000},
    "half the rate in earlier years": {"earlier": 0.5, "people": 20_000},
}


@pytest.mark.parametrize("world", WORLDS)
def test_whole_records_are_not_taken_for_a_cut(world):
    found = read(*agency(0, **WORLDS[world]))
    assert found.cohort.first_day(["general"]) == -NEVER and not found.notes


def test_record_checks_after_the_last_intake_are_not_a_cut():
    orders, events = agency(0)
    orders = orders[orders["start"] < CUT].assign(end=lambda own: 3000 + own["person_id"])
    found = read(orders, events[events["person_id"].isin(orders["person_id"])])
    assert found.cohort.first_day(["general"]) == -NEVER


@pytest.mark.parametrize("name", ["agency", "compas", "pbc", "pbc-combined", "rossi", "state"])
def test_no_reference_case_is_cut_and_only_the_old_version_is_retired(name):
    for path in sorted(case(name).glob("*.toml"))[-1:]:
        study = load_study(path)
        data = study.data.model_copy(update={"remand_days": 30})
        cohort = load(study.model_copy(update={"data": data})).cohort
        assert cohort.first_day(study.outcome_types) == -NEVER
        retired = {scale: cohort.written(day) for scale, day in cohort.retired.items()}
        assert retired == ({"stable_2000": "2017-01-01"} if name == "state" else {})


@pytest.mark.parametrize("kind, cut", [("violent", CUT), ("general", -NEVER)])
def test_a_source_bears_on_the_outcomes_that_it_feeds(tmp_path, kind, cut):
    """A source that takes over another's type is no cut."""
    orders, events = agency(0)
    later = events["date"] >= CUT
    events[~later | (kind == "violent")].to_csv(tmp_path / "old.csv", index=False)
    events[later].assign(type=kind).to_csv(tmp_path / "new.csv", index=False)
    study, frames = tiny(orders, [(0, orders["start"][0], 5)])
    study["outcomes"] = {"any": ["general", kind], "general": ["general"]}
    study["data"] |= {"events": ["old.csv", "new.csv"], "extract_date": LAST}
    cohort = load(parse_study(study, tmp_path), frames).cohort
    assert cut <= cohort.first_day(["general", kind]) <= cut + 60
    assert cohort.first_day(["general"]) == -NEVER
    study["data"]["events"][1] = {"path": "new.csv", "records_begin": 2600}
    assert load(parse_study(study, tmp_path), frames).cohort.first_day([kind]) == 2600


def two_scales(uses_old, uses_new, orders=None, **old):
    """People are seen every 180 days. The two functions say which visits use each scale."""
    everyone, events = agency(0)
    orders = everyone if orders is None else orders(everyone)
    visits = orders.merge(pd.Series(range(0, 1460, 180), name="day"), how="cross")
    visits = visits.assign(date=visits["start"] + visits["day"]).query("date <= end")
    score = np.random.default_rng(0).integers(0, 27, len(visits))
    visits["old"], visits["new"] = (
        np.where(uses(visits), score, np.nan) for uses in (uses_old, uses_new)
    )
    events = events[events["person_id"].isin(orders["person_id"])]
    study, frames = tiny(
        orders, visits[["person_id", "date", "old", "new"]], events, rules=["latest"]
    )
    study["scales"] = {"old": {"min": 0, "max": 26} | old, "new": {"min": 0, "max": 26}}
    study["data"]["extract_date"] = LAST
    return study, frames


def before(visits):
    return visits["date"] < CUT


def after(visits):
    return visits["date"] >= CUT


@pytest.mark.parametrize(
    "old, new, orders, retired",
    [
        (before, after, None, {"old": CUT}),
        (lambda v: before(v) | (np.arange(len(v)) % 500 == 0), after, None, {"old": CUT}),
        (lambda v: v["date"] % 360 < 40, lambda v: v["day"] >= 0, None, {}),
        (lambda v: v["day"] == 0, lambda v: v["day"] >= 0, lambda o: o[o["start"] < CUT], {}),
        (before, before, None, {}),
    ],
    ids=["replaced", "with strays", "a yearly round", "intake ended", "everything stopped"],
)
def test_a_scale_is_retired_only_if_it_stopped_while_others_went_on(old, new, orders, retired):
    assert intake_of(*two_scales(old, new, orders)).cohort.retired == retired


def test_a_retired_scale_has_no_value_and_no_time_at_risk_from_that_day():
    cohort = intake_of(*two_scales(lambda v: v["day"] >= 0, after, retired=2000)).cohort
    rows = job_of(cohort, "old", "any").frame().rows
    assert (cohort.start[rows.episode] + rows.stop).max() == 1999
    own = np.flatnonzero((cohort.start < 1990) & (cohort.start + cohort.length > 2400))
    score = Histories(cohort)[Score("linear", "old")]
    known = [~np.isnan(score.at(Days(own, day - cohort.start[own]))) for day in (1998, 1999, 2400)]
    assert [each.mean() for each in known] == [1, 0, 0]


def test_a_retired_scale_leads_nothing_but_a_saved_model_keeps_it():
    study, frames = two_scales(before, after)
    results = reassess.analyse(study, **frames)
    assert View(results.tables, results.study).lead.scale == "new"
    assert results.risk_models.outcomes["any"].scales == ["new"]
    assert {*results.restricted["current_scores"]["scale"]} == {"new"}
    assert "old" not in {*results.restricted["overdue"]["scale"]}
    assert results.tables["models"]["coef"].notna().all()
    then = study | {"analysis": study["analysis"] | {"as_of": CUT - 1}}
    model = reassess.analyse(then, **frames).risk_models
    today = load_caseload(parse_study(study, ROOT), model, frames)
    assert model.outcomes["any"].scales[0] == "old" and not today.cohort.retired
    assert any("Fit a new model" in note for note in today.notes)


def test_an_offence_before_the_records_begin_is_not_used_whichever_column_dates_it():
    orders, events = agency(1)
    events = events.assign(charged=events["date"], date=np.nan)
    study, frames = tiny(orders, orders.assign(date=orders["start"], total=5), events)
    study["data"] |= {"records_begin": CUT, "events": {"columns": {"date": ["date", "charged"]}}}
    ledger = intake_of(study, frames).ledger
    before = ledger.loc[ledger["code"] == LedgerCode.BEFORE_RECORDS, "rows"].sum()
    assert before == (events.drop_duplicates()["charged"] < CUT).sum() > 0
