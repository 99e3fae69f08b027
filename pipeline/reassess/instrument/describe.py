"""The stage that holds one scale, or one basis of the official levels, against one outcome."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reassess.arrays import Floats
from reassess.engine.job import Job, JobResult, Note
from reassess.engine.output import Output
from reassess.instrument.bands import Bands, bands_of, percentiles
from reassess.instrument.cutoffs import cutoff_tables
from reassess.instrument.discrimination import discrimination
from reassess.instrument.entry import Entrants, on_entry
from reassess.instrument.incidence import lead_horizon
from reassess.instrument.published import against_norms, published_rates
from reassess.instrument.rates import Line, RatesByBand, gaps_between_groups
from reassess.person_time.landmarks import observe, reachable_horizon
from reassess.person_time.time_at_risk import EVENT
from reassess.sample.reoffending import HORIZONS
from reassess.stats.accuracy import check_enough_outcomes
from reassess_schema.outputs.reasons import Cause, Topic


def describe_instrument(job: Job) -> JobResult:
    if job.scale not in job.cohort.scores:
        return job.result()
    job, out = job.well_recorded(), Output()
    cohort, study = job.cohort, job.cohort.study
    people = on_entry(cohort, job.scale, job.outcome)
    if not len(marks := people.marks):
        said = f"Nobody could be followed from a score on “{job.scale}”."
        return job.result(notes=[Note(Topic.PUBLISHED, said, Cause.TOO_FEW_PEOPLE)])
    lead, published = lead_horizon(study, job.scale, marks), _check_norms(job, people, out)
    bands, scale = bands_of(study, job.scale, people, lead), study.all_scales[job.scale]
    asked = {*HORIZONS, study.analysis.horizon_days, *published}
    asked = {days for days in asked if days <= marks.time.max()}
    rates = {days: [*_rates(job, people, bands, days, published)] for days in {lead, *asked}}
    horizons = sorted(days for days in rates if days == lead or any(map(_rated, rates[days])))
    name = "official_levels" if job.scale in study.level_scales else "score_bands"
    lines = {
        "instrument_sample": [_sample(job, people) | {"horizon_days": lead}],
        name: [line for days in horizons for line in rates[days]],
        "first_score_auc": [
            line for days in horizons if (line := discrimination(marks, people.score, scale, days))
        ],
        "instrument_groups": [
            line
            for column in study.analysis.groups
            for line in gaps_between_groups(marks, bands, cohort, column)
        ],
    }
    out.tables |= {table: pd.DataFrame(own) for table, own in lines.items()}
    if job.scale in study.scales:
        out.tables["norms"] = percentiles(people.score, scale)
        with out.attempt(Topic.NORMS, "No cut-offs were tried"):
            out.tables |= _cutoffs(job, people)
    return job.result(out.tables, notes=out.notes)


def _rated(line: Line) -> bool:
    """A band in which everyone soon reoffended has a rate for ever, so it does not count."""
    return bool(line["column"] is None and line["non_events"] and pd.Series(line).notna()["rate"])


def _sample(job: Job, people: Entrants) -> Line:
    cohort, left_out = job.cohort, people.left_out
    everyone = cohort.count_people(~cohort.outcome_unknown)
    events = int((left_out.status == EVENT).sum())
    return {
        "people": len(people.marks),
        "unscored": everyone - len(people.marks) - len(left_out),
        "left_out": len(left_out),
        "left_out_events": events,
        "others": len(left_out) - events,
    }


def _rates(
    job: Job, people: Entrants, bands: Bands, horizon: int, published: dict[int, Floats]
) -> Iterator[Line]:
    expected = published.get(horizon, np.full(len(people.marks), np.nan))
    rates = RatesByBand(people.marks, bands, horizon, expected)
    yield from rates.for_everyone()
    for column in job.cohort.study.analysis.groups:
        yield from rates.by_group(job.cohort, column)


def _check_norms(job: Job, people: Entrants, out: Output) -> dict[int, Floats]:
    """Each file is checked overall. The first for each horizon gives each person's rate there."""
    study, lines, by_horizon = job.cohort.study, [], dict[int, Floats]()
    for given, norms in zip(study.norms, job.norms, strict=True):
        if (given.scale, given.outcome) == (job.scale, job.outcome):
            rates = published_rates(norms, people.score, of_levels=job.scale in study.level_scales)
            by_horizon.setdefault(given.horizon_days, rates)
            with out.attempt(Topic.PUBLISHED, f"The norms in {given.path} were not checked"):
                line = against_norms(rates, people.marks, given.horizon_days)
                lines.append(line | {"norms": given.path})
    out.tables["published_norms"] = pd.DataFrame(lines)
    return by_horizon


def _cutoffs(job: Job, people: Entrants) -> dict[str, pd.DataFrame]:
    analysis = job.cohort.study.analysis
    horizon = reachable_horizon(people.marks, analysis.horizon_days)
    check_enough_outcomes(seen := observe(people.marks, horizon))
    tables = cutoff_tables(people.score, seen, job.definition, details=analysis.details)
    return tables | {"cutoffs": tables["cutoffs"].assign(horizon_days=horizon)}
