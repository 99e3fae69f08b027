"""The checked data that every analysis starts from.

An *episode* is one period of supervision; most people have one. Days in scores, events and
spells count from the episode's start.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Floats, Ints, Mask, day_key, earliest, run_starts
from reassess.spells import Spells
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.change.case_files import Status
from reassess_schema.outputs.reasons import Cause
from reassess_schema.outputs.sample.groups import SampleGroup
from reassess_schema.study import Study
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import label_key, names_staff
from reassess_schema.study.sources import PeriodKind
from reassess_schema.study.terms import Term

NOT_RECORDED = "(not recorded)"


@dataclass(frozen=True)
class Scores:
    """One scale's assessments: one for each episode and day, in that order."""

    episode: Ints
    day: Ints
    value: Floats
    count: Ints
    """How many scorings of that day were averaged."""
    rater: Ints
    """A position in `Cohort.raters`, or -1 for nobody or more than one."""
    disagreement: Floats
    """The variance among that day's scorings by different named raters, else NaN."""
    items: Floats
    """A column for each item, as it adds to the total."""
    paired_items: Floats | None = None
    """Two raters' own items, on each day that has a `disagreement`. Shape (days, 2, items)."""
    recorded: Floats | None = None
    """The totals on record, where `value` has had a step in scoring taken off."""
    extremes: Floats | None = None
    """The lowest and highest of each day's scorings, if any day has several. Shape (days, 2)."""

    def __len__(self) -> int:
        return len(self.episode)

    def where(self, keep: Mask) -> "Scores":
        own, rows = dict(vars(self)), np.arange(len(self))[keep]  # a mask is slow to use often
        pairs = own.pop("paired_items")
        return Scores(
            **{name: values.take(rows, 0) for name, values in own.items() if values is not None},
            paired_items=None if pairs is None else pairs[keep[~np.isnan(self.disagreement)]],
        )

    def as_recorded(self) -> "Scores":
        return self if self.recorded is None else replace(self, value=self.recorded, recorded=None)


@dataclass(frozen=True)
class Events:
    """Events from an episode's start to its end."""

    episode: Ints
    day: Ints
    type: Ints
    names: tuple[str, ...]
    recorded: Ints
    """The day on which each reached the records, or NEVER where that is not known."""
    disposition: pd.Categorical
    dated: Ints | None = None
    """The day that the records give, which is later than `day` for an event dated in remand."""

    def where(self, keep: Mask) -> "Events":
        arrays = (item for item in vars(self).items() if not isinstance(item[1], tuple | None))
        return replace(self, **{name: values[keep] for name, values in arrays})

    def first_entered_of_each_day(self) -> Mask:
        """One event for each episode and day: the one that reached the records first."""
        order = np.lexsort((self.recorded, self.day, self.episode))
        first = np.zeros(len(order), dtype=bool)
        first[order] = run_starts(day_key(self.episode, self.day)[order])
        return first

    def of_types(self, types: Iterable[str]) -> Mask:
        wanted = {label_key(name) for name in types}
        return np.isin(self.type, [i for i, name in enumerate(self.names) if name in wanted])


@dataclass(frozen=True)
class Placements:
    """The office on each order that names one, in order of episode and start."""

    episode: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    start: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    office: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    """A position in `offices`."""
    offices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Absentees:
    """People who can be in no model, for one reason, and what is on record about them."""

    people: int
    events: Mapping[str, int]
    """By outcome."""
    reoffended: Mapping[str, int]


