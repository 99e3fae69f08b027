import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reassess.engine.job import Job
from reassess.models.measurement.sem import Measurement
from reassess.person_time.landmarks import Landmarker, observe, reachable_horizon, regular_days
from reassess.person_time.time_at_risk import CENSORED, COMPETING, EVENT
from support import intake_of, tiny
from tests.pipeline.risk.accuracy.helpers import NO_WARNINGS, marks

pytestmark = NO_WARNINGS


def frame_of(cohort):
    return Job(cohort, "stable", "any", Measurement()).frame()


def landmarks_of(scores, events=(), custody=(), end=250, **analysis):
    """One person's (number, day, latest score, days left, status), at 100-day landmarks."""
    study = tiny(
        [("a", 0, end), ("other", 0, 50)],
        [*(("a", *row) for row in scores), ("other", 0, 1)],
        [*(("a", *row) for row in events), ("other", 10, "general"), ("other", 20, "death")],
        [("a", *row) for row in custody] or None,
        landmark_days=100,
        competing=["death"],
        **analysis,
    )
    cohort = intake_of(*study).cohort
    frame = frame_of(cohort)
    landmarker = Landmarker(cohort, "stable", frame.histories.readings("stable"), frame.time)
    found = landmarker.on(*regular_days(frame.time, 100))
    found = found.where(found.person == 0)
    score = cohort.scores["stable"].value[found.assessment]
    return list(zip(found.number, found.day, score, found.time, found.status, strict=True))


def test_a_landmark_knows_that_days_score_but_not_the_next_days():
    assert landmarks_of([(-30, 5), (100, 7), (201, 9)]) == [
        (0, 0, 5, 250, CENSORED),
        (1, 100, 7, 150, CENSORED),
        (2, 200, 7, 50, CENSORED),
    ]


def test_lag_delays_entry_and_every_score():
    found = landmarks_of([(0, 5), (95, 7)], lag_days=10)
    assert [row[1:3] for row in found] == [(10, 5), (100, 5), (200, 7)]


@pytest.mark.parametrize("first", [100, 130])
def test_a_late_first_assessment_is_the_entry_landmark_only(first):
    assert [row[:2] for row in landmarks_of([(first, 5)])] == [(0, first), (2, 200)]


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ((100, "general"), [(100, EVENT)]),
        ((101, "general"), [(101, EVENT), (1, EVENT)]),
        ((150, "death"), [(150, COMPETING), (50, COMPETING)]),
    ],
)
def test_landmarks_stop_at_an_event(event, expected):
    assert [row[3:] for row in landmarks_of([(0, 5)], [event])] == expected


@pytest.mark.parametrize(
    ("spell", "days"),
    [
        ((90, 150), [0, 200]),
        ((100, 150), [0, 200]),
        ((101, 150), [0, 100, 200]),
        ((90, 101), [0, 100, 200]),
        ((-5, 31), [30, 100, 200]),
    ],
)
def test_a_landmark_needs_the_next_day_at_liberty_and_later_custody_stops_no_clock(spell, days):
    found = landmarks_of([(-10, 5)], custody=[spell])
    assert [(row[1], row[3]) for row in found] == [(day, 250 - day) for day in days]


@pytest.mark.parametrize(("day", "left", "status"), [(80, 50, EVENT), (81, 81, CENSORED)])
def test_an_event_in_custody_censors_unless_it_is_in_remand(day, left, status):
    found = landmarks_of([(0, 5)], [(day, "general")], [(50, 90)], remand_days=30)
    assert found == [(0, 0, 5, left, status)]


def test_no_follow_up_gives_no_landmark():
    assert landmarks_of([(0, 5)], end=0) == []


def test_weights_by_hand():
    # The event on day 2 comes before that day's censoring, which takes one of the other five.
    status = [EVENT, CENSORED, COMPETING, EVENT, CENSORED, EVENT]
    seen = observe(marks([2, 2, 3, 5, 5, 6], status), 5)
    assert seen.weight == pytest.approx([1, 0, 1.25, 1.25, 1.25, 1.25])
    assert seen.event.tolist() == [True, False, False, True, False, False]
    assert seen.counts() == {"people": 6, "events": 2, "non_events": 3}


def test_counts_are_of_people_not_landmarks():
    seen = observe(marks([9, 4, 2, 9], [1, 1, 1, 0], number=[0, 1, 2, 0], person=[0, 0, 0, 1]), 5)
    assert seen.counts() == {"people": 2, "events": 1, "non_events": 2}


@pytest.mark.parametrize(("lost", "usable"), [(8, True), (10, False)])
def test_a_landmark_needs_a_tenth_followed(lost, usable):
    seen = observe(marks([1] * lost + [9], CENSORED), 5)
    assert seen.usable.all() == seen.weight.any() == usable


def test_one_last_event_does_not_stand_for_everyone_lost():
    assert not observe(marks([1, 1, 1, 2], [CENSORED] * 3 + [EVENT]), 5).usable.any()
    assert observe(marks([1, 2], EVENT), 5).rate == 1


def test_where_low_scorers_were_not_followed_nobody_stands_in_for_them():
    score = np.arange(100) % 10
    rows = marks(np.where(score < 3, 100, 400), CENSORED, part=score)
    assert not observe(rows, 365).usable.any()
    assert observe(rows, 365, shorten=True).weight.tolist() == [1] * 100
    assert reachable_horizon(rows, 365) == 90


def test_those_cut_short_are_stood_in_for_by_their_own_kind():
    score, every_other = np.arange(200) % 10, np.arange(200) // 10 % 2 == 0
    cut = (score >= 7) & every_other
    noise = np.random.default_rng(0).normal(size=200)
    seen = observe(marks(np.where(cut, 100, 400), CENSORED).stratified(noise, score), 365)
    assert seen.weight == pytest.approx(np.select([cut, score >= 7], [0, 2], 1))


@pytest.mark.parametrize(("followed", "horizon"), [(400, 365), (365, 365), (364, 360), (20, 20)])
def test_the_horizon_shrinks_to_the_follow_up(followed, horizon):
    assert reachable_horizon(marks([followed] * 8, CENSORED), 365) == horizon


@given(st.lists(st.tuples(st.integers(1, 9), *[st.integers(0, 2)] * 3), min_size=1, max_size=60))
def test_those_followed_stand_for_exactly_everyone_at_a_landmark(rows):
    found = marks(*np.array(rows).T)
    seen = observe(found, 5)
    assert np.bincount(found.number, seen.weight) == pytest.approx(
        np.bincount(found.number, seen.usable)
    )
    assert seen.weight.max() <= 10 + 1e-9
