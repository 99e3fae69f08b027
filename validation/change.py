"""Rater noise, reliable change, the filtered rule and change effects, against simulated truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats

from reassess.arrays import NEVER
from reassess.change.effects import relate_change
from reassess.change.indices import METHODS
from reassess.change.raters import rater_tables
from reassess.change.summary import FirstToLast
from reassess.change.verdicts import VerdictModel
from reassess.cohort import Cohort, Events, Scores
from reassess.cox.rules.fits import with_rule
from reassess.engine.job import Job
from reassess.models.measurement.copying import find_copying
from reassess.models.measurement.sem import measure
from reassess.models.terms import Derived
from reassess.simulate import World, simulate
from reassess.simulate.process import TOP
from reassess.spells import Spells
from reassess.stats.cox_estimate import fit
from reassess_schema.rules import RULES
from reassess_schema.study import parse_study
from reassess_schema.study.terms import Score, Trait
from validation.verdicts import calibration_lines, calibration_table

PEOPLE = 1_500
FIELD = World(custody_rate=0)
EXACT = replace(FIELD, bounded=False)
BROKEN = {
    "floor": {"mean": 3.0},
    "rater-shared errors": {"rater_sd": 1.0},
    "crisis visits": {"crisis_visits": 0.3},
    "copying": {"copy_share": 0.3},
}
WORLDS = {
    "no drift": replace(EXACT, drift=0, trend=0),
    "slow drift": EXACT,
    "fast drift": replace(EXACT, drift=4.0),
    "reverting": replace(EXACT, drift=3.7, reversion=0.3),
    "field-like": FIELD,
    **{name: replace(FIELD, **options) for name, options in BROKEN.items()},
}
NO_EFFECT = replace(FIELD, hazard_ratio=1.0)
EFFECT_WORLDS = {
    "no effect": NO_EFFECT,
    **{f"no effect, {name}": replace(NO_EFFECT, **options) for name, options in BROKEN.items()},
    "risk matters, nobody changes": replace(FIELD, drift=0, trend=0),
    "improvement halves risk": replace(
        NO_EFFECT, improved_ratio=0.5, trend=-1.5, mean=12, rates={"general": 0.2}
    ),
}
DAY_0 = "improved_from_day_0"
SIMPLE = [rule for rule in RULES if not RULES[rule].needs_drift_model]


@dataclass(frozen=True)
class Trial:
    """One cohort, and the truth behind each assessment made before a reoffence."""

    world: World
    job: Job
    scores: Scores
    true: np.ndarray
    harshness: np.ndarray

    @classmethod
    def of(cls, world, seed):
        agency = simulate(PEOPLE, world, seed)
        cohort = cohort_of(agency)
        counts = cohort.counts_as_change("stable")
        job = Job(cohort, "stable", "any", measure(cohort, "stable"))
        truth = (agency.true_scores.to_numpy()[counts], agency.true_harshness.to_numpy()[counts])
        return cls(world, job, cohort.before_reoffence("stable"), *truth)

    @property
    def change(self):
        job = self.job
        return FirstToLast.of(job.cohort, job.scale, job.measurement)

    @property
    def ends(self):
        """The positions of the first and last assessments of those reassessed."""
        change = self.change
        again = change.last > change.first
        return change.first[again], change.last[again]


def cohort_of(agency):
    """What ingest gives where there is no custody or double scoring, without its checks' cost."""
    people, scored, events = (agency.frames[n] for n in ("people", "assessments", "events"))
    settings = agency.study
    settings["outcomes"] = {"any": settings["outcomes"]["any"]}

    def days(column):
        return column.to_numpy().astype("datetime64[D]").astype(np.int32)

    def placed(table):
        episode = pd.Index(people["person_id"]).get_indexer(table["person_id"]).astype(np.int32)
        return episode, days(table["date"]) - start[episode]

    start, n, nothing = days(people["start"]), len(scored), np.zeros(0, np.int32)
    rater, raters = pd.factorize(scored["rater"], sort=True)
    kind, kinds = pd.factorize(events["type"])
    value, blank = scored["total"].to_numpy(float), pd.Categorical([None] * len(kind))
    scores = Scores(
        *placed(scored), value, np.ones(n, np.int32), rater, np.full(n, np.nan), np.empty((n, 0))
    )
    return Cohort(
        study=parse_study(settings, Path()),
        person_id=people["person_id"],
        person=np.arange(len(people)),
        start=start,
        length=days(people["end"]) - start,
        traits=people[["static"]].astype(float),
        scores={"stable": scores},
        raters=tuple(raters),
        events=Events(*placed(events), kind, tuple(kinds), np.full(len(kind), NEVER), blank),
        custody=Spells(nothing, nothing, nothing),
        last_day=None,
        supervised_days=None,
        assignment=pd.DataFrame(
            index=people.index, columns=["officer", "office"], dtype="category"
        ),
        first_office=pd.Series(index=people.index, dtype="category"),
        periods={},
        terms={"static": Trait("static")},
        outcome_unknown=np.zeros(len(people), dtype=bool),
        absentees={},
    )


