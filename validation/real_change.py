"""`real_change` against synthetic truth. See docs/evidence.md.

The product's simulator gives a point of change the same effect as a point of difference between
people. These worlds keep the two apart: a true score is a lasting level plus a departure from it.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, YEAR
from reassess.change.conclusions import effects as judges
from reassess.change.effects import COLUMNS, true_effects
from reassess.cohort import Events, Scores
from reassess.engine.evidence import Evidence
from reassess.engine.job import Job
from reassess.models.measurement.sem import measure
from reassess.simulate import simulate
from reassess.stages import one_blas_thread
from reassess_schema.outputs.conclusions import Sign
from validation.change import FIELD, cohort_of

STEP, STEPS, TOP, RATERS = 15, 98, 26, 25
RATIO = 1.11


@dataclass(frozen=True)
class ChangeWorld:
    people: int = 2000
    within: float = RATIO
    """The hazard ratio for a point of departure. That for a point of level is RATIO."""
    change_sd: float = 2.5
    change_years: float = 2
    """The time in which a departure fades to 1/e."""
    from_intake: bool = False
    """Whether departures start at nothing, so that the level is the true score at intake."""
    converging: float = 0
    """The yearly rate at which true scores close their distance from the cohort's mean."""
    trend: float = -0.3
    visit_days: float = 180
    carry_over: float = 0
    copying: float = 0
    rater_sd: float = 0
    intake_error: float = 0
    crisis_visits: float = 0
    """The log rate of extra visits, for each point of departure."""
    rise_after_offence: float = 0
    """If not 0, events are also dated at the charge, 60 days after the offence on average."""
    dropping_out: float = 0
    """The yearly rate at which people stop being assessed, at a risk that no score shows."""
    protective: bool = False
    measured: bool = False
    """Whether to fit the measurement model, as a run always does. It takes most of the time, and
    changes no score unless it finds harshness, carry-over or a calendar step."""


def true_scores(world, rng):
    """Each person's level, and their departure from it in each step: (steps, people)."""
    level = 4.2 * (rng.gamma(8, size=world.people) - 8) / np.sqrt(8)
    kept = np.exp(-STEP / YEAR / world.change_years)
    path = world.change_sd * rng.standard_normal((STEPS, world.people), dtype=np.float32)
    path[0] *= not world.from_intake
    for step in range(1, STEPS):
        path[step] = kept * path[step - 1] + np.sqrt(1 - kept**2) * path[step]
    years = np.arange(STEPS)[:, None] * STEP / YEAR
    return level, path + world.trend * years + level * np.expm1(-world.converging * years)


def first_offences(world, log_risk, rng):
    """The day of each person's offence, or NEVER, and the day that the records give it."""
    hazard = np.exp(log_risk).cumsum(axis=0) * 0.1 * STEP / YEAR
    reached = hazard > rng.exponential(size=world.people)
    day = reached.argmax(axis=0) * STEP + rng.integers(1, STEP + 1, world.people)
    day = np.where(reached[-1], day, NEVER)
    return day, day + rng.exponential(60 * bool(world.rise_after_offence), len(day)).astype(int)


def assessments(world, true, departure, offence, until, rng):
    people = world.people
    harshness, rater = rng.normal(0, world.rater_sd, RATERS), rng.integers(RATERS, size=people)
    due, last, forms = np.zeros(people), np.zeros(people), []
    for step in range(STEPS):
        visit = due <= step * STEP
        if world.crisis_visits:
            visit |= rng.random(people) < 0.015 * np.exp(world.crisis_visits * departure[step])
        who = np.flatnonzero(visit & (step * STEP <= until))
        size, intake = len(who), step == 0
        rater[who] = np.where(rng.random(size) < 0.2, rng.integers(RATERS, size=size), rater[who])
        seen = true[step, who] + harshness[rater[who]]
        seen += world.rise_after_offence * (offence[who] < step * STEP)
        # Carrying over some of many items leaves this much error in those scored afresh.
        carried = world.carry_over * (not intake)
        sem = np.hypot(2 * np.sqrt((1 + carried) / (1 - carried)), world.intake_error * intake)
        total = carried * last[who] + (1 - carried) * rng.normal(seen, sem)
        copied = rng.random(size) < world.copying * (not intake)
        last[who] = np.where(copied, last[who], total.clip(0, TOP).round())
        due[who] = step * STEP + rng.gamma(8, world.visit_days / 8, size) - STEP / 2
        forms.append(np.column_stack([who, np.full(size, step * STEP), last[who], rater[who]]))
    forms = np.concatenate(forms).astype(np.int32)
    who, day, total, rater = forms[np.argsort(forms[:, 0], kind="stable")].T
    value, n = 1.0 * (TOP - total if world.protective else total), len(who)
    return Scores(
        who, day, value, np.ones(n, np.int32), rater, np.full(n, np.nan), np.empty((n, 0))
    )


