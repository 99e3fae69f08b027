"""Several scales and circumstances in one Cox model."""

from reassess_schema.outputs.columns import (
    EVENTS,
    FEWEST,
    FIT,
    HAZARD_RATIO,
    OUTCOME,
    PAIR,
    PEOPLE,
    WHY_NOT,
    P,
    count,
    each,
    estimate,
    flag,
    interval,
    label,
    number_label,
    p_value,
    people,
    record_label,
)
from reassess_schema.outputs.spec import Absent, TableSpec
from reassess_schema.parts import Part

DEFAULT_MODEL = "default"
"""The name of the model that every run fits."""
_MODEL = label("model", "the model's name in the study file, or `default`", key=True)
_RULE = label("rule", "the rule that gave the score")
_COEFFICIENT = [
    estimate("coef", "the log hazard ratio"),
    estimate("se", "its model-based standard error"),
    estimate("robust_se", "its cluster-robust standard error"),
]
_SUPPORT = each(
    people("fewest_people", "people on the smaller side of the contrast"),
    people("fewest_events", "people with an event, on the side with fewer"),
    exact_only=True,
    optional=True,
)

MODEL_STEPS = TableSpec(
    "model_steps",
    Part.COMBINED,
    "each model as its terms are added one at a time; the coefficient is the new term's",
    [
        _MODEL,
        OUTCOME,
        count("step", "the number of terms so far", key=True),
        label("term", "the new term"),
        PEOPLE,
        each(EVENTS, rests_on=("reoffended",)),
        each(
            *FIT,
            *_COEFFICIENT,
            estimate("concordance", "Harrell's C"),
            estimate("concordance_se", "its standard error"),
            estimate("concordance_low", "its lower 95% bound"),
            estimate("concordance_high", "its upper 95% bound"),
            *interval(estimate("gain", "the rise in C, measured as `lr_chisq` is")),
            *HAZARD_RATIO,
            p_value("p", "the robust Wald test of the new term's own coefficients"),
            estimate("sd", "the term's SD over days at risk", blank=Absent.NOT_APPLICABLE),
            *interval(
                estimate("hr_per_sd", "the hazard ratio for one SD", blank=Absent.NOT_APPLICABLE)
            ),
            estimate(
                "lr_chisq",
                "the likelihood-ratio statistic, against the step before with any missing-value "
                "indicator that the new term brings",
                exact_only=True,
            ),
            count("lr_df", "its degrees of freedom", exact_only=True),
            p_value("lr_p", "its p-value, which decides whether a scale adds"),
            optional=True,
        ),
        people("episodes", "episodes"),
        people("reoffended", "different people with an event"),
        label("of_scale", "the scale that the new term is a score of, if any"),
        label("of_period", "the period that the new term is about, if any"),
        _SUPPORT,
        WHY_NOT,
    ],
    always_written=True,
)
MODEL_TERMS = TableSpec(
    "model_terms",
    Part.COMBINED,
    "every coefficient of each model's last step, given all the others",
    [
        _MODEL,
        OUTCOME,
        label("term", "the term; a spline's further columns have primes", key=True),
        record_label("category", "its category", key=True, names_from="term"),
        record_label("reference", "the category that it is compared with", names_from="term"),
        _COEFFICIENT,
        HAZARD_RATIO,
        P,
        record_label("knots", "a spline's knots", exact_only=True),
        flag("of_raters", "whether the categories name raters", exact_only=True),
        _SUPPORT,
    ],
    listed_if=FEWEST,
    private_if="of_raters",
)
LINEARITY = TableSpec(
    "linearity",
    Part.COMBINED,
    "whether the log hazard is a straight line in the advised score, given the covariates",
    [
        PAIR,
        each(PEOPLE, EVENTS, exact_only=True),
        each(
            estimate("lr_chisq", "the likelihood-ratio statistic for a spline against the line"),
            count("lr_df", "its degrees of freedom"),
            P,
            optional=True,
        ),
        WHY_NOT,
        _RULE,
    ],
)
SCORE_CURVE = TableSpec(
    "score_curve",
    Part.COMBINED,
    "the hazard ratio at each score against the middle one, by the spline and by the line",
    [
        PAIR,
        number_label("score", "a point on a grid over the middle 95% of scores", key=True),
        HAZARD_RATIO,
        estimate("linear_hr", "the hazard ratio if the log hazard is a straight line"),
        each(PEOPLE, EVENTS, exact_only=True),
        _RULE,
    ],
    details=True,
)
