"""Checks on the models, and how a score's link with reoffending changes as it ages."""

from reassess_reports import wording
from reassess_reports.conclusions import conclusion
from reassess_reports.document import Blocks, Table, Text, table
from reassess_reports.view import View
from reassess_reports.wording import only_if
from reassess_schema.outputs.conclusions import Sign
from reassess_schema.outputs.cox.questions import CoxQuestion

_OVER_FOLLOW_UP = {
    Sign.YES: "changes over follow-up, so read it as an average",
    Sign.NO_CLEAR_SIGN: "shows no clear change over follow-up",
    Sign.CANNOT_TELL: "could not be tested for change over follow-up",
}


def model_checks(view: View) -> Blocks:
    if not view.row("verdicts")["all_tied"]:
        yield from _bootstrap(view)
    yield from _proportional_hazards(view)
    yield _cross_check(view)


def _bootstrap(view: View) -> Blocks:
    rows = [row for row in view.rows("bootstrap") if row.has("win_share")]
    if rows:
        skipped = not all(row["contender"] for row in rows)
        far = only_if(skipped, " Rules over eight standard errors behind were not refitted.")
        yield table(
            f"How often each rule had the lowest BIC in {rows[0]['samples']:,} resamples of "
            f"people. Rules that never won are left out.{far}",
            sorted((row for row in rows if row["win_share"]), key=lambda row: -row["win_share"]),
            {"Rule": lambda r: r["rule"], "Won": lambda r: f"{r['win_share']:.1%}"},
        )


def _cross_check(view: View) -> Table | None:
    sampled = only_if(view.row("cross_check")["sampled"], ", on a sample of people")
    return table(
        f"The advised score's model, refitted by other software{sampled}.",
        view.rows("cross_check"),
        {
            "Library": lambda r: r["library"],
            "Its coefficient": lambda r: wording.number(r["coef"], 6 if view.exact else 3),
            "Ours": lambda r: wording.number(r["our_coef"], 6 if view.exact else 3),
            "Its AIC": lambda r: wording.number(r["aic"], 3),
            "Our AIC": lambda r: wording.number(r["our_aic"], 3),
        },
    )


def _proportional_hazards(view: View) -> Blocks:
    if not (test := conclusion(view, CoxQuestion.HAZARD_RATIO_CHANGES)) or not test.rule:
        return
    trend = _OVER_FOLLOW_UP[Sign(test.answer)]
    rule = "every rule" if view.row("verdicts")["all_tied"] else test.rule
    yield Text(f"Under {rule}, the score's hazard ratio {trend}{wording.tested(test.p)}.")
    yield table(
        "Proportional hazards: the test of R's cox.zph.",
        view.rows("proportional"),
        {
            "Term": lambda r: r["term"],
            "χ²": lambda r: wording.number(r["chisq"]),
            "df": lambda r: wording.count(r, "df"),
            "p": lambda r: wording.p_value(r["p"]),
        },
    )
