"""What `reassess validate` writes."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    EVENTS,
    OUTCOME,
    PEOPLE,
    count,
    day,
    each,
    estimate,
    interval,
    label,
    mean,
    p_value,
    people,
    record_label,
    verdict,
)
from reassess_schema.outputs.spec import Absent, TableSpec


class Status(StrEnum):
    OK = "ok"
    DRIFTED = "drifted"
    TOO_EARLY = "too early"


class Check(StrEnum):
    EO = "eo"
    SLOPE = "slope"
    AUC = "auc"
    GROUPS = "eo_furthest_group"
    PERIODS = "eo_furthest_period"
    CASE_MIX = "case_mix"


_STATUS = verdict("status", "`ok`, `drifted` or `too early`")
_TEST = each(
    p_value("p", "the p-value, allowing for the model's own estimation error"),
    p_value("p_needed", "the p-value below which it is `drifted`, given the number of tests"),
    optional=True,
)
_SUPPORT = each(
    PEOPLE,
    EVENTS,
    people("non_events", "people with no event"),
    estimate("expected", "the events that the model expects to be on record"),
    exact_only=True,
    optional=True,
)
_EO = each(*interval(estimate("value", "expected ÷ observed"), bare=True), optional=True)

MONITORING = TableSpec(
    "monitoring",
    None,
    "only from `reassess validate`: a saved model, judged on follow-up that it was not fitted to",
    [
        OUTCOME,
        label("metric", ", ".join(f"`{check}`" for check in Check), key=True),
        each(*interval(estimate("value", "the figure"), bare=True), optional=True),
        _STATUS,
        estimate(
            "reference", "what it is held against; for a group, everyone's E/O", optional=True
        ),
        _TEST,
        count(
            "horizon_days",
            "the AUC's horizon, which is shorter than the model's while follow-up is",
            blank=Absent.NOT_APPLICABLE,
            optional=True,
        ),
        _SUPPORT,
    ],
)
MONITORING_GROUPS = TableSpec(
    "monitoring_groups",
    None,
    "only from `reassess validate`: E/O and the AUC in each group, tested against the others",
    [
        OUTCOME,
        label("column", "the column of groups", key=True),
        record_label("group", "the group", key=True, names_from="column"),
        _EO,
        _STATUS,
        _TEST,
        each(*interval(estimate("auc", "the AUC within the group")), optional=True),
        _SUPPORT,
    ],
    listed_if=("people",),
)
MONITORING_PERIODS = TableSpec(
    "monitoring_periods",
    None,
    "only from `reassess validate`: E/O in each stretch of the calendar",
    [
        OUTCOME,
        day("first_day", "the period's first day", key=True),
        day("last_day", "its last"),
        _EO,
        _STATUS,
        _TEST,
        _SUPPORT,
    ],
)
MONITORING_CASE_MIX = TableSpec(
    "monitoring_case_mix",
    None,
    "only from `reassess validate`: each score and covariate, now and when the model was fitted",
    [
        OUTCOME,
        label("input", "the model's input", key=True),
        record_label("category", "its category", key=True, names_from="input", optional=True),
        mean("mean_then", "its mean when the model was fitted"),
        mean("mean_now", "its mean now"),
        interval(estimate("value", "the shift, in SDs"), bare=True),
        _STATUS,
        each(
            PEOPLE,
            people("fewest_people", "people on the smaller side of a yes-or-no input"),
            exact_only=True,
        ),
    ],
    listed_if=("fewest_people",),
)
