"""Several agencies together. `reassess pool` makes these from tables that are already shared."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    PAIR,
    count,
    estimate,
    flag,
    interval,
    label,
    one_of,
)
from reassess_schema.outputs.spec import TableSpec


class Estimate(StrEnum):
    REAL_CHANGE = "real_change"
    HAZARD_RATIO = "hazard_ratio"
    BIC_BEHIND = "bic_behind"
    AUC = "auc"
    EO = "eo"
    SEM = "sem"


class Side(StrEnum):
    """Where an interval lies against no effect: 1 for a ratio, 0 for BIC and 0.5 for the AUC."""

    ABOVE = "above"
    BELOW = "below"
    CANNOT_TELL = "cannot tell"


_ESTIMATE = label("estimate", one_of(Estimate), key=True)
_SUBJECT = label("subject", "the rule, or the file of published rates", key=True)

POOLED = TableSpec(
    "pooled",
    None,
    "only from `reassess pool`: each estimate across agencies",
    [
        PAIR,
        _ESTIMATE,
        count("agencies", "the runs that it rests on"),
        interval(estimate("value", "the random-effects mean"), bare=True),
        _SUBJECT,
        count("left_out", "the other runs, which `pooled_agencies` names"),
        label("side", f"the interval against no effect: {one_of(Side)}", optional=True),
        estimate("new_low", "the lower 95% bound for a new agency", optional=True),
        estimate("new_high", "the upper", optional=True),
        estimate("tau", "the SD between agencies, of the log or the AUC's logit", optional=True),
        estimate("i2", "I², the share of their variation that is beyond chance", optional=True),
        count("led", "for `bic_behind`: agencies in which the rule fitted best", optional=True),
        label("against", "for `bic_behind`: the rule that it is measured from", optional=True),
        label("reason", "why there is no estimate", optional=True),
    ],
)
POOLED_AGENCIES = TableSpec(
    "pooled_agencies",
    None,
    "only from `reassess pool`: what each run gave to each estimate",
    [
        PAIR,
        _ESTIMATE,
        _SUBJECT,
        label("agency", "the run's place in the command, and its title", key=True),
        flag("pooled", "whether it was used"),
        interval(estimate("value", "its own estimate"), bare=True),
        estimate("weight", "its share of the pooled estimate", optional=True),
        label("note", "why it was left out, or how its estimate was made"),
    ],
)
