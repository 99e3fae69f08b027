"""A second simulator for risks, which shares no code with the first. See docs/evidence.md.

It has one scale, only each person's first event, and risks in closed form.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.ingest.load import load
from reassess.models.recording_delay import COMPLETE, days_to_reach
from reassess.models.terms import Histories
from reassess.risk.caseload import today
from reassess.risk.model.fitting import fit_risk_model
from reassess_schema.study import parse_study
from validation.risk import ratio_of, trained

PEOPLE = 20_000
TERM_DAYS = 2190
DELAYS = {
    "none": lambda rng, size: np.zeros(size),
    "log-normal": lambda rng, size: rng.lognormal(np.log(160), 0.7, size),
    "fixed": lambda rng, size: np.full(size, 180),
}


@dataclass(frozen=True)
class Scenario:
    delay: str = "none"
    dated: bool = False
    """Whether the records give the day on which each event reached them."""
    last_day: int = 1095
    starting_ratio: float = 2
    fading_days: float = 300
    """The excess hazard falls by a factor of e in this time."""
    yearly_change: float = 0
    """Of the log hazard, from each year's starters to the next's."""
    step_ratio: float = 1
    """Multiplies everyone's hazard from `step_day` of the calendar on."""
    step_day: int = 0
    frailty: float = 0
    """The variance of a gamma multiplier of each person's hazard, which no score shows."""
    death_rate: float = 0
    """A year, at a score of 8. It rises with the score as the hazard does."""
    curve: float = 0
    """What each point of score above 12 adds to the log hazard, beside the straight line."""
    intake_days: int | None = None
    """People start evenly over this many days, or else up to the last."""

    def cumulative(self, day):
        """The hazard of a score of 8, summed from the start."""
        excess = (self.starting_ratio - 1) * self.fading_days * -np.expm1(-day / self.fading_days)
        return 0.07 / 365 * (day + excess)


SCENARIOS = {
    "no delay": Scenario(),
    "steep, 8 years": Scenario(last_day=2920, starting_ratio=6),
    "steep, one intake": Scenario(last_day=900, starting_ratio=6, intake_days=30),
    "falling 4% a year": Scenario(last_day=2920, yearly_change=-0.04),
    "log-normal": Scenario("log-normal"),
    "log-normal, dated": Scenario("log-normal", dated=True),
    "log-normal, steep, 8 years": Scenario("log-normal", last_day=2920, starting_ratio=6),
    "fixed": Scenario("fixed"),
    "fixed, dated": Scenario("fixed", dated=True),
    "1.5 times for the last 3 of 8 years": Scenario(last_day=2920, step_ratio=1.5, step_day=1825),
    "0.7 times for the last 3 of 8 years": Scenario(last_day=2920, step_ratio=0.7, step_day=1825),
    "log-normal, rising 6% a year": Scenario("log-normal", last_day=2920, yearly_change=0.06),
    "frailty": Scenario(last_day=2920, frailty=2),
    "many deaths": Scenario(last_day=2920, death_rate=0.15),
    "curved": Scenario(last_day=2920, curve=0.15),
}


