"""How those who started a programme fared, beside other people."""

from reassess_reports import wording
from reassess_reports.conclusions import answer_to
from reassess_reports.document import Blocks, Finding, table
from reassess_reports.view import Row, View
from reassess_schema.outputs.cox.questions import CoxQuestion
from reassess_schema.outputs.sample.standing import Standing
from reassess_schema.study.terms import After


def starters(whole: View) -> Blocks:
    rows, rates = whole.rows("programme_change"), whole.rows("programme_reoffending")
    if not (rows or rates):
        return
    yield Finding(
        _reoffending(whole, rates[0]) if rates else _answer(rows[0]),
        wording.joined(
            *dict.fromkeys(_leaving(row) for row in rows if row.has("share_left_early")),
            "Everyone who started counts, whether or not they stayed. This is an association: "
            "people are selected into programmes, and assessors know who took part.",
        ),
    )
    yield table(
        "Starters' reoffending beside others' over the same months, given caseload and scores.",
        rates,
        {
            "Period, outcome": lambda r: f"{r['period']}, {r['outcome']}",
            "Starters followed": lambda r: wording.count(r, "people"),
            "Hazard ratio": lambda r: r["reason"] or wording.interval(r, "hr"),
            "Reoffending": lambda r: wording.only_if(r.has("hr"), _rate(whole, r)),
        },
    )
    yield table(
        "Starters' further change in score. The first figure is right if people are chosen for a "
        "high recorded score, and the second if for their real needs. Both must show a difference.",
        rows,
        {
            "Period, scale": lambda r: f"{r['period']}, {r['scale']}",
            "Starters scored before and after": lambda r: wording.count(r, "people"),
            "Adjusted for earlier scores": lambda r: wording.interval(r, "difference"),
            "Not adjusted for them": lambda r: wording.interval(r, "plain"),
            "Scores": lambda r: r["standing"] or wording.NONE,
        },
    )


def _rate(whole: View, row: Row) -> str:
    subject = str(After(row["period"]))
    return answer_to(whole.of(row), CoxQuestion.RATE_WITH_PERIOD, subject=subject)


def _reoffending(whole: View, row: Row) -> str:
    period, outcome = row["period"], row["outcome"]
    if (answer := _rate(whole, row)) not in wording.RATES:
        return f"For “{period}” and reoffending (“{outcome}”), no estimate can be given."
    return f"Starting “{period}” {wording.RATES[answer]} (“{outcome}”)."


def _leaving(row: Row) -> str:
    return (
        f"“{row['period']}” seems planned to last about {wording.count(row, 'period_days')} "
        f"days, and {wording.per_100(row['share_left_early'])} in 100 left early."
    )


def _answer(row: Row) -> str:
    period, scale = f"“{row['period']}”", f"“{row['scale']}”"
    if row["standing"] in (Standing.HIGHER, Standing.LOWER):
        return (
            f"Starting {period} went with {row['standing']} {scale} scores than similar people's."
        )
    if row.has("difference", "plain"):
        return f"For {period} and {scale}, the difference is not clear."
    return f"For {period} and {scale}, too few people could be compared to tell."
