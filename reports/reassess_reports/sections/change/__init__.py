"""Measurement error, each person's verdict on change, and whether change matters."""

from reassess_reports.sections.change import effects, measurement, summary
from reassess_reports.sections.change.page_one import who_changed
from reassess_reports.sections.spec import Card, Spec

CARDS = (
    Card("Have people really changed on “{}”?", who_changed, "change", needs_outcome=False),
    Card("Does change on “{}” matter for reoffending?", effects.does_change_matter, "change"),
)
BODY = (
    Spec(
        "noise",
        "How well are the scales scored?",
        measurement.scoring_quality,
        "measurement copying rater_summary office_harshness",
    ),
    Spec("change", "Who has really changed?", summary.who_has_changed, "change_summary growth"),
    Spec("effects", "Does change matter for reoffending?", effects.effects, "change_effects"),
)
