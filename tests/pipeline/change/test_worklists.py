from dataclasses import replace

from reassess.change.describe import describe_change
from reassess.change.worklists import overdue
from reassess.engine.job import Job
from reassess.models.measurement.sem import measure
from support import intake_of, tiny
from tests.pipeline.change.helpers import NO_WARNINGS

pytestmark = NO_WARNINGS


def caseload(people, assessments, events=(("x", 1, "general"),), custody=None, **settings):
    """The records end on day 1000."""
    people, events = [*people, ("x", 0, 5)], [*events, ("x", 5, "death")]
    study = tiny(people, assessments, events, custody, competing=["death"], **settings)
    return replace(intake_of(*study).cohort, last_day=1000)


def test_overdue():
    open_cases = [(name, 0, 1000) for name in ("due", "late", "never", "held", "out", "dead")]
    cohort = caseload(
        [*open_cases, ("closed", 0, 999), ("new", 900, 1000), ("history", 900, 1000)],
        [("due", 635, 5), ("late", 1, 5), ("late", 634, 5), ("held", 100, 5), ("out", 200, 5),
         ("closed", 1, 5), ("history", 600, 5)],
        [("dead", 500, "death"), ("late", 700, "general")],
        [("held", 900, None), ("out", 900, 1000)],
    )  # fmt: skip
    table = overdue(cohort, "stable")[["person_id", "days_waiting", "ever_assessed"]]
    assert table.to_numpy().tolist() == [
        ["never", 1000, False],
        ["out", 800, True],
        ["history", 400, True],
        ["late", 366, True],
    ]
    assert overdue(cohort, "stable")["reoffended"].tolist() == [False] * 3 + [True]


def test_a_later_admission_is_not_custody_today():
    cohort = caseload([("a", 0, 1000)], [("a", 0, 5)], custody=[("a", 900, 950)])
    assert [*overdue(cohort.until(800), "stable")["person_id"]] == ["a"]


def worklist(histories, riskier=True, **scale):
    people = [(name, 0, 900 if name == "closed" else 1000) for name in histories]
    scores = [
        (name, 100 * i, score if riskier else 26 - score)
        for name, history in histories.items()
        for i, score in enumerate(history)
    ]
    scale |= {"higher_is_riskier": riskier, "sem": 1.5}
    cohort = caseload(people, scores, [("reoffended", 50, "general")], scale=scale)
    found = describe_change(Job(cohort, "stable", "", measure(cohort, "stable")))
    return found.restricted["newly_deteriorated"].set_index("person_id")


def test_newly_deteriorated():
    histories = {
        "closed": [5, 15],
        "confirmed": [5, 9, 15],
        "improved": [15, 5],
        "new": [5, 6, 16],
        "noise": [5, 7],
        "old": [5, 15, 16],
        "once": [20],
        "recovered": [5, 15, 5],
        "reoffended": [5, 15],
        "turned": [16, 12, 7, 17],
    }
    for riskier in (True, False):
        table = worklist(histories, riskier)
        assert [*table.index] == ["turned", "confirmed", "new", "reoffended"]
        assert [*table["verdict"]] == ["within noise", *["clear change"] * 3]
        assert {*table["direction"]} == {"deteriorated"}
        shown = table.loc["new", ["first", "previous", "latest"]].to_numpy()
        assert [*(shown if riskier else 26 - shown)] == histories["new"]


def test_an_acute_scale_flags_a_rise_above_the_usual_level_not_the_first_score():
    histories = {
        "spike": [14, 4, 3, 4, 3, 4, 3, 13],
        "low intake": [2, 11, 12, 11, 12, 11, 12, 11],
        "reoffended": [5, 5],
    }
    table = worklist(histories, expires_days=45)
    assert [*table.index] == ["spike"]
    assert [*table.loc["spike", ["compared_with", "baseline"]]] == ["usual level", 5]
