"""Sets each office beside the agency's average, adjusts for caseload, shrinks and judges."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse, special

from reassess.arrays import Floats, Ints
from reassess.cohort import NOT_RECORDED, Cohort
from reassess.engine.job import Job, JobResult
from reassess.engine.output import Output
from reassess.models.measurement.error import ErrorModel
from reassess.sample.case_mix import case_mix, fixed_traits
from reassess.sample.offices.measures import Measured, measures
from reassess.sample.offices.reoffending import at_true_scores, observed_and_expected
from reassess.stats.inference import Z95
from reassess.stats.least_squares import indicators, least_squares, standardised
from reassess.stats.shrinkage import shrink
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.sample.offices import OfficeMeasure
from reassess_schema.outputs.sample.standing import Standing

LEAST_PEOPLE = 20
"""A smaller office counts towards the average, and is not judged."""
FALSE_FLAGS = 0.01
"""The chance that a measure flags any of a set of like offices. A report has ten or so measures."""
_ESTIMATES = ["adjusted", "shrunken", "shrunken_low", "shrunken_high"]


def compare_offices(job: Job) -> JobResult:
    cohort, output = job.cohort, Output()
    if len({*cohort.first_office.cat.categories} - {NOT_RECORDED}) < 2:
        return job.result()
    traits = [name for name in fixed_traits(cohort) if _describes_caseload(cohort, name)]
    mix = case_mix(cohort, traits)
    tables = [
        _on_measure(cohort, measured, mix).assign(scale=scale, outcome="")
        for scale in cohort.study.dynamic_scales
        for measured in measures(cohort, scale)
        if not np.isnan(measured.values).all()
    ]
    for outcome in cohort.study.modelled:
        with output.attempt(Topic.OFFICES, f"Offices are not compared on the outcome {outcome}"):
            table = compare_reoffending(cohort, job.errors, outcome, traits)
            tables.append(table.assign(scale="", outcome=outcome))
    offices = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return job.result({"offices": offices}, notes=output.notes)


def _describes_caseload(cohort: Cohort, name: str) -> bool:
    """To adjust for the office itself, its region or its staff would leave nothing to compare."""
    within = cohort.traits[name].groupby(cohort.first_office, observed=True).nunique()
    return bool((within > 1).any()) and not cohort.names_raters(name)


def _on_measure(cohort: Cohort, measured: Measured, mix: Floats) -> pd.DataFrame:
    """Least squares, with a mean for each office and the case mix's slopes from within offices."""
    episode = np.flatnonzero(~np.isnan(measured.values))
    values, office = measured.values[episode], measured.office.iloc[episode]
    days = [] if measured.over_days is None else [measured.over_days]
    adjusters = standardised(np.column_stack([mix, *days])[episode])
    members = indicators(office.cat.codes.to_numpy())
    fit = least_squares(values, sparse.hstack([members, adjusters], "csr"), cohort.person[episode])
    from_average = np.eye(members.shape[1]) - members.mean(axis=0)
    difference, variance = fit.contrasts(np.pad(from_average, ((0, 0), (0, adjusters.shape[1]))))
    if measured.measure is OfficeMeasure.OVERDUE:
        table = _shares(office, cohort.person[episode], values)
    else:
        each = pd.DataFrame({"person": cohort.person[episode], "value": values}, office.index)
        by_office = each.groupby(office.rename("office"), observed=True)
        table = by_office.agg(people=("person", "nunique"), mean=("value", "mean"))
    # Where everyone has one value, what is left of the variance is rounding error.
    return _judged(table, difference, variance * (np.ptp(values) > 0), measured.measure)


def compare_reoffending(
    cohort: Cohort, errors: Mapping[str, ErrorModel | None], outcome: str, traits: list[str]
) -> pd.DataFrame:
    """An office differs only if it does so both without and with its first dynamic scores.

    Without them a needy caseload is blamed, and with them lenient scoring may be. Nor do they
    clear an office, since high scores may be harshness that no transfer has shown.
    """
    table = _standardised(cohort, observed_and_expected(cohort, outcome, traits))
    first, scales = at_true_scores(cohort, errors), cohort.study.dynamic_scales
    given = _standardised(cohort, observed_and_expected(first, outcome, traits, scales))
    apart = table["standing"].isin([Standing.HIGHER, Standing.LOWER])
    table.loc[apart & (table["standing"] != given["standing"]), "standing"] = Standing.CANNOT_TELL
    return table.assign(given_scores=given["shrunken"])


def _standardised(cohort: Cohort, episodes: pd.DataFrame) -> pd.DataFrame:
    """Indirect standardisation: observed over expected events."""
    office = cohort.first_office.iloc[episodes.index]
    table = _shares(office, cohort.person[episodes.index], episodes["event"].to_numpy())
    observed, expected = episodes.groupby(office, observed=True).sum().to_numpy().T
    # Half an event keeps an office with none finite. The smaller count gives the safer variance.
    log_ratio = np.log((observed + 0.5) / (expected + 0.5))
    variance = (1 - expected / expected.sum()) / (np.minimum(observed, expected) + 0.5)
    table = _judged(table, log_ratio, variance, OfficeMeasure.REOFFENDING)
    table[_ESTIMATES] = np.exp(table[_ESTIMATES])
    return table


def _shares(office: pd.Series, person: Ints, happened: Floats) -> pd.DataFrame:
    """By office: its people, and how many of them it happened to in any episode."""
    episodes = pd.DataFrame({"office": office, "person": person, "events": happened > 0})
    ever = episodes.groupby(["office", "person"], observed=True)["events"].any()
    table = ever.groupby("office", observed=True).agg(people="size", events="sum", share="mean")
    return table.assign(non_events=table["people"] - table["events"])


def _judged(
    table: pd.DataFrame, difference: Floats, variance: Floats, measure: OfficeMeasure
) -> pd.DataFrame:
    """An office differs if it passes a Bonferroni test, and its shrunken interval agrees."""
    table = table.reset_index().astype({"office": object}).assign(measure=measure)
    large = (table["people"] >= LEAST_PEOPLE) & (table["office"] != NOT_RECORDED)
    judged = large.to_numpy() & np.isfinite(difference) & (variance > 1e-12)
    estimates = np.full((len(table), len(_ESTIMATES)), np.nan)
    standing = np.full(len(table), Standing.CANNOT_TELL, dtype=object)
    if judged.any():
        difference, variance = difference[judged], variance[judged]
        shrunken, spread = shrink(difference, variance)
        low, high = shrunken + np.outer([-Z95, Z95], np.sqrt(spread))
        clear = np.abs(difference) > -special.ndtri(FALSE_FLAGS / 2 / judged.sum()) * variance**0.5
        estimates[judged] = np.column_stack([difference, shrunken, low, high])
        standing[judged] = np.select(
            [clear & (low > 0), clear & (high < 0)],
            [Standing.HIGHER, Standing.LOWER],
            Standing.NO_CLEAR_DIFFERENCE,
        )
    table[_ESTIMATES] = estimates
    return table.assign(standing=standing)
