"""Absconding, unobserved spells, exits and the first day of the records, worked by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reassess.change.case_files import describe_episodes
from reassess.change.worklists import overdue
from reassess.cox.combined.specs import default_terms
from reassess.models.encoder import learn_encoding
from reassess.models.terms import Histories
from reassess.person_time.steps import Days
from reassess.person_time.time_at_risk import CENSORED, EVENT, until_first_event
from reassess.risk.caseload import caseload_table, today, why_no_risk
from reassess.risk.model.sample import RiskSample
from reassess.sample.programmes.change import compare_participants
from reassess.sample.reoffending import TimeToEvent
from reassess_schema.model_file import RecordingDelay
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study.terms import After
from support import intake_of, job_of, tiny

SPELL = ["person_id", "start", "end"]


def intake(people, events=(), custody=None, data=None, **periods):
    """Each period is named for its kind. Everyone is assessed on their first day."""
    people, events = [*people, ("x", 0, 0)], [*events, ("x", 0, "general")]
    study, frames = tiny(people, [(who, start, 5) for who, start, _ in people], events, custody)
    study["data"] |= {"periods": {kind: {"kind": kind} for kind in periods}} | (data or {})
    study["analysis"]["landmark_days"] = 100
    frames["periods"] = {
        kind: pd.DataFrame(rows, columns=[*SPELL, "exit"][: len(rows[0]) if rows else 3])
        for kind, rows in periods.items()
    }
    return intake_of(study, frames)


def time_of(cohort):
    return until_first_event(cohort, "any", Histories(cohort).entry(["stable"]))


spells = st.lists(st.tuples(st.integers(-5, 40), st.integers(0, 12)), max_size=3)


@settings(max_examples=60)
@given(spells, spells, st.integers(-3, 30), st.integers(1, 45))
def test_every_day_is_at_risk_unless_held_unobserved_or_before_the_records(
    held, away, begin, event
):
    held, away = ([("a", start, start + days) for start, days in own] for own in (held, away))
    data = {"records_begin": begin, "remand_days": 0}
    cohort = intake([("a", 0, 40)], [("a", event, "general")], held, data, unobserved=away).cohort
    rows = time_of(cohort).rows
    pauses = [*held, *away, *[("a", -1, begin)] * (begin > 0)]

    def paused(day):
        return all(any(a <= at <= b for _, a, b in pauses) for at in (day - 0.5, day + 0.5))

    expected = [day for day in range(1, min(event, 40) + 1) if not paused(day)]
    found = [day for a, b in zip(rows.start, rows.stop, strict=True) for day in range(a + 1, b + 1)]
    assert found == expected
    assert [*rows.stop[rows.event]] == [event] * (event in expected)


def test_an_unobserved_event_keeps_its_date_and_does_not_count():
    found = intake([("a", 0, 400)], [("a", 105, "general")], unobserved=[("a", 100, 200)])
    time = time_of(found.cohort)
    assert (time.exit[0], time.status[0], time.events) == (105, CENSORED, 0)
    assert found.ledger.set_index("code")["rows"][LedgerCode.EVENT_UNOBSERVED] == 1


def landmarks(**periods):
    cohort = intake([("a", 0, 500)], [("a", 450, "general")], **periods).cohort
    sample = RiskSample.of(cohort, "any", ["stable"], RecordingDelay())
    marks = sample.marks
    return [*zip(marks.day, sample.free(marks), marks.time, marks.status, strict=True)]


def test_an_unobserved_spell_censors_the_landmarks_before_it_and_earns_no_time():
    assert landmarks(unobserved=[("a", 150, 320)]) == [
        (0, 0, 150, CENSORED),
        (100, 100, 50, CENSORED),
        (400, 230, 50, EVENT),
    ]


def test_an_absconder_is_at_risk_but_earns_no_time():
    assert landmarks(absconded=[("a", 150, 320)]) == [
        (0, 0, 450, EVENT),
        (100, 100, 350, EVENT),
        (200, 150, 250, EVENT),
        (300, 150, 150, EVENT),
        (400, 230, 50, EVENT),
    ]


def test_people_who_are_away_have_a_status_and_are_not_overdue():
    cohort = intake(
        [(name, 0, 1000) for name in ("back", "gone", "held", "here", "moved", "working")],
        [("back", 300, "general")],
        [("held", 900, None)],
        absconded=[("back", -50, 20), ("back", 250, 500), ("gone", 100, None), ("held", 800, None)],
        unobserved=[("moved", 400, None)],
        other=[("working", 10, None)],
    ).cohort
    cohort = replace(cohort, last_day=1000)
    histories, away = (
        Histories(cohort),
        ["", "at large", "in custody", "", "supervised elsewhere", ""],
    )
    status = describe_episodes(job_of(cohort)).restricted["episodes"]["status"]
    assert [*status[:6]] == [where or "supervised" for where in away]
    no_risk = ["" if where == "at large" else where for where in away]
    assert [*why_no_risk(histories, today(cohort), ["stable"])] == no_risk
    assert [*overdue(cohort, "stable")["person_id"]] == ["back", "here", "working"]
    free = caseload_table(histories, "any", None)["days_offence_free"]
    assert [*free] == [500, 100, 800, 1000, 400, 1000]


def test_an_open_spell_away_ends_when_later_supervision_begins():
    cohort = intake([("a", 0, 100), ("a", 900, 1000)], absconded=[("a", 50, None)]).cohort
    assert [*cohort.whereabouts()[:2]] == ["at large", "supervised"]


def test_the_kind_decides_the_default_terms_and_what_is_compared_as_a_programme():
    kinds = dict.fromkeys(["programme", "other", "absconded", "unobserved"], (("a", 5, 9),))
    cohort = intake([("a", 0, 100)], **kinds).cohort
    assert [*map(str, default_terms(cohort, lambda _: "latest"))] == [
        "stable", "during(programme)", "after(programme)", "during(other)", "after(other)",
        "during(absconded)",
    ]  # fmt: skip
    compared = compare_participants(job_of(cohort, "stable")).tables["programme_change"]
    assert [*compared["period"]] == ["programme"]


@pytest.mark.parametrize("order", [1, -1])
def test_after_has_a_column_for_each_kind_of_exit_from_the_day_after(order):
    courses = [
        ("a", 10, 20, "dropped"), ("a", 30, 40, "done"), ("a", 25, 35, "dropped"),
        ("b", 5, 15, "dropped"), ("c", 5, 15, None), ("d", 5, None, "active"),
    ]  # fmt: skip
    events = [(who, 60, "general") for who in "abcd"]
    cohort = intake([(who, 0, 99) for who in "abcd"], events, programme=courses[::order]).cohort
    histories, term = Histories(cohort), After("programme")
    rows = time_of(cohort).rows.merge(histories.breaks([term]))
    encoding = learn_encoding([term], histories, rows)
    assert [f.categories[0].name for f in encoding.features] == [
        "(not recorded)",
        "done",
        "dropped",
    ]
    evenings = np.array([19, 20, 24, 25, 39, 40])
    assert encoding.matrix(histories, Days(np.zeros_like(evenings), evenings)).tolist() == [
        [0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 1],
        [0, 1, 1, 0, 0, 0],
    ]


def test_the_rate_has_delayed_entry():
    """On day 50, a and b are at risk: 1/2. On day 150, b, c and d are: 1/2 × 1/3 more."""
    people = [("a", 500, 900), ("b", 500, 900), ("c", 401, 900), ("d", 401, 900), ("e", 401, 900)]
    events = [("a", 550, "general"), ("c", 551, "general"), ("e", 450, "general")]
    cohort = intake(people, events, data={"records_begin": 500}).cohort
    line = TimeToEvent.of(cohort, "any").incidence(365)
    assert (line["people"], line["events"], line["reoffended"]) == (4, 2, pytest.approx(2 / 3))


def test_the_timeline_keeps_each_charges_disposition():
    charges = pd.DataFrame({"disposition": ["Dismissed", "Convicted", None]})
    charges = charges.assign(person_id="a", date=[5, 5, 9], type="general")
    cohort = intake_of(*tiny([("a", 0, 99)], [("a", 0, 5)], charges)).cohort
    timeline = describe_episodes(job_of(cohort)).restricted["timeline"]
    assert [*timeline["disposition"]] == ["Convicted", "Dismissed", ""]
    assert time_of(cohort).events == 1
