"""The facts about each person that their page gives: status, what happened, and today's scores."""

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Ints, Mask, run_ends, run_starts, sum_by
from reassess.change.indices import CATEGORIES, status_so_far
from reassess.change.verdicts import VerdictModel
from reassess.cohort import Cohort, Events, Scores
from reassess.engine.job import Job, JobResult
from reassess.models.measurement.error import ErrorModel
from reassess.models.terms import Histories
from reassess.person_time.official_level import latest_official_levels
from reassess.person_time.steps import Days
from reassess.spells import Spells
from reassess_schema.outputs.change.case_files import Entry, Status
from reassess_schema.study.terms import Score


def describe_episodes(job: Job) -> JobResult:
    return job.result(
        restricted={"episodes": _episodes(job.cohort), "timeline": _timeline(job.cohort)}
    )


def _episodes(cohort: Cohort) -> pd.DataFrame:
    episode, supervised = np.arange(len(cohort)), cohort.under_supervision()
    until = cohort.length if cohort.supervised_days is None else cohort.supervised_days
    known = cohort.last_day is not None and cohort.supervised_days is not None
    ended = known & (cohort.start + until < (cohort.last_day or 0))
    begin = cohort.events_known_from(cohort.study.outcome_types) - cohort.start
    where = cohort.whereabouts()
    statuses = {
        Status.COMPETING_EVENT: cohort.first_event(cohort.study.analysis.competing) < NEVER,
        **{Status(own): supervised & (where == own) for own in pd.unique(where)},
        Status.DISCHARGED: ended,
        Status.UNKNOWN: np.ones(len(cohort), dtype=bool),
    }
    table = pd.DataFrame({
        "status": pd.Categorical.from_codes(
            np.argmax(list(statuses.values()), axis=0), [*map(str, statuses)]
        ),
        "supervised_to": _days(cohort, episode, until, ended),
        "followed_to": cohort.calendar(episode, cohort.length),
        "faulty_record": cohort.outcome_unknown,
        "offences_from": _days(cohort, episode, begin, begin > 0),
        "made_on": _days(
            cohort,
            episode,
            (cohort.last_day or 0) - cohort.start,
            np.full(len(cohort), cohort.last_day is not None),
        ),
    })  # fmt: skip
    return cohort.assigned(episode, table.join(latest_official_levels(cohort, episode)))


def _days(cohort: Cohort, episode: Ints, day: Ints, known: Mask) -> pd.Series:
    """As the user writes them, and blank where not `known`."""
    days = pd.Series(cohort.calendar(episode, np.where(known, day, 0)))
    return days.convert_dtypes().where(known)


def _timeline(cohort: Cohort) -> pd.DataFrame:
    placed = [_events(cohort, cohort.events), _spells(Entry.CUSTODY, cohort.custody)]
    placed += [_spells(Entry.PERIOD, spells, name) for name, spells in cohort.periods.items()]
    outside = [_spells(Entry.CUSTODY, cohort.custody_outside)]
    outside += [_events(cohort, cohort.events_outside)] if cohort.events_outside else []
    parts = [*placed, *(part.assign(outside=True) for part in outside)]
    keys = ["episode", "start", "dated", "name", "disposition"]
    table = pd.concat([part for part in parts if len(part)] or placed[:1]).fillna({keys[-1]: ""})
    table = table.sort_values([*keys, "entered"]).drop_duplicates(keys, ignore_index=True)
    episode, inside = table.pop("episode").to_numpy(), ~table.pop("outside")
    days = {key: table.pop(key).to_numpy() for key in ("start", "end", "dated", "entered")}
    # An end that lies beyond the records is only planned.
    last = NEVER - 1 if cohort.last_day is None else cohort.last_day - cohort.start[episode]
    planned = (days["end"] < NEVER) & (days["end"] > last)
    table["disposition"] = table["disposition"].mask(planned, "")
    days["end"] = np.where(planned, NEVER, days["end"])
    dates = {key: _days(cohort, episode, day, day < NEVER) for key, day in days.items()}
    table = cohort.identify(episode, table.astype("category").assign(**dates))
    return table.assign(episode_start=_days(cohort, episode, 0 * episode, inside.to_numpy()))


