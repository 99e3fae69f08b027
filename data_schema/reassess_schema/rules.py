"""The list of imputation rules. `reassess.person_time.rules` has a function of each one's name."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal


@dataclass(frozen=True)
class RuleSpec:
    phrase: str
    """How a report says it."""
    preference: int
    """Among rules that fit about as well, the lowest number is advised. `first` is last: it would
    give someone who has deteriorated the risk that they started with."""
    definition: str = ""
    """A fuller phrase, where the short one leaves the rule unclear."""
    needs_drift_model: bool = False
    second_term: str | None = None
    """The name of the rule's second term, if it has one."""
    first_term: str | None = None
    """For a rule with two terms, the rule that gives its first alone."""


RULES = {
    "first": RuleSpec("the first score", 11),
    "latest": RuleSpec("the latest score", 4),
    "mean2": RuleSpec("the mean of the last two scores", 3),
    "mean3": RuleSpec("the mean of the last three scores", 5),
    "cumulative": RuleSpec("the mean of all scores so far", 7),
    "weighted": RuleSpec(
        "a mean that favours recent scores",
        2,
        "a mean in which a score's weight halves every 180 days",
    ),
    "highest": RuleSpec("the highest score so far", 9),
    "lowest": RuleSpec("the lowest score so far", 10),
    "linear": RuleSpec(
        "a straight line through the scores",
        8,
        "a least-squares line through the scores, read every 30 days",
    ),
    "filtered": RuleSpec(
        "the noise-filtered score",
        1,
        "an estimate of the true score that allows for drift and rater noise",
        needs_drift_model=True,
    ),
    "filtered_departure": RuleSpec(
        "the noise-filtered score with the latest score's departure from it",
        6,
        "filtered, and as a second term the latest score's distance from it",
        needs_drift_model=True,
        second_term="departure",
        first_term="filtered",
    ),
}

if TYPE_CHECKING:
    Rule = str
else:
    Rule = Literal[tuple(RULES)]
