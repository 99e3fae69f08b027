"""The Cox model for each imputation rule, and the checks on them."""

from reassess_schema.outputs.columns import (
    EVENTS,
    FEWEST,
    FIT,
    HAZARD_RATIO,
    PAIR,
    PEOPLE,
    RULE,
    WHY_NOT,
    P,
    count,
    each,
    estimate,
    flag,
    interval,
    label,
    mean,
    number_label,
    p_value,
    people,
    person_time,
    poolable,
    record_label,
    verdict,
)
from reassess_schema.outputs.spec import Absent, TableSpec, Type
from reassess_schema.parts import Part
from reassess_schema.rules import RULES

_COEF = estimate("coef", "the log hazard ratio")
_ROBUST_SE = estimate("robust_se", "its cluster-robust standard error")
_ADVISED = label("rule", "the rule advised")

MODELS = TableSpec(
    "models",
    Part.MODELS,
    "a Cox model for each rule; the coefficient is for one point of score",
    [
        PAIR,
        RULE,
        PEOPLE,
        EVENTS,
        FIT,
        estimate("delta_bic", "BIC points behind the best rule"),
        poolable("coef", _COEF.meaning),
        poolable("se", "its model-based standard error"),
        poolable("robust_se", _ROBUST_SE.meaning),
        HAZARD_RATIO,
        estimate("concordance", "Harrell's concordance"),
        P,
        estimate("akaike_weight", "the rule's share of the support, by AIC", exact_only=True),
        WHY_NOT,
        each(
            *interval(estimate("loss", "the advised rule's concordance less this one's, paired")),
            count("loss_lag_days", "the further lag at which the loss was measured"),
            optional=True,
        ),
    ],
    always_written=True,
)
VERDICTS = TableSpec(
    "verdicts",
    Part.MODELS,
    "the best rule, its margin, and the strength of the evidence",
    [
        PAIR,
        verdict("verdict", "the strength of the evidence for the best rule"),
        each(
            label("best", "the rule with the lowest BIC", blank=Absent.NOT_ESTIMABLE),
            label("runner_up", "the next best"),
            estimate("margin", "the BIC points between them"),
            label("close", "the rules within 2 points of the best, with spaces between"),
            flag("all_tied", "whether every rule gave the same model"),
            optional=True,
        ),
        WHY_NOT,
    ],
)
CROSS_CHECK = TableSpec(
    "cross_check",
    Part.MODELS,
    "the lead model refitted by other libraries. A run fails if they disagree with it",
    [
        PAIR,
        _ADVISED,
        label("library", "`lifelines` or `statsmodels`", key=True),
        estimate("coef", "that library's log hazard ratio for a point of score"),
        estimate("loglik", "its log-likelihood", exact_only=True),
        estimate("aic", "its AIC", exact_only=True),
        estimate("our_coef", "the run's own coefficient, on the same rows"),
        estimate("our_loglik", "the run's own log-likelihood", exact_only=True),
        estimate("our_aic", "the run's own AIC", exact_only=True),
        flag("sampled", "whether the rows are a sample, and so not those of `models`"),
        each(PEOPLE, EVENTS, exact_only=True),
    ],
)
COEFFICIENTS = TableSpec(
    "coefficients",
    Part.MODELS,
    "every term of every model",
    [
        PAIR,
        RULE,
        record_label("category", "the covariate's category", key=True, names_from="term"),
        label("term", "the term", key=True),
        _COEF,
        _ROBUST_SE,
        HAZARD_RATIO,
        P,
        record_label(
            "reference", "the category that it is compared with", optional=True, names_from="term"
        ),
        each(
            flag("of_raters", "whether the categories name raters"),
            people("fewest_people", "people on the smaller side of the contrast"),
            people("fewest_events", "people with an event, on the side with fewer"),
            optional=True,
            exact_only=True,
            blank=Absent.NOT_APPLICABLE,
        ),
    ],
    listed_if=FEWEST,
    private_if="of_raters",
)
LINEAR_RANGE = TableSpec(
    "linear_range",
    Part.MODELS,
    "how often `linear` left the scale",
    [
        PAIR,
        mean("share_of_days", "the share of days at risk on which it did"),
        people("people", "people for whom it did", exact_only=True),
    ],
    details=True,
)
EXAMPLE = TableSpec(
    "example",
    Part.MODELS,
    "each rule's value for one made-up person",
    [
        PAIR,
        count("day", "days since the start", key=True),
        number_label("assessed", "the score given on that day"),
        number_label("RULE", "a column for each rule, with its value", pattern="|".join(RULES)),
    ],
)

BOOTSTRAP = TableSpec(
    "bootstrap",
    Part.CHECKS,
    "the share of resamples that each rule won",
    [
        PAIR,
        RULE,
        estimate("win_share", "the share in which it had the lowest BIC"),
        count("samples", "resamples of people"),
        flag("contender", "whether it was near enough to the best to be refitted"),
    ],
)
PROPORTIONAL = TableSpec(
    "proportional",
    Part.CHECKS,
    "the proportional-hazards test for the rule advised",
    [
        PAIR,
        label("term", "the term tested", key=True),
        estimate("chisq", "the test statistic", exact_only=True),
        count("df", "its degrees of freedom", exact_only=True),
        p_value("p", "its p-value"),
        _ADVISED,
    ],
    within="coefficients",
)
HAZARD_BY_PERIOD = TableSpec(
    "hazard_by_period",
    Part.CHECKS,
    "the advised score's hazard ratio in each period of follow-up",
    [
        PAIR,
        person_time("mean_day", "the mean day of the period's events", type=Type.INTEGER, key=True),
        each(EVENTS, exact_only=True),
        HAZARD_RATIO,
        _ADVISED,
    ],
    details=True,
)
FADING = TableSpec(
    "fading",
    Part.CHECKS,
    "the latest score's hazard ratio by its age",
    [
        PAIR,
        count("from_days", "the age at which the band begins", key=True),
        count(
            "to_days", "the age at which it ends; blank for the last", blank=Absent.NOT_APPLICABLE
        ),
        each(EVENTS, exact_only=True),
        HAZARD_RATIO,
        P,
        p_value("p_oldest_against_newest", "the p-value for the last band against the first"),
    ],
    details=True,
)
