"""Measurement error, each person's verdict on change, and whether change matters."""

from reassess_reports.sections.change import effects, growth, measurement, summary
from reassess_reports.sections.change.page_one import who_changed
from reassess_reports.sections.change.page_one_effects import does_change_matter
from reassess_reports.sections.spec import Card, Spec
from reassess_reports.view import View

CARDS = (
    Card("Have people really changed on “{}”?", who_changed, "change", needs_outcome=False),
    Card("Does change on “{}” matter for reoffending?", does_change_matter, "change"),
)
BODY = (
    Spec("noise", "How much of a score is rater noise?", measurement.rater_noise, View.by_scale),
    Spec("change", "Who has really changed?", summary.who_has_changed, View.by_scale),
    Spec("effects", "Does change matter for reoffending?", effects.effects),
)
APPENDIX = (
    Spec("course", "How do scores move over time?", growth.scores_over_time, View.by_scale),
)
