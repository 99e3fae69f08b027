"""Why something is missing from the results. Code branches on these, never on a sentence."""

from enum import StrEnum


class Cause(StrEnum):
    """Why an estimate could not be made."""

    TOO_FEW_EVENTS = "too few events"
    TOO_FEW_PEOPLE = "too few people"
    SHORT_FOLLOW_UP = "short follow-up"
    NO_VARIATION = "no variation"
    COLLINEARITY = "collinearity"
    SEPARATION = "separation"
    NO_CONVERGENCE = "no convergence"
    UNKNOWN_ERROR = "unknown measurement error"
    NO_CASELOAD = "no caseload"
    OUT_OF_RANGE = "out of range"


class Topic(StrEnum):
    """What a note is about, which decides where a report shows it."""

    DATA = "data"
    SETTINGS = "settings"
    MODELS = "models"
    COMBINED = "combined"
    CLUSTERS = "clusters"
    REASSESSMENT = "reassessment"
    ERROR = "error"
    CHANGE = "change"
    GROWTH = "growth"
    RISK = "risk"
    NORMS = "norms"
    PUBLISHED = "published"
    WORKLISTS = "worklists"
    FORECAST = "forecast"
    OFFICES = "offices"
