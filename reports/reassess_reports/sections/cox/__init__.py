"""Cox models: the imputation rules compared, the advised score, combined models and items."""

from reassess_reports.sections.cox import combined, items, page_one, reassessment, rules
from reassess_reports.sections.spec import Card, Spec

CARDS = (Card("Which score on “{}” should we use today?", page_one.which_scores, "models"),)
BODY = (
    Spec("rules", "Which score should be used?", rules.comparison, "models coefficients bootstrap"),
    Spec(
        "fading",
        "How often should people be reassessed?",
        reassessment.how_often,
        "reassessment_levels reassessment_intervals",
    ),
    Spec("combined", "What does each scale add?", combined.what_each_adds, "model_terms"),
)
APPENDIX = (
    Spec("items", "Which items add to the rest?", items.items_and_domains, "items item_models"),
    Spec("fit", "Do the Cox models' assumptions hold?", rules.assumptions, "proportional"),
)
