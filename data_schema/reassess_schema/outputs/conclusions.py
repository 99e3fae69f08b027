"""The questions that an analysis answers, and the answers that each can have."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from reassess_schema.outputs.columns import (
    CAUSE,
    PAIR,
    estimate,
    interval,
    label,
    number_label,
    p_value,
    record_label,
)
from reassess_schema.outputs.reasons import Cause
from reassess_schema.outputs.spec import Absent, TableSpec

CANNOT_TELL = "cannot tell"
"""The answer, to any question, when the figures that it needs could not be estimated."""


class Question(StrEnum):
    """Each topic lists its own questions, each with the type of its answers."""

    answers: type[str]

    def __new__(cls, name: str, answers: type[str] = str) -> Self:
        question = str.__new__(cls, name)
        question._value_, question.answers = name, answers
        return question


class YesNo(StrEnum):
    """For a plain fact."""

    YES = "yes"
    NO = "no"
    CANNOT_TELL = CANNOT_TELL


class Sign(StrEnum):
    """For a test, which can find something but cannot show that it is absent."""

    YES = "yes"
    NO_CLEAR_SIGN = "no clear sign"
    CANNOT_TELL = CANNOT_TELL


class Link(StrEnum):
    """Whether scores that the study calls riskier went with more reoffending."""

    YES = "yes"
    WRONG_WAY = "the wrong way"
    NO_CLEAR_SIGN = "no clear sign"
    CANNOT_TELL = CANNOT_TELL


class Rate(StrEnum):
    """One rate of reoffending against another."""

    HIGHER = "higher"
    LOWER = "lower"
    NO_CLEAR_DIFFERENCE = "no clear difference"
    CANNOT_TELL = CANNOT_TELL


class Calibration(StrEnum):
    """A stated figure, such as a predicted risk, against what the data show."""

    TOO_HIGH = "too high"
    TOO_LOW = "too low"
    OFF = "off"
    """Forecasts missed both ways."""
    NOT_CLEARLY_OFF = "not clearly off"
    CANNOT_TELL = CANNOT_TELL


@dataclass(frozen=True)
class Conclusion:
    """One row of the `conclusions` table, without its scale and outcome."""

    question: Question
    answer: str
    cause: Cause | None = None
    rule: str | None = None
    subject: str | None = None
    group: str | None = None
    at: float | None = None
    statistic: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        self.question.answers(self.answer)  # raises if the question has no such answer


CONCLUSIONS = TableSpec(
    "conclusions",
    None,
    "each judgement, with its evidence. The outcome is blank where it is about the scale alone",
    [
        PAIR,
        label("question", "one of the questions in methods.md", key=True),
        label("answer", "one of that question's answers"),
        CAUSE,
        label("rule", "the rule that the evidence is from"),
        label("subject", "the column of groups, norms, kind of change or simpler model", key=True),
        record_label("group", "the group", key=True, names_from="subject"),
        number_label("at", "the points of score, or the days, that it is for", key=True),
        label("statistic", "what `value` measures"),
        interval(estimate("value", "the statistic"), bare=True),
        p_value("p", "the p-value, where the answer rests on one", blank=Absent.NOT_APPLICABLE),
        estimate(
            "threshold",
            "what `p`, or else the statistic, was compared with",
            blank=Absent.NOT_APPLICABLE,
        ),
    ],
)
