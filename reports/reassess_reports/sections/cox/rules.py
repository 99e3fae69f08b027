"""The comparison of rules."""

from collections.abc import Iterator

from reassess_reports import wording
from reassess_reports.conclusions import answer_to
from reassess_reports.document import Blocks, Figure, Note, Table, Text, fold, table
from reassess_reports.render.charts import estimates
from reassess_reports.sections.cox.page_one import which_score
from reassess_reports.view import Row, View
from reassess_schema.outputs.cox.questions import CoxQuestion, Strength
from reassess_schema.outputs.reasons import Topic
from reassess_schema.rules import RULES

_ONE_NUMBER = " Between rules with as many terms, ΔAIC and ΔBIC are one piece of evidence, not two."
_EVERYDAY = ("mean2", "mean3", "latest", "first")


def comparison(view: View) -> Blocks:
    if not (verdict := view.row("verdicts")):
        return
    yield which_score(view).finding
    yield from map(Note, view.notes(Topic.MODELS, Topic.CLUSTERS))
    if not verdict["best"]:
        return
    advised = answer_to(view, CoxQuestion.SCORE_TO_USE)
    if not verdict["all_tied"]:
        yield _everyday_rules(view, advised)
        yield fold("Every rule", *_every_rule(view, verdict))
    yield fold(
        f"Every term in the model for {advised}",
        coefficients(
            wording.joined("With 95% intervals.", wording.base_rate(view)),
            view.rows("coefficients", rule=advised),
        ),
    )


def coefficients(caption: str, rows: list[Row]) -> Table | None:
    return table(
        caption,
        rows,
        {
            "Term": wording.term,
            "Hazard ratio": lambda r: wording.interval(r, "hr"),
            "p": lambda r: wording.p_value(r["p"]),
        },
    )


def _everyday_rules(view: View, advised: str) -> Figure | None:
    rows = {rule: view.row("models", rule=rule) for rule in _EVERYDAY if rule != advised}
    gaps = {rule: ends for rule, row in rows.items() if (ends := row.with_bounds("loss", -100))}
    if not gaps:
        return None
    names = [wording.RULE_WORDS[rule] for rule in gaps]
    axis = "Pairs in 100 ranked rightly, against the score advised"
    return Figure(
        estimates.intervals(names, list(gaps.values()), axis, around=0),
        "Simpler scores, with 95% intervals. Left of the line is worse than the score advised.",
        "; ".join(
            f"{name}: {wording.number(gap[0], 1)}"
            for name, gap in zip(names, gaps.values(), strict=True)
        ),
    )


def _every_rule(view: View, verdict: Row) -> Blocks:
    rows = view.rows("models")
    if verdict["runner_up"] and verdict.has("margin", "verdict"):
        yield Text(" ".join(_by_bic(view, verdict)))
    yield table(
        f"Hazard ratios are for one point, with 95% intervals. {wording.base_rate(view)}"
        + wording.only_if(view.exact, _ONE_NUMBER),
        sorted((r for r in rows if r.has("delta_bic")), key=lambda r: round(r["delta_bic"], 6)),
        {
            "Rule": lambda r: r["rule"],
            "Hazard ratio": lambda r: wording.interval(r, "hr"),
            "AIC": lambda r: wording.number(r["aic"], 1),
            "BIC": lambda r: wording.number(r["bic"], 1),
            "ΔBIC": lambda r: wording.number(r["delta_bic"], 1),
            "Akaike weight": lambda r: wording.number(r["akaike_weight"]),
            "Concordance": lambda r: wording.number(r["concordance"], 3),
        },
    )
    for row in (row for row in rows if row["reason"]):
        yield Note(f"{row['rule']} could not be estimated: {row['reason']}.")
    yield _losses(view)


def _by_bic(view: View, verdict: Row) -> Iterator[str]:
    tie = verdict["verdict"] == Strength.NO_CLEAR_WINNER
    yield (
        f"By BIC, {verdict['best']} leads {verdict['runner_up']} by "
        f"{wording.number(verdict['margin'], 1)} points: {verdict['verdict']}"
        f"{wording.only_if(not tie, ' evidence')}."
    )
    if (advice := view.row("advice")).has("lead_needed"):
        yield (
            f"One of several rules can lead by luck, so {advice['default']} is advised unless "
            f"another beats it by {wording.number(advice['lead_needed'], 1)} points, and still "
            "leads at a lag."
        )
    if advice.has("lead", "lagged_lead", "lag_days"):
        yield (
            f"Here {advice['rival']} beat it by {wording.number(advice['lead'], 1)}, and by "
            f"{wording.number(advice['lagged_lead'], 1)} at a lag of {advice['lag_days']} days."
        )


def _losses(view: View) -> Table | None:
    rows = [row for row in view.rows("models") if row.has("loss")]
    lag = rows[0]["loss_lag_days"] if rows else 0
    return table(
        "What each rule loses against the one advised, by concordance, with paired 95% intervals."
        + wording.only_if(lag, f" Every score is used {lag} days later."),
        sorted(rows, key=lambda row: row["loss"]),
        {
            "Rule": lambda r: r["rule"],
            "Pairs lost, in 100": lambda r: wording.interval(r, "loss", 1, times=100),
        },
    )


def what_rules_do(whole: View) -> Blocks:
    fitted = {row["rule"] for row in whole.rows("models")}
    if rules := [rule for rule in RULES if rule in fitted]:
        yield Table(
            "Each rule uses only the assessments made so far.",
            ["Rule", "The score it uses"],
            [[rule, RULES[rule].definition or RULES[rule].phrase] for rule in rules],
        )
