"""The check of a scheduled run's data, on successive synthetic extracts. See docs/evidence.md."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, run_starts
from reassess.ingest.extracts.comparison import compare
from reassess.ingest.load import load
from reassess.simulate import ExportWorld, simulate_export
from reassess_schema.study import parse_study

POOL = 12_000
"""People are independent, so each agency is drawn from one export of this many."""
SIZES = (300, 1500, 6000)
GAPS = (7, 30, 365)
WORLD = ExportWorld(acute_days=90, future_years=0.1, official_levels=False)


@cache
def pool(people=POOL):
    export = simulate_export(people, WORLD)
    return load(parse_study(export.study, Path.cwd()), export.frames)


def only(cohort, keep):
    """The cohort of these episodes."""
    number = np.cumsum(keep) - 1

    def own(rows):
        mine = keep[rows.episode]
        if hasattr(rows, "where"):
            return replace(rows.where(mine), episode=number[rows.episode[mine]])
        return type(rows)(number[rows.episode[mine]], rows.start[mine], rows.end[mine])

    arrays = ("start", "length", "supervised_days", "outcome_unknown")
    frames = ("person_id", "traits", "assignment", "first_office")
    return replace(
        cohort,
        **{name: getattr(cohort, name)[keep] for name in arrays},
        **{name: getattr(cohort, name)[keep].reset_index(drop=True) for name in frames},
        person=np.cumsum(run_starts(cohort.person[keep])) - 1,
        scores={name: own(scores) for name, scores in cohort.scores.items()},
        periods={name: own(spells) for name, spells in cohort.periods.items()},
        events=own(cohort.events),
        custody=own(cohort.custody),
    )


def _with_codes(cohort, codes, rng):
    events, shares = cohort.events, 1 / np.arange(1, codes + 1)
    drawn = len(events.names) + rng.choice(codes, len(events.type), p=shares / shares.sum())
    kinds = np.where(events.of_types(["violation"]), drawn, events.type)
    names = (*events.names, *(f"code {number}" for number in range(codes)))
    return replace(cohort, events=replace(events, type=kinds, names=names))


@dataclass
class Agency:
    """Good records, which reach the system late and are corrected afterwards."""

    people: int
    seed: int | tuple[int, int]
    delay: float = 10
    """The mean days, beyond the export's own, until a charge is entered."""
    years: float = 8
    """How long the records have been kept, by the last extract."""
    window: float | None = None
    """An extract holds only the episodes that ran in its last so many days."""
    new_ids: bool = False
    codes: int = 0
    """Violations have this many codes, most of them rare, which the study does not name."""
    source: int = POOL

    def __post_init__(self):
        rng, whole = np.random.default_rng(self.seed), pool(self.source).cohort
        begun = whole.start > whole.last_day - 365 * self.years
        chosen = rng.random(whole.person[-1] + 1) < self.people / self.source
        cohort = only(whole, chosen[whole.person] & begun)
        self.cohort = cohort = _with_codes(cohort, self.codes, rng) if self.codes else cohort
        events = cohort.events
        # The charges for one offence go together.
        offence = pd.factorize(events.episode * 10_000 + events.day)[0]
        entered = np.where(events.recorded == NEVER, events.day, events.recorded)
        self.entered = entered + rng.exponential(self.delay, len(entered))[offence]
        withdrawn = (rng.random(len(entered)) < 0.25)[offence] & events.of_types(WORLD.rates)
        later = rng.integers(30, 360, len(entered))[offence]
        self.withdrawn = np.where(withdrawn, self.entered + later, NEVER)
        self.forms = {
            name: (s.day + rng.exponential(7, len(s)), rng.random(len(s)) < 0.02)
            for name, s in cohort.scores.items()
        }
        self.opened, self.closed = rng.exponential([[5], [30]], (2, len(cohort)))

    def extract(self, day):
        cohort = self.cohort
        known, scores = day - cohort.start, {}
        today = known[cohort.events.episode]
        for name, own in cohort.scores.items():
            (entered, slip), now = self.forms[name], known[own.episode]
            value = own.value + 3 * (slip & (now < entered + 60))
            scores[name] = replace(own, value=value).where(entered <= now)
        events = cohort.events.where((self.entered <= today) & (today < self.withdrawn))
        ended = cohort.length + self.closed <= known
        length = np.where(ended, cohort.length, np.maximum(known, 0))
        cohort = replace(
            cohort, scores=scores, events=events, length=length, supervised_days=length
        )
        cohort = cohort.until(day)
        if self.new_ids:
            cohort = replace(cohort, person_id=cohort.person_id + str(day))
        recent = True if self.window is None else cohort.length + self.window >= known
        return only(cohort, (known >= self.opened) & recent)


