"""Accuracy on people whom the risk model has not seen."""

from reassess_schema.outputs.columns import (
    CAUSE,
    EVENTS,
    HORIZON,
    LEVEL,
    NON_EVENTS,
    OUTCOMES,
    PAIR,
    PEOPLE,
    REASON,
    RULE,
    count,
    each,
    estimate,
    flag,
    interval,
    label,
    mean,
    p_value,
    rate,
    record_label,
)
from reassess_schema.outputs.spec import HIDDEN, TableSpec
from reassess_schema.parts import Part

_METRIC = [
    label("metric", "the measure; they include `auc`, `brier`, `eo` and `slope`", key=True),
    *interval(estimate("value", "its value"), bare=True),
]
_EXACT_COUNTS = each(PEOPLE, EVENTS, NON_EVENTS, exact_only=True)
_CALIBRATION = [
    estimate("expected", "the mean predicted risk"),
    *interval(rate("observed", "the share who reoffended")),
    *interval(mean("eo", "expected ÷ observed")),
]
_SLOPE = interval(estimate("slope", "the calibration slope"))
_BAND = count("band", "the band of risk, from the lowest", key=True)
_NORMS = label("norms", "your file of published rates", key=True)

ACCURACY = TableSpec(
    "accuracy",
    Part.ACCURACY,
    "each rule's cross-validated accuracy",
    [PAIR, RULE, _METRIC],
    always_written=True,
    within="accuracy_summary",
)
ACCURACY_LATER = TableSpec(
    "accuracy_later",
    Part.ACCURACY,
    "accuracy for later starters, from a model of earlier ones",
    [PAIR, RULE, _METRIC, _EXACT_COUNTS],
)
ACCURACY_DIFFERENCES = TableSpec(
    "accuracy_differences",
    Part.ACCURACY,
    "paired differences between rules",
    [PAIR, RULE, label("against", "the rule whose figure is subtracted", key=True), _METRIC],
    within="accuracy_summary",
)
ACCURACY_SUMMARY = TableSpec(
    "accuracy_summary",
    Part.ACCURACY,
    "the horizon, the base rate and the rule that risks use",
    [
        PAIR,
        label("rule", "the rule that risks use"),
        HORIZON,
        rate("base_rate", "the share who reoffended, over all landmarks"),
        _EXACT_COUNTS,
        count("landmarks", "the landmark days"),
    ],
    listed_if=("people", "events", "non_events"),
)
CALIBRATION = TableSpec(
    "calibration",
    Part.ACCURACY,
    "expected against observed rates, by band of risk",
    [PAIR, _BAND, OUTCOMES, _CALIBRATION],
)
CALIBRATION_BY_LEVEL = TableSpec(
    "calibration_by_level",
    Part.ACCURACY,
    "expected against observed rates, by the latest score's level",
    [PAIR, LEVEL, OUTCOMES, _CALIBRATION],
    listed_if=("people",),
)
PUBLISHED_NORMS = TableSpec(
    "published_norms",
    Part.ACCURACY,
    "your table of published rates against the rates observed here",
    [
        PAIR,
        _NORMS,
        HORIZON,
        flag("covers_all_scores", "whether everyone's score is in your table"),
        _EXACT_COUNTS,
        _CALIBRATION,
        _SLOPE,
        interval(estimate("brier", "the Brier score")),
    ],
)
PUBLISHED_BANDS = TableSpec(
    "published_bands",
    Part.ACCURACY,
    "published against observed rates, by band of risk",
    [PAIR, _NORMS, _BAND, OUTCOMES, _CALIBRATION],
)
GROUPS = TableSpec(
    "groups",
    Part.ACCURACY,
    "discrimination, calibration and the score's odds ratio in each group",
    [
        PAIR,
        label("column", "the column that defines the groups", key=True),
        record_label("group", "the group", key=True, names_from="column"),
        OUTCOMES,
        _CALIBRATION,
        interval(estimate("auc", "the area under the ROC curve")),
        _SLOPE,
        interval(estimate("odds_ratio", "the odds ratio for a point of score")),
        interval(estimate("interaction", "that ratio ÷ the reference group's")),
        p_value("eo_p", "the p-value for `eo` against 1, with Bonferroni's correction"),
        record_label("reference", "the largest group", names_from="column"),
        p_value("interaction_p", "the p-value for `interaction` against 1"),
        p_value("overall_interaction_p", "the p-value for all groups having one odds ratio"),
        REASON,
        flag("of_raters", "whether the groups are raters", exact_only=True),
        HIDDEN,
        CAUSE,
    ],
    listed_if=("people",),
    private_if="of_raters",
)
