"""The time rules: when each episode enters the risk set, pauses, and leaves."""

from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import NEVER, Ints, Mask, day_key, expand, run_starts
from reassess.cohort import Cohort
from reassess.person_time.counting_process import CountingProcess
from reassess.person_time.steps import Breaks, Days
from reassess.spells import Spells
from reassess_schema.study.settings import label_key

CENSORED, EVENT, COMPETING = 0, 1, 2


@dataclass(frozen=True)
class TimeAtRisk:
    """The rows, and for each episode how its follow-up began and ended."""

    rows: CountingProcess
    entry: Ints
    """The day after which it is at risk. NEVER if it has no assessment."""
    exit: Ints
    status: Ints
    """Why follow-up ended: CENSORED, EVENT or COMPETING."""
    unseen: Spells
    """When the records may miss an event. Unlike custody, that hides what came of a landmark."""

    def after(self, days: Days) -> tuple[Ints, Ints]:
        """The last day to which each of these is followed without a gap, and why it is the last."""
        leave, gap = self.exit[days.episode], self.unseen.next_start(days.episode, days.day + 1)
        status = np.where(gap < leave, CENSORED, self.status[days.episode])
        return np.maximum(np.minimum(leave, gap), days.day), status

    def seen_from_entry(self, episode: Ints) -> Mask:
        """Someone first seen later has had time offence-free, and is unlike those who enter."""
        return np.asarray(self.unseen.began(episode, self.entry[episode] + 1) == NEVER)

    @property
    def analysed(self) -> Mask:
        """The episodes with any time at risk."""
        return np.asarray(np.bincount(self.rows.episode, minlength=len(self.exit)) > 0)

    @property
    def events(self) -> int:
        return int(self.rows.event.sum())


def until_first_event(cohort: Cohort, outcome: str, entry: Ints) -> TimeAtRisk:
    """An event on a day that is not at risk ends follow-up without counting."""
    types, competing = cohort.study.outcomes[outcome], _competing(cohort, outcome)
    event, unseen = cohort.first_event(types), cohort.unseen(types)
    leave = np.minimum(np.minimum(event, competing), cohort.length)
    paused = Spells.union([cohort.custody, unseen])
    counts = (event == leave) & (paused.began(np.arange(len(cohort)), leave) == NEVER)
    rows = outside(paused, entry, leave)
    rows = replace(rows, event=(rows.stop == leave[rows.episode]) & counts[rows.episode])
    status = np.select([counts, competing == leave], [EVENT, COMPETING], CENSORED)
    return TimeAtRisk(rows, entry, leave, status, unseen)


def through_every_event(cohort: Cohort, outcome: str, entry: Ints) -> TimeAtRisk:
    """For the Andersen–Gill model: at most one event a day, and none ends follow-up."""
    types, competing = cohort.study.outcomes[outcome], _competing(cohort, outcome)
    leave, unseen = np.minimum(competing, cohort.length), cohort.unseen(types)
    events, of_outcome = cohort.events, cohort.events.of_types(types)
    episode, day = events.episode[of_outcome], events.day[of_outcome]
    days, first = np.unique(day_key(episode, day), return_index=True)
    rows = outside(Spells.union([cohort.custody, unseen]), entry, leave)
    rows = rows.merge([Breaks(episode[first], day[first])])
    rows = replace(rows, event=np.isin(day_key(rows.episode, rows.stop), days), positions={})
    return TimeAtRisk(rows, entry, leave, np.where(competing == leave, COMPETING, CENSORED), unseen)


def _competing(cohort: Cohort, outcome: str) -> Ints:
    counted = {*map(label_key, cohort.study.outcomes[outcome])}
    return cohort.first_event({*map(label_key, cohort.study.analysis.competing)} - counted)


def outside(spells: Spells, entry: Ints, leave: Ints) -> CountingProcess:
    """The stretches from entry to exit, less the days strictly inside the spells."""
    held = spells.end - spells.start > 1
    episode, _ = expand(np.bincount(spells.episode[held], minlength=len(entry)) + 1)
    after_spell = ~run_starts(episode)
    low, high = entry[episode].astype(np.int32), leave[episode].astype(np.int32)
    low[after_spell] = np.maximum(low[after_spell], spells.end[held] - 1)
    before_spell = np.roll(after_spell, -1)
    high[before_spell] = np.minimum(high[before_spell], spells.start[held])
    return CountingProcess(episode, low, high, np.zeros(len(low), dtype=bool)).where(low < high)
