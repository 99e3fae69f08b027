"""The risk model, its accuracy and levels, the forecast, scoring and monitoring."""

from reassess_reports.sections.risk import accuracy, forecast, levels
from reassess_reports.sections.risk.page_one import how_accurate
from reassess_reports.sections.risk.page_one_forecast import what_to_expect
from reassess_reports.sections.spec import Card, Spec
from reassess_reports.view import View

CARDS = (
    Card("How accurate are the risks, and for whom?", how_accurate, "accuracy"),
    Card(
        "What should we expect of the caseload?",
        what_to_expect,
        "accuracy",
        only_if=lambda view: view.row("forecast"),
    ),
)
BODY = (
    Spec("accuracy", "How accurate are the risks?", accuracy.accuracy, View.by_outcome),
    Spec("groups", "Are the risks right for each group?", accuracy.groups, View.by_outcome),
    Spec("levels", "What does each local level mean?", levels.levels, View.by_outcome),
    Spec("time-free", "Does risk fall with time offence-free?", levels.time_free, View.by_outcome),
    Spec("forecast", "What is expected of the caseload?", forecast.forecast, View.by_outcome),
)
