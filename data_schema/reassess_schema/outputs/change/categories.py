"""The labels that reliable change gives to a period of supervision."""

from enum import StrEnum


class ChangeCategory(StrEnum):
    """How a later score compares with the first, allowing for measurement error."""

    IMPROVED = "improved"
    UNCHANGED = "unchanged"
    DETERIORATED = "deteriorated"
    NOT_LABELLED = "not labelled"
    """Reassessed, but the reliable change index cannot be worked out."""
    NOT_REASSESSED = "not reassessed"


class Verdict(StrEnum):
    """What a person's whole history says. It follows from the probability of real change alone."""

    CLEAR = "clear change"
    POSSIBLE = "possible change"
    """To confirm at the next assessment."""
    WITHIN_NOISE = "within noise"


CLEAR_FROM, POSSIBLE_FROM = 0.9, 0.5
"""The probabilities of real change at which those two verdicts begin."""


class Direction(StrEnum):
    """Which way a score moved, in terms of risk."""

    IMPROVED = "improved"
    DETERIORATED = "deteriorated"


class Baseline(StrEnum):
    """What a verdict compares a person's present score with."""

    FIRST = "first score"
    USUAL = "usual level"
    """For an acute scale, which is meant to fluctuate: the mean of their recent earlier scores."""


class ErrorSource(StrEnum):
    """Where a standard error of measurement comes from."""

    STUDY = "study"
    DATA = "data"
    """Repeated totals."""
    ITEMS = "items"
    """Repeated totals, allowing for the carry-over that their items show."""
    ICC = "icc"
    ALPHA = "alpha"
