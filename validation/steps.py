"""Steps in scoring, and what might be mistaken for one, in agencies whose truth is known."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from reassess.arrays import YEAR
from reassess.change.verdicts import VerdictModel
from reassess.change.worklists import newly_deteriorated
from reassess.cohort import Placements
from reassess.models.measurement.sem import measure
from reassess.models.measurement.step_search import find_steps
from reassess.models.measurement.steps import restated
from reassess.models.terms import Histories
from reassess.risk.caseload import caseload_table
from reassess.risk.model.fitting import Training, fit_risk_model
from reassess.risk.model.sample import RiskSample
from reassess.simulate import simulate
from reassess.simulate.process import TOP
from reassess_schema.model_file import RecordingDelay
from reassess_schema.study.terms import Score, Trait
from validation.change import FIELD, cohort_of

PEOPLE, OFFICES = 600, tuple("ABCD")
WORLD = replace(FIELD, intake_years=5, rates={"general": 0.15})


def agency(seed, people=PEOPLE):
    """Its records end on the day of the last admission, so that there is a caseload."""
    cohort = cohort_of(simulate(people, WORLD, seed))
    episode = np.arange(people)
    placements = Placements(episode, 0 * episode, episode % len(OFFICES), OFFICES)
    cohort = replace(cohort, supervised_days=cohort.length, placements=placements)
    return cohort.until(int(cohort.start.max()))


def shifted(cohort, added):
    """`added` is given each form's days before the extract, episode, and days since the start."""
    scores = cohort.scores["stable"]
    ago = cohort.last_day - cohort.start[scores.episode] - scores.day
    points = added(ago, scores.episode, scores.day)
    points = np.floor(points + np.random.default_rng(0).random(len(scores)))
    value = np.clip(scores.value + points, 0, TOP)
    return replace(cohort, scores={"stable": replace(scores, value=value)})


STEPS = {
    "up 2": (lambda ago, who, day: 2 * (ago <= 365), [365]),
    "down 2": (lambda ago, who, day: -2 * (ago <= 365), [365]),
    "up 1": (lambda ago, who, day: 1 * (ago <= 365), [365]),
    "up 2, a month ago": (lambda ago, who, day: 2 * (ago <= 30), [30]),
    "up 2, then down 2": (lambda ago, who, day: 2 * ((ago <= 900) & (ago > 365)), [900, 365]),
    "up 3 in one office": (lambda ago, who, day: 3 * (ago <= 365) * (who % 4 == 0), [365]),
    "none": (lambda ago, who, day: 0, []),
    "creep of 1 a year": (lambda ago, who, day: np.maximum(2 - ago / YEAR, 0), []),
    "seasons": (lambda ago, who, day: np.sin(2 * np.pi * ago / YEAR), []),
    "needier admissions": (lambda ago, who, day: 3 * (ago + day <= 365), []),
    "a programme for a fifth": (lambda ago, who, day: -4 * (ago <= 365) * (who % 5 == 0), []),
}
"""What is added to each score, and how many days before the extract each true step came."""


def search_lines(seed):
    cohort = agency(seed)
    for name, (added, days) in STEPS.items():
        found = find_steps(shifted(cohort, added), "stable")
        line = {"world": name, "any": bool(found), "right_number": len(found) == len(days)}
        if days and len(found) == len(days):
            step = found[-1].step
            line |= {"size": step.size, "days_off": abs(cohort.last_day - days[-1] - step.day)}
            line |= {"by_office": step.office is not None}
        yield line


def steps(cohorts):
    return _means(search_lines, cohorts).reset_index()


def listed_and_risk(cohort, measurement):
    """The length of "newly deteriorated", and the caseload's mean risk."""
    model = VerdictModel.of(cohort, "stable", measurement.verdict_error)
    listed = newly_deteriorated(cohort, "stable", model, np.zeros(len(cohort.scores["stable"])))
    cohort = restated(cohort, {"stable": measurement.steps})
    sample = RiskSample.of(cohort, "any", ["stable"], RecordingDelay())
    risks = fit_risk_model(Training.of(sample, [Trait("static"), Score("weighted", "stable")]))
    return len(listed), caseload_table(Histories(cohort), "any", risks)["risk"].mean()


def effect_lines(seed):
    cohort = agency(seed)
    worlds = {name: STEPS[name][0] for name in ("none", "up 2", "down 2")}
    for name, added in (worlds | {"always 2 lower": lambda ago, who, day: -2}).items():
        own = shifted(cohort, added)
        listed, risk = listed_and_risk(own, measured := measure(own, "stable"))
        yield {"world": name, "found": bool(measured.steps), "listed": listed, "risk": risk}


def step_effects(cohorts):
    """The ratios are against the same people, scored with no step."""
    means = _means(effect_lines, cohorts)
    return means.join(
        (means / means.loc["none"])[["listed", "risk"]], rsuffix="_ratio"
    ).reset_index()


def _means(lines_of, cohorts):
    lines = pd.DataFrame([line for seed in range(cohorts) for line in lines_of(seed)])
    return lines.set_index("world").astype(float).groupby("world", sort=False).mean()


STUDIES: dict[str, Callable[[int], pd.DataFrame]] = {"steps": steps, "step_effects": step_effects}