def intake_of(cohort):
    rows = {"people": len(cohort), "events": len(cohort.events.day)}
    rows |= {"custody": int((cohort.custody.start <= cohort.length[cohort.custody.episode]).sum())}
    rows |= {name: len(scores) for name, scores in cohort.scores.items()}
    return replace(pool(300), cohort=cohort, rows=rows)


def stops(cohorts, caseload=False):
    """For each extract after the first, why it would stop a run. Each is then accepted."""
    earlier, rows = None, {}
    for intake in map(intake_of, cohorts):
        found = compare(intake, earlier, rows, caseload=caseload)
        if earlier:
            yield found.moved
        earlier, rows = found.snapshot, intake.rows


GOOD = {
    "growing": {},
    "charges six months late": {"delay": 180},
    "three years of records": {"years": 3},
    "the last five years only": {"window": 5 * 365},
    "the caseload only": {"window": 0},
    "new ids each time": {"new_ids": True},
    "300 event codes": {"codes": 300},
}


def false_stops(cohorts):
    """Each agency gives three comparisons. Agencies are shared among the sizes and gaps."""
    lines, settings = [], list(product(SIZES, GAPS))
    for (number, (name, world)), turn in product(enumerate(GOOD.items()), range(cohorts)):
        people, gap = settings[turn % len(settings)]
        agency = Agency(people, (number, turn), **world)
        last = agency.cohort.last_day - (turn * 17 % 300 if gap < 365 else 0)
        days = last - min(gap, 300 if "years" in world else gap) * np.arange(3, -1, -1)
        found = stops(map(agency.extract, days.tolist()), world.get("window") == 0)
        lines += [{"records": name, "why": why[0].message if why else None} for why in found]
    table = pd.DataFrame(lines).groupby("records", sort=False)["why"]
    return table.agg(runs="size", stops="count", first="first").reset_index()


def _events(cohort, keep):
    return replace(cohort, events=cohort.events.where(keep))


def _recode(cohort, since):
    events = cohort.events
    hit = events.of_types(["general"]) & (cohort.start[events.episode] + events.day > since)
    kinds = np.where(hit, len(events.names), events.type)
    return replace(cohort, events=replace(events, type=kinds, names=(*events.names, "gen")))


def _age(cohort, change):
    return replace(cohort, traits=cohort.traits.assign(age=change(cohort.traits["age"])))


def _stable(cohort, since, change):
    own = cohort.scores["stable"]
    new = cohort.start[own.episode] + own.day > since
    own = replace(own, value=np.where(new, change(own.value), own.value))
    return replace(cohort, scores=cohort.scores | {"stable": own.where(~np.isnan(own.value))})


FAULTS = {
    "an event code changes throughout": lambda c, _: _recode(c, -NEVER),
    "a covariate is 90% blank": lambda c, _: _age(c, lambda a: a.where(a.index % 10 == 0)),
    "a covariate is in other units": lambda c, _: _age(c, lambda a: 12 * a),
    "scores are a point higher throughout": lambda c, _: _stable(c, -NEVER, lambda v: v + 1),
    "a quarter of events are lost": lambda c, _: _events(c, c.events.episode % 4 > 0),
    "people who reoffended are dropped": lambda c, _: only(c, c.first_reoffence() == NEVER),
    "an event code changes from now on": _recode,
    "events stop arriving": lambda c, day: _events(
        c, c.start[c.events.episode] + c.events.day <= day
    ),
    "assessments stop arriving": lambda c, day: _stable(c, day, lambda v: v * np.nan),
    "new scores are all zero": lambda c, day: _stable(c, day, lambda v: v * 0),
    "new people's covariate is blank": lambda c, day: _age(c, lambda a: a.where(c.start <= day)),
}


def months_to_stop(agency, fault, months=12):
    """How many monthly runs with the fault it takes to stop one, or NaN."""
    began = agency.cohort.last_day - 30 * months
    faulty = (fault(agency.extract(began + 30 * n), began) for n in range(1, months + 1))
    extracts = (cohort for part in ([agency.extract(began)], faulty) for cohort in part)
    return next((n for n, why in enumerate(stops(extracts), 1) if why), np.nan)


def faults_found(cohorts):
    lines = [
        {"fault": name, "people": people, "runs": months_to_stop(Agency(people, seed), fault)}
        for (name, fault), people, seed in product(FAULTS.items(), SIZES[:2], range(cohorts))
    ]
    runs = pd.DataFrame(lines).groupby(["fault", "people"], sort=False)["runs"]
    return runs.agg(
        first_run=lambda n: (n == 1).sum(), in_a_year="count", median="median"
    ).reset_index()


STUDIES = {"false-stops": false_stops, "faults-found": faults_found}
