"""The time rules: when each episode enters the risk set, pauses for custody, and leaves."""

from dataclasses import dataclass, replace

import numpy as np

from reassess.arrays import NEVER, Ints, Mask, day_key, expand, run_starts
from reassess.cohort import Cohort, Spells
from reassess.person_time.counting_process import CountingProcess
from reassess.person_time.steps import Breaks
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

    @property
    def analysed(self) -> Mask:
        """The episodes with any time at risk."""
        return np.asarray(np.bincount(self.rows.episode, minlength=len(self.exit)) > 0)

    @property
    def events(self) -> int:
        return int(self.rows.event.sum())


def until_first_event(cohort: Cohort, outcome: str, entry: Ints) -> TimeAtRisk:
    """An event inside custody ends follow-up without counting."""
    event, competing = (
        cohort.first_event(cohort.study.outcomes[outcome]),
        _competing(cohort, outcome),
    )
    leave = np.minimum(np.minimum(event, competing), cohort.length)
    counts = (event == leave) & (cohort.custody.began(np.arange(len(cohort)), leave) == NEVER)
    rows = _at_liberty(cohort.custody, entry, leave)
    rows = replace(rows, event=(rows.stop == leave[rows.episode]) & counts[rows.episode])
    status = np.select([counts, competing == leave], [EVENT, COMPETING], CENSORED)
    return TimeAtRisk(rows, entry, leave, status)


def through_every_event(cohort: Cohort, outcome: str, entry: Ints) -> TimeAtRisk:
    """For the Andersen–Gill model: at most one event a day, and none ends follow-up."""
    competing = _competing(cohort, outcome)
    leave = np.minimum(competing, cohort.length)
    events, of_outcome = cohort.events, cohort.events.of_types(cohort.study.outcomes[outcome])
    episode, day = events.episode[of_outcome], events.day[of_outcome]
    days, first = np.unique(day_key(episode, day), return_index=True)
    rows = _at_liberty(cohort.custody, entry, leave).merge([Breaks(episode[first], day[first])])
    rows = replace(rows, event=np.isin(day_key(rows.episode, rows.stop), days), positions={})
    return TimeAtRisk(rows, entry, leave, np.where(competing == leave, COMPETING, CENSORED))


def _competing(cohort: Cohort, outcome: str) -> Ints:
    counted = {*map(label_key, cohort.study.outcomes[outcome])}
    return cohort.first_event({*map(label_key, cohort.study.analysis.competing)} - counted)


def _at_liberty(spells: Spells, entry: Ints, leave: Ints) -> CountingProcess:
    """The stretches from entry to exit, less the days strictly inside custody."""
    held = spells.end - spells.start > 1
    episode, _ = expand(np.bincount(spells.episode[held], minlength=len(entry)) + 1)
    after_spell = ~run_starts(episode)
    low, high = entry[episode].astype(np.int32), leave[episode].astype(np.int32)
    low[after_spell] = np.maximum(low[after_spell], spells.end[held] - 1)
    before_spell = np.roll(after_spell, -1)
    high[before_spell] = np.minimum(high[before_spell], spells.start[held])
    return CountingProcess(episode, low, high, np.zeros(len(low), dtype=bool)).where(low < high)
