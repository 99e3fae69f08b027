"""Each item and domain of a scale: its values, change, agreement and link with reoffending."""

from enum import StrEnum

from reassess_schema.outputs.columns import (
    PAIR,
    SCALE,
    WHY_NOT,
    P,
    each,
    estimate,
    interval,
    label,
    mean,
    number_label,
    one_of,
    p_value,
    people,
    verdict,
)
from reassess_schema.outputs.spec import TableSpec
from reassess_schema.parts import Part

FALSE_DISCOVERY_RATE = 0.05


class ItemKind(StrEnum):
    ITEM = "item"
    DOMAIN = "domain"


class ItemStatus(StrEnum):
    """Whether an assessment has a value for an item, and if not, why."""

    SCORED = "scored"
    MISSING = "missing"
    NOT_APPLICABLE = "does not apply"
    TOTAL_ONLY = "total only"


class Adjustment(StrEnum):
    """What an item's model holds fixed, besides the study's covariates."""

    ALONE = "alone"
    BEYOND = "beyond the rest"


class ItemFinding(StrEnum):
    """Which way an item goes with reoffending, once false discoveries are controlled."""

    AS_SCORED = "as scored"
    AGAINST = "against its scoring"
    NO_CLEAR_SIGN = "no clear sign"
    CANNOT_TELL = "cannot tell"


_ITEM = [
    label("item", "the item's or domain's name in the study file", key=True),
    label("kind", "`item` or `domain`"),
]

ITEMS = TableSpec(
    "items",
    Part.COMBINED,
    "each item and domain: its first values, its change before any reoffence, and how well two "
    "raters agree on the same day",
    [
        SCALE,
        _ITEM,
        people("people", "people with a value at their first assessment"),
        people(
            "people_fewest",
            "those at an item's rarest value; for a domain, those at or away from its "
            "commonest, whichever are fewer",
            exact_only=True,
        ),
        mean("mean", "the mean, as scored"),
        estimate("sd", "the standard deviation"),
        each(
            people("people_reassessed", "people with two or more values in an episode"),
            people("people_moved", "those whose value ever moved", exact_only=True),
            people("people_still", "those whose value ever stayed the same", exact_only=True),
            *each(
                mean("moved_share", "the share of reassessments at which it moved"),
                *interval(mean("change", "the mean of an episode's last value less its first")),
                rests_on=("people_reassessed", "people_moved", "people_still"),
            ),
            people("people_scored_twice", "people for whom two raters gave a value"),
            *each(
                *interval(estimate("icc", "the one-way intraclass correlation for a single rater")),
                rests_on=("people_scored_twice",),
            ),
            optional=True,
        ),
    ],
    rests_on=("people", "people_fewest"),
)
ITEM_VALUES = TableSpec(
    "item_values",
    Part.COMBINED,
    "how many people had each value of an item or domain, or none, at their first assessment",
    [
        SCALE,
        _ITEM,
        label("status", one_of(ItemStatus), key=True),
        number_label("value", "the value, or the lowest of a band of values", key=True),
        people("people", "people"),
    ],
    listed_if=("people",),
    details=True,
)
ITEM_MODELS = TableSpec(
    "item_models",
    Part.COMBINED,
    "each item's and domain's latest value in a Cox model, alone and beyond the rest of its scale",
    [
        PAIR,
        _ITEM,
        label("comparison", one_of(Adjustment), key=True),
        people("people", "people at risk with a value. The others are in the model too"),
        people("events", "their events", rests_on=("non_events",)),
        people("non_events", "those of them with no event", exact_only=True),
        people("people_apart", "those ever away from the commonest value", exact_only=True),
        interval(estimate("hr", "the hazard ratio for one point, as scored")),
        interval(estimate("hr_sd", "the hazard ratio for one SD towards the scale's risky end")),
        P,
        p_value("q", "the p-value adjusted for false discoveries, by Benjamini–Hochberg"),
        interval(estimate("concordance", "the model's Harrell's C")),
        interval(estimate("gain", "that C, less the C of the same model without the item")),
        verdict("finding", one_of(ItemFinding)),
        WHY_NOT,
    ],
)
