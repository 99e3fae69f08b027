"""Every estimate of a scale's measurement error, side by side."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from reassess.cohort import Cohort, Scores
from reassess.models.measurement.agreement import cronbach_alpha, intraclass_correlation
from reassess.models.measurement.copying import Copying
from reassess.models.measurement.error import Diagnostics
from reassess.models.measurement.sem import Measurement, first_sd
from reassess.stats.inference import Z95, Interval
from reassess_schema.outputs.change.categories import ErrorSource
from reassess_schema.study.scale import Scale


def measurement_table(measurement: Measurement, scores: Scores, scale: Scale) -> pd.DataFrame:
    """A line for each source of the SEM, with the smallest reliable change that it implies."""
    table = pd.DataFrame(
        [
            sem.named("sem") | {"reliability": reliability, "source": source}
            for source, sem, reliability in _estimates(measurement, scores, scale)
        ],
        columns=["sem", "sem_low", "sem_high", "reliability", "source"],
    )
    error, best = measurement.label_error, measurement.error
    used = table["source"] == (error and error.source)
    sem = table["sem"].astype(float)
    floor = (table["source"] == ErrorSource.DATA) & measurement.is_floor
    # Unchanged people who pass the threshold in use, if this line's SEM is the true one.
    flagged = 2 * special.ndtr(-Z95 * sem[used].max() / sem)
    return table.assign(
        used=used,
        smallest_reliable_change=Z95 * np.sqrt(2) * sem.mask(used, measurement.sem or np.nan),
        flagged_by_chance=flagged,
        best=table["source"] == (best and best.source),
        floor=floor,
    )


def error_by_score(measurement: Measurement, scale: Scale) -> pd.DataFrame:
    """The data's error at evenly spaced scores."""
    if (error := measurement.error) is None:
        return pd.DataFrame()
    score = np.linspace(scale.min, scale.max, 11)
    if scale.max - scale.min >= 10:
        score = np.unique(score.round().clip(scale.min, scale.max))
    sem = error.sem.value * np.sqrt(error.curve.at(score))
    return pd.DataFrame(
        {"score": score, "sem": sem, "smallest_reliable_change": Z95 * np.sqrt(2) * sem}
    )


def step_table(cohort: Cohort, measurement: Measurement) -> pd.DataFrame:
    return pd.DataFrame(
        {"date": cohort.written(step.day), "office": step.office or "", "people": people}
        | size.named("step")
        | {"earlier_is_standard": step.earlier_is_standard}
        for step, size, people in measurement.found_steps
    )


def copying_table(
    cohort: Cohort, scores: Scores, copying: Copying, diagnostics: Diagnostics
) -> pd.DataFrame:
    """Repeated totals, and items carried over. Carry-over that is not clear is given as 0."""
    carry = diagnostics.carry_over
    if not (copying.judged or (carry and carry.judged)):
        return pd.DataFrame()
    line = {
        "people_repeating": cohort.count_people(scores.episode[copying.repeats]),
        "repeat_share": copying.repeat_share,
        "copied_share": copying.copied_share,
        "items_carried": carry.share * carry.clear if carry and carry.judged else np.nan,
    }
    return pd.DataFrame([line])


def _estimates(
    measurement: Measurement, scores: Scores, scale: Scale
) -> Iterator[tuple[str, Interval, float]]:
    """The source, SEM and reliability of each estimate that the study and data allow."""
    if sem := measurement.study_sem:
        yield "study", Interval(sem), measurement.reliability(sem)
    # The study's SD may be a manual's, and says nothing of reliability in this cohort.
    local = replace(measurement, sd=first_sd(scores))
    for source, estimate in (("data", measurement.data_sem), ("items", measurement.items_sem)):
        if estimate:
            yield source, estimate, local.reliability(estimate.value)
    if double := intraclass_correlation(scores):
        yield "icc", double[1], double[0].value
    if alpha := cronbach_alpha(scores, [scale.items.index(i) for i in scale.optional_items]):
        yield "alpha", alpha[1], alpha[0].value


def drift_table(measurement: Measurement) -> pd.DataFrame:
    """The drift model's parameters, as SDs and as change over the first year."""
    model = measurement.drift
    if model is None:
        return pd.DataFrame()
    (decay,), (added,) = model.transition(np.ones(1))
    line = {
        "mean": model.mean,
        "trend_a_year": model.trend,
        "true_sd": np.sqrt(model.between),
        "drift_sd_a_year": np.sqrt(model.between * (1 - decay) ** 2 + added),
        "reversion_a_year": 1 - decay,
    }
    return pd.DataFrame([line])


def error_notes(measurement: Measurement, copying: Copying) -> Iterator[str]:
    """Notes for the report on why the SEM is missing, or how it may mislead."""
    if measurement.why_not:
        then = "The figure marked as used stands in." if measurement.sem else "Nobody is labelled."
        yield f"Rater noise could not be estimated from totals: {measurement.why_not}. {then}"
    if measurement.sem and measurement.sem >= measurement.sd:
        yield (
            "The SEM is no smaller than the SD of first scores, so the scale has no reliability "
            "to report."
        )
    if copying.mostly and measurement.sem:
        yield "Copied scores hide change, so too many people will be called unchanged."
    given, local = measurement.study_sem, measurement.error and measurement.error.sem
    if given and local and given < local.low:
        yield (
            f"The study's SEM ({given:.2f}) is below the one in these data ({local.value:.2f}), so "
            "more than 5 in 100 unchanged people will be called changed. Remove reliability and "
            "sem from the study file to use the data's. Verdicts use the larger."
        )
    if given and local and given > local.high:
        yield (
            f"The study's SEM ({given:.2f}) is above the one in these data ({local.value:.2f}), so "
            "some real change may be called unchanged."
        )
    if measurement.data_sem and copying.corrected:
        yield (
            "More scores repeat the one before than chance explains. A seeded sample of the "
            "repeats was left out when estimating rater noise."
        )
    if local and measurement.is_floor:
        yield (
            "The estimate from these data is a floor. They do not settle whether an error lasts "
            "from one form to the next, as when forms come pre-filled, and it would pass for real "
            "change. To check, list the scale's items, or have a second rater score some people."
        )
