"""Whether a person is in a scale's models and, if not, why."""

from enum import StrEnum


class SampleGroup(StrEnum):
    ANALYSED = "analysed"
    FAULTY_RECORD = "set aside for a faulty record"
    NO_ORDER = "no order on record"
    NOT_ASSESSED = "never assessed"
    NO_TIME_AT_RISK = "no time at risk"