def _events(cohort: Cohort, events: Events) -> pd.DataFrame:
    study = cohort.study
    entries = np.array([*map(str, (Entry.OFFENCE, Entry.COMPETING_EVENT, Entry.OTHER_EVENT))], "O")
    kinds = [events.of_types(study.outcome_types), events.of_types(study.analysis.competing)]
    return pd.DataFrame({
        "episode": events.episode,
        "entry": entries[np.select(kinds, [0, 1], 2)],
        "name": np.array(events.names, dtype=object)[events.type],
        "start": events.day,
        "end": NEVER,
        "disposition": np.asarray(events.disposition, dtype=object),
        "dated": events.day if events.dated is None else events.dated,
        "entered": events.recorded,
        "outside": False,
    })  # fmt: skip


def _spells(entry: Entry, spells: Spells, name: str = str(Entry.CUSTODY)) -> pd.DataFrame:
    table = pd.DataFrame(vars(spells)).astype({"exit": object})
    table = table.assign(entry=str(entry), name=name, dated=NEVER, entered=NEVER, outside=False)
    return table.rename(columns={"exit": "disposition"})


def score_today(job: Job) -> JobResult:
    cohort, scores = job.cohort, job.cohort.scores[job.scale]
    if job.scale in cohort.retired:
        return job.result()
    rule = job.advised(job.scale)
    last = run_ends(scores.episode)
    episode = scores.episode[last]
    # The study's lag keeps a model from seeing ahead. An officer uses every score there is.
    histories = Histories(cohort, job.drift, -cohort.study.analysis.lag_days)
    table = pd.DataFrame({
        "date": cohort.calendar(episode, scores.day[last]),
        "latest": scores.as_recorded().value[last],
        "assessments": np.bincount(scores.episode)[episode],
        "rule": rule,
        "restated": sum_by(scores.episode, scores.value != scores.as_recorded().value)[episode] > 0,
        "score": histories[Score(rule, job.scale)].at(Days(episode, cohort.length[episode])),
        **_scorings(scores.where(last)),
    })  # fmt: skip
    return job.result(restricted={"current_scores": cohort.identify(episode, table)})


def _scorings(scores: Scores) -> dict[str, np.ndarray]:
    if scores.extremes is None:
        return {"scorings": scores.count}
    lowest, highest = np.where(scores.count > 1, scores.extremes.T, np.nan)
    return {"scorings": scores.count, "lowest": lowest, "highest": highest}


def assessment_table(cohort: Cohort, name: str, error: ErrorModel | None) -> pd.DataFrame:
    """Every assessment, with its change from the first unless it follows a reoffence."""
    scores, scale = cohort.scores[name], cohort.study.scales[name]
    counts = cohort.counts_as_change(name)
    table = pd.DataFrame(
        {"date": cohort.calendar(scores.episode, scores.day), "score": scores.value}
    )
    index, category = np.full(len(scores), np.nan), np.full(len(scores), -1)
    if error:
        index, category = status_so_far(cohort, name, error)
    compared = counts & ~run_starts(scores.episode)
    table["index"] = np.where(compared, index, np.nan)
    table["category"] = pd.Categorical.from_codes(np.where(compared, category, -1), CATEGORIES)
    table = table.assign(counts_as_change=counts, **_scorings(scores))
    for item, values in zip(scale.items, scores.items.T, strict=True):
        table[f"item:{item}"] = scale.raw_item(item, values)
    return cohort.identify(scores.episode, table)


def current_change(cohort: Cohort, name: str, model: VerdictModel) -> pd.DataFrame:
    """Assessments after a reoffence count, as on the worklists: the person is still supervised."""
    scores = cohort.scores[name]
    rows = np.flatnonzero(run_ends(scores.episode) & ~run_starts(scores.episode))
    episode = scores.episode[rows]
    table = pd.DataFrame(
        {"date": cohort.calendar(episode, scores.day[rows]), "latest": scores.value[rows]}
    )
    return cohort.identify(episode, table.join(model.verdicts(model.moves(scores).at(rows))))
