"""The risk model's accuracy on people whom it was not fitted to, overall and by group."""

from collections.abc import Callable, Sequence

from reassess_reports import wording
from reassess_reports.conclusions import conclusions
from reassess_reports.document import Blocks, Figure, Finding, Note, Table, fold, table
from reassess_reports.render.charts import estimates
from reassess_reports.sections.risk.page_one import (
    MISCALIBRATED,
    group_verdict,
    how_accurate,
    miscalibration,
    model_name,
)
from reassess_reports.sections.risk.page_one_forecast import levels_with_a_rate
from reassess_reports.view import Row, View
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.model import AUC_BESIDE, COVARIATES_ALONE, FULL_MODEL
from reassess_schema.outputs.risk.questions import RiskQuestion
from reassess_schema.rules import RULES

CALIBRATION: dict[str, Callable[[Row], object]] = {
    "Stated risk, in 100": lambda r: wording.per_100(r["expected"], 1),
    "Reoffended, in 100": lambda r: wording.interval(r, "observed", 1, 100),
    "Stated ÷ observed": lambda r: wording.interval(r, "eo"),
}
_METRICS = {
    "eo": "Stated ÷ observed",
    "slope": "Slope",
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
    yield Finding(wording.joined(answer.headline, miscalibration(view)), answer.detail)
    yield from map(Note, view.notes(Topic.RISK))
    yield _beside_simpler_models(view)
    yield fold(
        "Calibration, and the model's inputs",
        calibration_figure(levels_with_a_rate(view), "Each local level."),
        table(
            "Stated ÷ observed is near 1 here almost by construction. A slope under 1 means that "
            "the risks are too extreme. Brier score = reliability − resolution + uncertainty.",
            [
                row
                for name in _METRICS
                if (row := view.row("risk_accuracy", model=FULL_MODEL, metric=name))
            ],
            {
                "Measure": lambda r: _METRICS[r["metric"]],
                "Value": lambda r: wording.interval(r, "value", 4 if "brier" in r["metric"] else 2),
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


def _beside_simpler_models(view: View) -> Table | None:
    def figure(line: Row, metric: str) -> Row:
        return view.row("risk_accuracy", model=line["model"], rule=line["rule"], metric=metric)

    def together(line: Row) -> str:
        everywhere = line["model"] in (FULL_MODEL, COVARIATES_ALONE)
        auc = lines[0] if everywhere else figure(line, AUC_BESIDE[FULL_MODEL])
        return wording.number(auc["value"], 3)

    lines = view.rows("risk_accuracy", metric="auc")
    return table(
        "One model gives each person their risk and local level. Each line was judged on people "
        "left out "
        "of its fitting, with 95% intervals. An AUC of 0.5 is chance. A scale is judged only where "
        "it had a score, so compare along a line, and not between scales. Its first line is for "
        "its advised score.",
        lines,
        {
            "Risks from": _source,
            "AUC": lambda r: wording.interval(r, "value", 3),
            "Everything together, same people": together,
            "Gain": lambda r: wording.interval(figure(r, "auc_gain"), "value", 3),
        },
    )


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
            "Each group is compared with everyone else who had the same stated risk, and a verdict "
            "allows for the number of groups in its column. If a group is also a covariate, it "
            "agrees by construction. Only recorded offences count, so unequal policing is unseen.",
        ),
    )
    clear = {(c.subject, c.group) for c in conclusions(view, question) if c.answer in MISCALIBRATED}
    drawn = [(row, ends) for row in rows if (ends := row.with_bounds("rate_ratio"))]
    if 1 < len(drawn) <= _MOST_DRAWN:
        yield Figure(
            estimates.intervals(
                [_group_name(row) for row, _ in drawn],
                [ends for _, ends in drawn],
                "Reoffending ÷ others' (below 1, the risks are too high)",
                around=1,
                clear=[(row["column"], row["group"]) in clear for row, _ in drawn],
            ),
            "A line spans the gaps that cannot be ruled out (95%). A filled dot is clearly off.",
            "; ".join(f"{_group_name(r)}: {wording.interval(r, 'rate_ratio')}" for r, _ in drawn),
        )
    yield fold("Every group", table(looked_at(view), rows, _GROUPS), _shares_at_each_level(view))


def _shares_at_each_level(view: View) -> Table | None:
    rows = view.rows("risk_group_levels")
    shares = {(_group_name(row), row["level"]): wording.per_100(row["share"]) for row in rows}

    def share_at(level: str) -> Callable[[Row], str]:
        return lambda r: shares.get((_group_name(r), level), wording.NONE)

    return table(
        "Each group's share at each local level, in 100. Shares can differ where risks are right.",
        list({_group_name(row): row for row in rows}.values()),
        {"Group": _group_name} | {f"Local {row['level']}": share_at(row["level"]) for row in rows},
    )


def _group_name(row: Row) -> str:
    return f"{row['column']}: {row['group']}"


_GROUPS: dict[str, Callable[[Row], object]] = {
    "Group": _group_name,
    "People": lambda r: wording.count(r, "people"),
    "AUC": lambda r: r["reason"] or wording.interval(r, "auc"),
    "Reoffended, in 100": lambda r: (
        wording.NONE if r["reason"] else wording.interval(r, "observed", 1, 100)
    ),
    "Stated ÷ observed": lambda r: wording.NONE if r["reason"] else wording.number(r["eo"]),
    "Reoffending ÷ others' at the same risk": lambda r: wording.interval(r, "rate_ratio"),
}