def draw(scenario, people, seed):
    """Settings and frames in day numbers, and a function from ids, days and a horizon to risks."""
    rng, ids = np.random.default_rng(seed), np.arange(people)
    start = rng.integers(0, scenario.intake_days or scenario.last_day, people)
    score = rng.normal(8, 4, people).round().clip(0, 26)
    ratio = np.exp(0.1 * (score - 8) + scenario.yearly_change * start / 365)
    ratio *= np.exp(scenario.curve * np.maximum(score - 12, 0))
    needed = rng.standard_exponential(people) / ratio
    if scenario.frailty:
        needed /= rng.gamma(1 / scenario.frailty, scenario.frailty, people)
    by_step = scenario.cumulative(np.maximum(scenario.step_day - start, 0))
    needed -= np.maximum(needed - by_step, 0) * (1 - 1 / scenario.step_ratio)
    date = start + np.searchsorted(scenario.cumulative(np.arange(TERM_DAYS + 1)), needed)
    recorded = date + DELAYS[scenario.delay](rng, people).round().astype(int)
    dying = scenario.death_rate / 365 * np.exp(0.1 * (score - 8))
    death = start + np.ceil(rng.standard_exponential(people) / np.maximum(dying, 1e-15)).astype(int)
    kind, recorded = (
        np.where(death < date, "death", "offence"),
        np.where(death < date, death, recorded),
    )
    date = np.minimum(date, death)
    seen = (date <= start + TERM_DAYS) & (recorded <= scenario.last_day)
    events = pd.DataFrame({"person_id": ids, "date": date, "type": kind})
    frames = {
        "people": pd.DataFrame({"person_id": ids, "start": start, "end": start + TERM_DAYS}),
        "assessments": pd.DataFrame({"person_id": ids, "date": start, "total": score}),
        "events": (events.assign(recorded=recorded) if scenario.dated else events)[seen],
    }
    settings = {
        "data": {"time": "days", "extract_date": scenario.last_day},
        "scales": {"stable": {"column": "total", "min": 0, "max": 26}},
        "outcomes": {"any": ["offence"]},
    } | ({"analysis": {"competing": ["death"]}} if scenario.death_rate else {})

    def true_risk(who, day, horizon=365):
        who, ahead = np.asarray(who, dtype=int), np.linspace(0, horizon, 25)[:, None]
        plain = scenario.cumulative(day + ahead)
        hazard = ratio[who] * (
            plain + (scenario.step_ratio - 1) * np.maximum(plain - by_step[who], 0)
        )
        if scenario.frailty:
            hazard = np.log1p(scenario.frailty * hazard) / scenario.frailty
        alive = np.exp(-dying[who] * (ahead[1:] + ahead[:-1]) / 2)
        return -(np.diff(np.exp(hazard[0] - hazard), axis=0) * alive).sum(axis=0)

    return settings, frames, true_risk


def _lines(scenario, people, seed):
    settings, frames, true_risk = draw(scenario, people, seed)
    cohort = load(parse_study(settings, Path()), frames).cohort
    training, days = trained(cohort, "any"), today(cohort)
    model, who = fit_risk_model(training), cohort.person_id.iloc[days.episode].astype(int)
    score = frames["assessments"]["total"].to_numpy()[who]
    table = pd.DataFrame({
        "all": "all",
        "year": days.day // 365 + 1,
        "score": pd.cut(score, [-1, 4, 12, 16, 26], labels=["0-4", "5-12", "13-16", "17+"]),
        "stated": model.predict(Histories(cohort), days).risk,
        "true": true_risk(who, days.day, model.stored.horizon_days),
    }).dropna()  # fmt: skip
    sums = [
        table.groupby(by, observed=True)[["stated", "true"]].sum().rename(f"{name}{{}}".format)
        for by, name in (("all", ""), ("year", "year "), ("score", "score "))
    ]
    delay = days_to_reach(model.stored.delay, COMPLETE) > 0
    return pd.concat(sums).assign(delay=delay, trend=bool(training.sample.trend))


def first_events(cohorts, scenarios=SCENARIOS, people=PEOPLE):
    """Stated ÷ true risk on the extract date, by year offence-free and by score."""
    lines = []
    for name in scenarios:
        seeds = ([list(SCENARIOS).index(name), number] for number in range(cohorts))
        table = pd.concat(_lines(SCENARIOS[name], people, seed) for seed in seeds)
        bands = {band: ratio_of(rows) for band, rows in table.groupby(level=0, sort=False)}
        lines.append(
            {"scenario": name, **{band: found["ratio"] for band, found in bands.items()}}
            | {"largest_error": max(found["mc_error"] for found in bands.values())}
            | dict(table.loc[["all"], ["delay", "trend"]].mean())
        )
    return pd.DataFrame(lines)


STUDIES = {"first-events": first_events}
