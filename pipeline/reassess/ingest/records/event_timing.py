"""Places each event in its episode, once those dated in remand have been dated to the admission."""

from collections.abc import Mapping, Sequence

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
from reassess_schema.study import Study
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
    study: Study,
    listed: Sequence[str],
    unknown: Mask,
) -> tuple[Events, Events]:
    """Those in an episode, and those in none. The spells are by person. `listed` are the types
    that the study uses, and `unknown` marks the people whose outcome is not known."""
    names = tuple(sorted({label_key(name) for s in sources for name in s.type.categories}))
    parts, dispositions = [np.zeros((6, 0), dtype=np.int32)], [np.zeros(0, dtype=object)]
    for source in sources:
        day, held = _dated(source, custody, study)
        episode = episodes.holding(source.records.person, day)
        rows = source.account.open & np.isin(source.records.person, episodes.person)
        away = unobserved.began(source.records.person, day) != NEVER
        _explain(
            source,
            episodes,
            episode,
            day,
            {_IN_CUSTODY: held, _UNOBSERVED: away},
            study,
            listed,
            unknown,
        )
        dispositions.append(np.asarray(source.disposition[rows], dtype=object))
        own = np.searchsorted(names, [label_key(name) for name in source.type.categories])
        inside, first = episode[rows] >= 0, episodes.first_of(source.records.person[rows])
        episode, day = np.where(inside, episode[rows], first), day[rows]
        start, recorded = episodes.start[episode], source.recorded[rows]
        recorded = np.where(recorded == NEVER, NEVER, np.maximum(recorded, day) - start)
        kind, dated = own[source.type.codes[rows]], source.records.when.day[rows] - start
        parts.append(np.array([episode, day - start, kind, recorded, dated, inside]))
    episode, day, kind, recorded, dated, inside = np.hstack(parts).astype(np.int32)
    disposition = pd.Categorical(np.concatenate(dispositions))
    events = Events(episode, day, kind, names, recorded, disposition, dated)
    return events.where(inside == 1), events.where(inside == 0)


def _dated(source: EventRows, custody: Spells, study: Study) -> tuple[Ints, Mask]:
    """Each event's day, and whether that is still inside custody.

    A charge is laid days after the arrest that it explains. A death happens when it is dated.
    """
    day, days = source.records.when.day, study.data.remand_days
    admission = custody.began(source.records.person, day)
    held = (admission != NEVER) & ~is_one_of(source.type, study.analysis.competing)
    remand = held & (day - admission <= (REMAND_DAYS if days is None else days))
    return np.where(remand, admission, day), held & ~remand


def _explain(
    source: EventRows,
    episodes: Episodes,
    episode: Ints,
    day: Ints,
    uncounted: Mapping[Reason, Mask],
    study: Study,
    listed: Sequence[str],
    unknown: Mask,
) -> None:
    account, person = source.account, source.records.person
    account.mark(~np.isin(person, episodes.person) | unknown[person], PERSON_LEFT_OUT)
    account.mark(episode < 0, OUTSIDE)
    # A misspelt type would otherwise pass for a row that was used.
    unlisted = ~is_one_of(source.type, list(listed))
    account.unused_values += sorted(source.type[unlisted & account.open].unique())
    account.mark(unlisted, _NO_OUTCOME)
    for reason, rows in uncounted.items():
        account.mark(rows & is_one_of(source.type, study.outcome_types), reason)
    account.mark(day != source.records.when.day, _REDATED)
    account.mark(day > np.append(episodes.supervised_until, NEVER)[episode], _AFTER_SUPERVISION)
    source.records.mark_fallbacks(account)
