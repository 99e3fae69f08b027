"""The comparison of imputation rules by AIC and BIC, and the checks on the one advised."""

from collections.abc import Iterator

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, as_shown
from reassess_reports.document import Blocks, Figure, Finding, Note, Table, across, table
from reassess_reports.render.charts import estimates
from reassess_reports.sections.cox.page_one import which_score
from reassess_reports.view import Row, View
from reassess_schema.outputs.cox.questions import CoxQuestion, Strength
from reassess_schema.outputs.reasons import Topic
from reassess_schema.rules import RULES


def comparison(whole: View) -> Blocks:
    if not (views := [view for view in whole.by_pair() if view.row("verdicts")]):
        return
    lead = next((view for view in views if view.row("verdicts")["best"]), views[0])
    about = wording.only_if(len(views) > 1, f"That is for {lead.name} and “{lead.outcome}”.")
    yield Finding(which_score(lead).headline, wording.joined(about, *_by_bic(lead)))
    yield from map(Note, whole.notes(Topic.MODELS, Topic.CLUSTERS))
    yield _every_rule(lead)
    for row in (row for row in lead.rows("models") if row["reason"]):
        yield Note(f"{row['rule']} could not be estimated: {row['reason']}.")
    yield _picture(lead)
    if len(views) > 1:
        yield _advice(views)
        yield across(
            "ΔBIC for every scale and outcome. 0 is the best fit, and under 2 is as good.",
            [row for view in views for row in view.rows("models") if row.has("delta_bic")],
            ("Rule", lambda r: str(r["rule"])),
            lambda r: whole.of(r).title,
            lambda r: wording.number(r["delta_bic"], 1),
        )


def _by_bic(view: View) -> Iterator[str]:
    verdict, advice = view.row("verdicts"), view.row("advice")
    if verdict["all_tied"]:
        yield "Every rule gave the same model, so there was nothing to compare."
        return
    if verdict["runner_up"] and verdict.has("best", "margin", "verdict"):
        tie = verdict["verdict"] == Strength.NO_CLEAR_WINNER
        yield (
            f"By BIC, {verdict['best']} leads {verdict['runner_up']} by "
            f"{wording.number(verdict['margin'], 1)} points: {verdict['verdict']}"
            f"{wording.only_if(not tie, ' evidence')}."
        )
    if advice.has("lead_needed", "default"):
        yield (
            f"One of several rules can lead by luck, so {advice['default']} is advised unless "
            f"another beats it by {wording.number(advice['lead_needed'], 1)} points, and still "
            "leads at a lag."
        )
    if advice.has("rival", "lead", "lagged_lead", "lag_days"):
        yield (
            f"Here {advice['rival']} beat it by {wording.number(advice['lead'], 1)}, and by "
            f"{wording.number(advice['lagged_lead'], 1)} at a lag of {advice['lag_days']} days."
        )


def _every_rule(view: View) -> Table | None:
    rows = [row for row in view.rows("models") if row.has("delta_bic")]
    lag = max((row.loss_lag_days or 0 for row in rows), default=0)
    return table(
        wording.joined(
            "The best fit first: a lower AIC or BIC is better. The hazard ratio is how many times "
            "higher the rate of reoffending was for one point more. C is how often the person who "
            "reoffended was ranked above another at risk that day, and the last column is its "
            f"loss against the rule advised{wording.only_if(lag, f', at a lag of {lag} days')}.",
            "Intervals are 95%.",
            wording.base_rate(view),
        ),
        sorted(rows, key=lambda row: round(row["delta_bic"], 6)),
        {
            "Rule": lambda r: r["rule"],
            "Hazard ratio": lambda r: wording.interval(r, "hr"),
            "AIC": lambda r: wording.number(r["aic"], 1),
            "BIC": lambda r: wording.number(r["bic"], 1),
            "ΔBIC": lambda r: wording.number(r["delta_bic"], 1),
            "Akaike weight": lambda r: wording.number(r["akaike_weight"]),
            "C": lambda r: wording.number(r["concordance"], 3),
            "Pairs lost, in 100": lambda r: wording.interval(r, "loss", 1, times=100),
        },
    )


def _picture(view: View) -> Figure | None:
    days = view.rows("example")
    lines = {
        rule: line
        for rule, spec in RULES.items()
        if not spec.second_term
        if len(line := [(day["day"], day[rule]) for day in days if day.has(rule)]) > 1
    }
    scores = [(day["day"], day["assessed"]) for day in days if day.has("assessed")]
    if not (lines and scores):
        return None
    fitted = [rule for rule in RULES if view.row("models", rule=rule)]
    meanings = (f"{rule} is {RULES[rule].definition or RULES[rule].phrase}" for rule in fitted)
    return Figure(
        estimates.panels(scores, lines, "Dots: the scores. Line: the score that the rule uses."),
        f"What each rule does to one made-up history: {'; '.join(meanings)}.",
        "A panel for each rule.",
    )


def _advice(views: list[View]) -> Table | None:
    def advised(view: View) -> Row:
        return view.row("models", rule=answer_to(view, CoxQuestion.SCORE_TO_USE))

    return table(
        "Every scale and outcome. A scale has one advised rule, whatever the outcome.",
        views,
        {
            "Scale, outcome": lambda v: v.title,
            "Advised": lambda v: as_shown(v, CoxQuestion.SCORE_TO_USE),
            "Its hazard ratio": lambda v: wording.interval(advised(v), "hr"),
            "Lowest BIC": lambda v: v.row("verdicts")["best"] or wording.NONE,
            "Its lead": lambda v: as_shown(v, CoxQuestion.STRENGTH_OF_WINNER),
            "Does the first score lose?": lambda v: as_shown(v, CoxQuestion.FIRST_SCORE_LOSES),
        },
    )


def assumptions(whole: View) -> Blocks:
    yield table(
        "Tests of proportional hazards and of linearity, for the advised score.",
        whole.by_every_pair(),
        {
            "Scale, outcome": lambda v: v.title,
            "Does the hazard ratio change over time?": lambda v: as_shown(
                v, CoxQuestion.HAZARD_RATIO_CHANGES
            ),
            "Does risk curve with the score?": lambda v: as_shown(v, CoxQuestion.RISK_CURVES),
        },
    )
