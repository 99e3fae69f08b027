"""The questions of the topic `cox`. docs/methods.md gives the test behind each."""

from enum import StrEnum

from reassess_schema.outputs.conclusions import (
    CANNOT_TELL,
    Question,
    Rate,
    Sign,
)


class Basis(StrEnum):
    """Why a rule is the one advised."""

    NONE_CLEARLY_BETTER = "no rule is clearly better"
    CLEARLY_BETTER = "clearly better than the default"
    LEAD_JUST_BEFORE_EVENT = "another led only just before the event"
    LEAD_UNCHECKED = "another's lead could not be checked"
    SCORES_NEVER_CHANGE = "scores never change"
    ONLY_ONE_RULE = "only one rule"
    NOT_COMPARED = "rules could not be compared"
    OTHER_OUTCOME = "decided on another outcome"
    NAMED = "named in risk_terms"


class Loss(StrEnum):
    """Whether a simpler practice ranks people less well."""

    CLEARLY = "clearly"
    LITTLE = "little or nothing"
    GAINS = "it gains"
    UNCLEAR = "too imprecise to say"
    CANNOT_TELL = CANNOT_TELL


class Strength(StrEnum):
    """How far the best rule leads the next, by BIC."""

    NOT_ESTIMABLE = "not estimable"
    ONLY_ONE_RULE = "only one rule"
    NO_CLEAR_WINNER = "no clear winner"
    POSITIVE = "positive"
    STRONG = "strong"
    VERY_STRONG = "very strong"


class Prediction(StrEnum):
    """Whether the scale predicts under the advised rule."""

    YES = "yes"
    SECOND_TERM_ONLY = "only by the second term"
    WRONG_WAY = "the wrong way"
    NO_CLEAR_SIGN = "no clear sign"


class Addition(StrEnum):
    """What a scale adds to the terms that are in a model before it."""

    YES = "yes"
    A_LITTLE = "a little"
    WRONG_WAY = "the wrong way"
    NO_CLEAR_SIGN = "no clear sign"
    CANNOT_TELL = CANNOT_TELL


class CoxQuestion(Question):
    SCORE_TO_USE = "score_to_use", str  # a rule's name
    BASIS_OF_ADVICE = "basis_of_advice", Basis
    LATEST_SCORE_LOSES = "latest_score_loses", Loss
    FIRST_SCORE_LOSES = "first_score_loses", Loss
    HAND_MEAN_LOSES = "hand_mean_loses", Loss
    LONGER_INTERVAL_LOSES = "longer_interval_loses", Loss
    STRENGTH_OF_WINNER = "strength_of_winner", Strength
    SCALE_PREDICTS = "scale_predicts", Prediction
    RATE_PER_STEP = "rate_per_step", Rate
    HAZARD_RATIO_CHANGES = "hazard_ratio_changes", Sign
    SCALE_ADDS = "scale_adds", Addition
    RISK_CURVES = "risk_curves", Sign
    RATE_WITH_PERIOD = "rate_with_period", Rate
