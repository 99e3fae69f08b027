"""The accuracy of a model of one scale under each rule, and of published norms."""

from collections.abc import Sequence

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusion, conclusions, has_answer
from reassess_reports.document import Blocks, Figure, Finding, Note, Table, Text, table
from reassess_reports.render.charts import estimates
from reassess_reports.sections.risk.accuracy import CALIBRATION, GROUPS, group_name, looked_at
from reassess_reports.sections.risk.page_one import RANKS, group_verdict
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Calibration, Sign, YesNo
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.questions import RiskQuestion

_MAIN = {
    "AUC": ("auc", 3),
    "Brier score": ("brier", 4),
    "Stated ÷ observed": ("eo", 2),
    "Slope": ("slope", 2),
}
_PARTS = {
    "Reliability": ("brier_reliability", 4),
    "Resolution": ("brier_resolution", 4),
    "Uncertainty": ("brier_uncertainty", 4),
    "Skill over the base rate": ("skill", 3),
}
_PUBLISHED: dict[str, str] = {
    Calibration.TOO_HIGH: "too high",
    Calibration.TOO_LOW: "too low",
    Calibration.OFF: "off",
    Calibration.NOT_CLEARLY_OFF: "not clearly off",
    Calibration.CANNOT_TELL: "impossible to check",
}


def accuracy(view: View) -> Blocks:
    notes = view.notes(Topic.HORIZON, Topic.ENTRY_ONLY, Topic.ACCURACY)
    if not (summary := view.row("accuracy_summary")):
        yield from map(Note, notes)
        return
    rule, within = summary["rule"], wording.span(summary["horizon_days"])
    auc = conclusion(view, RiskQuestion.RANKS_PEOPLE)
    factors = wording.only_if(names := wording.covariates(view), f", with {names},")
    yield Finding(
        f"{RANKS[auc.answer]}." if auc and auc.value is not None else wording.no_answer(view),
        f"These risks, within {within}, are from “{view.scale}”{factors} and no more. They "
        f"serve to compare rules, and are not the risks that people are given. {looked_at(view)}",
    )
    yield from map(Note, notes)
    yield _metrics(view, "accuracy", _MAIN, "On people left out of the fitting.")
    yield _customary(view, within)
    yield _calibration_figure(view.rows("calibration"), f"In bands of risk, under {rule}.")
    later = "Fitted to the earliest two thirds of starters, and judged on the rest."
    yield _metrics(view, "accuracy_later", _MAIN, later, rule=rule)
    parts = "Brier score = reliability − resolution + uncertainty."
    yield _metrics(view, "accuracy", _PARTS, parts, rule=rule)
    if not has_answer(view, RiskQuestion.RULES_GIVE_SAME_RISKS, YesNo.YES):
        paired = {name: _MAIN[name] for name in ("AUC", "Brier score")}
        gaps = f"Each rule less {rule}, on the same people."
        yield _metrics(view, "accuracy_differences", paired, gaps, against=rule)
    yield table(
        "By the band of the latest score.",
        view.rows("calibration_by_level"),
        {"Score band": lambda r: r["level"], **CALIBRATION},
    )
    yield from _groups(view)


def _customary(view: View, within: str) -> Text | None:
    auc, odds = (view.row("accuracy", metric=name) for name in ("fixed_auc", "fixed_odds_ratio"))
    if not (auc.has("value") and odds.has("value")):
        return None
    return Text(
        f"The customary figures, for the first score alone over {within}: AUC "
        f"{wording.interval(auc, 'value')}, and an odds ratio of {wording.interval(odds, 'value')} "
        f"a point. {wording.base_rate(view)}"
    )


def _groups(view: View) -> Blocks:
    if not (rows := view.rows("groups")):
        return
    uneven = [
        str(c.subject) for c in conclusions(view, RiskQuestion.GROUP_INTERACTION, answer=Sign.YES)
    ]
    differed = f"What a point means differed by {wording.listed(uneven)}."
    verdict = group_verdict(view, RiskQuestion.GROUP_CALIBRATION)
    yield table(wording.joined(verdict, wording.only_if(uneven, differed)), rows, GROUPS)
    yield table(
        "Does a point mean the same in each group? Odds ratios are for a point of score.",
        [row for row in rows if row["odds_ratio"]],
        {
            "Group": group_name,
            "Calibration slope": lambda r: wording.interval(r, "slope"),
            "Odds ratio": lambda r: wording.interval(r, "odds_ratio"),
            "Against the largest group": lambda r: (
                wording.interval(r, "interaction") if r["interaction"] else wording.NONE
            ),
            "p": lambda r: wording.p_value(r["interaction_p"]),
        },
    )


def _metrics(
    view: View, name: str, columns: dict[str, tuple[str, int]], caption: str, **where: str
) -> Table | None:
    """Rules whose figures print alike share a line."""
    found = {(row["rule"], row["metric"]): row for row in view.rows(name, **where)}
    alike: dict[tuple[str, ...], list[str]] = {}
    for rule in (rule for rule, metric in found if metric == "auc"):
        cells = tuple(
            wording.interval(found[rule, metric], "value", digits)
            if (rule, metric) in found
            else wording.NONE
            for metric, digits in columns.values()
        )
        alike.setdefault(cells, []).append(rule)
    rows = [[", ".join(rules), *cells] for cells, rules in alike.items()]
    shown = [row for row in rows if {*row[1:]} - wording.BLANK_CELLS]
    return Table(caption, ["Rule", *columns], shown) if shown else None


def _calibration_figure(bands: Sequence[Row], caption: str) -> Figure | None:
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


def published_norms(view: View) -> Blocks:
    for row in view.rows("published_norms"):
        found = _PUBLISHED[answer_to(view, RiskQuestion.PUBLISHED_NORMS, subject=row["norms"])]
        outside = "People with scores outside the table are left out."
        yield Finding(
            f"Over {wording.span(row['horizon_days'])}, the rates in {row['norms']} were {found} "
            "here.",
            wording.only_if(not row["covers_all_scores"], outside),
        )
        yield table(
            "Each person once, with the score they had on becoming at risk.",
            [row],
            {**CALIBRATION, "Slope": lambda r: wording.interval(r, "slope")},
        )
        bands = view.rows("published_bands", norms=row["norms"])
        yield _calibration_figure(bands, "Published against observed rates.")
    yield from map(Note, view.notes(Topic.PUBLISHED))
