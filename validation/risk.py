"""Stated risks and forecasts against synthetic truth. See docs/evidence.md."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from reassess.arrays import NEVER
from reassess.cohort import Cohort
from reassess.models.recording_delay import COMPLETE, days_to_reach, estimate_delay
from reassess.models.terms import Histories
from reassess.risk.caseload import today, why_no_risk
from reassess.risk.forecast import Forecast
from reassess.risk.model.fitting import fit_risk_model
from reassess.risk.model.sample import RiskSample
from reassess.risk.model.selection import choose_terms, risk_terms, scales_of
from reassess.simulate import ExportWorld, simulate_export
from validation.batches import BATCH, episodes_of, part_of, read_totals

PEOPLE = 2000
OUTCOMES = ("any", "violent")
_FUTURES = 100
"""Drawn from each cohort's true risks, to see how often its forecast's interval holds the count."""

_LIGHT = {"acute_days": 180, "future_years": 1.1}
_LATE = {"record_years": 3, "recording_delay_days": 180}
_STEEP = {"starting_ratio": 6}
_OTHER = {"other_offence_ratio": 2}
WORLDS = {
    "tidy": ExportWorld.tidy(**_LIGHT),
    "late": ExportWorld.tidy(**_LIGHT, **_LATE),
    "steep": ExportWorld.tidy(**_LIGHT, **_STEEP),
    "other": ExportWorld.tidy(**_LIGHT, **_OTHER),
    "all": ExportWorld(**_LIGHT, **_LATE, **_STEEP, **_OTHER),
}
_ALSO_DATED = ("late", "all")
"""Every world is analysed without the day on which events were recorded, and these with it too."""


@dataclass(frozen=True)
class Known:
    cohort: Cohort
    risks: dict[str, np.ndarray]
    """By outcome: each episode's true risk on the extract date, or NaN if it has ended."""


def read(export):
    cohort = read_totals(export.study, export.frames).cohort
    now, risks = cohort.under_supervision(), {}
    for outcome in OUTCOMES:
        risks[outcome] = np.full(len(cohort), np.nan)
        types, ids = cohort.study.outcomes[outcome], list(cohort.person_id[now])
        risks[outcome][now] = export.truth.risk(types, ids, draws=1)
    return Known(cohort, risks)


def _cohorts(world, cohorts, people):
    for done in range(0, cohorts, BATCH):
        size, seed = min(BATCH, cohorts - done), 1_000_000 * (list(WORLDS).index(world) + 1) + done
        known = read(simulate_export(size * people, WORLDS[world], seed))
        for own in (episodes_of(known.cohort, each * people, people) for each in range(size)):
            yield Known(part_of(known.cohort, own), {o: r[own] for o, r in known.risks.items()})


def undated(cohort):
    """As if the export had no column for the day of recording."""
    events = cohort.events
    return replace(cohort, events=replace(events, recorded=np.full_like(events.recorded, NEVER)))


def trained(cohort, outcome):
    """The Cox models that give advice are not fitted here, so dynamic scales are `weighted`."""
    scales = cohort.study.scales
    terms = risk_terms(cohort, lambda scale: "latest" if scales[scale].static else "weighted")
    sample = RiskSample.of(cohort, outcome, scales_of(terms), estimate_delay(cohort, outcome))
    return choose_terms(sample, terms)[0]


def fitted(cohort, outcome, wider=()):
    """The model that a run fits, without its levels, and held under any `wider` models."""
    return replace(fit_risk_model(trained(cohort, outcome)), wider=tuple(wider))


def _bands(cohort, outcome, days, again):
    """Who is in each band, by what the records show. Time is for those who have not reoffended."""
    year = np.minimum(days.day // 365 + 1, 6)
    others = {*cohort.study.outcome_types} - {*cohort.study.outcomes[outcome]}
    other = cohort.first_event(others)[days.episode] < NEVER
    bands = {"everyone": year > 0}
    bands |= {f"year {each}": ~again & (year == each) for each in range(1, 7)}
    bands |= {"no offence": ~again & ~other, "other offence": ~again & other, "reoffended": again}
    for column in ("Gender", "Ethnicity"):
        trait = cohort.traits[column].array[days.episode]
        bands |= {name: trait == name for name in sorted(trait.categories)}
    return bands


def judge(cohort, outcome, model, true_risks, rng):
    """One cohort's sums of stated and true risk in each band, and how its forecast did."""
    histories, days = Histories(cohort), today(cohort)
    days = days.where(why_no_risk(histories, days, model.stored.scales) == "")
    found, true = model.predict(histories, days), true_risks[days.episode]
    again, rated = found.since_event < NEVER, ~np.isnan(found.risk)
    sums = [
        {"band": band, "stated": found.risk[own].sum(), "true": true[own].sum()}
        for band, members in _bands(cohort, outcome, days, again).items()
        if (own := members & rated).any()
    ]
    count, free = Forecast.of(histories, model).count(), true[~again & rated]
    futures = (rng.random((_FUTURES, len(free))) < free).sum(axis=1)
    return sums, {
        "expected": count["expected"],
        "true": free.sum(),
        "covered_90": np.mean((count["low"] <= futures) & (futures <= count["high"])),
        "delay_found": days_to_reach(model.stored.delay, COMPLETE) > 0,
        "median_delay": days_to_reach(model.stored.delay, 0.5),
        "reoffenders_rated": model.stored.repeat is not None,
    }


@cache
def _runs(world, cohorts, people):
    bands, forecasts, rng = [], [], np.random.default_rng(0)
    for known in _cohorts(world, cohorts, people):
        readings = {world: undated(known.cohort)}
        readings |= {f"{world}, dated": known.cohort} if world in _ALSO_DATED else {}
        for name, cohort in readings.items():
            wider = []
            for outcome in OUTCOMES:
                wider.append(model := fitted(cohort, outcome, wider))
                sums, forecast = judge(cohort, outcome, model, known.risks[outcome], rng)
                bands += [{"world": name, "outcome": outcome} | line for line in sums]
                forecasts.append({"world": name, "outcome": outcome} | forecast)
    return pd.DataFrame(bands), pd.DataFrame(forecasts)


def ratio_of(rows):
    ratio = rows["stated"].sum() / rows["true"].sum()
    error = (rows["stated"] - ratio * rows["true"]).sem() / rows["true"].mean()
    return pd.Series({"cohorts": len(rows), "ratio": ratio, "mc_error": error})


def risks(cohorts, worlds=WORLDS, people=PEOPLE):
    """Stated ÷ true risk on the extract date, each summed over the cohorts."""
    table = pd.concat(_runs(world, cohorts, people)[0] for world in worlds)
    bands = table.groupby(["world", "outcome", "band"], sort=False)[["stated", "true"]]
    return bands.apply(ratio_of).reset_index()


def forecasts(cohorts, worlds=WORLDS, people=PEOPLE):
    table = pd.concat(_runs(world, cohorts, people)[1] for world in worlds)
    runs = table.groupby(["world", "outcome"], sort=False)
    return runs.mean().assign(covered_error=runs["covered_90"].sem()).reset_index()


STUDIES = {"risks": risks, "forecasts": forecasts}
