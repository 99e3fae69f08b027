"""Flags, verdicts and the count of real change, on forms that are filled in as real ones are."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from reassess.change.indices import METHODS
from reassess.change.moves import USUAL_FORMS
from reassess.change.summary import FirstToLast
from reassess.change.true_change import really_changed
from reassess.change.verdicts import VerdictModel
from reassess.models.measurement.sem import measure
from reassess_schema.outputs.change.categories import POSSIBLE_FROM, Baseline, ErrorSource
from validation.forms import Forms, draw

PEOPLE = 1_000
STILL = {
    "tidy": Forms(items=False),
    "floor": Forms(mean=-2.2, sd=1.4, items=False),
    "raters": Forms(rater_sd=0.3, items=False),
    "one harsh office": Forms(office_bias=0.5, items=False),
    "carry-over, items": Forms(carry_over=0.5),
    "carry-over, 200 double scorings": Forms(carry_over=0.5, doubles=200, items=False),
    "carry-over, totals only": Forms(carry_over=0.5, items=False),
}
"""Worlds in which nobody changes."""
MOVING = {
    **{f"drift; {name}": replace(world, drift=0.35) for name, world in STILL.items()},
    "a fifth leap": Forms(leap_share=0.2, items=False),
    "acute swings": Forms(swing=0.45, gap_days=30, most_forms=14),
    "acute swings, totals only": Forms(swing=0.45, gap_days=30, most_forms=14, items=False),
}
RETRAINED = {
    "retraining, up": Forms(step=0.45, items=False),
    "retraining, down": Forms(step=-0.45, items=False),
}
"""Nobody changes in these either."""
WORLDS = STILL | MOVING | RETRAINED
WORLDS["drift; crisis visits"] = Forms(drift=0.35, crisis=1.5, items=False)
SCORE_BANDS = {"0-3": 0, "4-7": 4, "8-11": 8, "12-15": 12, "16+": 16}
BANDS = {"0-20%": 0, "20-50%": 0.2, "50-70%": 0.5, "70-90%": 0.7, "90-100%": 0.9}


def banded(values, bands):
    return np.array(list(bands))[np.digitize(values, list(bands.values())[1:])]


def trial(name, number, people=PEOPLE):
    """One cohort's line of results, and its lines for `calibration_table`."""
    cohort, true = draw(WORLDS[name], people, 10_000 * list(WORLDS).index(name) + number)
    measurement = measure(cohort, "stable")
    if (error := measurement.error) is None:
        return {"world": name, "labelled": 0}, []
    change, model = (
        FirstToLast.of(cohort, "stable", measurement),
        VerdictModel.of(cohort, "stable", error),
    )
    first, last = change.first, change.last
    baseline = true[first]
    if model.baseline is Baseline.USUAL:
        since, sums = np.maximum(first, last - USUAL_FORMS), np.append(0, true.cumsum())
        baseline = (sums[last] - sums[since]) / (last - since)
    moved = true[last] - baseline
    flagged = METHODS["jt"].classify(change.judged, 1)[1] != 1
    even = METHODS["jt"].classify(change.pairs((measurement.data_sem or error.sem).value), 1)[1]
    band = banded(change.judged.first, SCORE_BANDS)
    fell, rose, count = really_changed(model.latest, model.fell_or_rose, model.prior, error.sem)
    falls, rises = np.sum(moved < -error.sem.value), np.sum(moved > error.sem.value)
    truth = falls + rises
    verdicts, chances = model.verdicts(model.latest), model.chances(model.latest)
    called, rises_judged = verdicts["probability"] >= POSSIBLE_FROM, verdicts["direction"].cat.codes
    real = np.array([-moved, moved]) > error.sem.value
    line = {
        "world": name,
        "labelled": 1,
        "sem": error.sem.value,
        "raised": error.source is not ErrorSource.DATA,
        "carried": error.carried,
        "flagged": flagged.mean(),
        **{each: flagged[band == each].mean() for each in SCORE_BANDS if each in band},
        "if_even": np.mean(even != 1),
        "stated_if_flagged": verdicts["probability"][flagged].mean(),
        "possible_or_clear": called.mean(),
        "sharp_rise": np.mean(verdicts["sharp_move"] > 0),
        "found": np.sum(called & np.choose(rises_judged, real)) / max(truth, 1),
        "found_unchecked": np.sum(real & (chances >= POSSIBLE_FROM)) / max(truth, 1),
        "truly_changed": truth / people,
        "estimate": count.value / people,
        "width": (count.high - count.low) / people,
        "coverage": count.low <= truth <= count.high,
        "of_falls": fell.low <= falls <= fell.high,
        "of_rises": rose.low <= rises <= rose.high,
    }
    return line, [{"world": name} | each for each in calibration_lines(model, moved)]


def calibration_lines(model, moved):
    """For each band of stated probability: its sum, the changes that were real, and its size."""
    verdicts = model.verdicts(model.latest)
    stated, way = verdicts["probability"], 2 * verdicts["direction"].cat.codes - 1
    real, band = way * moved > model.prior.real_points, banded(stated, BANDS)
    return [
        {"band": each, "stated": stated[at].sum(), "real": real[at].sum(), "people": at.sum()}
        for each in BANDS
        if (at := band == each).any()
    ]


def calibration_table(lines):
    """In each band: the mean stated probability, the share that was real, and the band's size."""
    sums = lines.groupby(["world", "band"]).sum()
    size = sums["people"] / sums["people"].groupby("world").transform("sum")
    stated, real = (sums[c].div(sums["people"]).map("{:.2f}".format) for c in ("stated", "real"))
    cells = stated + " / " + real + size.map(" ({:.2%})".format)
    return cells.unstack(fill_value="").reindex(lines["world"].unique()).reset_index()


@cache
def survey(cohorts):
    lines, bands = zip(*(trial(name, n) for name in WORLDS for n in range(cohorts)), strict=True)
    means = pd.DataFrame(lines).set_index("world").astype(float).groupby("world", sort=False).mean()
    return means, pd.DataFrame([band for each in bands for band in each])


def false_flags(cohorts):
    columns = [
        "labelled",
        "sem",
        "raised",
        "flagged",
        *SCORE_BANDS,
        "if_even",
        "stated_if_flagged",
        "possible_or_clear",
    ]
    return survey(cohorts)[0].loc[[*STILL, *RETRAINED], columns].reset_index()


def counts(cohorts):
    columns = ["sem", "carried", "truly_changed", "estimate", "width", "coverage"]
    return survey(cohorts)[0][[*columns, "of_falls", "of_rises"]].reset_index()


def beside_scores(cohorts):
    names = ["tidy", "drift; tidy", "a fifth leap", "acute swings"]
    lines = pd.DataFrame(trial(name, n)[0] for name in names for n in range(cohorts))
    columns = ["possible_or_clear", "sharp_rise", "found", "found_unchecked"]
    return lines.groupby("world", sort=False)[columns].mean().reset_index()


STUDIES: dict[str, Callable[[int], pd.DataFrame]] = {
    "false_flags": false_flags,
    "probabilities": lambda cohorts: calibration_table(survey(cohorts)[1]),
    "counts": counts,
    "beside_scores": beside_scores,
}
