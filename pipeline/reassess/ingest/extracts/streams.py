"""The kinds of dated record in a cohort, and whether each is still coming in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask, day_key
from reassess.cohort import NOT_RECORDED, Cohort, Events
from reassess_schema.study.settings import label_key
from reassess_schema.study.terms import Prior, factors


class Record(StrEnum):
    """Each value is how a message names it."""

    EVENT = "events of the type “{}”"
    OFFENCE = "events of any outcome"
    ASSESSMENT = "assessments on “{}”"
    FIRST = "people with a score on “{}”"
    LATER = "reassessments on “{}”"
    ITEMS = "complete sets of items on “{}”"
    ADMISSION = "admissions to custody"
    RELEASE = "releases from custody"
    SPELL = "spells of “{}”"
    END = "ends of supervision"
    VALUE = "values in the column “{}”"


@dataclass(frozen=True)
class Stream:
    record: Record
    name: str
    episode: Ints
    day: Ints

    def __str__(self) -> str:
        return self.record.format(self.name)

    @property
    def key(self) -> str:
        return f"{self.record.name}:{self.name}"

    def counts(self, until: Ints) -> Ints:
        """For each episode, its records up to that day of it."""
        return np.bincount(self.episode[self.day <= until[self.episode]], minlength=len(until))


def last_day(cohort: Cohort) -> int:
    ends = cohort.start + cohort.length
    return int(ends.max()) if cohort.last_day is None else cohort.last_day


def supervised_days(cohort: Cohort) -> Ints:
    days = cohort.supervised_days
    return cohort.length if days is None else np.minimum(days, cohort.length)


def days_to_assess(cohort: Cohort, until: Ints, since: int = 0) -> Ints:
    """For each episode, the days supervised between these days of it, less those in custody."""
    end = np.minimum(supervised_days(cohort), until)
    held = cohort.custody.days_by(np.arange(len(end)), end, since)
    return np.asarray(np.maximum(end - since, 0) - held)


def types_used(cohort: Cohort) -> list[str]:
    study, used = cohort.study, (f for term in cohort.terms.values() for f in factors(term))
    priors = (kind for factor in used if isinstance(factor, Prior) for kind in factor.types(study))
    named = [*study.outcome_types, *study.analysis.competing, *priors]
    return list(dict.fromkeys(map(label_key, named)))


def columns(cohort: Cohort) -> dict[str, pd.Series]:
    """What is fixed for an episode, and who supervises it."""
    return dict(cohort.assignment.items()) | dict(cohort.traits.items())


def has_value(column: pd.Series) -> Mask:
    return np.asarray(column != NOT_RECORDED if column.dtype == "category" else column.notna())


def streams(cohort: Cohort, other_types: Iterable[str] = ()) -> Iterator[Stream]:
    events, custody = cohort.events, cohort.custody
    for kind in dict.fromkeys([*types_used(cohort), *other_types]):
        yield Stream(Record.EVENT, kind, *_days(events, [kind]))
    yield Stream(Record.OFFENCE, "", *_days(events, cohort.study.outcome_types))
    for name, scores in cohort.scores.items():
        yield Stream(Record.ASSESSMENT, name, scores.episode, scores.day)
        if (scale := cohort.study.all_scales[name]).items:
            needed = ~np.isin(scale.items, scale.optional_items)
            whole = ~(np.isnan(scores.items) & needed).any(axis=1)
            yield Stream(Record.ITEMS, name, scores.episode[whole], scores.day[whole])
    yield Stream(Record.ADMISSION, "", custody.episode, custody.start)
    yield Stream(Record.RELEASE, "", custody.episode, custody.end)
    for name, spells in cohort.periods.items():
        yield Stream(Record.SPELL, name, spells.episode, spells.start)
    stay = supervised_days(cohort)
    ended = np.flatnonzero(cohort.start + stay < last_day(cohort))
    yield Stream(Record.END, "", ended, stay[ended])
    for name, column in columns(cohort).items():
        known = np.flatnonzero(has_value(column))
        yield Stream(Record.VALUE, name, known, np.zeros_like(known))


def _days(events: Events, types: list[str]) -> tuple[Ints, Ints]:
    """Several charges on one day are one record."""
    own = events.where(events.of_types(types))
    first = np.unique(day_key(own.episode, own.day), return_index=True)[1]
    return own.episode[first], own.day[first]


def inflow(cohort: Cohort, stream: Stream, days: int) -> tuple[int, float]:
    """The records dated in the last `days`, and how many the rate of the two years before gives."""
    edges = last_day(cohort) - np.array([days + 730, days, 0])
    dated = cohort.start[stream.episode] + stream.day
    before, lately = np.diff([np.count_nonzero(dated <= edge) for edge in edges])
    then, now = np.diff([_exposure(cohort, stream, edge) for edge in edges])
    return int(lately), float(before * now / then) if then else 0.0


def _exposure(cohort: Cohort, stream: Stream, by: int) -> int:
    """What brings such records, up to a day: new episodes, days supervised, or days followed."""
    assessed = stream.record in (Record.ASSESSMENT, Record.ITEMS)
    if stream.record is Record.VALUE or (assessed and _at_intake_only(cohort, stream)):
        return int(np.count_nonzero(cohort.start <= by))
    until = np.clip(by - cohort.start, 0, cohort.length)
    return int((days_to_assess(cohort, until) if assessed else until).sum(dtype=np.int64))


def _at_intake_only(cohort: Cohort, stream: Stream) -> bool:
    early = np.count_nonzero(stream.day <= 30)
    return cohort.study.all_scales[stream.name].static or bool(early > 0.9 * len(stream.day))