def rescorings(trial):
    """The mean and variance of one rater's rescorings at each assessment.

    The mean is the true score. It stays within a bounded scale, though the level behind it may not.
    """
    world = trial.world
    if not world.bounded:
        return trial.true, np.full(len(trial.true), world.sem**2)
    sd, points = np.sqrt(world.sem**2 - 1 / 12), np.arange(TOP + 1)
    below = special.ndtr((points[:-1] + 0.5 - trial.true[:, None]) / sd)
    chance = np.diff(below, prepend=0, append=1)
    return chance @ points, chance @ points**2 - (chance @ points) ** 2


def noise_line(trial):
    found, truth = trial.job.measurement.data_sem, np.sqrt(rescorings(trial)[1].mean())
    return {
        "true_sem": truth,
        "estimate": found.value,
        "error": found.value / truth - 1,
        "within_5%": abs(found.value / truth - 1) < 0.05,
        "coverage": found.low < truth < found.high,
    }


def flags_line(trial):
    """Unchanged means that the true score moved by less than half a point."""
    (first, last), measurement = trial.ends, trial.job.measurement
    unchanged = np.abs(trial.true[last] - trial.true[first]) < 0.5

    def flagged(pairs, among=True):
        _, category = METHODS["jt"].classify(pairs, 1)
        return np.mean(category[unchanged & among] != 1)

    change = trial.change
    return {
        "flagged": flagged(change.judged),
        "flagged_off_floor": flagged(change.judged, trial.true[first] >= 4),
        "flagged_if_manual_.90": flagged(change.pairs(measurement.sd * np.sqrt(0.1))),
    }


def odds_lines(trial):
    (first, last), job = trial.ends, trial.job
    model = VerdictModel.of(job.cohort, job.scale, job.measurement.verdict_error)
    true, _ = rescorings(trial)
    return calibration_lines(model, true[last] - true[first])


def rules_line(trial):
    frame = trial.job.frame()
    fits = {
        rule: fit(with_rule(frame, "stable", rule).design())[0] for rule in [*SIMPLE, "filtered"]
    }
    # Every model has the same terms, so a difference in BIC is twice that in log-likelihood.
    leads = {rule: 2 * (fits["filtered"].loglik - fits[rule].loglik) for rule in SIMPLE}
    return leads | {
        f"hr_{rule}": fits[rule].hazard_ratio("score")["hr"] for rule in ("filtered", "latest")
    }


def raters_line(trial):
    harshness = trial.job.measurement.diagnostics.harshness
    summary, named = rater_tables(
        trial.job.cohort, trial.scores, find_copying(trial.scores), harshness
    )
    true = pd.Series(trial.harshness).groupby(trial.scores.rater).first().to_numpy()
    # Only differences between raters can be seen, so harshness is measured from their mean.
    true = true - true.mean()
    return {
        "true_sd": true.std(ddof=1),
        "estimate": summary["harshness_sd"].iloc[0],
        "rms_error": np.sqrt(np.mean((named["harshness"] - true) ** 2)),
        "coverage": np.mean((named["harshness_low"] <= true) & (true <= named["harshness_high"])),
    }


