"""The stages of the topic `cox`, and the judges that draw its conclusions."""

from reassess.cox.combined.linearity import check_linearity
from reassess.cox.combined.stage import combine
from reassess.cox.conclusions import advice, combined, rules
from reassess.cox.cross_check import cross_check
from reassess.cox.items.descriptions import describe_items
from reassess.cox.items.effects import relate_items
from reassess.cox.rules.checks import check_models
from reassess.cox.rules.stage import compare_rules
from reassess.engine.stage import (
    Stage,
    each_outcome,
    each_pair,
    each_pair_with_items,
    each_scale,
    each_scale_with_items,
    every_pair,
    once,
)
from reassess_schema.parts import Part

STAGES = (
    Stage("models", "fit and compare the rules", Part.MODELS, compare_rules, each_scale),
    Stage("cross-check", "refit with the libraries", Part.MODELS, cross_check, once, "models"),
    Stage(
        "combined",
        "add scales and circumstances in turn",
        Part.COMBINED,
        combine,
        each_outcome,
        builds_on="models",
    ),
    Stage(
        "linearity",
        "test whether risk is linear",
        Part.COMBINED,
        check_linearity,
        every_pair,
        builds_on="models",
    ),
    Stage("items", "describe each item", Part.COMBINED, describe_items, each_scale_with_items),
    Stage("item models", "test each item", Part.COMBINED, relate_items, each_pair_with_items),
    Stage("checks", "check the models", Part.CHECKS, check_models, builds_on="models"),
)
JUDGES = (
    (advice.score_to_use, each_pair),
    (advice.simpler_rules, each_pair),
    (advice.reassessing_less_often, each_pair),
    (rules.compare_rules, each_pair),
    (rules.hazard_ratio_changes, each_pair),
    (combined.scale_adds, every_pair),
    (combined.risk_curves, every_pair),
    (combined.rates_with_periods, each_outcome),
)
