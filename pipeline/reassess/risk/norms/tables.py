"""The tables that rest on the score alone: levels, norms, cut-offs and published norms."""

import numpy as np
import pandas as pd

from reassess.arrays import Floats, run_ends
from reassess.engine.job import Job, Note
from reassess.engine.output import Output
from reassess.person_time.landmarks import (
    Landmarks,
    observe,
    reachable_horizon,
)
from reassess.risk.norms import levels
from reassess.risk.norms.cutoffs import cutoff_tables
from reassess.risk.norms.score_curve import Curve, Leveller, fine_grid, score_grid
from reassess.risk.validation import calibration
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.reasons import Cause, Topic


def describe_scores(job: Job, entry: Landmarks, horizon: int, out: Output) -> Leveller | None:
    score, leveller = job.cohort.scores[job.scale].value[entry.assessment], None
    with out.attempt(Topic.LEVELS, "The score-only norms have no levels"):
        leveller = _leveller(job, entry, score)
        _levels(job, leveller, entry, score, out)
    with out.attempt(Topic.NORMS, "No local norms were made"):
        _norms(job, Curve.of(entry, score, horizon), leveller, horizon, out)
        out.tables |= cutoff_tables(score, observe(entry, horizon), job.definition)
    _published(job, entry, score, out)
    return leveller


def _leveller(job: Job, entry: Landmarks, score: Floats) -> Leveller:
    thresholds = job.cohort.study.levels(job.outcome)
    days = thresholds.horizon_days
    if reachable_horizon(entry, days) < days:
        raise NotEstimableError(
            Cause.SHORT_FOLLOW_UP,
            f"too few were followed for their {days} days; a shorter span, with thresholds to "
            "suit it, can be set under [analysis.levels]",
        )
    curve = Curve.of(entry, score, days)
    # Levels follow the fitted rate, so they would put the scale's safest people at the top.
    slope = curve.model.coefficient("score")
    if slope.value * job.definition.direction < 0:
        why = "scores on the risky side went with less reoffending here; check higher_is_riskier"
        unclear = "the first score had no clear link with reoffending here"
        raise NotEstimableError(
            Cause.WRONG_DIRECTION, why if slope.low * slope.high > 0 else unclear
        )
    return Leveller(curve, thresholds)


def _levels(job: Job, leveller: Leveller, entry: Landmarks, score: Floats, out: Output) -> None:
    out.tables |= {
        "levels": levels.level_table(leveller, entry, score, fine_grid(job.definition, score)),
        "level_moves": levels.moves(
            leveller, job.cohort.before_reoffence(job.scale), job.cohort.person
        ),
        "incidence": levels.cumulative_incidence(entry, leveller.level(score)),
    }
    if leveller.curve.typical < leveller.thresholds.lowest:
        note = (
            "This outcome is so rare that the median score falls in level I. Thresholds to suit "
            f"it can be set under [analysis.outcome_levels.{job.outcome}]."
        )
        out.notes.append(Note(Topic.LEVELS, note))


def _norms(job: Job, curve: Curve, leveller: Leveller | None, horizon: int, out: Output) -> None:
    def norms_for(scores: Floats) -> pd.DataFrame:
        level = leveller.names(scores).astype(str) if leveller else ""
        return curve.describe(scores).assign(level=level, horizon_days=horizon)

    grid = score_grid(job.definition, curve.ordered)
    out.tables["norms"] = norms_for(grid).assign(total=len(curve.ordered))
    # The one-person summary needs every score that is somebody's latest.
    scores = job.cohort.scores[job.scale]
    out.restricted["score_meaning"] = norms_for(np.unique(scores.value[run_ends(scores.episode)]))


def _published(job: Job, entry: Landmarks, score: Floats, out: Output) -> None:
    for given, rates in zip(job.cohort.study.norms, job.norms, strict=True):
        if (given.scale, given.outcome) != (job.scale, job.outcome):
            continue
        with out.attempt(Topic.PUBLISHED, f"The norms in {given.path} were not checked"):
            found = calibration.against_norms(rates, entry, score, given.horizon_days)
            for name, table in zip(("published_norms", "published_bands"), found, strict=True):
                table.insert(0, "norms", given.path)
                out.tables[name] = pd.concat([out.tables.get(name), table])