def from_day_0(trial):
    """The customary analysis: the reassessed, grouped by first-to-last change, from the start."""
    job, (first, _) = trial.job, trial.ends
    _, category = METHODS["jt"].classify(trial.change.judged, 1)
    group = np.full(len(job.cohort), -1)
    group[trial.scores.episode[first]] = category
    scores = job.cohort.scores["stable"]
    scores = scores.where(group[scores.episode] >= 0)
    frame = replace(job, cohort=replace(job.cohort, scores={"stable": scores})).frame()
    improved = Derived("improved", "stable", 1.0 * (group[scores.episode] == 0))
    model = frame.with_leading({improved: "improved", Score("first", "stable"): "first"})
    return {"term": DAY_0} | fit(model.design())[0].hazard_ratio("improved")


def effects_lines(trial):
    table = relate_change(trial.job).tables["change_effects"]
    return pd.DataFrame([*table.to_dict("records"), from_day_0(trial)])


def seeds(name, cohorts):
    """Each world has its own, so that luck in one is not repeated in the rest."""
    first = 10_000 * [*WORLDS, *EFFECT_WORLDS].index(name)
    return range(first, first + cohorts)


@cache
def survey(cohorts, studies=(noise_line, flags_line, odds_lines, raters_line)):
    """Studies that share cohorts, in one pass: for each, its lines from every world."""
    found = {line: [] for line in studies}
    for name, world in WORLDS.items():
        for seed in seeds(name, cohorts):
            trial = Trial.of(world, seed)
            for line, lines in found.items():
                result = line(trial)
                lines += [{"world": name} | r for r in (result if line is odds_lines else [result])]
    return {line: pd.DataFrame(lines) for line, lines in found.items()}


def means(line, cohorts):
    return survey(cohorts)[line].groupby("world", sort=False, as_index=False).mean()


def odds(cohorts):
    return calibration_table(survey(cohorts)[odds_lines])


def filtered(cohorts):
    lines = []
    for name, table in survey(cohorts, (rules_line,))[rules_line].groupby("world", sort=False):
        rival = table[SIMPLE].mean().idxmin()
        lines.append({
            "world": name,
            "best_simple": rival,
            "bic_lead": table[rival].mean(),
            "lead_se": table[rival].sem(),
            "beats_it": (table[rival] > 0).mean(),
            "beats_all": (table[SIMPLE].min(axis=1) > 0).mean(),
            **table[["hr_filtered", "hr_latest"]].mean(),
        })  # fmt: skip
    return pd.DataFrame(lines)


def effect_fits(cohorts):
    return pd.concat(
        effects_lines(Trial.of(world, seed)).assign(world=name, truth=world.improved_ratio)
        for name, world in EFFECT_WORLDS.items()
        for seed in seeds(name, cohorts)
    )


def ratios(cohorts):
    """The hazard ratio for improvement: its geometric mean, and its interval's coverage."""
    fits = effect_fits(cohorts).dropna(subset="hr")
    fits = fits[fits["term"].isin(["improved", DAY_0])]
    fits = fits.assign(covers=fits["truth"].between(fits["hr_low"], fits["hr_high"]))
    return fits.groupby(["world", "term"], sort=False, as_index=False).agg(
        fitted=("hr", "size"),
        truth=("truth", "first"),
        hr=("hr", stats.gmean),
        coverage=("covers", "mean"),
    )


STUDIES: dict[str, Callable[[int], pd.DataFrame]] = {
    "noise": partial(means, noise_line),
    "flags": partial(means, flags_line),
    "odds": odds,
    "raters": partial(means, raters_line),
    "filtered": filtered,
    "ratios": ratios,
}
