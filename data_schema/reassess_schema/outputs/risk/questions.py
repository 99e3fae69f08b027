"""The questions of the topic `risk`. docs/methods.md gives the test behind each."""

from enum import StrEnum

from reassess_schema.outputs.conclusions import (
    CANNOT_TELL,
    Calibration,
    Question,
    Sign,
    YesNo,
)

LARGE_GAP = 1.5
"""A comparison of groups that cannot rule out this ratio of their rates has not checked them."""


class Discrimination(StrEnum):
    """How well risks rank those who reoffended above those who did not."""

    WELL = "well"
    MODERATELY_WELL = "moderately well"
    WEAKLY = "weakly"
    SLIGHTLY = "only slightly"
    BETTER_THAN_CHANCE = "better than chance"
    """Clearly so, but its interval is too wide for a grade."""
    NO_BETTER_THAN_CHANCE = "no better than chance"
    WORSE_THAN_CHANCE = "worse than chance"
    """For an instrument only. Cross-validation puts a model that knows nothing below chance."""
    TOO_IMPRECISE = "too imprecise to grade"
    CANNOT_TELL = CANNOT_TELL


class Spread(StrEnum):
    """How far stated risks differ between people, against how far their rates did."""

    TOO_WIDE = "too wide"
    """High risks were too high, and low risks too low."""
    TOO_NARROW = "too narrow"
    NOT_CLEARLY_OFF = "not clearly off"
    CANNOT_TELL = CANNOT_TELL


class RiskQuestion(Question):
    RISK_RANKS = "risk_ranks", Discrimination
    RISK_CALIBRATION = "risk_calibration", Calibration
    RISK_SPREAD = "risk_spread", Spread
    RISK_GROUP_CALIBRATION = "risk_group_calibration", Calibration
    RISK_GROUP_RANKS_WORSE = "risk_group_ranks_worse", Sign
    BACK_TEST_MISSED = "back_test_missed", YesNo
    FORECAST_CALIBRATION = "forecast_calibration", Calibration
