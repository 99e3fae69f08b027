"""The terms of the table `change_effects`."""

from enum import StrEnum


class Effect(StrEnum):
    """A *shift* is the recency-weighted mean of a person's scores less their plain mean."""

    IMPROVED = "improved"
    DETERIORATED = "deteriorated"
    GIVEN_FIRST = "change_given_first"
    GIVEN_LATEST = "change_given_latest"
    GIVEN_MEAN = "change_given_mean"
    LATEST = "latest_given_covariates"
    SHIFT_LAGGED = "shift_lagged"
    SHIFT_AFTER_INTAKE = "shift_after_intake"
    SHIFT_AFTER_INTAKE_LAGGED = "shift_after_intake_lagged"
    SHIFT_BETTER_LAGGED = "shift_for_the_better_lagged"
    SHIFT_WORSE_LAGGED = "shift_for_the_worse_lagged"
    IMPROVED_LAGGED = "improved_lagged"
    DETERIORATED_LAGGED = "deteriorated_lagged"
