"""Cox models: the imputation rules compared, the advised score, combined models and items."""

from reassess_reports.sections.cox import (
    combined,
    items,
    page_one,
    reassessment,
    rules,
    sensitivity,
)
from reassess_reports.sections.spec import Card, Spec, once
from reassess_reports.view import View

CARDS = (Card("Which score on “{}” should we use today?", page_one.which_scores, "models"),)
BODY = (
    Spec("rules", "Which score should be used?", rules.comparison),
    Spec("fading", "How often should people be reassessed?", reassessment.how_often, View.by_scale),
    Spec("combined", "What does each scale add?", combined.what_each_adds, View.by_outcome),
    Spec("items", "Which items add to the rest?", items.items_and_domains, items.scales_with_items),
)
APPENDIX = (
    Spec("definitions", "What does each rule do?", rules.what_rules_do, once),
    Spec("sensitivity", "Does the hazard ratio hold over time?", sensitivity.proportional_hazards),
    Spec("linearity", "Does risk rise evenly?", combined.linearity, View.by_every_pair),
)