@cache
def blank_cohort(people, protective):
    agency = simulate(people, FIELD)
    if protective:
        text = agency.study_text.replace("cutoff", "higher_is_riskier = false\ncutoff")
        agency = replace(agency, study_text=text)
    return cohort_of(agency)


def job_in(world, seed):
    rng, cohort = np.random.default_rng(seed), blank_cohort(world.people, world.protective)
    level, departure = true_scores(world, rng)
    static, unseen = 0.2 * level + rng.normal(0, 2, world.people), rng.normal(size=world.people)
    log_risk = np.log(RATIO) * level + np.log(world.within) * departure + np.log(1.15) * static
    offence, dated = first_offences(world, log_risk + 0.5 * unseen * bool(world.dropping_out), rng)
    length = np.minimum(cohort.length, (STEPS - 1) * STEP)
    until = np.minimum(length, dated)
    if world.dropping_out:
        until = np.minimum(until, rng.exponential(YEAR / world.dropping_out / np.exp(unseen)))
    scores = assessments(world, 9 + level + departure, departure, offence, until, rng)
    who = np.flatnonzero(dated <= length).astype(np.int32)
    blank = pd.Categorical([None] * len(who))
    events = Events(who, dated[who], 0 * who, ("general",), np.full(len(who), NEVER), blank)
    traits = pd.DataFrame({"static": static})
    cohort = replace(cohort, length=length, traits=traits, scores={"stable": scores}, events=events)
    return Job(cohort, "stable", "any", measure(cohort, "stable", world.measured))


MATTERS, IDLE, STILL = ChangeWorld(), ChangeWorld(within=1), ChangeWorld(change_sd=0, trend=0)
WANDERING = {"from_intake": True, "change_years": 20, "change_sd": 6}
WORLDS = {
    "change matters": MATTERS,
    "change matters, 15,000 people": replace(MATTERS, people=15_000),
    "carry-over of 0.5": replace(MATTERS, carry_over=0.5, measured=True),
    "harsh raters, copying, crisis visits": replace(
        MATTERS, rater_sd=1.5, copying=0.2, crisis_visits=0.4, measured=True
    ),
    "mean reversion, protective scale": replace(
        MATTERS, change_years=1, converging=0.15, protective=True
    ),
    "acute scale": replace(MATTERS, people=1000, change_years=0.17, visit_days=45, measured=True),
    "change does not matter": IDLE,
    "does not matter, 15,000 people": replace(IDLE, people=15_000),
    "does not matter, 15,000, carry-over": replace(
        IDLE, people=15_000, carry_over=0.5, measured=True
    ),
    "does not matter, poor intake score": replace(IDLE, intake_error=4),
    "does not matter, risky people stop coming": replace(IDLE, dropping_out=0.3, trend=-1),
    "does not matter, scores follow the offence": replace(IDLE, rise_after_offence=4),
    "does not matter, scores wander from intake": replace(IDLE, **WANDERING),
    "nobody changes, poor intake, scores follow": replace(
        STILL, intake_error=4, rise_after_offence=4, measured=True
    ),
}


def trial(world, seed):
    with one_blas_thread():
        job = job_in(world, seed)
        frame = job.frame()
        table = pd.DataFrame(true_effects(job, frame), columns=COLUMNS)
    evidence = Evidence({"change_effects": table}, job.cohort.study, job.scale, job.outcome)
    (found,), (within, between) = judges.change_matters(evidence), table.itertuples()
    sign = -1 if world.protective else 1
    covers = within.hr_low <= world.within**sign <= within.hr_high
    return {
        "events": frame.time.events,
        "estimable": not np.isnan(within.hr),
        "real_change": sign * within.coef,
        "covers": np.nan if np.isnan(within.hr) else float(covers),
        "between": sign * between.coef,
        **{str(answer): found.answer == answer for answer in Sign},
        "events_needed": within.events_needed,
    }


def summary(trials):
    """Ratios are geometric means, turned over for a protective scale."""
    means = trials.mean()
    means[["real_change", "between"]] = np.exp(means[["real_change", "between"]])
    needed = trials["events_needed"].dropna().median()
    return {"cohorts": len(trials), **means, "events_needed": needed}


def change_matters(cohorts):
    """The largest worlds have a fifth as many cohorts."""
    lines = []
    for at, (name, world) in enumerate(WORLDS.items()):
        first, count = 30_000_000 + 10_000 * at, cohorts // (5 if world.people > 10_000 else 1)
        trials = [trial(world, seed) for seed in range(first, first + max(count, 1))]
        lines.append({"world": name} | summary(pd.DataFrame(trials)))
    return pd.DataFrame(lines)
