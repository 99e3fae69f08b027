"""Who changed: each episode's verdict, with the classical index beside it, and their counts."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from reassess.arrays import Ints, run_ends, run_starts
from reassess.change.indices import CATEGORIES, METHODS, Pairs, against_first
from reassess.change.true_change import really_changed
from reassess.change.verdicts import DIRECTIONS, VerdictModel
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.sem import Measurement
from reassess.stats.errors import NotEstimableError
from reassess.stats.inference import Z95
from reassess_schema.outputs.change.categories import ChangeCategory, Verdict
from reassess_schema.study.scale import Scale

_ALL_CATEGORIES = [
    *CATEGORIES,
    ChangeCategory.NOT_LABELLED.value,
    ChangeCategory.NOT_REASSESSED.value,
]


@dataclass(frozen=True)
class FirstToLast:
    """Each episode's first and last assessments on one scale."""

    scores: Scores
    scale: Scale
    measurement: Measurement
    first: Ints
    """For each assessed episode, the position of its first assessment."""
    last: Ints
    person: Ints
    """For each reassessed episode, its person."""
    judged: Pairs | None
    """The reassessed episodes' scores and error, as they are labelled. None if error is unknown."""

    @classmethod
    def of(cls, cohort: Cohort, name: str, measurement: Measurement) -> "FirstToLast":
        scores, judged = cohort.before_reoffence(name), None
        first, last = (np.flatnonzero(edge(scores.episode)) for edge in (run_starts, run_ends))
        again = last[last > first]
        if error := measurement.label_error:
            reliability = measurement.reliability(error.sem.value)
            judged = replace(against_first(cohort, scores, error, again), reliability=reliability)
        person = cohort.person[scores.episode[again]]
        return cls(scores, cohort.study.scales[name], measurement, first, last, person, judged)

    def pairs(self, sem: float) -> Pairs:
        """The scores as they were given, with an even error."""
        again, value = self.last > self.first, self.scores.value
        reliability = self.measurement.reliability(sem)
        return Pairs(value[self.first[again]], value[self.last[again]], sem, reliability)


def person_table(
    cohort: Cohort, change: FirstToLast, model: VerdictModel | None
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each assessed episode, and notes on why nobody is labelled if that is so."""
    scores, again = change.scores, change.last > change.first
    first, last = scores.value[change.first], scores.value[change.last]
    episode = scores.episode[change.first]
    table = pd.DataFrame({"first": first, "last": np.where(again, last, np.nan), "index": np.nan})
    category, notes = np.where(again, len(CATEGORIES), len(CATEGORIES) + 1), []
    if change.judged and again.any():
        name = change.scale.change_method
        try:
            labels = METHODS[name].classify(change.judged, change.scale.direction)
            table.loc[again, "index"], category[again] = labels
        except NotEstimableError as error:
            notes.append(f"Nobody is labelled, because the {name} index is undefined: {error}.")
    table["category"] = pd.Categorical.from_codes(category, _ALL_CATEGORIES)
    table["reliability_needed"] = _reliability_needed(last - first, change.measurement.sd)
    if change.scale.cutoff is not None:
        table["clinical"] = _clinical(table, change.scale, change.scale.cutoff)
    if model:
        verdicts = model.verdicts(model.latest).join(model.odds())
        table = table.join(verdicts.set_axis(np.flatnonzero(again)))
    table["assessments"] = change.last - change.first + 1
    table["first_date"] = cohort.calendar(episode, scores.day[change.first])
    table["last_date"] = cohort.calendar(episode, scores.day[change.last])
    return cohort.identify(episode, table), notes


def _reliability_needed(change: np.ndarray, sd: float) -> np.ndarray:
    """The reliability above which each change is reliable by Jacobson and Truax (1991)."""
    if not sd > 0:
        return np.full(len(change), np.nan)
    return np.where(change == 0, np.nan, np.maximum(1 - (change / (Z95 * sd)) ** 2 / 2, 0))


def _clinical(table: pd.DataFrame, scale: Scale, cutoff: float) -> pd.Categorical:
    """Clinically significant change (Jacobson and Truax, 1991): reliable, and past a cut-off."""
    was, now = ((table[end] - cutoff) * scale.direction >= 0 for end in ("first", "last"))
    crossed = [
        (table["category"] == ChangeCategory.IMPROVED) & was & ~now,
        (table["category"] == ChangeCategory.DETERIORATED) & ~was & now,
    ]
    return pd.Categorical.from_codes(
        np.select(crossed, [0, 1], -1), ["left the risky side", "entered the risky side"]
    )


def summary_table(
    people: pd.DataFrame, change: FirstToLast, model: VerdictModel | None
) -> pd.DataFrame:
    """The counts of `person_table`, in episodes and in different people."""
    table = _index_counts(people)
    if model and len(model.episode):
        table = table.join(_verdict_counts(people, change, model), how="outer")
    order = [category for category in _ALL_CATEGORIES if category in table.index]
    return table.loc[order].rename_axis("category").reset_index()


def _index_counts(people: pd.DataFrame) -> pd.DataFrame:
    table = _count(people, "category", "people", "distinct_people")
    if not table.loc[list(CATEGORIES), "people"].any():
        return table.drop(list(CATEGORIES))
    if "clinical" in people:
        crossed = people[people["clinical"].notna()]
        counts = _count(crossed, "category", "crossed_cutoff", "distinct_crossed_cutoff")
        table = table.join(counts.loc[list(DIRECTIONS)])
    return table.drop(ChangeCategory.NOT_LABELLED)


def _verdict_counts(people: pd.DataFrame, change: FirstToLast, model: VerdictModel) -> pd.DataFrame:
    clear, possible = (
        _count(people[people["verdict"] == verdict], "direction", name, f"{name}_people")
        for name, verdict in (("clear", Verdict.CLEAR), ("possible", Verdict.POSSIBLE))
    )
    fell, rose, either = really_changed(
        model.latest, model.fell_or_rose, model.prior, model.error.sem
    )
    real = [count.named("really_changed") for count in (fell, rose)[:: model.scale.direction]]
    return clear.join([possible, pd.DataFrame(real, list(DIRECTIONS))]).assign(
        **either.named("either_way"),
        flagged_by_noise=_flagged_by_noise(change, model.error.sem.value) * len(model.episode),
        real_points=model.prior.real_points,
        compared_with=model.baseline.value,
        reassessed=len(model.episode),
        reassessed_people=model.cohort.count_people(model.episode),
    )


def _count(people: pd.DataFrame, by: str, episodes: str, distinct: str) -> pd.DataFrame:
    ids = people.groupby(by, observed=False)["person_id"]
    table = pd.DataFrame({episodes: ids.size(), distinct: ids.nunique()})
    return table.set_axis(table.index.astype(str))


def _flagged_by_noise(change: FirstToLast, true_sem: float) -> float:
    """The share of unchanged people that Jacobson and Truax's index flags in one direction."""
    sem = change.measurement.sem
    if not sem or change.scale.change_method != "jt":
        return np.nan
    return float(special.ndtr(-Z95 * sem / true_sem))
