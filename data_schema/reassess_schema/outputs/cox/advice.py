"""Which score to use, and how often to reassess."""

from reassess_schema.outputs.columns import (
    CAUSE,
    EVENTS,
    PAIR,
    PEOPLE,
    count,
    each,
    estimate,
    interval,
    label,
)
from reassess_schema.outputs.spec import Absent, TableSpec
from reassess_schema.parts import Part

_SIZES = each(PEOPLE, EVENTS, exact_only=True)

ADVICE = TableSpec(
    "advice",
    Part.MODELS,
    "the rule to use, and why. A scale has the same rule for every outcome",
    [
        PAIR,
        label("rule", "the rule advised"),
        label("basis", "why: an answer to `basis_of_advice`"),
        label("default", "the rule that is advised unless another is clearly better"),
        each(
            label("rival", "the rule advised, or else the best of the others by BIC"),
            estimate("lead", "the BIC points by which the rival beats the default"),
            estimate("lead_needed", "the lead that is clear, for this many rules"),
            count("lag_days", "the further lag at which a clear lead was checked"),
            estimate("lagged_lead", "the rival's lead at that lag"),
            optional=True,
            blank=Absent.NOT_APPLICABLE,
        ),
        _SIZES,
        CAUSE,
        label("decided_on", "the outcome on which the rules were compared", optional=True),
    ],
)
REASSESSMENT_INTERVALS = TableSpec(
    "reassessment_intervals",
    Part.CHECKS,
    "the accuracy lost by reassessing less often, against the assessments saved",
    [
        PAIR,
        count(
            "interval_days",
            "the days between assessments: first as now, and last blank, for never",
            key=True,
            blank=Absent.NOT_APPLICABLE,
        ),
        label("rule", "the rule advised"),
        estimate("share_saved", "the share of the assessments in use that would not be made"),
        estimate("concordance", "Harrell's concordance"),
        interval(estimate("loss", "the concordance now less this one, paired")),
        _SIZES,
    ],
)
