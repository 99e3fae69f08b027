"""Places each event in its episode, once those dated in remand have been dated to the admission."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, Mask
from reassess.cohort import Events
from reassess.ingest.records.episodes import Episodes
from reassess.ingest.records.events import EventRows
from reassess.ingest.records.ledger import OUTSIDE, PERSON_LEFT_OUT, Reason, remark
from reassess.ingest.values.categories import is_one_of
from reassess.spells import Spells
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study.settings import label_key

REMAND_DAYS = 30
_NO_OUTCOME = Reason(LedgerCode.TYPE_IN_NO_OUTCOME, "its type is in no outcome")
_IN_CUSTODY = Reason(
    LedgerCode.EVENT_IN_CUSTODY, "dated later in custody, so it ends follow-up without counting"
)
_UNOBSERVED = Reason(
    LedgerCode.EVENT_UNOBSERVED,
    "dated in an unobserved spell, so it ends follow-up without counting",
)
_REDATED = remark(
    LedgerCode.DATED_TO_ADMISSION, "used, dated back to the admission to custody", listed=True
)
_AFTER_SUPERVISION = remark(LedgerCode.AFTER_SUPERVISION, "used, from after supervision ended")


def place_events(
    sources: Sequence[EventRows],
    episodes: Episodes,
    custody: Spells,
    unobserved: Spells,
    listed: Sequence[str],
    unknown: Mask,
) -> tuple[Events, Events]:
    """Those in an episode, and those in none. The spells are by person. `listed` are the types
    that the study uses, and `unknown` marks the people whose outcome is not known."""
    names = tuple(sorted({label_key(name) for s in sources for name in s.type.categories}))
    parts, dispositions = [np.zeros((6, 0), dtype=np.int32)], [np.zeros(0, dtype=object)]
    for source in sources:
        day, held = _dated(source, custody)
        episode = episodes.holding(source.person, day)
        rows = source.open & np.isin(source.person, episodes.person)
        source.mark(~rows | unknown[source.person], PERSON_LEFT_OUT)
        source.mark(episode < 0, OUTSIDE)
        _mark_uncounted(source, listed, held, unobserved.began(source.person, day) != NEVER)
        source.mark(day != source.when.day, _REDATED)
        source.mark(
            day > np.append(episodes.supervised_until, [NEVER])[episode], _AFTER_SUPERVISION
        )
        source.mark_fallbacks()
        dispositions.append(np.asarray(source.disposition[rows], dtype=object))
        own = np.searchsorted(names, [label_key(name) for name in source.type.categories])
        inside, first = episode[rows] >= 0, episodes.first_of(source.person[rows])
        episode, day = np.where(inside, episode[rows], first), day[rows]
        start, recorded = episodes.start[episode], source.recorded[rows]
        recorded = np.where(recorded == NEVER, NEVER, np.maximum(recorded, day) - start)
        kind, dated = own[source.type.codes[rows]], source.when.day[rows] - start
        parts.append(np.array([episode, day - start, kind, recorded, dated, inside]))
    episode, day, kind, recorded, dated, inside = np.hstack(parts).astype(np.int32)
    disposition = pd.Categorical(np.concatenate(dispositions))
    events = Events(episode, day, kind, names, recorded, disposition, dated)
    return events.where(inside == 1), events.where(inside == 0)


def _dated(source: EventRows, custody: Spells) -> tuple[Ints, Mask]:
    """Each event's day, and whether that is still inside custody.

    A charge is laid days after the arrest that it explains. A death happens when it is dated.
    """
    study = source.scope.study
    day, days = source.when.day, study.data.remand_days
    admission = custody.began(source.person, day)
    held = (admission != NEVER) & ~is_one_of(source.type, study.analysis.competing)
    remand = held & (day - admission <= (REMAND_DAYS if days is None else days))
    return np.where(remand, admission, day), held & ~remand


def _mark_uncounted(source: EventRows, listed: Sequence[str], held: Mask, away: Mask) -> None:
    # A misspelt type would otherwise pass for a row that was used.
    unlisted = ~is_one_of(source.type, list(listed))
    source.unused_values += sorted(source.type[unlisted & source.open].unique())
    source.mark(unlisted, _NO_OUTCOME)
    offence = is_one_of(source.type, source.scope.study.outcome_types)
    source.mark(offence & held, _IN_CUSTODY)
    source.mark(offence & away, _UNOBSERVED)