@dataclass(frozen=True)
class Cohort:
    study: Study
    person_id: pd.Series
    """For each episode, in order of id and start."""
    person: Ints
    """For each episode, its person's number."""
    start: Ints
    """The calendar day, counted from 1970 where times are dates."""
    length: Ints
    """Days of follow-up."""
    traits: pd.DataFrame
    """Covariates, groups, strata and the cluster: numbers or categories."""
    scores: dict[str, Scores]
    """By scale. With `[official]`, also `calculated_level` and `final_level` where the records
    have them: each score is a rank in `study.official.levels`, from 1."""
    raters: tuple[str, ...]
    events: Events
    custody: Spells
    last_day: int | None
    """The calendar day on which the records end, where that is known."""
    supervised_days: Ints | None
    """For each episode, how long supervision lasted. None if the records do not say."""
    assignment: pd.DataFrame
    """For each episode, its latest `officer` and `office`."""
    first_office: pd.Series
    """For each episode, the office on its earliest order. A later transfer may follow an event."""
    periods: Mapping[str, Spells]
    terms: Mapping[str, Term]
    """The study's terms, by the text that it writes them as."""
    outcome_unknown: Mask
    """The episodes of people with a faulty event or custody row. A lost event must not make a
    success, so they are in no model. They stay on the worklists."""
    absentees: Mapping[SampleGroup, Absentees]
    placements: Placements = field(default_factory=Placements)
    records_begin: int = -NEVER
    """The first calendar day that the records cover, apart from any sources of events."""
    events_begin: Mapping[str, int] = field(default_factory=dict)
    """By type of event, the first calendar day that all of its sources cover."""
    retired: Mapping[str, int] = field(default_factory=dict)
    """The scales that are no longer used, each with the calendar day from which it was not."""
    events_outside: Events | None = None
    custody_outside: Spells = field(default_factory=Spells)
    """These two fall in no episode, and are only for pages. Each is with its person's first."""

    def __len__(self) -> int:
        return len(self.person)

    @property
    def covariates(self) -> list[Term]:
        return list(dict.fromkeys(self.terms[text] for text in self.study.analysis.covariates))

    @property
    def scales_in_use(self) -> list[str]:
        return [name for name in self.study.scales if name not in self.retired]

    def __repr__(self) -> str:
        return f"<Cohort of {len(self)} episodes>"

    def first_event(self, types: Iterable[str]) -> Ints:
        """The day of each episode's first event of these types, or NEVER."""
        events, keep = self.events, self.events.of_types(types)
        return earliest(events.episode[keep], events.day[keep], len(self))

    def item_values(self, scale: str, part: str) -> Floats:
        """At each assessment: an item as it was scored, or what a domain's items add up to.

        NaN where it is missing. An optional item that does not apply adds 0.
        """
        return part_values(self.study.scales[scale], part, self.scores[scale].items)

    def first_reoffence(self) -> Ints:
        return self.first_event(self.study.outcome_types)

    def before_reoffence(self, scale: str) -> Scores:
        return self.scores[scale].where(self.counts_as_change(scale))

    def counts_as_change(self, scale: str) -> Mask:
        """The assessments made before an event of any outcome."""
        scores = self.scores[scale]
        return scores.day + self.study.analysis.lag_days < self.first_reoffence()[scores.episode]

    @property
    def assessments(self) -> int:
        """On all the scales."""
        return sum(len(scores) for scores in self.scores.values())

    def count_people(self, episodes: Ints | Mask) -> int:
        return int(np.count_nonzero(np.bincount(self.person[episodes])))

    def names_raters(self, column: str) -> bool:
        """Whether a column of the people table names officers or raters."""
        trait = self.traits[column]
        if names_staff(column):
            return True
        if trait.dtype != "category":
            return False
        names = {label_key(name) for name in trait.cat.categories if not name.isdigit()}
        staff = {*map(label_key, [*self.raters, *self.assignment["officer"].cat.categories])}
        return len((names - {NOT_RECORDED}) & staff) > len(trait.cat.categories) / 4

    def check_caseload_known(self) -> None:
        if self.last_day is None:
            why = "that needs extract_date under [data], to say who is still supervised"
        elif self.supervised_days is None:
            why = (
                "the records do not say when supervision ended, so who is still supervised is not "
                'known. Give its real end, with follow_up = "records" to follow people beyond it'
            )
        else:
            return
        raise NotEstimableError(Cause.NO_CASELOAD, why)

    def under_supervision(self) -> Mask:
        """The episodes of people who are alive and still supervised when the records end."""
        if self.last_day is None or self.supervised_days is None:
            return np.zeros(len(self), dtype=bool)
        alive = self.first_event(self.study.analysis.competing) == NEVER
        running = (self.start <= self.last_day) & (
            self.start + self.supervised_days >= self.last_day
        )
        return np.asarray(alive & running)

    def assigned(self, episode: Ints, table: pd.DataFrame) -> pd.DataFrame:
        """A worklist: a table of episodes, with whose they are and who supervises them."""
        staff = {name: column.array.take(episode) for name, column in self.assignment.items()}
        return self.identify(episode, table).assign(**staff)

    def office_on(self, episode: Ints, day: Ints) -> Ints:
        """The office of the latest order begun by each day, or -1. See `Placements.offices`."""
        placed = self.placements
        keys = day_key(placed.episode, placed.start)
        at = np.searchsorted(keys, day_key(episode, np.maximum(day, 0)), "right") - 1
        own = np.append(placed.episode, [-2])[at] == episode
        return np.where(own, np.append(placed.office, [-1])[at], -1)

    def spells_of(self, *kinds: PeriodKind) -> Spells:
        periods = self.study.data.periods
        return Spells.union(s for name, s in self.periods.items() if periods[name].kind in kinds)

    def events_known_from(self, types: Iterable[str]) -> int:
        """The first calendar day on which an event of any of these types would be on record."""
        return max((self.events_begin.get(label_key(t), -NEVER) for t in types), default=-NEVER)

    def first_day(self, types: Iterable[str]) -> int:
        """The first calendar day that is at risk of such an event."""
        return max(self.records_begin, self.events_known_from(types))

    def unseen(self, types: Iterable[str]) -> Spells:
        """When the records may miss such an event: before they begin, and in unobserved spells."""
        first = self.first_day(types) - self.start
        early = np.flatnonzero(first > 0).astype(np.int32)
        before = Spells(early, np.full_like(early, -1), first[early])
        return Spells.union([before, self.spells_of(PeriodKind.UNOBSERVED)])

    def days_in_sight(self, episode: Ints, day: Ints) -> Ints:
        """Days since the start, less those at large or unobserved. Only these are offence-free."""
        away = self.spells_of(PeriodKind.ABSCONDED, PeriodKind.UNOBSERVED)
        return day - away.days_by(episode, day, since=0) if len(away.episode) else day

    def whereabouts(self) -> np.ndarray:
        """For each episode, the `Status` that its last day closes with, if it is supervised."""
        away = {
            Status.IN_CUSTODY: self.custody,
            Status.AT_LARGE: self.spells_of(PeriodKind.ABSCONDED),
            Status.ELSEWHERE: self.spells_of(PeriodKind.UNOBSERVED),
        }
        found = [spells.holds(np.arange(len(self)), self.length) for spells in away.values()]
        statuses = np.array([*map(str, away), str(Status.SUPERVISED)], dtype=object)
        return statuses.take(np.select(found, range(len(away)), len(away)))

    def can_be_assessed(self) -> Mask:
        """The episodes of people who are supervised here, in the community, as the records end."""
        return np.asarray(self.under_supervision() & (self.whereabouts() == Status.SUPERVISED))

    def until(self, last_day: int) -> "Cohort":
        """What the records held on an earlier day. Later episodes stay, with nothing in them."""
        known = last_day - self.start
        events = self.events
        seen = events.day <= known[events.episode]
        return replace(
            self,
            length=np.clip(known, 0, self.length),
            scores={
                name: s.where((s.day <= known[s.episode]) & (known[s.episode] >= 0))
                for name, s in self.scores.items()
            },
            events=events.where(seen),
            custody=self.custody.until(known),
            periods={name: spells.until(known) for name, spells in self.periods.items()},
            last_day=last_day,
        )

    def as_recorded(self) -> "Cohort":
        """Without the events that are known to have reached the records after their last day."""
        events = self.events
        last = NEVER if self.last_day is None else self.last_day - self.start[events.episode]
        return replace(
            self, events=events.where((events.recorded == NEVER) | (events.recorded <= last))
        )

    def calendar(self, episode: Ints, day: Ints | int = 0) -> np.ndarray:
        """Days of episodes as the user writes them: dates, or day numbers."""
        days = self.start[episode].astype(np.int64) + day
        return days.astype("datetime64[D]") if self.study.data.time == "dates" else days

    def written(self, day: int) -> str:
        """A calendar day as the study file would give it."""
        return str(np.datetime64(day, "D") if self.study.data.time == "dates" else day)

    @property
    def last_date(self) -> str:
        return str(None) if self.last_day is None else self.written(self.last_day)

    def identify(self, episode: Ints, table: pd.DataFrame) -> pd.DataFrame:
        """A table of episodes, with whose they are."""
        table.insert(0, "person_id", self.person_id.array.take(episode))
        return table.assign(episode_start=self.calendar(episode))


def part_values(scale: Scale, part: str, added: Floats) -> Floats:
    """`Cohort.item_values`, from what items add to the total: shape (scorings, items)."""
    items = scale.domains.get(part, [part])
    own = added[:, [scale.items.index(item) for item in items]].astype(float)
    skipped = np.isin(items, scale.optional_items) & ~np.isnan(added).all(axis=1, keepdims=True)
    if part not in scale.domains:
        own = scale.raw_item(part, own)
    return np.asarray(np.where(skipped & np.isnan(own), 0, own).sum(axis=1))
