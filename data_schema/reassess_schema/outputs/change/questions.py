"""The questions of the topic `change`. docs/methods.md gives the test behind each."""

from enum import StrEnum

from reassess_schema.outputs.conclusions import (
    CANNOT_TELL,
    Calibration,
    Link,
    Question,
    Rate,
    Sign,
)


class ChangeMatters(StrEnum):
    YES = "yes"
    JUST_BEFORE_EVENT = "only just before the event"
    NO_CLEAR_SIGN = "no clear sign"
    CANNOT_TELL = CANNOT_TELL


class Carrier(StrEnum):
    """The direction of change for which the link with reoffending is clear by itself."""

    IMPROVEMENT = "improvement"
    DETERIORATION = "deterioration"
    BOTH = "both"
    NEITHER_ALONE = "neither alone"
    CANNOT_TELL = CANNOT_TELL


class ChangeQuestion(Question):
    CHANGE_MATTERS = "change_matters", ChangeMatters
    CHANGE_CARRIED_BY = "change_carried_by", Carrier
    DIRECTION_ADDS = "direction_adds", Link
    REASSESSING_HELPS = "reassessing_helps", Link
    RATE_AFTER_CHANGE = "rate_after_change", Rate
    STUDY_SEM = "study_sem", Calibration
    SCORES_COPIED = "scores_copied", Sign
    RATERS_DIFFER = "raters_differ", Sign
    BEST_GROWTH_MODEL = "best_growth_model", str  # a growth model's name
