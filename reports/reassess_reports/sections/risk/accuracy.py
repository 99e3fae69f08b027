"""The risk model's accuracy on people whom it was not fitted to, overall and by group."""

from collections.abc import Sequence
from functools import partial

from reassess_reports import wording
from reassess_reports.conclusions import answer_to
from reassess_reports.document import Blocks, Figure, Finding, Note, across, table
from reassess_reports.render.charts import estimates
from reassess_reports.sections.risk.levels import levels_with_a_rate, looked_at
from reassess_reports.sections.risk.page_one import group_verdict, ranks
from reassess_reports.view import Row, View
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.model import FULL_MODEL
from reassess_schema.outputs.risk.questions import RiskQuestion

_METRICS = {"auc": "AUC", "eo": "Stated ÷ observed", "slope": "Slope", "brier": "Brier score"}


def accuracy(whole: View) -> Blocks:
    if "accuracy" not in whole.parts or not whole.study.modelled:
        return
    lead = whole.lead.of_outcome
    yield Finding(
        wording.by_outcome(whole, ranks),
        wording.only_if(
            whole.rows("risk_accuracy"),
            "One model for each outcome gives each person their risk and local level. It was "
            f"judged on people left out of its fitting. {looked_at(whole)}",
        ),
    )
    yield from map(Note, whole.notes(Topic.RISK))
    yield table(
        "With 95% intervals. The AUC is how often someone who reoffended had a higher risk than "
        "someone who did not: 0.5 is chance. A slope under 1 means that risks are too extreme.",
        whole.by_outcome(),
        {"Outcome": lambda v: v.outcome}
        | {title: partial(_metric, metric) for metric, title in _METRICS.items()},
    )
    yield calibration_figure(levels_with_a_rate(lead), f"Each local level, for “{lead.outcome}”.")


def _metric(metric: str, view: View) -> str:
    row = view.row("risk_accuracy", model=FULL_MODEL, metric=metric)
    return wording.number(row["value"], 3) if metric == "brier" else wording.interval(row, "value")


def calibration_figure(bands: Sequence[Row], caption: str) -> Figure | None:
    drawn = [
        (100 * band["expected"], ends)
        for band in bands
        if band.has("expected") and (ends := band.with_bounds("observed", 100))
    ]
    if len(drawn) < 2:
        return None
    return Figure(
        estimates.calibration([stated for stated, _ in drawn], [seen for _, seen in drawn]),
        f"{caption} Points on the dashed line are exactly right.",
        "In 100: "
        + "; ".join(f"{stated:.0f} stated, {seen[0]:.0f} observed" for stated, seen in drawn),
    )


def groups(whole: View) -> Blocks:
    if not (whole.study.analysis.groups and whole.rows("risk_accuracy")):
        return

    def gap(row: Row) -> str:
        names = {"subject": row["column"], "group": row["group"]}
        answer = answer_to(whole.of(row), RiskQuestion.RISK_GROUP_CALIBRATION, **names)
        return wording.gap(row, answer)

    yield Finding(
        group_verdict(whole.lead.of_outcome),
        "If a group is also a covariate, it agrees by construction. Only recorded offences count, "
        "so unequal policing is unseen.",
    )
    yield across(
        f"Each group's reoffending ÷ that of others with the same stated risk. {wording.GAPS}",
        whole.rows("risk_groups"),
        ("Group", wording.group),
        lambda r: str(r["outcome"]),
        gap,
    )
