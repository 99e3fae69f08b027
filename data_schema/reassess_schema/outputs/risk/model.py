"""The risk model of each outcome: what is in it, how accurate it is, and what its levels mean."""

from reassess_schema.outputs.columns import (
    EVENTS,
    FEWEST,
    HAZARD_RATIO,
    HORIZON,
    NON_EVENTS,
    OUTCOME,
    PEOPLE,
    WHY_NOT,
    count,
    each,
    estimate,
    flag,
    interval,
    label,
    mean,
    p_value,
    people,
    rate,
    record_label,
)
from reassess_schema.outputs.spec import Absent, TableSpec
from reassess_schema.parts import Part

FULL_MODEL, COVARIATES_ALONE = "all inputs", "covariates alone"
AUC_BESIDE = {FULL_MODEL: "auc_all_inputs", COVARIATES_ALONE: "auc_covariates"}
"""The metrics that give these models' AUCs at the landmarks where a scale is judged."""
_GROUP = [
    label("column", "the column of groups", key=True),
    record_label("group", "the group", key=True, names_from="column"),
]
_OF_RATERS = flag("of_raters", "whether the groups name raters", exact_only=True)
_SUPPORT = [
    PEOPLE,
    people(
        "events", "people with an event within the horizon of a landmark", rests_on=("non_events",)
    ),
    NON_EVENTS,
]
_CALIBRATION = each(
    estimate("expected", "the mean stated risk, out of sample"),
    *interval(rate("observed", "the share who reoffended, weighted for censoring")),
    *interval(mean("eo", "expected ÷ observed")),
    optional=True,
)

RISK_SUMMARY = TableSpec(
    "risk_summary",
    Part.ACCURACY,
    "each risk model's horizon and the people behind it",
    [
        OUTCOME,
        HORIZON,
        count("longest_horizon_days", "the longest horizon that follow-up supports"),
        PEOPLE,
        EVENTS,
        estimate("median_risk", "the median risk among people under supervision"),
        flag(
            "ranks_people",
            "whether the records can tell people's risks apart. If not, they lie close together",
            optional=True,
        ),
        flag("covers_reoffenders", "whether it gives a risk to people who have had an event"),
        estimate(
            "trend_ratio",
            "today's hazard against its mean over the records; blank unless it has clearly moved",
            blank=Absent.NOT_APPLICABLE,
            optional=True,
        ),
    ],
)
RISK_TERMS = TableSpec(
    "risk_terms",
    Part.ACCURACY,
    "each input's hazard ratio, given the others",
    [
        OUTCOME,
        label("term", "the input", key=True),
        record_label(
            "category", "its category, or the kind of earlier event", key=True, names_from="term"
        ),
        label("role", "`scale`, `covariate`, `earlier events` or `out of contact`"),
        HAZARD_RATIO,
        each(
            people("fewest_people", "people on the smaller side of the contrast"),
            people("fewest_events", "people with an event, on the side with fewer"),
            exact_only=True,
        ),
    ],
    listed_if=FEWEST,
    within="risk_summary",
)
RISK_ACCURACY = TableSpec(
    "risk_accuracy",
    Part.ACCURACY,
    "out-of-sample accuracy, beside the covariates alone and each scale alone where it has a score",
    [
        OUTCOME,
        label(
            "model", "`all inputs`, `covariates alone`, or a scale's name for it alone", key=True
        ),
        label(
            "rule",
            "for a dynamic scale alone: the advised rule, then `first` and `latest`",
            key=True,
            optional=True,
        ),
        label(
            "metric",
            "`auc`, `brier`, `eo`, `slope`, or `auc_gain` of all inputs over this; for all inputs "
            "also `skill`, `brier_reliability`, `brier_resolution` and `brier_uncertainty`; "
            "for a scale also `auc_all_inputs` and `auc_covariates`, at the same landmarks",
            key=True,
        ),
        interval(estimate("value", "the figure"), bare=True),
        each(*_SUPPORT, exact_only=True),
    ],
)
RISK_CALIBRATION = TableSpec(
    "risk_calibration",
    Part.ACCURACY,
    "stated against observed risk, by year offence-free",
    [
        OUTCOME,
        count("year", "whole years offence-free at the landmark", key=True),
        _SUPPORT,
        _CALIBRATION,
    ],
    listed_if=("people",),
)
RISK_GROUPS = TableSpec(
    "risk_groups",
    Part.ACCURACY,
    "the risk model's accuracy in each group",
    [
        OUTCOME,
        _GROUP,
        _SUPPORT,
        _CALIBRATION,
        each(*interval(estimate("auc", "the AUC within the group")), optional=True),
        each(
            *interval(
                estimate("rate_ratio", "its rate ÷ that of others with the same stated risk")
            ),
            p_value("p", "the ratio's p-value, adjusted for the number of groups"),
            optional=True,
            rests_on=("people", "non_events", "fewest_events"),
        ),
        people(
            "fewest_events",
            "people with an event in that comparison, on the side with fewer",
            exact_only=True,
            optional=True,
        ),
        _OF_RATERS,
        WHY_NOT,
    ],
    rests_on=("people", "events", "non_events"),
    listed_if=("people",),
    private_if="of_raters",
)
RISK_GROUP_LEVELS = TableSpec(
    "risk_group_levels",
    Part.ACCURACY,
    "each group's share at each local level",
    [
        OUTCOME,
        _GROUP,
        label("level", "the local level", key=True),
        rate("share", "the share of the group's landmarks at this level", of=("group_people",)),
        people("people", "its people who were ever at this level", exact_only=True),
        people("group_people", "its people in all", exact_only=True),
        _OF_RATERS,
    ],
    listed_if=("group_people",),
    private_if="of_raters",
    within="risk_summary",
)
RISK_LEVELS = TableSpec(
    "risk_levels",
    Part.ACCURACY,
    "the risks that each local level spans, who is in it now, and how people in it fared",
    [
        OUTCOME,
        label("level", "the local level", key=True),
        HORIZON,
        estimate("from_risk", "the risk at which it begins", rests_on=("people",)),
        estimate("to_risk", "the risk at which the next begins", rests_on=("people",)),
        people("caseload", "people in it on the last day of the records"),
        _SUPPORT,
        _CALIBRATION,
    ],
    rests_on=("people", "events", "non_events"),
    within="risk_summary",
)
TIME_FREE = TableSpec(
    "time_free",
    Part.ACCURACY,
    "for each starting level, the risk after years without an offence if nothing else changes",
    [
        OUTCOME,
        label("starting_level", "the local level at the start", key=True),
        count("years_free", "years without an offence", key=True),
        HORIZON,
        estimate("risk", "the mean risk from then"),
        label("level", "that risk's local level"),
        count(
            "days_to_level_below",
            "when the mean risk reaches the level below; blank if it does not within follow-up",
            blank=Absent.NOT_APPLICABLE,
        ),
        people("people", "people who started at this level"),
    ],
    listed_if=("people",),
    within="risk_summary",
)
