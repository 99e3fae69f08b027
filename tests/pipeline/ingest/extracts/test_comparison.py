"""Successive extracts: good ones pass, and each kind of fault is named."""

import re
from dataclasses import replace

import numpy as np
import pytest

from reassess.arrays import NEVER
from reassess.ingest.extracts.comparison import compare
from reassess.ingest.extracts.pairing import share
from validation.extracts import FAULTS, GOOD, Agency, intake_of, only, stops

pytestmark = pytest.mark.xdist_group("extracts")


def agency(**world):
    return Agency(1500, 0, source=1500, **world)


@pytest.fixture(scope="module")
def good():
    return agency()


def first_stop(good, fault, gap, runs=1):
    began = good.cohort.last_day - gap * runs
    later = [fault(good.extract(began + gap * n), began) for n in range(1, runs + 1)]
    found = next(filter(None, stops([good.extract(began), *later])), ())
    return " ".join(problem.message for problem in found)


@pytest.mark.parametrize("records", GOOD)
def test_growth_late_entries_and_turnover_stop_nothing(records):
    own = agency(**GOOD[records])
    days = own.cohort.last_day - np.array([402, 37, 7, 0])
    extracts = map(own.extract, days.tolist())
    assert list(stops(extracts, caseload=records == "the caseload only")) == [(), (), ()]


SAID = {
    "an event code changes throughout": "type “general” that the last run had, .* are gone",
    "a covariate is 90% blank": "column “age” that the last run had, 90% are gone",
    "a covariate is in other units": "values in the column “age” have changed",
    "scores are a point higher throughout": "earlier scores on “stable” have changed",
    "a quarter of events are lost": "events of .* are gone",
    "people who reoffended are dropped": "lost .* of its events of the type",
    "an event code changes from now on": "a type that is new",
    "events stop arriving": "New events of .* have all but stopped",
    "assessments stop arriving": "New assessments on “stable” have all but stopped",
    "new scores are all zero": "New scores on “stable” are much lower",
    "new people's covariate is blank": "New values in the column “age” have all but stopped",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named_and_no_count_is(good, fault):
    said = first_stop(good, FAULTS[fault], gap=90, runs=3)
    assert re.search(SAID[fault], said)
    assert not re.search(r"\d", re.sub(r"\d0%|last (60|180|365) days", "", said))


def _blank_items(cohort, _):
    own = cohort.scores["stable"]
    items = own.items.copy()
    items[:, 2] = np.nan
    return replace(cohort, scores=cohort.scores | {"stable": replace(own, items=items)})


def _recode_gender(cohort, _):
    renamed = cohort.traits["Gender"].cat.rename_categories({"Female": "F"})
    return replace(cohort, traits=cohort.traits.assign(Gender=renamed))


def _no_releases(cohort, _):
    custody = cohort.custody
    return replace(cohort, custody=replace(custody, end=np.full_like(custody.end, NEVER)))


def _no_ends(cohort, _):
    length = cohort.last_day - cohort.start
    return replace(cohort, length=length, supervised_days=length)


def _constant_new_scores(cohort, day):
    own = cohort.scores["acute"]
    new = cohort.start[own.episode] + own.day > day
    own = replace(own, value=np.where(new, round(own.value.mean()), own.value))
    return replace(cohort, scores=cohort.scores | {"acute": own})


def _violations_become_offences(cohort, _):
    events = cohort.events
    kinds = np.where(events.of_types(["violation"]), events.names.index("sexual"), events.type)
    return replace(cohort, events=replace(events, type=kinds))


def _new_ages_in_months(cohort, day):
    age = cohort.traits["age"] * np.where(cohort.start > day, 12, 1)
    return replace(cohort, traits=cohort.traits.assign(age=age))


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (_blank_items, "complete sets of items on “stable”"),
        (_recode_gender, "values in the column “Gender” have changed"),
        (_no_releases, "releases from custody"),
        (_no_ends, "ends of supervision"),
        (_constant_new_scores, "“acute” are not spread"),
        (_violations_become_offences, "many more events of the type “sexual”"),
        (_new_ages_in_months, "column “age” are much higher"),
        (lambda c, _: only(c, c.person % 2 == 0), "lost 50% of its people"),
        (lambda c, day: c.until(day - 30), "records end earlier"),
    ],
)
def test_other_faults(good, fault, said):
    assert said in first_stop(good, fault, gap=60)


def test_another_population_is_noticed(good):
    whole = good.extract(good.cohort.last_day)
    ((problem,),) = stops([only(whole, whole.person % 2 == 0), whole])
    assert "Many more people" in problem.message


def test_a_caseload_that_shrinks_stops_only_a_scoring(good):
    whole = good.extract(good.cohort.last_day)
    fewer = only(whole, ~whole.under_supervision() | (whole.person % 3 > 0))
    ((problem,),) = stops([whole, fewer], caseload=True)
    assert problem.message == "The caseload has lost 30% of its people."
    found = compare(intake_of(fewer), compare(intake_of(whole), None, {}).snapshot, {})
    assert found.moved == ()
    assert ["no longer in the records" in remark.message for remark in found.remarks] == [True]


def test_an_accepted_change_does_not_stop_the_runs_that_follow(good):
    began = good.cohort.last_day - 450
    fault = FAULTS["assessments stop arriving"]
    extracts = (fault(good.extract(began + 90 * n), began) for n in range(6))
    assert [bool(why) for why in stops(extracts)] == [True, False, False, False, False]


@pytest.mark.parametrize(
    ("part", "whole", "said"),
    [
        (7, 14, "many"),
        (7, 99, "some"),
        (7, 200, "some"),
        (52, 100, "50%"),
        (197, 200, "all or nearly all"),
    ],
)
def test_a_share_is_too_coarse_to_give_a_count_away(part, whole, said):
    assert share(part, whole, whole) == said
