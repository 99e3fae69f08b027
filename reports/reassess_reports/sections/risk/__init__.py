"""The risk model, its accuracy and levels, and the forecast."""

from reassess_reports.sections.risk import accuracy, forecast, levels
from reassess_reports.sections.risk.page_one import how_accurate
from reassess_reports.sections.spec import Card, Spec

CARDS = (
    Card("How accurate are the risks, and for whom?", how_accurate, "accuracy"),
    Card(
        "What should we expect of the caseload?",
        forecast.what_to_expect,
        "accuracy",
        only_if=lambda view: view.row("forecast"),
    ),
)
BODY = (
    Spec(
        "accuracy",
        "How accurate are the risks?",
        accuracy.accuracy,
        "risk_accuracy risk_calibration risk_terms",
    ),
    Spec("groups", "Are the risks right for each group?", accuracy.groups, "risk_groups"),
    Spec("levels", "What does each local level mean?", levels.levels, "risk_group_levels"),
    Spec("time-free", "Does risk fall with time offence-free?", levels.time_free, "time_free"),
    Spec("forecast", "What is expected of the caseload?", forecast.forecast, "forecast_levels"),
)
