"""The risk model's accuracy on people whom it was not fitted to, overall and by group."""

from collections.abc import Callable, Sequence

from reassess_reports import wording
from reassess_reports.conclusions import conclusions
from reassess_reports.document import Blocks, Figure, Finding, Note, Table, fold, table
from reassess_reports.render.charts import estimates
from reassess_reports.sections.risk.page_one import group_verdict, how_accurate, model_name
from reassess_reports.sections.risk.page_one_forecast import levels_with_a_rate
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Calibration
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.model import FULL_MODEL
from reassess_schema.outputs.risk.questions import RiskQuestion
from reassess_schema.rules import RULES

CALIBRATION: dict[str, Callable[[Row], object]] = {
    "Stated risk, in 100": lambda r: wording.per_100(r["expected"], 1),
    "Reoffended, in 100": lambda r: wording.interval(r, "observed", 1, 100),
    "Stated ÷ observed": lambda r: wording.interval(r, "eo"),
}
_BRIER_PARTS = {
    "brier": "Brier score",
    "brier_reliability": "Reliability",
    "brier_resolution": "Resolution",
    "brier_uncertainty": "Uncertainty",
    "skill": "Skill over the base rate",
}
_MOST_DRAWN = 24


def looked_at(view: View) -> str:
    """What a rate in the tables of accuracy is a share of."""
    return (
        f"A person counts at their start and every {view.study.analysis.landmark_days} days after, "
        "while offence-free in the community."
    )


def accuracy(view: View) -> Blocks:
    if "accuracy" not in view.parts:
        return
    answer = how_accurate(view)
    yield Finding(answer.headline, answer.detail)
    yield from map(Note, view.notes(Topic.RISK))
    yield _beside_simpler_models(
        view,
        "One model gives each person their risk and level. Each line was judged on the same "
        "people, left out of its fitting, with 95% intervals. An AUC of 0.5 is chance. "
        "A scale's first line is for its advised score.",
        {"AUC": ("auc", 3), "AUC gained by using everything": ("auc_gain", 3)},
    )
    yield fold(
        "Calibration, and the model's inputs",
        _beside_simpler_models(
            view,
            "Stated ÷ observed is near 1 here almost by construction. A slope under 1 means that "
            "the risks are too extreme.",
            {"Stated ÷ observed": ("eo", 2), "Slope": ("slope", 2), "Brier score": ("brier", 4)},
        ),
        calibration_figure(levels_with_a_rate(view), "Each risk level."),
        table(
            "For everything together. Brier score = reliability − resolution + uncertainty.",
            [
                row
                for name in _BRIER_PARTS
                if (row := view.row("risk_accuracy", model=FULL_MODEL, metric=name))
            ],
            {
                "Part": lambda r: _BRIER_PARTS[r["metric"]],
                "Value": lambda r: wording.interval(r, "value", 4),
            },
        ),
        table(
            f"By time offence-free. {looked_at(view)}",
            [row for row in view.rows("risk_calibration") if row.has("eo")],
            {"Whole years offence-free": lambda r: r["year"], **CALIBRATION},
        ),
        table(
            "Each input, given the others. "
            + wording.reading_ratios(row["term"] for row in view.rows("risk_terms")),
            view.rows("risk_terms"),
            {
                "Input": lambda r: ": ".join(filter(None, (r["term"], r["category"]))),
                "Hazard ratio": lambda r: wording.interval(r, "hr"),
            },
        ),
    )


def _beside_simpler_models(
    view: View, caption: str, metrics: dict[str, tuple[str, int]]
) -> Table | None:
    def cell(metric: str, digits: int) -> Callable[[Row], str]:
        return lambda r: wording.interval(
            view.row("risk_accuracy", model=r["model"], rule=r["rule"], metric=metric),
            "value",
            digits,
        )

    columns = {header: cell(*metric) for header, metric in metrics.items()}
    rows = view.rows("risk_accuracy", metric="auc")
    return table(caption, rows, {"Risks from": _source, **columns})


def _source(row: Row) -> str:
    name = model_name(row["model"])
    return f"{name}, by {RULES[row['rule']].phrase}" if row["rule"] else name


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


def groups(view: View) -> Blocks:
    if not (view.study.analysis.groups and view.rows("risk_accuracy")):
        return
    rows, question = view.rows("risk_groups"), RiskQuestion.RISK_GROUP_CALIBRATION
    yield Finding(
        group_verdict(view),
        wording.only_if(
            rows,
            "A verdict allows for the number of groups, and a wide interval leaves room for a real "
            "gap. If a group is also a covariate, its totals agree by construction.",
        ),
    )
    off = (Calibration.TOO_HIGH, Calibration.TOO_LOW)
    clear = {(c.subject, c.group) for c in conclusions(view, question) if c.answer in off}
    drawn = [(row, ends) for row in rows if (ends := row.with_bounds("eo"))]
    if 1 < len(drawn) <= _MOST_DRAWN:
        yield Figure(
            estimates.intervals(
                [_group_name(row) for row, _ in drawn],
                [ends for _, ends in drawn],
                "Stated ÷ observed (above 1, the risks are too high)",
                around=1,
                clear=[(row["column"], row["group"]) in clear for row, _ in drawn],
            ),
            "Each group that could be checked, with its 95% interval. A filled dot is clearly off.",
            "; ".join(f"{_group_name(r)}: {wording.interval(r, 'eo')}" for r, _ in drawn),
        )
    yield fold("Every group", table(looked_at(view), rows, _GROUPS))


def _group_name(row: Row) -> str:
    return f"{row['column']}: {row['group']}"


_GROUPS: dict[str, Callable[[Row], object]] = {
    "Group": _group_name,
    "People": lambda r: wording.count(r, "people"),
    "AUC": lambda r: r["reason"] or wording.interval(r, "auc"),
    "Reoffended, in 100": lambda r: (
        wording.NONE if r["reason"] else wording.interval(r, "observed", 1, 100)
    ),
    "Stated ÷ observed": lambda r: wording.NONE if r["reason"] else wording.interval(r, "eo"),
}
