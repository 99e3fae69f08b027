"""Records that used to cost people their place, and the account of whoever is still left out."""

import copy
import functools

import numpy as np
import pandas as pd
import pytest

import reassess
from exports import lines, refusal
from reassess.ingest.load import inspect
from reassess.simulate import World, simulate
from reassess_reports.document import Note
from reassess_reports.sections.sample.cohort import who_was_analysed
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study import parse_study
from reporting import shared_of
from support import ROOT, intake_of, one_outcome, tiny

DAY = pd.Timedelta(1, "D")


@functools.cache
def _agency():
    agency = simulate(400, World(), seed=3)
    settings = one_outcome(agency, rules=["first", "latest"], bootstrap=0, folds=2)
    frames = agency.frames.copy()
    people = frames.pop("people")
    orders = people[["person_id", "start", "end"]].assign(
        officer=[f"Officer {i % 7}" for i in range(len(people))], office="Harbour"
    )
    return settings, frames | {
        "people": people.drop(columns=["start", "end"]),
        "supervision": orders,
    }


def agency():
    """A simulated agency, with its orders apart from its people."""
    return copy.deepcopy(_agency())


def models_of(settings, frames):
    return reassess.analyse(settings, only="models", **frames).tables["models"]


def rearranged(orders, rng):
    """The same supervision: cut in two, overlapped by shorter orders, repeated and shuffled."""
    days = (orders["end"] - orders["start"]).dt.days.to_numpy()
    cut = orders["start"] + rng.integers(0, days + 1) * DAY
    resumed = np.minimum(cut + rng.integers(0, 2, len(orders)) * DAY, orders["end"])
    inner = orders.assign(start=cut, end=cut + (orders["end"] - cut).dt.days // 2 * DAY)
    pieces = pd.concat([orders.assign(end=cut), orders.assign(start=resumed), inner[::3]])
    return pd.concat([pieces, pieces[::4]]).sample(frac=1, random_state=rng)


@pytest.mark.slow
@pytest.mark.parametrize("follow_up", ["supervision", "records"])
def test_splitting_repeating_or_shuffling_orders_changes_only_the_ledger(follow_up):
    settings, frames = agency()
    settings["data"]["follow_up"] = follow_up
    rng = np.random.default_rng(len(follow_up))
    orders = rearranged(rearranged(frames["supervision"], rng), rng)
    whole = reassess.analyse(settings, **frames)
    pieces = reassess.analyse(settings, **frames | {"supervision": orders})
    expected, found = ({**results.tables, **results.restricted} for results in (whole, pieces))
    assert {*found} == {*expected} >= {"models", "change", "caseload", "overdue", "left_out"}
    for name in {*expected} - {"ledger", "set_aside"}:
        pd.testing.assert_frame_equal(found[name], expected[name], check_exact=True, obj=name)
    codes = pieces.tables["ledger"].query("table == 'supervision'").groupby("code")["rows"].sum()
    assert codes["joined_order"] + codes["duplicate"] == len(orders) - len(frames["supervision"])


def test_charges_dated_a_few_days_into_remand_count():
    settings, frames = agency()
    events = frames["events"].sort_values("date").drop_duplicates("person_id")
    arrests = events[["person_id"]].assign(start=events["date"], end=events["date"] + 60 * DAY)
    frames |= {"events": events, "custody": arrests}
    charged = events.assign(date=events["date"] + np.arange(len(events)) % 31 * DAY)
    pd.testing.assert_frame_equal(
        models_of(settings, frames | {"events": charged}), models_of(settings, frames)
    )


def test_a_blank_offence_date_beside_a_charge_date_loses_nobody():
    settings, frames = agency()
    expected, events = models_of(settings, frames), frames["events"]
    frames["events"] = events.assign(charged=events["date"], date=events["date"][::2])
    settings["data"]["events"] = {"columns": {"date": ["date", "charged"]}}
    pd.testing.assert_frame_equal(models_of(settings, frames), expected)


def without_static_for_women(frames):
    people = frames["people"]
    people["sex"] = np.where(np.arange(len(people)) % 4, "man", "woman")
    people["static"] = people["static"].where(people["sex"] == "man")
    return {*people["person_id"][people["sex"] == "woman"]}


def test_a_missing_covariate_takes_nobody_out_of_a_model_or_a_worklist():
    settings, frames = agency()
    settings["analysis"]["overdue_days"] = 60
    complete = reassess.analyse(settings, **frames)
    women = without_static_for_women(frames)
    found = reassess.analyse(settings, **frames)
    sizes = ["people", "events"]
    pd.testing.assert_frame_equal(found.tables["models"][sizes], complete.tables["models"][sizes])
    assert "missing(static)" in found.models["stable", "any", "latest"].params_
    officers = frames["supervision"].set_index("person_id")["officer"]
    for name in ("change", "overdue", "caseload"):
        listed = found.restricted[name]
        assert {*listed["person_id"]} == {*complete.restricted[name]["person_id"]}
        assert women & {*listed["person_id"]}
        if name != "change":
            assert listed["officer"].tolist() == officers[listed["person_id"]].tolist()
            assert {*listed["office"]} == {"Harbour"}


@pytest.mark.parametrize("setting", ["covariates", "strata"])
def test_a_score_that_no_woman_has_needs_no_indicator_beside_sex(setting):
    settings, frames = agency()
    without_static_for_women(frames)
    settings["analysis"] |= {"covariates": ["static"], "strata": []}
    settings["analysis"][setting].append("sex")
    found = models_of(settings, frames)
    frames["people"] = frames["people"].fillna({"static": 0})
    assert found["coef"].notna().all()
    pd.testing.assert_frame_equal(found, models_of(settings, frames))


def test_following_people_past_supervision_adds_nobody_to_a_worklist():
    settings, frames = agency()
    settings["analysis"]["overdue_days"] = 60
    orders = frames["supervision"]
    supervised = {*orders["person_id"][orders["end"] == orders["end"].max()]}
    until_discharge = reassess.analyse(settings, **frames)
    settings["data"]["follow_up"] = "records"
    beyond = reassess.analyse(settings, **frames)
    years = [
        results.tables["analysed"]["years_at_risk"][0] for results in (until_discharge, beyond)
    ]
    assert years[1] > years[0] and len(supervised) < len(orders)
    for name in ("overdue", "caseload"):
        listed = {*beyond.restricted[name]["person_id"]}
        assert listed and listed == {*until_discharge.restricted[name]["person_id"]} <= supervised


@pytest.mark.parametrize(("has_end", "has_events"), [(False, True), (True, True), (False, False)])
def test_there_is_no_caseload_where_the_end_of_supervision_is_unknown(has_end, has_events):
    settings, frames = agency()
    orders = frames.pop("supervision")
    frames["people"] = frames["people"].merge(orders[["person_id", "start"]])
    if has_end:
        frames["people"]["end"] = orders["end"].max()
    if not has_events:
        del frames["events"], settings["data"]["events"], settings["outcomes"]
    results = reassess.analyse(settings, **frames)
    assert not {"caseload", "overdue", "newly_deteriorated"} & {*results.restricted}
    assert "forecast" not in results.tables
    assert Cause.NO_CASELOAD in {*results.tables["notes"]["cause"]}
    notes = [block for block in who_was_analysed(shared_of(results)) if isinstance(block, Note)]
    assert "the records do not say when supervision ended" in str(notes)


def test_officer_and_office_come_from_the_latest_order_in_force():
    orders = pd.DataFrame(
        [("a", 0, 50, "Ng"), ("a", 51, None, "Roy"), ("a", 60, 70, "Short"), ("b", 5, None, None)],
        columns=["person_id", "start", "end", "officer"],
    )
    settings, frames = tiny(orders, [("a", 1, 5)])
    settings["data"]["extract_date"] = 500
    overdue = reassess.analyse(settings, **frames).restricted["overdue"]
    assert overdue[["person_id", "officer"]].to_numpy().tolist() == [
        ["a", "Roy"],
        ["b", "(not recorded)"],
    ]


def inspected(settings, frames):
    return inspect(parse_study(settings, ROOT), frames)


def test_each_rule_has_its_line_in_the_ledger():
    orders = pd.DataFrame(
        [("a", 0, 50), ("a", 51, 100), ("b", 0, 100), ("c", 0, 100), ("d", 0, 100), ("e", 0, 100)],
        columns=["person_id", "start", "end"],
    )
    people = pd.DataFrame({"person_id": [*"abcdef"], "priors": [1, None, 2, 3, 4, 5]})
    settings, frames = tiny(
        people,
        [("a", 1, 5), ("a", 190, 5), ("b", 1, 5), ("c", 30, 5), ("e", 1, 5)],
        [("a", 150, "general"), ("b", 40, "general"), ("c", 20, "general"), ("e", 41, "general")],
        [("b", 10, 60), ("e", 10, 60), ("d", -900, None)],
        scale={"expires_days": 190},
        covariates=["priors"],
    )
    settings["data"] |= {"follow_up": "records", "extract_date": 200, "remand_days": 30}
    intake = intake_of(settings, frames | {"supervision": orders})
    assert lines(intake, "people") == {"used": 5, "has no order that can be used": 1}
    assert lines(intake, "supervision") == {
        "used": 2,
        "used, joined to an earlier order's episode": 1,
        "used, with no value for priors": 1,
        "begins an episode with no time at risk": 1,
        "begins an episode with no assessment": 1,
    }
    assert lines(intake, "events") == {
        "used": 1,
        "used, from after supervision ended": 1,
        "used, dated back to the admission to custody": 1,
        "dated later in custody, so it ends follow-up without counting": 1,
    }
    assert lines(intake, "assessments") == {
        "used": 3,
        "used until it expired, before any later assessment": 2,
    }
    assumed = "has no end, and is taken to have ended when later supervision began"
    assert lines(intake, "custody") == {"used": 2, assumed: 1}


def hundred_reoffenders(day=50):
    return (
        [(i, 0, 100) for i in range(1000)],
        [(i, 0, 5) for i in range(1000)],
        [(i, day, "general") for i in range(100)],
    )


@pytest.mark.parametrize(("held", "stops"), [(5, False), (6, True)])
def test_losing_over_one_first_event_in_twenty_inside_custody_stops_a_run(held, stops):
    settings, frames = tiny(*hundred_reoffenders(), [(i, 19, 90) for i in range(held)])
    problems = inspected(settings, frames).blocking
    assert ["6 of 100" in p.message and "remand_days" in p.message for p in problems] == [
        True
    ] * stops
    settings["data"]["remand_days"] = 30
    assert not inspected(settings, frames).blocking


@pytest.mark.parametrize("table", ["people", "custody"])
@pytest.mark.parametrize(("faulty", "stops"), [(5, False), (6, True)])
def test_setting_aside_over_one_event_in_twenty_stops_a_run(table, faulty, stops):
    """The faults are under 1% of their table's rows, but all of them are reoffenders'."""
    settings, frames = tiny(*hundred_reoffenders(), [(i, 10, 12) for i in range(1000)])
    frames[table].loc[: faulty - 1, "end"] = -1
    if stops:
        message = str(refusal(intake_of, settings, frames))
        assert "6 of 100 events" in message and "rows 1, 2, 3, 4, 5, 6" in message
    else:
        assert not inspected(settings, frames).blocking


def test_whoever_is_left_out_is_counted_with_their_events():
    orders, assessed, events = hundred_reoffenders()
    orders[0] = (0, 0, -1)  # a faulty order
    events.append((100, "soon", "general"))  # a faulty event
    del orders[1], orders[500]  # 1 and 501 have no order
    del assessed[2:5], assessed[600]  # 2, 3, 4 and 603 were never assessed
    assessed[2] = (5, 50, 5)  # assessed on the day of the offence
    events += [(2, 60, "general"), (50, 60, "general"), (51, 101, "general"), (700, 9, "breach")]
    settings, frames = tiny(orders, assessed, events, rules=["latest"])
    frames |= {"supervision": frames["people"], "people": pd.DataFrame({"person_id": range(1000)})}
    table = reassess.analyse(settings, only="models", **frames).tables["left_out"]
    found = table.set_index("group")[["people", "reoffended", "events"]]
    assert dict(zip(found.index, found.to_numpy().tolist(), strict=True)) == {
        "analysed": [991, 94, 95],
        "never assessed": [4, 3, 4],
        "no time at risk": [1, 1, 1],
        "set aside for a faulty record": [2, 2, 2],
        "no order on record": [2, 1, 1],
    }


def test_someone_with_a_faulty_event_is_in_no_model_but_stays_on_the_worklists():
    orders, assessed, events = hundred_reoffenders()
    orders = [(i, 0, None if i % 2 else 100) for i, *_ in orders]
    settings, frames = tiny(orders, assessed, [*events, (101, "soon", "general")], rules=["first"])
    settings["data"]["extract_date"] = 900
    results = reassess.analyse(settings, only="change", **frames)
    assert "101" not in {*reassess.intervals(settings, **frames)["person_id"]}
    assert all("101" in {*results.restricted[name]["person_id"]} for name in ("change", "overdue"))
