"""Overrides: how often levels are moved, whether that helps, and how ours compare with them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reassess.arrays import NEVER, Mask, run_ends
from reassess.cohort import NOT_RECORDED, Cohort
from reassess.engine.evidence import Evidence, rate_direction, tested_ratio
from reassess.engine.job import Job, JobResult
from reassess.instrument.entry import on_entry
from reassess.instrument.incidence import incidence, lead_horizon, smaller_sum
from reassess.instrument.ladder import Ladder
from reassess.models.model_frame import ModelFrame, ModelSpec
from reassess.models.terms import Histories
from reassess.person_time.landmarks import Landmarks
from reassess.person_time.official_level import official_ranks
from reassess.person_time.steps import Days
from reassess.risk.groups import membership
from reassess.stats import cox_estimate
from reassess.stats.design_matrix import DesignMatrix, Regressor
from reassess.stats.errors import MIN_EVENTS, NotEstimableError
from reassess.stats.newton import TermLabel
from reassess.stats.partial_likelihood import Likelihood
from reassess.stats.rate_ratio import compare_groups
from reassess.stats.risk_sets import RiskSets
from reassess_schema.outputs.conclusions import Conclusion, Rate, Sign
from reassess_schema.outputs.instrument.questions import InstrumentQuestion
from reassess_schema.outputs.reasons import Cause
from reassess_schema.study.sources import LEVELS

_TOO_FEW = "too few people were overridden, or too few like them reoffended"


def judge_overrides(job: Job) -> JobResult:
    cohort, tables = job.cohort, {}
    if not (official := cohort.study.official):
        return job.result()
    held = [name for name in LEVELS if name in cohort.scores]
    recorded = job.well_recorded().cohort
    first = on_entry(recorded, held[-1], job.outcome).marks
    if not len(first):
        return job.result()
    horizon = lead_horizon(cohort.study, held[-1], first)
    if (local := Ladder.local(job, job.outcome)) and local.folds:
        own = np.array([*local.names, ""])[local.out_of_sample(cohort, first.days)]
        keys = pd.DataFrame({"level": official_ranks(cohort, first.days)[1], "local_level": own})
        tables["levels_crossed"] = _cells(first, horizon, official.levels, keys, ["level"])
    if len(held) == len(LEVELS):
        first = on_entry(recorded, held[0], job.outcome).marks
        tables["override_outcomes"] = _fared(cohort, first, horizon, official.levels)
        tables["override_effect"] = pd.DataFrame([override_effect(cohort, job.outcome)])
        if job.outcome == cohort.study.modelled[0]:
            tables["overrides"] = pd.DataFrame(_how_often(cohort))
    return job.result(tables)


def _cells(
    marks: Landmarks, horizon: int, levels: list[str], keys: pd.DataFrame, totals: list[str]
) -> pd.DataFrame:
    """A row for each pair of keys. Sums by `totals` are shared, so hidden parts must not be few."""
    cells = keys.drop_duplicates().sort_values(list(keys), ignore_index=True)
    found = [
        incidence(marks.where((keys == c).all(axis=1).to_numpy()), horizon)
        for _, c in cells.iterrows()
    ]
    table = cells.join(pd.DataFrame([each.columns for each in found]))
    fewest = table[["reoffended", "non_events"]].min(axis=1)
    for name, counts in (("smaller_people", table["people"]), ("smaller_events", fewest)):
        sums = [counts.groupby(table[total]).transform(smaller_sum) for total in totals]
        table[name] = pd.concat(sums, axis=1).min(axis=1)
    return table.assign(level=[levels[rank - 1] for rank in table["level"]], horizon_days=horizon)


def _fared(cohort: Cohort, marks: Landmarks, horizon: int, levels: list[str]) -> pd.DataFrame:
    """By level; then all who were moved each way, beside those left, weighted to their levels."""
    calculated, final, _ = official_ranks(cohort, marks.days)
    way = np.array(["down", "none", "up"])[np.sign(final - calculated) + 1]
    keys = pd.DataFrame({"level": calculated, "direction": way})
    table, pooled = _cells(marks, horizon, levels, keys, list(keys)), []
    left = table[table["direction"] == "none"].set_index("level")
    for direction, moved in table[table["direction"] != "none"].groupby("direction"):
        alike = left.reindex(moved["level"])
        pooled.append(
            incidence(marks.where(way == direction), horizon).columns
            | {"level": "", "direction": direction, "horizon_days": horizon}
            | {"rate_left": np.average(alike["rate"], weights=moved["people"])}
            | {"smaller_events": alike[["reoffended", "non_events"]].sum().min()}
        )
    return pd.DataFrame([*table.to_dict("records"), *pooled])


def override_effect(cohort: Cohort, outcome: str) -> dict[str, object]:
    """The Cox (1972) model h(t) = h_c(t) exp(β × (final − calculated)), with robust errors.

    Each calculated level c has its own baseline hazard. Were it a straight line, noise would pass
    for information: the lowest level can only be moved up and the highest only down, so overrides
    would take up any curve. It needs the information of ten events, expected or seen.
    """
    frame = ModelFrame.of(ModelSpec(outcome, (), tuple(LEVELS)), Histories(cohort))
    rows, lag = frame.rows, cohort.study.analysis.lag_days
    calculated, final, _ = official_ranks(cohort, Days(rows.episode, rows.start - lag))
    shift = np.where(calculated > 0, final - calculated, 0)
    moved = int((rows.event & (shift != 0)).sum())
    sizes = frame.sizes | {"fewest_events": min(moved, frame.time.events - moved)}
    too_few = NotEstimableError(Cause.TOO_FEW_EVENTS, _TOO_FEW)
    if not sizes["fewest_events"]:
        return sizes | too_few.columns
    others = 0 if frame.stratum is None else frame.stratum * (calculated.max() + 1)
    risk = RiskSets(rows.start, rows.stop, rows.event, calculated + others)
    regressor = Regressor("shift", TermLabel("the override"), shift * 1.0)
    design = DesignMatrix(risk, rows.episode, [regressor], frame.cluster)
    try:
        estimate, best = cox_estimate.fit(design)
    except NotEstimableError as error:
        return sizes | error.columns
    information = max(at.information.item() for at in (best, Likelihood(design, np.zeros(1))))
    enough = information * design.sd[0] ** 2 >= MIN_EVENTS
    return {**sizes, **(estimate.hazard_ratio("shift") if enough else too_few.columns)}


def _how_often(cohort: Cohort) -> Iterator[dict[str, object]]:
    """An override counts if it is entered before the next calculated level."""
    scores = cohort.scores[LEVELS[0]]
    episode, person = scores.episode, cohort.person[scores.episode]
    until = np.where(run_ends(episode), NEVER, np.roll(scores.day, -1) - 1)
    calculated, final, _ = official_ranks(cohort, Days(episode, until))
    columns = {"": ([""], 0 * episode)}
    if offices := cohort.placements.offices:
        office = cohort.office_on(episode, scores.day) % (len(offices) + 1)
        columns["office"] = [*offices, NOT_RECORDED], office
    columns |= {name: membership(cohort, name, episode) for name in cohort.study.analysis.groups}
    for column, (names, code) in columns.items():
        private = column in cohort.traits and cohort.names_raters(column)
        for way, moved in (("up", final > calculated), ("down", final < calculated)):
            gaps = compare_groups(code, calculated, moved, np.ones(len(code)), person, recurs=True)
            groups: list[tuple[int, Mask]] = [(i, code == i) for i in np.unique(code)]
            counts = [cohort.count_people(episode[own & moved]) for _, own in groups]
            for (i, own), count, smaller in zip(groups, counts, smaller_sum(counts), strict=True):
                yield {
                    **{"column": column, "group": names[i], "direction": way, "of_raters": private},
                    **{"assessments": own.sum(), "people": cohort.count_people(episode[own])},
                    **{"share": moved[own].mean(), "moved": count, "smaller_people": smaller},
                    **(gaps[i].ratio.named("rate_ratio") if i in gaps else {}),
                    # Each group is tested twice, once for each direction.
                    "p": min(2 * gaps[i].p, 1) if i in gaps else np.nan,
                }


def overrides_add(evidence: Evidence) -> Iterator[Conclusion]:
    if not (effect := evidence.row("override_effect")):
        return
    rate, figures = rate_direction(effect), tested_ratio(effect)
    for question, found in (
        (InstrumentQuestion.OVERRIDES_ADD, Rate.HIGHER),
        (InstrumentQuestion.OVERRIDES_MISLEAD, Rate.LOWER),
    ):
        answer = {found: Sign.YES, Rate.CANNOT_TELL: Sign.CANNOT_TELL}.get(rate, Sign.NO_CLEAR_SIGN)
        yield Conclusion(question, answer, effect.cause, **figures)
