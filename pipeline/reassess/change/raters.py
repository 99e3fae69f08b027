"""Rater quality: harshness of raters and offices, jumps at a handover, and repeated scores."""

import numpy as np
import pandas as pd

from reassess.arrays import run_starts
from reassess.cohort import Cohort, Scores
from reassess.models.measurement.copying import Copying
from reassess.models.measurement.harshness import Harshness, handovers
from reassess.stats.inference import Z95


def rater_tables(
    cohort: Cohort, scores: Scores, copying: Copying, harshness: Harshness
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A summary that names nobody, and a restricted table with a line for each rater."""
    rater, before = scores.rater, np.roll(scores.rater, 1)
    if not (rater >= 0).any():
        return pd.DataFrame(), pd.DataFrame()
    again = ~run_starts(scores.episode) & (rater >= 0)
    handover, same = handovers(scores.episode, rater), again & (rater == before)
    move, size = scores.value - np.roll(scores.value, 1), len(cohort.raters)
    effect, se = harshness.raters.effect, harshness.raters.se
    named = pd.DataFrame({
        "rater": cohort.raters,
        "assessments": np.bincount(rater[rater >= 0], minlength=size),
        "handovers": np.bincount(np.append(rater[handover], before[handover]), minlength=size),
        "harshness": effect,
        "harshness_low": effect - Z95 * se,
        "harshness_high": effect + Z95 * se,
        "reassessments": np.bincount(rater[again], minlength=size),
        "repeated_scores": np.bincount(rater[again & copying.repeats], minlength=size),
    })  # fmt: skip
    summary = {
        "people": cohort.count_people(scores.episode[rater >= 0]),
        "raters": int((named["assessments"] > 0).sum()),
        "harshness_sd": harshness.raters.sd,
    }
    for name, rows in (("same_rater", same), ("new_rater", handover)):
        summary[f"people_{name}"] = cohort.count_people(scores.episode[rows])
        summary[f"mean_jump_{name}"] = np.abs(move[rows]).mean() if rows.any() else np.nan
    return pd.DataFrame([summary]), named[named["assessments"] > 0]


def office_table(cohort: Cohort, scores: Scores, harshness: Harshness) -> pd.DataFrame:
    """Each office's harshness, with the number of people whose moves it rests on."""
    office, effects = cohort.office_on(scores.episode, scores.day), harshness.offices
    moved = np.flatnonzero(handovers(scores.episode, office))
    movers = pd.Series(np.tile(cohort.person[scores.episode[moved]], 2))
    people = movers.groupby(np.append(office[moved], office[moved - 1])).nunique()
    table = pd.DataFrame({
        "office": cohort.placements.offices,
        "people": people.reindex(range(len(effects.effect)), fill_value=0),
        "harshness": effects.effect,
        "harshness_low": effects.effect - Z95 * effects.se,
        "harshness_high": effects.effect + Z95 * effects.se,
    })  # fmt: skip
    return table.dropna(subset="harshness")
